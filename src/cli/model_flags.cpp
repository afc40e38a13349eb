#include "cli/model_flags.hpp"

#include <fmt/core.h>

#include <utility>

#include "classify/model.hpp"
#include "cli/shared_flags.hpp"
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
  flags.positional("MODEL", "A model from probpath train", path_);
  declare_optimize(flags, "Choose classes for another score than the model does", optimize_);
  Flags query_flags;
  QueryOptions unused;
  declare_query_options(query_flags, unused);
  for (const Flag& flag : query_flags.all()) {
    const auto keep = [this, name = flag.names](const std::string& value) { query_values_[name] = value; };
    flags.custom(flag.names, flag.value_name, flag.help, keep).show_default("the model's");
  }
}

Classifier ModelFlags::load() const {
  Model model = read_model(path_);
  Flags query_flags;
  declare_query_options(query_flags, model.recipe.query);
  for (const Flag& flag : query_flags.all()) {
    if (query_values_.contains(flag.names)) flag.set(query_values_.at(flag.names));
  }
  const Classifier classifier = Model::wrap(std::move(model));
  return optimize_ ? classifier.optimizing(*optimize_) : classifier;
}

}  // namespace probpath::cli
