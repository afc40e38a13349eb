#include "support/exact_cases.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

namespace probpath::oracle {
namespace {

const std::string& text_of(const nlohmann::json& value) { return value.get_ref<const std::string&>(); }

std::vector<double> in_order_of(const Graph& graph, const std::vector<Edge>& listed, const nlohmann::json& values) {
  std::vector<double> ordered;
  for (std::size_t index = 0; index < graph.edge_count(); ++index) {
    const Edge edge = graph.edge(index);
    const auto is_it = [&](const Edge& other) {
      const auto joins = [&](Node from, Node to) {
        return other.source.name == from.name && other.target.name == to.name;
      };
      return other.label == edge.label &&
             (joins(edge.source, edge.target) || (edge.undirected && joins(edge.target, edge.source)));
    };
    ordered.push_back(values.at(std::find_if(listed.begin(), listed.end(), is_it) - listed.begin()).get<double>());
  }
  return ordered;
}

ExactCase case_of(const nlohmann::json& entry) {
  const nlohmann::json& undirected = entry.at("undirected");
  std::vector<Edge> edges;
  for (const nlohmann::json& edge : entry.at("edges")) {
    edges.push_back({.source = {text_of(edge.at(0))},
                     .label = text_of(edge.at(1)),
                     .target = {text_of(edge.at(2))},
                     .probability = edge.at(3).get<double>(),
                     .undirected = std::count(undirected.begin(), undirected.end(), edge.at(1)) != 0});
  }
  const Graph graph = Graph::from_edges(edges);
  return {.name = text_of(entry.at("name")),
          .graph = graph,
          .pattern = text_of(entry.at("pattern")),
          .pair = {graph.find(text_of(entry.at("source"))), graph.find(text_of(entry.at("target")))},
          .simple = entry.at("simple").get<double>(),
          .walk = entry.at("walk").get<double>(),
          .simple_gradient = in_order_of(graph, edges, entry.at("gradient_simple")),
          .walk_gradient = in_order_of(graph, edges, entry.at("gradient_walk"))};
}

}  // namespace

std::vector<ExactCase> read_exact_cases() {
  std::vector<ExactCase> cases;
  std::ifstream file(PROBPATH_SOURCE_DIR "/tests/support/exact_cases.json");
  for (const nlohmann::json& entry : nlohmann::json::parse(file)) cases.push_back(case_of(entry));
  return cases;
}

}  // namespace probpath::oracle
