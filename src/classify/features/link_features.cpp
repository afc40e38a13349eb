#include "classify/features/link_features.hpp"

#include <fmt/core.h>

#include <utility>

namespace probpath {

std::size_t feature_count(const Recipe& recipe, const Pattern& pattern) {
  return pattern.has_class() ? recipe.classes.size() + (recipe.raw ? 0 : 1) : 1;
}

std::size_t first_end_feature(const Recipe& recipe) {
  std::size_t count = 1;
  for (const Pattern& pattern : recipe.patterns) count += feature_count(recipe, pattern);
  return count;
}

std::size_t feature_count(const Recipe& recipe) {
  const std::size_t classes = recipe.classes.size();
  const std::size_t an_end =
      3 * classes + 1 + (recipe.one_sided() ? classes + 1 : 0) + (recipe.quantiles.empty() ? 0 : classes + 1);
  return first_end_feature(recipe) + (recipe.raw ? 0 : 2 * an_end);
}

std::vector<std::string> feature_names(const Recipe& recipe) {
  std::vector<std::string> names{"bias"};
  const auto add_group = [&](const std::string& name, bool with_amount) {
    for (const std::string& own : recipe.classes.names) names.push_back(fmt::format("{}[{}]", name, own));
    if (with_amount) names.push_back(name + " amount");
  };
  for (const Pattern& pattern : recipe.patterns) {
    if (pattern.has_class()) {
      add_group(pattern.name(), !recipe.raw);
    } else {
      names.push_back(pattern.name());
    }
  }
  if (recipe.raw) return names;
  for (const std::string end : {"source", "target"}) {
    add_group(end + " ratio", false);
    add_group(end + " excess", true);
    add_group(end + " partners", false);
    if (recipe.one_sided()) add_group(end + " reversed", true);
    if (!recipe.quantiles.empty()) add_group(end + " level", true);
  }
  return names;
}

std::vector<std::size_t> class_groups(const Recipe& recipe) {
  std::vector<std::size_t> starts;
  std::size_t next = 1;
  for (const Pattern& pattern : recipe.patterns) {
    if (pattern.has_class()) starts.push_back(next);
    next += feature_count(recipe, pattern);
  }
  const auto add_group = [&](std::size_t amounts) {
    starts.push_back(std::exchange(next, next + recipe.classes.size() + amounts));
  };
  while (next < feature_count(recipe)) {  // An end, in the order of `add_ends`.
    add_group(0);
    add_group(1);
    add_group(0);
    if (recipe.one_sided()) add_group(1);
    if (!recipe.quantiles.empty()) add_group(1);
  }
  return starts;
}

Engine make_engine(const Recipe& recipe, const Graph& graph, Execution execution) {
  return {
      graph, recipe.patterns_by_class(), recipe.query, std::move(execution), {.hidden_labels = recipe.class_labels()}};
}

LinkFeatures::LinkFeatures(const Recipe& recipe, const Graph& graph, std::span<const Observation> links,
                           Execution execution)
    : engine_(make_engine(recipe, graph, std::move(execution))), rows_(recipe, graph.node_count(), links) {}

void LinkFeatures::fill(std::span<const Pair> pairs, FeatureMatrix& features, std::size_t first_row) {
  rows_.fill(pairs, engine_.count(pairs).hits, features, first_row);
}

}  // namespace probpath
