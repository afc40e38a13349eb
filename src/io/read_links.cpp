#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "io/table_reader.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"

namespace probpath {
namespace {

// That of every link in a table with no class column.
constexpr std::string_view kOnlyClass = "link";

// Numbers strings in the order of their first appearance.
class Dictionary {
 public:
  std::uint32_t add(std::string_view text) {
    const auto found = numbers_.find(text);
    if (found != numbers_.end()) return found->second;
    if (numbers_.size() == UINT32_MAX) throw LimitError("the links name more than 4,294,967,295 nodes");
    return numbers_.emplace(text, static_cast<std::uint32_t>(numbers_.size())).first->second;
  }

  std::vector<std::string> texts() const {
    std::vector<std::string> all(numbers_.size());
    for (const auto& [text, number] : numbers_) all[number] = text;
    return all;
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> numbers_;
};

std::uint64_t first_line_with(const Links& links, std::size_t class_index) {
  return std::ranges::find(links.rows, class_index, &Link::class_index)->line;
}

// The classes' values, if they are meant as numbers. One "NA" must not turn ratings into words.
std::optional<std::vector<double>> numeric_values(const Links& links, const ReadOptions& options) {
  std::vector<double> values;
  std::vector<std::size_t> words;
  for (std::size_t index = 0; index < links.classes.size(); ++index) {
    if (const auto value = parse_number(links.classes[index])) {
      values.push_back(*value);
    } else {
      words.push_back(index);
    }
  }
  const auto fail = [&](std::size_t index, std::string_view cause, const char* remedy) {
    throw InputError({.file = links.file,
                      .line = first_line_with(links, index),
                      .cause = fmt::format("the class {} {}", quote(links.classes[index]), cause),
                      .remedy = remedy});
  };
  if (words.empty()) {
    const auto doubtful = std::ranges::find_if(links.classes, has_doubtful_comma);
    if (doubtful == links.classes.end()) return values;
    fail(doubtful - links.classes.begin(), "has a comma that may mark decimals or thousands", "write it without one");
  }
  if (values.size() <= words.size()) return std::nullopt;
  if (std::ranges::all_of(words, [&](std::size_t index) { return is_missing_value(links.classes[index]); })) {
    fail(words[0], "is not a number, unlike the others", "give the link a class or remove the row");
  }
  if (options.on_note) {
    options.on_note(fmt::format("warning: {}:{}: the class {} is not a number, so all classes are compared as text",
                                links.file, first_line_with(links, words[0]), quote(links.classes[words[0]])));
  }
  return std::nullopt;
}

// Sorts the classes by `keys`, merging those with equal keys. Returns the keys that remain.
template <class Key>
std::vector<Key> renumber_classes(Links& links, const std::vector<Key>& keys) {
  std::vector<Key> sorted = keys;
  std::ranges::sort(sorted);
  sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
  std::vector<std::uint32_t> numbers;
  numbers.reserve(keys.size());
  for (const Key& key : keys) {
    numbers.push_back(static_cast<std::uint32_t>(std::ranges::lower_bound(sorted, key) - sorted.begin()));
  }
  for (Link& link : links.rows) link.class_index = numbers[link.class_index];
  return sorted;
}

void sort_classes(Links& links, const ReadOptions& options) {
  const auto values = numeric_values(links, options);
  if (!values) {
    links.classes = renumber_classes(links, links.classes);
    return;
  }
  links.class_values = renumber_classes(links, *values);
  links.classes.clear();
  for (const double value : links.class_values) links.classes.push_back(fmt::format("{}", value));
}

// As "follower followee" is: words, where ids seldom stand alone, that no other row has.
bool first_row_is_like_a_header(const Links& links) {
  constexpr std::size_t kSeldom = 20;
  std::vector<std::size_t> uses(links.names.size());
  for (const Link& link : links.rows) {
    ++uses[link.source];
    ++uses[link.target];
  }
  const auto stands_alone = [&](const Link& link) { return uses[link.source] + uses[link.target] == 2; };
  const Link& first = links.rows[0];
  return stands_alone(first) && std::ranges::none_of(links.names[first.source] + links.names[first.target], is_digit) &&
         (links.classes.size() == 1 || std::ranges::count(links.rows, first.class_index, &Link::class_index) == 1) &&
         kSeldom * std::ranges::count_if(links.rows, stands_alone) <= links.rows.size();
}

}  // namespace

Links read_links(const std::string& table, const ReadOptions& options) {
  TableReader reader(parse_table_spec(table, TableKind::links), TableKind::links, options.layout);
  Links links{.file = reader.file(), .layout = reader.layout()};
  Dictionary names;
  Dictionary classes;
  const bool has_classes = reader.has(Role::label);
  while (reader.next()) {
    links.rows.push_back({.source = names.add(reader[Role::source]),
                          .target = names.add(reader[Role::target]),
                          .class_index = classes.add(has_classes ? reader[Role::label] : kOnlyClass),
                          .line = reader.line()});
  }
  if (links.rows.empty())
    reader.fail("it holds a header and no links", "if that row is a link, add the table option header=no");
  links.names = names.texts();
  links.classes = classes.texts();
  sort_classes(links, options);

  const std::string class_count = counted(links.classes.size(), "class", "classes");
  if (options.on_note) {
    options.on_note(reader.describe(fmt::format("{} in {}", counted(links.rows.size(), "directed link"), class_count)));
    if (!reader.has_header() && !reader.spec().header.has_value() && first_row_is_like_a_header(links)) {
      options.on_note(fmt::format(
          "warning: {}:{}: {} and {} are in no other row; if they are a header, add the table option header=yes",
          links.file, links.rows[0].line, quote(links.names[0]), quote(links.names[1])));
    }
  }
  if (options.max_classes != 0 && links.classes.size() > options.max_classes) {
    reader.fail(
        fmt::format("it has {}, more than {}, so its columns are probably wrong", class_count, options.max_classes),
        "name them with a table option such as columns=source:target:_:class (columns=source:target for links of one "
        "kind), group numbers with --bins, or "
        "raise --max-classes");
  }
  return links;
}

}  // namespace probpath
