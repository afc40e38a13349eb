#include "classify/similarity.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "support/parallel.hpp"

namespace probpath {
namespace {

// Less than this is rounding error.
constexpr double kNegligible = 1e-7;
constexpr double kTwinPower = 8;
constexpr double kLeastCloseness = 0.01;

// All the links between one node and one neighbour.
struct Cell {
  std::uint32_t node;
  std::uint32_t neighbour;
  std::uint32_t class_index;
  float deviation;          // From the node's mean, in units of its largest such difference.
  std::uint32_t place = 0;  // In `LinkMatrix::peers`.
};

struct Peer {
  std::uint32_t node;
  std::uint32_t class_index;
  float deviation;
};

// A stable counting sort. Returns where each key's items start.
template <class T, class Key>
std::vector<std::uint32_t> group_by(std::vector<T>& items, std::size_t key_count, Key key) {
  std::vector<std::uint32_t> starts(key_count + 2);
  for (const T& item : items) ++starts[key(item) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<T> grouped(items.size());
  for (const T& item : items) grouped[starts[key(item) + 1]++] = item;
  items = std::move(grouped);
  starts.pop_back();
  return starts;
}

// Calls `visit` on each run of items with the same key.
template <class T, class Key, class Visit>
void for_each_run(std::span<T> items, Key key, Visit visit) {
  while (!items.empty()) {
    const auto end = std::ranges::find_if(items, [&](const T& item) { return key(item) != key(items[0]); });
    visit(std::span<T>(items.begin(), end));
    items = {end, items.end()};
  }
}

using Run = std::span<const Observation>;

std::uint32_t commonest_class(Run repeats) {
  Run longest;
  const auto class_of = [](const Observation& link) { return link.class_index; };
  for_each_run(repeats, class_of, [&](Run run) { longest = run.size() > longest.size() ? run : longest; });
  return longest[0].class_index;
}

double mean_value(Run repeats, const Classes& classes) {
  if (!classes.numeric()) return 0;
  const double scale = std::max(std::abs(classes.values.front()), std::abs(classes.values.back()));
  double sum = 0;
  for (const Observation& link : repeats) sum += classes.values[link.class_index] / scale;
  return sum / static_cast<double>(repeats.size());
}

// Appends the cells of the one source that `links` have.
void add_cells(Run links, const Classes& classes, std::vector<Cell>& cells) {
  const std::size_t first = cells.size();
  std::vector<double> values;
  values.reserve(links.size());
  const auto target_of = [](const Observation& link) { return link.target; };
  for_each_run(links, target_of, [&](Run repeats) {
    cells.push_back({repeats[0].source, repeats[0].target, commonest_class(repeats), 0});
    values.push_back(mean_value(repeats, classes));
  });
  const auto [low, high] = std::ranges::minmax(values);
  if (high - low < 1e-14) return;
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double deviation = (values[index] - mean) / std::max(high - mean, mean - low);
    cells[first + index].deviation = std::abs(deviation) < kNegligible ? 0 : static_cast<float>(deviation);
  }
}

// The links by node and by neighbour.
struct LinkMatrix {
  LinkMatrix(Run links, std::size_t node_count, const Classes& classes, End end) {
    std::vector<Observation> turned;
    const auto source_of = [](const Observation& link) { return link.source; };
    if (end == End::target) {
      for (const Observation& link : links) turned.push_back({link.target, link.source, link.class_index});
      group_by(turned, node_count, source_of);
      links = turned;
    }
    for_each_run(links, source_of, [&](Run run) { add_cells(run, classes, cells); });
    cell_starts = group_by(cells, node_count, [](const Cell& cell) { return cell.node; });

    std::vector<std::uint32_t> order(cells.size());
    std::iota(order.begin(), order.end(), 0U);
    group_by(order, node_count + 1, [&](std::uint32_t cell) { return row(cells[cell].node).size(); });
    peer_starts = group_by(order, node_count, [&](std::uint32_t cell) { return cells[cell].neighbour; });
    for (const std::uint32_t index : order) {
      Cell& cell = cells[index];
      cell.place = static_cast<std::uint32_t>(peers.size());
      peers.push_back({cell.node, cell.class_index, cell.deviation});
    }
  }

  std::span<const Cell> row(std::uint32_t node) const {
    return std::span(cells).subspan(cell_starts[node], cell_starts[node + 1] - cell_starts[node]);
  }

  std::span<const Peer> peers_within(const Cell& cell, std::uint32_t reach) const {
    const std::uint32_t before = std::min(reach, cell.place - peer_starts[cell.neighbour]);
    const std::uint32_t after = std::min(reach, peer_starts[cell.neighbour + 1] - cell.place - 1);
    return std::span(peers).subspan(cell.place - before, before + 1 + after);
  }

  std::vector<Cell> cells;
  std::vector<std::uint32_t> cell_starts;
  std::vector<Peer> peers;
  std::vector<std::uint32_t> peer_starts;
};

// Each node's counts by class, centred and of length 1 or 0, so that a dot product is a correlation.
std::vector<double> unit_histograms(const LinkMatrix& matrix, std::size_t node_count, std::size_t class_count) {
  std::vector<double> histograms(node_count * class_count);
  for (const Cell& cell : matrix.cells) ++histograms[cell.node * class_count + cell.class_index];
  for (std::uint32_t node = 0; node < node_count; ++node) {
    const std::span counts(&histograms[node * class_count], class_count);
    for (double& count : counts)
      count -= static_cast<double>(matrix.row(node).size()) / static_cast<double>(class_count);
    const double length = std::sqrt(std::inner_product(counts.begin(), counts.end(), counts.begin(), 0.0));
    for (double& count : counts) count = length == 0 ? 0 : count / length;
  }
  return histograms;
}

// Sums over the neighbours that a node and one peer have in common, in the lanes of one vector register.
using Overlap = float __attribute__((vector_size(16)));
constexpr int kCount = 0;
constexpr int kProducts = 1;  // For `agreement`, the neighbours that agree.
constexpr int kOwnSquares = 2;
constexpr int kPeerSquares = 3;

// One thread's accumulator.
class PeerFinder {
 public:
  PeerFinder(const LinkMatrix& matrix, std::span<const double> histograms, const SimilarityOptions& options)
      : matrix_(matrix),
        histograms_(histograms),
        options_(options),
        overlaps_(matrix.cell_starts.size() - 1),
        met_(overlaps_.size() + 1) {}

  void add_best_peers(std::uint32_t node) {
    candidates_.clear();
    double bar = kNegligible;
    for (const std::uint32_t peer : options_.measure == Similarity::agreement ? meet<true>(node) : meet<false>(node)) {
      const Overlap overlap = std::exchange(overlaps_[peer], Overlap{});
      const double either = static_cast<double>(matrix_.row(node).size() + matrix_.row(peer).size()) - overlap[kCount];
      if (overlap[kCount] / either < bar || peer == node) continue;  // No score is above the Jaccard index.
      const double value = std::min<double>(likeness(node, peer, overlap), overlap[kCount]) / either;
      if (value < bar) continue;
      candidates_.emplace_back(-value, peer);
      if (candidates_.size() / 3 > options_.neighbours) bar = keep_best();
    }
    if (candidates_.size() > options_.neighbours) keep_best();
    for (const auto& [negated, peer] : candidates_)
      edges_.push_back({std::min(node, peer), std::max(node, peer), -negated});
  }

  const std::vector<SimilarityEdge>& edges() const { return edges_; }

 private:
  // Returns the best score of those that it drops.
  double keep_best() {
    std::ranges::nth_element(candidates_, candidates_.begin() + options_.neighbours);
    const double dropped = -candidates_[options_.neighbours].first;
    candidates_.resize(options_.neighbours);
    return dropped;
  }

  template <bool kByClass>
  std::span<const std::uint32_t> meet(std::uint32_t node) {
    Overlap* const overlaps = overlaps_.data();
    std::uint32_t* met = met_.data();
    for (const Cell cell : matrix_.row(node)) {
      // Each lane's term is a polynomial in the peer's deviation.
      const Overlap constant = {1, 0, cell.deviation * cell.deviation, 0};
      const Overlap linear = {0, cell.deviation, 0, 0};
      constexpr Overlap kQuadratic = {0, 0, 0, 1};
      for (const Peer& peer : matrix_.peers_within(cell, options_.reach)) {
        const Overlap term = kByClass ? Overlap{1, static_cast<float>(cell.class_index == peer.class_index), 0, 0}
                                      : (kQuadratic * peer.deviation + linear) * peer.deviation + constant;
        const Overlap before = overlaps[peer.node];
        overlaps[peer.node] = before + term;
        *met = peer.node;
        met += before[kCount] < 1 ? 1 : 0;
      }
    }
    return {met_.data(), met};
  }

  // The measure times the number of common neighbours. The same bits whichever of the two is `node`.
  double likeness(std::uint32_t node, std::uint32_t peer, Overlap overlap) const {
    if (options_.measure == Similarity::agreement) return overlap[kProducts];
    const double common = overlap[kCount];
    if (options_.measure == Similarity::jaccard) return common;
    if (options_.measure == Similarity::histogram) {
      const std::size_t size = histograms_.size() / overlaps_.size();
      const auto own = histograms_.subspan(node * size, size);
      return common * std::inner_product(own.begin(), own.end(), &histograms_[peer * size], 0.0);
    }
    const double squares = static_cast<double>(overlap[kOwnSquares]) * overlap[kPeerSquares];
    return common * overlap[kProducts] / std::sqrt(std::max(squares, std::numeric_limits<double>::min()));
  }

  const LinkMatrix& matrix_;
  std::span<const double> histograms_;
  SimilarityOptions options_;
  std::vector<Overlap> overlaps_;
  std::vector<std::uint32_t> met_;
  std::vector<std::pair<double, std::uint32_t>> candidates_;
  std::vector<SimilarityEdge> edges_;
};

}  // namespace

std::vector<SimilarityEdge> similarity_edges(std::span<const Observation> links, std::size_t node_count,
                                             const Classes& classes, const SimilarityOptions& options) {
  SimilarityOptions settled = options;
  if (settled.measure == Similarity::automatic) {
    settled.measure = classes.numeric() ? Similarity::pearson : Similarity::agreement;
  }
  const LinkMatrix matrix(links, node_count, classes, options.end);
  std::vector<double> histograms;
  if (settled.measure == Similarity::histogram) histograms = unit_histograms(matrix, node_count, classes.size());

  constexpr std::size_t kGrain = 32;
  std::vector<PeerFinder> finders(thread_count(), PeerFinder(matrix, histograms, settled));
  parallel_workers(thread_count(), (node_count + kGrain - 1) / kGrain, [&](unsigned worker, std::size_t run) {
    for (std::size_t node = run * kGrain; node < std::min(node_count, (run + 1) * kGrain); ++node) {
      finders[worker].add_best_peers(static_cast<std::uint32_t>(node));
    }
  });

  std::vector<SimilarityEdge> edges;
  for (const PeerFinder& finder : finders) edges.insert(edges.end(), finder.edges().begin(), finder.edges().end());
  group_by(edges, node_count, [](const SimilarityEdge& edge) { return edge.second; });
  group_by(edges, node_count, [](const SimilarityEdge& edge) { return edge.first; });
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

std::vector<SimilarityEdge> twin_edges(std::span<const SimilarityEdge> edges, std::size_t node_count) {
  std::vector<double> best(node_count);
  for (const SimilarityEdge& edge : edges) {
    for (const std::uint32_t end : {edge.first, edge.second}) best[end] = std::max(best[end], edge.probability);
  }
  std::vector<SimilarityEdge> twins;
  for (const SimilarityEdge& edge : edges) {
    const double closeness = std::pow(edge.probability / std::sqrt(best[edge.first] * best[edge.second]), kTwinPower);
    if (closeness >= kLeastCloseness) twins.push_back({edge.first, edge.second, closeness * edge.probability});
  }
  return twins;
}

}  // namespace probpath
