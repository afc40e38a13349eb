#include <fmt/core.h>

#include <set>
#include <string>

#include "cli/program.hpp"
#include "support/text.hpp"

namespace probpath::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Split : public Program {
 protected:
  std::multiset<std::string> lines(const std::string& name) const {
    const std::string text = scratch.read(name);
    std::multiset<std::string> found;
    for (const std::string_view line : split(text, '\n')) {
      if (!line.empty()) found.emplace(line);
    }
    return found;
  }

  void expect_split_refusal(const std::string& arguments, const std::string& message) const {
    Program::expect_refusal("probpath split " + arguments, message);
  }
};

TEST_F(Split, RandomFoldsPartitionTheRowsWhateverTheirOrder) {
  std::string rows;
  for (int row = 0; row < 103; ++row) rows += fmt::format("{}\t{}\t{}\t88{}\n", row % 10, row % 97, row % 5, row);
  scratch.write("u.data", rows);
  output("probpath split u.data -o a/b && tac u.data | gzip | probpath split - -o back");
  output("probpath split u.data -o other --seed 1");
  std::multiset<std::string> tested;
  for (int fold = 1; fold <= 5; ++fold) {
    std::multiset<std::string> test = lines(fmt::format("a/b/test-{}.tsv", fold));
    EXPECT_EQ(test.size(), fold <= 3 ? 21 : 20);
    EXPECT_EQ(test, lines(fmt::format("back/test-{}.tsv", fold)));
    EXPECT_NE(test, lines(fmt::format("other/test-{}.tsv", fold)));
    tested.insert(test.begin(), test.end());
    test.merge(lines(fmt::format("a/b/train-{}.tsv", fold)));
    EXPECT_EQ(test, lines("u.data"));
  }
  EXPECT_EQ(tested, lines("u.data"));
}

TEST_F(Split, RepeatsOfAPairShareAFold) {
  const auto folds_of = [&](const std::string& table, const std::string& id) {
    return output(fmt::format("rm -rf f; probpath split {} --folds 3 -o f && grep -l {} f/test-* | wc -l", table, id));
  };
  scratch.write("links", "stars,to,from\n1,b,zed\n2,b,zed\n3,b,zed\n1,c,a\n1,d,a\n");
  EXPECT_EQ(folds_of("links", "zed"), "1\n");
  scratch.write("edges", "zed knows b 0.5\nzed likes b 0.5\na knows b 1\na knows c 1\n");
  EXPECT_EQ(folds_of("edges,columns=source:_:target", "zed"), "1\n");
  scratch.write("mirrors", "zed b\nb zed\na c\nc a\na b\nb a\n");
  EXPECT_EQ(folds_of("mirrors", "zed"), "1\n");
  scratch.write("users", "zed b\nzed c\nzed d\na b\nc b\n");
  EXPECT_EQ(folds_of("users,columns=source", "zed"), "1\n");
  scratch.write("papers", "id,topic,venue\nzed,ai,x\nzed,db,x\na,ai,x\nb,ai,y\n");
  expect_split_refusal("papers -o f", "columns=source");
  EXPECT_EQ(folds_of("papers,columns=source", "zed"), "1\n");
  scratch.write("names", "zed\nzed\nzed\na\nb\n");
  EXPECT_EQ(folds_of("names,header=no", "zed"), "1\n");
}

TEST_F(Split, ByAColumnDoesNotPartMirrors) {
  scratch.write("friends", "source,target\na,b\nb,a\na,c\nc,a\n");
  expect_split_refusal("friends --by source -o f", "add --directed");
  EXPECT_EQ(output("probpath split friends --by source --directed -o f && cat f/test-b.csv"), "source,target\nb,a\n");
}

TEST_F(Split, ByAColumnKeepsTheHeaderAndEveryRowAsTyped) {
  scratch.write("t",
                "junk\r\nsource,target,Part,note\r\n\"a,1\",#b,x,\"two\r\nlines\"\r\n# remark\r\n#b, 007 ,y,\r\n"
                "c,d,x,\r\ne,f,z,\r\n");
  const Outcome outcome = run("probpath split t,skip=1,where=part!=z --by part -o f && ls f");
  EXPECT_EQ(outcome.out, "test-x.csv\ntest-y.csv\ntrain-x.csv\ntrain-y.csv\n");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("3 rows, with 1 row left out"), Not(HasSubstr("warning"))));
  EXPECT_EQ(scratch.read("f/test-x.csv"), "source,target,Part,note\n\"a,1\",#b,x,\"two\nlines\"\nc,d,x,\n");
  EXPECT_EQ(scratch.read("f/train-x.csv"), "source,target,Part,note\n\"#b\", 007 ,y,\n");
  EXPECT_EQ(scratch.read("f/train-y.csv"), scratch.read("f/test-x.csv"));
  EXPECT_THAT(output("probpath query f/train-x.csv --pattern edge --from '#b' --to 007"), HasSubstr("\t1.000000"));
}

TEST_F(Split, SpellingsOfOneValueNeverMakeTwoFolds) {
  scratch.write("t", "user,item,rating\n7,a,5.0\n007,b,5\n7,c,4\n");
  EXPECT_EQ(output("probpath split t --by rating -o f && cat f/test-5.csv"), "user,item,rating\n7,a,5.0\n007,b,5\n");
  EXPECT_EQ(output("probpath split t --by user -o g && cat g/test-007.csv"), "user,item,rating\n007,b,5\n");
  expect_split_refusal("t --by '!rating' -o h", "no column '!rating'");
  for (const char* other : {"Cornell", "cornell "}) {
    scratch.write("t", fmt::format("page,university,class\np,cornell,s\nq,\"{}\",s\n", other));
    expect_split_refusal("t --by university -o h", fmt::format("t:3: 'cornell' and '{}'", other));
  }
  scratch.write("t", "from,to\nann,b\nAnn,c\n");
  expect_split_refusal("t --by from -o h", "'ann' and 'Ann'");
}

TEST_F(Split, DealsOutNeitherAHeaderNorTheSizesOfAMatrix) {
  for (const char* text :
       {"name,group\nann,x\nbob,y\n", "name,group\nann,x\nname,group\nbob,y\n", "gene,disease,study\ng,d,x\nh,d,y\n"}) {
    scratch.write("t", text);
    expect_split_refusal("t --folds 2 -o f", "header=yes or header=no");
  }
  expect_split_refusal("t --by 3 -o f", "t:1: cannot tell whether 'gene disease study' is a header");
  EXPECT_EQ(output("probpath split t,header=yes --by 3 -o f && cat f/test-*"),
            "gene,disease,study\ng,d,x\ngene,disease,study\nh,d,y\n");
  scratch.write("m", "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 0.5\n2 3 0.5\n");
  for (const std::string table : {"m", "m,skip=2"})
    EXPECT_EQ(output("probpath split " + table + " --folds 2 -o g && sort g/test-*"), "1 2 0.5\n2 3 0.5\n");
}

TEST_F(Split, ValuesStayInsideTheFolder) {
  scratch.write("t", "a\tb\t../../x\nb\tc\t..\nc\td\ta/b, c\nd\te\ta%2Fb\n");
  EXPECT_EQ(output("probpath split t --by 3 -o f && LC_ALL=C ls f | grep test"),
            "test-..%2F..%2Fx.tsv\ntest-...tsv\ntest-a%252Fb.tsv\ntest-a%2Fb%2C%20c.tsv\n");
  EXPECT_EQ(scratch.names(), (std::set<std::string>{"examples", "f", "t"}));
}

TEST_F(Split, FoldsThatWouldBeReadOtherwiseGetAHeader) {
  scratch.write("t", "a r b\nb r c\nc r d\nx s y\n");
  EXPECT_THAT(run("probpath split t --by 2 -o f").err, Not(HasSubstr("warning")));
  output("probpath train f/test-s.txt --rank -o m");
  EXPECT_THAT(output("probpath predict m --from x --to y"), HasSubstr("\nx\ty\ts\t"));
}

TEST_F(Split, FoldsStateWhatTheTableStated) {
  scratch.write("sym", "% sym unweighted\n1 2\n2 3\n3 4\n4 5\n");
  scratch.write("bip", "% bip unweighted\n1 2\n2 3\n3 4\n4 5\n");
  const std::string train = " --folds 2 -o f -q && probpath train f/train-1.txt --rank -o m";
  EXPECT_THAT(run("probpath split sym" + train).err, HasSubstr("2 undirected links"));
  EXPECT_THAT(run("probpath split bip" + train).err, HasSubstr("a graph of 4 nodes"));
  EXPECT_THAT(scratch.read("f/test-2.txt"), HasSubstr("% bip"));
}

TEST_F(Split, RemovesItsEarlierFoldsAndNothingElse) {
  output("probpath split examples/ratings.csv -o f && touch f/train-5.model f/test-notes.txt");
  EXPECT_EQ(output("probpath split examples/ratings.csv -o f --folds 2 && LC_ALL=C ls f | xargs"),
            "test-1.csv test-2.csv test-notes.txt train-1.csv train-2.csv train-5.model\n");
  expect_split_refusal("f/train-2.csv --by user -o f", "would replace an input");
  output("echo mine >>f/test-2.csv");
  expect_split_refusal("examples/ratings.csv --by user -o f", "'test-2.csv', which would pass for a fold");
  EXPECT_EQ(output("ls f | wc -l"), "6\n");
}

TEST_F(Split, RefusesRandomFoldsOfRowsWhoseEndsAreUnknown) {
  scratch.write("t", "id,who,whom,stars\n0,zed,f,1\n1,zed,f,2\n2,a,g,1\n3,b,g,1\n4,zed,f,3\n");
  expect_split_refusal("t --folds 3 -o f", "columns=_:source:target");
  EXPECT_EQ(output("probpath split t,columns=_:source:target --folds 3 -o f && grep -l zed f/test-* | wc -l"), "1\n");
}

TEST_F(Split, ARefusalOrAFailureChangesNoFile) {
  scratch.write("t", "from,to,part,same\na,b,x,1\nb,c,,1\nc,d,y,1\n");
  expect_split_refusal("t -o f --by prat", "its columns are 'from', 'to', 'part', 'same'");
  expect_split_refusal("t -o f --by part", "t:3: the column 'part' is empty");
  expect_split_refusal("t -o f --by same", "none to train on");
  expect_split_refusal("t -o f --by from --folds 3", "either --by");
  expect_split_refusal("t -o f", "cannot make 5 folds from 3 distinct pairs");
  expect_split_refusal("t -o f --folds 1", "from 2 to 100");
  expect_split_refusal("t -o t --folds 2", "cannot make the folder");
  expect_split_refusal("t -o - --folds 2", "standard output");
  output("seq 101 >many");
  expect_split_refusal("many -o f --by 1", "more than 100 values");
  EXPECT_EQ(scratch.names(), (std::set<std::string>{"examples", "many", "t"}));

  output("mkdir f && echo old >f/train-1.csv && cp t f/test-2.csv");
  expect_split_refusal("f/test-2.csv -o f --folds 2", "would replace an input");
  EXPECT_EQ(output("ls f; cat f/train-1.csv"), "test-2.csv\ntrain-1.csv\nold\n");
  EXPECT_EQ(run("seq 5000 >many; ulimit -f 2; probpath split many -o full").status, 1);
  EXPECT_FALSE(scratch.names().contains("full"));
}

}  // namespace
}  // namespace probpath::testing
