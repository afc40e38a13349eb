#include "relational/data/neighbourhoods.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "engine/engine.hpp"
#include "graph/graph_builder.hpp"
#include "graph/graph_data.hpp"
#include "pattern/automaton.hpp"
#include "support/memory.hpp"
#include "support/text.hpp"

namespace probpath::relational {
namespace {

// With the sampler's copy, and room for both to grow.
constexpr std::size_t kBytesPerMember = 40;

bool crosses_uncertain_edges(const Pattern& pattern, const Graph& graph) {
  const GraphData& data = GraphData::of(graph);
  return std::ranges::any_of(symbols_of(compile(Syntax::of(pattern), *data.topology)),
                             [&](Symbol symbol) { return data.uncertain_edges[symbol.layer] != 0; });
}

}  // namespace

Neighbourhoods::Neighbourhoods(const Contents& contents, std::uint32_t worlds, std::uint64_t seed, Execution execution)
    : contents_(contents),
      graph_(contents.graph),
      query_{.worlds = worlds, .seed = seed, .paths = Paths::walk},
      execution_(std::move(execution)) {
  execution_.on_note = {};
  execution_.on_progress = {};
}

const Neighbourhood& Neighbourhoods::get(const std::string& pattern, const std::string& type) {
  auto found = found_.find({pattern, type});
  if (found == found_.end()) found = found_.emplace(std::pair(pattern, type), reach(pattern, type)).first;
  return found->second;
}

// Nodes are numbered by type and name, so they keep their numbers.
void Neighbourhoods::allow_labels(std::span<const std::string> labels) {
  GraphBuilder builder;
  builder.add_graph(graph_);
  for (const std::string& label : labels) builder.add_label(label);
  graph_ = std::move(builder).build(Duplicates::max).graph;
}

Neighbourhood Neighbourhoods::reach(const std::string& text, const std::string& type) {
  const NodeRange nodes = contents_.nodes_of(type);
  Neighbourhood found{.first = nodes.begin, .starts = std::vector<std::size_t>(nodes.size() + std::size_t{1})};
  if (text.empty()) {
    std::iota(found.starts.begin(), found.starts.end(), 0);
    for (std::uint32_t node = nodes.begin; node < nodes.end; ++node) found.members.push_back({node, 1});
    return found;
  }

  const Pattern pattern(text);
  Route route = RouteMaker(pattern).make(graph_, {}, End::target);
  route.ends = {0, static_cast<std::uint32_t>(graph_.node_count())};
  const std::size_t most_members = memory_budget(execution_.memory) / kBytesPerMember;
  Reach sweeper;
  std::vector<std::uint32_t> reached;
  for (const std::uint32_t node : contents_.rows_of(type)) {
    const std::span<const std::uint32_t> unsorted = sweeper.sweep(route, node);
    reached.assign(unsorted.begin(), unsorted.end());
    std::ranges::sort(reached);
    members_ += reached.size();
    if (members_ > most_members) {
      throw LimitError(fmt::format(
          "the neighbours by {} do not fit in memory; name nearer ones with `neighbours`, or raise `memory`",
          quote(text)));
    }
    for (const std::uint32_t member : reached) found.members.push_back({member, 1});
    found.starts[node - nodes.begin + 1] = reached.size();
  }
  std::partial_sum(found.starts.begin(), found.starts.end(), found.starts.begin());
  if (crosses_uncertain_edges(pattern, graph_)) weigh(pattern, found);
  return found;
}

// Members that no world reaches go.
void Neighbourhoods::weigh(const Pattern& pattern, Neighbourhood& neighbourhood) const {
  Engine engine(graph_, {&pattern, 1}, query_, execution_);
  const std::size_t batch = engine.batch_size();
  const std::vector<std::size_t> starts = neighbourhood.starts;
  std::ranges::fill(neighbourhood.starts, 0);
  std::vector<Neighbour>& members = neighbourhood.members;
  std::vector<Pair> pairs;
  std::size_t kept = 0;
  std::uint32_t row = 0;
  for (std::size_t begin = 0; begin < members.size(); begin += batch) {
    pairs.clear();
    for (std::size_t at = begin; at < std::min(members.size(), begin + batch); ++at) {
      while (starts[row + 1] <= at) ++row;
      pairs.push_back({NodeId{neighbourhood.first + row}, NodeId{members[at].node}});
    }
    const Counts counts = engine.count(pairs);
    for (std::size_t at = 0; at < pairs.size(); ++at) {
      if (counts.hits[at] == 0) continue;
      members[kept++] = {static_cast<std::uint32_t>(pairs[at].target), static_cast<float>(counts.probability(at))};
      ++neighbourhood.starts[static_cast<std::uint32_t>(pairs[at].source) - neighbourhood.first + 1];
    }
  }
  members.resize(kept);
  std::partial_sum(neighbourhood.starts.begin(), neighbourhood.starts.end(), neighbourhood.starts.begin());
}

}  // namespace probpath::relational
