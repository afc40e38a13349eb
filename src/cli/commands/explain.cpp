#include "probpath/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "classify/model/link_graph.hpp"
#include "cli/command.hpp"
#include "cli/options/model_flags.hpp"
#include "cli/pair_source.hpp"
#include "io/load/read_options.hpp"
#include "io/store/packed_graph.hpp"
#include "io/write/file_endings.hpp"
#include "io/write/output_file.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

// Whether the name asks for Graphviz rather than text.
bool wants_drawing(const std::string& path) {
  check_ending(path, {".dot", ".gv"}, "an explanation",
               "name a .txt file, or a .dot file that Graphviz can draw: dot -Tsvg FILE.dot");
  return lower_case(path).ends_with(".dot") || lower_case(path).ends_with(".gv");
}

class Explain : public Command {
  void declare(Flags& flags) override {
    flags.positional("INPUT", "A graph, with --pattern; or a model from probpath train or learn", input_);
    flags.text("--pattern", "P", "The labels that a path must spell, such as 'knows{1,3} likes'", pattern_);
    flags.text("--from", "U", "The source, or for a model of nodes the node", pair_.from).required();
    flags.text("--to", "V", "The target", pair_.to);
    flags.custom("--from-type", "TYPE", "The node type of --from",
                 [this](const auto& type) { pair_.from_type = type; });
    flags.custom("--to-type", "TYPE", "The node type of --to", [this](const auto& type) { pair_.to_type = type; });
    flags.whole("--top", "K", "Paths to list, for each pattern", options_.paths, 0);
    flags.text("-o,--output", "FILE", "Write here, not to standard output; .dot or .gv draws it for Graphviz", output_);

    Flags of_graph;
    of_graph.whole("--top-edges", "K", "Edges to list", options_.edges, 0);
    of_graph.toggle("--hide-direct", "Hide every edge from the source to the target", query_.hide_direct);
    graph_.declare(of_graph);
    declare_query_options(of_graph, query_);
    Flags of_model;
    of_model.whole("--top-patterns", "K", "Patterns to list", options_.patterns, 0);
    of_model.custom("--class", "C", "The class to explain, if not the one predicted",
                    [this](const std::string& name) { options_.class_name = name; });
    model_.declare(of_model);
    declare_both(flags, of_graph, of_model);
    declare_execution(flags, execution);
  }

  // Declares the flags of both forms, and keeps track of those given that only one form has.
  void declare_both(Flags& flags, const Flags& of_graph, const Flags& of_model) {
    const auto find = [](const Flags& among, const Flag& flag) {
      const auto found = std::ranges::find(among.all(), flag.names, &Flag::names);
      return found == among.all().end() ? nullptr : &*found;
    };
    const auto add = [&](const Flag& flag, const std::string& help, const auto& also) {
      Flag& added = flags.custom(flag.names, flag.value_name, help, [set = flag.set, also](const std::string& value) {
        set(value);
        also(value);
      });
      added.show_default(flag.shown_default).is_repeatable = flag.is_repeatable;
    };
    for (const Flag& flag : of_graph.all()) {
      if (find(of_model, flag) != nullptr) continue;
      add(flag, "For a graph. " + flag.help, [this, name = flag.names](const std::string&) { graph_flag_ = name; });
    }
    for (const Flag& flag : of_model.all()) {
      if (flag.is_positional()) {
        name_model_ = flag.set;
      } else if (const Flag* twin = find(of_graph, flag)) {
        Flag shared = *twin;
        add(shared.show_default(twin->shown_default + ", or the model's"), flag.help, flag.set);
      } else {
        add(flag, "For a model. " + flag.help, [this, name = flag.names](const std::string&) { model_flag_ = name; });
      }
    }
  }

  int run(Console& console) override {
    check_form();
    check_not_input(output_, graph_.tables);
    check_not_input(output_, {input_});
    const bool draws = wants_drawing(output_);
    OutputFile file(output_);
    const auto render = [&](const auto& explanation) {
      return draws ? to_graphviz(explanation) : to_text(explanation);
    };
    const std::string text = pattern_.empty() ? render(explain_prediction(console)) : render(explain_query(console));
    console.clear();
    file.write(text);
    file.commit();
    return 0;
  }

  void check_form() const {
    if (!pattern_.empty()) {
      if (model_flag_.empty()) return;
      throw InputError(
          {.cause = model_flag_ + " is for a model, and --pattern for a graph", .remedy = "leave one out"});
    }
    if (!is_packed_graph(input_)) {  // Which is true of any stored file.
      throw InputError({.file = input_,
                        .cause = "there is no model of this name",
                        .remedy = "if it is a graph, say which paths to explain with --pattern"});
    }
    if (!graph_flag_.empty()) {
      throw InputError({.cause = graph_flag_ + " is for a graph",
                        .remedy = "leave it out for a model, or give --pattern for a graph"});
    }
  }

  Pair find_pair(const Graph& graph, const Layout& layout, TableKind kind) const {
    PairBatch batch;
    PairSource(pair_, graph, reading_within(execution, layout), kind).read(batch, 1);
    return batch.pairs[0];
  }

  void require_target() const {
    if (pair_.to.empty()) throw InputError({.cause = "--to is missing", .remedy = "give --from U --to V"});
  }

  QueryExplanation explain_query(Console& console) const {
    require_target();
    const Pattern pattern(pattern_);
    console.start("reading");
    const Graph graph = graph_.read(input_, execution);
    console.start("searching");
    return explain(graph, pattern, find_pair(graph, {}, TableKind::pairs), options_, query_, execution);
  }

  PredictionExplanation explain_prediction(Console& console) const {
    name_model_(input_);
    const Classifier classifier = model_.load();
    const bool of_nodes = classifies_nodes(classifier.layout());
    if (!of_nodes) require_target();
    if (of_nodes && !pair_.to.empty())
      throw InputError({.cause = "this model classifies nodes", .remedy = "give --from U alone"});
    console.start("searching");
    const Pair pair =
        find_pair(classifier.graph(), classifier.layout(), of_nodes ? TableKind::nodes : TableKind::pairs);
    return explain(classifier, pair, options_, execution);
  }

  std::string input_;
  std::string pattern_;
  std::string output_;
  PairFlags pair_;
  ExplainOptions options_;
  GraphFlags graph_;
  QueryOptions query_;
  ModelFlags model_;
  std::function<void(const std::string&)> name_model_;
  std::string graph_flag_;  // One that was given, if any.
  std::string model_flag_;
};

const Registration<Explain> kExplain({
    .name = "explain",
    .rank = 62,
    .summary = "The paths and edges behind a probability, or the patterns behind a prediction",
    .examples = R"(
probpath explain examples/graph.tsv --pattern 'knows{1,3} likes' --from ann --to folk

# Why does the model not expect five stars?
probpath explain films.model --from 196 --to 302 --class 5

# As a picture
probpath explain films.model --from 196 --to 302 -o why.dot && dot -Tsvg why.dot -o why.svg
)",
});

}  // namespace
}  // namespace probpath::cli
