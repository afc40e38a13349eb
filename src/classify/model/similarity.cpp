// A score is the same from both sides, so each pair is met once, by its node of higher rank, and offered to both. Most
// pairs are on neither's shortlist, which a cheap ceiling on their score shows before the score is worked out.
#include "classify/model/similarity.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "classify/model/link_matrix.hpp"
#include "classify/model/shortlists.hpp"
#include "graph/radix_sort.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr double kTwinPower = 8;
constexpr double kLeastCloseness = 0.01;
constexpr double kLeastTwinRatio = 0.56;  // Its eighth power is just below the least closeness.

// Sums over the neighbours that a node and one peer have in common, in the lanes of one vector register.
using Overlap = float __attribute__((vector_size(16)));
constexpr int kProducts = 0;  // For `agreement`, the neighbours that agree.
constexpr int kPeerSquares = 1;
constexpr int kCount = 2;
constexpr int kOwnSquares = 3;

// One thread's accumulator.
class PeerFinder {
 public:
  PeerFinder(const LinkMatrix& matrix, Similarity measure, Shortlists& shortlists)
      : matrix_(matrix),
        measure_(measure),
        shortlists_(shortlists),
        overlaps_(matrix.nodes.size()),
        met_(overlaps_.size() + 1) {}

  void offer_lower_peers(std::uint32_t rank) {
    std::size_t steps = 0;
    for (const LinkMatrix::Window window : matrix_.row(rank)) steps += window.own - window.first;
    // Where most ranks will be met, to look at them all costs less than to list those that were.
    const bool lists = steps < rank;
    if (measure_ == Similarity::agreement) {
      lists ? meet<true, true>(rank) : meet<true, false>(rank);
    } else {
      lists ? meet<false, true>(rank) : meet<false, false>(rank);
    }
    // From the end, since peers of near rank tend to score best, and so raise the bar soonest.
    for (std::size_t end = lists ? met_count_ : rank; end != 0;) {
      const std::size_t begin = end - std::min(end, kBatch);
      if (lists) {
        judge(rank, end - begin, [&](std::size_t nth) { return std::size_t{met_[begin + nth]}; });
      } else {
        judge(rank, end - begin, [&](std::size_t nth) { return begin + nth; });
      }
      end = begin;
    }
    if (lists) {
      for (const std::uint32_t peer : std::span(met_).first(met_count_)) overlaps_[peer] = Overlap{};
    } else {
      std::memset(overlaps_.data(), 0, rank * sizeof(Overlap));
    }
  }

 private:
  static constexpr std::size_t kBatch = 64;

  template <bool kByClass, bool kLists>
  void meet(std::uint32_t rank) {
    const LinkMatrix::Cell* const cells = matrix_.cells.data();
    Overlap* const overlaps = overlaps_.data();
    std::uint32_t* met = met_.data();
    const std::span<const LinkMatrix::Window> row = matrix_.row(rank);
    for (std::size_t nth = 0; nth < row.size(); ++nth) {
      const LinkMatrix::Window soon = row[std::min(nth + 2, row.size() - 1)];
      __builtin_prefetch(cells + soon.own);
      __builtin_prefetch(cells + soon.first);
      const LinkMatrix::Window window = row[nth];
      const LinkMatrix::Cell own = cells[window.own];
      const Overlap factors = {own.value, 1, 1, own.square};
#pragma GCC unroll 4
      for (const LinkMatrix::Cell* peer = cells + window.first; peer != cells + window.own; ++peer) {
        const Overlap term =
            kByClass ? Overlap{peer->value == own.value ? 1.0F : 0.0F, 0, 1, 0} : terms_of(*peer) * factors;
        const std::uint32_t peer_rank = peer->rank;
        const Overlap before = overlaps[peer_rank];
        overlaps[peer_rank] = before + term;
        if (kLists) {
          *met = peer_rank;
          met += before[kCount] < 1 ? 1 : 0;
        }
      }
    }
    met_count_ = static_cast<std::size_t>(met - met_.data());
  }

  // {value, square, 1, 1}, by one load.
  static Overlap terms_of(const LinkMatrix::Cell& cell) {
    using Halves = double __attribute__((vector_size(16)));
    double both = 0;
    std::memcpy(&both, &cell, sizeof(both));
    auto halves = __builtin_bit_cast(Halves, Overlap{1, 1, 1, 1});
    halves[0] = both;
    return __builtin_bit_cast(Overlap, halves);
  }

  // Offers some of the peers that were met.
  template <class PeerAt>
  void judge(std::uint32_t rank, std::size_t count, PeerAt peer_at) {
    find_ceilings(rank, count, peer_at);
    const float own_bar = shortlists_.bar(rank);
    std::size_t passed = 0;
    for (std::uint32_t nth = 0; nth < count; ++nth) {
      places_[passed] = nth;
      passed += ceilings_[nth] >= std::min(own_bar, shortlists_.bar(static_cast<std::uint32_t>(peer_at(nth)))) ? 1 : 0;
    }
    for (std::size_t nth = 0; nth < passed; ++nth) {
      const auto peer = static_cast<std::uint32_t>(peer_at(places_[nth]));
      candidates_[nth] = {score(rank, peer), matrix_.nodes[peer]};
    }
    if (passed != 0) shortlists_.offer(rank, std::span(candidates_).first(passed));
    for (std::size_t nth = 0; nth < passed; ++nth) {
      const auto peer = static_cast<std::uint32_t>(peer_at(places_[nth]));
      const ScoredNode own{candidates_[nth].score, matrix_.nodes[rank]};
      if (ceilings_[places_[nth]] >= shortlists_.bar(peer)) shortlists_.offer(peer, {&own, 1});
    }
  }

  // Of the squares of the scores, in a loop that is vectorised. Negative or not a number where a score is not positive.
  template <class PeerAt>
  void find_ceilings(std::uint32_t rank, std::size_t count, PeerAt peer_at) {
    const auto* const all_sums = reinterpret_cast<const float*>(overlaps_.data());
    const std::uint32_t* const starts = matrix_.row_starts.data();
    const std::uint32_t degree = starts[rank + 1] - starts[rank];
    const auto fill = [&](auto ceiling) {
      for (std::size_t nth = 0; nth < count; ++nth) {
        const std::size_t peer = peer_at(nth);
        const float* const sums = all_sums + 4 * peer;
        const float either =
            static_cast<float>(static_cast<int>(degree + starts[peer + 1] - starts[peer])) - sums[kCount];
        ceilings_[nth] = ceiling(sums, either * either);
      }
    };
    if (measure_ == Similarity::pearson) {
      fill([](const float* sums, float divisor) {
        const float scaled = sums[kProducts] * sums[kCount];
        return scaled / sums[kOwnSquares] * std::abs(scaled) / (sums[kPeerSquares] * divisor);
      });
    } else if (measure_ == Similarity::agreement) {
      fill([](const float* sums, float divisor) { return sums[kProducts] * sums[kProducts] / divisor; });
    } else {
      fill([](const float* sums, float divisor) { return sums[kCount] * sums[kCount] / divisor; });
    }
  }

  double score(std::uint32_t rank, std::uint32_t peer) const {
    const Overlap overlap = overlaps_[peer];
    const double either = static_cast<double>(matrix_.row(rank).size() + matrix_.row(peer).size()) - overlap[kCount];
    return std::min<double>(likeness(rank, peer, overlap), overlap[kCount]) / either;
  }

  // The measure times the number of common neighbours.
  double likeness(std::uint32_t rank, std::uint32_t peer, Overlap overlap) const {
    if (measure_ == Similarity::agreement) return overlap[kProducts];
    const double common = overlap[kCount];
    if (measure_ == Similarity::jaccard) return common;
    if (measure_ == Similarity::histogram) {
      const std::size_t size = matrix_.histograms.size() / overlaps_.size();
      const auto own = std::span(matrix_.histograms).subspan(rank * size, size);
      return common * std::inner_product(own.begin(), own.end(), &matrix_.histograms[peer * size], 0.0);
    }
    const double squares = static_cast<double>(overlap[kOwnSquares]) * overlap[kPeerSquares];
    return common * overlap[kProducts] / std::sqrt(std::max(squares, std::numeric_limits<double>::min()));
  }

  const LinkMatrix& matrix_;
  Similarity measure_;
  Shortlists& shortlists_;
  std::vector<Overlap> overlaps_;  // By rank. All 0 between nodes.
  std::vector<std::uint32_t> met_;
  std::size_t met_count_ = 0;
  std::array<float, kBatch> ceilings_{};
  std::array<std::uint32_t, kBatch> places_{};
  std::array<ScoredNode, kBatch> candidates_{};
};

// Each node's edges to its best peers, in no order. Those that both ends chose come twice.
std::vector<NumberedEdge> chosen_edges(const LinkMatrix& matrix, const SimilarityOptions& options) {
  constexpr std::size_t kGrain = 16;
  const std::size_t ranks = matrix.nodes.size();
  Shortlists shortlists(ranks, options.neighbours, kNegligibleScore);
  std::vector<std::optional<PeerFinder>> finders(thread_count());
  parallel_workers(thread_count(), (ranks + kGrain - 1) / kGrain, [&](unsigned worker, std::size_t run) {
    std::optional<PeerFinder>& slot = finders[worker];
    PeerFinder& finder = slot ? *slot : slot.emplace(matrix, options.measure, shortlists);
    for (std::size_t rank = run * kGrain; rank < std::min(ranks, (run + 1) * kGrain); ++rank) {
      finder.offer_lower_peers(static_cast<std::uint32_t>(rank));
    }
  });

  std::vector<std::size_t> starts(ranks + 1);
  parallel_for(ranks, 256, [&](std::size_t begin, std::size_t end) {
    for (auto rank = static_cast<std::uint32_t>(begin); rank < end; ++rank)
      starts[rank + 1] = shortlists.best(rank).size();
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<NumberedEdge> edges(starts.back());
  parallel_for(ranks, 1024, [&](std::size_t begin, std::size_t end) {
    for (auto rank = static_cast<std::uint32_t>(begin); rank < end; ++rank) {
      const std::uint32_t node = matrix.nodes[rank];
      std::ranges::transform(shortlists.best(rank), edges.data() + starts[rank], [&](const ScoredNode& peer) {
        return NumberedEdge{std::min(node, peer.node), std::max(node, peer.node), peer.score};
      });
    }
  });
  return edges;
}

}  // namespace

std::vector<NumberedEdge> similarity_edges(std::span<const Observation> links, std::size_t node_count,
                                           const Classes& classes, const SimilarityOptions& options) {
  if (options.neighbours == 0) return {};
  SimilarityOptions settled = options;
  if (settled.measure == Similarity::automatic) {
    settled.measure = classes.numeric() ? Similarity::pearson : Similarity::agreement;
  }
  std::vector<NumberedEdge> edges = chosen_edges(LinkMatrix(links, node_count, classes, settled), settled);
  std::vector<NumberedEdge> by_target(edges.size());
  distribute<NumberedEdge>(edges, by_target, node_count, [](const NumberedEdge& edge) { return edge.target; });
  distribute<NumberedEdge>(by_target, edges, node_count, [](const NumberedEdge& edge) { return edge.source; });
  std::size_t kept = 0;
  std::uint64_t last = 0;
  for (const NumberedEdge edge : edges) {
    const std::uint64_t ends = std::uint64_t{edge.source} << 32 | edge.target;
    edges[kept] = edge;
    kept += std::exchange(last, ends) != ends ? 1 : 0;
  }
  edges.resize(kept);
  return edges;
}

std::vector<NumberedEdge> twin_edges(std::span<const NumberedEdge> edges, std::size_t node_count) {
  std::vector<double> best(node_count);
  for (const NumberedEdge& edge : edges) {
    for (const std::uint32_t end : {edge.source, edge.target}) best[end] = std::max(best[end], edge.probability);
  }
  std::vector<NumberedEdge> twins;
  twins.reserve(edges.size());
  for (const NumberedEdge& edge : edges) {
    const double ratio = edge.probability / std::sqrt(best[edge.source] * best[edge.target]);
    const double closeness = ratio < kLeastTwinRatio ? 0 : std::pow(ratio, kTwinPower);
    if (closeness >= kLeastCloseness) twins.push_back({edge.source, edge.target, closeness * edge.probability});
  }
  return twins;
}

}  // namespace probpath
