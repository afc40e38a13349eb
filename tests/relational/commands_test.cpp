#include <map>

#include "cli/program.hpp"
#include "relational/fixture.hpp"

namespace probpath::relational {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::MatchesRegex;
using ::testing::Not;
using ::testing::StartsWith;

class RelationalCommands : public probpath::testing::Program {
 protected:
  RelationalCommands() { output("cp examples/relational/*.tsv ."); }

  std::string classify(const std::string& arguments) const {
    return output("probpath relational classify " + arguments);
  }

  // Two communities that each prefer their own words, as `nodes.tsv` with `words.tsv`, and as the headerless
  // `wide.tsv`.
  void write_communities() const {
    Dice dice(1);
    std::map<std::string, std::string> files = {{"nodes.tsv", "id\tkind\n"}, {"words.tsv", "node\tword\n"}};
    for (unsigned node = 0; node < 1500; ++node) {
      const std::string kind = node % 3 == 0 ? "" : fmt::format("k{}", node % 2);
      files["nodes.tsv"] += fmt::format("n{}\t{}\n", node, kind);
      files["truth.tsv"] += fmt::format("n{}\tk{}\n", node, node % 2);
      files["wide.tsv"] += fmt::format("n{}", node);
      for (unsigned word = 0; word < 60; ++word) {
        const bool has = dice.below(100) < (word % 2 == node % 2 ? 8 : 4);
        files["wide.tsv"] += has ? "\t1" : "\t0";
        if (has) files["words.tsv"] += fmt::format("n{}\t{}\n", node, word + 2);
      }
      files["wide.tsv"] += '\t' + kind + '\n';
      for (int edge = 0; edge < 2; ++edge)
        files["edges.tsv"] += fmt::format("n{}\tn{}\n", node, 2 * dice.below(750) + dice.blur(node % 2, 85));
    }
    for (const auto& [name, text] : files) scratch.write(name, text);
  }

  double accuracy(const std::string& arguments) const {
    return std::stod(output("probpath relational evaluate " + arguments + " | grep ^accuracy | cut -f2"));
  }
};

const std::string kPapers = " --graph cites.tsv --class topic";

TEST_F(RelationalCommands, ClassifyListsTheRowsWithNoClassInTheirOrder) {
  EXPECT_THAT(classify("papers.tsv" + kPapers), MatchesRegex("node\tclass\tdatabases\tlearning\n"
                                                             "p05\tdatabases(\t[01]\\.[0-9]{6}){2}\n"
                                                             "p06\tdatabases.*\np11\tlearning.*\np12\tlearning.*\n"));
}

TEST_F(RelationalCommands, TrainAndPredictEqualClassify) {
  for (const std::string model : {"auto", "rbc", "rbc2", "rpt", "logistic"}) {
    output(fmt::format("probpath relational train papers.tsv -o m --infer venue --model {}{}", model, kPapers));
    EXPECT_EQ(output("probpath relational predict m papers.tsv --graph cites.tsv"),
              classify(fmt::format("papers.tsv --infer venue --model {}{}", model, kPapers)));
  }
  EXPECT_THAT(output("probpath relational predict m papers.tsv --graph cites.tsv --class venue"),
              StartsWith("node\tclass\ticml\tkdd\tvldb\np12\t"));
}

TEST_F(RelationalCommands, TheSameRowsInOtherFormsGiveTheSameBytes) {
  const std::string expected = classify("papers.tsv" + kPapers);
  output(R"(tr '\t' , < papers.tsv | sed 's/,$/,NA/; s/$/\r/' | gzip > papers.csv.gz
            tr '\t' ' ' < papers.tsv | sed '1d; s/ $/ ?/; s/2011/2011.0/' > bare
            cut -f1-3 papers.tsv > columns.tsv
            cut -f1,4 papers.tsv | tr '\t' ';' | grep -v ';$' > classes.txt
            grep -P '\t$' papers.tsv | cut -f1-3 > new.tsv
            tr '\t' , < cites.tsv > cites.csv)");
  EXPECT_EQ(classify("papers.csv.gz --graph cites.csv --class Topic"), expected);
  EXPECT_EQ(classify("- --graph cites.tsv --class 4 < papers.tsv"), expected);
  EXPECT_EQ(classify("bare,columns=id:venue:year:topic" + kPapers), expected);
  EXPECT_EQ(classify("columns.tsv --table classes.txt" + kPapers), expected);
  EXPECT_EQ(classify("'papers.tsv,where=topic!=' --table new.tsv,columns=id:venue:year" + kPapers), expected);
  const std::string without_sampling = classify("papers.tsv --sweeps 0" + kPapers);
  EXPECT_EQ(classify("bare --graph cites.tsv --class 4 --sweeps 0"), without_sampling);
  EXPECT_EQ(classify("bare,columns=id:...:topic --sweeps 0" + kPapers), without_sampling);
}

TEST_F(RelationalCommands, ATitleAboveTheHeaderIsSkipped) {
  const std::string expected = classify("papers.tsv" + kPapers);
  output(R"((echo 'Papers of 2012'; echo; cat papers.tsv) > titled.tsv
            (echo 'Papers,,,'; tr '\t' , < papers.tsv) > padded.csv)");
  EXPECT_EQ(classify("titled.tsv" + kPapers), expected);
  EXPECT_EQ(classify("padded.csv" + kPapers), expected);
}

TEST_F(RelationalCommands, ColumnsAreFoundInAnyLetterCase) {
  output("probpath relational train papers.tsv -o m" + kPapers);
  output(R"(sed '1s/.*/\U&/' papers.tsv > upper.tsv
            grep -vP '\t$' papers.tsv > known.tsv
            (head -1 upper.tsv; grep -P '\t$' papers.tsv) > new.tsv)");
  const std::string expected = classify("papers.tsv" + kPapers);
  EXPECT_EQ(output("probpath relational predict m upper.tsv --graph cites.tsv"), expected);
  EXPECT_EQ(classify("known.tsv --table new.tsv" + kPapers), expected);
  EXPECT_EQ(classify("upper.tsv" + kPapers), expected);
}

TEST_F(RelationalCommands, ClassesThatAreNumbersKeepTheirSpelling) {
  output("sed -i 's/databases/01234/; s/learning/9876.50/' papers.tsv");
  EXPECT_THAT(classify("papers.tsv" + kPapers), StartsWith("node\tclass\t01234\t9876.50\np05\t01234\t"));
}

TEST_F(RelationalCommands, LikelySlipsAreRefused) {
  output("probpath relational train papers.tsv -o m" + kPapers);
  output(R"(sed '3s/databases/Databases/' papers.tsv > cases
            sed '3s/vldb/VLDB./' papers.tsv > venues
            sed -E '3s/20([0-9]{2})/2O\1/' papers.tsv > letter
            (cat papers.tsv; printf 'Total\t\t\t11\n') > summed)");
  scratch.write("truth", "paper,topic\np05,databases\np06,Learning\n");
  const std::string start = "probpath relational ";
  expect_refusal(start + "classify cases" + kPapers, "cases:3: 'Databases' in the column 'topic' may be another");
  expect_refusal(start + "classify venues" + kPapers, "another spelling of 'vldb'");
  expect_refusal(start + "predict m cases --graph cites.tsv", "another spelling of 'databases'");
  expect_refusal(start + "evaluate m papers.tsv --graph cites.tsv --truth truth", "another spelling of 'learning'");
  expect_refusal(start + "classify letter" + kPapers, "letter:3: '2O17' in the column 'year' is not a number");
  expect_refusal(start + "classify summed" + kPapers, "summed:14: the last row may sum up the others");
  EXPECT_THAT(classify("cases,names=exact" + kPapers), StartsWith("node\tclass\tDatabases\tdatabases\tlearning\n"));
  output("sed -E '2,$s/\\t(2[0O][0-9]{2})\\t/\\ty\\1\\t/' letter > texts");
  EXPECT_EQ(classify("letter,names=exact" + kPapers), classify("texts" + kPapers));
}

TEST_F(RelationalCommands, ASecondTableOfTextsNeedsNoOption) {
  scratch.write("extra", "paper,kind\np01,long\np02,short\np03,long\n");
  EXPECT_EQ(classify("papers.tsv --table extra" + kPapers), classify("papers.tsv --table extra,header=yes" + kPapers));
}

TEST_F(RelationalCommands, NAIsAClassIfNothingIsMissing) {
  output("sed -i 's/databases/NA/' papers.tsv");
  EXPECT_THAT(classify("papers.tsv,missing=none" + kPapers), StartsWith("node\tclass\tNA\tlearning\np05\tNA\t"));
}

TEST_F(RelationalCommands, NeighboursThatLeadNowhereAreRefused) {
  scratch.write("authors", "author,field\nann,systems\nbob,theory\n");
  expect_refusal(
      "probpath relational classify papers.tsv --table authors,from=author,header=yes --neighbours cites@field" +
          kPapers,
      "'cites' reaches no node that could have 'field'");
}

TEST_F(RelationalCommands, WhatIsRightButUnusualGetsAWarning) {
  output("probpath relational train papers.tsv -o m" + kPapers);
  output("cut -f1-3 papers.tsv > classless");
  scratch.write("truth", "paper,topic\np05,databases\np06,theory\n");
  const auto warnings = [&](const std::string& arguments) { return run("probpath relational " + arguments).err; };
  EXPECT_THAT(warnings("classify papers.tsv" + kPapers), Not(HasSubstr("warning")));
  EXPECT_THAT(warnings("predict m classless --graph cites.tsv"), HasSubstr("no row has a value for 'topic'"));
  EXPECT_THAT(warnings("evaluate m papers.tsv --graph cites.tsv --truth truth"),
              HasSubstr("does not know the true class of 1 row, such as 'theory'"));
}

TEST_F(RelationalCommands, APatternStillFollowsTheLabelsThatALaterGraphHas) {
  output(R"((cat cites.tsv; printf 'p01\tquotes\tp02\n') > more.tsv
            probpath relational train papers.tsv --graph more.tsv --class topic --neighbours 'cites|quotes@topic' -o m)");
  EXPECT_EQ(output("probpath relational predict m papers.tsv --graph cites.tsv"),
            output("probpath relational predict m papers.tsv --graph more.tsv"));
}

TEST_F(RelationalCommands, LinksLearnedBothWaysMayLaterBeListedOnce) {
  output("probpath relational train papers.tsv --undirected -o m" + kPapers);
  EXPECT_EQ(output("probpath relational predict m papers.tsv --graph cites.tsv"),
            output("probpath relational predict m papers.tsv --graph cites.tsv --undirected"));
}

TEST_F(RelationalCommands, LinksBothWaysCountOnce) {
  output(R"(awk 'NR > 1 {print $1, $2, $3; print $3, $2, $1}' cites.tsv > both)");
  EXPECT_EQ(classify("papers.tsv --graph both --class topic"), classify("papers.tsv --undirected" + kPapers));
}

TEST_F(RelationalCommands, MostClassesMayBeUnknownInATableOfTwoColumns) {
  scratch.write("few.csv", "paper,topic\np01,a\np07,b\np02,\np03,\np04,\np08,\np10,\n");
  EXPECT_EQ(classify("few.csv" + kPapers + " | cut -f1 | xargs"), "node p02 p03 p04 p08 p10\n");
}

TEST_F(RelationalCommands, TheBytesDependOnNeitherThreadsNorRowOrder) {
  write_communities();
  output("for f in nodes words edges; do (head -1 $f.tsv; tail -n +2 $f.tsv | tac) > $f.back; done");
  for (const std::string model : {"auto", "rbc2", "rpt", "logistic"}) {
    const std::string flags = " --class kind --sweeps 20 --burn-in 5 --model " + model;
    EXPECT_EQ(classify("nodes.tsv --words words.tsv --graph edges.tsv --threads 1" + flags + " | sort"),
              classify("nodes.back --words words.back --graph edges.back --threads 3" + flags + " | sort"));
  }
}

TEST_F(RelationalCommands, WordsAreTheSameAsColumnsRowsOrEdgesAndNeighboursAddToThem) {
  write_communities();
  output(
      "probpath relational train wide.tsv,columns=id:...:kind --class kind --model rbc --graph edges.tsv -o wide\n"
      "probpath relational train nodes.tsv --words words.tsv --class kind --model rbc --graph edges.tsv -o long\n"
      "probpath relational train nodes.tsv --words words.tsv --class kind --model rbc -o alone");
  const std::string rows = "nodes.tsv --words words.tsv --truth truth.tsv";
  const double collective = accuracy("long --graph edges.tsv " + rows);
  const double known_only = accuracy("long --graph edges.tsv --sweeps 0 " + rows);
  EXPECT_EQ(accuracy("wide wide.tsv,columns=id:...:kind --graph edges.tsv --truth truth.tsv"), collective);
  output(
      "probpath relational train nodes.tsv --graph words.tsv,header=yes,columns=source:target,label=has --class kind "
      "--model rbc --graph edges.tsv -o graph");
  EXPECT_EQ(accuracy("graph nodes.tsv --graph words.tsv,header=yes,columns=source:target,label=has --graph edges.tsv "
                     "--truth truth.tsv"),
            collective);
  EXPECT_GE(collective, known_only);
  EXPECT_GT(known_only, accuracy("alone " + rows) + 0.1);
}

TEST_F(RelationalCommands, EvaluateScoresWhatPredictPrints) {
  output("probpath relational train papers.tsv -o m" + kPapers);
  scratch.write("truth", "paper,topic\np01,learning\np05,databases\np06,learning\np11,learning\n");
  const std::string scores = output("probpath relational evaluate m papers.tsv --graph cites.tsv --truth truth");
  EXPECT_THAT(scores, AllOf(HasSubstr("accuracy\t0.666667"), HasSubstr("auc_roc"), HasSubstr("auc_pr")));
  const std::string by_hand =
      classify("papers.tsv" + kPapers + " | awk '/p05/ {s += log($3)} /p06|p11/ {s += log($4)} END {print s / 3}'");
  EXPECT_NEAR(std::stod(scores.substr(scores.find("log_likelihood") + 14)), std::stod(by_hand), 1e-3);
}

// Each row has a code of its own, so a model knows the rows that it was given, and no others.
TEST_F(RelationalCommands, EvaluateScoresNoAnswerThatTrainingWasGiven) {
  output(
      R"(rows() { echo id,code,class; seq 0 $1 | awk -v n=$2 '{print "n" $1 ",k" $1 "," (int($1 / n) % 2 ? "a" : "b")}'; }
            rows 59 1 >seen; rows 79 1 >more; rows 59 2 >other; sed '2,$s/[ab]$//' seen >blank
            probpath relational train seen --class class -o m)");
  expect_refusal("probpath relational evaluate m seen", "trained on every value");
  expect_refusal("probpath relational evaluate m blank --truth seen", "trained on every value");
  EXPECT_THAT(run("probpath relational evaluate m more").err, AllOf(HasSubstr("20 rows scored"), HasSubstr("60 were")));
  EXPECT_EQ(accuracy("m more"), 0.5);
  EXPECT_THAT(run("probpath relational evaluate m other").err, HasSubstr("60 rows scored"));
}

TEST_F(RelationalCommands, AnAttributeOfLinksIsFilledInFromLinksWithTheSameEnds) {
  std::string links;
  for (int link = 0; link < 100; ++link)
    links += fmt::format("{},{},{}\n", link / 10, link % 10, link % 10 < 3 ? "bad" : "good");
  scratch.write("trades", links + "new,1,\nnew,8,\n");
  EXPECT_THAT(classify("trades,columns=source:target:sign,from=buyer,to=seller --class sign"),
              MatchesRegex("source\ttarget\tclass\tbad\tgood\nnew\t1\tbad.*\nnew\t8\tgood.*\n"));
}

TEST_F(RelationalCommands, ClassesPassThroughNodesOfAnotherType) {
  std::string papers = "id,topic\n";
  std::string wrote;
  for (int paper = 0; paper < 42; ++paper) {
    papers += fmt::format("{},{}\n", paper, paper >= 40 ? "" : paper % 2 == 0 ? "even" : "odd");
    wrote += fmt::format("{} {}\n", paper % 8, paper);
  }
  scratch.write("papers", papers);
  scratch.write("wrote", wrote);
  scratch.write("authors", "id,topic\n0,any\n1,all\n");
  EXPECT_EQ(classify("papers,from=paper --table authors,from=author --graph wrote,from=author,to=paper,label=wrote "
                     "--class topic | cut -f2"),
            "class\neven\nodd\n");
}

TEST_F(RelationalCommands, StrayLinksNewValuesIsolatedNodesAndLoneClassesAllWork) {
  output(R"(printf 'p13\tsigir\t2020\t\np14\tkdd\t2011\tnone\n' >> papers.tsv; printf 'p05\tcites\tlost\n' >> cites.tsv
            sed 's/vldb/new/; s/none/other/' papers.tsv > later.tsv)");
  for (const std::string model : {"auto", "rbc", "rbc2", "rpt", "logistic"}) {
    output(fmt::format("probpath relational train papers.tsv -o m --model {}{}", model, kPapers));
    const auto outcome = run("probpath relational predict m later.tsv --graph cites.tsv");
    EXPECT_THAT(outcome.out, AllOf(StartsWith("node\tclass\tdatabases\tlearning\tnone\n"), HasSubstr("\np13\t"),
                                   Not(HasSubstr("p14")), Not(HasSubstr("nan"))));
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("1 node of the graph with no row; 2 rows with no edge"),
                                   HasSubstr("5 cells of 'topic', 'venue' ignored")));
  }
}

TEST_F(RelationalCommands, TheDrawingShowsDependenciesAndKeepsNamesAsText) {
  output(
      R"(sed -i '1s/venue/a"\\N<b>/' papers.tsv; probpath relational train papers.tsv -o m --neighbours cites@year)" +
      kPapers);
  EXPECT_THAT(output("probpath relational draw m"),
              AllOf(HasSubstr(R"(a0 [label="a\"\\N<b>"])"), HasSubstr("a0 -> a1;"),
                    HasSubstr(R"(a2 -> a1 [style=dashed, label="cites"])"), Not(HasSubstr("a1 -> a1"))));
}

TEST_F(RelationalCommands, BadInputExitsWith2AndLeavesTheOutputAsItWas) {
  output("probpath relational train papers.tsv -o m" + kPapers);
  scratch.write("twice", "id,topic\np01,a\np02,b\np01,b\n");
  scratch.write("short", "id,year,topic\np01,1,a\np02,1,b\np03,b\np04,2,b\n");
  scratch.write("same", "id,topic\np01,a\np02,a\np03,\n");
  scratch.write("doubt", "who,sort\nann,a\nbob,b\n");
  scratch.write("clash", "id,topic\np01,learning\n");
  scratch.write("names", "id,topic,topic\np01,a,b\n");
  scratch.write("counts", "p01 fast many\n");
  scratch.write("texts", "paper,topic\np01,a\np02,a\np03,b\n");
  scratch.write("mirrored", "% sym\nsource,target,topic\na,b,x\nb,a,\n");
  scratch.write("numbered", ",paper,topic\n0,p01,a\n1,p02,b\n2,p03,\n");
  scratch.write("quotes", "id,note,topic\np01,\"big,a\np02,small\",b\np03,small,a\n");
  scratch.write("commas", "id;reads;topic\np01;1,200;a\np02;900;b\np03;3;\n");
  scratch.write("kept", "as it was");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"classify papers.tsv --class kind",
       "no column of attributes 'kind'; beside the ids, the columns are 'venue', 'year', 'topic'"},
      {"classify texts,header=yes --class kind", "the columns are 'topic'"},
      {"classify papers.tsv", "--class is required"},
      {"clasify papers.tsv", "did you mean classify?"},
      {"classify twice --class topic", "twice:4: the node 'p01' has a row on line 2 too"},
      {"classify short --class topic", "short:4:"},
      {"classify same --class topic", "has only one value"},
      {"classify doubt --class 2", "doubt:1: cannot tell whether"},
      {"classify mirrored --class topic", "mirrored:4: its links are undirected"},
      {"classify numbered --class topic", "numbered: cannot tell whether the ids are in the first column"},
      {"classify quotes --class topic", "holds a line break"},
      {"classify commas --class topic", "commas:2: '1,200' in the column 'reads' has a comma"},
      {"classify names --class topic", "two columns are named 'topic'"},
      {"classify papers.tsv --table clash --class topic", "clash:2: an earlier table gives 'p01' another value"},
      {"classify papers.tsv --words counts --class topic", "counts:1: 'many' is not a count"},
      {"classify papers.tsv,from=paper" + kPapers, "none of its ids is a node of the graph"},
      {"classify papers.tsv,columns=a:b:c:d:e --class d", "does not fit its 4 columns"},
      {"classify papers.tsv --class venue --max-classes 2", "too many for classes"},
      {"classify papers.tsv --bins 2" + kPapers, "is not all numbers"},
      {"classify papers.tsv --neighbours cite@topic" + kPapers, "cites"},
      {"classify papers.tsv --neighbours cites@month" + kPapers, "the attributes are 'topic', 'venue', 'year'"},
      {"predict m papers.tsv", "the model follows edges labelled 'cites'"},
      {"predict m clash --graph cites.tsv", "there is no column 'venue'"},
      {"predict m papers.tsv --graph cites.tsv --class year", "it has learned 'topic'"},
      {"predict papers.tsv papers.tsv", "relational model"},
      {"evaluate m papers.tsv --graph cites.tsv --truth clash", "no value of 'topic' for any row that is inferred"},
  };
  for (const auto& [arguments, message] : cases) {
    const auto outcome = run("probpath relational " + arguments + " -o kept");
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message)) << arguments;
    EXPECT_EQ(scratch.read("kept"), "as it was") << arguments;
  }
  EXPECT_THAT(run("probpath relational classify papers.tsv -o cites.tsv" + kPapers).err,
              HasSubstr("would replace an input"));
}

TEST_F(RelationalCommands, EachStepHasHelp) {
  for (const std::string step : {"classify", "train", "predict", "evaluate", "draw"}) {
    EXPECT_THAT(output("probpath help relational " + step), HasSubstr("Usage: probpath relational " + step));
  }
}

}  // namespace
}  // namespace probpath::relational
