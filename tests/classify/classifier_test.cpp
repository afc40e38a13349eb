#include "probpath/classifier.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <random>

#include "classify/features/predictor.hpp"
#include "classify/model/link_graph.hpp"
#include "classify/model/model.hpp"
#include "io/scratch.hpp"
#include "io/store/stored_file.hpp"
#include "probpath/error.hpp"
#include "probpath/output.hpp"

namespace probpath {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using testing::Scratch;

constexpr std::uint32_t kPlantedNodes = 60;

auto refused_with(const std::string& text) { return ::testing::ThrowsMessage<InputError>(HasSubstr(text)); }

using Rule = std::function<std::uint32_t(std::uint32_t, std::uint32_t)>;

// Every node has as many links of each class, so only paths can tell.
std::uint32_t by_groups(std::uint32_t source, std::uint32_t target) { return (source + target) % 3; }

struct Split {
  Links training;
  Links held_out;
};

Split make_split(const Rule& rule) {
  Links empty{.classes = {"1", "2", "3"}, .class_values = {1, 2, 3}};
  for (std::uint32_t node = 0; node < kPlantedNodes; ++node) empty.names.push_back("n" + std::to_string(node));
  Split split{empty, empty};
  std::mt19937 random(5);
  for (std::uint32_t cell = 0; cell < kPlantedNodes * kPlantedNodes; ++cell) {
    const auto draw = random() % 10;
    const Link link{cell / kPlantedNodes, cell % kPlantedNodes, rule(cell / kPlantedNodes, cell % kPlantedNodes)};
    if (draw < 4) (draw == 0 ? split.held_out : split.training).rows.push_back(link);
  }
  return split;
}

TEST(Classifier, FindsAPlantedStructure) {
  const Split split = make_split(by_groups);
  EXPECT_GT(Classifier::train(split.training, {.bipartite = true}).evaluate(split.held_out).accuracy, 0.95);
  EXPECT_GT(Classifier::train(split.training).evaluate(split.held_out).accuracy, 0.95);
}

// Were a link's class to leak into its features, the model would trust them and do far worse than chance on others.
TEST(Classifier, LearnsNothingFromNoise) {
  std::mt19937 random(9);
  const Split split = make_split([&](std::uint32_t, std::uint32_t) { return random() % 3; });
  EXPECT_NEAR(Classifier::train(split.training, {.bipartite = true}).evaluate(split.held_out).log_loss, std::log(3),
              0.06);
}

TEST(Classifier, ClassesThatAreTextHaveNoDistances) {
  Split split = make_split(by_groups);
  for (Links* links : {&split.training, &split.held_out}) {
    links->classes = {"is a", "part \"of\"", "rdf:type"};
    links->class_values.clear();
  }
  const Classifier classifier = Classifier::train(split.training);
  const Scores scores = classifier.evaluate(split.held_out);
  EXPECT_GT(scores.accuracy, 0.95);
  EXPECT_EQ(scores.mae, std::nullopt);
  EXPECT_THAT([&] { classifier.optimizing(Optimize::mae); }, refused_with("`optimize=accuracy`"));
  EXPECT_THAT([&] { Classifier::train(split.training, {.bins = 2}); }, refused_with("`bins`"));
}

TEST(Classifier, DefaultPatternsCrossTheUsersOwnEdges) {
  const Split split = make_split(by_groups);
  const std::vector<std::string>& names = split.training.names;
  const auto train_with = [&](std::string_view type) {
    std::vector<Edge> edges;
    for (std::uint32_t node = 0; node < kPlantedNodes; ++node) {
      for (std::uint32_t other = node % 3; other < node; other += 3) {
        edges.push_back({{names[node], type}, "friend of", {names[other], type}, 0.5, true});
      }
      edges.push_back({{names[node], type}, "club", {names[node % 3], "club"}});
    }
    return Classifier::train(split.training, {.bipartite = true, .graph = Graph::from_edges(edges), .neighbours = 0});
  };
  const Classifier classifier = train_with("source");
  std::vector<std::string> texts;
  for (const Pattern& pattern : Model::of(classifier).spec.patterns) texts.push_back(pattern.text());
  EXPECT_THAT(texts, ::testing::IsSupersetOf({"\"friend of\" $class", "club ^club $class"}));
  EXPECT_GT(classifier.evaluate(split.held_out).accuracy, 0.95);
  EXPECT_THAT([&] { train_with(""); }, refused_with("from=source,to=source"));
}

TEST(Classifier, APairsOwnLinksAreLeftOutOfItsFeatures) {
  Split split = make_split(by_groups);
  split.training.rows.insert(split.training.rows.end(), {{1, 2, 0}, {1, 2, 1}, {1, 2, 1}, {2, 1, 2}, {7, 7, 0}});
  const TrainOptions options{.patterns = {Pattern("$class"), Pattern("^$class"), Pattern("$class ^$class $class")}};
  const Model model = train_model(split.training, options, {});
  const Graph base = make_base_graph(split.training, {}, {}, {});
  for (const auto& [source, target] : {std::pair("n1", "n2"), std::pair("n7", "n7")}) {
    const Pair pair{base.find(source), base.find(target)};
    std::vector<Observation> others = model.links;
    ASSERT_GT(std::erase_if(others, [&](const Observation& link) { return !links_between({&link, 1}, pair).empty(); }),
              0U);
    const Model without{model.spec, make_link_graph(model.spec, base, others, {}), others, model.weights};
    const FeatureMatrix rows = Predictor(model, {}).describe({&pair, 1});
    const FeatureMatrix expected = Predictor(without, {}).describe({&pair, 1});
    for (std::size_t column = 0; column < rows.columns(); ++column) {
      EXPECT_NEAR(rows.row(0)[column], expected.row(0)[column], 1e-6) << source << ", column " << column;
    }
  }
}

TEST(Classifier, AnUnknownEndLeavesTheOtherEndsFrequenciesToDecide) {
  const Split split = make_split([](std::uint32_t source, std::uint32_t) { return source % 3; });
  const Classifier classifier = Classifier::train(split.training, {.bipartite = true});
  std::vector<Pair> pairs;
  for (const char* name : {"n3", "n4", "n5"}) pairs.push_back({classifier.graph().find(name, "source"), kUnknownNode});
  EXPECT_THAT(classifier.predict(pairs).classes, ElementsAre(0, 1, 2));
}

TEST(Classifier, EvaluateWarnsOnceOfEachThingThatWeakensAScore) {
  Split split = make_split(by_groups);
  const Classifier classifier = Classifier::train(split.training, {.bipartite = true});
  Links links = split.held_out;
  links.names.emplace_back("stranger");
  links.classes.emplace_back("8");
  links.class_values.push_back(8);
  links.rows = {
      {kPlantedNodes, 0, 0}, {0, kPlantedNodes, 0}, {kPlantedNodes, kPlantedNodes, 3}, split.training.rows[0]};
  std::vector<std::string> warnings;
  const auto collect = [&](std::string_view note) {
    if (note.starts_with("warning")) warnings.emplace_back(note);
  };
  classifier.evaluate(links, {.on_note = collect});
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("3 of 4 links, an end"), HasSubstr("1 of 4 links, the class")));
  links.rows.resize(1003, links.rows[0]);
  warnings.clear();
  classifier.evaluate(links, {.on_note = collect});
  EXPECT_THAT(warnings.at(0), HasSubstr("1,002 of 1,003 links, an end"));
  links.rows.assign(10, {kPlantedNodes, 0, 0});
  EXPECT_THAT([&] { classifier.evaluate(links); }, refused_with("columns are probably wrong"));
}

TEST(Classifier, RefusesLinksThatBreakTheRules) {
  const auto training_on = [](const std::function<void(Links&)>& spoil) {
    Links links{.names = {"a", "b"}, .classes = {"x", "y"}, .rows = {{0, 1, 0}, {1, 0, 1}}};
    spoil(links);
    return [links] { Classifier::train(links); };
  };
  EXPECT_NO_THROW(training_on([](Links&) {})());
  EXPECT_THAT(training_on([](Links& links) { links.rows.clear(); }), refused_with("no links"));
  EXPECT_THAT(training_on([](Links& links) { links.rows[0].target = 2; }), refused_with("out of range"));
  EXPECT_THAT(training_on([](Links& links) { links.rows[0].class_index = 1; }),
              refused_with("no link has the class 'x'"));
  EXPECT_THAT(training_on([](Links& links) { links.classes[1] = "x"; }), refused_with("distinct"));
  EXPECT_THAT(training_on([](Links& links) { links.classes[0] = "sim_source"; }), refused_with("rename"));
  EXPECT_THROW(Classifier::train(make_split(by_groups).training, {}, {.memory = 1000}), LimitError);
}

TEST(Classifier, MeetsItsTargetsOnAMovieLensFold) {
  const std::string folder = PROBPATH_SHARED_DIR "/data/ml-100k/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "MovieLens 100K is not in " << folder;
  const Classifier classifier =
      Classifier::train(read_links(folder + "u2.base"), {.bipartite = true, .optimize = Optimize::mae});
  const Links test = read_links(folder + "u2.test");
  EXPECT_LE(classifier.evaluate(test).mae.value_or(9), 0.670);
  EXPECT_LE(classifier.optimizing(Optimize::macro_mae).evaluate(test).macro_mae.value_or(9), 0.795);
}

TEST(ModelFile, IsTheSameForAnyRowOrderAndThreadCount) {
  const Scratch scratch;
  Links links = make_split(by_groups).training;
  Classifier::train(links, {.bipartite = true}, {.threads = 1}).save(scratch.path("first"));
  std::shuffle(links.rows.begin(), links.rows.end(), std::mt19937(1));
  std::ranges::reverse(links.names);
  for (Link& link : links.rows)
    link = {kPlantedNodes - 1 - link.source, kPlantedNodes - 1 - link.target, link.class_index};
  Classifier::train(links, {.bipartite = true}, {.threads = 2}).save(scratch.path("second"));
  EXPECT_TRUE(scratch.read("first") == scratch.read("second"));
}

TEST(ModelFile, KeepsAllThatPredictionNeeds) {
  const Scratch scratch;
  Split split = make_split(by_groups);
  split.training.layout = {.columns = "target:source:class", .source_type = "user", .target_type = "film"};
  const QueryOptions query{.worlds = 100, .seed = 7, .paths = Paths::walk, .sampling = Sampling::independent};
  const Classifier trained =
      Classifier::train(split.training, {.optimize = Optimize::macro_mae, .bins = 2, .query = query});
  trained.save(scratch.path("first"));
  const Classifier loaded = Classifier::load(scratch.path("first"));
  const std::vector<Pair> pairs = find_ends(split.held_out, loaded.layout(), loaded.graph());
  EXPECT_EQ(loaded.predict(pairs).probabilities, trained.predict(pairs).probabilities);
  EXPECT_EQ(loaded.evaluate(split.held_out).macro_mae, trained.evaluate(split.held_out).macro_mae);
  EXPECT_EQ(loaded.layout().columns, "target:source:class");
  loaded.save(scratch.path("second"));
  EXPECT_TRUE(scratch.read("first") == scratch.read("second"));
}

constexpr const char* kVersion1 = PROBPATH_SOURCE_DIR "/tests/classify/version1.model";

// Never make this file again: it stands for the models that users have.
TEST(ModelFile, Version1StillGivesItsPredictions) {
  const Classifier classifier = Classifier::load(kVersion1);
  const Graph& graph = classifier.graph();
  const Predictions predictions = classifier.predict(std::vector<Pair>{{graph.find("bob"), graph.find("dee")},
                                                                       {graph.find("ann"), graph.find("bob")},
                                                                       {kUnknownNode, graph.find("fay")}});
  EXPECT_THAT(classifier.classes(), ElementsAre("1", "3", "5"));
  EXPECT_THAT(predictions.classes, ElementsAre(2, 0, 1));
  EXPECT_THAT(predictions.probabilities, Pointwise(DoubleNear(1e-6), {0.015676, 0.008617, 0.975707, 0.978644, 0.013819,
                                                                      0.007537, 0.018235, 0.960488, 0.021277}));
}

TEST(ModelFile, ContentsAreCheckedEvenUnderAGoodChecksum) {
  const Scratch scratch;
  const auto loading = [&](const std::function<void(Model&)>& spoil) {
    Model model = read_model(kVersion1);
    spoil(model);
    Model::wrap(model).save(scratch.path("model"));
    return [&] { Classifier::load(scratch.path("model")); };
  };
  EXPECT_THAT(loading([](Model& model) { model.weights.pop_back(); }), refused_with("'weights'"));
  EXPECT_THAT(loading([](Model& model) { model.weights[0] = NAN; }), refused_with("'weights'"));
  EXPECT_THAT(loading([](Model& model) { model.links.back().target = 1000; }), refused_with("'links'"));
  EXPECT_THAT(loading([](Model& model) { model.spec.priors[0] = 0; }), refused_with("'priors'"));
  EXPECT_THAT(loading([](Model& model) { model.spec.classes.cuts = {1, 2, 3}; }), refused_with("'cuts'"));
  EXPECT_THAT(loading([](Model& model) { model.spec.query.worlds = 0; }), refused_with("'settings'"));
}

class StoredFileTest : public ::testing::Test {
 protected:
  static constexpr StoredFormat kFormat{.kind = "sample", .version = 2, .remedy = "make it again"};

  void SetUp() override {
    OutputFile output(path);
    const std::string header = "{}";
    const std::vector<double> numbers = {1.5, -2};
    const std::vector<int> none;
    write_stored_file(output, kFormat,
                      std::vector<StoredArray>{{"header", header}, {"none", none}, {"numbers", numbers}});
    output.commit();
  }

  static auto opening(const std::string& file, StoredFormat format = kFormat) {
    return [=] { const StoredFile opened(file, format); };
  }

  Scratch scratch;
  std::string path = scratch.path("sample");
};

TEST_F(StoredFileTest, HandsOutAlignedArraysThatOutliveIt) {
  const SharedArray<double> numbers = StoredFile(path, kFormat).array<double>("numbers");
  EXPECT_THAT(std::vector(numbers.begin(), numbers.end()), ElementsAre(1.5, -2));
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(numbers.data()) % 64, 0U);
  const StoredFile file(path, {.kind = "sample", .version = 3});
  EXPECT_EQ(file.version(), 2U);
  EXPECT_EQ(file.text("header"), "{}");
  EXPECT_TRUE(file.array<int>("none").empty());
  EXPECT_THAT([&] { file.array<float>("numbers"); }, refused_with("damaged"));
  EXPECT_THAT([&] { file.array<int>("absent"); }, refused_with("lacks the array 'absent'"));
}

TEST_F(StoredFileTest, EveryTruncationAndFlippedByteIsDamage) {
  const std::string whole = scratch.read("sample");
  for (std::size_t place = 0; place < whole.size(); ++place) {
    EXPECT_THAT(opening(scratch.write("cut" + std::to_string(place), whole.substr(0, place))), refused_with("damaged"));
    std::string flipped = whole;
    flipped[place] ^= 4;
    EXPECT_THAT(opening(scratch.write("flipped" + std::to_string(place), flipped)), refused_with("damaged"));
  }
  EXPECT_THAT(opening(scratch.write("longer", whole + "\n")), refused_with("damaged"));
}

TEST_F(StoredFileTest, SaysWhatElseAFileIs) {
  EXPECT_THAT(opening(path, {.kind = "sample", .version = 1}), refused_with("version 2, newer than the 1"));
  EXPECT_THAT(opening(path, {.kind = "model", .version = 2}), refused_with("is a probpath sample, not a model"));
  EXPECT_THAT(opening(scratch.path("absent")), refused_with("cannot open"));
  EXPECT_THAT(opening(scratch.path("")), refused_with("folder"));
}

}  // namespace
}  // namespace probpath
