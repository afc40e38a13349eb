#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "cli/options/shared_flags.hpp"
#include "io/load/pair_reader.hpp"

namespace probpath::cli {

// The pairs that PAIRS stands for, a batch at a time. For --top they are the candidates: the source with every other
// node (of --to-type or `options.layout.target_type`, if one is set), by type and name.
class PairSource {
 public:
  // With TableKind::nodes, --pairs is a list of nodes and --from stands alone; each node is paired with itself.
  PairSource(const PairFlags& flags, Graph graph, const ReadOptions& options, TableKind kind = TableKind::pairs);

  // Replaces `batch` with up to `limit` pairs. False when there were none left.
  bool read(PairBatch& batch, std::size_t limit);
  // 1 once no pair is left; 0 until then if it cannot be known.
  double share_read() const;

  // For --from-any and --from-all. The pairs' own sources then mean nothing.
  const std::optional<SourceSet>& set() const { return set_; }
  // What stands in the results for --from, or for the set.
  const std::string& source_text() const { return flags_.from; }

 private:
  void read_candidates(PairBatch& batch, std::size_t limit);

  PairFlags flags_;
  Graph graph_;
  std::optional<std::string> target_type_;
  std::unique_ptr<PairReader> reader_;
  std::optional<SourceSet> set_;
  Pair pair_{kUnknownNode, kUnknownNode};
  std::size_t next_ = 0;
  std::size_t count_ = 1;
};

}  // namespace probpath::cli
