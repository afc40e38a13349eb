#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "classify/model/link_graph.hpp"
#include "classify/train/training_data.hpp"
#include "graph/graph_data.hpp"
#include "pattern/syntax.hpp"
#include "support/execution.hpp"

namespace probpath {
namespace {

// A third similarity edge costs several times as much, and gained next to nothing on held-out MovieLens training links.
constexpr std::array kTwoSided = {"sim_source $class",      "sim_source{1,2} $class", "$class sim_target",
                                  "$class sim_target{1,2}", "twin_source $class",     "$class twin_target"};
constexpr std::array kOneSided = {"sim_source $class", "$class sim_target", "twin_source $class", "$class twin_target",
                                  "^$class"};

// Each adds a feature a class for each of its patterns.
constexpr std::size_t kMaxExtraLayers = 8;

enum Role : std::uint8_t { kSource = 1, kTarget = 2 };

// What the arcs of one symbol join.
struct Reach {
  bool source_to_source = false;
  bool target_to_target = false;
  bool source_to_target = false;
  bool source_to_other = false;
  bool target_to_other = false;
};

Reach find_reach(const Adjacency& arcs, std::span<const std::uint8_t> roles) {
  Reach reach;
  for (std::uint32_t tail = 0; tail < roles.size(); ++tail) {
    std::uint8_t heads = 0;
    for (const std::uint32_t head : arcs.heads.subspan(arcs.offsets[tail], arcs.degree(tail))) heads |= roles[head];
    const bool from_source = (roles[tail] & kSource) != 0 && arcs.degree(tail) != 0;
    const bool from_target = (roles[tail] & kTarget) != 0 && arcs.degree(tail) != 0;
    reach.source_to_source |= from_source && (heads & kSource) != 0;
    reach.target_to_target |= from_target && (heads & kTarget) != 0;
    reach.source_to_target |= from_source && (heads & kTarget) != 0;
    reach.source_to_other |= from_source && heads == 0;
    reach.target_to_other |= from_target && heads == 0;
  }
  return reach;
}

// `out` crosses a symbol's arcs and `back` returns over them. Two hops lead by way of a shared attribute, such as a
// genre.
void add_patterns(const Reach& reach, const std::string& out, const std::string& back,
                  std::vector<std::string>& texts) {
  if (reach.source_to_target) texts.push_back(out);
  if (reach.source_to_source) {
    texts.push_back(fmt::format("{} $class", out));
  } else if (reach.source_to_other) {
    texts.push_back(fmt::format("{} {} $class", out, back));
  }
  if (reach.target_to_target) {
    texts.push_back(fmt::format("$class {}", back));
  } else if (reach.target_to_other) {
    texts.push_back(fmt::format("$class {} {}", out, back));
  }
}

std::vector<std::string> layer_patterns(const Topology& topology, std::uint32_t layer,
                                        std::span<const std::uint8_t> roles) {
  const Symbol symbol{.layer = layer};
  const auto forward = topology.adjacency(std::array{symbol});
  const auto backward = topology.adjacency(std::array{topology.inverse(symbol)});
  const bool mirrored =
      std::ranges::equal(forward->offsets, backward->offsets) && std::ranges::equal(forward->heads, backward->heads);
  const std::string label = spell_label(topology.labels[topology.layers[layer].label]);
  const std::string inverse = mirrored ? label : "^" + label;

  std::vector<std::string> texts;
  add_patterns(find_reach(*forward, roles), label, inverse, texts);
  if (!mirrored) add_patterns(find_reach(*backward, roles), inverse, label, texts);
  return texts;
}

std::vector<std::string> extra_patterns(const Topology& topology, std::span<const Observation> links,
                                        const Execution& execution) {
  std::vector<std::uint8_t> roles(topology.nodes.size());
  for (const Observation& link : links) {
    roles[link.source] |= kSource;
    roles[link.target] |= kTarget;
  }
  std::vector<std::uint32_t> layers(topology.layers.size());
  for (std::uint32_t layer = 0; layer < layers.size(); ++layer) layers[layer] = layer;
  std::ranges::sort(layers, {}, [&](std::uint32_t layer) {
    return std::pair(-std::int64_t{topology.layers[layer].edge_count}, layer);
  });
  if (layers.size() > kMaxExtraLayers) {
    layers.resize(kMaxExtraLayers);
    send_note(execution, fmt::format("only the graph's {} commonest labels get patterns; give `patterns` to use others",
                                     layers.size()));
  }

  std::vector<std::string> texts;
  for (const std::uint32_t layer : layers) {
    const std::vector<std::string> found = layer_patterns(topology, layer, roles);
    texts.insert(texts.end(), found.begin(), found.end());
    if (!found.empty()) continue;
    send_note(
        execution,
        fmt::format("warning: no default pattern can use the edges labelled '{}'; check their from= and to= types",
                    topology.labels[topology.layers[layer].label]));
  }
  return texts;
}

}  // namespace

std::vector<Pattern> default_patterns(const Graph& base, std::span<const Observation> links, bool one_sided,
                                      const Execution& execution) {
  std::vector<std::string> texts(kTwoSided.begin(), kTwoSided.end());
  if (one_sided) texts.assign(kOneSided.begin(), kOneSided.end());
  // Twins are made from the similarities that are built, and none are where the user gives their own.
  const auto has = [&](std::string_view label) { return std::ranges::binary_search(base.labels(), label); };
  for (const End end : {End::source, End::target}) {
    if (!has(similarity_label(end)) || has(twin_label(end))) continue;
    std::erase_if(texts, [&](const std::string& text) { return text.find(twin_label(end)) != std::string::npos; });
  }
  for (std::string& text : extra_patterns(*GraphData::of(base).topology, links, execution)) {
    if (std::ranges::find(texts, text) == texts.end()) texts.push_back(std::move(text));
  }
  return {texts.begin(), texts.end()};
}

}  // namespace probpath
