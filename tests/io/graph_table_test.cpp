#include <gmock/gmock.h>
#include <zlib.h>

#include <string>
#include <vector>

#include "io/graph_text.hpp"
#include "io/scratch.hpp"
#include "io/text/line_reader.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"

namespace probpath::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

struct Case {
  const char* text;
  const char* options;
  const char* expected;
};

class GraphTable : public ::testing::Test {
 protected:
  Graph graph(std::string_view text, const std::string& table_options = "") {
    options.on_note = [this](std::string_view note) { notes.append(note).append("\n"); };
    notes.clear();
    return read_graph(scratch.write("g", text) + table_options, options);
  }
  std::string read(std::string_view text, const std::string& table_options = "") {
    try {
      return edges_of(graph(text, table_options));
    } catch (const InputError& error) {
      return std::string("refused: ") + error.what();
    }
  }
  std::string gzipped(const std::string& text) {
    gzFile file = gzopen(scratch.path("packed").c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return scratch.read("packed");
  }

  Scratch scratch;
  ReadOptions options;
  std::string notes;
};

TEST_F(GraphTable, EveryWayToSaveOneGraphGivesThatGraph) {
  for (const char* text : {
           "a\tb\t0.35\nb\tc\t1\n",
           "a,b,0.35\nb,c,1",
           "  a   b 0.35\t\nb c  1\n",
           "a;b;0,35\nb;c;1\n",
           "a b 0,35\nb c 1\n\n\n",
           "a::b::0.35\nb::c::1\n",
           "a,b,0.35\r\nb,c,1\r\n",
           "a,b,0.35\rb,c,1\r",
           "\uFEFFa,b,35%\n\uFEFFb,c,100 %\n",
           "a , b , 3.5e-1\n \n,,\nb, c, +1.0\n",
           "\"a\",\"b\",\"0,35\"\n\"b\",\"c\",\"1\"\n",
           "a,b,0.35,\nb,c,1,\n",
           "# a comment\n% another, with a comma\n#and one more\na b 0.35\n  # indented\nb c 1\n",
           "# Nodes: 3\n# ToNodeId\tFromNodeId\tweight\nb\ta\t0.35\nc\tb\t1\n",
           "#node1\tnode2\tscore\na\tb\t0.35\nb\tc\t1\n",
           "source,target,probability\na,b,0.35\nb,c,1\n",
           "Weight;TO;From\n0,35;b;a\n1;c;b\n",
           ",source,target,probability\n0,a,b,0.35\n1,b,c,1\n",
           "source,target,note,score,probability\na,b,1,17,0.35\nb,c,2,18,1\n",
           "source,target,probability,note\na,b,0.35,\"two\nlines, \"\"quoted\"\"\"\nb,c,1,\n",
           "left right weight\na b 0.35\nb c 1\n",
           "My edges\n\nsource,target,probability\na,b,0.35\nb,c,1\n",
           "Edges from one to another\nExported: today\nfrom to p\na b 0.35\nb c 1\n",
           "Report,,\nleft,right,weight\na,b,0.35\nb,c,1\n",
           "Nodes,,Score\nsource,target,p\na,b,0.35\nb,c,1\n",
           "| source | target | p |\n|:---|---|---:|\n| a | b | 0.35 |\n| b | c | 1 |\n",
           "sep=;\nsource;target;p\na;b;0.35\nb;c;1\n",
           "source,target,p\na,b,0.35\nsource,target,p\nb,c,1\n",
           "a\tedge\tb\t0.35\nb\tedge\tc\t1\na\tedge\tb\t0.35\n",
       }) {
    EXPECT_EQ(read(text), "a>edge>b=0.35 b>edge>c=1") << text;
    EXPECT_EQ(read(gzipped(text)), "a>edge>b=0.35 b>edge>c=1") << text;
  }
}

TEST_F(GraphTable, ColumnsAndOptionsMeanWhatTheySay) {
  for (const Case& c : std::vector<Case>{
           {"007 7\n", "", "007>edge>7=1"},
           {"a knows b\n", "", "a>knows>b=1"},
           {"01 isa 02\n02 isa 03\n", "", "01>isa>02=1 02>isa>03=1"},
           {"a x b\na y b\n", "", "a>x>b=1 a>y>b=1"},
           {"1 x 0\n2 y 1\n", "", "1>edge>x=0 2>edge>y=1"},
           {"tail,relation,head\na,r,b\n", "", "b>r>a=1"},
           {"source,verb,target\na,r,b\n", "", "a>r>b=1"},
           {"source,target,year\na,b,1999\n", "", "a>edge>b=1"},
           {"New York,São Paulo\n東京,\"a, b\"\n", ",header=no", "New York>edge>São Paulo=1 東京>edge>a, b=1"},
           {"\"Weird Al\" Y\tb\n", "", "\"Weird Al\" Y>edge>b=1"},
           {"std::a std::b 0.5\n", "", "std::a>edge>std::b=0.5"},
           {"node1 node2\nnode2 node3\n", "", "node1>edge>node2=1 node2>edge>node3=1"},
           {"source target 0.5\n", "", "source>edge>target=0.5"},
           {"root 1\n1 2\n2 root\n", "", "1>edge>2=1 2>edge>root=1 root>edge>1=1"},
           {"source a\na sink\n", "", "a>edge>sink=1 source>edge>a=1"},
           {"#ai\t#ml\t0.5\nx\t#ai\t1\n", "", "#ai>edge>#ml=0.5 x>edge>#ai=1"},
           {"1 2\n#3 4\n", "", "1>edge>2=1"},
           {"a b\n#c d\n", ",comments=yes", "a>edge>b=1"},
           {"a b\n% d\n", ",comments=no", "%>edge>d=1 a>edge>b=1"},
           {"a b 9\n", ",columns=target:source:_", "b>edge>a=1"},
           {"Title\nx y\na b\n", ",header=yes", "a>edge>b=1"},
           {"source target\n", ",header=no", "source>edge>target=1"},
           {"a b\n", ",label=friend,probability=0.5,undirected", "a~friend~b=0.5"},
           {"1 1\n", ",from=user,to=film", "user:1>edge>film:1=1"},
           {"protein1 protein2 combined_score\nA B 900\nB A 900\n", ",scale=1000,undirected", "A~edge~B=0.9"},
           {"a title\nA|B\n", ",skip=1,separator=bar", "A>edge>B=1"},
       }) {
    EXPECT_EQ(read(c.text, c.options), c.expected) << c.text;
  }
}

TEST_F(GraphTable, FaultsAndNearMissesNameTheirPlaceAndRemedy) {
  for (const Case& c : std::vector<Case>{
           {"a b 0.5\nb c 1.5\n", "", "g:2: probability 1.5 is outside [0, 1]"},
           {"a b 1.5\n", "", "g:1: probability 1.5 is outside"},
           {"a b 2\n", "", "g:1: probability 2 is outside"},
           {"a b -0.1\n", "", "g:1: probability -0.1 is outside"},
           {"a b NaN\n", "", "g:1: probability 'NaN' is not a number"},
           {"a b NaN\nc d 0.5\n", "", "g:1: probability 'NaN' is not a number"},
           {"a b 0.5x\nc d 0.5\n", "", "g:1: probability '0.5x'"},
           {"a b high\nb c 0.5\n", "", "header=yes"},
           {"a,b,\nc,d,0.5\n", "", "g:1: the probability (column 3) is empty"},
           {"a b\nc d 0.5\ne f 0.5\n", "", "g:1: 'a b' has 2 fields, but line 2 has 3"},
           {"a,b,0.5\n\nc,d,0.5\ne\n", "", "g:4: 'e' has 1 field"},
           {"source,target,p\na,b,0,5\n", "", "decimal comma"},
           {"a b 35%\n", ",scale=100", "35%' is a probability already"},
           {"a;b;1,000\n", ",scale=1000", "decimals or thousands"},
           {"a b 0,5\nb c 0,25\n", "", "separator=blanks"},
           {"a b 0.5\n#c d 0.5\n", "", "g:2: cannot tell whether '#c d 0.5' is a comment"},
           {"user thing\na b\n", "", "header=yes or header=no"},
           {"Network 2020\n1 2\n2 3\n", "", "g:1: cannot tell whether 'Network 2020' is a header"},
           {"source,target\na,b\nFrom,To\nc,d\n", "", "g:3: 'From,To' looks like a second header"},
           {"Exported,today\nsource,target\na,b\n", "", "skip=1"},
           {"My edges\nsource target\n1 2\n2 3\n", "", "skip=1"},
           {"a b 0.5 1\n", "", "columns=source:target:probability:_"},
           {"1 2 3 4 5\n", "", "has 5 columns"},
           {"a|b\n", "", "separator=bar"},
           {"from,to,source\na,b,c\n", "", "may be the source"},
           {"a,b\n\"c,d\ne,f\n", "", "g:2: a quote opens here"},
           {"a,b\n\"c\nd\",e\n", "", "g:2: the source 'c\\x0ad' holds a line break"},
           {"a b\r\ncaf\xE9 b\r\n", "", "g:2: not UTF-8 text (byte 0xE9); name its encoding"},
           {"\xFF\xFE"
            "a",
            "", "g:1: not UTF-8"},
           {"a \xED\xA0\x80\n", "", "g:1: not UTF-8"},
           {"", "", "holds no rows"},
           {"# only this\n", "", "holds no rows"},
           {"source,target\n", "", "no edges"},
           {"a b\n", ",lable=x", "'lable=x'; its options are"},
           {"a b\n", ",scale=0", "above 0"},
           {"a b\n", ",probability=2", "from 0 to 1"},
           {"a b\n", ",columns=source:source", "names the source twice"},
           {"a b\n", ",columns=source:_:target", "has 2 columns, but columns= names 3"},
       }) {
    EXPECT_THAT(read(c.text, c.options), AllOf(HasSubstr("refused: "), HasSubstr(c.expected))) << c.text;
  }
  EXPECT_THAT(message_of<InputError>([&] { read_graph(scratch.path("absent")); }), HasSubstr("absent: cannot open"));
  EXPECT_THAT(message_of<InputError>([&] { read_graph(scratch.path("")); }), HasSubstr("is a folder"));
}

TEST_F(GraphTable, RepeatsFollowTheChosenRule) {
  const char* text = "a b 0.5\nx y 1\na b 0.25\n";
  EXPECT_THAT(read(text), AllOf(HasSubstr("g:3"), HasSubstr("1"), HasSubstr("`duplicates")));
  options.duplicates = Duplicates::independent;
  EXPECT_EQ(read(text), "a>edge>b=0.625 x>edge>y=1");
  EXPECT_THAT(notes, HasSubstr("merged 1 repeated edge"));
}

TEST_F(GraphTable, SaysHowTheFileWasRead) {
  read("Title\nuser,item,when\na,b,x\nb,a,y\n");
  EXPECT_THAT(notes, HasSubstr("g: 2 directed edges labelled 'edge' of probability 1; columns source ('user'), target "
                               "('item'), ignored ('when'), with a header, below 1 line of title\n"));
  EXPECT_THAT(notes, HasSubstr("every edge has its mirror"));
  for (const char* text : {"a b\nb a\nb c\n", "a b 0.5\nb a 0.25\n", "a a\n"}) {
    read(text);
    EXPECT_THAT(notes, Not(HasSubstr("mirror"))) << text;
  }
}

TEST_F(GraphTable, NodesThatDifferByASlipGetAWarning) {
  for (const Case& c : std::vector<Case>{
           {"ann,bob\nbob,Ann\n", "", "'Ann' and 'ann' are two nodes"},
           {"ann,bob\nbob.,ann\n", "", "'bob' and 'bob.' are two nodes"},
           {"1\t2\n2\t3 # checked\n3\t4\n", "", "'3' and '3 # checked' are two nodes"},
       }) {
    read(c.text, c.options);
    EXPECT_THAT(notes, AllOf(HasSubstr("warning: "), HasSubstr(c.expected))) << c.text;
  }
  for (const Case& c : std::vector<Case>{{"ann Ann\n", ",from=user,to=film", ""}, {"a A\n", "", ""}}) {
    graph(c.text, c.options);
    EXPECT_THAT(notes, Not(HasSubstr("warning"))) << c.text;
  }
}

TEST_F(GraphTable, AFileNameMayHoldCommas) {
  EXPECT_EQ(edges_of(read_graph(scratch.write("a,b.csv", "a,b\n") + ",label=x")), "a>x>b=1");
}

TEST_F(GraphTable, EveryTruncationOfGzipIsRefused) {
  const std::string whole = gzipped("a b 0.5\nb c 0.25\n");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(read(whole.substr(0, size)), HasSubstr("refused")) << size;
  }
}

TEST_F(GraphTable, LinesSurviveTheEndOfTheBufferWhereverItFalls) {
  for (std::size_t shift = 0; shift < 12; ++shift) {
    const std::string comment = "# " + std::string(kMaxLineBytes - 12 - shift, 'x');
    const std::string text = "a b 0.5\r\n" + comment.substr(0, comment.size() - 9) + "\r\né c 0.25\r\nc d 1\r\n";
    EXPECT_EQ(read(text), "a>edge>b=0.5 c>edge>d=1 é>edge>c=0.25") << shift;
    EXPECT_THAT(read(text + "e\r\n"), HasSubstr("g:5:")) << shift;
  }
}

TEST_F(GraphTable, AnEndlessLineIsRefused) {
  EXPECT_THAT(message_of<LimitError>([&] { graph(gzipped("a b\n" + std::string(3 * kMaxLineBytes, 'x'))); }),
              HasSubstr("g:2: the line is longer"));
}

TEST_F(GraphTable, ALongTableKeepsEveryRow) {
  constexpr int kRows = 70'000;
  std::string text;
  for (int row = 0; row < kRows; ++row) text += fmt::format("node{}\tr{}\tnode{}\t0.5\n", row, row % 3, row + 1);
  const Graph read_back = graph(text);
  ASSERT_EQ(read_back.edge_count(), kRows);
  for (std::size_t index = 0; index < kRows; ++index) {
    const Edge edge = read_back.edge(index);
    const int row = std::stoi(std::string(edge.source.name.substr(4)));
    ASSERT_EQ(fmt::format("{} {}", edge.label, edge.target.name), fmt::format("r{} node{}", row % 3, row + 1));
  }
}

}  // namespace
}  // namespace probpath::testing
