#include "io/packed_graph.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "graph/graph_data.hpp"
#include "io/checkpoint.hpp"
#include "io/graph_text.hpp"
#include "io/scratch.hpp"
#include "probpath/tables.hpp"

namespace probpath::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kVersion1 = PROBPATH_SOURCE_DIR "/tests/io/version1.pack";

// What version1.pack holds.
Graph small_graph() {
  return Graph::from_edges(std::vector<Edge>{{{"a", "user"}, "likes", {"a", "film"}, 0.5},
                                             {{"b", "user"}, "likes", {"a", "film"}, 1},
                                             {{"b", "user"}, "knows", {"a", "user"}, 0.25, true},
                                             {{"b", "user"}, "knows", {"c", "user"}, 0.75, true},
                                             {{"c", "user"}, "made", {"a", "film"}, 0}});
}

// Every arc, through the arrays that the searches use.
std::string arcs_of(const Graph& graph) {
  const GraphData& data = GraphData::of(graph);
  std::string text;
  for (std::uint32_t layer = 0; layer < data.topology->layers.size(); ++layer) {
    for (const Symbol symbol : {Symbol{layer, false}, data.topology->inverse({layer, false})}) {
      const auto arcs = data.topology->adjacency({&symbol, 1});
      text += fmt::format("\n{} {}:", arcs->tail_count, arcs->busiest_node);
      for (std::uint32_t node = 0; node < graph.node_count(); ++node) {
        for (std::uint32_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; ++arc) {
          const Node head = graph.node(NodeId{arcs->heads[arc]});
          text += fmt::format(" {}>{}/{}/{}", node, static_cast<std::uint32_t>(graph.find(head.name, head.type)),
                              data.topology->identities[arcs->edge(arc)], graph.edge(arcs->edge(arc)).probability);
        }
      }
    }
  }
  return text;
}

class PackedGraph : public ::testing::Test {
 protected:
  PackedGraph() {
    OutputFile file(scratch.path("g"));
    write_packed_graph(small_graph(), file);
    file.commit();
    bytes = scratch.read("g");
  }

  Scratch scratch;
  std::string bytes;
};

TEST_F(PackedGraph, NewAndOldFilesGiveTheGraphThatWasPacked) {
  for (const std::string& path : {scratch.path("g"), std::string(kVersion1)}) {
    const Graph graph = read_graph(path);
    const Symbol likes_backward{1, true};
    EXPECT_EQ(GraphData::of(graph).topology->adjacency_bytes({&likes_backward, 1}), 0);
    EXPECT_EQ(edges_of(graph), edges_of(small_graph()));
    EXPECT_EQ(arcs_of(graph), arcs_of(small_graph()));
  }
}

TEST_F(PackedGraph, TakesMoreEdgesButNoOptions) {
  EXPECT_EQ(edges_of(read_graph(std::vector{scratch.path("g"), scratch.write("more", "x z y 1\n")})),
            edges_of(small_graph()) + " x>z>y=1");
  EXPECT_THAT(message_of<InputError>([&] { read_graph(scratch.path("g,undirected")); }), HasSubstr("when packing"));
  EXPECT_EQ(edges_of(read_graph(scratch.write("table", "PROBPATH b\n"))), "PROBPATH>edge>b=1");
}

TEST_F(PackedGraph, EveryFlippedByteAndTruncationIsDamage) {
  const auto message = [&](const std::string& damaged) {
    return message_of<InputError>([&] { read_graph(scratch.write("g", damaged)); });
  };
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] ^= 0x10;
    ASSERT_THAT(message(flipped), HasSubstr("damaged")) << at;
    ASSERT_THAT(message(bytes.substr(0, at)), HasSubstr(at == 0 ? "holds no rows" : "damaged")) << at;
  }
}

TEST_F(PackedGraph, NonsenseUnderAGoodChecksumIsRefusedOrHarmless) {
  const std::size_t body = bytes.size() - sizeof(std::uint64_t);
  int refused = 0;
  for (std::size_t at = 0; at < body; at += 4) {
    for (const std::uint32_t word : {0U, 5U, 0xFFFFFFFFU}) {
      std::string changed = bytes;
      std::memcpy(&changed[at], &word, sizeof word);
      const std::uint64_t checksum = hash_bytes(std::as_bytes(std::span(changed).first(body)));
      std::memcpy(&changed[body], &checksum, sizeof checksum);
      try {
        const std::string path = scratch.write("g", changed);
        const Graph graph = open_packed_graph(path);
        EXPECT_NO_THROW(edges_of(graph) + arcs_of(graph)) << at;
      } catch (const InputError& error) {
        refused += std::strstr(error.what(), "make no sense") != nullptr ? 1 : 0;
      }
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace probpath::testing
