#include "probpath/learn.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <numeric>
#include <random>

#include "io/scratch.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using testing::Scratch;
using ::testing::StartsWith;

auto refused_with(const std::string& text) { return ::testing::ThrowsMessage<InputError>(HasSubstr(text)); }

std::vector<double> probabilities_of(const Graph& graph, std::string_view label) {
  std::vector<double> found;
  for (std::size_t index = 0; index < graph.edge_count(); ++index) {
    if (graph.edge(index).label == label) found.push_back(graph.edge(index).probability);
  }
  return found;
}

std::vector<double> curve(std::span<const CurvePoint> curves, std::string_view metric) {
  std::vector<double> values;
  for (const CurvePoint& point : curves) {
    if (point.metric == metric) values.push_back(point.value);
  }
  return values;
}

// Two routes from s to t, by way of a and of b. No example is about the edge from x to y.
class Diamond : public ::testing::Test {
 protected:
  static constexpr double kSa = 0.9, kSb = 0.3, kAt = 0.6, kBt = 0.75;

  Pair pair(const char* source, const char* target) const { return {graph.find(source), graph.find(target)}; }

  Graph graph = Graph::from_edges(std::vector<Edge>{{{"a"}, "e", {"t"}, 0.5},
                                                    {{"b"}, "e", {"t"}, 1},
                                                    {{"s"}, "e", {"a"}, 0},
                                                    {{"s"}, "e", {"b"}, 0.5},
                                                    {{"x"}, "e", {"y"}, 1},
                                                    {{"x"}, "far", {"y"}, 0.123}});
  Pattern pattern{"e+"};
  // The edge from b to t is seen only through the pair (s, t).
  WantedPairs examples{{pair("s", "a"), pair("s", "b"), pair("a", "t"), pair("s", "t")},
                       {kSa, kSb, kAt, 1 - (1 - kSa * kAt) * (1 - kSb * kBt)}};
};

TEST_F(Diamond, BothLossesRecoverPlantedProbabilitiesEvenFromZeroAndOne) {
  for (const Loss loss : {Loss::squared, Loss::log}) {
    const Graph learned = learn(graph, pattern, examples, {}, {.loss = loss, .rate = 0.7, .epochs = 1500}).result;
    EXPECT_THAT(probabilities_of(learned, "e"), Pointwise(DoubleNear(0.03), {kAt, kBt, kSa, kSb, 1.0}));
    EXPECT_EQ(probabilities_of(learned, "e").back(), 1);
    EXPECT_THAT(probabilities_of(learned, "far"), ElementsAre(0.123));
  }
}

TEST_F(Diamond, RecoversThemFromOutcomesOfZeroAndOne) {
  std::mt19937 random(3);
  const auto toss = [&](double probability) { return static_cast<double>(random()) < probability * 0x1p32; };
  WantedPairs outcomes;
  for (int world = 0; world < 4000; ++world) {
    const bool sa = toss(kSa), sb = toss(kSb), at = toss(kAt), bt = toss(kBt);
    outcomes.pairs.insert(outcomes.pairs.end(), examples.pairs.begin(), examples.pairs.end());
    for (const bool joined : {sa, sb, at, (sa && at) || (sb && bt)}) outcomes.probabilities.push_back(joined ? 1 : 0);
  }
  const Graph learned =
      learn(graph, pattern, outcomes, {}, {.start = {{0.5, 0.5}}, .loss = Loss::log, .rate = 0.3}).result;
  // A share of 4,000 tosses errs by up to 0.008; the edge from b to t moves its pair by only 0.14 for each unit.
  const std::vector<double> found = probabilities_of(learned, "e");
  EXPECT_THAT(found, ElementsAre(DoubleNear(kAt, 0.03), DoubleNear(kBt, 0.2), DoubleNear(kSa, 0.03),
                                 DoubleNear(kSb, 0.03), 0.5));
}

TEST_F(Diamond, TiedEdgesShareOneProbability) {
  const double tied = 0.7;
  const WantedPairs one{{pair("s", "t")}, {1 - std::pow(1 - tied * tied, 2)}};
  const Graph learned = learn(graph, pattern, one, {}, {.tied = true, .rate = 0.3, .epochs = 200}).result;
  const std::vector<double> found = probabilities_of(learned, "e");
  EXPECT_NEAR(found[0], tied, 0.01);
  EXPECT_THAT(found, Each(found[0]));
}

// One edge and exact worlds: P = p, so each step can be followed by hand.
TEST_F(Diamond, StepsAreThoseOfAdaGrad) {
  const auto sigmoid = [](double weight) { return 1 / (1 + std::exp(-weight)); };
  double weight = 0;
  double squares = 0;
  std::vector<double> losses;
  for (int step = 0; step < 4; ++step) {
    const double p = sigmoid(weight);
    const double slope = (p - 0.9) * p * (1 - p);
    squares += slope * slope;
    weight -= 0.5 * slope / std::sqrt(squares);
    losses.push_back((p - 0.9) * (p - 0.9) / 2);
  }
  const auto [learned, curves] = learn(graph, pattern, {{pair("a", "t")}, {0.9}}, {}, {.rate = 0.5, .epochs = 4});
  EXPECT_NEAR(learned.edge(0).probability, sigmoid(weight), 1e-3);
  EXPECT_THAT(curve(curves, "training_loss"), Pointwise(DoubleNear(1e-3), losses));
  EXPECT_NEAR(curve(curves, "progressive_loss").at(1), (losses[0] + losses[1]) / 2, 1e-3);
}

TEST_F(Diamond, EarlyStoppingKeepsTheBestEpoch) {
  // Training pulls the edge from 0.5 past what validation wants.
  const WantedPairs training{{pair("a", "t")}, {1}};
  const WantedPairs validation{{pair("a", "t")}, {0.65}};
  const auto [stopped, curves] =
      learn(graph, pattern, training, validation, {.rate = 0.2, .epochs = 99, .patience = 2});
  const std::vector<double> losses = curve(curves, "validation_loss");
  const auto best = static_cast<std::uint32_t>(std::ranges::min_element(losses) - losses.begin());
  EXPECT_GT(best, 1U);
  EXPECT_EQ(losses.size(), best + 3);
  EXPECT_EQ(probabilities_of(stopped, "e"),
            probabilities_of(learn(graph, pattern, training, {}, {.rate = 0.2, .epochs = best}).result, "e"));
}

TEST_F(Diamond, NoRateMakesAProbabilityThatIsNotANumber) {
  for (const Loss loss : {Loss::squared, Loss::log}) {
    for (const double rate : {std::numeric_limits<double>::max(), std::numeric_limits<double>::denorm_min()}) {
      const auto [learned, curves] = learn(graph, pattern, examples, examples, {.loss = loss, .rate = rate});
      for (const double probability : learned.probabilities()) EXPECT_TRUE(probability >= 0 && probability <= 1);
      for (const CurvePoint& point : curves) EXPECT_TRUE(std::isfinite(point.value));
    }
  }
}

TEST_F(Diamond, WarnsOfALabelThatGetsNoGradient) {
  std::vector<std::string> warnings;
  const auto collect = [&](std::string_view note) {
    if (note.starts_with("warning")) warnings.emplace_back(note);
  };
  learn(graph, pattern, examples, {}, {.labels = {"far", "e"}}, {.on_note = collect});
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("'far'")));
}

TEST_F(Diamond, ConnectionsAddWhatIsMissingAndOnlyLearnedEdgesGetARandomStart) {
  LearnOptions options{.connections = {{"far", "", ""}}, .epochs = 0};
  const std::vector<double> far = probabilities_of(learn(graph, pattern, examples, {}, options).result, "far");
  EXPECT_EQ(far.size(), 6U * 6);
  EXPECT_THAT(far, Contains(0.1).Times(35));
  EXPECT_THAT(far, Contains(0.123));

  options.labels = {"far"};
  options.start = {0.2, 0.4};
  const Graph started = learn(graph, pattern, examples, {}, options).result;
  EXPECT_EQ(probabilities_of(started, "e"), probabilities_of(graph, "e"));
  const auto [low, high] = std::ranges::minmax(probabilities_of(started, "far"));
  EXPECT_THAT((std::vector{low, high}), ElementsAre(DoubleNear(0.22, 0.02), DoubleNear(0.38, 0.02)));
}

TEST_F(Diamond, RefusesWhatMakesNoSense) {
  const auto learning = [&](const LearnOptions& options) {
    return [=, this] { learn(graph, pattern, examples, {}, options); };
  };
  for (const double rate : {0.0, -1.0, std::nan(""), HUGE_VAL})
    EXPECT_THAT(learning({.rate = rate}), refused_with("rate"));
  EXPECT_THAT(learning({.labels = {"fat"}}), refused_with("did you mean 'far'"));
  EXPECT_THAT(learning({.connections = {{"new", "", "word"}}}), refused_with("'word'"));
  EXPECT_THAT(learning({.start = {{0.6, 0.4}}}), refused_with("range"));
  EXPECT_THAT(learning({.patience = 1}), refused_with("`validation`"));
  EXPECT_THAT([&] { learn(graph, pattern, {}); }, refused_with("no examples"));
  EXPECT_THAT([&] { learn(graph, pattern, {examples.pairs, {0, 0, 0, 2}}); }, refused_with("from 0 to 1"));
  EXPECT_THAT([&] { learn(graph, pattern, {{{NodeId{0}, NodeId{6}}}, {1}}); }, refused_with("not of this graph"));
  EXPECT_THAT([&] { learn(graph.with_probabilities(std::vector(6, 1.0)), pattern, examples); },
              refused_with("`learn`"));
}

// Asks for one path probability from end to end.
struct Chain {
  std::size_t edges;
  double start;
  double wanted;

  Learned<Graph> learned(const LearnOptions& options = {}, const Execution& execution = {}) const {
    std::vector<std::string> names(edges + 1);
    for (std::size_t node = 0; node <= edges; ++node) names[node] = std::to_string(node);
    std::vector<Edge> links;
    links.reserve(edges);
    for (std::size_t node = 0; node < edges; ++node) links.push_back({{names[node]}, "e", {names[node + 1]}, start});
    const Graph graph = Graph::from_edges(links);
    return learn(graph, Pattern("e+"), {{{graph.find("0"), graph.find(names.back())}}, {wanted}}, {}, options,
                 execution);
  }
};

double product(const Graph& graph) {
  return std::accumulate(graph.probabilities().begin(), graph.probabilities().end(), 1.0, std::multiplies());
}

TEST(Converging, ChainsArriveWithNoSettingsHoweverFlatTheirStart) {
  for (const Chain chain : {Chain{1, 0.5, 0.9},
                            {1, 0.5, 1},
                            {6, 0.1, 0.9},
                            {5, 0.01, 0.9},
                            {5, 0.01, 0.04},
                            {200, 0.01, 0.9},
                            {3, 1e-7, 0.7},
                            {4, 0.9999999, 0.1}}) {
    for (const LearnOptions& options : {LearnOptions{}, {.tied = true}, {.loss = Loss::log}}) {
      const auto [learned, curves] = chain.learned(options);
      EXPECT_NEAR(product(learned), chain.wanted, 0.02) << chain.edges << " edges from " << chain.start;
      EXPECT_THAT(curve(curves, "converged"), ElementsAre(1));
    }
  }
}

TEST_F(Diamond, ArrivesWithNoSettings) {
  const std::vector<double> found = probabilities_of(learn(graph, pattern, examples).result, "e");
  EXPECT_THAT((std::vector{found[2], found[3], found[0], 1 - (1 - found[2] * found[0]) * (1 - found[3] * found[1])}),
              Pointwise(DoubleNear(0.02), examples.probabilities));
}

TEST_F(Diamond, SettlesWhereNothingFitsAndSaysHowFarOffItIs) {
  std::string last;
  const WantedPairs torn{{pair("a", "t"), pair("a", "t"), pair("t", "s")}, {0.2, 0.6, 0.7}};
  const auto [learned, curves] =
      learn(graph, pattern, torn, {}, {}, {.on_note = [&](std::string_view note) { last = note; }});
  EXPECT_NEAR(learned.edge(0).probability, 0.4, 0.05);
  EXPECT_THAT(last, AllOf(StartsWith("warning: the loss has settled"),
                          HasSubstr("0.700 at most, from 't' to 's', where no world has a path")));
}

TEST_F(Diamond, StopsByItselfOnHeldOutLoss) {
  const auto [stopped, curves] = learn(graph, pattern, {{pair("a", "t")}, {1}}, {{pair("a", "t")}, {0.85}});
  EXPECT_NEAR(stopped.edge(0).probability, 0.85, 0.03);
  EXPECT_LT(curve(curves, "training_loss").size(), 64);
}

TEST(Converging, GivenEpochsAreRunAndAShortfallIsTold) {
  std::string last;
  const Execution listening{.on_note = [&](std::string_view note) { last = note; }};
  const auto [learned, curves] = Chain{1, 0.5, 0.9}.learned({.rate = 0.1, .epochs = 10}, listening);
  EXPECT_NEAR(product(learned), 0.614, 0.001);
  EXPECT_THAT(curve(curves, "converged"), ElementsAre(0));
  EXPECT_THAT(last, AllOf(StartsWith("warning: not converged after 10 epochs"), HasSubstr("0.286 at most")));
  const auto [fitted, all] = Chain{6, 0.1, 0.9}.learned({.epochs = 200});
  EXPECT_NEAR(product(fitted), 0.9, 0.02);
  EXPECT_EQ(curve(all, "training_loss").size(), 200);
}

TEST(Converging, AnEdgeThatNoWorldLacksStillMoves) {
  const Graph graph = Graph::from_edges(std::vector<Edge>{{{"a"}, "e", {"b"}, 0.5}, {{"b"}, "e", {"c"}, 0.99999}});
  const WantedPairs examples{{{graph.find("a"), graph.find("b")}, {graph.find("a"), graph.find("c")}}, {0.9, 0.02}};
  const Graph learned = learn(graph, Pattern("e+"), examples).result;
  EXPECT_THAT((std::vector{learned.edge(0).probability, product(learned)}),
              Pointwise(DoubleNear(0.02), examples.probabilities));
}

TEST(Converging, StallingAtATinyRateIsNot) {
  EXPECT_THAT(curve(Chain{1, 0.5, 0.9}.learned({.rate = 0.001}).curves, "converged"), ElementsAre(0));
}

TEST(Converging, AnInterruptedRunEndsAtTheSameEpoch) {
  struct Stop {};
  const Scratch scratch;
  const Chain chain{5, 0.01, 0.9};
  const LearnOptions options{.checkpoint = scratch.path("checkpoint"), .resume = true};
  const auto stop = [](double share) {
    if (share > 0.9) throw Stop{};
  };
  EXPECT_THROW(chain.learned(options, {.on_progress = stop}), Stop);
  ASSERT_TRUE(std::filesystem::exists(options.checkpoint));
  const auto [resumed, resumed_curves] = chain.learned(options);
  const auto [unbroken, curves] = chain.learned();
  EXPECT_EQ(probabilities_of(resumed, "e"), probabilities_of(unbroken, "e"));
  EXPECT_EQ(curve(resumed_curves, "training_loss"), curve(curves, "training_loss"));
}

// Films of one genre get the same stars from a user. Similarities by Jaccard's index know nothing of genres.
class Ratings : public ::testing::Test {
 protected:
  static constexpr std::uint32_t kUsers = 90, kFilms = 12;

  Ratings() {
    for (std::uint32_t node = 0; node < kUsers; ++node) training.names.push_back(std::to_string(node));
    held_out = training;
    std::mt19937 random(5);
    for (std::uint32_t user = 0; user < kUsers; ++user) {
      for (std::uint32_t film = 0; film < kFilms; ++film) {
        (random() % 5 == 0 ? held_out : training).rows.push_back({user, film, (user + film) % 3});
      }
    }
    link_options.validation = held_out;
  }

  // The model's bytes, and the curves.
  std::string outcome(const Execution& execution = {}) const {
    const auto [classifier, curves] = learn(training, pattern, link_options, options, execution);
    classifier.save(scratch.path("model"));
    std::string all = scratch.read("model");
    for (const CurvePoint& point : curves) {
      all += std::to_string(point.epoch) + std::to_string(point.examples) + point.metric;
      all.append(reinterpret_cast<const char*>(&point.value), sizeof(point.value));
    }
    return all;
  }

  Scratch scratch;
  Links training{.classes = {"1", "2", "3"}, .class_values = {1, 2, 3}};
  Links held_out;
  Pattern pattern{"$class sim_target"};
  LinkOptions link_options{.bipartite = true, .target_similarity = Similarity::jaccard};
  LearnOptions options{.start = {{0.4, 0.6}}, .rate = 0.3, .epochs = 4};
};

TEST_F(Ratings, LearnsWhichFilmsAreAlikeAndTheCurvesAgreeWithEvaluate) {
  const auto [classifier, curves] = learn(training, pattern, link_options, options);
  const Graph& graph = classifier.graph();
  for (std::size_t index = 0; index < graph.edge_count(); ++index) {
    const Edge edge = graph.edge(index);
    if (edge.label != "sim_target") continue;
    const bool alike = std::stoi(std::string(edge.source.name)) % 3 == std::stoi(std::string(edge.target.name)) % 3;
    EXPECT_EQ(edge.probability > 0.5, alike);
  }
  EXPECT_THAT(probabilities_of(graph, "2"), Each(1.0));
  const std::vector<double> accuracy = curve(curves, "validation_accuracy");
  ASSERT_EQ(accuracy.size(), 5U);
  EXPECT_LT(accuracy.front(), 0.5);
  EXPECT_GT(accuracy.back(), 0.95);
  classifier.save(scratch.path("model"));
  const Scores scores = Classifier::load(scratch.path("model")).evaluate(held_out);
  EXPECT_EQ(scores.accuracy, accuracy.back());
  EXPECT_EQ(scores.auc_pr, curve(curves, "validation_auc_pr").back());
}

TEST_F(Ratings, ConvergesEvenFromEdgesThatNextToNoWorldHoldsOrLacks) {
  link_options.validation.reset();
  for (const double start : {0.5, 1e-4, 1e-8, 0.99999}) {
    const auto [classifier, curves] = learn(training, pattern, link_options, {.start = {{start, start}}});
    EXPECT_GT(classifier.evaluate(held_out).accuracy, 0.95) << start;
  }
}

// Were its edge seen, `$class` would join each training pair for certain.
TEST_F(Ratings, ALinkDoesNotPredictItself) {
  const std::vector<double> plain = curve(learn(training, pattern, link_options, options).curves, "training_loss");
  const auto [classifier, curves] = learn(training, Pattern("$class sim_target?"), link_options, options);
  EXPECT_THAT(curve(curves, "training_loss"), Pointwise(DoubleNear(1e-12), plain));
}

TEST_F(Ratings, TiesGoToTheCommonerClass) {
  std::erase_if(training.rows, [](const Link& link) { return link.class_index != 1 && link.source > 40; });
  options = {.labels = {"sim_target"}, .start = {{1, 1}}, .epochs = 0};
  const Classifier classifier = learn(training, pattern, link_options, options).result;
  const NodeId film = classifier.graph().find("0", "target");
  // Every class has a certain path for the first pair, and none has any for the second.
  const Predictions predictions =
      classifier.predict(std::vector<Pair>{{classifier.graph().find("0", "source"), film}, {kUnknownNode, film}});
  EXPECT_THAT(predictions.classes, ElementsAre(1, 1));
  EXPECT_THAT(std::span(predictions.probabilities).first(3), Each(DoubleNear(1.0 / 3, 1e-3)));
  const auto twos = static_cast<double>(std::ranges::count(training.rows, 1, &Link::class_index));
  EXPECT_DOUBLE_EQ(predictions.probabilities[4], twos / static_cast<double>(training.rows.size()));
}

TEST_F(Ratings, TheResultIsTheSameForAnyRowOrderAndThreadCount) {
  const std::string first = outcome({.threads = 1});
  std::shuffle(training.rows.begin(), training.rows.end(), std::mt19937(1));
  std::shuffle(held_out.rows.begin(), held_out.rows.end(), std::mt19937(1));
  link_options.validation = held_out;
  EXPECT_TRUE(outcome({.threads = 2}) == first);
  options.query.seed = 1;
  EXPECT_FALSE(outcome() == first);
}

TEST_F(Ratings, AnInterruptedRunResumesToTheSameBytes) {
  struct Stop {};
  options.patience = 2;
  const std::string unbroken = outcome();
  options.checkpoint = scratch.path("checkpoint");
  options.resume = true;
  const auto stop_in_third_epoch = [](double share) {
    if (share > 0.6) throw Stop{};
  };
  EXPECT_THROW(outcome({.threads = 2, .on_progress = stop_in_third_epoch}), Stop);
  const std::string saved = scratch.read("checkpoint");

  const auto learning = [&] { outcome(); };
  options.rate = 0.6;
  EXPECT_THAT(learning, refused_with("other options"));
  options.rate = 0.3;
  training.rows.push_back(training.rows[0]);
  EXPECT_THAT(learning, refused_with("other examples"));
  training.rows.pop_back();
  options.epochs = 1;
  EXPECT_THAT(learning, refused_with("already done 2 epochs"));
  options.epochs = 4;
  scratch.write("checkpoint", saved.substr(0, saved.size() - 1));
  EXPECT_THAT(learning, refused_with("damaged"));

  scratch.write("checkpoint", saved);
  double first_share = 1;
  EXPECT_TRUE(outcome({.threads = 1,
                       .on_progress = [&](double share) { first_share = std::min(first_share, share); }}) == unbroken);
  EXPECT_GT(first_share, 0.5);
}

TEST(Learn, ImprovesOnAMovieLensFold) {
  const std::string folder = PROBPATH_SHARED_DIR "/data/ml-100k/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "MovieLens 100K is not in " << folder;
  const auto [classifier, curves] =
      learn(read_links(folder + "u2.base"), Pattern("$class sim_target{1,2}"),
            {.bipartite = true, .validation = read_links(folder + "u2.test")}, {.start = {{0.5, 0.5}}, .epochs = 1});
  const std::vector<double> errors = curve(curves, "validation_mae");
  EXPECT_LT(errors.at(1), errors.at(0));
}

}  // namespace
}  // namespace probpath
