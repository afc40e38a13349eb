// Several devices, each with its own copy of the graph and its own share of the pairs.
#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "driver/device_backend.hpp"
#include "support/parallel.hpp"

namespace probpath::gpu {
namespace {

// A batch is dealt in windows that fit the host's memory, but never so small that a device has nothing to share.
constexpr std::size_t kSmallestWindow = 1024;
constexpr std::size_t kBytesPerDealtPair = 32;

// One member's pairs, copied out of a batch.
struct Hand {
  std::vector<std::size_t> places;
  std::vector<Pair> pairs;
  std::vector<std::uint32_t> hidden_starts{0};
  std::vector<std::uint32_t> hidden_edges;

  void take(const Batch& batch, std::size_t place) {
    places.push_back(place);
    pairs.push_back(batch.pairs[place]);
    for (const std::uint32_t edge : batch.hidden(place)) hidden_edges.push_back(edge);
    hidden_starts.push_back(static_cast<std::uint32_t>(hidden_edges.size()));
  }

  Batch batch() const {
    if (hidden_edges.empty()) return {.pairs = pairs};
    return {.pairs = pairs, .hidden_starts = hidden_starts, .hidden_edges = hidden_edges};
  }
};

// Pairs that share a task go to one member, so that its sweep is not repeated.
std::vector<Hand> deal(const Plan& plan, const Batch& batch, std::size_t begin, std::size_t end, std::size_t members) {
  const Anchor anchor = plan.terms.empty() ? Anchor::pair : plan.terms.front().anchor;
  std::vector<Hand> hands(members);
  for (std::size_t place = begin; place < end; ++place) {
    const Pair pair = batch.pairs[place];
    const NodeId shared_end = anchor == Anchor::source ? pair.source : pair.target;
    hands[(anchor == Anchor::pair ? place : static_cast<std::size_t>(shared_end)) % members].take(batch, place);
  }
  return hands;
}

class TeamBackend final : public Backend {
 public:
  explicit TeamBackend(std::vector<std::unique_ptr<Backend>> members) : members_(std::move(members)) {}

  std::string name() const override {
    std::string names;
    for (const auto& member : members_) names += (names.empty() ? "" : ", ") + member->name();
    return names;
  }

  void count(const Plan& plan, const Batch& batch, const Worlds& worlds, std::span<std::uint32_t> counts) override {
    share_out(plan, batch, counts, [&](Backend& member, const Batch& part, std::span<std::uint32_t> results) {
      member.count(plan, part, worlds, results);
    });
  }

  void narrow(const Plan& plan, const Batch& batch, const Block& block, std::span<Mask> masks) override {
    share_out(plan, batch, masks, [&](Backend& member, const Batch& part, std::span<Mask> results) {
      member.narrow(plan, part, block, results);
    });
  }

 private:
  // `results` has a row for each pair, which `work` reads and writes.
  template <class Result, class Work>
  void share_out(const Plan& plan, const Batch& batch, std::span<Result> results, const Work& work) {
    const std::size_t width = plan.outputs.size();
    const std::size_t window = std::max(kSmallestWindow, batch.memory / (kBytesPerDealtPair + width * sizeof(Result)));
    std::mutex progress_mutex;
    for (std::size_t begin = 0; begin < batch.pairs.size(); begin += window) {
      const std::vector<Hand> hands =
          deal(plan, batch, begin, std::min(begin + window, batch.pairs.size()), members_.size());
      std::vector<double> pairs_done(hands.size());
      parallel_workers(static_cast<unsigned>(hands.size()), hands.size(), [&](unsigned /*worker*/, std::size_t member) {
        const Hand& hand = hands[member];
        Batch part = hand.batch();
        part.on_progress = [&](double share) {
          const std::scoped_lock lock(progress_mutex);
          pairs_done[member] = share * static_cast<double>(hand.pairs.size());
          const double all_done = std::accumulate(pairs_done.begin(), pairs_done.end(), static_cast<double>(begin));
          if (batch.on_progress) batch.on_progress(all_done / static_cast<double>(batch.pairs.size()));
        };
        std::vector<Result> own(hand.places.size() * width);
        for (std::size_t row = 0; row < hand.places.size(); ++row) {
          std::copy_n(results.data() + hand.places[row] * width, width, own.data() + row * width);
        }
        work(*members_[member], part, std::span(own));
        for (std::size_t row = 0; row < hand.places.size(); ++row) {
          std::copy_n(own.data() + row * width, width, results.data() + hand.places[row] * width);
        }
      });
    }
  }

  std::vector<std::unique_ptr<Backend>> members_;
};

}  // namespace

std::unique_ptr<Backend> make_team_backend(std::vector<std::unique_ptr<Backend>> members) {
  if (members.size() == 1) return std::move(members.front());
  return std::make_unique<TeamBackend>(std::move(members));
}

}  // namespace probpath::gpu
