#include "classify/cross_fitting.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <utility>

#include "classify/link_features.hpp"
#include "classify/link_graph.hpp"

namespace probpath {
namespace {

std::uint64_t hash_of(Pair pair) {
  const std::array ends = {pair.source, pair.target};
  return XXH3_64bits(ends.data(), sizeof(ends));
}

}  // namespace

std::size_t part_number(Pair pair) { return hash_of(pair) % kParts; }

std::vector<Observation> sort_by_part(std::vector<Observation> examples) {
  std::array<std::vector<std::pair<std::uint64_t, Observation>>, kParts> parts;
  for (const Observation& example : examples)
    parts[part_number(example.pair())].emplace_back(hash_of(example.pair()), example);
  examples.clear();
  for (auto& part : parts) {
    std::sort(part.begin(), part.end());
    for (const auto& [hash, example] : part) examples.push_back(example);
  }
  return examples;
}

std::vector<Observation> links_outside(std::span<const Observation> links, std::size_t part) {
  std::vector<Observation> others;
  for (const Observation& link : links) {
    if (part_number(link.pair()) != part) others.push_back(link);
  }
  return others;
}

void describe_in_batches(const Recipe& recipe, const Graph& graph, std::span<const Observation> links,
                         std::span<const Pair> pairs, BatchProgress& progress, FeatureMatrix& features,
                         std::size_t first_row) {
  LinkFeatures describer(recipe, graph, links, progress.execution());
  const std::size_t batch = describer.batch_size(0);
  for (std::size_t done = 0; done < pairs.size(); done += batch) {
    const auto some = pairs.subspan(done, std::min(batch, pairs.size() - done));
    progress.start(first_row + done, some.size());
    describer.fill(some, features, first_row + done);
  }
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
    describe_in_batches(recipe, graph, others, pairs, progress, features, first_row);
    first_row += pairs.size();
  }
  return features;
}

}  // namespace probpath
