#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/link_collector.hpp"
#include "io/table_reader.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"

namespace probpath {
namespace {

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
  LinkCollector collector(reader.file(), reader.layout());
  const bool has_classes = reader.has(Role::label);
  while (reader.next()) {
    collector.add(reader[Role::source], reader[Role::target], has_classes ? reader[Role::label] : kOnlyClass,
                  reader.line());
  }
  Links links = std::move(collector).finish(options);
  if (links.rows.empty())
    reader.fail("it holds a header and no links", "if that row is a link, add the table option header=no");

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
