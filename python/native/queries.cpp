#include <algorithm>

#include "gradient/partial_sums.hpp"
#include "job.hpp"
#include "probpath/gradient.hpp"
#include "probpath/jobs.hpp"

namespace probpath::python {
namespace {

// A row an estimate: the probability and the two ends of its interval.
nb::object to_rows(std::vector<Estimate> estimates) {
  static_assert(sizeof(Estimate) == 3 * sizeof(double));
  const std::size_t count = estimates.size();
  return to_array<double>(std::move(estimates), {count, 3});
}

nb::object query_pairs(const Graph& graph, const Pattern& pattern, const Pairs& pairs, const QueryOptions& options,
                       const Control& control) {
  return to_rows(
      run(control, [=](const Execution& execution) { return query(graph, pattern, pairs.all, options, execution); }));
}

// Refuses a name that is no node, which a PairSelection would take for a list with commas.
SourceSet find_sources(const Graph& graph, const PairSelection& selection) {
  SourceSet set{.all = selection.all_of_set};
  const std::optional<std::string>& type = selection.from_type;
  for (const std::string& name : selection.from_set)
    set.nodes.push_back(find_pair(graph, {.from = name, .to = name, .from_type = type, .to_type = type}).source);
  return set;
}

// Only the targets of `ends` count.
nb::object query_set(const Graph& graph, const Pattern& pattern, const PairSelection& sources, const Pairs& ends,
                     const QueryOptions& options, const Control& control) {
  return to_rows(run(control, [=](const Execution& execution) {
    std::vector<NodeId> targets(ends.all.size());
    std::ranges::transform(ends.all, targets.begin(), &Pair::target);
    return query(graph, pattern, find_sources(graph, sources), targets, options, execution);
  }));
}

// The names of the likeliest targets, and their estimates.
nb::tuple likeliest_targets(const Graph& graph, const Pattern& pattern, const PairSelection& selection,
                            const QueryOptions& options, const Control& control) {
  const std::vector<RankedEstimate> ranked = run(control, [=](const Execution& execution) {
    find_sources(graph, selection);
    return top_targets(graph, pattern, selection, options, execution);
  });
  nb::list names;
  std::vector<Estimate> estimates;
  for (const auto& [pair, estimate] : ranked) {
    names.append(graph.node(pair.target).name);
    estimates.push_back(estimate);
  }
  return nb::make_tuple(names, to_rows(std::move(estimates)));
}

nb::object features_of(const Graph& graph, const std::vector<Pattern>& patterns, const Pairs& pairs,
                       const QueryOptions& options, const Control& control) {
  return to_array<float>(
      run(control,
          [=](const Execution& execution) { return features(graph, patterns, pairs.all, options, execution); }),
      {pairs.all.size(), patterns.size()});
}

nb::object gradient_of(const Graph& graph, const Pattern& pattern, const Pairs& pairs, const Column<double>& given,
                       const GradientOptions& options, const Control& control) {
  return to_array(run(control, [=, weights = copy_of(given)](const Execution& execution) {
    std::vector<double> derivatives(graph.edge_count());
    for (const auto [edge, value] : gradient(graph, pattern, pairs.all, weights, options, execution))
      derivatives[edge] = value;
    return derivatives;
  }));
}

// The starts of the rows, and each entry's edge, value and error. With `sources`, only the pairs' targets count.
nb::tuple gradients_of(const Graph& graph, const std::vector<Pattern>& patterns, const Pairs& pairs,
                       const Column<double>& given, const std::optional<PairSelection>& sources,
                       const GradientOptions& options, const Control& control) {
  Gradients found = run(control, [=, weights = copy_of(given)](const Execution& execution) {
    GradientOptions completed = options;
    if (sources) completed.sources = find_sources(graph, *sources);
    return gradients(graph, patterns, pairs.all, weights, completed, execution);
  });
  std::vector<std::int64_t> edges(found.entries.size());
  std::vector<double> values(found.entries.size());
  std::ranges::transform(found.entries, edges.begin(), &EdgeGradient::edge);
  std::ranges::transform(found.entries, values.begin(), &EdgeGradient::value);
  return nb::make_tuple(to_array(std::move(found.starts)), to_array(std::move(edges)), to_array(std::move(values)),
                        to_array(std::move(found.errors)));
}

// The source, label and target of each edge in turn.
nb::list edge_names(const Graph& graph, const Column<std::int64_t>& edges) {
  nb::list names;
  for (const std::int64_t place : std::span(edges.data(), edges.size())) {
    const Edge edge = graph.edge(static_cast<std::size_t>(place));
    for (const std::string_view name : {edge.source.name, edge.label, edge.target.name}) names.append(name);
  }
  return names;
}

// Partial sums travel between Dask's workers as arrays of bytes.
nb::object to_bytes(std::vector<PartialSum> sums) {
  const std::size_t size = sums.size() * sizeof(PartialSum);
  return to_array<std::uint8_t>(std::move(sums), {size});
}

std::vector<PartialSum> to_sums(const Column<std::uint8_t>& bytes) {
  std::vector<PartialSum> sums(bytes.size() / sizeof(PartialSum));
  std::copy_n(bytes.data(), sums.size() * sizeof(PartialSum), reinterpret_cast<std::uint8_t*>(sums.data()));
  return sums;
}

nb::object partial_sums_of(const Graph& graph, const Pattern& pattern, const Pairs& pairs, const Column<double>& given,
                           const GradientOptions& options, double largest_weight, const Control& control) {
  return to_bytes(run(control, [=, weights = copy_of(given)](const Execution& execution) {
    return partial_sums(graph, pattern, pairs.all, weights, largest_weight, options, execution);
  }));
}

nb::object merge_sums(const Column<std::uint8_t>& bytes) {
  std::vector<PartialSum> sums = to_sums(bytes);
  {
    const Unlocked unlocked;
    merge(sums);
  }
  return to_bytes(std::move(sums));
}

nb::object derivatives_of(const Column<std::uint8_t>& bytes, const Graph& graph, const QueryOptions& options) {
  return to_array(to_derivatives(to_sums(bytes), graph, options.worlds));
}

}  // namespace

void bind_queries(nb::module_& module) {
  module.def("query", query_pairs);
  module.def("query_set", query_set);
  module.def("top", likeliest_targets);
  module.def("features", features_of);
  module.def("gradient", gradient_of);
  module.def("gradients", gradients_of, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
             nb::arg());
  module.def("edge_names", edge_names);
  module.def("partial_sums", partial_sums_of);
  module.def("merge_sums", merge_sums);
  module.def("to_derivatives", derivatives_of);
}

}  // namespace probpath::python
