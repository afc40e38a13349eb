#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <filesystem>
#include <map>
#include <optional>
#include <utility>

#include "graph/graph_builder.hpp"
#include "graph/identity.hpp"
#include "io/packed_graph.hpp"
#include "io/spellings.hpp"
#include "io/table_reader.hpp"
#include "io/text.hpp"
#include "io/text_column.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"
#include "support/memory.hpp"

namespace probpath {
namespace {

void note(const ReadOptions& options, const std::string& text) {
  if (options.on_note) options.on_note(text);
}

// Tells in constant memory whether every edge has its reverse: the hashes of the two directions then cancel.
class MirrorCheck {
 public:
  void add(GraphBuilder::NodeHandle source, GraphBuilder::LabelHandle label, GraphBuilder::NodeHandle target,
           double probability) {
    const auto from = static_cast<std::uint64_t>(source);
    const auto to = static_cast<std::uint64_t>(target);
    const std::uint64_t salt = mix_bits(std::bit_cast<std::uint64_t>(probability) + static_cast<std::uint64_t>(label));
    balance_ += mix_bits((from << 32 | to) + salt) - mix_bits((to << 32 | from) + salt);
    has_edges_ |= from != to;
  }
  bool all_mirrored() const { return has_edges_ && balance_ == 0; }

 private:
  std::uint64_t balance_ = 0;
  bool has_edges_ = false;
};

std::string range_remedy(const TableReader& table, double value) {
  constexpr std::string_view kSkip = "if the column is something else, skip it, as in columns=source:target:_";
  if (value < 0 || value > 1e6) return fmt::format("correct it, or {}", kSkip);
  if (table.spec().scale) return "correct it, or raise scale=";
  const double scale = value <= 100 ? 100 : std::pow(10, std::ceil(std::log10(value)));
  return fmt::format("correct it; if the column holds scores, divide them with a table option such as scale={}{}; {}",
                     scale, value <= 100 ? " or scale=1000" : "", kSkip);
}

double read_probability(const TableReader& table) {
  const std::string_view text = table[Role::probability];
  const std::optional<double>& scale = table.spec().scale;
  // Only a score can be in the thousands.
  const double value = scale ? table.number(Role::probability) : number_or_nan(text);
  if (std::isnan(value)) {
    table.fail(fmt::format("probability {} is not a number", quote(text)),
               table.rows() == 1 && !table.has_header()
                   ? "write one from 0 to 1; if the row is a header add the table option header=yes, or if the "
                     "columns are others name them, as in columns=source:label:target"
                   : "write one from 0 to 1, or remove the row");
  }
  if (scale && text.ends_with('%')) {
    table.fail(fmt::format("{} is divided by 100 already, and scale= would divide it again", quote(text)),
               "leave out scale=, or the percent signs");
  }
  const double probability = scale ? value / *scale : value;
  if (probability < 0 || probability > 1) {
    table.fail(fmt::format("probability {}{} is outside [0, 1]", text, scale ? fmt::format(" / {}", *scale) : ""),
               range_remedy(table, value));
  }
  return probability;
}

void warn_of_unused_options(const TableReader& table, const ReadOptions& options) {
  const auto warn = [&](std::string_view option, std::string_view reason) {
    note(options, fmt::format("warning: {}: {}= has no effect, since {}", table.file(), option, reason));
  };
  if (table.spec().label && table.has(Role::label)) warn("label", "the table has a label column");
  if (table.spec().probability && table.has(Role::probability)) warn("probability", "the table has that column");
  if (table.spec().scale && !table.has(Role::probability)) warn("scale", "the table has no probability column");
}

// A header, or a comment as SNAP and KONECT write, may say what the rows cannot show.
void warn_of_declared_kind(const TableReader& table, const ReadOptions& options) {
  const auto declares = [&](std::string_view kind) {
    return std::ranges::any_of(table.comments(),
                               [&](const std::string& text) { return (text + ' ').starts_with(kind); });
  };
  if ((declares("sym ") || declares("undirected graph")) && !table.spec().undirected && !options.undirected) {
    note(options, fmt::format("warning: {}: a comment calls the graph undirected, but it is read as directed; add the "
                              "table option undirected",
                              table.file()));
  }
  const auto name = [&](Role role) { return table.has_header() ? table.names()[table.place(role)] : ""; };
  const bool numbers_two_kinds = names_two_kinds(name(Role::source), name(Role::target)) &&
                                 table.starts_with_numbers(Role::source) && table.starts_with_numbers(Role::target);
  if ((declares("bip ") || numbers_two_kinds) && table.layout().source_type == table.layout().target_type) {
    note(options, fmt::format("warning: {}: its sources and targets seem to be of two kinds, but two with the same id "
                              "are read as one node; add table options such as from=user,to=item",
                              table.file()));
  }
}

void warn_of_doubtful_names(const Graph& graph, const ReadOptions& options) {
  if (!options.on_note) return;
  if (const auto alike = describe_alike(graph.labels(), "labels")) note(options, "warning: " + *alike);
  std::map<std::string_view, std::vector<std::string>> names_by_type;
  for (std::uint32_t number = 0; number < graph.node_count(); ++number) {
    const Node node = graph.node(NodeId{number});
    if (is_unknown_cell(node.name)) note(options, "warning: " + describe_unknown_node(node.name));
    if (graph.node_count() <= kMostComparedNames) names_by_type[node.type].emplace_back(node.name);
  }
  for (const auto& entry : names_by_type) {
    if (const auto alike = describe_alike(entry.second, "nodes")) note(options, "warning: " + *alike);
  }
}

// Hands a table's edges to a builder a block at a time, which lets the look-ups of their ends overlap.
class EdgeLoader {
 public:
  EdgeLoader(TableReader& table, GraphBuilder& builder, bool undirected)
      : table_(table),
        builder_(builder),
        undirected_(undirected),
        types_{builder.add_type(table.layout().source_type), builder.add_type(table.layout().target_type)},
        default_label_(table.spec().label.value_or("edge")) {
    builder.start_file(table.file());
  }

  // False when the table has no more.
  bool load_block() {
    const bool uncertain = table_.has(Role::probability);
    const double default_probability = table_.spec().probability.value_or(1);
    std::size_t count = 0;
    for (; count < kBlock && table_.next(); ++count) {
      names_[0].push_back(table_[Role::source]);
      names_[1].push_back(table_[Role::target]);
      rows_[count] = {label(), uncertain ? read_probability(table_) : default_probability, table_.line()};
    }
    const Handles sources = add_nodes(0);
    const Handles targets = add_nodes(1);
    for (std::size_t nth = 0; nth < count; ++nth) {
      const Row& row = rows_[nth];
      builder_.add_edge(sources[nth], row.label, targets[nth], row.probability, undirected_, row.line);
      mirrors_.add(sources[nth], row.label, targets[nth], row.probability);
    }
    return count == kBlock;
  }

  bool looks_undirected() const { return !undirected_ && mirrors_.all_mirrored(); }
  // As in Gephi's column Type.
  bool has_direction_as_label() const { return !undirected_ && says_undirected_; }

  std::string summary() const {
    std::string text = counted(table_.rows(), undirected_ ? "undirected edge" : "directed edge");
    if (!table_.has(Role::label)) text += " labelled " + quote(default_label_);
    if (!table_.has(Role::probability))
      text += fmt::format(" of probability {}", table_.spec().probability.value_or(1));
    return text;
  }

 private:
  static constexpr std::size_t kBlock = 256;
  using Handles = std::array<GraphBuilder::NodeHandle, kBlock>;

  struct Row {
    GraphBuilder::LabelHandle label;
    double probability;
    std::uint64_t line;
  };

  GraphBuilder::LabelHandle label() {
    const std::string_view name = table_.has(Role::label) ? table_[Role::label] : default_label_;
    if (name != last_label_name_) {
      last_label_name_ = name;
      says_undirected_ |= name == "Undirected";
      last_label_ = builder_.add_label(name);
    }
    return last_label_;
  }

  Handles add_nodes(std::size_t end) {
    const std::size_t count = names_[end].size();
    for (std::size_t nth = 0; nth < count; ++nth) views_[nth] = names_[end][nth];
    Handles handles{};
    builder_.add_nodes(types_[end], std::span(views_).first(count), std::span(handles).first(count));
    names_[end].clear();
    return handles;
  }

  TableReader& table_;
  GraphBuilder& builder_;
  bool undirected_;
  std::array<GraphBuilder::TypeHandle, 2> types_;
  std::string default_label_;
  std::string last_label_name_;
  GraphBuilder::LabelHandle last_label_{};
  std::array<TextColumn, 2> names_;
  std::array<std::string_view, kBlock> views_;
  std::array<Row, kBlock> rows_{};
  MirrorCheck mirrors_;
  bool says_undirected_ = false;
};

// 0 where the rows so far say nothing of the rest: a pipe's length is not known, and a filter may keep no more.
double telling_share(const TableReader& table) { return table.spec().conditions.empty() ? table.share_read() : 0; }

// Refuses as soon as the share of the file that has been read shows that the whole cannot fit.
void check_memory(const GraphBuilder& builder, const TableReader& table, const ReadOptions& options) {
  constexpr double kSurely = 0.8;  // Later rows may be longer, and so fewer.
  const auto rows = static_cast<double>(table.rows());
  const double share = telling_share(table);
  const auto peak_with = [&](double all_rows) {
    return builder.peak_bytes(static_cast<std::size_t>(std::max(0.0, all_rows - rows)));
  };
  const std::size_t budget = memory_budget(options.memory);
  if (peak_with(share > 0 ? kSurely * rows / share : rows) <= budget) return;
  // With a margin for the nodes yet to come, and for the search.
  throw MemoryShortfall(peak_with(share > 0 ? 1.75 * rows / share : 4 * rows), budget);
}

void read_table(TableSpec spec, GraphBuilder& builder, const ReadOptions& options) {
  constexpr std::uint64_t kRowsBetweenReports = 16384;
  TableReader table(std::move(spec), TableKind::graph, options.layout);
  EdgeLoader loader(table, builder, table.spec().undirected || options.undirected);
  while (loader.load_block()) {
    if (table.rows() % kRowsBetweenReports != 0) continue;
    if (options.on_progress) options.on_progress(table.share_read());
    const double share = telling_share(table);
    check_memory(builder, table, options);
    // A guess at the rest, with a margin, spares the builder from copying its rows as they grow.
    if (table.rows() == kRowsBetweenReports && share > 0) {
      builder.reserve_edges(static_cast<std::size_t>(1.1 * kRowsBetweenReports / share));
    }
  }
  if (table.rows() == 0) {
    throw EmptyTable({.file = table.file(),
                      .cause = "it holds a header and no edges",
                      .remedy = "if that row is an edge, add the table option header=no"});
  }
  note(options, table.describe(loader.summary()));
  warn_of_unused_options(table, options);
  warn_of_declared_kind(table, options);
  if (const auto warning = table.warning_of_header()) note(options, *warning);
  if (const auto warning = table.warning_of_ignored_numbers()) note(options, *warning);
  if (loader.has_direction_as_label()) {
    note(options, fmt::format("warning: {}: 'Undirected' is read as a label, and its edges as directed; add the table "
                              "option undirected, and skip that column as in columns=source:target:_:probability",
                              table.file()));
  } else if (loader.looks_undirected()) {
    note(options,
         table.file() + ": every edge has its mirror; if the two are one coin, add the table option undirected");
  }
}

Graph open_packed(const TableSpec& spec, const ReadOptions& options) {
  if (spec.has_options || options.undirected) {
    throw InputError({.file = spec.path,
                      .cause = "table options and --undirected do not apply to a packed graph",
                      .remedy = "give them when packing it"});
  }
  // Checking the file brings all of it into memory.
  if (const std::size_t bytes = std::filesystem::file_size(spec.path); bytes > memory_budget(options.memory)) {
    throw MemoryShortfall(2 * bytes, memory_budget(options.memory));
  }
  Graph graph = open_packed_graph(spec.path);
  note(options, fmt::format("{}: a packed graph of {} and {}", spec.path, counted(graph.node_count(), "node"),
                            counted(graph.edge_count(), "edge")));
  return graph;
}

void read_edges(const std::string& table, GraphBuilder& builder, const ReadOptions& options) {
  TableSpec spec = parse_table_spec(table, TableKind::graph);
  if (is_packed_graph(spec.path)) {
    builder.start_file(spec.path);
    builder.add_graph(open_packed(spec, options));
  } else {
    read_table(std::move(spec), builder, options);
  }
}

Graph finish_graph(GraphBuilder&& builder, const ReadOptions& options) {
  GraphBuilder::Built built = std::move(builder).build(options.duplicates);
  if (built.merged_edges != 0) {
    note(options, fmt::format("merged {}, leaving {}", counted(built.merged_edges, "repeated edge"),
                              counted(built.graph.edge_count(), "edge")));
  }
  warn_of_doubtful_names(built.graph, options);
  return std::move(built.graph);
}

}  // namespace

Graph read_graph(std::span<const std::string> tables, const ReadOptions& options) {
  if (tables.size() == 1) {
    const TableSpec spec = parse_table_spec(tables[0], TableKind::graph);
    if (is_packed_graph(spec.path)) return open_packed(spec, options);
  }
  GraphBuilder builder;
  std::size_t empty_tables = 0;
  for (const std::string& table : tables) {
    try {
      read_edges(table, builder, options);
    } catch (const EmptyTable& error) {
      // A script that sorts edges into several files may have none for one of them.
      if (++empty_tables == tables.size()) throw;
      note(options, fmt::format("warning: {}", error.what()));
    }
  }
  return finish_graph(std::move(builder), options);
}

Graph read_graph(const std::string& table, const ReadOptions& options) { return read_graph({&table, 1}, options); }

}  // namespace probpath
