#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "probpath/classifier.hpp"
#include "probpath/graph.hpp"
#include "probpath/pattern.hpp"
#include "probpath/query.hpp"
#include "probpath/tables.hpp"

namespace probpath {

/// What a path probability P costs where y is wanted. An example's loss is the sum over its classes.
enum class Loss {
  squared,  ///< (P - y)^2 / 2.
  log,      ///< -y ln P - (1 - y) ln(1 - P).
};

/// Asks for a directed edge from every node of one type to every node of another, or of the same.
struct Connection {
  std::string label;
  std::string source_type;
  std::string target_type;
};

struct ProbabilityRange {
  double low = 0;
  double high = 0;
};

struct LearnOptions {
  /// The labels whose edges are learned. Empty: each that the pattern crosses and that has an uncertain edge;
  /// if none has, and there is a `start`, each that it crosses.
  std::vector<std::string> labels;
  /// Edges to add where the graph lacks them, with probability 0.1.
  std::vector<Connection> connections;
  /// Learned edges start uniformly in this range, and not from their probabilities in the graph.
  std::optional<ProbabilityRange> start;
  /// All the edges of a label share one probability, which starts from their mean.
  bool tied = false;
  Loss loss = Loss::squared;
  /// AdaGrad's: the most that one step changes an edge's log odds. If not set, it suits the kind of example, and edges
  /// may also jump out of a start at which examples get no gradient.
  std::optional<double> rate;
  /// 0 gives the starting point. If not set, it runs until the training loss has settled or the validation loss has
  /// stopped falling. The curves end with the metric "converged", which is 1 or 0.
  std::optional<std::uint32_t> epochs;
  /// Examples a step. 0: chosen from their number.
  std::size_t batch = 0;
  /// If not 0: stops once so many epochs have not lowered the validation loss, and returns the best epoch's result.
  std::uint32_t patience = 0;
  /// The seed also decides the start and the order of the examples. A tolerance is refused.
  QueryOptions query;
  /// A file that is replaced after each epoch, or each second if they are many and short, and that the caller removes.
  /// Empty: none.
  std::string checkpoint;
  /// Goes on from `checkpoint` if it exists, to the very result of an unbroken run. One of another job is refused.
  bool resume = false;
};

/// How links become a graph, and which are held out. All but `validation` are as in TrainOptions.
struct LinkOptions {
  bool bipartite = false;
  std::optional<Graph> graph;
  Optimize optimize = Optimize::accuracy;
  std::uint32_t bins = 0;
  Similarity source_similarity = Similarity::automatic;
  Similarity target_similarity = Similarity::automatic;
  std::uint32_t neighbours = 30;
  /// Scored before learning and after each epoch.
  std::optional<Links> validation;
};

/// Pairs of a graph, each with the path probability that it should have.
struct WantedPairs {
  std::vector<Pair> pairs;
  std::vector<double> probabilities;
};

/// One measurement made while learning. docs/learning.md lists the metrics.
struct CurvePoint {
  std::uint32_t epoch = 0;
  std::uint64_t examples = 0;  ///< Seen so far, in all epochs.
  std::string metric;
  double value = 0;
};

/// A row a point.
Results tabulate(std::span<const CurvePoint> curves);

template <class Result>
struct Learned {
  Result result;
  std::vector<CurvePoint> curves;
};

// Both functions throw InputError and LimitError. The order of the examples has no effect.

/// Fits edge probabilities so that the pattern, with a link's own class for `$class`, joins its ends, and with other
/// classes does not.
///
/// Links whose `layout.columns` have no target, such as "source:class", are nodes with their classes. The pattern then
/// has no `$class`, and should lead from each node to its class, which is a node of the type "class". Each training
/// node gets an edge labelled "class" to its own.
Learned<Classifier> learn(const Links& links, const Pattern& pattern, const LinkOptions& link_options = {},
                          const LearnOptions& options = {}, const Execution& execution = {});

/// Fits edge probabilities so that the pattern joins each pair with its wanted probability. Nodes keep their numbers.
Learned<Graph> learn(const Graph& graph, const Pattern& pattern, const WantedPairs& training,
                     const WantedPairs& validation = {}, const LearnOptions& options = {},
                     const Execution& execution = {});

}  // namespace probpath
