// A word that joins an example's ends, and reaches n nodes from one of them, would name the other with chance 1 / n.
// Words are taken greedily, by what they add to the chance that some word taken names each end.
#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "classify/path_census.hpp"
#include "classify/reach.hpp"
#include "classify/train_ranking.hpp"
#include "pattern/syntax.hpp"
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

struct Contender {
  Pattern pattern;
  std::vector<std::uint32_t> rows;  // The examples that it joins.
  std::vector<double> chances;      // Two for each of them.
};

Pattern spell(const Word& word, std::span<const std::string> labels) {
  std::string text;
  for (const Hop hop : word) {
    if (hop == 0) break;
    if (!text.empty()) text += ' ';
    if (is_backward(hop)) text += '^';
    text += spell_label(labels[label_of(hop)]);
  }
  return Pattern(text);
}

std::vector<Contender> commonest_words(const PathCensus& census, std::span<const Example> examples,
                                       std::uint32_t class_index) {
  std::vector<std::pair<Word, std::vector<std::uint32_t>>> words;
  for (const auto& [word, sightings] : census.sightings()) {
    std::vector<std::uint32_t> rows;
    for (const Sighting& sighting : sightings) {
      if (examples[sighting.row].link.class_index == class_index) rows.push_back(sighting.row);
    }
    if (rows.size() >= kLeastSupport) words.emplace_back(word, std::move(rows));
  }
  std::ranges::stable_sort(words, std::greater{}, [](const auto& entry) { return entry.second.size(); });
  words.resize(std::min(words.size(), kWordsTried));
  std::vector<Contender> contenders;
  contenders.reserve(words.size());
  for (auto& [word, rows] : words) contenders.push_back({spell(word, census.labels()), std::move(rows)});
  return contenders;
}

// Once the steps run out, the other examples get the mean chances of those that were swept.
void measure(Contender& contender, const Layout& layout, std::span<const HeldOutPart> parts,
             std::span<const Example> examples, std::uint64_t steps, Reach& reach) {
  const std::uint64_t start = reach.steps();
  std::size_t next = 0;
  const auto goes_on = [&] { return next < contender.rows.size() && reach.steps() - start <= steps; };
  std::vector<double>& chances = contender.chances;
  while (goes_on()) {
    const std::size_t part = examples[contender.rows[next]].part;
    const Route to_targets(contender.pattern, parts[part].graph, layout, End::target);
    const Route to_sources(contender.pattern, parts[part].graph, layout, End::source);
    for (; goes_on() && examples[contender.rows[next]].part == part; ++next) {
      const Observation& link = examples[contender.rows[next]].link;
      chances.push_back(1 / static_cast<double>(reach.sweep(to_targets, link.source).size()));
      chances.push_back(1 / static_cast<double>(reach.sweep(to_sources, link.target).size()));
    }
  }
  const double mean = std::accumulate(chances.begin(), chances.end(), 0.0) / static_cast<double>(chances.size());
  chances.resize(2 * contender.rows.size(), mean);
}

std::vector<Pattern> choose(std::vector<Contender> contenders, std::size_t example_count, std::size_t most) {
  std::vector<double> missed(2 * example_count, 1);
  const auto place = [](const Contender& contender, std::size_t index) {
    return 2 * std::size_t{contender.rows[index / 2]} + index % 2;
  };
  const auto gain = [&](const Contender& contender) {
    double sum = 0;
    for (std::size_t index = 0; index < contender.chances.size(); ++index) {
      sum += missed[place(contender, index)] * contender.chances[index];
    }
    return sum;
  };
  std::vector<Pattern> chosen;
  while (chosen.size() < most && !contenders.empty()) {
    std::vector<double> gains(contenders.size());
    std::ranges::transform(contenders, gains.begin(), gain);
    const auto highest = std::ranges::max_element(gains);
    if (*highest < kLeastGain && !chosen.empty()) break;
    const auto best = contenders.begin() + (highest - gains.begin());
    for (std::size_t index = 0; index < best->chances.size(); ++index) {
      missed[place(*best, index)] *= 1 - best->chances[index];
    }
    chosen.push_back(best->pattern);
    // Where links go both ways, many words have the same paths.
    const Contender taken = std::move(*best);
    contenders.erase(best);
    std::erase_if(contenders,
                  [&](const Contender& other) { return other.rows == taken.rows && other.chances == taken.chances; });
  }
  return chosen;
}

}  // namespace

std::vector<std::vector<Pattern>> find_ranking_patterns(const Recipe& recipe, std::span<const HeldOutPart> parts,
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
  for (std::size_t part = 0; part < parts.size(); ++part) census.add(parts[part].graph, pairs[part]);

  const std::size_t most = std::clamp<std::size_t>(kMostInAll / recipe.classes.size(), 1, kMostPerClass);
  std::vector<Reach> reaches(thread_count());
  std::vector<std::vector<Pattern>> patterns;
  for (std::uint32_t own = 0; own < recipe.classes.size(); ++own) {
    std::vector<Contender> contenders = commonest_words(census, examples, own);
    parallel_workers(thread_count(), contenders.size(), [&](unsigned worker, std::size_t index) {
      measure(contenders[index], recipe.layout, parts, examples, steps / contenders.size(), reaches[worker]);
    });
    patterns.push_back(choose(std::move(contenders), census.rows(), most));
    // What those who link like the source link to: the one guess that suits any graph.
    if (patterns.back().empty()) {
      const Hop hop = hop_of(0, false);
      patterns.back().push_back(spell({hop, hop_of(0, true), hop}, {&recipe.classes.names[own], 1}));
    }
  }
  return patterns;
}

}  // namespace probpath
