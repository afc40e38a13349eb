// What a file states is obeyed, and what it leaves open is refused with advice that gives the right table.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "io/graph_text.hpp"
#include "io/scratch.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"
#include "support/text.hpp"

namespace probpath::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using namespace std::string_literals;

std::string as_graph(const std::string& table) { return edges_of(read_graph(table)); }

std::string as_links(const std::string& table) {
  const Links links = read_links(table);
  std::vector<std::string> rows;
  for (const Link& link : links.rows) {
    rows.push_back(fmt::format("{}>{}={}", links.source(link).name, links.target(link).name, links.class_of(link)));
  }
  std::ranges::sort(rows);
  return join(rows, " ");
}

std::string as_pairs(const std::string& table) {
  const std::vector<Edge> edges{{{"ann"}, "r", {"bob"}}, {{"088"}, "r", {"4"}}, {{"0"}, "r", {"6"}}};
  const Graph graph = Graph::from_edges(edges);
  const auto name = [&](NodeId id) { return id == kUnknownNode ? "?" : graph.node(id).name; };
  std::vector<std::string> rows;
  for (const Pair pair : read_pairs(table, graph))
    rows.push_back(fmt::format("{}>{}", name(pair.source), name(pair.target)));
  return join(rows, " ");
}

using Reader = std::string (*)(const std::string&);

std::string read(Reader reader, const std::string& text, const std::string& options = "") {
  const Scratch scratch;
  try {
    return reader(scratch.write("t", text) + options);
  } catch (const InputError& error) {
    return "refused: "s + error.what();
  }
}

struct Stated {
  std::string text;
  const char* expected;
  const char* same_option = "";
};

TEST(WhatAFileStates, IsObeyedOnce) {
  for (const auto& [text, expected, option] : std::vector<Stated>{
           {"% sym unweighted\n% 1 2 2\n2 1\n", "1~edge~2=1", ",undirected"},
           {"% asym unweighted\n2 1\n", "2>edge>1=1"},
           {"% bip unweighted\n1 1\n", "source:1>edge>target:1=1", ",bipartite"},
           {"# Undirected graph: g.txt\n# FromNodeId\tToNodeId\n2\t1\n", "1~edge~2=1", ",skip=2"},
           {"%%MatrixMarket matrix coordinate real symmetric\n%\n3 3 1\n2 1 0.5\n", "1~edge~2=0.5", ",skip=3"},
           {"%%MatrixMarket matrix coordinate pattern general\n1 2 1\n1 1\n", "source:1>edge>target:1=1"},
           {"protein1 protein2 combined_score\nA B 900\nB A 900\n", "A~edge~B=0.9", ",scale=1000,undirected"},
           {"#node1\tnode2\tnode1_id\tnode2_id\tcombined_score\nA\tB\ta\tb\t0.9\nB\tA\tb\ta\t0.9\n", "A~edge~B=0.9"},
           {"Source,Target,Type,Id,Label,Weight\nb,a,Undirected,0,,0.5\nc,a,Directed,1,x,1\n", "a~edge~b=0.5 c>x>a=1"},
           {"Source,Target,Type,Id,Label,Weight\nb,a,Undirected,0,,0.5\n", "a~edge~b=0.5",
            ",columns=source:target:_:_:_:probability,undirected"},
           {"source,target,directed\nb,a,false\n", "a~edge~b=1"},
           {"source,source_type,target,target_type\n1,user,1,film\n", "user:1>edge>film:1=1"},
           {"source,target,type\na,b,friend\n", "a>friend>b=1"},
           {"source,target,probability (%)\na,b,0.5\nb,c,50%\n", "a>edge>b=0.005 b>edge>c=0.5", ",scale=100"},
           {"source,target,source_node_type,target_node_type\n1,1,user,film\n1,1,film,\n",
            "film:1>edge>1=1 user:1>edge>film:1=1"},
           {"<a> <r> <b>.\n_:c <r> \"x \\\" y.\"@en . # note\n", "_:c>r>\"x \\\" y.\"@en=1 a>r>b=1"},
           {"\"source\" \"target\" \"p\"\n\"1\" \"a\" \"b\" 0.5\n\"2\" \"b\" \"c\" 1\n", "a>edge>b=0.5 b>edge>c=1"},
           {"ann,Zo\u00EB\nZoe\u0308,cy\n", "Zo\u00EB>edge>cy=1 ann>edge>Zo\u00EB=1"},
       }) {
    EXPECT_EQ(read(as_graph, text), expected) << text;
    EXPECT_EQ(read(as_graph, text, option), expected) << text;
  }
}

struct Open {
  Reader reader;
  std::string text;
  const char* advice;
  const char* expected;
};

TEST(WhatIsOpen, IsRefusedWithAdviceThatSettlesIt) {
  for (const auto& [reader, text, advice, expected] : std::vector<Open>{
           {as_graph, "source,target,pvalue\na,b,0.3\n", "columns=source:target", "a>edge>b=1"},
           {as_graph, "gene1,gene2,belief\na,b,1\n", "columns=source:target:probability", "a>edge>b=1"},
           {as_graph, "from,to,weight,my_prob\na,b,1,0.5\n", "columns=source:target:_:probability", "a>edge>b=0.5"},
           {as_graph, "tail,head,p\na,b,0.5\n", "columns=source:target:probability", "a>edge>b=0.5"},
           {as_graph, "V1,V2\nann,bob\nbob,cy\n", "header=yes", "ann>edge>bob=1 bob>edge>cy=1"},
           {as_graph, "0,1\nann,bob\nbob,cy\n", "header=yes", "ann>edge>bob=1 bob>edge>cy=1"},
           {as_graph, "ann,bob\ncy,dan\n", "header=no", "ann>edge>bob=1 cy>edge>dan=1"},
           {as_graph, "source,target\na,b\n# 1 c,b\n", "comments=no", "# 1 c>edge>b=1 a>edge>b=1"},
           {as_graph, "userId,movieId\n1,2\n2,1\n", "bipartite", "source:1>edge>target:2=1 source:2>edge>target:1=1"},
           {as_graph, "citing,cited\n1,2\n2,3\n", "bipartite=no", "1>edge>2=1 2>edge>3=1"},
           {as_graph, "source,target\na,NA\na,b\n", "where=2!=NA", "a>edge>b=1"},
           {as_graph, "source,target\na,None\n", "missing=none", "a>edge>None=1"},
           {as_graph, "u,v\na,b\nb,c\n", "header=yes", "a>edge>b=1 b>edge>c=1"},
           {as_graph, "# source target pvalue\n1 2 0.01\n", "columns=source:target", "1>edge>2=1"},
           {as_graph, "# x1\tx2\tpvalue\na\tb\t0.01\n", "columns=source:target", "a>edge>b=1"},
           {as_graph, ",0,1,2\n0,a,b,0.5\n", "columns=_:source:target:probability", "a>edge>b=0.5"},
           {as_graph, "a,b,12,0.5\nb,c,30,1\n", "columns=source:target:_:probability", "a>edge>b=0.5 b>edge>c=1"},
           {as_graph, "ann,rome,in\nbob,oslo,in\n", "columns=source:target:label", "ann>in>rome=1 bob>in>oslo=1"},
           {as_graph, "a\tb 0.5\n", "separator=blanks", "a>edge>b=0.5"},
           {as_graph, "A L|B R\n", "separator=bar", "A L>edge>B R=1"},
           {as_pairs, "query_id,who,whom\n4,ann,bob\n", "columns=_:source:target", "ann>bob"},
           {as_graph, "source,target\nNULL,b\n", "missing=none", "NULL>edge>b=1"},
           {as_graph, "source,target\n1,2.0\n2,3\n", "names=exact", "1>edge>2.0=1 2>edge>3=1"},
           {as_graph, "a knows b\nb Knows c\n", "names=exact", "b>Knows>c=1 a>knows>b=1"},
           {as_graph, "0 1 0\n1 2 2\n", "columns=source:target:label", "0>0>1=1 1>2>2=1"},
           {as_graph, "protein1 protein2 combined_score\nA B 0.9\n", "scale=1", "A~edge~B=0.9"},
           {as_graph, "source,target\nZo\xEB,b\n", "encoding=cp1252", "Zo\u00EB>edge>b=1"},
           {as_graph, "\xFF\xFE\xEB\0\t\0b\0\r\0\n\0"s, "encoding=UTF-16", "\u00EB>edge>b=1"},
           {as_links, "user,item,day,mark\nu,i,M,3\n", "columns=source:target:_:class", "u>i=3"},
           {as_links, "user,item,stars,type\nu,i,3,dvd\n", "columns=source:target:class", "u>i=3"},
           {as_links, "reviewer,mark,film\nu,3,10\nu,3,20\n", "columns=source:class:target", "u>10=3 u>20=3"},
           {as_graph, "user1,user2\nuser5,user6\n", "header=yes", "user5>edge>user6=1"},
           {as_graph, "node1,node2\nnode3,node4\n", "header=no", "node1>edge>node2=1 node3>edge>node4=1"},
           {as_links, "user,item,rating\nu,i,3\nTotal,all,3\n", "names=exact", "Total>all=3 u>i=3"},
           {as_links, "source,target,class\na,b,NA\n", "missing=none", "a>b=NA"},
           {as_links, "u f 1\nu g 2\nu h none\n", "names=exact", "u>f=1 u>g=2 u>h=none"},
           {as_links, "u f good\nu g bad\nu h Good\nu i bad\n", "names=exact", "u>f=good u>g=bad u>h=Good u>i=bad"},
           {as_links, "u f good\nu g bad\n", "columns=source:target:class", "u>f=good u>g=bad"},
           {as_links, "person other feeling\nann bob likes\nbob cy likes\n", "header=yes",
            "ann>bob=likes bob>cy=likes"},
           {as_pairs, "4 0 6 0.5\n", "columns=source:_:target", "4>6"},
           {as_pairs, "source,target\n88,4\n", "names=exact", "?>4"},
           {as_pairs, "Wer,Wen\nann,bob\n", "header=yes", "ann>bob"},
       }) {
    EXPECT_THAT(read(reader, text), AllOf(HasSubstr("refused: "), HasSubstr(advice))) << text;
    EXPECT_EQ(read(reader, text, ","s + advice), expected) << text;
  }
}

TEST(WhatIsOpen, IsNotWhatIsOrdinary) {
  for (const char* header : {"userID,friendID", "follower,followee", "author1,author2", "drug_a,drug_b"})
    EXPECT_EQ(read(as_graph, header + "\n1,2\n2,3\n"s), "1>edge>2=1 2>edge>3=1") << header;
  EXPECT_EQ(read(as_graph, "userId,movieId\n1,7\n2,7\n"), "1>edge>7=1 2>edge>7=1");
  EXPECT_EQ(read(as_graph, "source,target,title\na,b,300\nb,c,Up\nc,d,Jaws\n"), "a>edge>b=1 b>edge>c=1 c>edge>d=1");
  EXPECT_EQ(read(as_graph, "source,target\na,Total\nTotal,b\n"), "Total>edge>b=1 a>edge>Total=1");
  EXPECT_EQ(read(as_graph, "to_gene,from_gene,p\na,b,0.5\n"), "b>edge>a=0.5");
  EXPECT_EQ(read(as_graph, "source,source_name,target\n1,Ann,2\n"), "1>edge>2=1");
  EXPECT_EQ(read(as_graph, "node1,node2\nnode2,node3\n"), "node1>edge>node2=1 node2>edge>node3=1");
  EXPECT_EQ(read(as_links, "reviewer,stars,film\nu,3,f\n"), "u>f=3");
  EXPECT_EQ(read(as_graph, "source target p\n1 a b 0.5\n2 b c 1\n"), "a>edge>b=0.5 b>edge>c=1");
  EXPECT_EQ(read(as_pairs, "ann r bob 0.5\n"), "ann>bob");
  EXPECT_EQ(read(as_links, "ann r bob 0.5\nbob r cy 1\n"), "ann>bob=r bob>cy=r");
}

TEST(WhatIsOpen, IncludesAnOptionThatTheTableContradicts) {
  for (const auto& [text, cause, option] : std::vector<Stated>{
           {"source,target,weight\na,b,1\n", "columns=source:target", ",probability=0.5"},
           {"a r b\n", "label= gives them too", ",label=x"},
           {"a b\n", "no probability column", ",scale=10"},
           {"source,target,p %\na,b,1\n", "percentages", ",scale=1000"},
           {"% sym\n1 2\n", "undirected=no", ",undirected=no"},
           {"% bip\n1 2\n", "two kinds", ",bipartite=no"},
           {"%%MatrixMarket matrix coordinate real general\n3 3 2\n2 1 0.5\n", "has 2 rows, but has 1"},
           {"a b\n", "'klingon' is unknown", ",encoding=klingon"},
           {"a b\nc \x81\n", "t:2: not text in the encoding cp1252", ",encoding=cp1252"},
       }) {
    EXPECT_THAT(read(as_graph, text, option), AllOf(HasSubstr("refused: "), HasSubstr(cause))) << text;
  }
}

TEST(OtherFormats, AreNamed) {
  for (const auto& [text, name, option] : std::vector<Stated>{{"graph [\n  directed 0\n", "GML"},
                                                              {"<?xml version='1.0'?>\n<graphml>", "GraphML"},
                                                              {"PK\3\4\x14\0"s, "xlsx"},
                                                              {"BZh91AY&SY", "bzcat"},
                                                              {"\3757zXZ\0"s, "xzcat"}}) {
    EXPECT_THAT(read(as_graph, text), HasSubstr(name));
  }
}

TEST(Repeats, ThatDifferInAnotherColumnNeedARule) {
  const Scratch scratch;
  const std::string table = scratch.write("t", "cable,source,target,p\nc1,a,b,0.5\nc2,b,a,0.5\n");
  EXPECT_EQ(as_graph(table), "a>edge>b=0.5 b>edge>a=0.5");
  EXPECT_THAT(message_of<InputError>([&] { as_graph(table + ",undirected"); }),
              HasSubstr("t:3: this row has the edge of line 2"));
  EXPECT_EQ(edges_of(read_graph(table + ",undirected", {.duplicates = Duplicates::independent})), "a~edge~b=0.75");
  EXPECT_EQ(read(as_graph, ",source,target,p\n0,a,b,0.5\n1,a,b,0.5\n"), "a>edge>b=0.5");
  EXPECT_EQ(read(as_graph, "source,target,time\na,b,1\na,b,2\n"), "a>edge>b=1");
}

TEST(Where, ComparesNumbers) {
  const char* text = "protein1 protein2 combined_score\nA B 400\nA C 700\nA D 900\n";
  EXPECT_EQ(read(as_graph, text, ",where=combined_score>=700"), "A~edge~C=0.7 A~edge~D=0.9");
  EXPECT_EQ(read(as_graph, text, ",where=3>700"), "A~edge~D=0.9");
  EXPECT_EQ(read(as_graph, text, ",where=3<700"), "A~edge~B=0.4");
  EXPECT_EQ(read(as_graph, text, ",where=3<=700,where=3>400"), "A~edge~C=0.7");
  EXPECT_THAT(read(as_graph, text, ",where=1>3"), HasSubstr("t:2: where= cannot compare 'A'"));
}

// Thousands of rows look like triples, and one shows that their middle column holds nodes.
TEST(Layouts, DoNotDependOnTheOrderOfTheRows) {
  std::string rows;
  for (int row = 0; row < 3000; ++row) rows += fmt::format("{} x{} {}\n", row, row % 2, row % 20);
  const std::string other = "x0 x1 5\n";
  EXPECT_THAT(read(as_links, rows), HasSubstr(" 7>7=x1 "));
  EXPECT_THAT(read(as_links, other + rows), HasSubstr(" 7>x1=7 "));
  EXPECT_EQ(read(as_links, rows + other), read(as_links, other + rows));

  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const std::string text = rows + other;
  ASSERT_EQ(::write(ends[1], text.data(), text.size()), std::ssize(text));
  ::close(ends[1]);
  EXPECT_EQ(as_links(fmt::format("/dev/fd/{}", ends[0])), read(as_links, text));
  ::close(ends[0]);
}

TEST(Layouts, HoldToTheEndOfALongGraph) {
  std::string rows;
  for (int row = 0; row < 10'000; ++row) rows += fmt::format("n{} r n{}\n", row, row + 1);
  EXPECT_THAT(read(as_graph, rows), HasSubstr(" n7>r>n8=1 "));
  EXPECT_THAT(read(as_graph, rows + "a b 0.5\n"), HasSubstr("t:10001: this row is no triple"));
  EXPECT_THAT(read(as_graph, "a b 0.5\n" + rows), HasSubstr("refused"));
}

TEST(Names, AreFoundInEitherUnicodeForm) {
  for (const char* stored : {"Zo\u00EB", "Zoe\u0308"}) {
    const Graph graph = Graph::from_edges(std::vector<Edge>{{{stored}, "r", {"b"}}});
    const Scratch scratch;
    for (const char* asked : {"Zo\u00EB", "Zoe\u0308"}) {
      EXPECT_EQ(graph.node(graph.find(asked)).name, stored);
      EXPECT_EQ(read_pairs(scratch.write("p", asked + ",b\n"s), graph)[0].source, graph.find(stored));
    }
  }
}

}  // namespace
}  // namespace probpath::testing
