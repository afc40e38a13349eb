// A model's weights, for people to read.
#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "classify/features/link_features.hpp"
#include "classify/model/model.hpp"
#include "pattern/syntax.hpp"
#include "support/visible.hpp"

namespace probpath {
namespace {

// A comment with a weight for each class. That of a pattern with `$class` is on the class's own feature. In a ranking
// model a class has weights only for its own patterns.
std::string describe_weights(const Model& model, const Pattern& pattern, std::size_t first_feature) {
  const Classes& classes = model.recipe.classes;
  const std::size_t width = feature_count(model.recipe);
  std::string list;
  for (std::size_t own = 0; own < classes.size(); ++own) {
    const double weight = model.weights[own * width + first_feature + (pattern.has_class() ? own : 0)];
    if (model.recipe.ranks && weight == 0) continue;
    list += fmt::format("{}{} {:+.2f}", list.empty() ? "" : ", ", visible(spell_label(classes.names[own])), weight);
  }
  return fmt::format("#   {}\n", list.empty() ? "no weight" : list);
}

}  // namespace

std::string Classifier::patterns_file() const {
  const Model& model = *model_;
  if (model.recipe.patterns.empty()) return "# This model has no patterns: it uses class frequencies alone.\n";
  std::string text = model.learned() ? "# This model learned edge probabilities, so its pattern has no weights.\n"
                     : model.recipe.ranks
                         ? "# Under each pattern is its weight in the log odds of each class that uses it.\n"
                         : "# Under each pattern is its weight in the log odds of each class.\n";
  std::size_t first_feature = 1;
  std::size_t numbered = 0;
  for (const Pattern& pattern : model.recipe.patterns) {
    // One that has no name of its own goes by its text, which may hold signs that no name can.
    std::string name = pattern.name();
    while (name == pattern.text() ||
           (name != pattern.name() && std::ranges::count(model.recipe.patterns, name, &Pattern::name) != 0)) {
      name = fmt::format("pattern{}", ++numbered);
    }
    text += fmt::format("{} = {}\n", name, pattern.text());
    if (!model.learned()) text += describe_weights(model, pattern, first_feature);
    first_feature += feature_count(model.recipe, pattern);
  }
  return text;
}

Results Classifier::weights() const {
  const Recipe& recipe = model_->recipe;
  Results table{{.texts = {"feature"}, .numbers = recipe.classes.names}, {1, TextColumn()}};
  if (model_->learned()) return table;
  const std::vector<std::string> names = feature_names(recipe);
  for (std::size_t feature = 0; feature < names.size(); ++feature) {
    table.texts[0].push_back(names[feature]);
    for (std::size_t own = 0; own < recipe.classes.size(); ++own)
      table.numbers.push_back(model_->weights[own * names.size() + feature]);
  }
  return table;
}

}  // namespace probpath
