#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "classify/features/link_features.hpp"
#include "classify/model/model.hpp"
#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"
#include "io/write/file_endings.hpp"
#include "io/write/output_file.hpp"
#include "pattern/syntax.hpp"
#include "support/visible.hpp"

namespace probpath::cli {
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

std::string as_patterns_file(const Model& model) {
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

class Patterns : public Command {
  void declare(Flags& flags) override {
    flags.positional("MODEL", "A model from probpath train or learn", model_path_);
    flags.text("-o,--output", "FILE", "Write here, not to standard output", output_path_);
  }

  int run(Console&) override {
    check_not_input(output_path_, {model_path_});
    check_ending(output_path_, {}, "a file of patterns", "name a .txt file");
    const std::string text = as_patterns_file(read_model(model_path_));
    OutputFile output(output_path_);
    output.write(text);
    output.commit();
    return 0;
  }

  std::string model_path_;
  std::string output_path_;
};

const Registration<Patterns> kPatterns({.name = "patterns",
                                        .rank = 65,
                                        .summary = "Print a model's patterns and their weights, as a patterns file",
                                        .examples = R"(probpath patterns relations.model
# Edit them, and train again
probpath patterns relations.model -o rules.patterns
probpath train triples.tsv --patterns rules.patterns -o relations.model)"});

}  // namespace
}  // namespace probpath::cli
