#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/columns/table_spec.hpp"
#include "io/text/text_column.hpp"
#include "probpath/tables.hpp"

namespace probpath {

// Pairs with their ids as typed. An end that the graph lacks is kUnknownNode.
struct PairBatch {
  std::vector<Pair> pairs;
  TextColumn sources;
  TextColumn targets;

  std::size_t size() const { return pairs.size(); }
  void push_back(Pair pair, std::string_view source, std::string_view target) {
    pairs.push_back(pair);
    sources.push_back(source);
    targets.push_back(target);
  }
  void clear() {
    pairs.clear();
    sources.clear();
    targets.clear();
  }
};

// The `index`th, from 0, of `count` runs of consecutive pairs that differ in length by at most one.
struct Shard {
  std::uint64_t index = 0;
  std::uint64_t count = 1;
};

// Reads a table of pairs a batch at a time. An end with no type, from the table's options or `options.layout`, is the
// one node of that name. On reaching the end it notes how the table was read and how many pairs name unknown nodes.
class PairReader {
 public:
  // A shard takes an extra pass to count the pairs, so it needs a plain file. `kind` is pairs or nodes.
  PairReader(const std::string& table, const Graph& graph, ReadOptions options, Shard shard = {},
             TableKind kind = TableKind::pairs);
  PairReader(const TableSpec& table, TableKind kind, const Graph& graph, ReadOptions options);
  ~PairReader();

  // Replaces `batch` with up to `limit` pairs. False when there were none left.
  bool read(PairBatch& batch, std::size_t limit);
  // The share of the file read so far: 1 once no pair is left, and 0 until then for a pipe.
  double share_read() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// A whole table of pairs, with a number and a line for each.
struct ValuedPairs : PairBatch {
  std::vector<double> values;
  std::vector<std::uint64_t> lines;
  std::string file;
  Layout layout;
};

// These find nodes and give notes as PairReader does. A table with a header alone has no pairs.
ValuedPairs read_valued_pairs(const TableSpec& spec, TableKind kind, const Graph& graph, const ReadOptions& options,
                              Shard shard);

// The values are finite weights, from the column that the header or `columns=` names `weight`; without one, all 1.
ValuedPairs read_weighted_pairs(const std::string& table, const Graph& graph, const ReadOptions& options = {},
                                Shard shard = {});
// The values are the probabilities that the pairs should have. Without names, they are the third column.
ValuedPairs read_wanted_pairs(const std::string& table, const Graph& graph, const ReadOptions& options = {});

}  // namespace probpath
