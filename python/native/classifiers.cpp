#include "job.hpp"
#include "probpath/learn.hpp"
#include "results.hpp"

namespace probpath::python {
namespace {

Classifier train(const Links& links, const TrainOptions& options, const Control& control) {
  return run(control, [=](const Execution& execution) { return Classifier::train(links, options, execution); });
}

nb::list score_folds(const Links& links, std::uint32_t folds, const TrainOptions& options, const Control& control) {
  const auto work = [=](const Execution& execution) { return cross_validate(links, folds, options, execution); };
  nb::list all;
  for (const Scores& scores : run(control, work)) all.append(to_dict(list_metrics(scores)));
  return all;
}

Classifier with_links(const Classifier& classifier, const Links& links, const Control& control) {
  return run(control, [=](const Execution& execution) { return classifier.with_links(links, execution); });
}

nb::tuple predict(const Classifier& classifier, const Pairs& pairs, const Control& control) {
  return to_arrays(run(control, [=](const Execution& execution) { return classifier.predict(pairs.all, execution); }),
                   classifier.classes().size());
}

nb::tuple model_features(const Classifier& classifier, const Pairs& pairs, const Control& control) {
  return to_table(run(control, [=](const Execution& execution) { return classifier.features(pairs.all, execution); }));
}

Trained as_trained(bool allowed) { return allowed ? Trained::hide : Trained::refuse; }

// The scores, those of the baseline, the table of classes and the confusion table. An empty `report` asks for none.
nb::tuple evaluate(const Classifier& classifier, const Links& links, bool allow_trained, const std::string& report,
                   const std::string& model_name, const Control& control) {
  auto [found, baseline] = run(control, [=](const Execution& execution) {
    std::optional<OutputFile> file;
    if (!report.empty()) file.emplace(report, OutputOptions{.content = Content::report});
    const EvaluateOptions options{as_trained(allow_trained), file ? std::optional(model_name) : std::nullopt};
    Evaluation evaluation = classifier.evaluate_in_full(links, options, execution);
    if (file) {
      file->write(evaluation.report);
      file->commit();
    }
    return std::pair(std::move(evaluation), classifier.evaluate_baseline(links));
  });
  return nb::make_tuple(to_dict(list_metrics(found.scores)), to_dict(list_metrics(baseline)),
                        to_table(std::move(found.classes)), to_table(std::move(found.confusion)));
}

nb::dict evaluate_ranking(const Classifier& classifier, const Links& links, const std::vector<Links>& known,
                          bool allow_trained, const Control& control) {
  return to_dict(list_metrics(run(control, [=](const Execution& execution) {
    return classifier.evaluate_ranking(links, known, execution, as_trained(allow_trained));
  })));
}

// The names of the sources and of the targets, and the scores.
nb::tuple top(const Classifier& classifier, const Pairs& nodes, std::size_t count, const std::string& class_name,
              const Control& control) {
  std::vector<NodeId> sources;
  for (const Pair pair : nodes.all) {
    if (pair.source != kUnknownNode) sources.push_back(pair.source);
  }
  nb::list source_names;
  nb::list target_names;
  std::vector<double> scores;
  const auto rank = [=](const Execution& execution) { return classifier.top(sources, count, class_name, execution); };
  for (const auto& [pair, score] : run(control, rank)) {
    source_names.append(classifier.graph().node(pair.source).name);
    target_names.append(classifier.graph().node(pair.target).name);
    scores.push_back(score);
  }
  return nb::make_tuple(source_names, target_names, to_array(std::move(scores)));
}

template <class Result>
nb::tuple with_curves(Learned<Result> learned) {
  nb::list curves;
  for (const CurvePoint& point : learned.curves)
    curves.append(nb::make_tuple(point.epoch, point.examples, point.metric, point.value));
  return nb::make_tuple(std::move(learned.result), curves);
}

nb::tuple learn_links(const Links& links, const Pattern& pattern, const LinkOptions& link_options,
                      const LearnOptions& options, const Control& control) {
  return with_curves(run(
      control, [=](const Execution& execution) { return learn(links, pattern, link_options, options, execution); }));
}

nb::tuple learn_graph(const Graph& graph, const Pattern& pattern, const WantedPairs& training,
                      const WantedPairs& validation, const LearnOptions& options, const Control& control) {
  return with_curves(run(control, [=](const Execution& execution) {
    return learn(graph, pattern, training, validation, options, execution);
  }));
}

}  // namespace

void bind_classifiers(nb::module_& module) {
  const nb::call_guard<Unlocked> unlocked;
  nb::class_<Classifier>(module, "Classifier")
      .def_static("train", train)
      .def_static("load", Classifier::load, unlocked)
      .def("save", &Classifier::save, unlocked)
      .def_prop_ro("classes", [](const Classifier& one) { return copy_of(one.classes()); })
      .def_prop_ro("patterns", [](const Classifier& one) { return copy_of(one.patterns()); })
      .def_prop_ro("ranks", &Classifier::ranks)
      .def_prop_ro("classifies_nodes", &Classifier::classifies_nodes)
      .def_prop_ro("graph", &Classifier::graph, nb::rv_policy::copy)
      .def_prop_ro("layout", &Classifier::layout, nb::rv_policy::copy)
      .def("weights", [](const Classifier& one) { return to_table(one.weights()); })
      .def("patterns_file", &Classifier::patterns_file)
      .def("query_options", &Classifier::query_options, nb::rv_policy::copy)
      .def("with_query_options", &Classifier::with_query_options)
      .def("optimizing", &Classifier::optimizing)
      .def("with_links", with_links)
      .def("predict", predict)
      .def("features", model_features)
      .def("evaluate", evaluate)
      .def("evaluate_ranking", evaluate_ranking)
      .def("top", top);
  nb::class_<WantedPairs>(module, "WantedPairs")
      .def(nb::init<>())
      .def("__init__", [](WantedPairs* place, const Pairs& pairs, const Column<double>& wanted) {
        new (place) WantedPairs{pairs.all, copy_of(wanted)};
      });
  module.def("cross_validate", score_folds);
  module.def("learn_links", learn_links);
  module.def("learn_graph", learn_graph);
}

}  // namespace probpath::python
