// Words are generalised in two ways, which both keep the features few. A class's label may become `$class`, and words
// that speak for the same class about as strongly make a union. Proposals are then taken greedily, each judged by what
// it adds to those before it, and kept only if they lower the log loss of rows that had no part in making them.
#include "classify/discovery.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <queue>
#include <string>
#include <utility>

#include "classify/link_features.hpp"
#include "pattern/syntax.hpp"

namespace probpath {
namespace {

// Gains are in nats. Chance alone gives a word this much about once in 200 tries.
constexpr double kLeastGain = 4;
// A word that gains this much can afford a weight of its own.
constexpr double kGainToStandAlone = 40;
// The weights of the words of one union lie in a band this wide.
constexpr double kBandWidth = 1.5;
constexpr double kLeastHeldOutGain = 2;
constexpr double kLeastHeldOutShare = 0.0005;  // Of the whole held-out loss.
// These bound the time of every later search, and of this one.
constexpr std::size_t kMaxWords = 200;
constexpr std::size_t kMaxWordsTried = 2000;
constexpr std::size_t kMaxClassPatternsTried = 40;

struct Proposal {
  std::string text;
  std::vector<Hint> hints;
  std::size_t features = 1;
  std::size_t words = 1;
};

// Offers `take` the best of `count` things again and again, until it returns false or none is worth `least`. Taking one
// seldom raises the worth of another, so only the leader is appraised anew.
void take_greedily(std::size_t count, const std::function<double(std::size_t)>& appraise, double least,
                   const std::function<bool(std::size_t)>& take) {
  std::priority_queue<std::pair<double, std::size_t>> queue;
  for (std::size_t index = 0; index < count; ++index) queue.emplace(appraise(index), index);
  while (!queue.empty() && queue.top().first >= least) {
    const std::size_t leader = queue.top().second;
    queue.pop();
    const double worth = appraise(leader);
    if (worth < least) continue;
    if (!queue.empty() && worth < queue.top().first) {
      queue.emplace(worth, leader);
    } else if (!take(leader)) {
      return;
    }
  }
}

template <class T>
void keep_best(std::vector<T>& items, std::size_t count) {
  std::erase_if(items, [](const T& item) { return item.lean.gain() < kLeastGain / 2; });
  std::ranges::stable_sort(items, std::greater{}, [](const T& item) { return item.lean.gain(); });
  items.resize(std::min(items.size(), count));
}

float path_probability(float evidence) { return -std::expm1(-evidence); }

class Proposer {
 public:
  Proposer(const Recipe& recipe, const PathCensus& census, const Forecast& forecast)
      : recipe_(recipe),
        census_(census),
        forecast_(forecast),
        class_label_(static_cast<std::uint32_t>(census.labels().size())) {
    for (const std::string& label : census.labels()) {
      const std::vector<std::string>& names = recipe.classes.names;
      class_of_label_.push_back(static_cast<std::uint32_t>(std::ranges::find(names, label) - names.begin()));
    }
  }

  void add_class_patterns(std::vector<Proposal>& proposals) const {
    std::vector<Family> families = find_families();
    keep_best(families, kMaxClassPatternsTried);
    for (const Family& family : families) {
      Proposal proposal{
          .text = spell(family.general), .features = recipe_.classes.size() + 1, .words = family.members.size()};
      for (const auto& [word, own] : family.members) {
        for (const auto [row, evidence] : census_.sightings().at(word)) {
          proposal.hints.push_back({row, own, class_hint(evidence, own)});
        }
      }
      std::ranges::sort(proposal.hints, {}, [](const Hint& hint) { return std::pair(hint.row, hint.class_index); });
      proposals.push_back(std::move(proposal));
    }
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
      return ++taken < kMaxWords;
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
    Lean lean;
  };

  // A word with `$class` in it, and the words that it stands for, each with its class.
  struct Family {
    Word general{};
    std::vector<std::pair<Word, std::uint32_t>> members;
    Lean lean;
  };

  // The user's graph may hold the links too. Such an edge would seem to tell all, but no search for features sees it.
  bool is_hidden(const Word& word) const {
    return word[1] == 0 && !is_backward(word[0]) && class_of_label_[label_of(word[0])] != recipe_.classes.size();
  }

  // The class's own feature, less a term that all classes share.
  float class_hint(float evidence, std::uint32_t own) const {
    const double capped = std::min<double>(evidence, -std::log(1 - kMostCertain));
    return static_cast<float>(std::log1p(capped / (recipe_.priors[own] * kPathSmoothing)));
  }

  std::vector<Rule> find_rules() const {
    std::vector<Rule> rules;
    for (const auto& [word, sightings] : census_.sightings()) {
      if (is_hidden(word)) continue;
      std::vector<Lean> leans(recipe_.classes.size());
      for (const auto [row, evidence] : sightings) {
        const float value = path_probability(evidence);
        for (std::uint32_t own = 0; own < leans.size(); ++own) forecast_.add_lean({row, own, value}, leans[own]);
      }
      const auto best = std::ranges::max_element(leans, {}, &Lean::gain);
      rules.push_back({word, static_cast<std::uint32_t>(best - leans.begin()), *best});
    }
    keep_best(rules, kMaxWordsTried);
    return rules;
  }

  std::vector<Family> find_families() const {
    std::map<Word, Family> by_word;
    for (const auto& [word, sightings] : census_.sightings()) {
      if (is_hidden(word)) continue;
      for (std::size_t place = 0; place < word.size() && word[place] != 0; ++place) {
        const std::uint32_t label = label_of(word[place]);
        const std::uint32_t own = class_of_label_[label];
        if (own == recipe_.classes.size()) continue;
        Lean lean;
        for (const auto [row, evidence] : sightings) forecast_.add_lean({row, own, class_hint(evidence, own)}, lean);
        for (const Word& general : generalisations(word, place)) {
          Family& family = by_word[general];
          family.general = general;
          family.members.emplace_back(word, own);
          family.lean = {family.lean.slope + lean.slope, family.lean.curvature + lean.curvature};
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
    std::vector<Sighting> all;
    for (const Rule& rule : rules) {
      const std::vector<Sighting>& more = census_.sightings().at(rule.word);
      const auto middle = all.insert(all.end(), more.begin(), more.end());
      std::ranges::inplace_merge(all, middle, {}, &Sighting::row);
    }
    std::vector<Hint> hints;
    for (const auto [row, evidence] : all) {
      if (hints.empty() || hints.back().row != row) hints.push_back({row, rules[0].class_index});
      hints.back().value += evidence;
    }
    for (Hint& hint : hints) hint.value = path_probability(hint.value);
    return hints;
  }

  std::string spell(const Word& word) const {
    std::string text;
    for (const Hop hop : word) {
      if (hop == 0) break;
      text += text.empty() ? "" : " ";
      text += is_backward(hop) ? "^" : "";
      text += label_of(hop) == class_label_ ? "$class" : spell_label(census_.labels()[label_of(hop)]);
    }
    return text;
  }

  const Recipe& recipe_;
  const PathCensus& census_;
  const Forecast& forecast_;
  std::uint32_t class_label_;                  // Stands for `$class` in a word.
  std::vector<std::uint32_t> class_of_label_;  // The number of classes for a label that is none.
};

}  // namespace

std::vector<Pattern> discover_patterns(const Recipe& recipe, const PathCensus& census, const Forecast& forecast,
                                       std::size_t max_features) {
  std::vector<Proposal> proposals;
  const Proposer proposer(recipe, census, forecast);
  proposer.add_class_patterns(proposals);
  proposer.add_unions(proposals);
  std::erase_if(proposals, [&](const Proposal& proposal) {
    return std::ranges::count(recipe.patterns, proposal.text, &Pattern::text) != 0;
  });

  const double enough = std::max(kLeastHeldOutGain, kLeastHeldOutShare * forecast.held_out_loss());
  Forecast so_far = forecast;
  std::vector<Pattern> found;
  std::size_t features = 0;
  std::size_t words = 0;
  const auto price = [&](std::size_t index) { return std::sqrt(static_cast<double>(proposals[index].features)); };
  const auto appraise = [&](std::size_t index) { return so_far.try_out(proposals[index].hints).gain / price(index); };
  const auto take = [&](std::size_t index) {
    const Proposal& proposal = proposals[index];
    if (features + proposal.features > max_features || words + proposal.words > kMaxWords) return true;
    const Trial trial = so_far.try_out(proposal.hints);
    if (trial.held_out_gain < enough * price(index)) return true;
    so_far.apply(proposal.hints, trial.weight);
    found.emplace_back(proposal.text);
    features += proposal.features;
    words += proposal.words;
    return true;
  };
  take_greedily(proposals.size(), appraise, kLeastGain, take);
  return found;
}

}  // namespace probpath
