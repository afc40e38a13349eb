#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace probpath {

/// A node's number in one graph. Nodes are numbered from 0 in the byte order of (type, name).
enum class NodeId : std::uint32_t {};

/// Stands for a node that the graph lacks. Every path probability from it or to it is 0.
inline constexpr NodeId kUnknownNode{0xFFFFFFFFU};

/// Nodes of different types differ, even with the same name.
struct Node {
  std::string_view name;
  std::string_view type;
};

/// One independent coin. An undirected edge can be crossed both ways when its coin comes up.
struct Edge {
  Node source;
  std::string_view label = "edge";
  Node target;
  double probability = 1;
  bool undirected = false;
};

/// What to do with an edge that is given more than once.
enum class Duplicates {
  error,        ///< Merge repeats with the same probability; refuse others.
  independent,  ///< Merge all repeats into 1 - prod(1 - p).
  max,
  last,
};

/// Edges as parallel arrays of numbers. Node number i is named by its decimal digits.
struct EdgeArrays {
  std::span<const std::uint32_t> sources;
  std::span<const std::uint32_t> targets;
  std::span<const double> probabilities;     ///< Empty: all 1.
  std::span<const std::uint32_t> labels;     ///< Indices into `label_names`. Empty: all "edge".
  std::span<const std::string> label_names;  ///< May name labels that no edge has.
  bool undirected = false;
};

struct GraphData;

/// An immutable graph of uncertain edges. Copies are cheap and share their storage; any number of threads may use one.
/// The text that it returns lives as long as any copy does.
class Graph {
 public:
  /// Both throw InputError for a probability outside [0, 1], an empty name or label, or repeats that disagree.
  static Graph from_edges(std::span<const Edge> edges, Duplicates duplicates = Duplicates::error);
  static Graph from_arrays(const EdgeArrays& arrays, Duplicates duplicates = Duplicates::error);

  std::size_t node_count() const;
  std::size_t edge_count() const;
  /// In byte order.
  std::span<const std::string> labels() const;

  /// kUnknownNode if there is no such node.
  NodeId find(std::string_view name, std::string_view type = {}) const;
  Node node(NodeId id) const;

  /// Edges are ordered by label, directed before undirected, source and target, however they were given.
  Edge edge(std::size_t index) const;
  std::span<const double> probabilities() const;
  /// The same nodes and edges, not copied, with other probabilities in the order of `edge`.
  Graph with_probabilities(std::vector<double> probabilities) const;
  /// Only the edges with these labels, and their ends. Throws InputError for a label that the graph lacks.
  Graph with_labels(std::span<const std::string> kept) const;

 private:
  friend struct GraphData;
  explicit Graph(std::shared_ptr<const GraphData> data);

  std::shared_ptr<const GraphData> data_;
};

/// The two ends of the paths asked for.
struct Pair {
  NodeId source;
  NodeId target;
};

}  // namespace probpath
