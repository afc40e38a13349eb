#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "probpath/classifier.hpp"
#include "probpath/graph.hpp"
#include "probpath/query.hpp"

/// Relational dependency networks: they fill in unknown attributes of nodes and links from those of their neighbours.
/// Every function here throws InputError for bad input, and LimitError when the work is refused.
namespace probpath::relational {

/// Tables are named as in tables.hpp.
struct Sources {
  /// Tables of nodes, with the id first, or of links, with `source` and `target` first. Other columns are attributes.
  std::vector<std::string> tables;
  /// Tables with a row for each word of each node: the node, the word and perhaps a count.
  std::vector<std::string> words;
  std::optional<Graph> graph;
  /// Names that a header may hold. They help to tell it from a row.
  std::vector<std::string> expected_columns;
};

struct Contents;

/// Nodes and links with their attributes. Immutable and cheap to copy.
class Data {
 public:
  static Data read(const Sources& sources, const Execution& execution = {});

 private:
  friend struct Contents;
  explicit Data(std::shared_ptr<const Contents> contents);

  std::shared_ptr<const Contents> contents_;
};

/// The model of one attribute given its own row and its neighbours.
enum class Learner {
  automatic,  ///< The one with the least log loss on held-out rows.
  rbc,        ///< The relational Bayesian classifier: all values are independent given the class.
  rbc2,       ///< The same of second order: some attributes go in pairs.
  rpt,        ///< A relational probability tree.
  logistic,   ///< Logistic regression on aggregates.
};

/// How `rbc2` chooses disjoint pairs.
enum class Cover {
  exact,   ///< The greatest total gain over first order.
  greedy,  ///< The greatest gain first.
  paper,   ///< The pair that predicts best first, until at most one attribute is left, whatever the gain.
};

struct NetworkOptions {
  /// The columns to model, by name or by number from 1. The first is the class. Empty: all that have few enough values.
  std::vector<std::string> targets;
  /// Each is "PATTERN@ATTRIBUTE", or a pattern alone for all attributes. Empty: those that suit the graph.
  std::vector<std::string> neighbours;
  Learner learner = Learner::automatic;
  Cover cover = Cover::exact;
  /// Sorts a numeric class into this many bins, named from 1. 0: no bins.
  std::uint32_t bins = 0;
  /// The same for every other numeric attribute with more values than this.
  std::uint32_t attribute_bins = 8;
  /// A target with more values than this is refused, as a sign of the wrong column.
  std::size_t max_classes = 100;
  /// For the probabilities of paths over uncertain edges.
  std::uint32_t worlds = 1024;
  std::uint64_t seed = 0;
};

struct GibbsOptions {
  /// Sweeps of each chain that do not count.
  std::uint32_t burn_in = 50;
  /// Sweeps of each chain that do. 0: nothing is sampled, and each row is judged by the known cells alone.
  std::uint32_t sweeps = 200;
  /// At least 2. They run in parallel.
  std::uint32_t chains = 4;
  std::uint64_t seed = 0;
};

/// One attribute in the rows that lack it, in the order of the tables.
struct Inference {
  std::vector<std::string> classes;
  /// Each row's node, or the source of its link.
  std::vector<std::string> ids;
  /// Only for an attribute of links: each row's target.
  std::optional<std::vector<std::string>> targets;
  Predictions predictions;
  /// Gelman and Rubin's ratio, pooled over the rows: 1 if the chains agree, and above 1.1 if they have not mixed.
  double r_hat = 1;
};

/// A row for each id or link: its class, and the probability of every class.
Results tabulate(const Inference& inference);

struct NetworkModel;

/// A conditional model for each target. It holds no edges, and of its rows only hashed ids and the targets' values, so
/// it applies to other data with the same columns and labels. Immutable and cheap to copy; any number of threads may
/// use one.
class Network {
 public:
  static Network train(const Data& data, const NetworkOptions& options = {}, const Execution& execution = {});
  static Network load(const std::string& path);
  void save(const std::string& path) const;
  /// The same to a file that is open, which it commits.
  void write(OutputFile& file) const;

  std::vector<std::string> targets() const;
  /// The columns that it reads, for `Sources::expected_columns`.
  std::vector<std::string> columns() const;

  /// Samples the unknown cells of all targets together, and returns those of `target`, by default the first.
  Inference infer(const Data& data, std::string_view target = {}, const GibbsOptions& options = {},
                  const Execution& execution = {}) const;
  /// Scores that against the rows that `truth` has a value for. With no truth, hides all of the target and scores it.
  /// Rows whose values training was given are left out.
  Scores evaluate(const Data& data, const std::optional<Data>& truth, std::string_view target = {},
                  const GibbsOptions& options = {}, const Execution& execution = {}) const;

  /// What each target depends on, in Graphviz's DOT language.
  std::string graphviz() const;

 private:
  friend struct NetworkModel;
  explicit Network(std::shared_ptr<const NetworkModel> model);

  std::shared_ptr<const NetworkModel> model_;
};

}  // namespace probpath::relational
