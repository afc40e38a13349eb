// A graph builds its adjacency lists on first use, so the threads start together on one that is fresh.
#include <gtest/gtest.h>

#include <future>
#include <latch>

#include "probpath/classifier.hpp"
#include "probpath/gradient.hpp"
#include "probpath/query.hpp"

namespace probpath {
namespace {

constexpr int kThreads = 8;

// `answer` is given an object from `make`, and a thread's number.
template <class Make, class Answer>
void expect_as_if_alone(const Make& make, const Answer& answer) {
  for (int round = 0; round < 3; ++round) {
    const auto shared = make();
    std::latch start(kThreads);
    std::vector<std::future<decltype(answer(shared, 0))>> answers(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
      answers[thread] = std::async(std::launch::async, [&, thread] {
        start.arrive_and_wait();
        return answer(shared, thread);
      });
    }
    for (int thread = 0; thread < kThreads; ++thread) EXPECT_EQ(answers[thread].get(), answer(make(), thread));
  }
}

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

TEST(ManyThreads, PredictWithOneModel) {
  const auto load = [] { return Classifier::load(PROBPATH_SOURCE_DIR "/tests/classify/version1.bins.model"); };
  expect_as_if_alone(load, [](const Classifier& model, int thread) {
    const Pair pair{model.graph().find(thread % 2 == 0 ? "ann" : "cy", "source"), model.graph().find("big", "target")};
    std::vector<double> numbers = model.predict({&pair, 1}).probabilities;
    for (const RankedPair& ranked : model.top({&pair.source, 1}, 3)) numbers.push_back(ranked.score);
    return numbers;
  });
}

}  // namespace
}  // namespace probpath
