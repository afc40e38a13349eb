// A link's class shapes the similarity edges and its ends' class frequencies, so hiding its edge is not enough to keep
// it out of its own features. The links are therefore split into parts, and each part is described by the others.
#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <set>

#include "classify/batch_progress.hpp"
#include "classify/groundwork.hpp"
#include "classify/link_features.hpp"
#include "classify/link_graph.hpp"
#include "classify/model.hpp"
#include "classify/regression.hpp"
#include "probpath/error.hpp"
#include "support/memory.hpp"
#include "support/progress.hpp"

namespace probpath {
namespace {

constexpr std::size_t kParts = 10;
constexpr double kFeatureShare = 0.8;  // Of the progress bar; the regression has the rest.
// The solver's preconditioner is a square matrix of this many rows.
constexpr std::size_t kMaxFeatures = 5000;

// Returns the memory that training holds beside the search.
std::size_t check_size(const Recipe& recipe, std::size_t links, std::size_t nodes, const Execution& execution) {
  const std::size_t features = feature_count(recipe);
  if (features > kMaxFeatures) {
    throw LimitError(
        fmt::format("{} patterns and {} classes make {} features, more than the limit of {}; use fewer "
                    "patterns, or --bins",
                    recipe.patterns.size(), recipe.classes.size(), features, kMaxFeatures));
  }
  const std::size_t held = links * features * sizeof(float) + 4 * nodes * recipe.classes.size() * sizeof(double);
  const std::size_t budget = memory_budget(execution.memory);
  if (held >= budget) {
    throw LimitError(
        fmt::format("{} features of {} links need {}, and the budget is {}; raise --memory, or use fewer "
                    "patterns or classes",
                    features, links, format_bytes(held), format_bytes(budget)));
  }
  return held;
}

// All the links of a pair fall in one part.
std::size_t part_number(const Observation& link) {
  const std::array ends = {link.source, link.target};
  return XXH3_64bits(ends.data(), sizeof(ends)) % kParts;
}

struct Examples {
  FeatureMatrix features;
  std::vector<std::uint32_t> classes;
};

Examples cross_fit(const Recipe& recipe, const Graph& base, std::span<const Observation> links,
                   std::span<const SimilarityOptions> similarities, const Execution& execution) {
  Examples examples{.features = FeatureMatrix(links.size(), feature_count(recipe))};
  for (std::size_t part = 0; part < kParts; ++part) {
    const std::size_t first_row = examples.classes.size();
    std::vector<Observation> others;
    std::vector<Pair> pairs;
    for (const Observation& link : links) {
      if (part_number(link) == part) {
        pairs.push_back(link.pair());
        examples.classes.push_back(link.class_index);
      } else {
        others.push_back(link);
      }
    }
    BatchProgress progress(execution, links.size());
    LinkFeatures describer(recipe, make_link_graph(base, others, recipe.classes, similarities), others,
                           progress.execution());
    const std::size_t batch = describer.batch_size(0);
    for (std::size_t done = 0; done < pairs.size(); done += batch) {
      const auto some = std::span(pairs).subspan(done, std::min(batch, pairs.size() - done));
      progress.start(first_row + done, some.size());
      describer.fill(some, examples.features, first_row + done);
    }
  }
  return examples;
}

}  // namespace

Model train_model(const Links& links, const TrainOptions& options, const Execution& execution) {
  if (classifies_nodes(links.layout)) {
    throw InputError(
        {.file = links.file, .cause = "train classifies links, and these are nodes", .remedy = "use learn"});
  }
  // Each part has an engine of its own, and they all have the same things to say.
  Execution inner = execution;
  std::set<std::string> said;
  inner.on_note = [&](std::string_view text) {
    if (execution.on_note && said.emplace(text).second) execution.on_note(text);
  };
  inner.on_progress = part_of(execution.on_progress, 0, kFeatureShare);
  Groundwork ground = lay_groundwork(links, options, inner);
  const std::size_t held = check_size(ground.recipe, ground.links.size(), ground.base.node_count(), execution);
  inner.memory = memory_budget(execution.memory) - held;

  const Examples examples = [&] {
    try {
      return cross_fit(ground.recipe, ground.base, ground.links, ground.similarities, inner);
    } catch (const MemoryShortfall& shortfall) {
      throw MemoryShortfall(shortfall.needed + held, shortfall.budget + held);
    }
  }();
  std::vector<double> weights = fit_regression(examples.features, examples.classes, ground.recipe.classes.size(),
                                               options.cost, part_of(execution.on_progress, kFeatureShare, 1));
  Graph graph = make_link_graph(ground.base, ground.links, ground.recipe.classes, ground.similarities);
  return {std::move(ground.recipe), std::move(graph), std::move(ground.links),
          std::move(weights),       options.optimize, std::move(ground.similarities)};
}

}  // namespace probpath
