#include "classify/model/model.hpp"
#include "engine/refusals.hpp"
#include "job.hpp"
#include "probpath/learn.hpp"
#include "results.hpp"

namespace probpath::python {
namespace {

const FeatureSpec& recipe_of(const Classifier& classifier) { return Model::of(classifier).spec; }

Classifier train(const Links& links, const TrainOptions& options, const Control& control) {
  return run(control, [=](const Execution& execution) { return Classifier::train(links, options, execution); });
}

Classifier with_query(const Classifier& classifier, const QueryOptions& options) {
  check_options(options);
  Model model = Model::of(classifier);
  model.spec.query = options;
  return Model::wrap(std::move(model));
}

Classifier with_links(const Classifier& classifier, const Links& links, const Control& control) {
  return run(control, [=](const Execution& execution) { return classifier.with_links(links, execution); });
}

nb::tuple predict(const Classifier& classifier, const Pairs& pairs, const Control& control) {
  return to_arrays(run(control, [=](const Execution& execution) { return classifier.predict(pairs.all, execution); }),
                   classifier.classes().size());
}

Trained as_trained(bool allowed) { return allowed ? Trained::hide : Trained::refuse; }

nb::dict evaluate(const Classifier& classifier, const Links& links, bool allow_trained, const Control& control) {
  return to_dict(run(control, [=](const Execution& execution) {
    return classifier.evaluate(links, execution, as_trained(allow_trained));
  }));
}

nb::dict evaluate_ranking(const Classifier& classifier, const Links& links, const std::vector<Links>& known,
                          bool allow_trained, const Control& control) {
  const RankingScores scores = run(control, [=](const Execution& execution) {
    return classifier.evaluate_ranking(links, known, execution, as_trained(allow_trained));
  });
  nb::dict named;
  named["mrr"] = scores.mrr;
  named["hits_at_1"] = scores.hits_at_1;
  named["hits_at_3"] = scores.hits_at_3;
  named["hits_at_10"] = scores.hits_at_10;
  named["reached"] = scores.reached;
  named["frequency_mrr"] = scores.frequency_mrr;
  return named;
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
nb::tuple to_tuple(Learned<Result> learned) {
  nb::list curves;
  for (const CurvePoint& point : learned.curves)
    curves.append(nb::make_tuple(point.epoch, point.examples, point.metric, point.value));
  return nb::make_tuple(std::move(learned.result), curves);
}

nb::tuple learn_links(const Links& links, const Pattern& pattern, const LinkOptions& link_options,
                      const LearnOptions& options, const Control& control) {
  return to_tuple(run(
      control, [=](const Execution& execution) { return learn(links, pattern, link_options, options, execution); }));
}

nb::tuple learn_graph(const Graph& graph, const Pattern& pattern, const WantedPairs& training,
                      const WantedPairs& validation, const LearnOptions& options, const Control& control) {
  return to_tuple(run(control, [=](const Execution& execution) {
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
      .def_prop_ro("classes", [](const Classifier& one) { return recipe_of(one).classes.names; })
      .def_prop_ro("is_numeric", [](const Classifier& one) { return recipe_of(one).classes.numeric(); })
      .def_prop_ro("ranks", [](const Classifier& one) { return recipe_of(one).ranks; })
      .def_prop_ro(
          "patterns", [](const Classifier& one) { return recipe_of(one).patterns; }, nb::rv_policy::copy)
      .def_prop_ro("graph", &Classifier::graph, nb::rv_policy::copy)
      .def_prop_ro("layout", &Classifier::layout, nb::rv_policy::copy)
      .def("query", [](const Classifier& one) { return recipe_of(one).query; })
      .def("with_query", with_query)
      .def("optimizing", &Classifier::optimizing)
      .def("with_links", with_links)
      .def("predict", predict)
      .def("evaluate", evaluate)
      .def("evaluate_ranking", evaluate_ranking)
      .def("top", top);
  nb::class_<WantedPairs>(module, "WantedPairs")
      .def(nb::init<>())
      .def("__init__", [](WantedPairs* place, const Pairs& pairs, const Column<double>& wanted) {
        new (place) WantedPairs{pairs.all, copy_of(wanted)};
      });
  module.def("learn_links", learn_links);
  module.def("learn_graph", learn_graph);
}

}  // namespace probpath::python
