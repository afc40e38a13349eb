// Each input gets its true size and checksum, or nearly none would reach the code behind those checks.
#include <algorithm>
#include <cstring>
#include <iterator>

#include "classify/model/link_graph.hpp"
#include "classify/model/model.hpp"
#include "fuzz/parsers.hpp"
#include "io/scratch.hpp"
#include "io/store/checkpoint.hpp"
#include "probpath/gradient.hpp"
#include "probpath/learn.hpp"
#include "probpath/relational.hpp"
#include "relational/model.hpp"

namespace probpath::fuzz {
namespace {

constexpr std::size_t kKindAt = 8;
constexpr std::size_t kSizeAt = 56;
// More are valid, but slow.
constexpr std::uint32_t kMostWorldsUsed = 2048;

Execution one_thread() { return {.device = "cpu", .threads = 1}; }

const testing::Scratch& scratch() {
  static const testing::Scratch folder;
  return folder;
}

std::string stored_in_tests(const std::string& name) {
  std::ifstream file(PROBPATH_SOURCE_DIR "/tests/" + name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

const relational::Data& papers() {
  static const auto data = [] {
    std::string nodes = "id,colour,kind\nq,red,\n";
    std::string edges = "q cites 0\n";
    for (int node = 0; node < 40; ++node) {
      nodes += std::to_string(node) + (node % 2 == 0 ? ",red,x\n" : ",blue,y\n");
      edges += std::to_string(node) + " cites " + std::to_string((node + 2) % 40) + '\n';
    }
    return relational::Data::read(
        {.tables = {scratch().write("nodes", nodes)}, .graph = read_graph(scratch().write("edges", edges))});
  }();
  return data;
}

std::vector<std::string> seeds() {
  std::vector<std::string> files;
  for (const char* name : {"io/version1.pack", "classify/version1.model", "classify/version1.bins.model",
                           "classify/version1.rank.model", "classify/version1.learned.model",
                           "classify/version1.nodes.model", "relational/version1.model", "classify/version2.model",
                           "relational/version2.model", "cli/version1.checkpoint", "learn/version1.checkpoint"}) {
    files.push_back(stored_in_tests(name));
  }
  for (const auto learner : {relational::Learner::rpt, relational::Learner::logistic}) {
    relational::Network::train(papers(), {.targets = {"kind"}, .learner = learner}).save(scratch().path("network"));
    files.push_back(scratch().read("network"));
  }
  return files;
}

std::vector<Pair> some_pairs(const Graph& graph) {
  const auto count = static_cast<std::uint32_t>(graph.node_count());
  std::vector<Pair> pairs{{kUnknownNode, kUnknownNode}};
  for (std::uint32_t node = 0; node < std::min(count, 3U); ++node) {
    pairs.push_back(
        {graph.find(graph.node(NodeId{node}).name, graph.node(NodeId{node}).type), NodeId{count - 1 - node}});
  }
  return pairs;
}

void use_packed_graph(const std::string& path) {
  const Graph graph = read_graph(path);
  const std::vector<Pattern> asked{Pattern(".+"), Pattern(". ^. . ^."), Pattern("^.{1,3}")};
  const std::vector<float> found = features(graph, asked, some_pairs(graph), {}, one_thread());
  require(std::ranges::all_of(found, is_probability), "features are probabilities");
  gradient(graph, asked[2], some_pairs(graph), {}, {}, one_thread());
}

void use_model(const std::string& path) {
  const Classifier model = Classifier::load(path);
  if (Model::of(model).spec.query.worlds > kMostWorldsUsed) return;
  const std::vector<Pair> pairs = some_pairs(model.graph());
  require(std::ranges::all_of(model.predict(pairs, one_thread()).probabilities, is_probability),
          "predictions are probabilities");
  if (classifies_nodes(model.layout())) return;
  model.top({&pairs.back().source, 1}, 2, model.classes()[0], one_thread());
  if (Model::of(model).learned()) return;
  Links fresh{.names = {"new", "big"}, .classes = {model.classes()[0]}, .rows = {{0, 1, 0}}};
  if (const Classes& classes = Model::of(model).spec.classes; classes.numeric())
    fresh.class_values = {classes.values[0]};
  model.with_links(fresh, one_thread());
}

void use_network(const std::string& path) {
  const auto network = relational::Network::load(path);
  network.graphviz();
  if (relational::NetworkModel::of(network).worlds > kMostWorldsUsed) return;
  const auto inference = network.infer(papers(), {}, {.burn_in = 1, .sweeps = 2, .chains = 2}, one_thread());
  require(std::ranges::all_of(inference.predictions.probabilities, is_probability), "inferences are probabilities");
}

void use_checkpoint(const std::string& path) {
  std::filesystem::rename(path, scratch().path("out.probpath-resume"));
  static const std::string draft = stored_in_tests("cli/version1.draft");
  scratch().write("out.probpath-part", draft);
  OutputFile output(scratch().path("out"));
  require(Checkpoint(output).restore() && output.size() <= draft.size(), "only what the draft holds is kept");
}

// The job that wrote learn/version1.checkpoint, for one more epoch.
void use_learning_checkpoint(const std::string& path) {
  static const Graph graph = read_graph(scratch().write("chain", "a b\nb c\n"));
  const WantedPairs wanted{{{graph.find("a"), graph.find("b")}, {graph.find("a"), graph.find("c")}}, {0.8, 0.2}};
  const LearnOptions options{
      .labels = {"edge"}, .start = {{0.5, 0.5}}, .epochs = 3, .checkpoint = path, .resume = true};
  const Graph learned = learn(graph, Pattern("edge+"), wanted, {}, options, one_thread()).result;
  require(std::ranges::all_of(learned.probabilities(), is_probability), "learned edges have probabilities");
}

std::string sealed(std::string bytes) {
  const std::uint64_t size = bytes.size();
  if (size < kSizeAt + 2 * sizeof size) return bytes;
  std::memcpy(&bytes[kSizeAt], &size, sizeof size);
  const std::uint64_t checksum = hash_bytes(std::as_bytes(std::span(bytes).first(size - sizeof size)));
  std::memcpy(&bytes[size - sizeof checksum], &checksum, sizeof checksum);
  return bytes;
}

void use(std::string_view input) {
  const std::string path = scratch().write("stored", sealed(std::string(input)));
  const std::string_view kind = input.substr(std::min(input.size(), kKindAt));
  if (kind.starts_with("packed graph")) return use_packed_graph(path);
  if (kind.starts_with("relational")) return use_network(path);
  if (kind.starts_with("checkpoint")) return use_checkpoint(path);
  if (kind.starts_with("learning")) return use_learning_checkpoint(path);
  use_model(path);
}

}  // namespace

const Parser stored_files{seeds, use};

}  // namespace probpath::fuzz
