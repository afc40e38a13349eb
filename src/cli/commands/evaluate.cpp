#include <filesystem>
#include <optional>

#include "classify/evaluate/leaks.hpp"
#include "classify/evaluate/metrics.hpp"
#include "cli/command.hpp"
#include "cli/options/model_flags.hpp"
#include "cli/options/shared_flags.hpp"
#include "cli/score_tables.hpp"
#include "io/load/read_options.hpp"
#include "io/write/result_writer.hpp"
#include "probpath/error.hpp"
#include "report/report.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

enum class Table : std::uint8_t { scores, classes, confusion };

// The same for any spelling of one file, whether or not it exists.
std::filesystem::path file_named(const std::string& path) {
  std::error_code error;
  const auto real = std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
  return error ? std::filesystem::path(path) : real;
}

class Evaluate : public Command {
  void declare(Flags& flags) override {
    model_flags_.declare(flags);
    flags.positional("LINKS", "A table of source, target and true class, not used in training", table_);
    flags.choice("--table", "What to print, where classes is a row of scores for each", shown_,
                 {{"scores", Table::scores}, {"classes", Table::classes}, {"confusion", Table::confusion}});
    flags.custom("--report", "FILE.html", "Also write a page with baselines, confusion, calibration and weights",
                 [this](const std::string& path) { report_path_ = path; });
    flags.texts("--known", "FILE", "For a --rank model: more true links, which are no rivals of those in LINKS",
                known_);
    flags.text("--new-links", "FILE", "Links that came after training, to be used as evidence too", new_links_);
    flags.toggle("--allow-trained", "Score links that were trained on, hiding a tenth at a time", allow_trained_);
    declare_max_classes(flags, max_classes_);
    declare_result_output(flags, output_path_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    check_not_input(output_path_, {model_flags_.path(), table_, new_links_});
    check_not_input(output_path_, known_);
    Classifier classifier = model_flags_.load();
    const ReadOptions reading = reading_within(execution, classifier.layout());
    if (!new_links_.empty()) classifier = classifier.with_links(read_links(new_links_, reading), execution);
    const Model& model = Model::of(classifier);
    const Classes& classes = model.recipe.classes;
    OutputFile output(output_path_);
    check_result_file(output);
    std::optional<OutputFile> report;
    if (report_path_) report.emplace(checked_report_path(*report_path_));
    // A model with more classes than the limit has shown that so many are meant.
    const std::size_t limit = classes.binned() || classes.size() > max_classes_ ? 0 : max_classes_;
    const Links links = read_links(table_, reading_within(execution, classifier.layout(), limit));

    if (model.recipe.ranks ? shown_ == Table::scores && !report : !known_.empty())
      return rank(classifier, links, reading, output, console);
    console.start("predicting");
    std::vector<std::string> warnings;
    const auto warn = [&](std::string_view text) { console.note(warnings.emplace_back(text)); };
    const std::vector<Pair> pairs = review_links(model, links, {.on_note = warn});
    const Predictions predictions = predict_unseen(model, links, pairs, trained(), execution);
    const std::vector<Metric> metrics = list_metrics(score(classes, links, predictions));
    if (report) {
      console.start("reporting");
      Execution again = execution;
      again.on_note = nullptr;  // The device has been named.
      report->write(make_report({model, model_flags_.path(), links, pairs, predictions, metrics, warnings}, again));
      report->commit();
    }
    console.clear();

    if (shown_ == Table::classes) {
      write_class_scores(output, classes, score_classes(classes, links, predictions));
    } else if (shown_ == Table::confusion) {
      write_confusion(output, classes, score_classes(classes, links, predictions));
    } else {
      write_metrics(output, metrics);
    }
    return 0;
  }

  Trained trained() const { return allow_trained_ ? Trained::hide : Trained::refuse; }

  std::string checked_report_path(const std::string& path) const {
    check_not_input(path, {model_flags_.path(), table_, new_links_}, "--report");
    const std::string ending = lower_case(std::filesystem::path(path).extension().string());
    if (ending != ".html" && ending != ".htm")
      throw InputError(
          {.file = path, .cause = "a report is a web page", .remedy = "give --report a name that ends in .html"});
    if (!output_path_.empty() && file_named(path) == file_named(output_path_)) {
      throw InputError({.cause = "the report and the scores would go to the same place",
                        .remedy = "give --report a file of its own"});
    }
    return path;
  }

  int rank(const Classifier& classifier, const Links& links, const ReadOptions& reading, OutputFile& output,
           Console& console) const {
    std::vector<Links> known;
    known.reserve(known_.size());
    for (const std::string& table : known_) known.push_back(read_links(table, reading));
    console.start("ranking");
    const RankingScores scores = classifier.evaluate_ranking(links, known, execution, trained());
    console.clear();
    write_metrics(output, std::vector<Metric>{{"mrr", scores.mrr},
                                              {"hits@1", scores.hits_at_1},
                                              {"hits@3", scores.hits_at_3},
                                              {"hits@10", scores.hits_at_10},
                                              {"reached", scores.reached},
                                              {"frequency_mrr", scores.frequency_mrr}});
    return 0;
  }

  ModelFlags model_flags_;
  std::vector<std::string> known_;
  std::string new_links_;
  std::string table_;
  std::string output_path_;
  std::optional<std::string> report_path_;
  bool allow_trained_ = false;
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
probpath evaluate films.model held_out.csv --table confusion
# That and more, as a page for a browser
probpath evaluate films.model held_out.csv --report films.html
# Filtered MRR and hits@k of a model trained with --rank
probpath evaluate facts.model test.txt --known valid.txt)"});

}  // namespace
}  // namespace probpath::cli
