// Every kind of table, in the forms in which people and programs save it, and in near misses of those.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "io/load/table_reader.hpp"
#include "io/scratch.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::testing {
namespace {

using ::testing::HasSubstr;
using Row = std::vector<std::string>;
using Rows = std::vector<Row>;

struct Sample {
  const char* name;
  TableKind kind;
  Rows rows;
  std::string expected;
};

const std::vector<Sample> kSamples = {
    {"labelled_graph",
     TableKind::graph,
     {{"source", "label", "target", "probability"}, {"ann", "knows", "Юлия", "0.5"}, {"Юлия", "likes", "東京", "0.25"}},
     "ann Юлия knows 0.5; Юлия 東京 likes 0.25; "},
    {"plain_graph", TableKind::graph, {{"source", "target"}, {"ann", "bob"}, {"bob", "cy"}}, "ann bob; bob cy; "},
    {"pairs", TableKind::pairs, {{"source", "target"}, {"ann", "bob"}, {"bob", "cy"}}, "ann bob; bob cy; "},
    {"links",
     TableKind::links,
     {{"user", "movie", "rating"}, {"ann", "alien", "4.5"}, {"bob", "alien", "2"}},
     "ann alien 4.5; bob alien 2; "},
    {"weighted_pairs",
     TableKind::weighted_pairs,
     {{"source", "target", "weight"}, {"ann", "bob", "-2.5"}, {"bob", "cy", "3"}},
     "ann bob -2.5; bob cy 3; "},
    {"wanted_pairs",
     TableKind::wanted_pairs,
     {{"source", "target", "probability"}, {"ann", "bob", "0.5"}, {"bob", "cy", "1"}},
     "ann bob 0.5; bob cy 1; "},
    {"words",
     TableKind::words,
     {{"node", "word", "count"}, {"ann", "graph", "2"}, {"bob", "graph", "1"}},
     "ann graph 2; bob graph 1; "},
    {"nodes",
     TableKind::attributes,
     {{"id", "height", "topic"}, {"ann", "1.5", "art"}, {"bob", "2", "art"}},
     "ann height=1.5 topic=art; bob height=2 topic=art; "},
    {"links_with_attributes",
     TableKind::attributes,
     {{"source", "target", "topic"}, {"ann", "bob", "art"}, {"ann", "cy", "art"}},
     "ann bob topic=art; ann cy topic=art; "},
};

std::string text_of(const Rows& rows, std::string_view separator = "\t", std::string_view end = "\n") {
  std::string text;
  for (const Row& row : rows) text += join(row, separator).append(end);
  return text;
}

Rows with_cells(Rows rows, const std::function<std::string(const std::string&)>& change) {
  for (Row& row : rows) std::ranges::transform(row, row.begin(), change);
  return rows;
}

Rows with_numbers(const Rows& rows, const std::function<std::string(double)>& write) {
  return with_cells(rows,
                    [&](const std::string& cell) { return parse_number(cell) ? write(number_or_nan(cell)) : cell; });
}

Rows reversed(Rows rows) {
  for (Row& row : rows) std::ranges::reverse(row);
  return rows;
}

Rows with_capitals(Rows rows) {
  for (std::string& name : rows[0]) name[0] = static_cast<char>(name[0] - 'a' + 'A');
  return rows;
}

std::string row_text(const TableReader& table, TableKind kind) {
  const auto spelled = [](std::string_view cell) {
    return parse_number(cell) ? fmt::format("{}", number_or_nan(cell)) : std::string(cell);
  };
  Row cells;
  for (const Role role : kRoles) {
    if (table.has(role) && uses_role(kind, role)) cells.push_back(spelled(table[role]));
  }
  const auto attributes = static_cast<std::ptrdiff_t>(cells.size());
  for (std::size_t column = 0; column < table.names().size() && kind == TableKind::attributes; ++column) {
    if (table.role(column) == Role::unknown)
      cells.push_back(lower_case(table.names()[column]) + '=' + spelled(table.fields()[column]));
  }
  std::sort(cells.begin() + attributes, cells.end());
  return join(cells, " ") + "; ";
}

// The rows, or the message of the refusal. The nodes are ann, bob and cy, and the caller asks for a topic.
std::string read(TableKind kind, std::string_view text, const std::string& options = "") {
  const Scratch scratch;
  std::function<bool(std::string_view)> is_node;
  if (kind != TableKind::graph && kind != TableKind::links) {
    is_node = [](std::string_view name) { return name == "ann" || name == "bob" || name == "cy"; };
  }
  try {
    TableSpec spec = parse_table_spec(scratch.write("t", text) + options, kind);
    if (kind == TableKind::attributes) spec.asked_columns.emplace_back("topic");
    std::string rows;
    for (TableReader table(spec, kind, {}, is_node); table.next();) rows += row_text(table, kind);
    return rows;
  } catch (const InputError& error) {
    return error.what();
  }
}

class Forms : public ::testing::TestWithParam<Sample> {
 protected:
  static void expect_same(const std::string& text) {
    EXPECT_EQ(read(GetParam().kind, text), GetParam().expected) << text;
  }
  static void expect_refusal(const std::string& text, const std::string& cause) {
    EXPECT_THAT(read(GetParam().kind, text), HasSubstr(cause)) << text;
  }

  const Rows& rows = GetParam().rows;
};

TEST_P(Forms, WithAnySeparator) {
  for (const std::string separator : {"\t", ",", ";", "::", " "}) {
    const auto text = [&](const Rows& some) { return text_of(some, separator); };
    expect_same(text(rows));
    expect_same("\uFEFF" + text_of(rows, separator, "\r\n"));
    expect_same("# Directed graph: x.txt\n# Nodes: 3 Edges: 2\n" + text(rows) + "% end\n");
    expect_same(text({rows[0], rows[1]}) + "\t# indented\n" + text({rows[2]}));
    expect_same(text({rows[0], rows[1], {"\"# second part, checked\"", ""}, rows[2]}));
    expect_same("% asym posweighted\n% 2 3 3\n" + text(rows));
    expect_same("Export of the third of May\n\n" + text(rows));
    expect_same("\n" + text_of(rows, separator, "\n \n"));
    expect_same(text(with_cells(rows, [](const std::string& cell) { return ' ' + cell + "  "; })));
    expect_same(text(with_cells(rows, [](const std::string& cell) { return '"' + cell + '"'; })));
    expect_same("#" + text(rows));
    expect_same("# About it\n# " + text(rows));
    expect_same(text(with_capitals(rows)));
    expect_same(text(reversed(rows)));
    expect_same(text({rows[0], rows[1], rows[0], rows[2]}));
    expect_same(text({rows[0], rows[1], with_capitals(rows)[0], rows[2]}));
    expect_same(text({rows[0], Row(rows[0].size(), "-----"), rows[1], rows[2]}));
  }
}

TEST_P(Forms, WithAnyWayToWriteANumber) {
  const auto with_comma = [](double number) {
    std::string text = fmt::format("{}", number);
    std::ranges::replace(text, '.', ',');
    return text;
  };
  expect_same(text_of(with_numbers(rows, with_comma), ";"));
  expect_same(text_of(with_numbers(rows, [](double number) { return fmt::format("{:e}", number); })));
  expect_same(text_of(with_numbers(rows, [](double number) { return fmt::format("{}%", 100 * number); })));
  expect_same(text_of(with_numbers(rows, [](double number) { return fmt::format("{}\u202F%", 100 * number); })));
}

TEST_P(Forms, WithBlanksThatAreNotAscii) {
  expect_same(text_of(with_cells(rows, [](const std::string& cell) { return "\u3000" + cell + "\u00A0 \u200B"; })));
}

TEST_P(Forms, AreRefusedWhereTheyWouldBeMisread) {
  expect_refusal(text_of({rows[0], rows[1]}) + text_of(reversed({rows[0], rows[2]})),
                 "t:3: the header of line 1 is repeated with its columns in another order");
  std::string tuples;
  for (const Row& row : rows) tuples += '(' + join(row, ", ") + ")\n";
  expect_refusal(tuples, "each row is in brackets");
  expect_refusal(text_of(with_cells(rows, [](const std::string& cell) { return "'" + cell + "'"; })), "single quotes");
  Rows numbered = rows;
  for (const std::size_t row : {1, 2}) numbered[row].insert(numbered[row].begin(), std::to_string(row));
  expect_refusal(text_of(numbered, ","), "as R writes them");
  expect_refusal(text_of(rows) + "caf\xE9\n", "t:4: not UTF-8");
  std::string wide;
  for (const char c : text_of({rows[0]})) wide.append({c, '\0'});
  expect_refusal(wide, "encoding=UTF-16");
}

INSTANTIATE_TEST_SUITE_P(Tables, Forms, ::testing::ValuesIn(kSamples),
                         [](const auto& test) { return test.param.name; });

TEST(Columns, ThatNumberTheRowsAreNoEndAndNoClass) {
  EXPECT_EQ(read(TableKind::links, "id,user,movie,stars\n1,ann,alien,5\n2,bob,alien,4\n"),
            "ann alien 5; bob alien 4; ");
  EXPECT_EQ(read(TableKind::words, "id,paper,word\n1,ann,x\n2,bob,y\n"), "ann x; bob y; ");
  EXPECT_THAT(read(TableKind::graph, "id,left,right,belief\n1,a,b,0.5\n2,b,c,0.5\n"),
              HasSubstr("columns=_:source:target"));
}

TEST(Columns, BesideOneNamedEndAreRefusedIfSeveralMayBeTheOther) {
  for (const std::string header : {"review,user,film,rating", "user,age,film,rating", "review,user_id,shop,stars"}) {
    EXPECT_THAT(read(TableKind::links, header + "\n7,1,2,5\n3,1,4,4\n"), HasSubstr("several columns")) << header;
  }
  EXPECT_EQ(read(TableKind::links, "user,film,rating,remark\nann,alien,5,good\n"), "ann alien 5; ");
  EXPECT_EQ(read(TableKind::links, "film,user,rating\nalien,ann,5\n"), "alien ann 5; ");
}

TEST(Columns, WithTheLabelThirdAreRefusedWithoutAHeader) {
  std::string bipartite;
  for (int row = 0; row < 8; ++row) bipartite += fmt::format("u{} m{} likes 0.5\n", row % 3, row);
  for (const std::string& text : {bipartite, std::string("ann bob knows 0.5\nbob cy knows 0.5\n")}) {
    EXPECT_THAT(read(TableKind::graph, text), HasSubstr("columns=source:target:label:probability")) << text;
  }
}

TEST(Headers, OfUnknownNamesBelowATitleAsWideAreRefused) {
  const char* text = "Export,2020-01-01\nfollower,followee\n1,2\n2,3\n3,1\n";
  EXPECT_THAT(read(TableKind::graph, text), HasSubstr("skip=1"));
  EXPECT_EQ(read(TableKind::graph, text, ",skip=1"), "1 2; 2 3; 3 1; ");
}

TEST(Columns, ThatADecimalCommaMayHaveMadeAreRefused) {
  EXPECT_THAT(read(TableKind::wanted_pairs, "ann,bob,0,25\nbob,cy,1,0\n"), HasSubstr("decimal comma"));
  EXPECT_THAT(read(TableKind::links, "1,2,4,5\n1,3,3,0\n"), HasSubstr("decimal comma"));
  EXPECT_EQ(read(TableKind::links, "1,2,4,5\n", ",columns=source:target:class"), "1 2 4; ");
  EXPECT_EQ(read(TableKind::links, "1,2,4,881250949\n"), "1 2 4; ");
}

TEST(Columns, OfResultsMayHaveTheNamesOfEnds) {
  EXPECT_EQ(read(TableKind::pairs, "source,target,class,user,item,Source\nann,bob,user,1,0,0\n"), "ann bob; ");
  EXPECT_THAT(read(TableKind::pairs, "source,from,to\nweb,ann,bob\n"), HasSubstr("may be the source"));
}

TEST(Headers, OfTwoNamesAreRowsWhereThoseAreNodes) {
  EXPECT_EQ(read(TableKind::graph, "source target\nsource a\nsource target\n"), "source a; source target; ");
  EXPECT_EQ(read(TableKind::attributes, "A,B\na,b\nc,b\n", ",header=yes"), "a b=b; c b=b; ");
}

TEST(Attributes, HaveTheirIdsFirstUnlessNamesSayOtherwise) {
  const auto nodes = [](const char* text, const char* options = "") {
    return read(TableKind::attributes, text, options);
  };
  const std::string expected = "ann topic=art; bob topic=art; ";
  EXPECT_EQ(nodes("topic,node\nart,ann\nart,bob\n"), expected);
  EXPECT_EQ(nodes("art,ann\nart,bob\n", ",columns=topic:id"), expected);
  EXPECT_EQ(nodes("Topic\nperson,topic\nann,art\nbob,art\n"), expected);
  EXPECT_EQ(nodes("row,id,topic\n7,ann,art\n8,bob,art\n"), "ann row=7 topic=art; bob row=8 topic=art; ");
  EXPECT_EQ(nodes("person,topic\nann,\n#ai,\"a\"\n", ",comments=no"), "ann topic=; #ai topic=a; ");
  EXPECT_THAT(nodes("ann|art\nbob|art\n"), HasSubstr("separator=bar"));
}

TEST(Attributes, UnderRowNumbersAskWhichAreTheIds) {
  EXPECT_THAT(read(TableKind::attributes, ",person,topic\n0,ann,art\n"), HasSubstr("columns=_:..."));
  EXPECT_EQ(read(TableKind::attributes, ",age,topic\nann,7,art\n"), "ann age=7 topic=art; ");
  EXPECT_EQ(read(TableKind::words, "id,word,n\nann,x,2\n"), "ann x 2; ");
}

TEST(Attributes, NamedLikeEndsMayBelongToNodes) {
  const char* flights = "flight,from,to\nf1,ann,bob\nf2,ann,cy\n";
  EXPECT_THAT(read(TableKind::attributes, flights), HasSubstr("columns=id:... for nodes, or columns=_:... for links"));
  EXPECT_EQ(read(TableKind::attributes, flights, ",columns=id:..."), "f1 from=ann to=bob; f2 from=ann to=cy; ");
  EXPECT_EQ(read(TableKind::attributes, flights, ",columns=_:..."), "ann bob; ann cy; ");
  EXPECT_EQ(read(TableKind::attributes, "id,from,to\nann,1990,1995\n", ",columns=id:..."), "ann from=1990 to=1995; ");
}

TEST(Words, GoByTheirNamesOrElseByPosition) {
  for (const char* text : {"ann x 2\n", "paper stem times\nann x 2\n", "term,year,doc,freq\nx,1999,ann,2\n",
                           "times,word,paper\n2,x,ann\n"}) {
    EXPECT_EQ(read(TableKind::words, text), "ann x 2; ") << text;
  }
  EXPECT_EQ(read(TableKind::words, "ann word\nbob page\n"), "ann word; bob page; ");
  EXPECT_EQ(read(TableKind::words, "x 5 ann\n", ",columns=word:_:node"), "ann x; ");
  EXPECT_THAT(read(TableKind::words, "ann x 2 3\n"), HasSubstr("columns=node:_:word:count"));
}

}  // namespace
}  // namespace probpath::testing
