#include "cli/options/model_flags.hpp"

#include <fmt/core.h>

#include <utility>

#include "classify/model/model.hpp"
#include "io/load/read_options.hpp"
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

Similarity parse_similarity(std::string_view word) {
  if (word == "auto") return Similarity::automatic;
  if (word == "pearson") return Similarity::pearson;
  if (word == "histogram") return Similarity::histogram;
  if (word == "agreement") return Similarity::agreement;
  if (word == "jaccard") return Similarity::jaccard;
  throw InputError(
      {.cause = fmt::format("--similarity: '{}' is not a measure", word),
       .remedy = "use auto, pearson, histogram, agreement or jaccard, or two of them with a comma between"});
}

}  // namespace

Flag& declare_optimize(Flags& flags, const std::string& help, std::optional<Optimize>& optimize) {
  return flags.custom("--optimize", "METRIC", help + ": accuracy, mae or macro_mae",
                      [&optimize](const std::string& word) { optimize = parse_optimize(word); });
}

void LinkFlags::declare(Flags& flags) {
  flags.toggle("--bipartite", "Sources and targets are different things, such as users and films", options_.bipartite);
  declare_optimize(flags, "The score that classes are chosen for", optimize_).show_default("accuracy");
  flags.whole("--bins", "N", "Sort numeric classes into N bins of equal counts", options_.bins, 2);
  declare_max_classes(flags, max_classes_);
  const auto set_similarities = [this](std::string_view text) {
    const std::size_t comma = text.find(',');
    options_.source_similarity = parse_similarity(text.substr(0, comma));
    options_.target_similarity = parse_similarity(comma == std::string_view::npos ? text : text.substr(comma + 1));
  };
  flags
      .custom("--similarity", "MEASURE",
              "auto, pearson, histogram, agreement or jaccard; or two, for sources and for targets: pearson,histogram",
              set_similarities)
      .show_default("auto");
  flags.whole("--neighbours", "N", "Similarity edges from each node", options_.neighbours, 0);
  graph.declare(flags);
}

bool LinkFlags::any_set() const {
  const LinkOptions usual;
  return options_.bipartite || optimize_ || options_.bins != 0 || options_.neighbours != usual.neighbours ||
         options_.source_similarity != usual.source_similarity || options_.target_similarity != usual.target_similarity;
}

Links LinkFlags::read_links(const std::string& table, const Execution& execution) const {
  if (options_.bins > max_classes_) {
    throw InputError({.cause = fmt::format("--bins {} would make more than {} classes", options_.bins, max_classes_),
                      .remedy = "use fewer bins, or raise --max-classes"});
  }
  return probpath::read_links(table, reading_within(execution, {}, max_classes()));
}

LinkOptions LinkFlags::read_options(const Execution& execution) const {
  LinkOptions options = options_;
  options.optimize = optimize_.value_or(Optimize::accuracy);
  if (!graph.tables.empty()) {
    options.graph = read_graph(graph.tables, graph.read_options(execution));
  } else if (graph.undirected) {
    throw InputError({.cause = "--undirected speaks of --graph files, and there is none",
                      .remedy = "leave it out; for undirected links add the table option, as in FILE,undirected"});
  }
  return options;
}

void ModelFlags::declare(Flags& flags) {
  flags.positional("MODEL", "A model from probpath train or learn", path_);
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
