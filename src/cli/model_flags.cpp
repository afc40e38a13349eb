#include "cli/model_flags.hpp"

#include <fmt/core.h>

#include "probpath/error.hpp"

namespace probpath::cli {
namespace {

Optimize parse_optimize(const std::string& word) {
  if (word == "accuracy") return Optimize::accuracy;
  if (word == "mae") return Optimize::mae;
  if (word == "macro_mae") return Optimize::macro_mae;
  throw InputError({.cause = fmt::format("--optimize: '{}' is not a metric to optimize", word),
                    .remedy = "use accuracy, mae or macro_mae"});
}

}  // namespace

Flag& declare_optimize(Flags& flags, const std::string& help, std::optional<Optimize>& optimize) {
  return flags.custom("--optimize", "METRIC", help + ": accuracy, mae or macro_mae",
                      [&optimize](const std::string& word) { optimize = parse_optimize(word); });
}

void ModelFlags::declare(Flags& flags) {
  flags.positional("MODEL", "A model from probpath train", path);
  declare_optimize(flags, "Choose classes for another score than the model does", optimize);
}

Classifier ModelFlags::load() const {
  const Classifier classifier = Classifier::load(path);
  return optimize ? classifier.optimizing(*optimize) : classifier;
}

}  // namespace probpath::cli
