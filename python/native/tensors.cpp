// Arrays on a GPU, which come as DLPack capsules. See python/probpath/torch.py.
#include "gradient/gpu_differentiator.hpp"
#include "job.hpp"
#include "plan/gpu_backends.hpp"

namespace probpath::python {
namespace {

// A job holds these, so that their memory outlives it even if it is cancelled. It is destroyed by a thread that has
// the interpreter lock.
template <class T>
using GpuColumn = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cuda>;

struct Resident {
  std::shared_ptr<GpuDifferentiator> differentiator;
  int device;
  std::size_t edges;

  template <class T>
  T* address(const GpuColumn<T>& column, std::size_t per_edge) const {
    if (column.device_id() != device || column.size() != per_edge * edges)
      throw Error("a tensor has the wrong size or GPU");
    return column.data();
  }
};

Resident make_resident(const Graph& graph, const std::vector<Pattern>& patterns, const GradientOptions& options,
                       int device, const Control& control) {
  return run(control, [=](const Execution& execution) {
    open_gpu(device);
    const auto make_backend = [&](const CircuitGraph& same) {
      return make_gpu_circuits(same, device, execution.memory);
    };
    return Resident{std::make_shared<GpuDifferentiator>(graph, patterns, options, execution, make_backend), device,
                    graph.edge_count()};
  });
}

nb::object resident_probabilities(const Resident& resident, const GpuColumn<const double>& edges, const Pairs& pairs,
                                  const QueryOptions& options, const Control& control) {
  std::optional<std::vector<double>> found = run(control, [=](const Execution& execution) {
    return resident.differentiator->probabilities({resident.address(edges, 1), pairs.all, options.worlds, options.seed},
                                                  execution.on_progress);
  });
  return found ? to_array(std::move(*found)) : nb::none();
}

void add_resident_sums(const Resident& resident, const GpuColumn<const double>& edges, const Pairs& pairs,
                       const QueryOptions& options, const Column<double>& given, std::size_t band,
                       const GpuColumn<std::int64_t>& sums, const Control& control) {
  run_job(control, [=, weights = copy_of(given)](const Execution& execution) {
    resident.differentiator->add_sums({resident.address(edges, 1), pairs.all, options.worlds, options.seed}, weights,
                                      band, reinterpret_cast<WideSum*>(resident.address(sums, 2)),
                                      execution.on_progress);
  });
}

}  // namespace

void bind_tensors(nb::module_& module) {
  module.def("make_resident", make_resident);
  module.def("weight_units", [](const Column<double>& weights) { return GpuDifferentiator::units(copy_of(weights)); });
  nb::class_<Resident>(module, "Resident")
      .def_prop_ro("stream", [](const Resident& resident) { return resident.differentiator->stream(); })
      .def_prop_ro("has_loops", [](const Resident& resident) { return resident.differentiator->has_loops(); })
      .def("probabilities", resident_probabilities)
      .def("add_sums", add_resident_sums);
}

}  // namespace probpath::python
