#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "probpath/error.hpp"
#include "relational/data/attributes.hpp"
#include "support/text.hpp"

namespace probpath::relational {
namespace {

using NodeEntries = std::vector<std::pair<std::uint32_t, Entry>>;

template <class T, class Value>
std::uint32_t place_in(const std::vector<T>& sorted, const Value& value) {
  const auto found = std::ranges::lower_bound(sorted, value);
  return found != sorted.end() && *found == value ? static_cast<std::uint32_t>(found - sorted.begin()) : Cells::kUnseen;
}

std::uint32_t code_of(const Classes& values, const std::string& text) {
  if (text.empty()) return Cells::kUnknown;
  if (!values.numeric()) return place_in(values.names, text);
  const auto number = parse_number(text);
  if (!number) return is_missing_number(text) ? Cells::kUnknown : Cells::kUnseen;
  if (!values.binned()) return place_in(values.values, *number);
  return static_cast<std::uint32_t>(std::ranges::lower_bound(values.cuts, *number) - values.cuts.begin());
}

class Encoder {
 public:
  Encoder(const Contents& contents, const Schema& schema) : contents_(contents), columns_(contents.columns_by_name()) {
    allow_for_letter_case(schema);
  }

  Cells encode(const Attribute& attribute, bool is_target) const {
    Cells cells{.nodes = contents_.nodes_of(attribute.type)};
    if (attribute.kind == Attribute::Kind::flags) return with_sets(std::move(cells), flags(attribute));
    if (attribute.kind == Attribute::Kind::words) return with_sets(std::move(cells), words(attribute));
    if (attribute.kind == Attribute::Kind::ends) return with_sets(std::move(cells), ends(attribute));
    cells.codes.assign(cells.nodes.size(), Cells::kUnknown);
    if (is_target && !columns_.contains(attribute.name)) return cells;
    for (const TableColumn& placed : columns(attribute.name, attribute.type)) fill(placed, attribute, cells);
    return cells;
  }

 private:
  // A column that the schema does not know stands in for a missing one whose name differs only in letter case.
  void allow_for_letter_case(const Schema& schema) {
    std::set<std::string_view> wanted;
    for (const Attribute& attribute : schema.attributes) {
      if (!attribute.is_set()) wanted.insert(attribute.name);
      if (attribute.kind == Attribute::Kind::flags)
        wanted.insert(attribute.values.names.begin(), attribute.values.names.end());
    }
    std::map<std::string, std::vector<TableColumn>> spare;
    for (const auto& [name, placed] : columns_) {
      if (!wanted.contains(name)) spare.emplace(lower_case(name), placed);
    }
    for (const std::string_view name : wanted) {
      if (const auto found = spare.find(lower_case(name)); found != spare.end()) columns_.emplace(name, found->second);
    }
  }

  const std::vector<TableColumn>& columns(const std::string& name, const std::string& type) const {
    const auto found = columns_.find(name);
    if (found == columns_.end()) {
      throw InputError({.file = contents_.tables[0].file,
                        .cause = fmt::format("there is no column {}, which the model was trained with", quote(name)),
                        .remedy = "give tables and table options like those of the training; a column may be empty"});
    }
    if (found->second[0].table->type != type) {
      throw InputError({.file = found->second[0].table->file,
                        .cause = fmt::format("the model knows the column {} of the type {}, not {}", quote(name),
                                             quote(type), quote(found->second[0].table->type)),
                        .remedy = "give the table options of the training, such as from=TYPE"});
    }
    return found->second;
  }

  static void fill(const TableColumn& placed, const Attribute& attribute, Cells& cells) {
    const Table& table = *placed.table;
    std::vector<std::uint32_t> codes;
    for (const std::string& text : placed.column->texts) codes.push_back(code_of(attribute.values, text));
    placed.column->for_each_row(table.size(), [&](std::uint32_t row, std::uint32_t text) {
      if (codes[text] == Cells::kUnknown) return;
      std::uint32_t& code = cells.code(table.nodes[row]);
      if (code != Cells::kUnknown && code != codes[text]) {
        throw InputError({.file = table.file,
                          .line = table.lines[row],
                          .cause = fmt::format("an earlier table gives {} another value in the column {}",
                                               quote(table.ids[row]), quote(attribute.name)),
                          .remedy = "correct one, or if the columns differ name them apart with columns="});
      }
      code = codes[text];
    });
  }

  NodeEntries flags(const Attribute& attribute) const {
    NodeEntries found;
    for (std::uint32_t value = 0; value < attribute.size(); ++value) {
      for (const auto& [table, column] : columns(attribute.values.names[value], attribute.type)) {
        for (const Column::Cell& cell : column->cells) {
          const std::string& text = column->texts[cell.text];
          const double count = is_missing_number(text) ? 0 : number_or_nan(text);
          if (!(count >= 0 && count <= 1e9)) {
            throw InputError({.file = table->file,
                              .line = table->lines[cell.row],
                              .cause = fmt::format("{} in the column {} is not a count, as the model's were",
                                                   quote(text), quote(column->name)),
                              .remedy = "correct it, or check the order of the columns"});
          }
          found.push_back({table->nodes[cell.row], {value, static_cast<float>(count)}});
        }
      }
    }
    // A row that two tables hold counts once.
    sort_unique(found);
    return found;
  }

  NodeEntries words(const Attribute& attribute) const {
    NodeEntries found;
    bool has_table = false;
    for (const WordTable& table : contents_.word_tables) {
      if (table.name != attribute.name || table.type != attribute.type) continue;
      has_table = true;
      std::vector<std::uint32_t> codes;
      for (const std::string& word : table.words) codes.push_back(place_in(attribute.values.names, word));
      for (const WordTable::Use& use : table.uses) {
        if (codes[use.word] != Cells::kUnseen) found.push_back({use.node, {codes[use.word], use.count}});
      }
    }
    if (!has_table) {
      throw InputError({.cause = fmt::format("the model was trained with a table of words, {}", quote(attribute.name)),
                        .remedy = "give one with `words`, and the same table options"});
    }
    std::ranges::sort(found);
    return found;
  }

  NodeEntries ends(const Attribute& attribute) const {
    NodeEntries found;
    contents_.for_each_arc(attribute.type, attribute.label(), attribute.is_backward(),
                           [&](std::uint32_t from, std::uint32_t to, double probability) {
                             const std::uint32_t value =
                                 place_in(attribute.values.names, contents_.graph.node(NodeId{to}).name);
                             if (value != Cells::kUnseen)
                               found.push_back({from, {value, static_cast<float>(probability)}});
                           });
    std::ranges::sort(found);
    return found;
  }

  static Cells with_sets(Cells cells, const NodeEntries& sorted) {
    cells.starts.assign(cells.nodes.size() + std::size_t{1}, 0);
    for (const auto& [node, entry] : sorted) {
      if (entry.weight == 0) continue;
      std::size_t& size = cells.starts[node - cells.nodes.begin + 1];
      if (size != 0 && cells.entries.back().value == entry.value) {
        cells.entries.back().weight += entry.weight;
      } else {
        cells.entries.push_back(entry);
        ++size;
      }
    }
    std::partial_sum(cells.starts.begin(), cells.starts.end(), cells.starts.begin());
    return cells;
  }

  const Contents& contents_;
  ColumnsByName columns_;
};

}  // namespace

std::vector<Cells> encode(const Contents& contents, const Schema& schema) {
  const Encoder encoder(contents, schema);
  std::vector<Cells> all;
  for (std::uint32_t at = 0; at < schema.attributes.size(); ++at) {
    all.push_back(encoder.encode(schema.attributes[at], std::ranges::count(schema.targets, at) != 0));
  }
  return all;
}

}  // namespace probpath::relational
