#include "probpath/relational.hpp"

#include "job.hpp"
#include "relational/data/read_data.hpp"
#include "results.hpp"
#include "table.hpp"

namespace probpath::python {
namespace {

using relational::Data;
using relational::GibbsOptions;
using relational::Network;
using Texts = std::vector<std::string>;

Data read_data(const std::vector<Table>& tables, const std::vector<Table>& words, const std::optional<Graph>& graph,
               const Texts& expected_columns, const Control& control) {
  return run(control, [=](const Execution& execution) {
    relational::TableSources sources{.graph = graph, .expected_columns = expected_columns};
    for (const Table& table : tables) sources.tables.push_back(table.spec(TableKind::attributes));
    for (const Table& table : words) sources.words.push_back(table.spec(TableKind::words));
    return relational::read_data(sources, execution);
  });
}

Network train_network(const Data& data, const relational::NetworkOptions& options, const Control& control) {
  return run(control, [=](const Execution& execution) { return Network::train(data, options, execution); });
}

nb::tuple infer(const Network& network, const Data& data, const std::string& target, const GibbsOptions& options,
                const Control& control) {
  relational::Inference found =
      run(control, [=](const Execution& execution) { return network.infer(data, target, options, execution); });
  return nb::make_tuple(found.ids, found.targets, found.classes,
                        to_arrays(std::move(found.predictions), found.classes.size()), found.r_hat);
}

nb::dict evaluate_network(const Network& network, const Data& data, const std::optional<Data>& truth,
                          const std::string& target, const GibbsOptions& options, const Control& control) {
  return to_dict(list_metrics(run(
      control, [=](const Execution& execution) { return network.evaluate(data, truth, target, options, execution); })));
}

}  // namespace

void bind_relational(nb::module_& module) {
  const nb::call_guard<Unlocked> unlocked;
  nb::class_<Data>(module, "Data").def_static("read", read_data);
  nb::class_<Network>(module, "Network")
      .def_static("train", train_network)
      .def_static("load", Network::load, unlocked)
      .def("save", &Network::save, unlocked)
      .def_prop_ro("targets", &Network::targets)
      .def_prop_ro("columns", &Network::columns)
      .def("infer", infer)
      .def("evaluate", evaluate_network)
      .def("graphviz", &Network::graphviz);
}

}  // namespace probpath::python
