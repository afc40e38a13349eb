#include <string>
#include <utility>
#include <vector>

#include "classify/features/exported_features.hpp"
#include "cli/command.hpp"
#include "cli/options/shared_flags.hpp"
#include "cli/pair_source.hpp"
#include "io/load/read_options.hpp"
#include "io/write/result_writer.hpp"
#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

class ModelFeatures : public Command {
  void declare(Flags& flags) override {
    flags.positional("MODEL", "A model from probpath train", model_path_);
    pair_flags_.declare(flags);
    declare_result_output(flags, output_path_);
    declare_execution(flags, execution);
  }

  int run(Console& console) override {
    pair_flags_.check();
    if (pair_flags_.top != 0) {
      throw InputError({.cause = "a model's features have no order for --top to rank by",
                        .remedy = "give --pairs FILE, or use predict --top"});
    }
    check_not_input(output_path_, {model_path_, pair_flags_.table});
    const Model model = read_model(model_path_);
    FeatureExporter exporter(model, execution);
    OutputFile output(output_path_);
    ResultWriter writer(output,
                        {.texts = {"source", "target"}, .numbers = exporter.names(), .digits = Digits::probability});
    PairSource source(pair_flags_, model.graph, reading_within(execution, model.recipe.layout));
    console.start("describing");
    for (PairBatch batch; source.read(batch, exporter.batch_size());) {
      const std::vector<double> features = exporter.describe(batch.pairs);
      console.clear();
      writer.write({{&batch.sources, &batch.targets}}, features);
    }
    writer.commit();
    return 0;
  }

  std::string model_path_;
  PairFlags pair_flags_;
  std::string output_path_;
};

const Registration<ModelFeatures> kModelFeatures(
    {.name = "features --model",
     .rank = 66,
     .summary = "Export a model's features for another learner, cross-fitted for training links",
     .examples = R"(probpath features --model films.model --pairs u1.base -o train.npy
probpath features --model films.model --pairs u1.test -o test.npy)"});

}  // namespace
}  // namespace probpath::cli
