#include "classify/metrics.hpp"
#include "cli/command.hpp"
#include "cli/model_flags.hpp"
#include "cli/score_tables.hpp"
#include "cli/shared_flags.hpp"
#include "io/result_writer.hpp"

namespace probpath::cli {
namespace {

enum class Table : std::uint8_t { scores, classes, confusion };

class Evaluate : public Command {
  void declare(Flags& flags) override {
    model_flags_.declare(flags);
    flags.positional("LINKS", "A table of source, target and true class, not used in training", table_);
    flags.choice("--table", "What to print, where classes is a row of scores for each", shown_,
                 {{"scores", Table::scores}, {"classes", Table::classes}, {"confusion", Table::confusion}});
    declare_max_classes(flags, max_classes_);
    declare_result_output(flags, output_path_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    check_not_input(output_path_, {model_flags_.path(), table_});
    const Classifier classifier = model_flags_.load();
    const Model& model = Model::of(classifier);
    const Classes& classes = model.recipe.classes;
    OutputFile output(output_path_);
    check_result_file(output);
    // A model with more classes than the limit has shown that so many are meant.
    const std::size_t limit = classes.binned() || classes.size() > max_classes_ ? 0 : max_classes_;
    const Links links =
        read_links(table_, {.layout = classifier.layout(), .max_classes = limit, .on_note = execution.on_note});

    console.start("predicting");
    const Predictions predictions = classifier.predict(review_links(model, links, execution), execution);
    console.clear();

    if (shown_ == Table::classes) {
      write_class_scores(output, classes, score_classes(classes, links, predictions));
    } else if (shown_ == Table::confusion) {
      write_confusion(output, classes, score_classes(classes, links, predictions));
    } else {
      write_metrics(output, list_metrics(score(classes, links, predictions)));
    }
    return 0;
  }

  ModelFlags model_flags_;
  std::string table_;
  std::string output_path_;
  Table shown_ = Table::scores;
  std::size_t max_classes_ = ReadOptions{}.max_classes;
};

const Registration<Evaluate> kEvaluate({.name = "evaluate",
                                        .rank = 60,
                                        .summary = "Score a model on links whose classes are known",
                                        .examples = R"(probpath evaluate films.model held_out.csv
# The same model, choosing classes so that the rare ones count as much as the common ones
probpath evaluate films.model held_out.csv --optimize macro_mae
# Which classes it mistakes for which
probpath evaluate films.model held_out.csv --table confusion)"});

}  // namespace
}  // namespace probpath::cli
