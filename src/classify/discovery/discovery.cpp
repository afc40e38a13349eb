// Words are generalised in two ways, which both keep the features few. A class's label may become `$class`, and words
// that speak for the same class about as strongly make a union. Proposals are then taken greedily, each judged by what
// it adds to those before it, and kept only if they lower the log loss of rows that had no part in making them.
#include "classify/discovery/discovery.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <queue>
#include <string>
#include <utility>

#include "classify/features/link_features.hpp"
#include "graph/radix_sort.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// Gains are in nats. Chance alone gives a word this much about once in 200 tries.
constexpr double kLeastGain = 4;
// A word that gains this much becomes a pattern by itself, and joins no union.
constexpr double kGainToStandAlone = 40;
// The weights of the words of one union lie in a band this wide.
constexpr double kBandWidth = 1.5;
constexpr double kLeastHeldOutGain = 2;
constexpr double kLeastHeldOutShare = 0.0005;  // Of the whole held-out loss.
// These bound the time of discovery, and of every search for the patterns that it finds.
constexpr std::size_t kMaxWords = 200;
constexpr std::size_t kMaxWordsTried = 2000;
constexpr std::size_t kMaxClassPatternsTried = 40;

struct Proposal {
  std::string text;
  std::vector<Hint> hints;
  std::size_t features = 1;
  std::size_t words = 1;
};

enum class Verdict : std::uint8_t { refused, taken, last };

// Lazy greedy selection: passes the best remaining item to `take`, until that says `last` or no item scores `least`.
// Taking an item seldom raises the score of another, so only the leader is scored again.
void take_greedily(std::size_t count, const std::function<double(std::size_t)>& score_of, double least,
                   const std::function<Verdict(std::size_t)>& take) {
  std::priority_queue<std::pair<double, std::size_t>> queue;
  std::vector<double> scores(count);
  parallel_for(count, 1, [&](std::size_t index, std::size_t) { scores[index] = score_of(index); });
  for (std::size_t index = 0; index < count; ++index) queue.emplace(scores[index], index);
  bool taken = false;
  while (!queue.empty() && queue.top().first >= least) {
    const std::size_t leader = queue.top().second;
    queue.pop();
    const double score = taken ? score_of(leader) : scores[leader];
    if (score < least) continue;
    if (!queue.empty() && score < queue.top().first) {
      queue.emplace(score, leader);
      continue;
    }
    const Verdict verdict = take(leader);
    if (verdict == Verdict::last) return;
    taken |= verdict == Verdict::taken;
  }
}

template <class T>
void keep_best(std::vector<T>& items, std::size_t count) {
  std::erase_if(items, [](const T& item) { return item.derivatives.gain() < kLeastGain / 2; });
  std::ranges::stable_sort(items, std::greater{}, [](const T& item) { return item.derivatives.gain(); });
  items.resize(std::min(items.size(), count));
}

float path_probability(float evidence) { return 1 - std::exp(-evidence); }

class Proposer {
 public:
  Proposer(const FeatureSpec& spec, const PathCensus& census, const Forecast& forecast)
      : spec_(spec),
        census_(census),
        forecast_(forecast),
        class_label_(static_cast<std::uint32_t>(census.labels().size())) {
    for (const std::string& label : census.labels()) {
      const std::vector<std::string>& names = spec.classes.names;
      class_of_label_.push_back(static_cast<std::uint32_t>(std::ranges::find(names, label) - names.begin()));
    }
    std::vector<const std::pair<const Word, std::vector<Occurrence>>*> entries;
    for (const auto& entry : census.occurrences()) {
      if (!is_hidden(entry.first)) entries.push_back(&entry);
    }
    surveys_.resize(entries.size());
    parallel_workers(thread_count(), entries.size(), [&](unsigned, std::size_t index) {
      surveys_[index] = survey(entries[index]->first, entries[index]->second);
    });
  }

  void add_class_patterns(std::vector<Proposal>& proposals) const {
    std::vector<Family> families = find_families();
    keep_best(families, kMaxClassPatternsTried);
    const std::size_t first = proposals.size();
    proposals.resize(first + families.size());
    parallel_for(families.size(), 1, [&](std::size_t index, std::size_t) {
      const Family& family = families[index];
      proposals[first + index] = {.text = spell(family.general),
                                  .hints = family_hints(family),
                                  .features = spec_.classes.size() + 1,
                                  .words = family.members.size()};
    });
  }

  void add_unions(std::vector<Proposal>& proposals) const {
    const std::vector<Rule> rules = find_rules();
    const auto hints_of = [&](std::size_t index) { return union_hints({&rules[index], 1}); };
    std::map<std::pair<std::uint32_t, double>, std::vector<Rule>> bands;
    Forecast so_far = forecast_;
    std::size_t taken = 0;
    const auto take = [&](std::size_t index) {
      const std::vector<Hint> hints = hints_of(index);
      const Trial trial = so_far.try_out(hints);
      so_far.apply(hints, trial.weight);
      if (trial.gain >= kGainToStandAlone) {
        proposals.push_back({spell(rules[index].word), hints});
      } else {
        const double band = std::floor(forecast_.try_out(hints).weight / kBandWidth);
        bands[{rules[index].class_index, band}].push_back(rules[index]);
      }
      return ++taken < kMaxWords ? Verdict::taken : Verdict::last;
    };
    take_greedily(
        rules.size(), [&](std::size_t index) { return so_far.try_out(hints_of(index)).gain; }, kLeastGain, take);
    for (const auto& [key, members] : bands) {
      std::string text;
      for (const Rule& rule : members) text += (text.empty() ? "" : " | ") + spell(rule.word);
      proposals.push_back({.text = text, .hints = union_hints(members), .words = members.size()});
    }
  }

 private:
  // A word, and the class that it says most about.
  struct Rule {
    Word word{};
    std::uint32_t class_index = 0;
    Derivatives derivatives;
  };

  struct Survey {
    Rule rule;
    std::array<Derivatives, std::tuple_size_v<Word>>
        as_class{};  // With `$class` at each place that has a class's label.
  };

  // A word with `$class` in it, and the words that it stands for, each with its class.
  struct Family {
    Word general{};
    std::vector<std::pair<Word, std::uint32_t>> members;
    Derivatives derivatives;
  };

  // The user's graph may hold the links too. Such an edge would predict the class perfectly, but features hide it.
  bool is_hidden(const Word& word) const {
    return word[1] == 0 && !is_backward(word[0]) && class_of_label_[label_of(word[0])] != spec_.classes.size();
  }

  // The class's own feature, less a term that all classes share.
  float class_hint(float evidence, std::uint32_t own) const {
    const double capped = std::min<double>(evidence, -std::log(1 - kMostCertain));
    return std::log(static_cast<float>(1 + capped / (spec_.priors[own] * kPathSmoothing)));
  }

  std::vector<Hint> family_hints(const Family& family) const {
    std::vector<Hint> hints;
    for (const auto& [word, own] : family.members) {
      for (const auto [row, evidence] : census_.occurrences().at(word)) {
        hints.push_back({row, own, class_hint(evidence, own)});
      }
    }
    std::vector<Hint> scratch(hints.size());
    radix_sort<Hint>(hints, scratch, [](const Hint& hint) { return std::uint64_t{hint.row}; });
    return hints;
  }

  // The class of the label at a place of a word, if it is one.
  std::optional<std::uint32_t> class_at(const Word& word, std::size_t place) const {
    if (word[place] == 0 || class_of_label_[label_of(word[place])] == spec_.classes.size()) return std::nullopt;
    return class_of_label_[label_of(word[place])];
  }

  Survey survey(const Word& word, std::span<const Occurrence> all) const {
    std::vector<Occurrence> occurrences(all.size());
    std::size_t fitted = 0;
    for (const Occurrence& occurrence : all) {
      occurrences[fitted] = occurrence;
      fitted += forecast_.is_held_out(occurrence.row) ? 0 : 1;
    }
    occurrences.resize(fitted);

    std::vector<Derivatives> by_class(spec_.classes.size());
    for (const auto [row, evidence] : occurrences) {
      const float value = path_probability(evidence);
      for (std::uint32_t own = 0; own < by_class.size(); ++own)
        forecast_.add_derivatives({row, own, value}, by_class[own]);
    }
    const auto best = std::ranges::max_element(by_class, {}, &Derivatives::gain);
    Survey made{.rule = {word, static_cast<std::uint32_t>(best - by_class.begin()), *best}};
    for (std::size_t place = 0; place < word.size(); ++place) {
      const std::optional<std::uint32_t> own = class_at(word, place);
      if (!own) continue;
      Derivatives derivatives;
      for (const auto [row, evidence] : occurrences)
        forecast_.add_derivatives({row, *own, class_hint(evidence, *own)}, derivatives);
      made.as_class[place] = derivatives;
    }
    return made;
  }

  std::vector<Rule> find_rules() const {
    std::vector<Rule> rules(surveys_.size());
    std::ranges::transform(surveys_, rules.begin(), &Survey::rule);
    keep_best(rules, kMaxWordsTried);
    return rules;
  }

  std::vector<Family> find_families() const {
    std::map<Word, Family> by_word;
    for (const auto& [rule, as_class] : surveys_) {
      for (std::size_t place = 0; place < rule.word.size(); ++place) {
        const std::optional<std::uint32_t> own = class_at(rule.word, place);
        if (!own) continue;
        for (const Word& general : generalisations(rule.word, place)) {
          Family& family = by_word[general];
          family.general = general;
          family.members.emplace_back(rule.word, *own);
          family.derivatives += as_class[place];
        }
      }
    }
    std::vector<Family> families;
    for (auto& [general, family] : by_word) {
      if (family.members.size() > 1) families.push_back(std::move(family));
    }
    return families;
  }

  // With `$class` at `place`, and at any of the later places that have the same label.
  std::vector<Word> generalisations(const Word& word, std::size_t place) const {
    std::vector<Word> made = {word};
    made[0][place] = hop_of(class_label_, is_backward(word[place]));
    for (std::size_t later = place + 1; later < word.size() && word[later] != 0; ++later) {
      if (label_of(word[later]) != label_of(word[place])) continue;
      for (std::size_t index = 0, count = made.size(); index < count; ++index) {
        made.push_back(made[index]);
        made.back()[later] = hop_of(class_label_, is_backward(word[later]));
      }
    }
    return made;
  }

  // Takes the words' paths to be independent.
  std::vector<Hint> union_hints(std::span<const Rule> rules) const {
    std::vector<Occurrence> all;
    for (const Rule& rule : rules) {
      const std::vector<Occurrence>& more = census_.occurrences().at(rule.word);
      const auto middle = all.insert(all.end(), more.begin(), more.end());
      std::ranges::inplace_merge(all, middle, {}, &Occurrence::row);
    }
    std::vector<Hint> hints;
    for (const auto [row, evidence] : all) {
      if (hints.empty() || hints.back().row != row) hints.push_back({row, rules[0].class_index});
      hints.back().value += evidence;
    }
    for (Hint& hint : hints) hint.value = path_probability(hint.value);
    return hints;
  }

  std::string spell(const Word& word) const { return spell_word(word, census_.labels()); }

  const FeatureSpec& spec_;
  const PathCensus& census_;
  const Forecast& forecast_;
  std::uint32_t class_label_;                  // Stands for `$class` in a word.
  std::vector<std::uint32_t> class_of_label_;  // The number of classes for a label that is none.
  std::vector<Survey> surveys_;
};

}  // namespace

std::size_t ample_rows(double held_out_loss, std::size_t rows) {
  constexpr double kAmpleLoss = kLeastGain / kLeastHeldOutShare;
  return static_cast<std::size_t>(static_cast<double>(rows) *
                                  (kAmpleLoss / std::clamp(held_out_loss, 1.0, kAmpleLoss)));
}

std::vector<Pattern> discover_patterns(const FeatureSpec& spec, const PathCensus& census, const Forecast& forecast,
                                       std::size_t max_features) {
  std::vector<Proposal> proposals;
  const Proposer proposer(spec, census, forecast);
  proposer.add_class_patterns(proposals);
  proposer.add_unions(proposals);
  std::erase_if(proposals, [&](const Proposal& proposal) {
    return std::ranges::count(spec.patterns, proposal.text, &Pattern::text) != 0;
  });

  const double enough = std::max(kLeastHeldOutGain, kLeastHeldOutShare * forecast.held_out_loss());
  Forecast so_far = forecast;
  std::vector<Pattern> found;
  std::size_t features = 0;
  std::size_t words = 0;
  const auto price = [&](std::size_t index) { return std::sqrt(static_cast<double>(proposals[index].features)); };
  const auto score_of = [&](std::size_t index) { return so_far.try_out(proposals[index].hints).gain / price(index); };
  const auto take = [&](std::size_t index) {
    const Proposal& proposal = proposals[index];
    if (features + proposal.features > max_features || words + proposal.words > kMaxWords) return Verdict::refused;
    const Trial trial = so_far.try_out(proposal.hints);
    if (so_far.held_out_gain(proposal.hints, trial.weight) < enough * price(index)) return Verdict::refused;
    so_far.apply(proposal.hints, trial.weight);
    found.emplace_back(proposal.text);
    features += proposal.features;
    words += proposal.words;
    return Verdict::taken;
  };
  take_greedily(proposals.size(), score_of, kLeastGain, take);
  return found;
}

}  // namespace probpath
