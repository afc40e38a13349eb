#include "classify/features/cross_fitting.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <utility>

#include "classify/features/link_features.hpp"
#include "classify/model/link_graph.hpp"
#include "graph/graph_data.hpp"
#include "graph/radix_sort.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

// Beside the graph in use, at most an eighth of the budget goes to each of these.
constexpr std::size_t kMostKeptBytes = std::size_t{128} << 20;
constexpr std::size_t kMostBytesAhead = std::size_t{512} << 20;

std::uint64_t hash_of(Pair pair, bool mutual) {
  if (mutual && pair.target < pair.source) std::swap(pair.source, pair.target);
  const std::array ends = {pair.source, pair.target};
  return XXH3_64bits(ends.data(), sizeof(ends));
}

// A rough guess at what one part takes while it is prepared.
std::size_t bytes_of_part(const Groundwork& ground, const Recipe& recipe) {
  constexpr std::size_t kBytesPerEdge = 100;
  const std::size_t nodes = ground.base.node_count();
  std::size_t edges = ground.base.edge_count() + ground.links.size();
  for (const SimilarityOptions& options : ground.similarities) {
    edges += nodes * std::min<std::size_t>(options.neighbours, nodes) / (recipe.one_sided() ? 1 : 2);
  }
  return kBytesPerEdge * edges + 5 * nodes * recipe.classes.size() * sizeof(double);
}

}  // namespace

bool are_mutual(std::span<const Observation> links) {
  return std::ranges::all_of(
      links, [&](const Observation& link) { return std::binary_search(links.begin(), links.end(), link.reversed()); });
}

std::size_t part_number(Pair pair, bool mutual) { return hash_of(pair, mutual) % kParts; }

std::vector<Observation> sort_by_part(std::span<const Observation> examples, bool mutual) {
  struct Hashed {
    std::uint64_t hash;
    std::uint32_t place;
  };
  std::vector<Hashed> hashed(examples.size());
  for (std::uint32_t place = 0; place < hashed.size(); ++place)
    hashed[place] = {hash_of(examples[place].pair(), mutual), place};
  std::vector<Hashed> by_part(hashed.size());
  const auto starts = distribute<Hashed>(hashed, by_part, kParts, [](const Hashed& one) { return one.hash % kParts; });
  std::vector<Observation> sorted(examples.size());
  parallel_for(kParts, 1, [&](std::size_t part, std::size_t) {
    const std::size_t count = starts[part + 1] - starts[part];
    radix_sort(std::span(by_part).subspan(starts[part], count), std::span(hashed).subspan(starts[part], count),
               [](const Hashed& one) { return one.hash; });
    for (std::size_t row = starts[part]; row < starts[part + 1]; ++row) sorted[row] = examples[by_part[row].place];
  });
  return sorted;
}

std::vector<Observation> links_outside(std::span<const Observation> links, std::span<const std::uint8_t> parts,
                                       std::size_t part) {
  std::vector<Observation> others(links.size());
  std::size_t kept = 0;
  for (std::size_t index = 0; index < links.size(); ++index) {
    others[kept] = links[index];
    kept += parts[index] != part ? 1 : 0;
  }
  others.resize(kept);
  return others;
}

void describe_in_batches(Engine& engine, const FeatureRows& rows, std::span<const Pair> pairs, BatchProgress& progress,
                         FeatureMatrix& features, std::size_t first_row) {
  const std::size_t batch = engine.batch_size();
  for (std::size_t done = 0; done < pairs.size(); done += batch) {
    const auto some = pairs.subspan(done, std::min(batch, pairs.size() - done));
    progress.start(first_row + done, some.size());
    rows.fill(some, engine.count(some).hits, features, first_row + done);
  }
}

CrossFitter::CrossFitter(const Groundwork& ground, std::span<const Observation> examples)
    : ground_(ground), row_count_(examples.size()), link_parts_(ground.links.size()) {
  const bool mutual = are_mutual(ground.links);
  std::ranges::transform(ground.links, link_parts_.begin(), [&](const Observation& link) {
    return static_cast<std::uint8_t>(part_number(link.pair(), mutual));
  });
  for (std::size_t row = 0; row < examples.size(); ++row) {
    const std::size_t number = ground.recipe.raw ? kParts : part_number(examples[row].pair(), mutual);
    if (parts_.empty() || parts_.back().number != number) parts_.push_back({.number = number, .first_row = row});
    parts_.back().pairs.push_back(examples[row].pair());
  }
}

FeatureMatrix CrossFitter::describe(const Recipe& recipe, Execution execution, bool keep_graphs) {
  const std::size_t budget = memory_budget(execution.memory);
  const std::size_t together =
      std::min<std::size_t>(thread_count(), 1 + std::min(budget / 8, kMostBytesAhead) / bytes_of_part(ground_, recipe));
  const std::size_t most_kept = keep_graphs ? std::min(budget / 8, kMostKeptBytes) : 0;

  FeatureMatrix features(row_count_, feature_count(recipe));
  for (std::size_t first = 0; first < parts_.size(); first += together) {
    const std::span<Part> some = std::span(parts_).subspan(first, std::min(together, parts_.size() - first));
    std::vector<std::unique_ptr<FeatureRows>> rows(some.size());
    parallel_for(some.size(), 1, [&](std::size_t nth, std::size_t) {
      const std::vector<Observation> others = links_outside(ground_.links, link_parts_, some[nth].number);
      if (!some[nth].graph) some[nth].graph = std::make_unique<Graph>(make_graph(others));
      rows[nth] = std::make_unique<FeatureRows>(recipe, ground_.base.node_count(), others);
      rows[nth]->forget_links();
    });
    for (std::size_t nth = 0; nth < some.size(); ++nth) {
      Part& part = some[nth];
      const std::size_t held = kept_bytes() - GraphData::of(*part.graph).bytes();
      execution.memory = budget - std::min(held, budget / 4);
      BatchProgress progress(execution, row_count_);
      Engine engine = make_engine(recipe, *part.graph, progress.execution());
      describe_in_batches(engine, *rows[nth], part.pairs, progress, features, part.first_row);
      rows[nth].reset();
      if (kept_bytes() > most_kept) part.graph.reset();
    }
  }
  return features;
}

void CrossFitter::drop_graphs() {
  for (Part& part : parts_) part.graph.reset();
}

void CrossFitter::list_paths(std::size_t rows, PathCensus& census) const {
  std::vector<std::span<const Pair>> pairs;
  for (const Part& part : parts_) {
    if (part.first_row >= rows) break;
    pairs.push_back(std::span(part.pairs).first(std::min(part.pairs.size(), rows - part.first_row)));
  }
  // Graphs that were too large to keep are made one at a time, since the first may use up the steps.
  const bool kept = std::ranges::all_of(std::span(parts_).first(pairs.size()),
                                        [](const Part& part) { return part.graph != nullptr; });
  census.add_parts(pairs, kept ? thread_count() : 1, [&](std::size_t nth) {
    const Part& part = parts_[nth];
    return part.graph ? *part.graph : make_graph(links_outside(ground_.links, link_parts_, part.number));
  });
}

Graph CrossFitter::make_graph(std::span<const Observation> links) const {
  return make_link_graph(ground_.recipe, ground_.base, links, ground_.similarities);
}

std::size_t CrossFitter::kept_bytes() const {
  std::size_t bytes = 0;
  for (const Part& part : parts_) bytes += part.graph ? GraphData::of(*part.graph).bytes() : 0;
  return bytes;
}

}  // namespace probpath
