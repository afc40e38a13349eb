// Several devices, each with its own copy of the graph and its own share of the pairs.
#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "driver/device_backend.hpp"
#include "plan/pair_list.hpp"
#include "support/parallel.hpp"

namespace probpath::gpu {
namespace {

// A batch is copied in windows that fit the host's memory, but never so small that a device has nothing to share.
constexpr std::size_t kSmallestWindow = 1024;
constexpr std::size_t kBytesPerCopiedPair = 32;

// The places of each member's pairs. Pairs that share a sweep or a set go to the same member.
std::vector<std::vector<std::uint32_t>> partition(Anchor anchor, const Batch& batch, std::size_t begin, std::size_t end,
                                                  std::size_t members) {
  std::vector<std::vector<std::uint32_t>> shards(members);
  const bool shares = anchor != Anchor::pair && batch.set_size == 1;
  for (auto place = static_cast<std::uint32_t>(begin); place < end; ++place) {
    shards[(shares ? end_of(batch.pairs[place], side_of(anchor)) : place / batch.set_size) % members].push_back(place);
  }
  return shards;
}

class TeamBackend final : public Backend {
 public:
  explicit TeamBackend(std::vector<std::unique_ptr<Backend>> members) : members_(std::move(members)) {}

  std::string name() const override {
    std::string names;
    for (const auto& member : members_) names += (names.empty() ? "" : ", ") + member->name();
    return names;
  }

  void answer(const Plan& plan, const Batch& batch, const Worlds& worlds, Answers answers) override {
    share_out(plan, plan.terms.empty() ? Anchor::pair : plan.terms.front().anchor, batch, worlds, answers);
  }

  void answer(const Closure& closure, const Batch& batch, const Worlds& worlds, Answers answers) override {
    share_out(closure, Anchor::pair, batch, worlds, answers);
  }

  // It is one search, so there are no pairs to share out.
  void spread(const Spread& spread, const Worlds& worlds, const Reductions& reductions) override {
    members_.front()->spread(spread, worlds, reductions);
  }

 private:
  template <class Search>
  void share_out(const Search& search, Anchor anchor, const Batch& batch, const Worlds& worlds, Answers answers) {
    if (answers.empty()) return;
    const std::size_t sets = batch.pairs.size() / batch.set_size;
    const std::size_t set_bytes = (answers.counts.size_bytes() + answers.masks.size_bytes()) / sets;
    const std::size_t fitting = std::max(kSmallestWindow, batch.memory / (kBytesPerCopiedPair + set_bytes));
    const std::size_t window = (fitting / batch.set_size + 1) * batch.set_size;
    std::mutex progress_mutex;
    for (std::size_t begin = 0; begin < batch.pairs.size(); begin += window) {
      const auto shards =
          partition(anchor, batch, begin, std::min(begin + window, batch.pairs.size()), members_.size());
      std::vector<double> pairs_done(shards.size());
      parallel_workers(
          static_cast<unsigned>(shards.size()), shards.size(), [&](unsigned /*worker*/, std::size_t member) {
            const PairList own = PairList::pick(batch, shards[member]);
            if (own.pairs.empty()) return;
            Batch part = own.batch(batch.memory, [&](double share) {
              const std::scoped_lock lock(progress_mutex);
              pairs_done[member] = share * static_cast<double>(own.size());
              const double all_done = std::accumulate(pairs_done.begin(), pairs_done.end(), static_cast<double>(begin));
              if (batch.on_progress) batch.on_progress(all_done / static_cast<double>(batch.pairs.size()));
            });
            part.set_size = batch.set_size;
            part.set_all = batch.set_all;
            const std::size_t width = answers.counts.size() / sets;
            std::vector<std::uint32_t> counts(own.size() / batch.set_size * width);
            std::vector<Mask> masks(answers.masks.empty() ? 0 : own.size());
            members_[member]->answer(search, part, worlds, {counts, masks});
            for (std::size_t nth = 0; nth < masks.size(); ++nth) answers.masks[own.origins[nth]] = masks[nth];
            for (std::size_t set = 0; set * width < counts.size(); ++set) {
              const std::size_t row = own.origins[set * batch.set_size] / batch.set_size;
              std::copy_n(&counts[set * width], width, &answers.counts[row * width]);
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
