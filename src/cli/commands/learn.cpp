#include "probpath/learn.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "classify/model/model.hpp"
#include "cli/command.hpp"
#include "cli/graph_output.hpp"
#include "cli/options/model_flags.hpp"
#include "io/load/pair_reader.hpp"
#include "io/load/read_options.hpp"
#include "io/write/file_endings.hpp"
#include "io/write/result_writer.hpp"
#include "learn/descent.hpp"
#include "learn/learned_edges.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

ProbabilityRange parse_range(const std::string& text) {
  const std::vector<std::string_view> ends = split(text, ':');
  if (ends.size() > 2) throw InputError({.cause = "--init cannot be " + quote(text), .remedy = "give LOW:HIGH"});
  return {parse_real("--init", ends.front(), 0, 1), parse_real("--init", ends.back(), 0, 1)};
}

Connection parse_connection(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const std::vector<std::string_view> types = split(std::string_view(text).substr(equals + 1), ':');
  if (equals == std::string::npos || types.size() != 2) {
    throw InputError(
        {.cause = "--connect cannot be " + quote(text), .remedy = "give LABEL=FROM:TO, such as marks=word:class"});
  }
  return {text.substr(0, equals), std::string(types[0]), std::string(types[1])};
}

double parse_rate(const std::string& text) {
  const auto rate = text.find(',') == std::string::npos ? parse_number(text) : std::nullopt;
  if (rate && *rate > 0) return *rate;
  throw InputError({.cause = "--rate cannot be " + quote(text), .remedy = "give a positive number, such as 0.1"});
}

void write_curves(std::span<const CurvePoint> curves, OutputFile& file) {
  TextColumn epochs;
  TextColumn examples;
  TextColumn metrics;
  std::vector<double> values;
  for (const CurvePoint& point : curves) {
    epochs.push_back(std::to_string(point.epoch));
    examples.push_back(std::to_string(point.examples));
    metrics.push_back(point.metric);
    values.push_back(point.value);
  }
  ResultWriter writer(file, {.texts = {"epoch", "examples", "metric"}, .numbers = {"value"}});
  writer.write({{&epochs, &examples, &metrics}}, values);
  writer.commit();
}

class Learn : public Command {
  void declare(Flags& flags) override {
    flags.positional("EXAMPLES", "A table of links and classes; with columns=source:class, of nodes and classes",
                     table_);
    flags.text("--pattern", "P", "The paths that should lead to each example's class", pattern_).required();
    flags.text("-o,--output", "MODEL", "The model file to write; with --wanted, the graph", output_path_).required();
    flags.toggle("--wanted", "The examples are pairs of --graph, each with the probability that it should have",
                 wanted_);
    flags.texts("--learn", "LABEL",
                "Learn these edges; may be given many times (default: the pattern's uncertain ones)", options_.labels);
    flags
        .custom("--connect", "LABEL=FROM:TO",
                "Add an edge from each node of one type to each of another; may be given many times",
                [this](const std::string& text) { options_.connections.push_back(parse_connection(text)); })
        .is_repeatable = true;
    flags.custom("--init", "LOW:HIGH", "Start from random probabilities in this range, not from the graph's",
                 [this](const std::string& text) { options_.start = parse_range(text); });
    flags.toggle("--tied", "Learn one probability for each label", options_.tied);
    flags.choice("--loss", "What is minimised", options_.loss, {{"squared", Loss::squared}, {"log", Loss::log}});
    flags
        .custom("--rate", "R", "The most that a step changes an edge's log odds",
                [this](const std::string& text) { options_.rate = parse_rate(text); })
        .show_default(fmt::format("{}", options_.rate));
    flags.whole("--epochs", "N", "Passes over the examples; 0 for the starting point", options_.epochs, 0);
    flags.whole("--batch", "N", "Examples in a step (default: chosen from their number)", options_.batch, 1);
    flags.text("--validation", "FILE", "Held-out examples, scored after each epoch", validation_);
    flags.whole("--patience", "N", "Stop after N epochs with no lower validation loss, and keep the best",
                options_.patience, 1);
    flags.text("--curves", "FILE", "Write the losses and scores along the way to this table", curves_path_);
    flags.toggle("--resume", "Go on from the last epoch that an interrupted run saved", options_.resume);
    link_flags_.declare(flags);
    declare_query_options(flags, options_.query);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    for (const std::string& path : {output_path_, curves_path_}) {
      check_not_input(path, {table_, validation_});
      check_not_input(path, link_flags_.graph.tables);
    }
    const Pattern pattern(pattern_);
    if (!wanted_) check_model_ending(output_path_);
    OutputFile output(output_path_);
    std::optional<OutputFile> curves_file;
    if (!curves_path_.empty()) check_result_file(curves_file.emplace(curves_path_));
    if (!output.draft_path().empty()) {
      options_.checkpoint = std::filesystem::path(output.draft_path()).replace_extension(".probpath-resume");
    }
    check_options(options_, !validation_.empty());

    const std::vector<CurvePoint> curves =
        wanted_ ? learn_graph(pattern, output, console) : learn_model(pattern, output, console);
    if (curves_file) write_curves(curves, *curves_file);
    std::error_code error;
    std::filesystem::remove(options_.checkpoint, error);
    return 0;
  }

  std::vector<CurvePoint> learn_model(const Pattern& pattern, OutputFile& output, Console& console) const {
    const Links links = link_flags_.read_links(table_, execution);
    LinkOptions link_options = link_flags_.read_options(execution);
    if (!validation_.empty()) {
      link_options.validation =
          read_links(validation_, reading_within(execution, links.layout, link_flags_.max_classes()));
    }
    console.start("learning");
    auto [classifier, curves] = learn(links, pattern, link_options, options_, execution);
    console.clear();
    write_model(Model::of(classifier), output);
    output.commit();
    console.note(fmt::format("wrote {}: {} classes, a graph of {} and {}", output.path(), classifier.classes().size(),
                             counted(classifier.graph().node_count(), "node"),
                             counted(classifier.graph().edge_count(), "edge")));
    return std::move(curves);
  }

  std::vector<CurvePoint> learn_graph(const Pattern& pattern, OutputFile& output, Console& console) {
    if (link_flags_.any_set()) {
      throw InputError({.cause = "with --wanted there are no classes and no similarities",
                        .remedy = "leave out --bipartite, --optimize, --bins, --similarity and --neighbours"});
    }
    check_graph_output(output);
    const std::optional<Graph> given = link_flags_.read_options(execution).graph;
    if (!given) throw InputError({.cause = "--wanted speaks of the pairs of a graph", .remedy = "give --graph FILE"});
    // Connected here, since the pairs are looked up in the graph that is learned.
    const Graph graph = add_connections(*given, std::exchange(options_.connections, {}), execution);
    ValuedPairs training = read_wanted_pairs(table_, graph, reading_within(execution));
    ValuedPairs validation;
    if (!validation_.empty()) {
      validation = read_wanted_pairs(validation_, graph, reading_within(execution, training.layout));
    }
    console.start("learning");
    auto [learned, curves] = learn(graph, pattern, {std::move(training.pairs), std::move(training.values)},
                                   {std::move(validation.pairs), std::move(validation.values)}, options_, execution);
    console.clear();
    console.note(write_graph(learned, output));
    return std::move(curves);
  }

  std::string table_;
  std::string pattern_;
  std::string output_path_;
  std::string validation_;
  std::string curves_path_;
  bool wanted_ = false;
  LinkFlags link_flags_;
  LearnOptions options_;
};

const Registration<Learn> kLearn({.name = "learn",
                                  .rank = 70,
                                  .summary = "Learn the probabilities of edges from examples",
                                  .examples = R"(# How alike films are, from ratings
probpath learn ratings.csv --bipartite --pattern '$class sim_target{1,2}' --init 0.5 -o films.model
# Which words mark which class of page
probpath learn pages.tsv,columns=source:class --graph words.tsv,label=has,to=word --connect marks=word:class --pattern 'has marks' -o pages.model
# Edges that give pairs the path probabilities that were measured
probpath learn measured.tsv --wanted --graph network.tsv --pattern 'edge+' --learn edge --init 0.5 -o fitted.tsv)"});

}  // namespace
}  // namespace probpath::cli
