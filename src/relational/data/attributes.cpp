#include "relational/data/attributes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::relational {
namespace {

// At least kFewestFlags sparse columns become one set, if at most the share kDensestFlags of their cells is nonzero.
constexpr std::size_t kFewestFlags = 50;
constexpr double kDensestFlags = 0.2;
// In a column with more texts than this, those that occur once are names rather than values.
constexpr std::size_t kMostRareTexts = 100;
constexpr std::size_t kMostClasses = 65535;

// How often each value occurs in the columns of one name.
struct ValueCounts {
  std::string type;
  std::string file;
  std::map<std::string_view, std::size_t> texts;  // Empty if all are numbers.
  std::map<double, std::size_t> numbers;
  std::map<std::string_view, std::size_t> spellings;  // Of the numbers.
  std::size_t known = 0;

  void add(const Table& table, const Column& column) {
    if (file.empty()) file = table.file;
    type = table.type;
    std::vector<std::size_t> counts(column.texts.size());
    counts[Column::kZero] = table.size() - column.cells.size();
    for (const Column::Cell& cell : column.cells) ++counts[cell.text];
    for (std::size_t text = 0; text < counts.size(); ++text) {
      if (text != Column::kEmpty && counts[text] != 0) texts[column.texts[text]] += counts[text];
    }
  }

  void finish() {
    for (const auto& [text, count] : texts) {
      if (const auto number = parse_number(text)) {
        numbers[*number + 0.0] += count;  // -0 is 0.
      } else if (!is_missing_number(text)) {
        numbers.clear();
        break;
      }
    }
    if (!numbers.empty()) texts.swap(spellings);
    for (const auto& entry : numbers) known += entry.second;
  }

  std::size_t size() const { return texts.size() + numbers.size(); }
  std::size_t nonzero() const { return known - (numbers.contains(0) ? numbers.at(0) : 0); }
  bool may_be_flag() const {
    return !numbers.empty() && numbers.begin()->first == 0 && numbers.rbegin()->first <= 1e9 && 2 * nonzero() <= known;
  }
};

using CountsByColumn = std::map<std::string, ValueCounts>;

CountsByColumn count_values(const Contents& contents, const std::optional<std::string>& only) {
  CountsByColumn by_column;
  for (const Table& table : contents.tables) {
    for (const Column& column : table.columns) {
      if (!only || column.name == *only) by_column[column.name].add(table, column);
    }
  }
  for (auto& entry : by_column) entry.second.finish();
  return by_column;
}

Classes list_values(const ValueCounts& counts, std::size_t least_count) {
  Classes values;
  for (const auto& [text, count] : counts.texts) {
    if (count >= least_count) values.names.emplace_back(text);
  }
  // A number keeps its shortest spelling, so that the class 01234 is not filled in as 1234.
  std::map<double, std::string_view> names;
  for (const auto& entry : counts.spellings) {
    const auto number = parse_number(entry.first);
    if (!number) continue;
    std::string_view& name = names[*number];
    if (name.empty() || entry.first.size() < name.size()) name = entry.first;
  }
  for (const auto& [number, name] : names) {
    values.names.emplace_back(name);
    values.values.push_back(number);
  }
  return values;
}

Classes bin_values(const ValueCounts& counts, std::uint32_t bins) {
  Links links{.file = counts.file};
  for (const auto& [number, count] : counts.numbers) {
    links.rows.insert(links.rows.end(), count, Link{.class_index = static_cast<std::uint32_t>(links.classes.size())});
    links.classes.emplace_back();
    links.class_values.push_back(number);
  }
  return make_classes(links, bins);
}

Classes values_of(const ValueCounts& counts, std::uint32_t bins) {
  if (counts.numbers.size() > bins) return bin_values(counts, bins);
  return list_values(counts, counts.texts.size() > kMostRareTexts ? 2 : 1);
}

Classes target_values(const std::string& name, const ValueCounts& counts, bool is_class,
                      const NetworkOptions& options) {
  const auto fail = [&](const std::string& cause, const std::string& remedy) {
    throw InputError(
        {.file = counts.file, .cause = fmt::format("the column {} {}", quote(name), cause), .remedy = remedy});
  };
  if (counts.size() < 2) {
    fail(counts.size() == 0 ? "has no known value" : "has only one value",
         "give rows of two or more classes to learn from");
  }
  if (is_class && options.bins != 0 && counts.numbers.empty()) fail("is not all numbers", "leave out `bins`");
  const std::uint32_t bins = is_class ? options.bins : options.attribute_bins;
  const bool is_binned = is_class ? bins != 0 : counts.numbers.size() > bins;
  Classes values = is_binned ? bin_values(counts, bins) : list_values(counts, 1);
  if (values.size() > std::min(options.max_classes, kMostClasses)) {
    const std::string for_texts = values.size() > kMostClasses
                                      ? fmt::format("check the column; the limit is {}", with_commas(kMostClasses))
                                      : "check the column, or raise `max_classes`";
    fail(fmt::format("has {}, too many for classes", counted(values.size(), "value")),
         counts.numbers.empty() ? for_texts : "sort them into a few with `bins`");
  }
  return values;
}

// Takes the columns that make sets out of `by_column`.
std::vector<Attribute> fold_flags(CountsByColumn& by_column, const std::set<std::string>& kept) {
  struct Group {
    std::vector<std::string> names;
    double cells = 0;
    double nonzero = 0;
  };
  std::map<std::string, Group> by_type;
  for (const auto& [name, counts] : by_column) {
    if (kept.contains(name) || !counts.may_be_flag()) continue;
    Group& group = by_type[counts.type];
    group.names.push_back(name);
    group.cells += static_cast<double>(counts.known);
    group.nonzero += static_cast<double>(counts.nonzero());
  }
  std::vector<Attribute> sets;
  for (auto& [type, group] : by_type) {
    if (group.names.size() < kFewestFlags || group.nonzero > kDensestFlags * group.cells) continue;
    for (const std::string& name : group.names) by_column.erase(name);
    std::string name = sets.empty() ? "flags" : type + ".flags";
    while (by_column.contains(name)) name += '_';
    sets.push_back({name, type, Attribute::Kind::flags, {.names = std::move(group.names)}});
  }
  return sets;
}

void add_word_sets(const Contents& contents, std::vector<Attribute>& attributes) {
  for (const WordTable& table : contents.word_tables) {
    auto same = std::ranges::find(attributes, table.name, &Attribute::name);
    if (same == attributes.end()) same = attributes.insert(same, {table.name, table.type, Attribute::Kind::words, {}});
    if (same->kind != Attribute::Kind::words || same->type != table.type) {
      throw InputError({.cause = fmt::format("the name {} of a table of words is taken", quote(table.name)),
                        .remedy = "give it another with the table option label=NAME"});
    }
    std::vector<std::string>& words = same->values.names;
    words.insert(words.end(), table.words.begin(), table.words.end());
    sort_unique(words);
  }
}

// Words, authors or tags may also come as edges to nodes without rows. A node that only one row links to is useless.
void add_end_sets(const Contents& contents, std::vector<Attribute>& attributes) {
  std::vector<bool> has_row(contents.graph.node_count());
  std::set<std::string> types;
  for (const Table& table : contents.tables) {
    if (!table.type.starts_with(kLinkTypePrefix)) types.insert(table.type);
    for (const std::uint32_t node : table.nodes) has_row[node] = true;
  }
  const auto add = [&](Attribute set) {
    std::map<std::string_view, std::size_t> uses;
    bool meets_row = false;
    contents.for_each_arc(set.type, set.label(), set.is_backward(), [&](std::uint32_t from, std::uint32_t to, double) {
      meets_row = meets_row || (has_row[from] && has_row[to]);
      if (has_row[from] && !meets_row) ++uses[contents.graph.node(NodeId{to}).name];
    });
    for (const auto& [name, count] : uses) {
      if (count > 1) set.values.names.emplace_back(name);
    }
    const bool is_taken = std::ranges::count(attributes, set.name, &Attribute::name) != 0;
    if (!meets_row && !is_taken && set.size() != 0) attributes.push_back(std::move(set));
  };
  for (const std::string& type : types) {
    for (const std::string& label : contents.graph.labels()) {
      if (label.starts_with('^')) continue;
      for (const std::string& name : {label, '^' + label}) add({name, type, Attribute::Kind::ends, {}});
    }
  }
}

}  // namespace

bool is_missing_number(std::string_view text) { return is_missing_value(text) && lower_case(text) != "none"; }

Attribute describe_column(const Contents& contents, const std::string& name) {
  const CountsByColumn by_column = count_values(contents, name);
  return {.name = name, .type = by_column.at(name).type, .values = list_values(by_column.at(name), 1)};
}

Schema make_schema(const Contents& contents, const NetworkOptions& options, std::span<const std::string> kept) {
  std::vector<std::string> targets;
  for (const std::string& asked : options.targets) {
    const std::string& name = contents.column(asked).name;
    if (std::ranges::count(targets, name) == 0) targets.push_back(name);
  }
  std::set<std::string> single(targets.begin(), targets.end());
  for (const std::string& name : kept) {
    if (const Column* column = contents.find_column(name)) single.insert(column->name);
  }

  CountsByColumn by_column = count_values(contents, std::nullopt);
  Schema schema{.attributes = fold_flags(by_column, single)};
  for (const auto& [name, counts] : by_column) {
    const bool is_target = std::ranges::count(targets, name) != 0;
    Classes values = is_target ? target_values(name, counts, name == targets[0], options)
                               : values_of(counts, options.attribute_bins);
    if (values.size() >= 2)
      schema.attributes.push_back({.name = name, .type = counts.type, .values = std::move(values)});
  }
  add_word_sets(contents, schema.attributes);
  add_end_sets(contents, schema.attributes);
  std::ranges::sort(schema.attributes, {}, &Attribute::name);

  for (const std::string& name : targets) {
    const auto found = std::ranges::find(schema.attributes, name, &Attribute::name);
    schema.targets.push_back(static_cast<std::uint32_t>(found - schema.attributes.begin()));
  }
  for (std::uint32_t at = 0; at < schema.attributes.size() && targets.empty(); ++at) {
    const Attribute& attribute = schema.attributes[at];
    if (!attribute.is_set() && attribute.size() <= std::min(options.max_classes, kMostClasses) &&
        (attribute.values.numeric() || attribute.size() == by_column.at(attribute.name).size())) {
      schema.targets.push_back(at);
    }
  }
  if (schema.targets.empty()) {
    throw InputError({.file = contents.tables[0].file,
                      .cause = "no column has a few values that could be learned",
                      .remedy = "name one with `class_column`"});
  }
  return schema;
}

}  // namespace probpath::relational
