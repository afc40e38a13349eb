#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "classify/features/link_features.hpp"
#include "classify/model/model.hpp"
#include "classify/model/model_format.hpp"
#include "graph/graph_builder.hpp"
#include "probpath/error.hpp"

namespace probpath {
namespace {

using namespace model_format;

class ModelReader {
 public:
  explicit ModelReader(const std::string& path) : file_(path, kFormat) {}

  Model read() const {
    const auto settings = file_.array<StoredSettings>("settings");
    require(settings.size() == 1, "settings");
    const std::vector<std::string> layout = texts("layout");
    require(layout.size() == 3, "layout");
    const Layout columns_and_types{layout[0], layout[1], layout[2], undirected()};
    // Not nested in the model's braces: there g++ 12 destroys its members twice when a later one throws.
    Recipe recipe{.layout = columns_and_types,
                  .classes = classes(),
                  .priors = finite_numbers("priors"),
                  .patterns = patterns(),
                  .query = query_options(settings[0])};
    read_method(recipe);
    if (file_.has("levels")) recipe.quantiles = finite_numbers("quantiles");
    Model model{.recipe = std::move(recipe),
                .graph = graph(),
                .links = links(),
                .weights = finite_numbers("weights"),
                .optimize = enumerator(settings[0].optimize, Optimize::macro_mae),
                .similarities = similarities()};
    check_agreement(model);
    return model;
  }

 private:
  void require(bool holds, std::string_view part) const {
    if (!holds) file_.report_damage(fmt::format("the part '{}' makes no sense", part));
  }

  template <class Enum>
  Enum enumerator(std::uint32_t stored, Enum last) const {
    require(stored <= number<std::uint32_t>(last), "settings");
    return static_cast<Enum>(stored);
  }

  template <class T>
  std::vector<T> copy(std::string_view name) const {
    const SharedArray<T> values = file_.array<T>(name);
    return {values.begin(), values.end()};
  }

  std::vector<double> finite_numbers(std::string_view name) const {
    std::vector<double> values = copy<double>(name);
    require(std::ranges::all_of(values, [](double value) { return std::isfinite(value); }), name);
    return values;
  }

  std::vector<std::string> texts(const std::string& name) const {
    const std::string_view bytes = file_.text(name);
    std::vector<std::string> list;
    std::uint64_t start = 0;
    for (const std::uint64_t end : file_.array<std::uint64_t>(name + ".ends")) {
      require(start <= end && end <= bytes.size(), name);
      list.emplace_back(bytes.substr(start, end - start));
      start = end;
    }
    return list;
  }

  // Distinct and in byte order.
  std::vector<std::string> sorted_texts(const std::string& name) const {
    std::vector<std::string> list = texts(name);
    require(std::ranges::adjacent_find(list, std::greater_equal{}) == list.end(), name);
    return list;
  }

  QueryOptions query_options(const StoredSettings& settings) const {
    require(settings.worlds != 0, "settings");
    return {.worlds = settings.worlds,
            .seed = settings.seed,
            .paths = enumerator(settings.paths, Paths::walk),
            .sampling = enumerator(settings.sampling, Sampling::independent),
            .hide_direct = settings.hide_direct != 0,
            .max_steps = settings.max_steps};
  }

  // Version 1 had only directed links.
  bool undirected() const {
    if (file_.version() < 2) return false;
    const auto stored = file_.array<std::uint8_t>("undirected");
    require(stored.size() == 1, "undirected");
    return stored[0] != 0;
  }

  void read_method(Recipe& recipe) const {
    if (!file_.has("method")) return;
    const auto method = file_.array<StoredMethod>("method");
    require(method.size() == 1 && method[0].link_probability > 0 && method[0].link_probability <= 1, "method");
    recipe.link_probability = method[0].link_probability;
    recipe.ranks = method[0].ranks != 0;
    recipe.raw = method[0].raw != 0;
  }

  std::vector<Observation> links() const {
    std::vector<Observation> list;
    for (const StoredLink& link : file_.array<StoredLink>("links"))
      list.push_back({link.source, link.target, link.class_index});
    if (!file_.has("levels")) return list;
    const auto levels = file_.array<float>("levels");
    const auto modest = [](float level) { return std::abs(level) < 100; };
    require(levels.size() == list.size() && std::ranges::all_of(levels, modest), "levels");
    for (std::size_t index = 0; index < list.size(); ++index) list[index].level = levels[index];
    return list;
  }

  std::vector<SimilarityOptions> similarities() const {
    std::vector<SimilarityOptions> list;
    for (const StoredSimilarity& stored : file_.array<StoredSimilarity>("similarities")) {
      list.push_back({enumerator(stored.end, End::target), enumerator(stored.measure, Similarity::jaccard),
                      stored.neighbours, stored.reach, stored.twins != 0});
    }
    return list;
  }

  Classes classes() const {
    Classes read{.names = texts("classes"), .values = finite_numbers("class_values"), .cuts = finite_numbers("cuts")};
    require(!read.numeric() || (read.values.size() == read.size() && std::ranges::is_sorted(read.values)),
            "class_values");
    require(!read.binned() || (read.cuts.size() + 1 == read.values.size() && std::ranges::is_sorted(read.cuts)),
            "cuts");
    return read;
  }

  std::vector<Pattern> patterns() const {
    const std::vector<std::string> sources = texts("patterns");
    const std::vector<std::string> names = texts("pattern_names");
    require(names.size() == sources.size(), "patterns");
    std::vector<Pattern> list;
    try {
      for (std::size_t index = 0; index < sources.size(); ++index) list.emplace_back(sources[index], names[index]);
    } catch (const InputError&) {
      require(false, "patterns");
    }
    return list;
  }

  // They must be in the order in which a graph numbers them, since links and edges refer to them by number.
  std::vector<GraphBuilder::NodeHandle> add_nodes(GraphBuilder& builder) const {
    const std::vector<std::string> types = sorted_texts("types");
    const std::vector<std::string> names = texts("nodes");
    const auto starts = file_.array<std::uint32_t>("type_starts");
    require(starts.size() == types.size() + 1 && starts.front() == 0 && starts.back() == names.size() &&
                std::ranges::is_sorted(starts),
            "type_starts");
    std::vector<GraphBuilder::NodeHandle> nodes;
    for (std::size_t index = 0; index < types.size(); ++index) {
      const auto type = builder.add_type(types[index]);
      for (std::uint32_t node = starts[index]; node < starts[index + 1]; ++node) {
        require(!names[node].empty() && (node == starts[index] || names[node - 1] < names[node]), "nodes");
        nodes.push_back(builder.add_node(type, names[node]));
      }
    }
    return nodes;
  }

  Graph graph() const {
    GraphBuilder builder;
    const auto nodes = add_nodes(builder);
    std::vector<GraphBuilder::LabelHandle> labels;
    for (const std::string& label : sorted_texts("labels")) labels.push_back(builder.add_label(label));
    const auto sources = file_.array<std::uint32_t>("sources");
    const auto targets = file_.array<std::uint32_t>("targets");
    const auto probabilities = file_.array<double>("probabilities");
    require(targets.size() == sources.size() && probabilities.size() == sources.size(), "edges");
    std::size_t edge = 0;
    for (const StoredLayer& layer : file_.array<StoredLayer>("layers")) {
      require(layer.label < labels.size() && layer.edge_count <= sources.size() - edge, "layers");
      for (const std::size_t end = edge + layer.edge_count; edge < end; ++edge) {
        const double probability = probabilities[edge];
        require(std::max(sources[edge], targets[edge]) < nodes.size() && probability >= 0 && probability <= 1, "edges");
        builder.add_edge(nodes[sources[edge]], labels[layer.label], nodes[targets[edge]], probability,
                         layer.undirected != 0);
      }
    }
    require(edge == sources.size(), "layers");
    return std::move(builder).build(Duplicates::max).graph;
  }

  void check_agreement(const Model& model) const {
    const Recipe& recipe = model.recipe;
    const std::size_t class_count = recipe.classes.size();
    require(class_count >= (recipe.ranks ? 1 : 2), "classes");
    require(!recipe.ranks ||
                (!recipe.raw && !model.learned() && std::ranges::none_of(recipe.patterns, &Pattern::has_class)),
            "method");
    require(recipe.quantiles.empty() || (recipe.classes.binned() && std::ranges::is_sorted(recipe.quantiles)),
            "quantiles");
    const auto in_range = [&](const Observation& link) {
      return std::max(link.source, link.target) < model.graph.node_count() && link.class_index < class_count;
    };
    require(std::ranges::all_of(model.links, in_range) && std::is_sorted(model.links.begin(), model.links.end()),
            "links");
    require(recipe.priors.size() == class_count && std::ranges::min(recipe.priors) > 1e-12 &&
                std::ranges::max(recipe.priors) <= 1,
            "priors");
    const auto modest = [](double weight) { return std::abs(weight) < 1e30; };
    require(model.learned() ? recipe.patterns.size() == 1 : model.weights.size() == class_count * feature_count(recipe),
            "weights");
    require(std::ranges::all_of(model.weights, modest), "weights");
    require(model.optimize == Optimize::accuracy || recipe.classes.numeric(), "settings");
  }

  StoredFile file_;
};

}  // namespace

Model read_model(const std::string& path) { return ModelReader(path).read(); }

}  // namespace probpath
