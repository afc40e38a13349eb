#include "support/many_threads.hpp"

#include "probpath/classifier.hpp"

namespace probpath::testing {
namespace {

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
}  // namespace probpath::testing
