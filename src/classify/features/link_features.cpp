#include "classify/features/link_features.hpp"

#include <fmt/core.h>

#include <utility>

namespace probpath {
namespace {

// A feature for each class, perhaps followed by one for the amount of evidence.
struct FeatureGroup {
  std::string_view name;
  bool has_amount;
};

// The groups of one end, in the order in which `FeatureRows::add_ends` writes them.
std::vector<FeatureGroup> end_groups(const FeatureSpec& spec) {
  if (spec.raw) return {};
  std::vector<FeatureGroup> groups = {{"ratio", false}, {"excess", true}, {"partners", false}};
  if (spec.one_sided()) groups.push_back({"reversed", true});
  if (!spec.quantiles.empty()) groups.push_back({"level", true});
  return groups;
}

}  // namespace

std::size_t feature_count(const FeatureSpec& spec, const Pattern& pattern) {
  return pattern.has_class() ? spec.classes.size() + (spec.raw ? 0 : 1) : 1;
}

std::size_t first_end_feature(const FeatureSpec& spec) {
  std::size_t count = 1;
  for (const Pattern& pattern : spec.patterns) count += feature_count(spec, pattern);
  return count;
}

std::size_t feature_count(const FeatureSpec& spec) {
  std::size_t an_end = 0;
  for (const FeatureGroup group : end_groups(spec)) an_end += spec.classes.size() + (group.has_amount ? 1 : 0);
  return first_end_feature(spec) + 2 * an_end;
}

std::vector<std::string> feature_names(const FeatureSpec& spec) {
  std::vector<std::string> names{"bias"};
  const auto add_group = [&](const std::string& name, bool with_amount) {
    for (const std::string& own : spec.classes.names) names.push_back(fmt::format("{}[{}]", name, own));
    if (with_amount) names.push_back(name + " amount");
  };
  for (const Pattern& pattern : spec.patterns) {
    if (pattern.has_class()) {
      add_group(pattern.name(), !spec.raw);
    } else {
      names.push_back(pattern.name());
    }
  }
  for (const char* end : {"source", "target"}) {
    for (const auto [name, has_amount] : end_groups(spec)) add_group(fmt::format("{} {}", end, name), has_amount);
  }
  return names;
}

std::vector<std::size_t> class_groups(const FeatureSpec& spec) {
  std::vector<std::size_t> starts;
  std::size_t next = 1;
  for (const Pattern& pattern : spec.patterns) {
    if (pattern.has_class()) starts.push_back(next);
    next += feature_count(spec, pattern);
  }
  for (int end = 0; end < 2; ++end) {
    for (const FeatureGroup group : end_groups(spec))
      starts.push_back(std::exchange(next, next + spec.classes.size() + (group.has_amount ? 1 : 0)));
  }
  return starts;
}

Engine make_engine(const FeatureSpec& spec, const Graph& graph, Execution execution) {
  return {graph, spec.patterns_by_class(), spec.query, std::move(execution), {.hidden_labels = spec.class_labels()}};
}

}  // namespace probpath
