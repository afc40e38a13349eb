#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>

#include "graph/identity.hpp"
#include "io/spellings.hpp"
#include "io/text.hpp"
#include "probpath/error.hpp"
#include "relational/gibbs.hpp"
#include "relational/learners.hpp"
#include "relational/model.hpp"

namespace probpath::relational {
namespace {

// The simplest first: it wins a tie.
constexpr std::array kLearners = {Learner::rbc, Learner::rbc2, Learner::rpt, Learner::logistic};

constexpr std::uint64_t kFolds = 5;
constexpr std::size_t kFewestToValidate = 10;
constexpr std::size_t kEnoughHeldOut = 500;
constexpr std::size_t kMostTrialExamples = 20'000;
constexpr double kLeastProbability = 1e-15;

class TargetTrainer {
 public:
  TargetTrainer(View& view, std::uint32_t target, std::vector<Feature> features, const NetworkOptions& options,
                const Execution& execution)
      : view_(view), target_(target), features_(std::move(features)), options_(options), execution_(execution) {}

  Conditional train(const OnProgress& on_progress) {
    const auto report = [&](double share) {
      if (on_progress) on_progress(share);
    };
    Learner learner = options_.learner;
    if (learner == Learner::automatic || learner == Learner::logistic) {
      const Examples examples = gather_examples(view_, target_, features_, kMostTrialExamples);
      if (examples.size() >= kFewestToValidate) {
        cost_ = choose_cost({view_.schema, target_, features_, examples});
      } else if (learner == Learner::automatic) {
        learner = Learner::rbc;
      }
    }
    report(0.3);
    if (learner == Learner::automatic) learner = choose_learner();
    report(0.8);
    const Examples examples = gather_examples(view_, target_, features_, SIZE_MAX);
    Conditional model = learn(learner, examples);
    describe(model, examples.size());
    report(1);
    return model;
  }

 private:
  Conditional learn(Learner learner, const Examples& examples) const {
    const Lesson lesson{view_.schema, target_, features_, examples};
    Conditional model = learner == Learner::rbc    ? learn_bayes(lesson)
                        : learner == Learner::rbc2 ? learn_second_order_bayes(lesson, options_.cover)
                        : learner == Learner::rpt  ? learn_tree(lesson)
                                                   : learn_logistic(lesson, cost_);
    model.drop_unread_features();
    return model;
  }

  // Hides a fold of the known cells, learns from the rest, and infers them along with those that are really unknown.
  Learner choose_learner() {
    Cells& cells = view_.cells[target_];
    const GibbsOptions briefly{.burn_in = 5, .sweeps = 20, .chains = 2, .seed = options_.seed};
    std::array<double, kLearners.size()> losses{};
    std::size_t held_out = 0;
    for (std::uint64_t fold = 0; fold < kFolds && held_out < kEnoughHeldOut; ++fold) {
      std::vector<std::pair<std::uint32_t, std::uint32_t>> hidden;
      for (std::uint32_t node = cells.nodes.begin; node < cells.nodes.end; ++node) {
        if (cells.code(node) >= Cells::kUnseen || mix_bits(view_.key(node) + options_.seed) % kFolds != fold) continue;
        hidden.emplace_back(node, std::exchange(cells.code(node), Cells::kUnknown));
      }
      const Examples examples = gather_examples(view_, target_, features_, kMostTrialExamples);
      for (std::size_t at = 0; at < kLearners.size(); ++at) {
        const Conditional model = learn(kLearners[at], examples);
        const Marginals marginals = sample_marginals(view_, {&model, 1}, 0, briefly);
        for (const auto& [node, truth] : hidden)
          losses[at] -= std::log(std::max(marginals.of(node)[truth], kLeastProbability));
      }
      for (const auto& [node, truth] : hidden) cells.code(node) = truth;
      held_out += hidden.size();
    }
    std::vector<std::string> results;
    for (std::size_t at = 0; at < kLearners.size(); ++at) {
      results.push_back(
          fmt::format("{} {:.3f}", learner_name(kLearners[at]), losses[at] / static_cast<double>(held_out)));
    }
    note(fmt::format("log loss on {}: {}", counted(held_out, "held-out row"), join(results, ", ")));
    return kLearners[static_cast<std::size_t>(std::ranges::min_element(losses) - losses.begin())];
  }

  void describe(const Conditional& model, std::size_t examples) const {
    std::string text =
        fmt::format("{} on {}, from {} in {}", learner_name(model.learner), counted(model.features.size(), "feature"),
                    counted(examples, "row"), counted(model.bias.size(), "class", "classes"));
    if (model.learner == Learner::logistic) text += fmt::format("; cost {}", cost_);
    if (model.learner == Learner::rpt) text += "; " + counted(model.terms[0].splits.size(), "split");
    if (model.learner == Learner::rbc2) {
      const std::vector<std::string> pairs = pair_names(model, view_.schema);
      text += pairs.empty() ? "; no pair gains" : "; pairs " + list_names(pairs);
      const auto singles = std::ranges::count(features_, false, &Feature::overlaps);
      if (std::cmp_greater(singles, kMostPairCandidates)) {
        text += fmt::format("; only the {} features that predict best were tried in pairs", kMostPairCandidates);
      }
    }
    note(text);
    std::vector<std::string> cuts;
    for (const double cut : view_.schema.attributes[target_].values.cuts) cuts.push_back(fmt::format("{}", cut));
    if (!cuts.empty()) note("its bins but the last end at " + join(cuts, ", "));
  }

  void note(const std::string& text) const {
    if (execution_.on_note) execution_.on_note(quote(view_.schema.attributes[target_].name) + ": " + text);
  }

  View& view_;
  std::uint32_t target_;
  std::vector<Feature> features_;
  const NetworkOptions& options_;
  const Execution& execution_;
  double cost_ = 1;
};

void check_options(const NetworkOptions& options) {
  const auto require = [](bool holds, const char* cause, const char* remedy) {
    if (!holds) throw InputError({.cause = cause, .remedy = remedy});
  };
  require(options.bins != 1 && options.attribute_bins >= 2, "there must be two or more bins", "give a higher number");
  require(options.bins == 0 || !options.targets.empty(), "--bins is for the class", "name that with --class");
  require(options.worlds != 0, "there must be at least one world", "give a higher number");
}

void note_schema(const Schema& schema, const Execution& execution) {
  if (!execution.on_note) return;
  for (const Attribute& attribute : schema.attributes) {
    if (attribute.kind != Attribute::Kind::flags) continue;
    execution.on_note(fmt::format("{} that are mostly 0 make the set {}", counted(attribute.size(), "column"),
                                  quote(attribute.name)));
  }
  for (const std::uint32_t target : schema.targets) {
    std::map<std::string, std::string_view> spellings;
    for (const std::string& name : schema.attributes[target].values.names) {
      const auto [first, is_new] = spellings.try_emplace(fold_case(name), name);
      if (is_new) continue;
      execution.on_note(fmt::format("warning: {} and {} are two classes of {}; if they are one, spell them alike",
                                    quote(first->second), quote(name), quote(schema.attributes[target].name)));
      break;
    }
  }
}

}  // namespace

NetworkModel train_network(const Contents& contents, const NetworkOptions& options, const Execution& execution) {
  check_options(options);
  std::vector<Asked> asked;
  std::vector<std::string> named;
  for (const std::string& text : options.neighbours) {
    asked.push_back(parse_neighbours(text));
    named.push_back(asked.back().attribute);
  }
  NetworkModel model{.schema = make_schema(contents, options, named), .worlds = options.worlds, .seed = options.seed};
  note_schema(model.schema, execution);

  View view{contents, model.schema, encode(contents, model.schema), {contents, model.worlds, model.seed, execution}};
  const auto count = static_cast<double>(model.schema.targets.size());
  for (const std::uint32_t target : model.schema.targets) {
    std::vector<Feature> features =
        choose_features(contents, model.schema, target, asked, view.neighbourhoods, execution);
    const auto done = static_cast<double>(model.conditionals.size());
    model.conditionals.push_back(TargetTrainer(view, target, std::move(features), options, execution)
                                     .train(part_of(execution.on_progress, done / count, (done + 1) / count)));
  }
  return model;
}

}  // namespace probpath::relational
