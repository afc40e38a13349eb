#include "classify/cross_fitting.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "classify/batch_progress.hpp"
#include "classify/link_features.hpp"
#include "classify/link_graph.hpp"

namespace probpath {

std::size_t part_number(Pair pair) {
  const std::array ends = {pair.source, pair.target};
  return XXH3_64bits(ends.data(), sizeof(ends)) % kParts;
}

std::vector<Observation> sort_by_part(std::vector<Observation> examples) {
  std::array<std::vector<Observation>, kParts> parts;
  for (const Observation& example : examples) parts[part_number(example.pair())].push_back(example);
  examples.clear();
  for (const auto& part : parts) examples.insert(examples.end(), part.begin(), part.end());
  return examples;
}

std::vector<Observation> links_outside(std::span<const Observation> links, std::size_t part) {
  std::vector<Observation> others;
  for (const Observation& link : links) {
    if (part_number(link.pair()) != part) others.push_back(link);
  }
  return others;
}

FeatureMatrix cross_fit(const Groundwork& ground, const Recipe& recipe, std::span<const Observation> examples,
                        const Execution& execution, PathCensus* census) {
  FeatureMatrix features(examples.size(), feature_count(recipe));
  for (std::size_t first_row = 0; first_row < examples.size();) {
    const std::size_t part = part_number(examples[first_row].pair());
    std::vector<Pair> pairs;
    for (const Observation& example : examples.subspan(first_row)) {
      if (!recipe.raw && part_number(example.pair()) != part) break;
      pairs.push_back(example.pair());
    }
    const std::vector<Observation> others = recipe.raw ? ground.links : links_outside(ground.links, part);
    const Graph graph =
        make_link_graph(ground.base, others, recipe.classes, ground.similarities, recipe.link_probability);
    if (census != nullptr) census->add(graph, pairs);

    BatchProgress progress(execution, examples.size());
    LinkFeatures describer(recipe, graph, others, progress.execution());
    const std::size_t batch = describer.batch_size(0);
    for (std::size_t done = 0; done < pairs.size(); done += batch) {
      const auto some = std::span(pairs).subspan(done, std::min(batch, pairs.size() - done));
      progress.start(first_row + done, some.size());
      describer.fill(some, features, first_row + done);
    }
    first_row += pairs.size();
  }
  return features;
}

}  // namespace probpath
