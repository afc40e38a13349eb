#include <fmt/core.h>

#include <utility>

#include "classify/evaluate/cross_validation.hpp"
#include "classify/features/link_features.hpp"
#include "classify/model/model.hpp"
#include "classify/train/training_data.hpp"
#include "cli/command.hpp"
#include "cli/options/model_flags.hpp"
#include "cli/options/shared_flags.hpp"
#include "cli/score_tables.hpp"
#include "io/split/split_table.hpp"
#include "io/write/file_endings.hpp"
#include "io/write/output_file.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

class Train : public Command {
  void declare(Flags& flags) override {
    flags.positional("LINKS", "A table of source, target and class", table_);
    flags.text("-o,--output", "MODEL", "The model file to write; optional with --cv", model_path_);
    flags.whole("--cv", "K", "Print the scores of cross-validation on the K folds that split makes", folds_, 2,
                kMostFolds);
    link_flags_.declare(flags);
    flags.toggle("--rank", "Learn which pairs are linked, from these links alone; they need no class", rank_);
    flags.toggle("--zero-is-link", "With --rank: the class 0 is a kind of link, not the lack of one", zero_is_link_);
    flags.text("--patterns", "FILE", "Lines of `name = pattern`, in place of the default and discovered ones",
               patterns_path_);
    flags.whole("--discovery-steps", "N", "The budget for finding patterns; 0 keeps to the default ones",
                discovery_steps_, 0);
    flags.choice("--method", "Features: all, class frequencies alone, or the paper's", method_,
                 {{"standard", Method::standard}, {"frequencies", Method::frequencies}, {"paper", Method::paper}});
    flags.real("--link-probability", "P", "Of each link's edge; below 1, many paths count for more than one",
               link_probability_, 0.001, 1);
    flags.real("--cost", "C", "The weight of the data against the L2 penalty", cost_, 1e-6, 1e6)
        .show_default("chosen on held-out links");
    declare_query_options(flags, query_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    check_outputs();
    check_not_input(model_path_, {table_, patterns_path_});
    check_not_input(model_path_, link_flags_.graph.tables);
    check_model_ending(model_path_);
    OutputFile output(model_path_);
    std::vector<Pattern> patterns;
    if (!patterns_path_.empty()) patterns = read_patterns(patterns_path_);
    const Links links = link_flags_.read_links(table_, execution);
    TrainOptions options = as_train_options(link_flags_.read_options(execution));
    options.patterns = std::move(patterns);
    if (cost_ != 0) options.cost = cost_;
    options.method = method_;
    options.discovery_steps = discovery_steps_;
    options.link_probability = link_probability_;
    options.rank = rank_;
    options.zero_is_link = zero_is_link_;
    options.query = query_;

    if (folds_ != 0) {
      console.start("cross-validating");
      const std::vector<Scores> scores = cross_validate(links, folds_, options, execution);
      console.clear();
      OutputFile standard_output("");
      write_fold_scores(standard_output, scores);
      if (model_path_.empty()) return 0;
    }
    console.start("training");
    const Model model = train_model(links, options, execution);
    console.clear();
    write_model(model, output);
    output.commit();
    console.note(fmt::format("wrote {}: {}, {} from {}, a graph of {} and {}", model_path_,
                             counted(model.recipe.classes.size(), "class", "classes"),
                             counted(feature_count(model.recipe), "feature"),
                             counted(model.recipe.patterns.size(), "pattern"),
                             counted(model.graph.node_count(), "node"), counted(model.graph.edge_count(), "edge")));
    return 0;
  }

  void check_outputs() const {
    if (folds_ == 0 && model_path_.empty()) {
      throw InputError({.cause = "--output is missing", .remedy = "give -o MODEL, or --cv K for scores alone"});
    }
    if (folds_ != 0 && rank_) {
      throw InputError(
          {.cause = "--cv scores classes, not ranks", .remedy = "hold out links with split, and evaluate them"});
    }
    if (folds_ != 0 && model_path_ == "-") {
      throw InputError({.cause = "the scores of --cv take standard output", .remedy = "give -o the name of a file"});
    }
  }

  std::string table_;
  std::uint32_t folds_ = 0;
  std::string model_path_;
  std::string patterns_path_;
  LinkFlags link_flags_;
  double cost_ = 0;
  Method method_ = Method::standard;
  std::uint64_t discovery_steps_ = TrainOptions{}.discovery_steps;
  double link_probability_ = TrainOptions{}.link_probability;
  bool rank_ = false;
  bool zero_is_link_ = false;
  QueryOptions query_;
};

const Registration<Train> kTrain({.name = "train",
                                  .rank = 40,
                                  .summary = "Learn to predict the class of a link from the paths between its ends",
                                  .examples = R"(# Ratings of films by users
probpath train ratings.csv --bipartite --optimize mae -o films.model
# How good such a model is, on five folds
probpath train ratings.csv --bipartite --optimize mae --cv 5
# Play counts in three bins, with friendships between the users
probpath train plays.tsv --bipartite --bins 3 --graph friends.tsv,label=friend,from=source,to=source -o music.model
# Who will follow whom, from a file of two columns
probpath train follows.tsv --rank -o follows.model
# The relations of a knowledge graph, with patterns of your own
probpath train triples.tsv --patterns rules.patterns -o relations.model)"});

}  // namespace
}  // namespace probpath::cli
