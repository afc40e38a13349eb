#include "relational/data/contents.hpp"

#include <fmt/core.h>

#include <functional>
#include <set>

#include "graph/graph_data.hpp"
#include "io/columns/column_names.hpp"
#include "probpath/error.hpp"
#include "support/text.hpp"

namespace probpath::relational {

NodeRange Contents::nodes_of(const std::string& type) const {
  return nodes_at(End::source, graph, {.source_type = type});
}

std::vector<std::uint32_t> Contents::rows_of(const std::string& type) const {
  std::vector<std::uint32_t> nodes;
  for (const Table& table : tables) {
    if (table.type == type) nodes.insert(nodes.end(), table.nodes.begin(), table.nodes.end());
  }
  sort_unique(nodes);
  return nodes;
}

void Contents::for_each_arc(const std::string& type, const std::string& label, bool backward,
                            const std::function<void(std::uint32_t, std::uint32_t, double)>& visit) const {
  const Topology& topology = *GraphData::of(graph).topology;
  const std::span<const double> probabilities = graph.probabilities();
  const NodeRange nodes = nodes_of(type);
  for (const Layer& layer : topology.layers) {
    if (topology.labels[layer.label] != label) continue;
    for (std::uint32_t edge = layer.first_edge; edge < layer.first_edge + layer.edge_count; ++edge) {
      const std::uint32_t source = topology.sources[edge];
      const std::uint32_t target = topology.targets[edge];
      if (!backward && nodes.contains(source)) visit(source, target, probabilities[edge]);
      if (backward != layer.undirected && nodes.contains(target)) visit(target, source, probabilities[edge]);
    }
  }
}

ColumnsByName Contents::columns_by_name() const {
  ColumnsByName columns;
  for (const Table& table : tables) {
    for (const Column& column : table.columns) columns[column.name].push_back({&table, &column});
  }
  return columns;
}

const Column* Contents::find_column(std::string_view name) const {
  const auto first_that = [&](const std::function<bool(const Table&, const Column&)>& suits) -> const Column* {
    for (const Table& table : tables) {
      for (const Column& column : table.columns) {
        if (suits(table, column)) return &column;
      }
    }
    return nullptr;
  };
  if (const Column* exact = first_that([&](const Table&, const Column& one) { return one.name == name; })) return exact;
  return first_that([&](const Table& table, const Column& one) {
    return (!has_signs(name) && is_same_name(one.name, name)) ||
           (&table == tables.data() && std::to_string(one.number) == name);
  });
}

const Column& Contents::column(std::string_view name) const {
  if (const Column* found = find_column(name)) return *found;
  std::vector<std::string> names;
  std::set<std::string_view> seen;
  bool has_numbers = false;
  for (const Table& table : tables) {
    for (const Column& one : table.columns) {
      if (seen.insert(one.name).second) names.push_back(one.name);
      has_numbers = has_numbers || one.name == std::to_string(one.number);
    }
  }
  std::string remedy = names.empty() ? "it has only ids; check the separator, or give it with separator="
                                     : "beside the ids, the columns are " + list_names(names);
  if (has_numbers) remedy += "; give a number, or name them with a table option such as columns=id:...:class";
  throw InputError(
      {.file = tables[0].file, .cause = "there is no column of attributes " + quote(name), .remedy = remedy});
}

std::string list_names(std::span<const std::string> names) {
  constexpr std::size_t kAtEachEnd = 10;
  std::vector<std::string> shown;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (at < kAtEachEnd || at + kAtEachEnd >= names.size()) {
      shown.push_back(quote(names[at]));
    } else if (at == kAtEachEnd) {
      shown.push_back(fmt::format("({} more)", names.size() - 2 * kAtEachEnd));
    }
  }
  return join(shown, ", ");
}

}  // namespace probpath::relational
