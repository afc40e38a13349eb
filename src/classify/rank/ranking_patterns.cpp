// If a word joins an example's ends, and reaches n nodes from one end, it guesses the other with chance 1 / n. Words
// are chosen greedily, by how much they raise the chance that some chosen word guesses each end.
#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "classify/discovery/path_census.hpp"
#include "classify/rank/held_out_parts.hpp"
#include "classify/rank/reach.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::size_t kLeastSupport = 2;
constexpr std::size_t kWordsTried = 400;  // For each class: those that join the most examples.
constexpr std::size_t kMostPerClass = 48;
constexpr std::size_t kMostInAll = 2400;
constexpr double kLeastGain = 0.1;

struct Example {
  std::size_t part;
  Observation link;
};

using Entry = std::pair<const Word, std::vector<Occurrence>>;

// A word, for one class.
struct WordCandidate {
  const Entry* entry = nullptr;
  std::size_t support = 0;
  std::vector<std::uint32_t> rows;  // The examples that it joins.
  std::vector<float> chances;       // Two for each of them.
};

Pattern spell(const Word& word, std::span<const std::string> labels) { return Pattern(spell_word(word, labels)); }

// For each class. They have no rows yet.
std::vector<std::vector<WordCandidate>> commonest_words(const PathCensus& census, std::span<const Example> examples,
                                                        std::size_t classes) {
  std::vector<std::vector<WordCandidate>> candidates(classes);
  const auto keep_commonest = [](std::vector<WordCandidate>& list) {
    std::ranges::stable_sort(list, std::greater{}, &WordCandidate::support);
    list.resize(std::min(list.size(), kWordsTried));
  };
  std::vector<std::size_t> supports(classes);
  std::vector<std::uint32_t> met(classes + 1);
  for (const Entry& entry : census.occurrences()) {
    std::size_t count = 0;
    for (const Occurrence& occurrence : entry.second) {
      const std::uint32_t own = examples[occurrence.row].link.class_index;
      met[count] = own;
      count += supports[own]++ == 0 ? 1 : 0;
    }
    for (const std::uint32_t own : std::span(met).first(count)) {
      const std::size_t support = std::exchange(supports[own], 0);
      if (support >= kLeastSupport) candidates[own].push_back({&entry, support});
      if (candidates[own].size() == 16 * kWordsTried) keep_commonest(candidates[own]);
    }
  }
  parallel_for(classes, 1, [&](std::size_t own, std::size_t) { keep_commonest(candidates[own]); });
  return candidates;
}

// A class that tries a word, and the steps that it may still spend on it.
struct ClassBudget {
  std::uint32_t class_index;
  WordCandidate* candidate;
  std::uint64_t steps_left;
  bool has_steps = true;
};

// Finds the rows and chances of one word for all the classes that try it, so that they share its routes. Once a class's
// steps run out, its other examples get the mean chances of those that were swept.
void measure(const Pattern& pattern, std::span<ClassBudget> budgets, const Layout& layout,
             std::span<const HeldOutPart> parts, std::span<const Example> examples, Reach& reach) {
  std::vector<ClassBudget*> by_class(parts[0].examples.size());
  for (ClassBudget& budget : budgets) {
    by_class[budget.class_index] = &budget;
    budget.candidate->rows.reserve(budget.candidate->support);
    budget.candidate->chances.reserve(2 * budget.candidate->support);
  }
  RouteMaker maker(pattern);
  std::vector<Route> routes;
  std::size_t routed_part = parts.size();
  for (const Occurrence& occurrence : budgets[0].candidate->entry->second) {
    const auto& [part, link] = examples[occurrence.row];
    ClassBudget* const budget = by_class[link.class_index];
    if (budget == nullptr) continue;
    budget->candidate->rows.push_back(occurrence.row);
    if (!budget->has_steps) continue;
    if (std::exchange(routed_part, part) != part) {
      routes.clear();
      for (const End sought : {End::target, End::source})
        routes.push_back(maker.make(parts[part].graph, layout, sought));
    }
    const std::uint64_t start = reach.steps();
    budget->candidate->chances.push_back(1 / static_cast<float>(reach.sweep(routes[0], link.source).size()));
    budget->candidate->chances.push_back(1 / static_cast<float>(reach.sweep(routes[1], link.target).size()));
    budget->has_steps = reach.steps() - start <= budget->steps_left;
    budget->steps_left -= std::min(budget->steps_left, reach.steps() - start);
  }
  for (const ClassBudget& budget : budgets) {
    std::vector<float>& chances = budget.candidate->chances;
    const double mean = std::accumulate(chances.begin(), chances.end(), 0.0) / static_cast<double>(chances.size());
    chances.resize(2 * budget.candidate->support, static_cast<float>(mean));
  }
}

// Lazy greedy selection: a gain never rises, so only the leader's is computed again.
std::vector<Word> choose(std::span<const WordCandidate> candidates, std::size_t example_count, std::size_t most) {
  constexpr double kDropped = -1;
  std::vector<double> missed(2 * example_count, 1);
  const auto place = [](const WordCandidate& candidate, std::size_t index) {
    return 2 * std::size_t{candidate.rows[index / 2]} + index % 2;
  };
  const auto gain = [&](const WordCandidate& candidate) {
    double sum = 0;
    for (std::size_t index = 0; index < candidate.chances.size(); ++index) {
      sum += missed[place(candidate, index)] * candidate.chances[index];
    }
    return sum;
  };
  std::vector<double> gains(candidates.size());
  std::ranges::transform(candidates, gains.begin(), gain);
  std::vector<Word> chosen;
  while (chosen.size() < most && !gains.empty()) {
    const auto highest = std::ranges::max_element(gains);
    if (*highest < (chosen.empty() ? 0 : kLeastGain)) break;
    const WordCandidate& best = candidates[highest - gains.begin()];
    if (const double fresh = gain(best); fresh < std::exchange(*highest, fresh)) continue;
    for (std::size_t index = 0; index < best.chances.size(); ++index) {
      missed[place(best, index)] *= 1.0 - best.chances[index];
    }
    chosen.push_back(best.entry->first);
    // Where links go both ways, many words have the same paths.
    for (std::size_t other = 0; other < gains.size(); ++other) {
      if (candidates[other].rows == best.rows && candidates[other].chances == best.chances) gains[other] = kDropped;
    }
  }
  return chosen;
}

}  // namespace

std::vector<std::vector<Pattern>> find_ranking_patterns(const FeatureSpec& spec, std::span<const HeldOutPart> parts,
                                                        std::uint64_t steps) {
  std::vector<Example> examples;
  std::vector<std::vector<Pair>> pairs(parts.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    // The classes take turns, so that all have been seen when the census runs out of steps.
    for (std::size_t turn = 0, before = SIZE_MAX; before != examples.size(); ++turn) {
      before = examples.size();
      for (const std::vector<Observation>& links : parts[part].examples) {
        if (turn >= links.size()) continue;
        examples.push_back({part, links[turn]});
        pairs[part].push_back(links[turn].pair());
      }
    }
  }
  PathCensus census(steps, examples.size());
  census.add_parts(std::vector<std::span<const Pair>>(pairs.begin(), pairs.end()), thread_count(),
                   [&](std::size_t part) { return parts[part].graph; });

  const std::size_t classes = spec.classes.size();
  std::vector<std::vector<WordCandidate>> candidates = commonest_words(census, examples, classes);
  std::map<Word, std::vector<ClassBudget>> by_word;
  for (std::uint32_t own = 0; own < classes; ++own) {
    for (WordCandidate& candidate : candidates[own]) {
      by_word[candidate.entry->first].push_back({own, &candidate, steps / candidates[own].size()});
    }
  }
  std::vector<std::pair<Word, std::vector<ClassBudget>>> words(by_word.begin(), by_word.end());
  std::vector<Reach> reaches(thread_count());
  parallel_workers(thread_count(), words.size(), [&](unsigned worker, std::size_t index) {
    auto& [word, budgets] = words[index];
    measure(spell(word, census.labels()), budgets, spec.layout, parts, examples, reaches[worker]);
  });

  const std::size_t most = std::clamp<std::size_t>(kMostInAll / classes, 1, kMostPerClass);
  std::vector<std::vector<Pattern>> patterns(classes);
  parallel_for(classes, 1, [&](std::size_t own, std::size_t) {
    for (const Word& word : choose(candidates[own], census.rows(), most)) {
      patterns[own].push_back(spell(word, census.labels()));
    }
    // Fall back on collaborative filtering, which suits any graph: the targets of sources that share a target with this
    // one.
    if (patterns[own].empty()) {
      const Hop hop = hop_of(0, false);
      patterns[own].push_back(spell({hop, hop_of(0, true), hop}, {&spec.classes.names[own], 1}));
    }
  });
  return patterns;
}

}  // namespace probpath
