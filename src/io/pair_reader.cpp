#include "io/pair_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <utility>

#include "io/node_finder.hpp"
#include "io/table_reader.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"

namespace probpath {

namespace {

// The rows of a table of pairs, with their ends looked up.
class PairRows {
 public:
  PairRows(const TableSpec& spec, TableKind kind, const Graph& graph, const Layout& layout)
      : sources_(graph, end_type(graph, spec.source_type, layout.source_type, spec.path, kind)),
        targets_(kind == TableKind::nodes
                     ? sources_
                     : NodeFinder(graph, end_type(graph, spec.target_type, layout.target_type, spec.path))),
        table_(spec, kind, layout, [sources = sources_, targets = targets_](std::string_view name) {
          return sources.find(name) != kUnknownNode || targets.find(name) != kUnknownNode;
        }) {}

  TableReader& table() { return table_; }

  Pair look_up() {
    const Pair pair{find(sources_, table_[Role::source]), find(targets_, table_[Role::target])};
    if (pair.source != kUnknownNode && pair.target != kUnknownNode) {
      has_known_ = true;
    } else if (unknown_count_++ == 0) {
      const Role end = pair.source == kUnknownNode ? Role::source : Role::target;
      first_unknown_ = fmt::format("{} on line {}", quote(table_[end]), table_.line());
    }
    return pair;
  }

  // Reads to the end, looking up no more than `check_columns` needs.
  std::uint64_t count() {
    while (table_.next()) {
      if (!has_known_) look_up();
    }
    check_columns();
    return table_.rows();
  }

  void check_columns() const {
    constexpr std::uint64_t kTooManyForChance = 10;
    if (has_known_ || unknown_count_ < kTooManyForChance) return;
    table_.fail(fmt::format("each of its {} names a node that the graph lacks, such as {}",
                            counted(unknown_count_, "pair"), first_unknown_),
                "the columns are probably wrong: name them with a table option such as columns=target:source, and "
                "check any from= and to=");
  }

  void warn_of_unknown_nodes(const ReadOptions& options) const {
    if (unknown_count_ == 0 || !options.on_note) return;
    options.on_note(fmt::format("warning: {}: {} an unknown node, such as {}; no path joins such a pair", table_.file(),
                                counted(unknown_count_, "pair names", "pairs name"), first_unknown_));
  }

 private:
  NodeId find(const NodeFinder& finder, std::string_view name) const {
    const std::optional<NodeId> node = finder.find(name);
    if (!node) table_.fail(finder.describe_clash(name), "say which with the table options from=TYPE and to=TYPE");
    return *node;
  }

  NodeFinder sources_;
  NodeFinder targets_;
  TableReader table_;
  bool has_known_ = false;
  std::uint64_t unknown_count_ = 0;
  std::string first_unknown_;
};

struct RowRange {
  std::uint64_t begin;
  std::uint64_t end;
};

RowRange rows_of(Shard shard, const TableSpec& spec, TableKind kind, const Graph& graph, const Layout& layout) {
  std::error_code error;
  if (spec.path == "-" || std::filesystem::is_other(spec.path, error)) {
    throw InputError({.cause = "a shard of the pairs cannot be read from a pipe", .remedy = "save them in a file"});
  }
  const std::uint64_t total = PairRows(spec, kind, graph, layout).count();
  const auto start = [&](std::uint64_t index) {
    return index * (total / shard.count) + std::min(index, total % shard.count);
  };
  return {start(shard.index), start(shard.index + 1)};
}

// Walks the pairs of one shard, and gives the notes at their end.
struct PairCursor {
  TableKind kind;
  ReadOptions options;
  std::optional<RowRange> range;
  PairRows rows;
  bool has_row = false;

  PairCursor(const TableSpec& spec, TableKind table_kind, const Graph& graph, ReadOptions read_options, Shard shard)
      : kind(table_kind),
        options(std::move(read_options)),
        range(shard.count == 1 ? std::nullopt : std::optional(rows_of(shard, spec, kind, graph, options.layout))),
        rows(spec, kind, graph, options.layout) {
    while (range && rows.table().rows() < range->begin && rows.table().next()) {
    }
    advance();
  }

  // Looks one row ahead, so that a table which ends with a batch is judged before that batch is answered.
  void advance() {
    TableReader& table = rows.table();
    has_row = (!range || table.rows() < range->end) && table.next();
    if (has_row) return;
    std::string contents =
        counted(range ? range->end - range->begin : table.rows(), kind == TableKind::nodes ? "node" : "pair");
    if (kind == TableKind::weighted_pairs && !table.has(Role::probability)) contents += " of weight 1";
    if (range) contents += " in this shard";
    if (options.on_note) options.on_note(table.describe(contents));
    if (!range) rows.check_columns();
    if (const auto warning = table.warning_of_ignored_numbers(); warning && options.on_note) options.on_note(*warning);
    rows.warn_of_unknown_nodes(options);
  }
};

double read_value(const TableReader& table, TableKind kind) {
  const std::string_view text = table[Role::probability];
  if (kind == TableKind::wanted_pairs) {
    if (const double value = number_or_nan(text); value >= 0 && value <= 1) return value;
    table.fail(fmt::format("the probability {} is not a number from 0 to 1", quote(text)),
               "correct it, or if the column is something else name the right one, as in "
               "columns=source:target:_:probability");
  }
  if (const double weight = table.number(Role::probability); !std::isnan(weight)) return weight;
  table.fail(fmt::format("the weight {} is not a finite number", quote(text)), "correct it or remove the row");
}

ValuedPairs read_valued_pairs(const std::string& name, TableKind kind, const Graph& graph, const ReadOptions& options,
                              Shard shard) {
  PairCursor cursor(parse_table_spec(name, kind), kind, graph, options, shard);
  TableReader& table = cursor.rows.table();
  table.hold_in(options.memory);
  ValuedPairs found;
  found.file = table.file();
  found.layout = table.layout();
  for (; cursor.has_row; cursor.advance()) {
    found.push_back(cursor.rows.look_up(), table[Role::source], table[Role::target]);
    found.values.push_back(table.has(Role::probability) ? read_value(table, kind) : 1);
    found.lines.push_back(table.line());
  }
  return found;
}

}  // namespace

struct PairReader::State : PairCursor {
  using PairCursor::PairCursor;
};

PairReader::PairReader(const std::string& table, const Graph& graph, ReadOptions options, Shard shard, TableKind kind)
    : state_(std::make_unique<State>(parse_table_spec(table, kind), kind, graph, std::move(options), shard)) {}

PairReader::~PairReader() = default;

bool PairReader::read(PairBatch& batch, std::size_t limit) {
  const TableReader& table = state_->rows.table();
  batch.clear();
  while (state_->has_row && batch.size() < limit) {
    batch.push_back(state_->rows.look_up(), table[Role::source], table[Role::target]);
    state_->advance();
  }
  return batch.size() != 0;
}

double PairReader::share_read() const {
  if (!state_->has_row) return 1;
  const TableReader& table = state_->rows.table();
  const std::optional<RowRange>& range = state_->range;
  if (!range) return std::min(table.share_read(), 0.999999);  // The row ahead may be the last.
  return static_cast<double>(table.rows() - 1 - range->begin) / static_cast<double>(range->end - range->begin);
}

ValuedPairs read_weighted_pairs(const std::string& table, const Graph& graph, const ReadOptions& options, Shard shard) {
  return read_valued_pairs(table, TableKind::weighted_pairs, graph, options, shard);
}

ValuedPairs read_wanted_pairs(const std::string& table, const Graph& graph, const ReadOptions& options) {
  return read_valued_pairs(table, TableKind::wanted_pairs, graph, options, {});
}

std::vector<Pair> read_pairs(const std::string& table, const Graph& graph, const ReadOptions& options) {
  PairCursor cursor(parse_table_spec(table, TableKind::pairs), TableKind::pairs, graph, options, {});
  cursor.rows.table().hold_in(options.memory);
  std::vector<Pair> pairs;
  for (; cursor.has_row; cursor.advance()) pairs.push_back(cursor.rows.look_up());
  return pairs;
}

}  // namespace probpath
