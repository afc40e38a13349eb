#include "cli/command.hpp"
#include "cli/options/model_flags.hpp"
#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

class Predict : public Command {
  void declare(Flags& flags) override {
    model_.declare(flags);
    declare_pairs(flags, pairs_);
    flags.text("--sources", "FILE", "With --top: a table of sources, in place of --from", sources_);
    flags.text("--class", "NAME", "With --top: rank by the probability of this class", class_name_);
    flags.text("--new-links", "FILE", "Links that came after training, to be used as evidence too", new_links_);
    flags.text("--nodes", "FILE", "For a model of nodes: a table of them, in place of --pairs", nodes_);
    declare_result_output(flags, output_path_);
    declare_execution(flags, execution);
  }

  int run(const Flags& flags) override {
    Classifier classifier = model_.load(flags);
    settle_pairs(classifier.classifies_nodes());
    OutputFile output = open(output_path_, pairs_.top != 0 ? Content::named_table : Content::table);
    if (!new_links_.empty())
      classifier =
          classifier.with_links(read_links(new_links_, reading_within(execution, classifier.layout())), execution);
    console.start("predicting");
    write_predictions(classifier, pairs_, output, class_name_, execution);
    return 0;
  }

  // A file of nodes or of sources becomes the selection's table.
  void settle_pairs(bool of_nodes) {
    if (pairs_.top == 0 && !(sources_.empty() && class_name_.empty())) {
      throw InputError({.cause = "--sources and --class speak of a ranking", .remedy = "add --top K"});
    }
    if (table_path(new_links_) == "-" && (table_path(pairs_.table) == "-" || table_path(sources_) == "-")) {
      throw InputError({.cause = "standard input can hold only one table", .remedy = "put the new links in a file"});
    }
    if (of_nodes) {
      if (!pairs_.table.empty() || !pairs_.to.empty() || pairs_.top != 0 || nodes_.empty() == pairs_.from.empty()) {
        throw InputError(
            {.cause = "this model classifies nodes", .remedy = "give either --nodes FILE, or --from U alone"});
      }
      pairs_.table = nodes_;
      pairs_.to = pairs_.from;
    } else if (!nodes_.empty()) {
      throw InputError({.cause = "this model classifies links, not nodes",
                        .remedy = "give --pairs FILE, or --sources FILE --top K"});
    }
    if (pairs_.top != 0 && pairs_.to_type) {
      throw InputError({.cause = "--top ranks the nodes of the type that the model's targets have",
                        .remedy = "leave out --to-type"});
    }
    if (sources_.empty()) return pairs_.check();
    if (!pairs_.table.empty() || !pairs_.from.empty() || !pairs_.to.empty()) {
      throw InputError(
          {.cause = "cannot tell which pairs are meant", .remedy = "give --sources FILE with --top K alone"});
    }
    pairs_.table = sources_;
    PairSelection{.table = sources_, .from_type = pairs_.from_type}.check();
  }

  ModelFlags model_;
  std::string nodes_;
  std::string sources_;
  std::string class_name_;
  std::string new_links_;
  PairSelection pairs_;
  std::string output_path_;
};

const Registration<Predict> kPredict({.name = "predict",
                                      .rank = 50,
                                      .summary = "Predict the class of each pair, and the probability of every class",
                                      .examples = R"(probpath predict films.model --pairs wanted.tsv -o predictions.csv
probpath predict films.model --from 196 --to 302
# The ten films, not yet rated, that user 196 should rate highest
probpath predict films.model --from 196 --top 10
# The same for users who came after training, from their first few ratings
probpath predict films.model --new-links first_ratings.csv --sources newcomers.txt --top 10
# A model that learn made from nodes and their classes
probpath predict pages.model --nodes new_pages.txt)"});

}  // namespace
}  // namespace probpath::cli
