// Each class has patterns and a regression of its own. An example is a link that its graph lacks, and it is set twice
// against sampled rivals: once for each end.
#include "classify/train_ranking.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "classify/batch_progress.hpp"
#include "classify/choice_loss.hpp"
#include "classify/cross_fitting.hpp"
#include "classify/focus.hpp"
#include "classify/groundwork.hpp"
#include "classify/link_features.hpp"
#include "classify/ranking_graph.hpp"
#include "classify/rivals.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::size_t kMostExamples = 6000;  // Of each class.
constexpr std::size_t kFewestExamples = 300;
// Where patterns reach far, there are fewer examples: as many as this many steps, shared among the classes, can sweep.
constexpr double kSweepSteps = 1e9;
constexpr std::size_t kMostRelatedClasses = 16;
constexpr double kUsualCost = 1;
// The parts' graphs are all held at once. No more are made once they have this many edges between them.
constexpr std::size_t kMostHeldEdges = 4'000'000;

// Evenly spaced, since neighbours in the order share a source.
std::vector<Observation> thinned(const std::vector<Observation>& links, std::size_t most) {
  if (links.size() <= most) return links;
  std::vector<Observation> kept(most);
  for (std::size_t index = 0; index < most; ++index) kept[index] = links[index * links.size() / most];
  return kept;
}

// The part of each link. Where every link of a class has its reverse, so will those to be predicted, and neither will
// be in the graph: such links are held out together, or the model would learn only to look for the reverse.
std::vector<std::size_t> part_numbers(std::span<const Observation> links, std::size_t classes) {
  std::vector<bool> mutual(classes, true);
  for (const auto& [source, target, own, level] : links) {
    if (mutual[own]) mutual[own] = std::binary_search(links.begin(), links.end(), Observation{target, source, own});
  }
  std::vector<std::size_t> numbers;
  numbers.reserve(links.size());
  for (Observation link : links) {
    if (mutual[link.class_index] && link.source > link.target) std::swap(link.source, link.target);
    numbers.push_back(part_number(link.pair()));
  }
  return numbers;
}

std::vector<HeldOutPart> hold_out_parts(const Groundwork& ground) {
  const std::size_t classes = ground.recipe.classes.size();
  std::vector<std::size_t> room(classes, kMostExamples);
  std::vector<HeldOutPart> parts;
  const std::vector<std::size_t> numbers = part_numbers(ground.links, classes);
  std::size_t held_edges = 0;
  for (std::size_t part = 0; part < kParts && held_edges < kMostHeldEdges; ++part) {
    std::vector<std::vector<Observation>> examples(classes);
    std::vector<Observation> others;
    for (std::size_t index = 0; index < numbers.size(); ++index) {
      const Observation& link = ground.links[index];
      std::vector<Observation>& own = examples[link.class_index];
      if (numbers[index] != part) {
        others.push_back(link);
      } else if (link.source != link.target && (own.empty() || own.back() != link)) {
        own.push_back(link);
      }
    }
    for (std::size_t own = 0; own < classes; ++own) {
      examples[own] = thinned(examples[own], room[own]);
      room[own] -= examples[own].size();
    }
    if (std::ranges::all_of(examples, &std::vector<Observation>::empty)) continue;

    Graph graph = make_model_graph(ground.recipe, ground.base, others, ground.similarities);
    held_edges += graph.edge_count();
    parts.push_back({std::move(others), std::move(graph), std::move(examples)});
  }
  return parts;
}

std::vector<std::vector<Pattern>> for_each_class(std::span<const Pattern> patterns, const Classes& classes) {
  std::vector<std::vector<Pattern>> lists(classes.size());
  for (std::size_t own = 0; own < lists.size(); ++own) {
    for (const Pattern& pattern : patterns) lists[own].push_back(pattern.with_class(classes.names[own]));
  }
  return lists;
}

// Fills `all` with each pattern once. Returns each list as places in it, which ascend.
std::vector<std::vector<std::size_t>> merge(std::span<const std::vector<Pattern>> lists, std::vector<Pattern>& all) {
  all.clear();
  std::vector<std::vector<std::size_t>> places;
  for (const std::vector<Pattern>& list : lists) {
    std::vector<std::size_t>& own = places.emplace_back();
    for (const Pattern& pattern : list) {
      own.push_back(static_cast<std::size_t>(std::ranges::find(all, pattern.text(), &Pattern::text) - all.begin()));
      if (own.back() == all.size()) all.push_back(pattern);
    }
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
  }
  return places;
}

// The class itself, and those with the most links at the ends of its links.
std::vector<std::uint32_t> related_classes(const Groundwork& ground, std::uint32_t own) {
  std::vector<std::uint8_t> is_end(ground.base.node_count());
  for (const Observation& link : ground.links) {
    if (link.class_index == own) is_end[link.source] = is_end[link.target] = 1;
  }
  std::vector<std::size_t> counts(ground.recipe.classes.size());
  for (const Observation& link : ground.links) counts[link.class_index] += is_end[link.source] + is_end[link.target];
  counts[own] = SIZE_MAX;
  std::vector<std::uint32_t> classes(counts.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::sort(classes, std::greater{}, [&](std::uint32_t one) { return std::pair(counts[one], one); });
  classes.resize(std::min(classes.size(), kMostRelatedClasses));
  std::ranges::sort(classes);
  return classes;
}

// Thins the examples of one class until `steps` can sweep them, by what a few of them take.
void afford_examples(const Recipe& recipe, std::span<HeldOutPart> parts, std::size_t own, double steps) {
  constexpr std::size_t kProbes = 32;
  std::size_t total = 0;
  for (const HeldOutPart& part : parts) total += part.examples[own].size();
  if (total <= kFewestExamples) return;
  const HeldOutPart& probed =
      *std::ranges::max_element(parts, {}, [&](const HeldOutPart& part) { return part.examples[own].size(); });
  const std::vector<Observation> probes = thinned(probed.examples[own], kProbes);
  Reach reach;
  for (const End sought : {End::source, End::target}) {
    for (const Route& route : routes_of(recipe, probed.graph, sought)) {
      for (const Observation& link : probes) reach.sweep(route, sought == End::target ? link.source : link.target);
    }
  }
  const double each = static_cast<double>(reach.steps() + 1) / static_cast<double>(probes.size());
  std::size_t room = std::max(kFewestExamples, static_cast<std::size_t>(steps / each));
  for (HeldOutPart& part : parts) {
    part.examples[own] = thinned(part.examples[own], room);
    room -= part.examples[own].size();
  }
}

// A run of rows for each end of each example.
std::vector<std::vector<Drawn>> draw_rivals(const Recipe& recipe, std::span<const Observation> links,
                                            const Graph& graph, std::span<const Observation> examples) {
  std::vector<RivalSampler> samplers(thread_count(), RivalSampler(links, recipe.query.seed));
  std::vector<std::vector<Drawn>> runs;
  for (const End sought : {End::source, End::target}) {
    const std::vector<Route> routes = routes_of(recipe, graph, sought);
    const std::size_t first = runs.size();
    runs.resize(first + examples.size());
    parallel_workers(thread_count(), examples.size(), [&](unsigned worker, std::size_t index) {
      runs[first + index] = samplers[worker].draw(examples[index], sought, routes);
    });
  }
  return runs;
}

Choices describe_choices(const Focus& focus, std::span<const Observation> links, std::span<const HeldOutPart> parts,
                         std::size_t class_index, Execution execution) {
  const Recipe& recipe = focus.recipe();
  std::vector<std::vector<Pair>> pairs(parts.size());
  std::vector<std::size_t> starts{0};
  std::vector<float> offsets;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    if (parts[part].examples[class_index].empty()) continue;
    for (const auto& run : draw_rivals(recipe, links, parts[part].graph, parts[part].examples[class_index])) {
      for (const Drawn& drawn : run) {
        pairs[part].push_back(drawn.pair);
        offsets.push_back(static_cast<float>(-std::log(drawn.chance)));
      }
      starts.push_back(offsets.size());
    }
  }
  const std::size_t held = offsets.size() * feature_count(recipe) * sizeof(float);
  const std::size_t budget = memory_budget(execution.memory);
  if (held >= budget) throw MemoryShortfall(held, budget);
  execution.memory = budget - held;

  FeatureMatrix features(offsets.size(), feature_count(recipe));
  for (std::size_t part = 0, first_row = 0; part < parts.size(); first_row += pairs[part++].size()) {
    if (pairs[part].empty()) continue;
    const std::vector<Observation> others = focus.links_of(parts[part].others);
    LinkFeatures describer(recipe, parts[part].graph, others, execution);
    const std::size_t batch = describer.batch_size(0);
    for (std::size_t done = 0; done < pairs[part].size(); done += batch) {
      const auto some = std::span(pairs[part]).subspan(done, std::min(batch, pairs[part].size() - done));
      describer.fill(some, features, first_row + done);
    }
  }
  // A feature that is always 0 gets no weight.
  for (std::size_t column = 0; column < features.columns(); ++column) {
    for (std::size_t row = 0; row < features.rows() && !focus.columns()[column]; ++row) features.row(row)[column] = 0;
  }
  return {std::move(features), std::move(starts), std::move(offsets)};
}

// A third column of weights, times or dates is read as the class. Relations may be numbered too, but they recur.
void review_numbered_classes(const Links& links, const Execution& execution) {
  constexpr std::size_t kClassesToSuspect = 10;
  const auto starts_with_digit = [](const std::string& name) { return is_digit(name[0]); };
  if (links.class_values.empty() && !std::ranges::all_of(links.classes, starts_with_digit)) return;
  const std::string cause = "with --rank each number or date is a kind of link, not an amount";
  const std::string remedy = "to take all rows as one kind, name only the ends, as in FILE,columns=source:target";
  if (links.classes.size() >= kClassesToSuspect && 2 * links.classes.size() > links.rows.size()) {
    throw InputError({.file = links.file,
                      .cause = fmt::format("{}, and these {} links would be of {} kinds", cause, links.rows.size(),
                                           links.classes.size()),
                      .remedy = remedy});
  }
  if (execution.on_note) execution.on_note(fmt::format("warning: {}; {}", cause, remedy));
}

TrainOptions groundwork_options(const Links& links, TrainOptions options) {
  if (options.bins != 0 || options.optimize != Optimize::accuracy) {
    throw InputError({.cause = "with --rank a class is a kind of link, not an amount",
                      .remedy = "leave out --bins and --optimize, or --rank"});
  }
  if (options.method != Method::standard) {
    throw InputError({.cause = "--rank has one method, and evaluate shows what frequencies alone would score",
                      .remedy = "leave out --method"});
  }
  // These stand in until patterns are found. Between two types, similarities shorten the paths that matter.
  if (options.patterns.empty()) {
    const bool two_types = links.layout.source_type != links.layout.target_type;
    options.patterns = {Pattern(two_types ? "sim_source|sim_target" : "$class")};
  }
  return options;
}

}  // namespace

Model train_ranking_model(const Links& links, const TrainOptions& options, const Execution& execution) {
  Execution inner = without_repeated_notes(execution);
  inner.on_progress = {};
  Groundwork ground = lay_groundwork(links, groundwork_options(links, options), inner);
  Recipe& recipe = ground.recipe;
  review_numbered_classes(links, execution);
  std::vector<HeldOutPart> parts = hold_out_parts(ground);
  const std::vector<std::vector<std::size_t>> places =
      merge(options.patterns.empty() ? find_ranking_patterns(recipe, parts, options.discovery_steps)
                                     : for_each_class(options.patterns, recipe.classes),
            recipe.patterns);
  const std::size_t width = feature_count(recipe);
  std::vector<double> weights(recipe.classes.size() * width);
  for (std::uint32_t own = 0; own < recipe.classes.size(); ++own) {
    const Focus focus(recipe, places[own], related_classes(ground, own));
    afford_examples(focus.recipe(), parts, own, kSweepSteps / static_cast<double>(places.size()));
    const std::vector<double> fitted =
        fit_choices(describe_choices(focus, ground.links, parts, own, inner), options.cost.value_or(kUsualCost));
    for (std::size_t index = 0; index < fitted.size(); ++index) {
      if (const auto column = focus.columns()[index]) weights[own * width + *column] = fitted[index];
    }
    if (execution.on_progress) execution.on_progress(static_cast<double>(own + 1) / static_cast<double>(places.size()));
  }
  Graph graph = make_model_graph(recipe, ground.base, ground.links, ground.similarities);
  return {.recipe = std::move(recipe),
          .graph = std::move(graph),
          .links = std::move(ground.links),
          .weights = std::move(weights),
          .similarities = std::move(ground.similarities)};
}

}  // namespace probpath
