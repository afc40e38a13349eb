#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"

namespace probpath::cli {
namespace {

class Patterns : public Command {
  void declare(Flags& flags) override {
    flags.positional("MODEL", "A model from probpath train or learn", model_path_);
    declare_output(flags, "Write here, not to standard output", output_path_);
  }

  int run(const Flags& /*flags*/) override {
    OutputFile output = open(output_path_, Content::text);
    output.write(Classifier::load(model_path_).patterns_file());
    output.commit();
    return 0;
  }

  std::string model_path_;
  std::string output_path_;
};

const Registration<Patterns> kPatterns({.name = "patterns",
                                        .rank = 65,
                                        .summary = "Print a model's patterns and their weights, as a patterns file",
                                        .examples = R"(probpath patterns relations.model
# Edit them, and train again
probpath patterns relations.model -o rules.patterns
probpath train triples.tsv --patterns rules.patterns -o relations.model)"});

}  // namespace
}  // namespace probpath::cli
