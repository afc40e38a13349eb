#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "probpath/graph.hpp"
#include "probpath/pattern.hpp"

namespace probpath::bench {

struct Workload {
  std::string name;
  Graph graph;
  std::vector<Pattern> patterns;
  std::vector<Pair> pairs;
};

// How to make a workload.
struct Recipe {
  std::string name;
  std::string graph_name;  // Recipes with the same one make the same graph.
  std::function<Graph()> make_graph;
  std::function<std::vector<Pair>(const Graph&)> make_pairs;
  std::vector<Pattern> patterns;
  bool by_default = true;
};

std::vector<Recipe> all_recipes();

// The recipes with these names, or whose names start with one and a hyphen; for no names, the default ones.
// Throws InputError for a name that chooses none.
std::vector<Recipe> choose_recipes(std::span<const std::string> names);

// Writes NAME.graph.tsv, NAME.pairs.tsv and NAME.patterns into the folder, which it creates.
void write_workload(const Workload& workload, const std::string& folder);

}  // namespace probpath::bench
