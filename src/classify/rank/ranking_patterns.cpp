// A word that joins an example's ends, and reaches n nodes from one of them, would name the other with chance 1 / n.
// Words are taken greedily, by what they add to the chance that some word taken names each end.
#include <algorithm>
#include <map>
#include <numeric>
#include <string>
#include <utility>

#include "classify/discovery/path_census.hpp"
#include "classify/rank/reach.hpp"
#include "classify/rank/train_ranking.hpp"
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

using Entry = std::pair<const Word, std::vector<Sighting>>;

// A word, for one class.
struct Contender {
  const Entry* entry = nullptr;
  std::size_t support = 0;
  std::vector<std::uint32_t> rows;  // The examples that it joins.
  std::vector<float> chances;       // Two for each of them.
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

// For each class. They have no rows yet.
std::vector<std::vector<Contender>> commonest_words(const PathCensus& census, std::span<const Example> examples,
                                                    std::size_t classes) {
  std::vector<std::vector<Contender>> contenders(classes);
  const auto keep_commonest = [](std::vector<Contender>& list) {
    std::ranges::stable_sort(list, std::greater{}, &Contender::support);
    list.resize(std::min(list.size(), kWordsTried));
  };
  std::vector<std::size_t> supports(classes);
  std::vector<std::uint32_t> met(classes + 1);
  for (const Entry& entry : census.sightings()) {
    std::size_t count = 0;
    for (const Sighting& sighting : entry.second) {
      const std::uint32_t own = examples[sighting.row].link.class_index;
      met[count] = own;
      count += supports[own]++ == 0 ? 1 : 0;
    }
    for (const std::uint32_t own : std::span(met).first(count)) {
      const std::size_t support = std::exchange(supports[own], 0);
      if (support >= kLeastSupport) contenders[own].push_back({&entry, support});
      if (contenders[own].size() == 16 * kWordsTried) keep_commonest(contenders[own]);
    }
  }
  parallel_for(classes, 1, [&](std::size_t own, std::size_t) { keep_commonest(contenders[own]); });
  return contenders;
}

// One class's interest in a word.
struct Claim {
  std::uint32_t class_index;
  Contender* contender;
  std::uint64_t steps_left;
  bool has_steps = true;
};

// Finds the rows and chances of one word for all the classes that try it, so that they share its routes. Once a class's
// steps run out, its other examples get the mean chances of those that were swept.
void measure(const Pattern& pattern, std::span<Claim> claims, const Layout& layout, std::span<const HeldOutPart> parts,
             std::span<const Example> examples, Reach& reach) {
  std::vector<Claim*> by_class(parts[0].examples.size());
  for (Claim& claim : claims) {
    by_class[claim.class_index] = &claim;
    claim.contender->rows.reserve(claim.contender->support);
    claim.contender->chances.reserve(2 * claim.contender->support);
  }
  RouteMaker maker(pattern);
  std::vector<Route> routes;
  std::size_t routed_part = parts.size();
  for (const Sighting& sighting : claims[0].contender->entry->second) {
    const auto& [part, link] = examples[sighting.row];
    Claim* const claim = by_class[link.class_index];
    if (claim == nullptr) continue;
    claim->contender->rows.push_back(sighting.row);
    if (!claim->has_steps) continue;
    if (std::exchange(routed_part, part) != part) {
      routes.clear();
      for (const End sought : {End::target, End::source})
        routes.push_back(maker.make(parts[part].graph, layout, sought));
    }
    const std::uint64_t start = reach.steps();
    claim->contender->chances.push_back(1 / static_cast<float>(reach.sweep(routes[0], link.source).size()));
    claim->contender->chances.push_back(1 / static_cast<float>(reach.sweep(routes[1], link.target).size()));
    claim->has_steps = reach.steps() - start <= claim->steps_left;
    claim->steps_left -= std::min(claim->steps_left, reach.steps() - start);
  }
  for (const Claim& claim : claims) {
    std::vector<float>& chances = claim.contender->chances;
    const double mean = std::accumulate(chances.begin(), chances.end(), 0.0) / static_cast<double>(chances.size());
    chances.resize(2 * claim.contender->support, static_cast<float>(mean));
  }
}

// A gain never rises, so only the leader's is worked out anew.
std::vector<Word> choose(std::span<const Contender> contenders, std::size_t example_count, std::size_t most) {
  constexpr double kDropped = -1;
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
  std::vector<double> gains(contenders.size());
  std::ranges::transform(contenders, gains.begin(), gain);
  std::vector<Word> chosen;
  while (chosen.size() < most && !gains.empty()) {
    const auto highest = std::ranges::max_element(gains);
    if (*highest < (chosen.empty() ? 0 : kLeastGain)) break;
    const Contender& best = contenders[highest - gains.begin()];
    if (const double fresh = gain(best); fresh < std::exchange(*highest, fresh)) continue;
    for (std::size_t index = 0; index < best.chances.size(); ++index) {
      missed[place(best, index)] *= 1.0 - best.chances[index];
    }
    chosen.push_back(best.entry->first);
    // Where links go both ways, many words have the same paths.
    for (std::size_t other = 0; other < gains.size(); ++other) {
      if (contenders[other].rows == best.rows && contenders[other].chances == best.chances) gains[other] = kDropped;
    }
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
  census.add_parts(std::vector<std::span<const Pair>>(pairs.begin(), pairs.end()), thread_count(),
                   [&](std::size_t part) { return parts[part].graph; });

  const std::size_t classes = recipe.classes.size();
  std::vector<std::vector<Contender>> contenders = commonest_words(census, examples, classes);
  std::map<Word, std::vector<Claim>> by_word;
  for (std::uint32_t own = 0; own < classes; ++own) {
    for (Contender& contender : contenders[own]) {
      by_word[contender.entry->first].push_back({own, &contender, steps / contenders[own].size()});
    }
  }
  std::vector<std::pair<Word, std::vector<Claim>>> words(by_word.begin(), by_word.end());
  std::vector<Reach> reaches(thread_count());
  parallel_workers(thread_count(), words.size(), [&](unsigned worker, std::size_t index) {
    auto& [word, claims] = words[index];
    measure(spell(word, census.labels()), claims, recipe.layout, parts, examples, reaches[worker]);
  });

  const std::size_t most = std::clamp<std::size_t>(kMostInAll / classes, 1, kMostPerClass);
  std::vector<std::vector<Pattern>> patterns(classes);
  parallel_for(classes, 1, [&](std::size_t own, std::size_t) {
    for (const Word& word : choose(contenders[own], census.rows(), most)) {
      patterns[own].push_back(spell(word, census.labels()));
    }
    // What those who link like the source link to: the one guess that suits any graph.
    if (patterns[own].empty()) {
      const Hop hop = hop_of(0, false);
      patterns[own].push_back(spell({hop, hop_of(0, true), hop}, {&recipe.classes.names[own], 1}));
    }
  });
  return patterns;
}

}  // namespace probpath
