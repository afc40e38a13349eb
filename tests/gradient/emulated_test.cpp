// The GPU's driver and kernels, on the emulator.
#include <set>

#include "gradient/cases.hpp"
#include "probpath/error.hpp"

namespace probpath::gradient_test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(EmulatedGradient, GivesTheCpusBits) {
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    const Case asked = oracle::random_case(seed);
    const GradientOptions options{.estimator = seed % 4 == 0 ? Estimator::difference : Estimator::pivotal,
                                  .labels = seed % 3 == 0 ? std::vector<std::string>{"a"} : std::vector<std::string>{}};
    const gpu::Tuning tuning{.mask_table = seed % 2 == 0 ? gpu::Choice::always : gpu::Choice::never};
    ASSERT_EQ(answers(asked, {options, {.make_backends = {emulated({}, tuning)}}}), answers(asked, {options}))
        << oracle::describe(asked);
  }
}

TEST(EmulatedGradient, GivesTheCpusErrorsAndRows) {
  const Case asked = crowded_case(7);
  const Pattern pattern(".{1,3}");
  std::vector<Question> questions(asked.pairs.size());
  std::ranges::transform(asked.pairs, questions.begin(), [](Pair pair) { return Question{pair}; });
  std::vector<std::uint32_t> all(questions.size());
  std::iota(all.begin(), all.end(), 0);
  const auto on = [&](const DifferentiatorSettings& settings) {
    return Differentiator(asked.graph, {&pattern, 1}, questions, {.errors = true, .by_pair = true}, {.device = "cpu"},
                          settings)
        .gradient(all, std::vector(all.size(), -1.5), By::probability, 0);
  };
  const Gradients expected = on({});
  const Gradients found = on({.make_backends = {emulated(), emulated()}});
  EXPECT_GT(std::ranges::count_if(expected.errors, [](double error) { return error > 0; }), 10);
  EXPECT_EQ(found.starts, expected.starts);
  EXPECT_EQ(found.errors, expected.errors);
}

TEST(EmulatedGradient, SplitsWhatDoesNotFitAndSharesAmongDevices) {
  const Case asked = hub_case({"c b{1,2}", "a+", "a ^a a ^a"}, {.worlds = 2100}, 8);
  const Answers expected = answers(asked);
  std::set<gpu::Route> routes;
  const gpu::Tuning tuning{.on_route = [&](gpu::Route route) { routes.insert(route); }};
  EXPECT_EQ(answers(asked, {{}, {.repeats = 2, .make_backends = {emulated({.budget = 300'000}, tuning)}}}), expected);
  EXPECT_TRUE(routes.contains(gpu::Route::split_batch));
  EXPECT_EQ(answers(asked, {{}, {.make_backends = {emulated(), emulated()}}}), expected);
  EXPECT_THAT([&] { answers(asked, {{}, {.make_backends = {emulated({.budget = 30'000})}}}); },
              ThrowsMessage<LimitError>(HasSubstr("`device=cpu")));
}

TEST(EmulatedGradient, AFaultIsNeverAWrongNumber) {
  const Case asked = hub_case({"c b{1,2}"}, {}, 20);
  const Answers expected = answers(asked);
  for (int fault = 0; fault < 24; ++fault) {
    int calls = 0;
    const auto fails = [&] { return calls++ == fault; };
    EXPECT_EQ(answers(asked, {{}, {.make_backends = {emulated({.refuses_allocation = fails})}}}), expected);
    EXPECT_GT(std::exchange(calls, 0), fault);
    EXPECT_THROW(answers(asked, {{}, {.make_backends = {emulated({.fails_call = fails})}}}), Error);
  }
}

}  // namespace
}  // namespace probpath::gradient_test
