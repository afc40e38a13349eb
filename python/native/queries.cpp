#include "job.hpp"
#include "probpath/gradient.hpp"

namespace probpath::python {
namespace {

// A row a pair: the probability and the two ends of its interval.
nb::object query_pairs(const Graph& graph, const Pattern& pattern, const Pairs& pairs, const QueryOptions& options,
                       const Control& control) {
  static_assert(sizeof(Estimate) == 3 * sizeof(double));
  return to_array<double>(
      run(control, [=](const Execution& execution) { return query(graph, pattern, pairs.all, options, execution); }),
      {pairs.all.size(), 3});
}

nb::object features_of(const Graph& graph, const std::vector<Pattern>& patterns, const Pairs& pairs,
                       const QueryOptions& options, const Control& control) {
  return to_array<float>(
      run(control,
          [=](const Execution& execution) { return features(graph, patterns, pairs.all, options, execution); }),
      {pairs.all.size(), patterns.size()});
}

// The edges whose derivative is not 0, and their derivatives.
nb::tuple gradient_of(const Graph& graph, const Pattern& pattern, const Pairs& pairs, const Column<double>& given,
                      const GradientOptions& options, const Control& control) {
  const std::vector<EdgeGradient> entries = run(control, [=, weights = copy_of(given)](const Execution& execution) {
    return gradient(graph, pattern, pairs.all, weights, options, execution);
  });
  std::vector<std::int64_t> edges;
  std::vector<double> values;
  for (const auto [edge, value] : entries) {
    edges.push_back(static_cast<std::int64_t>(edge));
    values.push_back(value);
  }
  return nb::make_tuple(to_array(std::move(edges)), to_array(std::move(values)));
}

}  // namespace

void bind_queries(nb::module_& module) {
  module.def("query", query_pairs);
  module.def("features", features_of);
  module.def("gradient", gradient_of);
}

}  // namespace probpath::python
