#include "probpath/split.hpp"
#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"
#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

class SplitCommand : public Command {
  void declare(Flags& flags) override {
    flags.positional("TABLE", "Links, edges or any other rows, with any options after commas", table_);
    flags.text("-o,--output", "FOLDER", "Where train-FOLD and test-FOLD go; it is made if need be", folder_)
        ->required();
    flags.whole("--folds", "K", "The number of random folds", options_.folds, 2, kMostFolds);
    flags.whole("--seed", "N", "The seed of the random folds", options_.seed, 0);
    flags.toggle("--directed", "Let the rows `a b` and `b a` fall in different folds", options_.directed);
    flags.text("--by", "COLUMN", "One fold for each value of this column, by name or number", options_.by);
    declare_memory(flags, execution);
  }

  int run(const Flags& flags) override {
    if ((flags.is_given("--folds") || flags.is_given("--seed")) && !options_.by.empty()) {
      throw InputError({.cause = "--by leaves nothing to --folds and --seed", .remedy = "give either --by or those"});
    }
    if (folder_ == "-") {
      throw InputError({.cause = "folds cannot go to standard output", .remedy = "give -o the name of a folder"});
    }
    options_.memory = execution.memory;
    options_.on_note = execution.on_note;
    split_table(table_, folder_, options_);
    return 0;
  }

  std::string table_;
  std::string folder_;
  SplitOptions options_;
};

const Registration<SplitCommand> kSplit({
    .name = "split",
    .rank = 95,
    .summary = "Divide a table into folds, with a training and a test file for each",
    .examples = R"(
# Five folds at random
probpath split ratings.csv -o folds
probpath train folds/train-1.csv --bipartite -o 1.model
probpath evaluate 1.model folds/test-1.csv

# Each university left out in turn: folds/train-cornell.tsv, folds/test-cornell.tsv, ...
probpath split pages.tsv --by university -o folds
)",
});

}  // namespace
}  // namespace probpath::cli
