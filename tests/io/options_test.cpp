// The row filter, links whose class is their target, pairs with numbers, and folds.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "io/columns/column_names.hpp"
#include "io/graph_text.hpp"
#include "io/load/pair_reader.hpp"
#include "io/scratch.hpp"
#include "io/split/folds.hpp"
#include "probpath/error.hpp"
#include "probpath/tables.hpp"

namespace probpath::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kPages =
    "page\tUniversity\tclass\n"
    "c1\tcornell\tstudent\n"
    "t1\ttexas\tstaff\n"
    "t2\ttexas\tstudent\n"
    "w1\twisconsin\tcourse\n";

class Options : public ::testing::Test {
 protected:
  Options() {
    options.on_note = [this](std::string_view note) { notes.append(note).append("\n"); };
  }

  // What `read` makes of the table, or the message of the refusal.
  template <class Read>
  std::string attempt(std::string_view text, const std::string& table_options, const Read& read) {
    try {
      return read(scratch.write("t", text) + table_options);
    } catch (const InputError& error) {
      return error.what();
    }
  }

  std::string edges(std::string_view text, const std::string& table_options) {
    return attempt(text, table_options, [&](const std::string& table) { return edges_of(read_graph(table, options)); });
  }

  // "a>b=class@line ...".
  std::string links(std::string_view text, const std::string& table_options) {
    return attempt(text, table_options, [&](const std::string& table) {
      const Links read = read_links(table, options);
      layout = read.layout;
      std::string found;
      for (const Link& link : read.rows) {
        found +=
            fmt::format("{}>{}={}@{} ", read.source(link).name, read.target(link).name, read.class_of(link), link.line);
      }
      return found;
    });
  }

  static std::string text_of(const ValuedPairs& pairs) {
    std::string found;
    for (std::size_t row = 0; row < pairs.size(); ++row) {
      found += fmt::format("{}>{}={}@{} ", pairs.sources[row], pairs.targets[row], pairs.values[row], pairs.lines[row]);
    }
    return found;
  }

  std::string weighted(std::string_view text, const std::string& table_options = "") {
    return attempt(text, table_options,
                   [&](const std::string& table) { return text_of(read_weighted_pairs(table, graph, options)); });
  }

  std::string wanted(std::string_view text, const std::string& table_options = "") {
    return attempt(text, table_options,
                   [&](const std::string& table) { return text_of(read_wanted_pairs(table, graph, options)); });
  }

  Scratch scratch;
  Graph graph = read_graph(scratch.write("g", "a b\nb c\n"));
  ReadOptions options;
  std::string notes;
  Layout layout;
};

TEST_F(Options, WhereKeepsTheRowsForWhichAllConditionsHold) {
  const std::string as_edges = ",columns=source:_:target,label=is";
  EXPECT_EQ(edges(kPages, as_edges + ",where=university=texas"), "t1>is>staff=1 t2>is>student=1");
  EXPECT_THAT(notes, HasSubstr("of probability 1, with 2 rows left out; columns"));
  EXPECT_EQ(edges(kPages, as_edges + ",where=UNIVERSITY!=texas"), "c1>is>student=1 w1>is>course=1");
  EXPECT_EQ(edges(kPages, as_edges + ",where=2=cornell|wisconsin"), "c1>is>student=1 w1>is>course=1");
  EXPECT_EQ(edges(kPages, as_edges + ",where=university!=cornell|wisconsin,where=class=student"), "t2>is>student=1");
  EXPECT_EQ(links("1 2 5 x\n1 3 NA y\n2 3 4 x\n", ",where=3!=NA"), "1>2=5@1 2>3=4@3 ");
  EXPECT_EQ(links("from,to,class\na,b,\nb,c,x\n", ",where=class!="), "b>c=x@3 ");
  EXPECT_EQ(weighted("a b 1\nb c 2\n", ",columns=source:target,where=3=2"), "b>c=1@2 ");
  // Nothing but the option tells that the first row is a header.
  EXPECT_EQ(links("who whom how part\na b x old\nb c y new\n", ",columns=source:target:class,where=part=new"),
            "b>c=y@3 ");
}

TEST_F(Options, WhereRefusesWhatIsLikelyASlip) {
  EXPECT_THAT(links(kPages, ",where=school=texas"),
              AllOf(HasSubstr("no column 'school'"), HasSubstr("'page', 'University', 'class'")));
  EXPECT_THAT(links("a b 1\nb c 2\n", ",where=class=1"), HasSubstr("no header, so give a number from 1 to 3"));
  for (const char* column : {"0", "4", "-1", "99999999999999999999"}) {
    EXPECT_THAT(links(kPages, fmt::format(",where={}=texas", column)), HasSubstr("no column"));
  }
  for (const char* test : {"!=texsa", "=cornell|texa"}) {
    EXPECT_THAT(links(kPages, fmt::format(",where=university{}", test)), HasSubstr("the nearest value is 'texas'"));
  }
  EXPECT_THAT(links(kPages, ",where=university!="), HasSubstr("no row has ''"));
  EXPECT_THAT(links(kPages, ",where=2=texas,where=2=cornell"), HasSubstr("keeps none of its 4 rows"));
  for (const char* option : {",where", ",where=class", ",where==x", ",where=!=x", ",where=class>=staff"}) {
    EXPECT_THAT(links(kPages, option), HasSubstr("write where=COLUMN=VALUE")) << option;
  }
  EXPECT_THAT(links("from to class a_b AB\n1 2 x 3 4\n", ",where=ab=3"), HasSubstr("such as 4 or 5"));
  EXPECT_EQ(links("from to class a_b AB\n1 2 x 3 4\n", ",where=AB=4"), "1>2=x@2 ");
  EXPECT_THAT(links("a b x\nb c y\nc d\nd e x\n", ",where=1=a"), HasSubstr("t:3: 'c d' has 2 fields"));
}

TEST_F(Options, SignsBelongToANameOnlyIfTheHeaderHasThem) {
  const std::string rows = "from,to,rating,Price ($),n>,my_part\na,b,5,1,1,x\nb,c,4,2,2,y\n";
  for (const char* name : {"!rating", "rating^", "rating*", "rating-", "~rating", "rating! ", "rat*ing", "!3"}) {
    EXPECT_THAT(links(rows, fmt::format(",where={}=5", name)), HasSubstr("it has no column")) << name;
  }
  for (const char* test : {"price ($)=1", "My-Part=x"}) {
    EXPECT_EQ(links(rows, fmt::format(",where={}", test)), "a>b=5@2 ") << test;
  }
  EXPECT_THAT(weighted("a b 5\n", ",columns=source:target:-weight"), HasSubstr("unknown name '-weight'"));
}

TEST_F(Options, WhereComparesNumbersAsNumbersAndIdsAsText) {
  EXPECT_EQ(links("from to rating\na b 5\na c 5.0\nb c 4\nc a 0.50\n", ",where=rating!=5|.5"), "b>c=4@4 ");
  EXPECT_EQ(links("a b x 1\na c x 1.00\nb c x 10\n", ",where=4!=1"), "b>c=x@3 ");
  EXPECT_EQ(links("a b x 9007199254740992\nb c x 9007199254740993\n", ",where=4!=9007199254740992"), "b>c=x@2 ");
  EXPECT_EQ(links("from to class\n7 b x\n007 b x\n7.0 b x\n", ",where=from!=7"), "007>b=x@3 7.0>b=x@4 ");
  EXPECT_THAT(links("7 1 3\n007 1 3\n", ",where=1!=7"), HasSubstr("name the ends with columns="));
  EXPECT_EQ(links("7 1 3\n007 1 3\n", ",where=1!=7,columns=source:target:class"), "007>1=3@2 ");
}

TEST_F(Options, WhereRefusesAnotherSpellingUnlessItIsNamed) {
  const auto rows = [](const char* one, const char* other) {
    return fmt::format("from,to,class,part\na,b,x,{}\na,c,x,\"{}\"\nb,c,x,z\n", one, other);
  };
  for (const auto& [one, other] : {std::pair{"cornell", "Cornell"},
                                   {"cornell", "cornell "},
                                   {"école", "École"},
                                   {"łódź", "ŁÓDŹ"},
                                   {"a b", "a\u00A0b"},
                                   {"7", "007"},
                                   {"1.1", "1.10"},
                                   {"1000", "1e3"}}) {
    EXPECT_THAT(links(rows(one, other), fmt::format(",where=part!={}", one)),
                HasSubstr(fmt::format("t:3: cannot tell whether '{}' in the column 'part' is the '{}'", other, one)));
  }
  EXPECT_THAT(links(rows("u", "U"), ",where=part!=u"), HasSubstr("'where=part!=u|U'"));
  EXPECT_EQ(links(rows("u", "U"), ",where=part!=u|U"), "b>c=x@4 ");
  EXPECT_EQ(links(rows("u", "U"), ",where=part=u,where=part!=U"), "a>b=x@2 ");
  EXPECT_THAT(links("page,university,class\np,u,x\nq,U,x\n", ",where=university!=u"), HasSubstr("cannot tell"));
}

TEST_F(Options, TheSizesOfAMatrixAreNeverARow) {
  const std::string matrix = "%%MatrixMarket matrix coordinate integer symmetric\n% note\n\n2 2 1\n2 1 1\n";
  EXPECT_EQ(links(matrix, ""), "2>1=1@5 ");
  EXPECT_EQ(links(matrix, ",skip=4"), "2>1=1@5 ");
  EXPECT_THAT(links("%%MatrixMarket matrix array real general\n1 1\n5\n", ""), HasSubstr("coordinate format"));
}

TEST_F(Options, NumbersThatMayBeWeightsAreNotIgnoredInSilence) {
  EXPECT_EQ(weighted("source,target,Weights\na,b,2.5\n"), "a>b=2.5@2 ");
  EXPECT_THAT(weighted("a b 5\n"), HasSubstr("columns=source:target:weight if they are"));
  EXPECT_THAT(weighted("to from note mass\na b x 5\n"), HasSubstr("columns=target:source:_:weight if"));
  for (const char* text : {"from to time\na b 5\n", "from to weight n\na b 1 6\n", "from to n\na b x\n"})
    EXPECT_EQ(weighted(text), "a>b=1@2 ") << text;
}

TEST_F(Options, ShardsDivideTheRowsThatWhereKeeps) {
  const std::string table = scratch.write("p", "a b x\na c y\nb c y\nb a x\nc a y\nc b y\n") + ",where=3=y";
  EXPECT_EQ(text_of(read_weighted_pairs(table, graph, {}, {0, 2})), "a>c=1@2 b>c=1@3 ");
  EXPECT_EQ(text_of(read_weighted_pairs(table, graph, {}, {1, 2})), "c>a=1@5 c>b=1@6 ");
}

TEST_F(Options, LinksWithNoTargetLeadToTheirClassAndLaterTablesFollow) {
  EXPECT_EQ(links(kPages, ",columns=source:_:class,where=university=texas"), "t1>staff=staff@3 t2>student=student@4 ");
  EXPECT_THAT(notes, HasSubstr("class as the target"));
  EXPECT_TRUE(has_class_as_target(layout.columns));
  EXPECT_FALSE(has_class_as_target("source:target:class"));
  EXPECT_FALSE(has_class_as_target(""));
  EXPECT_THAT(edges(kPages, ",columns=source:_:class"), HasSubstr("names no target"));

  options.layout = layout;
  EXPECT_EQ(links(kPages, ",where=university=cornell"), "c1>student=student@2 ");
  EXPECT_EQ(links("c1 cornell student\n", ""), "c1>student=student@1 ");
  EXPECT_EQ(links("c1 student\n", ""), "c1>student=student@1 ");
  EXPECT_EQ(weighted(kPages, ",where=university=cornell"), "c1>student=1@2 ");
}

TEST_F(Options, WordsOfAnotherTypeDoNotHideAHeader) {
  const std::vector<std::string> tables = {
      scratch.write("pages", kPages) + ",columns=source:_:target,label=isclass,from=page,to=class",
      scratch.write("words", "page\tword\nc1\tclass\nc1\tpage\n") + ",label=hasword,from=page,to=word"};
  const Graph web = read_graph(tables);
  EXPECT_EQ(web.edge_count(), 6);
  EXPECT_EQ(read_pairs(scratch.path("pages") + ",columns=source:_:target,from=page,to=class", web).size(), 4);
}

TEST_F(Options, AWeightIsTakenOnlyByName) {
  EXPECT_EQ(weighted("a b 5\nb 007 0.5\n", ",columns=source:target"), "a>b=1@1 b>007=1@2 ");
  EXPECT_THAT(notes, HasSubstr("2 pairs of weight 1; columns source, target, ignored"));
  for (const char* name : {"rating", "probability", "score"}) {
    EXPECT_EQ(weighted(fmt::format("from to {}\na b 0.5\n", name)), "a>b=1@2 ") << name;
  }
  EXPECT_EQ(weighted("Weight,target,rating,source\n-2.5,b,4,a\n# c\n1e9,c,4,b\n"), "a>b=-2.5@2 b>c=1000000000@4 ");
  EXPECT_EQ(weighted("u v weight\na b 3\n"), "a>b=3@2 ");
  EXPECT_EQ(weighted("a b 5 7\n", ",columns=source:target:_:weight"), "a>b=7@1 ");
  EXPECT_THAT(weighted("a b 5\n", ",columns=source:target:rating"), HasSubstr("not taken for a weight"));
  for (const char* value : {"inf", "nan", "1e999", "x"}) {
    EXPECT_THAT(weighted(fmt::format("from to weight\na b {}\n", value)), HasSubstr("t:2: the weight")) << value;
  }
  EXPECT_THAT(weighted("from;to;weight\na;b;1,250\n"), HasSubstr("decimals or thousands"));
}

TEST_F(Options, AWantedProbabilityIsRequiredAndMayGoByPosition) {
  EXPECT_EQ(wanted("a b 0.25\nb c 1\na c 0\n"), "a>b=0.25@1 b>c=1@2 a>c=0@3 ");
  EXPECT_EQ(wanted("source target probability low high\na b 0.5 0.4 0.6\n"), "a>b=0.5@2 ");
  EXPECT_EQ(wanted("source,target,time,goal\na,b,x,25%\n"), "a>b=0.25@2 ");
  EXPECT_EQ(wanted("0.5 b a\n", ",columns=probability:target:source"), "a>b=0.5@1 ");
  EXPECT_THAT(wanted("a b\n"), HasSubstr("has no probability column"));
  EXPECT_THAT(wanted("a b 1\n", ",columns=source:target"), HasSubstr("names no probability"));
  for (const char* value : {"4", "-0.1", "NA"}) {
    EXPECT_THAT(wanted(fmt::format("a b 1\nb c {}\n", value)), HasSubstr("t:2: the probability")) << value;
  }
}

TEST(Folds, AreBalancedKeepRepeatsTogetherAndIgnoreTheOrderOfRows) {
  std::vector<std::uint64_t> keys;
  for (std::uint64_t key = 0; key < 900; ++key) keys.insert(keys.end(), key < 10 ? 11 : 1, key);
  const std::vector<std::uint32_t> folds = random_folds(keys, 4, 7);
  std::vector<int> sizes(4);
  std::map<std::uint64_t, std::uint32_t> fold_of_key;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    ++sizes.at(folds[row]);
    EXPECT_EQ(fold_of_key.emplace(keys[row], folds[row]).first->second, folds[row]);
  }
  EXPECT_THAT(sizes, Each(250));

  std::ranges::reverse(keys);
  EXPECT_EQ(random_folds(keys, 4, 7), std::vector(folds.rbegin(), folds.rend()));
  EXPECT_THROW(random_folds(std::vector<std::uint64_t>{1, 1, 2}, 3, 0), InputError);
  EXPECT_THAT(random_folds(std::vector<std::uint64_t>{1, 1, 2}, 2, 0), ElementsAre(0, 0, 1));
}

TEST(Folds, NeighbouringRowsMeetAsOftenAsChanceHasIt) {
  std::vector<std::uint64_t> keys(20);
  for (std::size_t row = 0; row < keys.size(); ++row) keys[row] = pair_key("1", std::to_string(row));
  int meetings = 0;
  for (std::uint64_t seed = 0; seed < 1900; ++seed) {
    const std::vector<std::uint32_t> folds = random_folds(keys, 4, seed);
    meetings += folds[0] == folds[1] ? 1 : 0;
  }
  EXPECT_NEAR(meetings, 400, 5 * 17.8);  // Binomial: 4 of the other 19 rows share the first one's fold.
  EXPECT_EQ(pair_key("a", "b"), pair_key("b", "a"));
  EXPECT_NE(pair_key("a", "b", true), pair_key("b", "a", true));
}

}  // namespace
}  // namespace probpath::testing
