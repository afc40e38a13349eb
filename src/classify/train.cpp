// A link's class shapes the similarity edges and its ends' class frequencies, so hiding its edge is not enough to keep
// it out of its own features. The links are therefore split into parts, and each part is described by the others.
#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "classify/batch_progress.hpp"
#include "classify/default_patterns.hpp"
#include "classify/link_features.hpp"
#include "classify/link_graph.hpp"
#include "classify/model.hpp"
#include "classify/regression.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"
#include "support/memory.hpp"
#include "support/progress.hpp"

namespace probpath {
namespace {

constexpr std::size_t kParts = 10;
constexpr double kFeatureShare = 0.8;  // Of the progress bar; the regression has the rest.
// The solver's preconditioner is a square matrix of this many rows.
constexpr std::size_t kMaxFeatures = 5000;

void check_options(const TrainOptions& options, const Classes& classes) {
  check_rule(options.optimize, classes);
  if (options.query.tolerance != 0) {
    throw InputError(
        {.cause = "a model's features have a fixed number of worlds", .remedy = "set worlds, not tolerance"});
  }
  if (!(options.cost >= 1e-6 && options.cost <= 1e6)) {
    throw InputError({.cause = fmt::format("the cost {} is not between 1e-6 and 1e6", options.cost),
                      .remedy = "leave it at its default"});
  }
  if (!classes.numeric() &&
      (options.source_similarity == Similarity::pearson || options.target_similarity == Similarity::pearson)) {
    throw InputError({.cause = "the similarity pearson needs classes that are all numbers, and these are not",
                      .remedy = "use --similarity agreement"});
  }
}

// Forgetting the types is the usual cause, and would otherwise train without a word on edges that no path reaches.
void check_graph_meets_links(const Graph& extra, const Links& links, const Layout& layout) {
  const auto is_known = [](Pair pair) { return pair.source != kUnknownNode || pair.target != kUnknownNode; };
  if (extra.node_count() == 0 || std::ranges::any_of(find_ends(links, layout, extra), is_known)) return;
  throw InputError({.cause = "the graph and the links have no node in common",
                    .remedy = layout.source_type.empty()
                                  ? "check the columns of both, and that the graph has no from= or to="
                                  : fmt::format("give its ends their types, as in --graph FILE,from={0},to={0}",
                                                layout.source_type)});
}

std::vector<Observation> observe(const Links& links, const Recipe& recipe, const Graph& base) {
  const std::vector<Pair> ends = find_ends(links, recipe.layout, base);
  const std::vector<std::uint32_t> places = match_classes(recipe.classes, links);
  std::vector<Observation> observations(ends.size());
  for (std::size_t row = 0; row < ends.size(); ++row) {
    observations[row] = {static_cast<std::uint32_t>(ends[row].source), static_cast<std::uint32_t>(ends[row].target),
                         places[links.rows[row].class_index]};
  }
  std::sort(observations.begin(), observations.end());
  return observations;
}

// Users and films are often both numbered from 1. Names that coincide are seldom different things.
void note_shared_numbers(const Links& links, const Execution& execution) {
  std::vector<bool> is_source(links.names.size());
  for (const Link& link : links.rows) is_source[link.source] = true;
  std::set<std::uint32_t> shared;
  for (const Link& link : links.rows) {
    if (is_source[link.target] && std::ranges::all_of(links.names[link.target], is_digit)) shared.insert(link.target);
  }
  if (shared.empty()) return;
  execution.on_note(
      fmt::format("{} both as a source and as a target, and each is taken as one node; if the two "
                  "columns number different things, such as users and films, add --bipartite",
                  counted(shared.size(), "id occurs", "ids occur")));
}

std::vector<double> class_priors(std::span<const Observation> links, const Classes& classes) {
  std::vector<double> priors(classes.size());
  for (const Observation& link : links) ++priors[link.class_index];
  for (std::size_t own = 0; own < priors.size(); ++own) {
    if (priors[own] == 0) {
      throw InputError({.cause = fmt::format("no link has the class '{}'", classes.names[own]),
                        .remedy = "leave it out of Links::classes"});
    }
    priors[own] /= static_cast<double>(links.size());
  }
  return priors;
}

// Without --bipartite, only those that a pattern names: others would change what `.` matches.
std::vector<SimilarityOptions> wanted_similarities(const Recipe& recipe, const TrainOptions& options) {
  std::vector<SimilarityOptions> wanted;
  for (const End end : {End::source, End::target}) {
    const std::string_view label = similarity_label(end);
    const auto names_it = [&](const Pattern& pattern) { return pattern.text().find(label) != std::string::npos; };
    if (!options.bipartite && std::ranges::none_of(recipe.patterns, names_it)) continue;
    if (std::ranges::find(recipe.classes.names, label) != recipe.classes.names.end()) {
      throw InputError({.cause = fmt::format("a class is named '{}', as the similarity edges are", label),
                        .remedy = "rename the class"});
    }
    wanted.push_back({.end = end,
                      .measure = end == End::source ? options.source_similarity : options.target_similarity,
                      .neighbours = options.neighbours});
  }
  return wanted;
}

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

std::string describe_bins(const Classes& classes, std::uint32_t asked) {
  std::string text = classes.size() < asked ? fmt::format("ties leave only {} bins: ", classes.size()) : "bins: ";
  for (std::size_t bin = 0; bin < classes.cuts.size(); ++bin) {
    text += fmt::format("{} is up to {}, ", classes.names[bin], classes.cuts[bin]);
  }
  return text + fmt::format("{} is above that", classes.names.back());
}

}  // namespace

Layout settle_layout(Layout layout, bool bipartite) {
  if (bipartite && layout.source_type.empty()) layout.source_type = "source";
  if (bipartite && layout.target_type.empty()) layout.target_type = "target";
  if (bipartite && layout.source_type == layout.target_type) {
    throw InputError({.cause = fmt::format("both ends of the links have the type '{}', so they are not bipartite",
                                           layout.source_type),
                      .remedy = "leave out --bipartite, or give from= and to= different types"});
  }
  return layout;
}

Model train_model(const Links& links, const TrainOptions& options, const Execution& execution) {
  check_links(links);
  Recipe recipe{.layout = settle_layout(links.layout, options.bipartite),
                .classes = make_classes(links, options.bins),
                .patterns = options.patterns,
                .query = options.query};
  check_options(options, recipe.classes);
  if (options.graph) check_graph_meets_links(*options.graph, links, recipe.layout);

  // Each part has an engine of its own, and they all have the same things to say.
  Execution inner = execution;
  std::set<std::string> said;
  inner.on_note = [&](std::string_view text) {
    if (execution.on_note && said.emplace(text).second) execution.on_note(text);
  };
  inner.on_progress = part_of(execution.on_progress, 0, kFeatureShare);
  if (recipe.one_sided() && recipe.layout.source_type.empty()) note_shared_numbers(links, inner);
  if (recipe.classes.binned()) inner.on_note(describe_bins(recipe.classes, options.bins));

  const Graph base = make_base_graph(links, recipe.layout, options.graph);
  std::vector<Observation> observations = observe(links, recipe, base);
  if (recipe.patterns.empty()) recipe.patterns = default_patterns(base, observations, recipe.one_sided(), inner);
  const std::size_t held = check_size(recipe, observations.size(), base.node_count(), execution);
  inner.memory = memory_budget(execution.memory) - held;
  recipe.priors = class_priors(observations, recipe.classes);
  std::vector<SimilarityOptions> similarities = wanted_similarities(recipe, options);

  const Examples examples = [&] {
    try {
      return cross_fit(recipe, base, observations, similarities, inner);
    } catch (const MemoryShortfall& shortfall) {
      throw MemoryShortfall(shortfall.needed + held, shortfall.budget + held);
    }
  }();
  std::vector<double> weights = fit_regression(examples.features, examples.classes, recipe.classes.size(), options.cost,
                                               part_of(execution.on_progress, kFeatureShare, 1));
  Graph graph = make_link_graph(base, observations, recipe.classes, similarities);
  return {std::move(recipe),  std::move(graph), std::move(observations),
          std::move(weights), options.optimize, std::move(similarities)};
}

}  // namespace probpath
