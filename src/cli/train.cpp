#include <fmt/core.h>

#include <utility>

#include "classify/link_features.hpp"
#include "classify/model.hpp"
#include "cli/command.hpp"
#include "cli/model_flags.hpp"
#include "cli/shared_flags.hpp"
#include "io/output_file.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

Similarity parse_similarity(std::string_view word) {
  if (word == "auto") return Similarity::automatic;
  if (word == "pearson") return Similarity::pearson;
  if (word == "histogram") return Similarity::histogram;
  if (word == "agreement") return Similarity::agreement;
  if (word == "jaccard") return Similarity::jaccard;
  throw InputError(
      {.cause = fmt::format("--similarity: '{}' is not a measure", word),
       .remedy = "use auto, pearson, histogram, agreement or jaccard, or two of them with a comma between"});
}

class Train : public Command {
  void declare(Flags& flags) override {
    flags.positional("LINKS", "A table of source, target and class", table_);
    flags.text("-o,--output", "MODEL", "The model file to write", model_path_).required();
    flags.toggle("--bipartite", "Sources and targets are different things, such as users and films",
                 options_.bipartite);
    declare_optimize(flags, "The score that classes are chosen for", optimize_).show_default("accuracy");
    flags.text("--patterns", "FILE", "Lines of `name = pattern`, in place of the default ones", patterns_path_);
    flags.whole("--bins", "N", "Sort numeric classes into N bins of equal counts", options_.bins, 2);
    declare_max_classes(flags, max_classes_);
    flags
        .custom(
            "--similarity", "MEASURE",
            "auto, pearson, histogram, agreement or jaccard; or two, for sources and for targets: pearson,histogram",
            [this](const std::string& text) { set_similarities(text); })
        .show_default("auto");
    flags.whole("--neighbours", "N", "Similarity edges from each node", options_.neighbours, 0);
    flags.real("--cost", "C", "The weight of the data against the L2 penalty", options_.cost, 1e-6, 1e6);
    graph_flags_.declare(flags);
    declare_query_options(flags, options_.query);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    check_not_input(model_path_, {table_, patterns_path_});
    check_not_input(model_path_, graph_flags_.tables);
    OutputFile output(model_path_);
    options_.optimize = optimize_.value_or(Optimize::accuracy);
    if (!patterns_path_.empty()) options_.patterns = read_patterns(patterns_path_);
    const Links links = read_training_links();
    if (!graph_flags_.tables.empty()) {
      options_.graph = read_graph(graph_flags_.tables, graph_flags_.read_options(execution));
    } else if (graph_flags_.undirected) {
      throw InputError({.cause = "--undirected speaks of --graph files, and there is none",
                        .remedy = "leave it out; links are always directed"});
    }

    console.start("training");
    const Model model = train_model(links, options_, execution);
    console.clear();
    write_model(model, output);
    output.commit();
    console.note(fmt::format("wrote {}: {} classes, {} from {}, a graph of {} and {}", model_path_,
                             model.recipe.classes.size(), counted(feature_count(model.recipe), "feature"),
                             counted(model.recipe.patterns.size(), "pattern"),
                             counted(model.graph.node_count(), "node"), counted(model.graph.edge_count(), "edge")));
    return 0;
  }

  void set_similarities(std::string_view text) {
    const std::size_t comma = text.find(',');
    options_.source_similarity = parse_similarity(text.substr(0, comma));
    options_.target_similarity = parse_similarity(comma == std::string_view::npos ? text : text.substr(comma + 1));
  }

  Links read_training_links() const {
    if (max_classes_ != 0 && options_.bins > max_classes_) {
      throw InputError({.cause = fmt::format("--bins {} would make more than {} classes", options_.bins, max_classes_),
                        .remedy = "use fewer bins, or raise --max-classes"});
    }
    return read_links(table_, {.layout = settle_layout({}, options_.bipartite),
                               .max_classes = options_.bins == 0 ? max_classes_ : 0,
                               .on_note = execution.on_note});
  }

  std::string table_;
  std::string model_path_;
  std::string patterns_path_;
  std::size_t max_classes_ = ReadOptions{}.max_classes;
  std::optional<Optimize> optimize_;
  GraphFlags graph_flags_;
  TrainOptions options_;
};

const Registration<Train> kTrain({.name = "train",
                                  .rank = 40,
                                  .summary = "Learn to predict the class of a link from the paths between its ends",
                                  .examples = R"(# Ratings of films by users
probpath train ratings.csv --bipartite --optimize mae -o films.model
# Play counts in three bins, with friendships between the users
probpath train plays.tsv --bipartite --bins 3 --graph friends.tsv,label=friend,from=source,to=source -o music.model
# The relations of a knowledge graph, with patterns of your own
probpath train triples.tsv --patterns rules.patterns -o relations.model)"});

}  // namespace
}  // namespace probpath::cli
