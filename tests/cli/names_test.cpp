// Names that a spreadsheet, a browser, Graphviz or the table reader could take for something else.
#include <fmt/core.h>

#include <array>
#include <string>
#include <vector>

#include "cli/program.hpp"
#include "io/graph_text.hpp"
#include "io/load/table_reader.hpp"
#include "io/text/fields.hpp"
#include "probpath/tables.hpp"

namespace probpath::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

const std::array<std::string, 10> kNames = {"=1+1",   "@SUM(A1)", "#ai",   "-x",         "<script>",
                                            "a\"\\N", "a,b;c",    " pad ", "\uFEFFmark", "東京&amp;"};

class Names : public Program {
 protected:
  Names() {
    std::string graph = "source\tlabel\ttarget\tprobability\n";
    std::string links = "source\ttarget\tclass\n";
    std::string nodes = "id\t=kind\ttopic\n";
    const auto name = [](std::size_t at) { return written_field(kNames[at % kNames.size()], Separator::tab); };
    const auto class_of = [](std::size_t at) { return at % 2 == 0 ? "=<script>" : "user"; };
    for (std::size_t at = 0; at < kNames.size(); ++at) {
      nodes += fmt::format("{}\t@{}\t{}\n", name(at), at % 2, at < 4 ? "" : class_of(at));
      for (std::size_t step = 1; step <= 3; ++step) {
        graph += fmt::format("{}\t+e\t{}\t0.123456789\n", name(at), name(at + step));
        links += fmt::format("{}\t{}\t{}\n", name(at), name(at + step), class_of(at + step));
      }
    }
    scratch.write("graph", graph);
    scratch.write("links", links);
    scratch.write("nodes", nodes);
    scratch.write("wanted", fmt::format("source\ttarget\tp\n{}\t{}\t0.5\n", name(0), name(1)));
    scratch.write("patterns", "@near = \"+e\"\nfrom = \"+e\"{2}\n");
    output("probpath train links -o m");
  }

  void expect_no_formula(const std::string& file) const {
    EXPECT_THAT('\n' + scratch.read(file), Not(ContainsRegex("[\n,;]\"?([=@]|[+-][a-z])"))) << file;
  }

  const std::string learn = "learn wanted --wanted --graph graph --pattern '\"+e\"' --epochs 0";
};

TEST_F(Names, InResultsAreNoFormulasAndReadBack) {
  for (const std::string& command : std::vector<std::string>{
           "query graph --pattern '\"+e\"' --pairs links",
           "features graph --patterns patterns --pairs links",
           "features --model m --pairs links",
           "gradient graph --pattern '\"+e\"' --pairs links",
           "predict m --pairs links",
           "export m --label user",
           "relational classify nodes --graph graph --class topic --model rbc",
           learn,
       }) {
    SCOPED_TRACE(command);
    for (const std::string file : {"out.tsv", "out.csv"}) {
      output(fmt::format("probpath {} -o {}", command, file));
      TableReader table({.path = scratch.path(file)},
                        command.starts_with("relational") ? TableKind::attributes : TableKind::pairs, {});
      while (table.next()) {
        EXPECT_THAT(kNames, Contains(table[Role::source]));
        EXPECT_THAT(kNames, Contains(table[table.has(Role::target) ? Role::target : Role::source]));
      }
      EXPECT_GE(table.rows(), 4);
    }
    expect_no_formula("out.csv");
  }
  for (const char* table : {"classes", "confusion"}) {
    output(fmt::format("probpath evaluate m links --allow-trained --table {} -o scores.csv", table));
    expect_no_formula("scores.csv");
  }
}

TEST_F(Names, AWrittenGraphIsTheSameGraph) {
  for (const std::string file : {"out.tsv", "out.csv"}) {
    output(fmt::format("probpath {} -o {}", learn, file));
    EXPECT_EQ(edges_of(read_graph(scratch.path(file))), edges_of(read_graph(scratch.path("graph"))));
  }
  EXPECT_THAT(run("probpath export m --label user -o out.npy").err, HasSubstr("holds numbers only"));
}

TEST_F(Names, InFoldsAreNoFormulasAndReadBack) {
  for (const std::string separator : {",", ";"}) {
    scratch.write(
        "t", fmt::format("# -----\nfrom{0}to{0}=fold\n=1+1{0}b{0}x\nb{0}@c{0}x\n#d{0}-e{0}y\ne{0}#d{0}y\n", separator));
    output("probpath split t --by 3 -o f");
    for (const char* file : {"f/test-x.csv", "f/test-y.csv"}) expect_no_formula(file);
    EXPECT_THAT(scratch.read("f/test-x.csv"), ::testing::StartsWith("# -----\n"));
    EXPECT_EQ(edges_of(read_graph(scratch.path("f/test-x.csv"))), "=1+1>edge>b=1 b>edge>@c=1");
    EXPECT_EQ(edges_of(read_graph(scratch.path("f/test-y.csv"))), "#d>edge>-e=1 e>edge>#d=1");
  }
}

TEST_F(Names, InPagesAndDrawingsAreText) {
  output("probpath evaluate m links --allow-trained --report page.html");
  EXPECT_THAT(scratch.read("page.html"), AllOf(HasSubstr("=&#60;script&#62;"), Not(HasSubstr("<script"))));
  output(R"(probpath explain graph --pattern '"+e"' --from 'a"\N' --to 'a,b;c' -o why.dot)");
  EXPECT_THAT(scratch.read("why.dot"), HasSubstr(R"([label="a\"\\N", )"));
}

}  // namespace
}  // namespace probpath::testing
