#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <utility>

#include "classify/model/model.hpp"
#include "classify/model/model_format.hpp"
#include "graph/graph_data.hpp"
#include "probpath/output.hpp"

namespace probpath {
namespace {

using namespace model_format;

// A list of strings is two arrays: NAME with their bytes, and NAME.ends with where each stops.
class TextLists {
 public:
  template <class Range, class Text = std::identity>
  void add(const std::string& name, const Range& items, std::vector<StoredArray>& arrays, Text text = {}) {
    auto& [bytes, ends] = lists_.emplace_back();
    for (const auto& item : items) {
      bytes += std::invoke(text, item);
      ends.push_back(bytes.size());
    }
    arrays.emplace_back(name, bytes);
    arrays.emplace_back(name + ".ends", ends);
  }

 private:
  std::deque<std::pair<std::string, std::vector<std::uint64_t>>> lists_;
};

}  // namespace

void write_model(const Model& model, OutputFile& output) {
  const Recipe& recipe = model.recipe;
  const QueryOptions& query = recipe.query;
  const Topology& topology = *GraphData::of(model.graph).topology;
  const std::array settings = {StoredSettings{query.seed, query.max_steps, query.worlds,
                                              number<std::uint8_t>(query.paths), number<std::uint8_t>(query.sampling),
                                              number<std::uint8_t>(query.hide_direct),
                                              number<std::uint8_t>(model.optimize)}};
  const std::array method = {
      StoredMethod{recipe.link_probability, number<std::uint32_t>(recipe.raw), number<std::uint32_t>(recipe.ranks)}};
  const std::array undirected = {number<std::uint8_t>(recipe.layout.undirected)};
  std::vector<StoredSimilarity> similarities(model.similarities.size());
  std::ranges::transform(model.similarities, similarities.begin(), [](const SimilarityOptions& made) {
    return StoredSimilarity{number<std::uint16_t>(made.end), number<std::uint16_t>(made.twins),
                            number<std::uint32_t>(made.measure), made.neighbours, made.reach};
  });
  std::vector<StoredLink> links;
  std::vector<float> levels;
  for (const Observation& link : model.links) {
    links.push_back({link.source, link.target, link.class_index});
    levels.push_back(link.level);
  }
  std::vector<StoredLayer> layers(topology.layers.size());
  std::ranges::transform(topology.layers, layers.begin(), [](const Layer& layer) {
    return StoredLayer{layer.label, number<std::uint32_t>(layer.undirected), layer.edge_count};
  });
  std::vector<std::string_view> nodes(topology.nodes.size());
  for (std::uint32_t id = 0; id < nodes.size(); ++id) nodes[id] = topology.nodes.node(id).name;

  std::vector<StoredArray> arrays = {
      {"settings", settings},
      {"method", method},
      {"undirected", undirected},
      {"similarities", similarities},
      {"class_values", recipe.classes.values},
      {"cuts", recipe.classes.cuts},
      {"priors", recipe.priors},
      {"weights", model.weights},
      {"links", links},
      {"type_starts", topology.nodes.type_starts},
      {"layers", layers},
      {"sources", topology.sources},
      {"targets", topology.targets},
      {"probabilities", model.graph.probabilities()},
  };
  if (!recipe.quantiles.empty()) arrays.insert(arrays.end(), {{"quantiles", recipe.quantiles}, {"levels", levels}});
  TextLists lists;
  lists.add("layout", std::array{recipe.layout.columns, recipe.layout.source_type, recipe.layout.target_type}, arrays);
  lists.add("classes", recipe.classes.names, arrays);
  lists.add("patterns", recipe.patterns, arrays, &Pattern::text);
  lists.add("pattern_names", recipe.patterns, arrays, &Pattern::name);
  lists.add("types", topology.nodes.types, arrays);
  lists.add("nodes", nodes, arrays);
  lists.add("labels", topology.labels, arrays);
  write_stored_file(output, kFormat, arrays);
  output.sync();
}

}  // namespace probpath
