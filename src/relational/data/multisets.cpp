#include "relational/data/multisets.hpp"

#include <algorithm>
#include <cmath>

#include "graph/identity.hpp"

namespace probpath::relational {

std::uint64_t View::key(std::uint32_t node) const {
  const Node named = contents.graph.node(NodeId{node});
  return node_hash(named.type, named.name);
}

Gatherer::Gatherer(View& view, std::uint32_t target, std::span<const Feature> features)
    : view_(view), features_(features) {
  for (const Feature& feature : features) {
    around_.push_back(&view.neighbourhoods.get(feature.pattern, view.schema.attributes[target].type));
    weights_.resize(std::max<std::size_t>(weights_.size(), feature.size));
  }
}

Multiset Gatherer::gather(std::uint32_t node, std::size_t feature) {
  found_.clear();
  const auto add = [&](std::uint32_t value, float weight) {
    if (weight == 0) return;
    if (weights_[value] == 0) found_.push_back({value, 0});
    weights_[value] += weight;
  };
  const Feature& wanted = features_[feature];
  for (const auto [member, weight] : neighbours(node, feature)) {
    if (wanted.is_degree()) {
      add(0, weight);
      continue;
    }
    const Cells& cells = view_.cells[wanted.attribute];
    if (!cells.nodes.contains(member)) continue;
    if (cells.codes.empty()) {
      for (const Entry entry : cells.set(member)) add(entry.value, weight * entry.weight);
    } else if (cells.code(member) < Cells::kUnseen) {
      add(cells.code(member), weight);
    }
  }
  std::ranges::sort(found_, {}, &Entry::value);
  for (Entry& entry : found_) entry.weight = std::exchange(weights_[entry.value], 0.0F);
  return found_;
}

std::vector<float> Examples::log_priors() const {
  std::vector<double> counts(class_count, 1);
  for (const std::uint32_t own : classes) ++counts[own];
  std::vector<float> logs;
  for (const double count : counts)
    logs.push_back(static_cast<float>(std::log(count / static_cast<double>(size() + class_count))));
  return logs;
}

void Examples::forget(std::span<const Feature> features, std::uint32_t attribute) {
  MultisetTable kept(features.size());
  for (std::size_t row = 0; row < size(); ++row) {
    for (std::size_t at = 0; at < features.size(); ++at)
      kept.push_back(features[at].attribute == attribute ? Multiset() : sets.at(row, at));
  }
  sets = std::move(kept);
}

double known_share_around(View& view, std::uint32_t target, std::span<const Feature> features) {
  const Cells& cells = view.cells[target];
  std::vector<bool> is_row(view.contents.graph.node_count());
  for (const std::uint32_t node : view.contents.rows_of(view.schema.attributes[target].type)) is_row[node] = true;
  const Gatherer gatherer(view, target, features);
  double known = 0;
  double all = 0;
  for (std::size_t feature = 0; feature < features.size(); ++feature) {
    if (features[feature].attribute != target) continue;
    for (std::uint32_t node = cells.nodes.begin; node < cells.nodes.end; ++node) {
      if (cells.code(node) >= Cells::kUnseen) continue;
      for (const auto [member, weight] : gatherer.neighbours(node, feature)) {
        if (!is_row[member]) continue;
        all += weight;
        known += cells.code(member) < Cells::kUnseen ? weight : 0;
      }
    }
  }
  return all == 0 ? 1 : known / all;
}

Examples gather_examples(View& view, std::uint32_t target, std::span<const Feature> features, std::size_t most) {
  const Cells& cells = view.cells[target];
  const auto known =
      static_cast<std::size_t>(std::ranges::count_if(cells.codes, [](auto code) { return code < Cells::kUnseen; }));
  Examples examples{.class_count = view.schema.attributes[target].size(), .sets = MultisetTable(features.size())};
  Gatherer gatherer(view, target, features);
  for (std::uint32_t node = cells.nodes.begin; node < cells.nodes.end; ++node) {
    if (cells.code(node) >= Cells::kUnseen) continue;
    const std::uint64_t key = view.key(node);
    if ((key >> 24) % known >= most) continue;
    examples.classes.push_back(cells.code(node));
    examples.keys.push_back(key);
    for (std::size_t feature = 0; feature < features.size(); ++feature)
      examples.sets.push_back(gatherer.gather(node, feature));
  }
  return examples;
}

}  // namespace probpath::relational
