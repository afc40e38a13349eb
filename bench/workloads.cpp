#include "bench/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <string_view>
#include <system_error>
#include <utility>

#include "bench/generators.hpp"
#include "probpath/error.hpp"
#include "probpath/output.hpp"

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

constexpr std::size_t kEdgesPerPair = 100;
constexpr std::size_t kDefaultEdges = 1'000'000;

Recipe power_law_recipe(const std::string& size, std::size_t edges, const Pattern& pattern, bool linked) {
  return {.name = fmt::format("{}-{}-{}", size, pattern.name(), linked ? "linked" : "uniform"),
          .graph_name = size,
          .make_graph = [=] { return power_law_graph(edges); },
          .make_pairs =
              [=](const Graph& graph) { return (linked ? linked_pairs : uniform_pairs)(graph, edges / kEdgesPerPair); },
          .patterns = {pattern},
          .by_default = edges == kDefaultEdges};
}

void add_power_law_recipes(const std::string& size, std::size_t edges, std::vector<Recipe>& recipes) {
  for (const Pattern& pattern :
       {Pattern("a{1,2}", "hops2"), Pattern("a{1,3}", "hops3"), Pattern("a{1,4}", "hops4"), Pattern("a+", "closure")}) {
    for (const bool linked : {false, true}) recipes.push_back(power_law_recipe(size, edges, pattern, linked));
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

Workload Recipe::workload_on(const Graph& graph) const {
  return {name,        graph,
          patterns,    make_pairs(graph),
          hide_direct, make_parts ? make_parts(graph) : std::vector<std::uint8_t>()};
}

std::vector<Recipe> hubless_recipes(const std::string& size, std::size_t edges) {
  const auto on_flat_graph = [&](std::string_view shape_name, FlatShape shape, std::string_view pattern = "a+") {
    const std::string name = fmt::format("{}-closure-{}", size, shape_name);
    return Recipe{.name = name,
                  .graph_name = name,
                  .make_graph = [=] { return flat_graph(edges, shape); },
                  .make_pairs = [=](const Graph& graph) { return uniform_pairs(graph, edges / kEdgesPerPair); },
                  .patterns = {Pattern(std::string(pattern), "closure")},
                  .by_default = edges == kDefaultEdges};
  };
  const Recipe flat = on_flat_graph("flat", {});
  Recipe hidden = on_flat_graph("hidden", {});
  hidden.graph_name = flat.graph_name;
  hidden.make_pairs = [=](const Graph& graph) { return linked_pairs(graph, edges / kEdgesPerPair); };
  hidden.hide_direct = true;
  Recipe giants = on_flat_graph("giants", {});
  giants.make_graph = [=] { return giants_graph(edges); };
  giants.make_parts = giants_of;
  // An undirected edge leaves both its ends, so half the probability gives a world the degrees of `flat`.
  return {flat,
          hidden,
          giants,
          on_flat_graph("critical", {.probability = 0.11}),
          on_flat_graph("undirected", {.probability = 0.15, .undirected = true}),
          on_flat_graph("suffix", {.b_edges = 2}, "a+ b")};
}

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
  recipes.push_back(power_law_recipe("100k", 100'000, Pattern("a+", "closure"), false));
  std::ranges::move(hubless_recipes("100k", 100'000), std::back_inserter(recipes));
  for (const std::size_t millions : {1, 10, 100}) {
    const std::string size = fmt::format("{}m", millions);
    add_power_law_recipes(size, millions * 1'000'000, recipes);
    if (millions < 100) std::ranges::move(hubless_recipes(size, millions * 1'000'000), std::back_inserter(recipes));
  }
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
  std::vector<std::string> flags;
  if (graph.edge(0).undirected) flags.emplace_back("--undirected");  // A generated graph's edges all are, or none is.
  if (workload.hide_direct) flags.emplace_back("--hide-direct");
  write_lines(stem + ".flags", "", flags.size(), [&](std::size_t index) { return flags[index] + "\n"; });
}

}  // namespace probpath::bench
