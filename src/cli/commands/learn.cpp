#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include <cmath>

#include "cli/command.hpp"
#include "cli/options/model_flags.hpp"
#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

ProbabilityRange parse_range(std::string_view text) {
  const std::size_t colon = text.find(':');
  return {parse_real("--init", text.substr(0, colon), 0, 1), parse_real("--init", text.substr(colon + 1), 0, 1)};
}

Connection parse_connection(const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const std::size_t colon = text.find(':', equals);
  if (colon == std::string::npos || colon != text.rfind(':'))
    reject("--connect", text, "LABEL=FROM:TO, such as marks=word:class");
  return {text.substr(0, equals), text.substr(equals + 1, colon - equals - 1), text.substr(colon + 1)};
}

class Learn : public Command {
  void declare(Flags& flags) override {
    flags.positional("EXAMPLES", "A table of links and classes; with columns=source:class, of nodes and classes",
                     table_);
    flags.text("--pattern", "P", "The paths that should lead to each example's class", pattern_)->required();
    flags.text("-o,--output", "MODEL", "The model file to write; with --wanted, the graph", output_path_)->required();
    flags.toggle("--wanted", "The examples are pairs of --graph, each with the probability that it should have",
                 wanted_);
    flags.texts("--learn", "LABEL",
                "Learn these edges; may be given many times (default: the pattern's uncertain ones)", options_.labels);
    flags
        .custom("--connect", "LABEL=FROM:TO",
                "Add an edge from each node of one type to each of another; may be given many times",
                [this](const std::string& text) { options_.connections.push_back(parse_connection(text)); })
        ->take_all();
    flags.custom("--init", "LOW:HIGH", "Start from random probabilities in this range, not from the graph's",
                 [this](const std::string& text) { options_.start = parse_range(text); });
    flags.toggle("--tied", "Learn one probability for each label", options_.tied);
    flags.choice("--loss", "What is minimised", options_.loss, {"squared", "log"});
    flags.custom("--rate", "R", "The most that a step changes an edge's log odds (default: 0.3; with --wanted, 1)",
                 [this](const std::string& text) { options_.rate = parse_real("--rate", text, -HUGE_VAL, HUGE_VAL); });
    flags.custom("--epochs", "N",
                 "Passes over the examples; 0 for the starting point (default: until it has converged)",
                 [this](const std::string& text) {
                   options_.epochs = static_cast<std::uint32_t>(parse_whole("--epochs", text, 0, UINT32_MAX));
                 });
    flags.whole("--batch", "N", "Examples in a step (default: chosen from their number)", options_.batch, 1);
    flags.text("--validation", "FILE", "Held-out examples, scored after each epoch", validation_);
    flags.whole("--patience", "N", "Stop after N epochs with no lower validation loss, and keep the best",
                options_.patience, 1);
    flags.text("--curves", "OUTPUT", "Write the losses and scores along the way to this table", curves_path_);
    flags.toggle("--resume", "Go on from the last epoch that an interrupted run saved", options_.resume);
    link_flags_.declare(flags);
    declare_query_options(flags, options_.query);
    declare_execution(flags, execution);
  }

  int run(const Flags& flags) override {
    constexpr std::array kOfClasses = {"--bipartite", "--optimize", "--bins", "--similarity", "--neighbours"};
    if (wanted_ && std::ranges::any_of(kOfClasses, [&](const char* flag) { return flags.is_given(flag); })) {
      throw InputError({.cause = "with --wanted there are no classes and no similarities",
                        .remedy = "leave out --bipartite, --optimize, --bins, --similarity and --neighbours"});
    }
    const Pattern pattern(pattern_);
    OutputFile output = open(output_path_, wanted_ ? Content::graph : Content::model);
    std::optional<OutputFile> curves_file;
    if (!curves_path_.empty()) curves_file.emplace(curves_path_, OutputOptions{Content::table, inputs});
    if (!output.draft_path().empty()) {
      options_.checkpoint = std::filesystem::path(output.draft_path()).replace_extension(".probpath-resume");
    }
    const std::vector<CurvePoint> curves = wanted_ ? learn_graph(pattern, output) : learn_model(pattern, output);
    if (curves_file) write_results(tabulate(curves), *curves_file);
    std::error_code error;
    std::filesystem::remove(options_.checkpoint, error);
    return 0;
  }

  std::vector<CurvePoint> learn_model(const Pattern& pattern, OutputFile& output) {
    const Links links = link_flags_.read_links(table_, execution);
    LinkOptions link_options;
    link_flags_.read_into(link_options, execution);
    if (!validation_.empty()) {
      link_options.validation =
          read_links(validation_, reading_within(execution, links.layout, link_flags_.max_classes()));
    }
    console.start("learning");
    auto [classifier, curves] = learn(links, pattern, link_options, options_, execution);
    classifier.write(output, execution);
    return std::move(curves);
  }

  std::vector<CurvePoint> learn_graph(const Pattern& pattern, OutputFile& output) {
    const std::optional<Graph> graph = link_flags_.read_graph(execution);
    if (!graph) throw InputError({.cause = "--wanted speaks of the pairs of a graph", .remedy = "give --graph FILE"});
    ValuedPairs training = read_wanted_pairs(table_, *graph, reading_within(execution));
    ValuedPairs validation;
    if (!validation_.empty())
      validation = read_wanted_pairs(validation_, *graph, reading_within(execution, training.layout));
    console.start("learning");
    auto [learned, curves] = learn(*graph, pattern, {std::move(training.pairs), std::move(training.values)},
                                   {std::move(validation.pairs), std::move(validation.values)}, options_, execution);
    write_graph(learned, output, execution);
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
