#include "io/store/packed_graph.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <string>
#include <vector>

#include "graph/graph_data.hpp"
#include "io/graph_text.hpp"
#include "io/scratch.hpp"
#include "io/store/checkpoint.hpp"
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

// Large enough that its arrays are checked in several pieces. Each node has three edges out and three in.
class PackedRing : public ::testing::Test {
 protected:
  static constexpr std::uint32_t kNodes = 5000;

  PackedRing() {
    std::vector<std::uint32_t> sources;
    std::vector<std::uint32_t> targets;
    for (std::uint32_t edge = 0; edge < 3 * kNodes; ++edge) {
      sources.push_back(edge / 3);
      targets.push_back((edge / 3 + 1 + edge % 3) % kNodes);
    }
    const std::vector<double> probabilities(sources.size(), 0.5);
    OutputFile file(scratch_.path("g"));
    write_packed_graph(Graph::from_arrays({.sources = sources, .targets = targets, .probabilities = probabilities}),
                       file);
    file.commit();
    bytes_ = scratch_.read("g");
  }

  template <class T>
  T at(const std::string& array, std::size_t index) const {
    T value;
    std::memcpy(&value, &bytes_[place_of(array) + index * sizeof value], sizeof value);
    return value;
  }

  // What is said of the file with that one value, under a good checksum or the old one.
  template <class T>
  std::string verdict(const std::string& array, std::size_t index, T value, bool mends_checksum = true) {
    std::string changed = bytes_;
    std::memcpy(&changed[place_of(array) + index * sizeof value], &value, sizeof value);
    const std::size_t body = changed.size() - sizeof(std::uint64_t);
    const std::uint64_t checksum = hash_bytes(std::as_bytes(std::span(changed).first(body)));
    if (mends_checksum) std::memcpy(&changed[body], &checksum, sizeof checksum);
    try {
      open_packed_graph(scratch_.write("g", changed));
      return "accepted";
    } catch (const InputError& error) {
      return error.what();
    }
  }

 private:
  std::size_t place_of(const std::string& array) const {
    constexpr std::size_t kOffsetInEntry = 48;
    std::uint64_t offset = 0;
    std::memcpy(&offset, &bytes_[bytes_.find(array + '\0') + kOffsetInEntry], sizeof offset);
    return offset;
  }

  Scratch scratch_;
  std::string bytes_;
};

TEST_F(PackedRing, EachFaultIsFoundAtTheSeamsOfPiecesToo) {
  const std::string heads = "heads 0 backward";
  for (const std::size_t index : {1U, 2047U, 2048U, 2050U, 3 * 2048U - 1, 3 * 2048U + 1, 3 * kNodes - 1}) {
    SCOPED_TRACE(index);
    for (const std::uint32_t node : {kNodes, 0x80000000U, 0xFFFFFFFFU}) {
      EXPECT_THAT(verdict("sources", index, node), HasSubstr("its edges make"));
      EXPECT_THAT(verdict("targets", index, node), HasSubstr("its edges make"));
      EXPECT_THAT(verdict(heads, index, node), HasSubstr("its arcs make"));
    }
    // No index is the first of its row.
    EXPECT_THAT(verdict("targets", index, at<std::uint32_t>("targets", index - 1)), HasSubstr("its edges make"));
    EXPECT_THAT(verdict(heads, index - 1, at<std::uint32_t>(heads, index) + 1), HasSubstr("its arcs make"));
    EXPECT_THAT(verdict("edges 0 backward", index, 3 * kNodes), HasSubstr("its arcs make"));
    EXPECT_THAT(verdict("index", index, kNodes), HasSubstr("its node look-ups make"));
    for (const double wrong : {-1e-300, std::nextafter(1.0, 2.0), std::nan("")}) {
      EXPECT_THAT(verdict("probabilities", index, wrong), HasSubstr("its probabilities make"));
    }
    for (const double right : {-0.0, 1.0}) EXPECT_EQ(verdict("probabilities", index, right), "accepted");
    EXPECT_THAT(verdict("probabilities", index, 0.25, false), HasSubstr("checksum"));
    EXPECT_THAT(verdict("sources", index, kNodes, false), HasSubstr("checksum"));
  }
  for (const std::size_t node : {1U, 2048U, 2049U, kNodes - 1}) {
    EXPECT_THAT(verdict("offsets 0 forward", node, 3 * kNodes + 1), HasSubstr("its arcs make")) << node;
  }
}

}  // namespace
}  // namespace probpath::testing
