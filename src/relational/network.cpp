#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "classify/evaluate/metrics.hpp"
#include "pattern/syntax.hpp"
#include "probpath/output.hpp"
#include "relational/data/attributes.hpp"
#include "relational/model.hpp"
#include "support/execution.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace probpath::relational {
namespace {

constexpr std::uint32_t kMostSweeps = 1'000'000'000;
constexpr double kMostDrift = 0.3;  // Only for a warning. A default, not known to be tuned on any data set.
constexpr std::size_t kFewestRowsToDrift = 50;

// One inference of one target of a model on some data.
class InferenceRun {
 public:
  InferenceRun(const NetworkModel& model, const Contents& contents, std::string_view target, const Execution& execution)
      : model_(model),
        execution_(execution),
        view_{contents, model.schema, encode(contents, model.schema), {contents, model.worlds, model.seed, execution}},
        wanted_(find_target(target)) {
    if (contents.rows_of(attribute().type).empty()) {
      throw InputError({.file = contents.tables[0].file,
                        .cause = fmt::format("there are no rows of the type {}, which {} describes",
                                             quote(attribute().type), quote(attribute().name)),
                        .remedy = "give the table options of the training, such as from=TYPE"});
    }
    allow_for_missing_labels();
    count_unseen_values();
    const auto is_unknown = [](std::uint32_t code) { return code == Cells::kUnknown; };
    if (std::ranges::all_of(view_.cells[model.schema.targets[wanted_]].codes, is_unknown))
      send_note(execution_,
                fmt::format("warning: no row has a value for {}, so all are inferred", quote(attribute().name)));
  }

  const Attribute& attribute() const { return model_.schema.attributes[model_.schema.targets[wanted_]]; }
  void hide_target() { std::ranges::fill(view_.cells[model_.schema.targets[wanted_]].codes, Cells::kUnknown); }

  Marginals sample(const GibbsOptions& options) {
    if (options.chains < 2 || options.sweeps > kMostSweeps || options.burn_in > kMostSweeps) {
      throw InputError({.cause = "the chains or the sweeps are out of range",
                        .remedy = "give two or more chains of at most a billion sweeps"});
    }
    const auto unknown = static_cast<std::size_t>(
        std::ranges::count(view_.cells[model_.schema.targets[wanted_]].codes, Cells::kUnknown));
    const std::size_t bytes = (options.chains + std::size_t{2}) * unknown * attribute().size() * sizeof(double);
    if (bytes > memory_budget(execution_.memory)) throw MemoryShortfall(bytes, memory_budget(execution_.memory));
    Marginals marginals = on_threads(execution_, [&] {
      return sample_marginals(view_, model_.conditionals, wanted_, options, execution_.on_progress);
    });
    if (marginals.nodes.empty()) {
      send_note(execution_,
                fmt::format(
                    "warning: every row has a value for {}; give a row with an empty cell to each node that needs one",
                    quote(attribute().name)));
    } else if (options.sweeps != 0) {
      send_note(execution_, fmt::format("{}: {} inferred by {} chains of {}; R-hat {:.3f}", quote(attribute().name),
                                        counted(marginals.nodes.size(), "row"), marginals.chains,
                                        counted(options.sweeps, "sweep"), marginals.r_hat));
      if (marginals.drift > kMostDrift && marginals.nodes.size() >= kFewestRowsToDrift)
        send_note(
            execution_,
            "warning: sampling moved the classes' totals far, so one may have swept the graph; compare `sweeps=0`");
    }
    return marginals;
  }

  // Marks the rows that were in the training data. `codes` are their true values. Other data may use the same ids, so
  // no row is marked if the values agree with those of training little better than by chance.
  std::vector<bool> find_trained(std::span<const std::uint32_t> nodes, std::span<const std::uint32_t> codes) const {
    std::vector<bool> trained(nodes.size());
    if (model_.answers.empty()) return trained;
    const std::vector<Answer>& answers = model_.answers[wanted_];
    std::map<std::uint32_t, double> given;
    std::map<std::uint32_t, double> asked;
    double shared = 0;
    double agreed = 0;
    for (std::size_t row = 0; row < nodes.size(); ++row) {
      const auto same = std::ranges::equal_range(answers, view_.key(nodes[row]), {}, &Answer::row);
      if (same.empty()) continue;
      trained[row] = true;
      ++shared;
      ++given[same.front().code];
      ++asked[codes[row]];
      if (same.front().code == codes[row]) ++agreed;
    }
    double by_chance = 0;
    for (const auto& [code, count] : given) by_chance += count * asked[code] / shared;
    if (2 * agreed < shared + by_chance) trained.assign(nodes.size(), false);
    return trained;
  }

 private:
  std::size_t find_target(std::string_view name) const {
    if (name.empty()) return 0;
    std::vector<std::string> names;
    for (const std::uint32_t target : model_.schema.targets) names.push_back(model_.schema.attributes[target].name);
    auto found = std::ranges::find(names, name);
    const Column* column = view_.contents.find_column(name);
    if (found == names.end() && column != nullptr) found = std::ranges::find(names, column->name);
    if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
    throw InputError(
        {.cause = "the model has not learned " + quote(name), .remedy = "it has learned " + list_names(names)});
  }

  // A graph may lack a rare label of the training graph. If it lacks them all, it is the wrong one.
  void allow_for_missing_labels() {
    const std::span<const std::string> present = view_.contents.graph.labels();
    std::set<std::string> missing;
    std::set<std::string_view> seen;
    bool has_some = false;
    const auto look_for = [&](const std::string& label) {
      const bool has = std::ranges::binary_search(present, label);
      if (!has) missing.insert(label);
      has_some = has_some || has;
    };
    for (const Attribute& one : model_.schema.attributes) {
      if (one.kind == Attribute::Kind::ends) look_for(one.label());
    }
    for (const Conditional& conditional : model_.conditionals) {
      for (const Feature& feature : conditional.features) {
        if (feature.is_own() || !seen.insert(feature.pattern).second) continue;
        parse_pattern(feature.pattern).walk([&](const Syntax& part) {
          if (part.kind == Syntax::Kind::label) look_for(part.label);
        });
      }
    }
    if (missing.empty()) return;
    const std::vector<std::string> labels(missing.begin(), missing.end());
    const std::string cause = "the model follows edges labelled " + list_names(labels) + ", and there are none";
    if (!has_some) throw InputError({.cause = cause, .remedy = "give `graph`, with the table options of the training"});
    send_note(execution_, "warning: " + cause);
    view_.neighbourhoods.allow_labels(labels);
  }

  void count_unseen_values() const {
    std::vector<std::string> names;
    std::size_t total = 0;
    for (std::size_t at = 0; at < view_.cells.size(); ++at) {
      const auto unseen = static_cast<std::size_t>(std::ranges::count(view_.cells[at].codes, Cells::kUnseen));
      if (unseen == 0) continue;
      const Attribute& one = model_.schema.attributes[at];
      if (one.size() <= kMostComparedValues || &one == &attribute()) check_spellings(view_.contents, one.name, one);
      names.push_back(one.name);
      total += unseen;
    }
    if (total != 0)
      send_note(execution_, fmt::format("{} of {} ignored, with values that the model does not know",
                                        counted(total, "cell"), list_names(names)));
  }

  const NetworkModel& model_;
  const Execution& execution_;
  View view_;
  std::size_t wanted_;
};

void add_prediction(std::span<const double> probabilities, Predictions& predictions) {
  predictions.classes.push_back(choose_class(Optimize::accuracy, probabilities, {}));
  predictions.probabilities.insert(predictions.probabilities.end(), probabilities.begin(), probabilities.end());
}

// A table of true values that has just one column needs no name for it.
const std::string& true_column(const Contents& truth, const std::string& name, bool is_apart) {
  const std::vector<Column>& columns = truth.tables[0].columns;
  const bool is_nameless = is_apart && columns.size() == 1 && columns[0].name == std::to_string(columns[0].number);
  return is_nameless ? columns[0].name : truth.column(name).name;
}

}  // namespace

Network::Network(std::shared_ptr<const NetworkModel> model) : model_(std::move(model)) {}

Network Network::train(const Data& data, const NetworkOptions& options, const Execution& execution) {
  return Network(std::make_shared<const NetworkModel>(
      on_threads(execution, [&] { return train_network(Contents::of(data), options, execution); })));
}

Network Network::load(const std::string& path) {
  return Network(std::make_shared<const NetworkModel>(read_network(path)));
}

void Network::save(const std::string& path) const {
  OutputFile output(path);
  write(output);
}

void Network::write(OutputFile& file) const { write_network(*model_, file); }

std::vector<std::string> Network::columns() const {
  std::vector<std::string> names;
  for (const Attribute& attribute : model_->schema.attributes) {
    if (!attribute.is_set()) names.push_back(attribute.name);
  }
  return names;
}

std::vector<std::string> Network::targets() const {
  std::vector<std::string> names;
  for (const std::uint32_t target : model_->schema.targets) names.push_back(model_->schema.attributes[target].name);
  return names;
}

Inference Network::infer(const Data& data, std::string_view target, const GibbsOptions& options,
                         const Execution& execution) const {
  const Contents& contents = Contents::of(data);
  InferenceRun run(*model_, contents, target, execution);
  const Marginals marginals = run.sample(options);
  Inference inference{.classes = run.attribute().values.names, .r_hat = marginals.r_hat};
  if (run.attribute().type.starts_with(kLinkTypePrefix)) inference.targets.emplace();
  std::vector<bool> is_listed(contents.graph.node_count());
  for (const Table& table : contents.tables) {
    for (std::size_t row = 0; row < table.size(); ++row) {
      const std::span<const double> probabilities = marginals.of(table.nodes[row]);
      if (probabilities.empty() || is_listed[table.nodes[row]]) continue;
      is_listed[table.nodes[row]] = true;
      inference.ids.emplace_back(table.ids[row]);
      if (inference.targets) inference.targets->emplace_back(table.targets[row]);
      add_prediction(probabilities, inference.predictions);
    }
  }
  return inference;
}

Results tabulate(const Inference& inference) {
  Results table{.columns = {.texts = {"node", "class"}, .numbers = inference.classes, .digits = Digits::probability},
                .numbers = inference.predictions.probabilities};
  if (inference.targets) table.columns.texts = {"source", "target", "class"};
  table.texts.resize(table.columns.texts.size());
  for (std::size_t row = 0; row < inference.ids.size(); ++row) {
    table.texts[0].push_back(inference.ids[row]);
    if (inference.targets) table.texts[1].push_back((*inference.targets)[row]);
    table.texts.back().push_back(inference.classes[inference.predictions.classes[row]]);
  }
  return table;
}

Scores Network::evaluate(const Data& data, const std::optional<Data>& truth, std::string_view target,
                         const GibbsOptions& options, const Execution& execution) const {
  const Contents& contents = Contents::of(data);
  InferenceRun run(*model_, contents, target, execution);
  const Contents& answers = truth ? Contents::of(*truth) : contents;
  const Schema key{
      .attributes = {describe_column(answers, true_column(answers, run.attribute().name, truth.has_value()))}};
  const Attribute& true_values = key.attributes[0];
  check_spellings(answers, true_values.name, run.attribute());
  const Cells true_cells = std::move(encode(answers, key)[0]);
  if (!truth && model_->answers.empty()) {
    throw InputError({.cause = "the model is of format version 1, which does not say which rows it was trained on",
                      .remedy = "train it again, or give rows that it has not seen with `truth`"});
  }
  if (!truth) run.hide_target();
  const Marginals marginals = run.sample(options);

  Links scored;
  scored.file = answers.tables[0].file;
  scored.classes = true_values.values.names;
  scored.class_values = true_values.values.values;
  const std::vector<std::uint32_t> places = match_classes(run.attribute().values, scored);
  std::vector<std::uint32_t> nodes;
  std::vector<std::uint32_t> codes;
  for (const std::uint32_t node : marginals.nodes) {
    const auto same =
        static_cast<std::uint32_t>(answers.graph.find(contents.graph.node(NodeId{node}).name, true_values.type));
    if (!true_cells.nodes.contains(same) || true_cells.code(same) >= Cells::kUnseen) continue;
    scored.rows.push_back({.class_index = true_cells.code(same)});
    nodes.push_back(node);
    codes.push_back(places[true_cells.code(same)]);
  }
  if (scored.rows.empty()) {
    throw InputError(
        {.file = scored.file,
         .cause = fmt::format("it has no value of {} for any row that is inferred", quote(run.attribute().name)),
         .remedy = "leave the cells to be scored empty, and give their values with `truth`"});
  }
  const std::vector<bool> trained = run.find_trained(nodes, codes);
  const std::vector<Link> rows = std::exchange(scored.rows, {});
  Predictions predictions;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (trained[row]) continue;
    scored.rows.push_back(rows[row]);
    add_prediction(marginals.of(nodes[row]), predictions);
  }
  if (scored.rows.empty()) {
    throw InputError({.file = scored.file,
                      .cause = fmt::format("the model was trained on every value of {} that there is to score",
                                           quote(run.attribute().name)),
                      .remedy = "train with some of those cells empty, and give their values with `truth`"});
  }
  const std::size_t left_out = rows.size() - scored.rows.size();
  send_note(
      execution,
      fmt::format("{} scored{}{}", counted(scored.rows.size(), "row"), truth ? "" : ", with the whole column hidden",
                  left_out == 0 ? "" : fmt::format("; {} trained on, and left out", counted(left_out, "was", "were"))));
  const auto is_foreign = [&](const Link& row) { return places[row.class_index] >= run.attribute().size(); };
  if (const auto first = std::ranges::find_if(scored.rows, is_foreign); first != scored.rows.end()) {
    send_note(execution, fmt::format("warning: the model does not know the true class of {}, such as {}; it knows {}",
                                     counted(std::ranges::count_if(scored.rows, is_foreign), "row"),
                                     quote(scored.class_of(*first)), list_names(run.attribute().values.names)));
  }
  return score(run.attribute().values, scored, predictions);
}

}  // namespace probpath::relational
