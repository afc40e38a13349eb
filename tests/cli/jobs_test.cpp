// What the command does, through the public headers alone.
#include "probpath/jobs.hpp"

#include "cli/program.hpp"
#include "probpath/error.hpp"

namespace probpath::testing {
namespace {

TEST(Settings, AreSpelledForTheCommandAndForPython) {
  const char* message = "use `paths=walk`, raise `max_steps`, add `bipartite` or give `output` `rate=0.1`";
  EXPECT_EQ(spell_settings(message, Spelling::flag),
            "use --paths walk, raise --max-steps, add --bipartite or give -o --rate 0.1");
  EXPECT_EQ(spell_settings(message, Spelling::keyword),
            "use `paths='walk'`, raise `max_steps`, add `bipartite=True` or give `file` `rate=0.1`");
}

TEST(Settings, LeaveAUsersTextAlone) {
  for (const char* message :
       {"no node '`memory`'", "no node 'a `b` c'", "a lone ` mark", "the node 'my `memory` card' is new"})
    EXPECT_EQ(spell_settings(message, Spelling::flag), message);
}

TEST(Jobs, RankTheTargetsOfASet) {
  const Graph graph =
      Graph::from_edges(std::vector<Edge>{{{"u"}, "a", {"x"}, 0.25}, {{"w"}, "a", {"y"}, 0.5}, {{"w"}, "a", {"z"}, 1}});
  const std::vector<RankedEstimate> best = top_targets(graph, Pattern("a"), {.from_set = {"u", "w"}, .top = 2});
  ASSERT_EQ(best.size(), 2);
  EXPECT_EQ(best[0].pair.target, graph.find("z"));
  EXPECT_EQ(best[1].pair.target, graph.find("y"));
  EXPECT_EQ(best[1].estimate.probability, 0.5);
}

TEST_F(Program, AJobNeedsNoCallbacks) {
  const Graph graph = read_graph(scratch.write("g", "source,target,p\na,b,0.5\n"));
  OutputFile file(scratch.path("out.csv"));
  write_features(graph, std::vector{Pattern("edge")}, {.table = scratch.write("pairs", "source,target\na,b\nb,a\n")},
                 file, {.resume = true});
  EXPECT_EQ(scratch.read("out.csv"), "source,target,edge\na,b,0.500000\nb,a,0.000000\n");
}

}  // namespace
}  // namespace probpath::testing
