#include "classify/rank/held_out_parts.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "classify/evaluate/leaks.hpp"
#include "classify/features/cross_fitting.hpp"
#include "classify/model/link_graph.hpp"
#include "graph/derived_graphs.hpp"
#include "support/parallel.hpp"

namespace probpath {
namespace {

constexpr std::size_t kMostExamples = 6000;  // Of each class.
// The parts' graphs are all held at once. No more are made once they have this many edges between them.
constexpr std::size_t kMostHeldEdges = 4'000'000;
constexpr std::size_t kMostInGroup = 200'000;  // Nodes and edges.

// The part of each link. Each class is judged to be mutual or not by itself.
std::vector<std::uint8_t> part_numbers(std::span<const Observation> links, std::size_t classes) {
  std::vector<bool> mutual(classes, true);
  for (const auto& [source, target, own, level] : links) {
    if (mutual[own]) mutual[own] = std::binary_search(links.begin(), links.end(), Observation{target, source, own});
  }
  std::vector<std::uint8_t> numbers;
  numbers.reserve(links.size());
  for (const Observation& link : links) {
    numbers.push_back(static_cast<std::uint8_t>(part_number(link.pair(), mutual[link.class_index])));
  }
  return numbers;
}

struct Examples {
  std::size_t part;
  std::vector<std::vector<Observation>> by_class;
};

std::vector<Examples> choose_examples(std::span<const Observation> links, std::span<const std::uint8_t> numbers,
                                      std::size_t classes) {
  std::vector<Examples> parts;
  for (std::size_t part = 0; part < kParts; ++part)
    parts.push_back({part, std::vector<std::vector<Observation>>(classes)});
  for (std::size_t index = 0; index < links.size(); ++index) {
    const Observation& link = links[index];
    std::vector<Observation>& own = parts[numbers[index]].by_class[link.class_index];
    if (link.source != link.target && (own.empty() || own.back() != link)) own.push_back(link);
  }
  for (std::size_t own = 0; own < classes; ++own) {
    std::size_t room = kMostExamples;
    for (Examples& part : parts) {
      part.by_class[own] = thinned(part.by_class[own], room);
      room -= part.by_class[own].size();
    }
  }
  std::erase_if(
      parts, [](const Examples& part) { return std::ranges::all_of(part.by_class, &std::vector<Observation>::empty); });
  return parts;
}

}  // namespace

std::vector<Observation> thinned(const std::vector<Observation>& links, std::size_t most) {
  if (links.size() <= most) return links;
  std::vector<Observation> kept(most);
  for (std::size_t index = 0; index < most; ++index) kept[index] = links[index * links.size() / most];
  return kept;
}

std::vector<HeldOutPart> hold_out_parts(const TrainingData& training) {
  const std::size_t classes = training.spec.classes.size();
  const std::vector<std::uint8_t> numbers = part_numbers(training.links, classes);
  std::vector<Examples> examples = choose_examples(training.links, numbers, classes);
  const LinkEdges given(training.base, training.spec, training.links);
  std::vector<HeldOutPart> parts;
  std::size_t held_edges = 0;
  while (parts.size() < examples.size() && held_edges < kMostHeldEdges) {
    // As many at once as are likely to be kept.
    const std::size_t first = parts.size();
    const std::size_t edges_each =
        first == 0 ? 2 * training.links.size() + training.base.edge_count() : held_edges / first;
    std::vector<std::optional<HeldOutPart>> made(
        std::min(examples.size() - first, 1 + (kMostHeldEdges - held_edges) / (edges_each + 1)));
    parallel_for(made.size(), 1, [&](std::size_t nth, std::size_t) {
      std::vector<Observation> others = links_outside(training.links, numbers, examples[first + nth].part);
      std::vector<Observation> held_out;
      std::set_difference(training.links.begin(), training.links.end(), others.begin(), others.end(),
                          std::back_inserter(held_out));
      Graph graph = make_link_graph(training.spec, given.without(held_out), others, training.similarities);
      made[nth] = {std::move(others), std::move(graph), std::move(examples[first + nth].by_class)};
    });
    for (std::optional<HeldOutPart>& part : made) {
      if (!part || held_edges >= kMostHeldEdges) break;
      held_edges += part->graph.edge_count();
      parts.push_back(std::move(*part));
    }
  }
  return parts;
}

std::vector<PartGroup> group_parts(std::span<const HeldOutPart> parts) {
  std::vector<PartGroup> groups;
  for (std::size_t begin = 0, end = 0; begin < parts.size(); begin = end) {
    std::vector<Graph> graphs;
    for (std::size_t size = 0; end < parts.size(); ++end) {
      size += parts[end].graph.node_count() + parts[end].graph.edge_count();
      if (end != begin && size > kMostInGroup) break;
      graphs.push_back(parts[end].graph);
    }
    groups.push_back({begin, end, side_by_side(graphs)});
  }
  return groups;
}

}  // namespace probpath
