#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "classify/features/predictor.hpp"
#include "classify/model/model.hpp"
#include "classify/rank/reach.hpp"
#include "support/progress.hpp"

namespace probpath {

// The place of a class that the user named; nothing for no name. Throws InputError if the model cannot rank by it.
std::optional<std::uint32_t> class_to_rank_by(const Model& model, std::string_view name);

// Scores the *candidates* of anchors: the nodes that some pattern reaches, and that no training link joins to them.
class Ranker {
 public:
  struct Candidate {
    std::uint32_t node = 0;
    double score = 0;
  };
  // Receives an anchor's place, and its candidates in the order of their names. It may reorder them.
  using Visit = std::function<void(std::size_t, std::span<Candidate>)>;

  // The score is the probability of `wanted`; without that, the expected class or the probability of any link.
  Ranker(const Model& model, std::optional<std::uint32_t> wanted, End sought, Execution execution);

  // Visits the anchors in order. One that is not a node of the graph has no candidates.
  void score(std::span<const NodeId> anchors, const Visit& visit, const OnProgress& on_progress);
  // The best `count` for each anchor in turn. Ties go by name.
  std::vector<RankedPair> top(std::span<const NodeId> anchors, std::size_t count, const OnProgress& on_progress);

 private:
  using Candidates = std::vector<Candidate>;

  Candidates candidates_of(NodeId anchor, Reach& reach) const;
  void fill_scores(std::span<const NodeId> anchors, std::span<Candidates> lists);
  std::vector<double> scores_of(std::span<const Pair> pairs);
  double score_of(std::span<const double> probabilities) const;

  std::optional<std::uint32_t> wanted_;  // A class of `model_`.
  Model model_;                          // A ranking model is focused on the wanted class.
  End sought_;
  Predictor predictor_;
  std::vector<Route> routes_;
  std::vector<Reach> reaches_;  // One a thread.
};

}  // namespace probpath
