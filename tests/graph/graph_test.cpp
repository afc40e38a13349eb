#include "probpath/graph.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>
#include <tuple>

#include "graph/graph_builder.hpp"
#include "graph/graph_data.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

Graph make(const std::vector<Edge>& edges, Duplicates duplicates = Duplicates::error) {
  return Graph::from_edges(edges, duplicates);
}

const Topology& topology_of(const Graph& graph) { return *GraphData::of(graph).topology; }

std::uint64_t identity_of(const Edge& edge) { return topology_of(make({edge})).identities[0]; }

// Numbered edges with repeats, self-loops and a hub; the last of three labels is undirected.
Graph random_graph(std::uint32_t nodes, std::size_t edges) {
  std::mt19937 random(nodes);
  GraphBuilder builder;
  const auto any_node = [&] {
    return builder.add_node(builder.add_type(""), std::to_string(random() % 8 == 0 ? 3 : random() % nodes));
  };
  for (std::size_t edge = 0; edge < edges; ++edge) {
    const auto source = any_node();
    builder.add_edge(source, builder.add_label(std::string(1, "abc"[edge % 3])), any_node(), 0.5, edge % 3 == 2);
  }
  return std::move(builder).build(Duplicates::error).graph;
}

TEST(Graph, NumbersNodesInTheByteOrderOfTypeAndName) {
  std::mt19937 random(1);
  const std::vector<std::string> pieces{"a", "b", "7", {'\0'}, "\xC3\xA9", "http://example.org/"};
  const std::vector<std::string> types{"user", "", "film"};
  std::set<std::pair<std::string, std::string>> expected;
  GraphBuilder builder;
  for (int node = 0; node < 20000; ++node) {
    std::string name;
    for (auto left = 1 + random() % 9; left > 0; --left) name += pieces[random() % pieces.size()];
    const std::string& type = types[random() % types.size()];
    builder.add_node(builder.add_type(type), name);
    expected.emplace(type, name);
  }
  builder.add_type("a type without nodes");
  const Graph graph = std::move(builder).build(Duplicates::error).graph;

  ASSERT_EQ(graph.node_count(), expected.size());
  std::uint32_t id = 0;
  for (const auto& [type, name] : expected) {
    ASSERT_EQ(graph.node(NodeId{id}).name, name);
    ASSERT_EQ(graph.node(NodeId{id}).type, type);
    ASSERT_EQ(graph.find(name, type), NodeId{id++});
  }
  EXPECT_EQ(graph.find("c"), kUnknownNode);
  EXPECT_EQ(graph.find("a", "actor"), kUnknownNode);
}

TEST(Graph, SortsManyEdgesAndKeepsTheLastOfEach) {
  constexpr std::size_t kRows = 100'000;
  std::mt19937 random(2);
  const std::vector<std::string> label_names{"z", "unused", "a"};
  std::vector<std::uint32_t> sources;
  std::vector<std::uint32_t> targets;
  std::vector<std::uint32_t> labels;
  std::vector<double> probabilities;
  std::map<std::string, double> expected;
  for (std::size_t row = 0; row < kRows; ++row) {
    sources.push_back(row % 4 == 0 ? 5 : random() % 3000);
    targets.push_back(row % 100 == 0 ? 4'000'000'000U : random() % 500);
    labels.push_back(random() % 10 == 0 ? 2 : 0);
    probabilities.push_back(static_cast<double>(row) / kRows);
    expected[label_names[labels[row]] + " " + std::to_string(sources[row]) + " " + std::to_string(targets[row])] =
        probabilities[row];
  }
  const Graph graph = Graph::from_arrays({sources, targets, probabilities, labels, label_names}, Duplicates::last);

  EXPECT_THAT(std::vector(graph.labels().begin(), graph.labels().end()), ElementsAre("a", "unused", "z"));
  ASSERT_EQ(graph.edge_count(), expected.size());
  std::size_t index = 0;
  for (const auto& [text, probability] : expected) {
    const Edge edge = graph.edge(index++);
    ASSERT_EQ(std::string(edge.label) + " " + std::string(edge.source.name) + " " + std::string(edge.target.name),
              text);
    ASSERT_EQ(edge.probability, probability);
  }
}

TEST(Graph, MayBeEmpty) {
  const Graph graph = make({});
  EXPECT_EQ(graph.node_count(), 0U);
  EXPECT_EQ(graph.edge_count(), 0U);
  EXPECT_EQ(graph.find("u"), kUnknownNode);
  EXPECT_EQ(topology_of(graph).adjacency({})->offsets.size(), 1U);
}

TEST(Graph, RefusesBadEdges) {
  EXPECT_THAT([] { make({{{"u"}, "a", {"v"}, 1.5}}); }, ThrowsMessage<InputError>(HasSubstr("1.5")));
  EXPECT_THROW(make({{{"u"}, "a", {"v"}, std::nan("")}}), InputError);
  EXPECT_THROW(make({{{""}, "a", {"v"}}}), InputError);
  EXPECT_THROW(make({{{"u"}, "", {"v"}}}), InputError);
  const std::vector<std::uint32_t> one{0};
  const std::vector<std::uint32_t> two{0, 1};
  EXPECT_THROW(Graph::from_arrays({.sources = one, .targets = two}), InputError);
  EXPECT_THROW(Graph::from_arrays({.sources = two, .targets = two, .labels = two}), InputError);
  const Graph graph = Graph::from_arrays({.sources = one, .targets = one});
  EXPECT_THROW(graph.node(kUnknownNode), InputError);
  EXPECT_THROW(graph.edge(1), InputError);
}

TEST(Graph, TakesOtherProbabilitiesWithoutCopyingItsEdges) {
  const Graph graph = make({{{"u"}, "a", {"v"}, 0.5}, {{"u"}, "b", {"v"}, 1}});
  const Graph changed = graph.with_probabilities({1, 0.25});
  EXPECT_EQ(&topology_of(changed), &topology_of(graph));
  EXPECT_EQ(changed.edge(1).probability, 0.25);
  EXPECT_THAT(GraphData::of(graph).uncertain_edges, ElementsAre(1, 0));
  EXPECT_THAT(GraphData::of(changed).uncertain_edges, ElementsAre(0, 1));
  EXPECT_THROW(graph.with_probabilities({0.5}), InputError);
  EXPECT_THROW(graph.with_probabilities({0.5, -0.1}), InputError);
}

TEST(GraphBuilder, CopiesAnotherGraphWhole) {
  const Graph original = make({{{"1", "user"}, "r", {"1", "film"}, 0.5}, {{"2"}, "f", {"1"}, 0.25, true}});
  GraphBuilder builder;
  builder.add_graph(original);
  builder.add_graph(original);
  const auto [copy, merged] = std::move(builder).build(Duplicates::error);
  EXPECT_EQ(merged, 2U);
  EXPECT_TRUE(std::ranges::equal(topology_of(copy).identities, topology_of(original).identities));
  EXPECT_TRUE(std::ranges::equal(copy.probabilities(), original.probabilities()));
}

TEST(Repeats, AreMergedAsAsked) {
  const std::vector<Edge> edges{{{"u"}, "a", {"v"}, 0.5}, {{"u"}, "a", {"v"}, 0.5}, {{"u"}, "a", {"v"}, 0.2}};
  EXPECT_DOUBLE_EQ(make(edges, Duplicates::independent).edge(0).probability, 0.8);
  EXPECT_EQ(make(edges, Duplicates::max).edge(0).probability, 0.5);
  EXPECT_EQ(make(edges, Duplicates::last).edge(0).probability, 0.2);
  EXPECT_EQ(make({edges[0], edges[1]}).edge_count(), 1U);
  EXPECT_THROW(make(edges), InputError);
}

TEST(Repeats, OnlyAnUndirectedEdgeRepeatsItsReverse) {
  EXPECT_EQ(make({{{"u"}, "a", {"v"}, 0.5}, {{"v"}, "a", {"u"}, 0.5}}).edge_count(), 2U);
  EXPECT_EQ(make({{{"u"}, "a", {"v"}, 0.5, true}, {{"v"}, "a", {"u"}, 0.5, true}}).edge_count(), 1U);
  EXPECT_EQ(make({{{"u"}, "a", {"v"}, 0.5, true}, {{"u"}, "a", {"v"}, 0.5}}).edge_count(), 2U);
}

TEST(Repeats, IndependentOnesGiveTheSameBitsInAnyOrder) {
  std::vector<double> probabilities{0.013, 0.1, 0.37, 0.7, 0.93};
  std::set<double> results;
  do {
    std::vector<Edge> edges(probabilities.size(), {{"u"}, "a", {"v"}});
    for (std::size_t row = 0; row < edges.size(); ++row) edges[row].probability = probabilities[row];
    results.insert(make(edges, Duplicates::independent).edge(0).probability);
  } while (std::next_permutation(probabilities.begin(), probabilities.end()));
  EXPECT_EQ(results.size(), 1U);
}

TEST(Repeats, TheFirstDisagreementIsReportedWithBothPlaces) {
  GraphBuilder builder;
  const auto add = [&](const char* source, double probability, std::uint64_t line) {
    const auto type = builder.add_type("");
    builder.add_edge(builder.add_node(type, source), builder.add_label("a"), builder.add_node(type, "v"), probability,
                     false, line);
  };
  builder.start_file("old.tsv");
  add("s", 0.1, 2);
  add("t", 0.1, 5);
  add("u", 0.5, 6);
  builder.start_file("new.tsv");
  add("u", 0.5, 7);
  add("u", 0.25, 8);
  add("s", 0.2, 9);
  EXPECT_THAT([&] { std::move(builder).build(Duplicates::error); },
              ThrowsMessage<InputError>(AllOf(StartsWith("new.tsv:8: "), HasSubstr("0.25 here but 0.5 at old.tsv:6"),
                                              HasSubstr("\"u\" to \"v\""), HasSubstr("`duplicates"))));
}

// Every stored model and every published figure depends on these.
TEST(Identity, NeverChanges) {
  EXPECT_EQ(identity_of({{"u"}, "a", {"v"}}), 0x2D8EA95A82CC6DE7ULL);
  EXPECT_EQ(identity_of({{"v"}, "a", {"u"}, 0.5, true}), 0xE284B24DFD5C9EA0ULL);
  EXPECT_EQ(identity_of({{"196", "source"}, "rdf:type", {"242", "target"}}), 0x94A09CC9CB229832ULL);
}

TEST(Identity, TellsApartEdgesWhoseTextsRunTogether) {
  const std::vector<Edge> edges{{{"u"}, "a", {"v"}},      {{"v"}, "a", {"u"}},     {{"u"}, "a", {"v"}, 1, true},
                                {{"ua"}, "b", {"v"}},     {{"u"}, "ab", {"v"}},    {{"u"}, "a", {"bv"}},
                                {{"u", "t"}, "a", {"v"}}, {{"tu"}, "a", {"v"}},    {{"u"}, "a", {"u"}},
                                {{"v"}, "a", {"v"}},      {{"t", "u"}, "a", {"v"}}};
  std::set<std::uint64_t> alone;
  for (const Edge& edge : edges) alone.insert(identity_of(edge));
  EXPECT_EQ(alone.size(), edges.size());
  const Graph together = make(edges);
  EXPECT_EQ(alone, std::set(topology_of(together).identities.begin(), topology_of(together).identities.end()));
}

using Arc = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;  // Tail, head, edge.

std::vector<Arc> expected_arcs(const Topology& topology, const std::vector<Symbol>& symbols) {
  std::vector<Arc> arcs;
  for (const Symbol symbol : symbols) {
    const Layer& layer = topology.layers[symbol.layer];
    for (std::uint32_t edge = layer.first_edge; edge < layer.first_edge + layer.edge_count; ++edge) {
      const std::uint32_t source = topology.sources[edge];
      const std::uint32_t target = topology.targets[edge];
      if (!symbol.backward) arcs.emplace_back(source, target, edge);
      if (symbol.backward || (layer.undirected && source != target)) arcs.emplace_back(target, source, edge);
    }
  }
  std::sort(arcs.begin(), arcs.end());
  return arcs;
}

TEST(Adjacency, HoldsTheArcsOfItsSymbolsSortedByHead) {
  const Graph graph = random_graph(400, 1500);
  const Topology& topology = topology_of(graph);
  const std::vector<std::vector<Symbol>> choices{
      {}, {{1}}, {{1, true}}, {{2}}, {{0}, {0, true}}, {{0}, {1}, {1, true}, {2}}};
  for (const std::vector<Symbol>& symbols : choices) {
    const auto adjacency = topology.adjacency(symbols);
    std::vector<Arc> arcs;
    std::set<std::uint32_t> tails;
    for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
      EXPECT_LE(adjacency->degree(node), adjacency->degree(adjacency->busiest_node));
      for (std::uint32_t arc = adjacency->offsets[node]; arc < adjacency->offsets[node + 1]; ++arc) {
        arcs.emplace_back(node, adjacency->heads[arc], adjacency->edge(arc));
        tails.insert(node);
      }
    }
    EXPECT_TRUE(std::ranges::is_sorted(arcs, {}, [](const Arc& arc) { return std::pair(get<0>(arc), get<1>(arc)); }));
    std::sort(arcs.begin(), arcs.end());
    EXPECT_EQ(arcs, expected_arcs(topology, symbols));
    EXPECT_EQ(adjacency->tail_count, tails.size());
  }
}

TEST(Adjacency, IsBuiltOnceAndCostsWhatWasForetold) {
  const Graph graph = random_graph(50, 300);
  const Topology& topology = topology_of(graph);
  for (const std::vector<Symbol>& symbols : {std::vector<Symbol>{{1}}, std::vector<Symbol>{{0, true}, {1}}}) {
    const std::size_t foretold = topology.bytes() + topology.adjacency_bytes(symbols);
    const auto first = topology.adjacency(symbols);
    EXPECT_EQ(topology.adjacency(symbols), first);
    EXPECT_EQ(topology.bytes(), foretold);
    EXPECT_EQ(topology.adjacency_bytes(symbols), 0U);
  }
  const std::vector<Symbol> forward{{1}};
  EXPECT_EQ(topology.adjacency(forward)->heads.data(), &topology.targets[topology.layers[1].first_edge]);
}

}  // namespace
}  // namespace probpath
