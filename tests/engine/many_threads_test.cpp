#include "support/many_threads.hpp"

#include "probpath/gradient.hpp"
#include "probpath/query.hpp"

namespace probpath::testing {
namespace {

Graph ring() {
  constexpr std::uint32_t kNodes = 200;
  std::vector<std::uint32_t> sources;
  std::vector<std::uint32_t> targets;
  std::vector<std::uint32_t> labels;
  for (std::uint32_t edge = 0; edge < 4 * kNodes; ++edge) {
    sources.push_back(edge / 4);
    targets.push_back((edge / 4 + 1 + edge % 4) % kNodes);
    labels.push_back(edge % 2);
  }
  return Graph::from_arrays({.sources = sources,
                             .targets = targets,
                             .probabilities = std::vector(sources.size(), 0.6),
                             .labels = labels,
                             .label_names = std::vector<std::string>{"a", "b"}});
}

TEST(ManyThreads, QueryOneGraph) {
  const std::vector<Pattern> patterns{Pattern("(a|b){1,3}"), Pattern(".+"), Pattern("a ^b a b?"), Pattern("b ^a|a b")};
  expect_as_if_alone(ring, [&](const Graph& graph, int thread) {
    std::vector<Pair> pairs;
    for (int step = 1; step < 8; ++step) pairs.push_back({graph.find("10"), graph.find(std::to_string(10 + step))});
    const Execution execution{.threads = 1U + thread % 2};
    const QueryOptions options{.seed = static_cast<std::uint64_t>(thread)};
    std::vector<double> numbers;
    for (const float feature : features(graph, patterns, pairs, options, execution)) numbers.push_back(feature);
    for (const EdgeGradient& edge : gradient(graph, patterns[0], pairs, {}, {options}, execution)) {
      numbers.push_back(edge.value);
    }
    EXPECT_GT(numbers.size(), patterns.size() * pairs.size());
    return numbers;
  });
}

}  // namespace
}  // namespace probpath::testing
