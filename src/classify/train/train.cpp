// Describes the links, looks for patterns that would add to that description, and fits the regression.
#include <fmt/core.h>

#include <algorithm>

#include "classify/discovery/discovery.hpp"
#include "classify/features/cross_fitting.hpp"
#include "classify/features/link_features.hpp"
#include "classify/model/link_graph.hpp"
#include "classify/model/model.hpp"
#include "classify/rank/train_ranking.hpp"
#include "classify/train/regularisation.hpp"
#include "classify/train/training_data.hpp"
#include "probpath/error.hpp"
#include "support/memory.hpp"
#include "support/parallel.hpp"
#include "support/progress.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// Places on the progress bar: the first patterns' features end at one, those of discovered ones at the other.
constexpr double kDescribed = 0.45;
constexpr double kDiscovered = 0.8;
// The solver's preconditioner is a square matrix of this many rows.
constexpr std::size_t kMaxFeatures = 5000;
constexpr std::size_t kMaxDiscoveredFeatures = 128;
constexpr std::size_t kFewestDiscoveryRows = 20'000;

void check_feature_count(const Recipe& recipe) {
  const std::size_t features = feature_count(recipe);
  if (features <= kMaxFeatures) return;
  throw LimitError(
      fmt::format("{} patterns and {} classes make {} features, more than the limit of {}; use fewer "
                  "patterns, or `bins`",
                  recipe.patterns.size(), recipe.classes.size(), with_commas(features), with_commas(kMaxFeatures)));
}

// A pair's links have the same features. So they are held out together, and count once for each class among them:
// otherwise a few much repeated pairs would make chance look like a pattern.
std::vector<Forecast::Row> forecast_rows(std::span<const Observation> examples) {
  std::vector<Forecast::Row> rows;
  for (std::size_t pairs = 0; !examples.empty(); ++pairs) {
    const Observation& first = examples.front();
    const auto is_other = [&](const Observation& link) {
      return std::minmax(link.source, link.target) != std::minmax(first.source, first.target);
    };
    const std::span links(examples.begin(), std::ranges::find_if(examples, is_other));
    float classes = 1;
    for (std::size_t index = 1; index < links.size(); ++index) {
      if (links[index].class_index != links[index - 1].class_index) ++classes;
    }
    for (const Observation& link : links) {
      rows.push_back({link.class_index, classes / static_cast<float>(links.size()), pairs % 3 == 2});
    }
    examples = examples.subspan(links.size());
  }
  return rows;
}

class Trainer {
 public:
  Trainer(Groundwork& ground, const TrainOptions& options, const Execution& execution)
      : ground_(ground),
        recipe_(ground.recipe),
        examples_(sort_by_part(ground.links, are_mutual(ground.links))),
        fitter_(ground, examples_),
        options_(options),
        execution_(execution) {
    for (const Observation& example : examples_) classes_.push_back(example.class_index);
  }

  // Adds what it discovers to the recipe. Returns the weights.
  std::vector<double> run() {
    check_feature_count(recipe_);
    const bool discovers =
        options_.method == Method::standard && options_.patterns.empty() && options_.discovery_steps != 0;
    FeatureMatrix features = describe(recipe_, feature_count(recipe_), 0, kDescribed, /*keep_graphs=*/discovers);
    Tuning tuning = tune_penalty(recipe_, features, classes_, options_.cost);
    const std::vector<Pattern> found = discovers ? discover(features, tuning.weights) : std::vector<Pattern>{};
    if (!found.empty()) features = add_patterns(features, found);
    fitter_.drop_graphs();
    if (!found.empty()) tuning = tune_penalty(recipe_, features, classes_, options_.cost);
    if (!options_.cost && execution_.on_note) execution_.on_note(fmt::format("chose `cost={}`", tuning.penalty.cost));
    return fit_regression(features, classes_, recipe_.classes.size(), tuning.penalty,
                          {.start = tuning.weights, .on_progress = part_of(execution_.on_progress, kDiscovered, 1)});
  }

 private:
  // `columns` are all that are to be held for each example, the new ones among them.
  FeatureMatrix describe(const Recipe& recipe, std::size_t columns, double from, double to, bool keep_graphs) {
    const std::size_t held = examples_.size() * FeatureMatrix::row_bytes(columns) +
                             4 * ground_.base.node_count() * recipe.classes.size() * sizeof(double);
    const std::size_t budget = memory_budget(execution_.memory);
    if (held >= budget) {
      throw LimitError(
          fmt::format("{} features of {} links need {}, and the budget is {}; raise `memory`, or use fewer "
                      "patterns or classes",
                      with_commas(columns), with_commas(examples_.size()), format_bytes(held), format_bytes(budget)));
    }
    Execution inner = execution_;
    inner.memory = budget - held;
    inner.on_progress = part_of(execution_.on_progress, from, to);
    try {
      return fitter_.describe(recipe, inner, keep_graphs);
    } catch (const MemoryShortfall& shortfall) {
      throw MemoryShortfall(shortfall.needed + held, shortfall.budget + held);
    }
  }

  std::vector<Pattern> discover(const FeatureMatrix& features, std::span<const double> weights) const {
    const auto forecast = [&](std::size_t rows) {
      return Forecast(rough_probabilities(weights, features, 0, rows), forecast_rows(std::span(examples_).first(rows)));
    };
    const std::size_t fewest = std::min(examples_.size(), kFewestDiscoveryRows);
    const std::size_t ample = ample_rows(forecast(fewest).held_out_loss(), fewest);
    PathCensus census(options_.discovery_steps, examples_.size());
    fitter_.list_paths(ample, census);

    std::vector<Pattern> found;
    if (census.rows() != 0) {
      const std::size_t room = std::min(kMaxDiscoveredFeatures, kMaxFeatures - features.columns());
      found = discover_patterns(recipe_, census, forecast(census.rows()), room);
    }
    if (execution_.on_note) {
      execution_.on_note(fmt::format("discovered {} to add, among the paths of up to {} edges of {}, in {}",
                                     counted(found.size(), "pattern"), census.longest(), counted(census.rows(), "link"),
                                     counted(options_.discovery_steps - census.steps_left(), "step")));
    }
    return found;
  }

  // Searches only for the new patterns, whose features go between those of the old ones and those of the ends.
  FeatureMatrix add_patterns(const FeatureMatrix& features, const std::vector<Pattern>& patterns) {
    Recipe only_new = recipe_;
    only_new.patterns = patterns;
    const std::size_t before = first_end_feature(recipe_);
    const std::size_t added = first_end_feature(only_new) - 1;
    recipe_.patterns.insert(recipe_.patterns.end(), patterns.begin(), patterns.end());
    const std::size_t held = features.columns() + feature_count(only_new) + feature_count(recipe_);
    const FeatureMatrix more = describe(only_new, held, kDescribed, kDiscovered, /*keep_graphs=*/false);
    FeatureMatrix all(features.rows(), feature_count(recipe_));
    parallel_for(all.rows(), 4096, [&](std::size_t begin, std::size_t end) {
      for (std::size_t row = begin; row < end; ++row) {
        auto next = std::ranges::copy(features.row(row).first(before), all.row(row).begin()).out;
        next = std::ranges::copy(more.row(row).subspan(1, added), next).out;
        std::ranges::copy(features.row(row).subspan(before), next);
      }
    });
    return all;
  }

  const Groundwork& ground_;
  Recipe& recipe_;
  std::vector<Observation> examples_;
  std::vector<std::uint32_t> classes_;
  CrossFitter fitter_;
  const TrainOptions& options_;
  const Execution& execution_;
};

}  // namespace

Model train_model(const Links& links, const TrainOptions& options, const Execution& execution) {
  if (classifies_nodes(links.layout)) {
    throw InputError(
        {.file = links.file, .cause = "train classifies links, and these are nodes", .remedy = "use learn"});
  }
  if (options.rank) return train_ranking_model(links, options, execution);
  const Execution inner = without_repeated_notes(execution);
  Groundwork ground = lay_groundwork(links, options, inner);
  if (options.method == Method::standard && ground.recipe.classes.binned()) keep_levels(links, ground);
  std::vector<double> weights = Trainer(ground, options, inner).run();
  Graph graph = make_link_graph(ground.recipe, ground.base, ground.links, ground.similarities);
  return {std::move(ground.recipe), std::move(graph), std::move(ground.links),
          std::move(weights),       options.optimize, std::move(ground.similarities)};
}

}  // namespace probpath
