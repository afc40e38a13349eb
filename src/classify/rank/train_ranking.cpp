// Each class has patterns and a regression of its own.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "classify/features/link_features.hpp"
#include "classify/model/link_graph.hpp"
#include "classify/rank/class_fit.hpp"
#include "classify/rank/focus.hpp"
#include "classify/rank/held_out_parts.hpp"
#include "classify/rank/reach.hpp"
#include "classify/train/training_data.hpp"
#include "probpath/error.hpp"
#include "support/execution.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

constexpr std::size_t kFewestExamples = 300;
// All classes together may take this many steps to sweep their examples. Patterns that reach far thus get fewer
// examples.
constexpr double kSweepSteps = 1e9;
constexpr std::size_t kMostRelatedClasses = 16;
constexpr double kUsualCost = 1;
// Classes are fitted side by side, as many as have features of about this size, or of a quarter of the budget.
constexpr std::size_t kMostBytesTogether = std::size_t{256} << 20;
constexpr std::size_t kClassesPerThread = 4;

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
  std::map<std::string_view, std::size_t> place_of;
  std::vector<std::vector<std::size_t>> places;
  for (const std::vector<Pattern>& list : lists) {
    std::vector<std::size_t>& own = places.emplace_back();
    for (const Pattern& pattern : list) {
      own.push_back(place_of.try_emplace(pattern.text(), all.size()).first->second);
      if (own.back() == all.size()) all.push_back(pattern);
    }
    sort_unique(own);
  }
  return places;
}

// The class itself, and those with the most links at the ends of its links.
std::vector<std::uint32_t> related_classes(const TrainingData& training, std::uint32_t own) {
  std::vector<std::uint8_t> is_end(training.base.node_count());
  for (const Observation& link : training.links) {
    if (link.class_index == own) is_end[link.source] = is_end[link.target] = 1;
  }
  std::vector<std::size_t> counts(training.spec.classes.size());
  for (const Observation& link : training.links) counts[link.class_index] += is_end[link.source] + is_end[link.target];
  counts[own] = SIZE_MAX;
  std::vector<std::uint32_t> classes(counts.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::ranges::sort(classes, std::greater{}, [&](std::uint32_t one) { return std::pair(counts[one], one); });
  classes.resize(std::min(classes.size(), kMostRelatedClasses));
  std::ranges::sort(classes);
  return classes;
}

// Thins the examples of one class so that sweeping them takes about `steps`, as estimated from a few of them.
void afford_examples(const FeatureSpec& spec, std::span<HeldOutPart> parts, std::size_t own, double steps) {
  constexpr std::size_t kProbes = 32;
  std::size_t total = 0;
  for (const HeldOutPart& part : parts) total += part.examples[own].size();
  if (total <= kFewestExamples) return;
  const HeldOutPart& probed =
      *std::ranges::max_element(parts, {}, [&](const HeldOutPart& part) { return part.examples[own].size(); });
  const std::vector<Observation> probes = thinned(probed.examples[own], kProbes);
  Reach reach;
  for (const End sought : {End::source, End::target}) {
    for (const Route& route : routes_of(spec, probed.graph, sought)) {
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

// Draws each class's negatives, counts its patterns, and fits its row of `weights`. Only the counting is serial.
void fit_classes(std::span<ClassFit> fits, std::span<const Observation> links, std::span<const PartGroup> groups,
                 double cost, const Execution& execution, std::span<double> weights) {
  parallel_for(fits.size(), 1, [&](std::size_t nth, std::size_t) { fits[nth].draw_negatives(links); });
  std::size_t held = 0;
  std::size_t needed = 0;
  for (const ClassFit& fit : fits) {
    held += fit.hit_bytes();
    needed += fit.hit_bytes() + fit.feature_bytes();
  }
  const std::size_t budget = memory_budget(execution.memory);
  if (needed >= budget) throw MemoryShortfall(needed, budget);
  Execution inner = execution;
  inner.memory = budget - held;
  for (ClassFit& fit : fits) fit.count(groups, inner);
  const std::size_t width = weights.size() / fits.size();
  parallel_for(fits.size(), 1,
               [&](std::size_t nth, std::size_t) { fits[nth].fit(cost, weights.subspan(nth * width, width)); });
}

// A third column of weights, times or dates is read as the class. Relations may be numbered too, but they recur.
void review_numbered_classes(const Links& links, const Execution& execution) {
  constexpr std::size_t kClassesToSuspect = 10;
  if (links.classes.size() == 1) return;
  const auto starts_with_digit = [](const std::string& name) { return is_digit(name[0]); };
  if (links.class_values.empty() && !std::ranges::all_of(links.classes, starts_with_digit)) return;
  const std::string cause = "with `rank` each number or date is a kind of link, not an amount";
  const std::string remedy = "to take all rows as one kind, name only the ends, as in FILE,columns=source:target";
  if (links.classes.size() >= kClassesToSuspect && 2 * links.classes.size() > links.rows.size()) {
    throw InputError({.file = links.file,
                      .cause = fmt::format("{}, and these {} links would be of {} kinds", cause, links.rows.size(),
                                           links.classes.size()),
                      .remedy = remedy});
  }
  send_note(execution, fmt::format("warning: {}; {}", cause, remedy));
}

TrainOptions ranking_options(const Links& links, TrainOptions options) {
  if (options.bins != 0 || options.optimize != Optimize::accuracy) {
    throw InputError({.cause = "with `rank` a class is a kind of link, not an amount",
                      .remedy = "leave out `bins` and `optimize`, or `rank`"});
  }
  if (options.method != Method::standard) {
    throw InputError({.cause = "`rank` has one method, and evaluate shows what frequencies alone would score",
                      .remedy = "leave out `method`"});
  }
  // An undirected pair is searched from one of its ends, so each pattern must hold from either.
  if (links.layout.undirected && !options.bipartite && links.layout.source_type == links.layout.target_type) {
    for (Pattern& pattern : options.patterns) pattern = Pattern(fmt::format("({0}) | ^({0})", pattern.text()));
  }
  // These stand in until patterns are found. Between two types, similarities shorten the paths that matter.
  if (options.patterns.empty()) {
    const bool two_types = links.layout.source_type != links.layout.target_type;
    options.patterns = {Pattern(two_types ? "sim_source|sim_target" : "$class")};
  }
  return options;
}

}  // namespace

void refuse_non_links(const Links& links, std::span<const std::string> kinds) {
  for (const Link& link : links.rows) {
    const std::string& name = links.class_of(link);
    if ((name != "0" && lower_case(name) != "false") || std::ranges::count(kinds, name) != 0) continue;
    const std::vector<std::string_view> columns = split(links.layout.columns, ':');
    const auto is_class = [](std::string_view column) { return column.starts_with("class"); };
    const auto column = std::ranges::find_if(columns, is_class) - columns.begin() + 1;
    throw InputError(
        {.file = links.file,
         .line = link.line,
         .cause = fmt::format("the class {} may mark a pair with no link, and a ranking takes every row as a link",
                              quote(name)),
         .remedy = fmt::format(
             "leave such rows out{}; if it is a kind of link, train with `zero_is_link`",
             links.layout.columns.empty() ? "" : fmt::format(" with the table option where={}!={}", column, name))});
  }
}

Model train_ranking_model(const Links& links, const TrainOptions& options, const Execution& execution) {
  Execution inner = without_repeated_notes(execution);
  inner.on_progress = {};
  const TrainOptions settled = ranking_options(links, options);
  TrainingData training = prepare_training_data(links, settled, inner);
  FeatureSpec& spec = training.spec;
  if (!options.zero_is_link) {
    refuse_non_links(links, {});
    review_numbered_classes(links, execution);
  }
  std::vector<HeldOutPart> parts = hold_out_parts(training);
  const std::vector<std::vector<std::size_t>> places =
      merge(options.patterns.empty() ? find_ranking_patterns(spec, parts, options.discovery_steps)
                                     : for_each_class(settled.patterns, spec.classes),
            spec.patterns);
  const std::size_t width = feature_count(spec);
  std::vector<double> weights(spec.classes.size() * width);
  std::vector<std::vector<std::uint32_t>> related(places.size());
  parallel_for(places.size(), 1, [&](std::size_t own, std::size_t) {
    related[own] = related_classes(training, static_cast<std::uint32_t>(own));
    afford_examples(Focus(spec, places[own], related[own]).spec(), parts, own,
                    kSweepSteps / static_cast<double>(places.size()));
  });

  const std::vector<PartGroup> groups = group_parts(parts);
  const std::size_t room = std::min(kMostBytesTogether, memory_budget(execution.memory) / 4);
  for (std::size_t own = 0; own < places.size();) {
    std::vector<ClassFit> fits;
    for (std::size_t bytes = 0; own < places.size() && fits.size() < kClassesPerThread * thread_count(); ++own) {
      ClassFit fit(Focus(spec, places[own], related[own]), own, parts);
      bytes += fit.feature_bytes();
      if (!fits.empty() && bytes > room) break;
      fits.push_back(std::move(fit));
    }
    fit_classes(fits, training.links, groups, options.cost.value_or(kUsualCost), inner,
                std::span(weights).subspan((own - fits.size()) * width, fits.size() * width));
    if (execution.on_progress) execution.on_progress(static_cast<double>(own) / static_cast<double>(places.size()));
  }
  Graph graph = training.make_graph(training.links);
  return std::move(training).into_model(std::move(graph), std::move(weights), Optimize::accuracy);
}

}  // namespace probpath
