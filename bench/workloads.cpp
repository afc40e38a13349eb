#include "bench/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>

#include "bench/generators.hpp"
#include "io/output_file.hpp"
#include "probpath/error.hpp"

namespace probpath::bench {
namespace {

// The link-classification paper's feature set F2: ratings by similar users, of similar films, or either.
std::vector<Pattern> ratings_patterns() {
  std::vector<Pattern> patterns;
  for (int hops = 2; hops <= 4; ++hops) {
    for (int stars = 1; stars <= 5; ++stars) {
      const std::string users = fmt::format("simU{{1,{}}} r{}", hops, stars);
      const std::string films = fmt::format("r{} simF{{1,{}}}", stars, hops);
      patterns.emplace_back(fmt::format("{} | {}", users, films), fmt::format("either{}_r{}", hops, stars));
      if (hops == 4) continue;
      patterns.emplace_back(users, fmt::format("users{}_r{}", hops, stars));
      patterns.emplace_back(films, fmt::format("films{}_r{}", hops, stars));
    }
  }
  return patterns;
}

void add_power_law_recipes(std::size_t millions, std::vector<Recipe>& recipes) {
  const std::size_t edges = millions * 1'000'000;
  const std::string graph_name = fmt::format("{}m", millions);
  for (const Pattern& pattern :
       {Pattern("a{1,2}", "hops2"), Pattern("a{1,3}", "hops3"), Pattern("a{1,4}", "hops4"), Pattern("a+", "closure")}) {
    for (const bool linked : {false, true}) {
      recipes.push_back(
          {.name = fmt::format("{}-{}-{}", graph_name, pattern.name(), linked ? "linked" : "uniform"),
           .graph_name = graph_name,
           .make_graph = [=] { return power_law_graph(edges); },
           .make_pairs =
               [=](const Graph& graph) { return (linked ? linked_pairs : uniform_pairs)(graph, edges / 100); },
           .patterns = {pattern},
           .by_default = millions == 1});
    }
  }
}

bool answers_to(const Recipe& recipe, const std::string& name) {
  return recipe.name == name || recipe.name.starts_with(name + "-");
}

void write_lines(const std::string& path, std::string_view header, std::size_t count,
                 const std::function<std::string(std::size_t)>& line) {
  OutputFile file(path);
  std::string text(header);
  for (std::size_t index = 0; index < count; ++index) {
    text += line(index);
    if (text.size() > std::size_t{1} << 20) file.write(std::exchange(text, {}));
  }
  file.write(text);
  file.commit();
}

}  // namespace

std::vector<Recipe> all_recipes() {
  std::vector<Recipe> recipes{{"ratings", "ratings", ratings_graph,
                               [](const Graph& graph) { return all_linked_pairs(graph, "r"); }, ratings_patterns()},
                              {"dense",
                               "dense",
                               dense_graph,
                               [](const Graph& graph) { return uniform_pairs(graph, 100'000); },
                               {Pattern("sim{1,3}", "hops3")}},
                              {"unsafe",
                               "100k",
                               [] { return power_law_graph(100'000); },
                               [](const Graph& graph) { return uniform_pairs(graph, 1000); },
                               {Pattern("a ^a a ^a", "zigzag")}}};
  for (const std::size_t millions : {1, 10, 100}) add_power_law_recipes(millions, recipes);
  return recipes;
}

std::vector<Recipe> choose_recipes(std::span<const std::string> names) {
  std::vector<Recipe> recipes = all_recipes();
  for (const std::string& name : names) {
    if (std::none_of(recipes.begin(), recipes.end(), [&](const Recipe& recipe) { return answers_to(recipe, name); })) {
      throw InputError({.cause = fmt::format("there is no workload \"{}\"", name), .remedy = "--list shows them all"});
    }
  }
  std::erase_if(recipes, [&](const Recipe& recipe) {
    if (names.empty()) return !recipe.by_default;
    return std::none_of(names.begin(), names.end(), [&](const std::string& name) { return answers_to(recipe, name); });
  });
  return recipes;
}

void write_workload(const Workload& workload, const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw InputError({.file = folder, .cause = "cannot create this folder: " + error.message()});
  const std::string stem = folder + "/" + workload.name;
  const Graph& graph = workload.graph;
  write_lines(stem + ".graph.tsv", "source\tlabel\ttarget\tprobability\n", graph.edge_count(), [&](std::size_t index) {
    const Edge edge = graph.edge(index);
    return fmt::format("{}\t{}\t{}\t{}\n", edge.source.name, edge.label, edge.target.name, edge.probability);
  });
  write_lines(stem + ".pairs.tsv", "source\ttarget\n", workload.pairs.size(), [&](std::size_t index) {
    const Pair pair = workload.pairs[index];
    return fmt::format("{}\t{}\n", graph.node(pair.source).name, graph.node(pair.target).name);
  });
  write_lines(stem + ".patterns", "", workload.patterns.size(), [&](std::size_t index) {
    return fmt::format("{} = {}\n", workload.patterns[index].name(), workload.patterns[index].text());
  });
}

}  // namespace probpath::bench
