#include "classify/rank/focus.hpp"

#include <algorithm>

#include "classify/features/link_features.hpp"

namespace probpath {
namespace {

std::span<const double> weights_of(const Model& model, std::uint32_t class_index) {
  const std::size_t width = feature_count(model.spec);
  return std::span(model.weights).subspan(class_index * width, width);
}

// The patterns with a weight other than 0. If there are none it keeps all, since they still define the candidates.
std::vector<std::size_t> used_patterns(const FeatureSpec& spec, std::span<const double> weights) {
  const auto own = weights.subspan(1, spec.patterns.size());
  const bool has_none = std::ranges::all_of(own, [](double weight) { return weight == 0; });
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < own.size(); ++place) {
    if (has_none || own[place] != 0) places.push_back(place);
  }
  return places;
}

std::vector<std::uint32_t> used_classes(const FeatureSpec& spec, std::span<const double> weights, std::uint32_t own) {
  const std::vector<std::size_t> groups = class_groups(spec);
  std::vector<std::uint32_t> places;
  for (std::uint32_t place = 0; place < spec.classes.size(); ++place) {
    if (place == own || std::ranges::any_of(groups, [&](std::size_t start) { return weights[start + place] != 0; })) {
      places.push_back(place);
    }
  }
  return places;
}

}  // namespace

Focus::Focus(const FeatureSpec& whole, std::span<const std::size_t> patterns, std::span<const std::uint32_t> classes)
    : spec_(whole), columns_{0}, places_(whole.classes.size(), static_cast<std::uint32_t>(classes.size())) {
  spec_.patterns.clear();
  for (const std::size_t place : patterns) {
    spec_.patterns.push_back(whole.patterns[place]);
    columns_.emplace_back(1 + place);
  }

  std::vector<std::string>& names = spec_.classes.names;
  names.clear();
  for (const std::uint32_t place : classes) {
    places_[place] = static_cast<std::uint32_t>(names.size());
    names.push_back(whole.classes.names[place]);
  }
  for (std::size_t place = 0; place < places_.size(); ++place) {
    if (places_[place] != classes.size()) continue;
    (names.size() == classes.size() ? names : spec_.merged_classes).push_back(whole.classes.names[place]);
  }
  spec_.priors.assign(names.size(), 0);
  for (std::size_t place = 0; place < places_.size(); ++place) spec_.priors[places_[place]] += whole.priors[place];

  std::vector<std::size_t> groups = class_groups(whole);
  groups.push_back(feature_count(whole));
  for (std::size_t group = 0; group + 1 < groups.size(); ++group) {
    for (const std::uint32_t place : classes) columns_.emplace_back(groups[group] + place);
    if (names.size() != classes.size()) columns_.emplace_back();
    for (std::size_t amount = groups[group] + places_.size(); amount < groups[group + 1]; ++amount) {
      columns_.emplace_back(amount);
    }
  }
}

Focus::Focus(const Model& model, std::uint32_t class_index)
    : Focus(model.spec, used_patterns(model.spec, weights_of(model, class_index)),
            used_classes(model.spec, weights_of(model, class_index), class_index)) {}

std::vector<Observation> Focus::links_of(std::span<const Observation> links) const {
  std::vector<Observation> merged(links.begin(), links.end());
  for (Observation& link : merged) link.class_index = places_[link.class_index];
  // Only the links of one pair can have changed places.
  for (auto first = merged.begin(); first != merged.end();) {
    const auto last = std::find_if(first, merged.end(), [&](const Observation& link) {
      return link.source != first->source || link.target != first->target;
    });
    if (last - first > 1) std::sort(first, last);
    first = last;
  }
  return merged;
}

}  // namespace probpath
