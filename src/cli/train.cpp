#include <fmt/core.h>

#include <utility>

#include "classify/groundwork.hpp"
#include "classify/link_features.hpp"
#include "classify/model.hpp"
#include "cli/command.hpp"
#include "cli/model_flags.hpp"
#include "cli/shared_flags.hpp"
#include "io/output_file.hpp"
#include "io/text.hpp"

namespace probpath::cli {
namespace {

class Train : public Command {
  void declare(Flags& flags) override {
    flags.positional("LINKS", "A table of source, target and class", table_);
    flags.text("-o,--output", "MODEL", "The model file to write", model_path_).required();
    link_flags_.declare(flags);
    flags.text("--patterns", "FILE", "Lines of `name = pattern`, in place of the default ones", patterns_path_);
    flags.real("--cost", "C", "The weight of the data against the L2 penalty", cost_, 1e-6, 1e6);
    declare_query_options(flags, query_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    check_not_input(model_path_, {table_, patterns_path_});
    check_not_input(model_path_, link_flags_.graph.tables);
    OutputFile output(model_path_);
    std::vector<Pattern> patterns;
    if (!patterns_path_.empty()) patterns = read_patterns(patterns_path_);
    const Links links = link_flags_.read_links(table_, execution);
    TrainOptions options = as_train_options(link_flags_.read_options(execution));
    options.patterns = std::move(patterns);
    options.cost = cost_;
    options.query = query_;

    console.start("training");
    const Model model = train_model(links, options, execution);
    console.clear();
    write_model(model, output);
    output.commit();
    console.note(fmt::format("wrote {}: {} classes, {} from {}, a graph of {} and {}", model_path_,
                             model.recipe.classes.size(), counted(feature_count(model.recipe), "feature"),
                             counted(model.recipe.patterns.size(), "pattern"),
                             counted(model.graph.node_count(), "node"), counted(model.graph.edge_count(), "edge")));
    return 0;
  }

  std::string table_;
  std::string model_path_;
  std::string patterns_path_;
  LinkFlags link_flags_;
  double cost_ = TrainOptions{}.cost;
  QueryOptions query_;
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
