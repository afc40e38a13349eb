#include "cli/pair_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "io/load/node_finder.hpp"
#include "probpath/error.hpp"
#include "support/nearest.hpp"
#include "support/text.hpp"

namespace probpath::cli {
namespace {

// Empty if there is no node of the type.
std::string nearest_node(const Graph& graph, std::string_view name, const std::optional<std::string>& type) {
  constexpr std::size_t kHeld = 4096;
  std::vector<std::string> names;
  for (std::uint32_t id = 0; id < graph.node_count(); ++id) {
    const Node node = graph.node(NodeId{id});
    if (!type || node.type == *type) names.emplace_back(node.name);
    if (names.size() == kHeld) names = {nearest(name, names)};
  }
  return names.empty() ? "" : nearest(name, names);
}

NodeId find_node(const Graph& graph, const std::string& name, const std::optional<std::string>& type,
                 std::string_view flag, bool may_be_new) {
  const NodeFinder finder(graph, type);
  const std::optional<NodeId> node = finder.find(name);
  if (!node)
    throw InputError({.cause = finder.describe_clash(name), .remedy = fmt::format("say which with {}-type", flag)});
  if (*node != kUnknownNode || may_be_new) return *node;
  const std::string meant = nearest_node(graph, name, type);
  throw InputError({.cause = fmt::format("{}: the graph has no node {}{}", flag, quote(name),
                                         type && !type->empty() ? " of the type " + quote(*type) : ""),
                    .remedy = meant.empty() ? "" : "did you mean " + quote(meant) + "?"});
}

// Sorted. A value is one node if there is one of that name, and otherwise a list with commas.
std::vector<NodeId> find_set(const Graph& graph, std::span<const std::string> values,
                             const std::optional<std::string>& type) {
  std::vector<NodeId> nodes;
  for (const std::string& value : values) {
    const bool is_list = NodeFinder(graph, type).find(value) == kUnknownNode;
    for (const std::string_view name : is_list ? split(value, ',') : std::vector<std::string_view>{value}) {
      nodes.push_back(find_node(graph, std::string(is_list ? trim(name) : name), type, "--from", false));
    }
  }
  std::ranges::sort(nodes);
  return nodes;
}

}  // namespace

PairSource::PairSource(const PairFlags& flags, Graph graph, const ReadOptions& options, TableKind kind)
    : flags_(flags), graph_(std::move(graph)) {
  if (!flags.table.empty()) {
    reader_ = std::make_unique<PairReader>(flags.table, graph_, options, flags.shard, kind);
    return;
  }
  const auto source_type = end_type(graph_, flags.from_type, options.layout.source_type, "", kind);
  target_type_ = end_type(graph_, flags.to_type, options.layout.target_type, "");
  const auto find_end = [&](const std::string& name, const std::optional<std::string>& type, std::string_view flag) {
    const NodeId node = find_node(graph_, name, type, flag, flags.takes_new_nodes);
    if (node == kUnknownNode && options.on_note)
      options.on_note(fmt::format("warning: {} {} is an unknown node; no path joins it", flag, quote(name)));
    return node;
  };
  if (flags.set.empty()) {
    pair_.source = find_end(flags.from, source_type, "--from");
  } else {
    set_ = {find_set(graph_, flags.set, source_type), flags.all_of_set};
    flags_.from = fmt::format("{}({})", flags.all_of_set ? "all" : "any", join(flags.set, ","));
  }
  if (kind == TableKind::nodes) {
    pair_.target = pair_.source;
  } else if (flags.top == 0) {
    pair_.target = find_end(flags.to, target_type_, "--to");
  } else {
    count_ = graph_.node_count();
  }
}

bool PairSource::read(PairBatch& batch, std::size_t limit) {
  if (reader_) return reader_->read(batch, limit);
  batch.clear();
  if (flags_.top != 0) {
    read_candidates(batch, limit);
  } else if (std::exchange(next_, 1) == 0) {
    batch.push_back(pair_, flags_.from, flags_.to);
  }
  return batch.size() != 0;
}

void PairSource::read_candidates(PairBatch& batch, std::size_t limit) {
  for (; next_ < count_ && batch.size() < limit; ++next_) {
    const NodeId id{static_cast<std::uint32_t>(next_)};
    const Node node = graph_.node(id);
    const bool is_source = id == pair_.source || (set_ && std::ranges::binary_search(set_->nodes, id));
    if (!is_source && (!target_type_ || node.type == *target_type_)) {
      batch.push_back({pair_.source, id}, flags_.from, node.name);
    }
  }
}

double PairSource::share_read() const {
  if (reader_) return reader_->share_read();
  return next_ == count_ ? 1 : static_cast<double>(next_) / static_cast<double>(count_);
}

}  // namespace probpath::cli
