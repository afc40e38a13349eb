// A relational probability tree, after Neville, Jensen, Friedland and Hay (KDD 2003). It asks whether a count, a share,
// a mean or a degree is above a threshold, and splits only where a G-test passes after Bonferroni's correction.
//
// Each column is sorted once, and one pass over all columns finds the best split of every open node of a level.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "relational/learners/learners.hpp"

namespace probpath::relational {
namespace {

// These are defaults, not known to be tuned on any data set.
constexpr int kMostLevels = 12;
constexpr std::uint32_t kFewestInLeaf = 5;
constexpr double kSignificance = 0.05;
// Close thresholds are nearly the same test, so the correction counts at most this many in a column.
constexpr std::size_t kMostQuestionsInColumn = 16;
constexpr double kParentRows = 4;  // How many rows a parent's distribution is worth to its child.
constexpr std::uint32_t kClosed = 0xFFFFFFFFU;

std::vector<Block> tree_blocks(const LearnerInput& input) {
  std::vector<Block> blocks;
  for (std::uint32_t at = 0; at < input.features.size(); ++at) {
    const Feature& feature = input.features[at];
    // A count of a target's values grows as the sampler fills them in, so a threshold on it would not carry over.
    const bool may_grow = !feature.is_own() && std::ranges::count(input.schema.targets, feature.attribute) != 0;
    if (!may_grow) blocks.push_back({at, Aggregate::count});
    if (feature.is_degree()) continue;
    const Attribute& attribute = input.schema.attributes[feature.attribute];
    if (!feature.is_own() && !attribute.is_set()) blocks.push_back({at, Aggregate::share});
    if (attribute.values.numeric() && feature.size > 2) blocks.push_back({at, Aggregate::mean_rank});
  }
  return blocks;
}

// The chi-squared value that is passed with a small probability, by Wilson and Hilferty's approximation.
double critical_value(double freedom, double probability) {
  const double square = -2 * std::log(probability);
  const double normal = std::sqrt(square - std::log(2 * std::numbers::pi * square) + 0.5);
  return freedom * std::pow(1 - 2 / (9 * freedom) + normal * std::sqrt(2 / (9 * freedom)), 3);
}

struct TreeNode {
  std::vector<std::uint32_t> counts;
  std::vector<double> probabilities;
  // Its best question so far. It has been split if it has children.
  double gain = 0;
  std::uint32_t column = 0;
  float threshold = 0;
  std::uint32_t first_child = 0;

  std::uint32_t size() const { return std::accumulate(counts.begin(), counts.end(), 0U); }
};

class TreeGrower {
 public:
  TreeGrower(const Examples& examples, const Design& design)
      : examples_(examples), columns_(design.columns()), node_of_(examples.size()) {
    for (std::uint32_t row = 0; row < examples.size(); ++row) {
      for (const Entry entry : design.row(row).subspan(1)) columns_[entry.value].push_back({row, entry.weight});
    }
    for (std::vector<Entry>& column : columns_) {
      std::ranges::sort(column, std::greater{}, &Entry::weight);
      std::size_t thresholds = 1;
      for (std::size_t at = 1; at < column.size(); ++at)
        thresholds += column[at].weight != column[at - 1].weight ? 1 : 0;
      if (column.size() >= kFewestInLeaf)
        questions_ += static_cast<double>(std::min(thresholds, kMostQuestionsInColumn));
    }
    for (std::size_t count = 0; count <= examples.size(); ++count) {
      count_logs_.push_back(count == 0 ? 0 : static_cast<double>(count) * std::log(static_cast<double>(count)));
    }
    TreeNode& root = nodes_.emplace_back(TreeNode{.counts = std::vector<std::uint32_t>(examples.class_count)});
    for (const std::uint32_t own : examples.classes) ++root.counts[own];
    for (const float prior : examples.log_priors()) root.probabilities.push_back(std::exp(prior));
  }

  // Parents come before their children.
  std::vector<TreeNode> grow() && {
    std::size_t first_open = 0;
    for (int level = 0; level < kMostLevels && first_open < nodes_.size(); ++level) {
      find_questions();
      split(std::exchange(first_open, nodes_.size()));
    }
    return std::move(nodes_);
  }

 private:
  // The rows of one node that a pass down a column has met.
  struct Above {
    std::vector<std::uint32_t> counts;
    std::uint32_t size = 0;
    float lowest = 0;
  };

  void find_questions() {
    std::vector<Above> passed(nodes_.size(), {.counts = std::vector<std::uint32_t>(examples_.class_count)});
    std::vector<std::uint32_t> met;
    for (std::uint32_t column = 0; column < columns_.size(); ++column) {
      for (const auto [row, number] : columns_[column]) {
        const std::uint32_t node = node_of_[row];
        if (node == kClosed) continue;
        Above& above = passed[node];
        if (above.size == 0) met.push_back(node);
        if (number < above.lowest) consider(nodes_[node], above, column, number);
        ++above.counts[examples_.classes[row]];
        ++above.size;
        above.lowest = number;
      }
      for (const std::uint32_t node : met) {
        consider(nodes_[node], passed[node], column, 0);
        std::ranges::fill(passed[node].counts, 0);
        passed[node].size = 0;
      }
      met.clear();
    }
  }

  void consider(TreeNode& node, const Above& above, std::uint32_t column, float next_lower) const {
    if (above.size < kFewestInLeaf) return;
    const std::uint32_t size = node.size();
    if (size - above.size < kFewestInLeaf) return;
    double gain = count_logs_[size] - count_logs_[above.size] - count_logs_[size - above.size];
    for (std::size_t own = 0; own < node.counts.size(); ++own) {
      gain += count_logs_[above.counts[own]] + count_logs_[node.counts[own] - above.counts[own]] -
              count_logs_[node.counts[own]];
    }
    if (gain <= node.gain) return;
    const float middle = std::midpoint(next_lower, above.lowest);
    node.gain = gain;
    node.column = column;
    node.threshold = middle < above.lowest ? middle : next_lower;
  }

  bool is_significant(const TreeNode& node) const {
    const auto freedom =
        static_cast<double>(std::ranges::count_if(node.counts, [](auto count) { return count != 0; }) - 1);
    return node.gain > 0 && freedom > 0 && 2 * node.gain > critical_value(freedom, kSignificance / questions_);
  }

  void split(std::size_t first_open) {
    const std::size_t end = nodes_.size();
    std::vector<bool> is_above(examples_.size());
    for (std::size_t node = first_open; node < end; ++node) {
      if (!is_significant(nodes_[node])) continue;
      for (const auto [row, number] : columns_[nodes_[node].column]) {
        if (node_of_[row] == node) is_above[row] = number > nodes_[node].threshold;
      }
      nodes_[node].first_child = static_cast<std::uint32_t>(nodes_.size());
      const TreeNode child{.counts = std::vector<std::uint32_t>(examples_.class_count),
                           .probabilities = nodes_[node].probabilities};
      nodes_.insert(nodes_.end(), 2, child);
    }
    for (std::size_t row = 0; row < examples_.size(); ++row) {
      std::uint32_t& node = node_of_[row];
      if (node == kClosed) continue;
      node = nodes_[node].first_child == 0 ? kClosed : nodes_[node].first_child + (is_above[row] ? 1 : 0);
      if (node != kClosed) ++nodes_[node].counts[examples_.classes[row]];
    }
    for (TreeNode& child : std::span(nodes_).subspan(end)) {
      for (std::size_t own = 0; own < child.counts.size(); ++own) {
        child.probabilities[own] =
            (child.counts[own] + kParentRows * child.probabilities[own]) / (child.size() + kParentRows);
      }
    }
  }

  const Examples& examples_;
  std::vector<std::vector<Entry>> columns_;  // An entry's value is its row. The highest come first.
  std::vector<std::uint32_t> node_of_;
  std::vector<double> count_logs_;  // n log n.
  double questions_ = 0;
  std::vector<TreeNode> nodes_;
};

}  // namespace

Conditional learn_tree(const LearnerInput& input) {
  const std::vector<Block> blocks = tree_blocks(input);
  const Design design(input, blocks);
  const std::vector<TreeNode> nodes = TreeGrower(input.examples, design).grow();

  std::vector<std::uint32_t> places;
  std::uint32_t next_split = 0;
  auto next_leaf = static_cast<std::uint32_t>(nodes.size() / 2);
  for (const TreeNode& node : nodes) places.push_back(node.first_child != 0 ? next_split++ : next_leaf++);
  Term tree{.kind = Term::Kind::tree};
  for (const TreeNode& node : nodes) {
    if (node.first_child == 0) {
      for (const double probability : node.probabilities)
        tree.weights.push_back(static_cast<float>(std::log(probability)));
      continue;
    }
    const std::size_t block = design.block_of(node.column);
    tree.splits.push_back({blocks[block].feature, blocks[block].aggregate, node.column - design.first_column(block),
                           node.threshold, places[node.first_child], places[node.first_child + 1]});
  }
  Conditional model = input.start(Learner::rpt);
  std::ranges::fill(model.bias, 0);
  model.terms.push_back(std::move(tree));
  return model;
}

}  // namespace probpath::relational
