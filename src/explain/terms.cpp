#include "explain/terms.hpp"

#include <numeric>
#include <utility>

#include "classify/features/link_features.hpp"

namespace probpath {

std::vector<ScoreTerm> terms_of(const Recipe& recipe) {
  std::vector<ScoreTerm> terms;
  std::size_t next = 1;
  const auto add = [&](Share::Kind kind, std::string name, const Pattern* pattern, std::size_t width) {
    terms.push_back({kind, std::move(name), pattern, next, next + width});
    next += width;
  };
  for (const Pattern& pattern : recipe.patterns)
    add(Share::Kind::pattern, pattern.name(), &pattern, feature_count(recipe, pattern));
  if (const std::size_t an_end = (feature_count(recipe) - next) / 2; an_end != 0) {
    add(Share::Kind::source, "class frequencies of the source", nullptr, an_end);
    add(Share::Kind::target, "class frequencies of the target", nullptr, an_end);
  }
  terms.push_back({.kind = Share::Kind::bias, .name = "bias", .end = 1});
  return terms;
}

double share_of(const Model& model, const ScoreTerm& term, std::size_t class_index, std::span<const float> features) {
  const auto own = features.subspan(term.begin, term.end - term.begin);
  return std::inner_product(own.begin(), own.end(), &model.weights[class_index * features.size() + term.begin], 0.0);
}

}  // namespace probpath
