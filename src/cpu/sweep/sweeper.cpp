// The constants here are untuned: no comparison with other values is recorded.
#include "cpu/sweep/sweeper.hpp"

#include "support/parallel.hpp"

namespace probpath::cpu {
namespace {

constexpr std::uint32_t kNoTable = 0xFFFFFFFFU;
// From this many arcs on, a step over much of the graph is bound by memory latency, and worth sharing among threads.
constexpr std::size_t kManyArcs = std::size_t{1} << 19;

// A set of nodes with a bit for each.
class NodeSet {
 public:
  explicit NodeSet(std::uint32_t node_count) : words_(node_count / 32 + 1) {}
  NodeBits bits() { return {.words = words_.data()}; }
  void clear() { std::ranges::fill(words_, 0); }
  void insert_all(std::span<const std::uint32_t> nodes) {
    for (const std::uint32_t node : nodes) bits().insert(node);
  }

 private:
  std::vector<std::uint32_t> words_;
};

}  // namespace

Sweeper::Sweeper(const Context& context, Side side)
    : context_(context),
      frontiers_(context.plan.frontiers[side]),
      computed_in_(frontiers_.size()),
      table_of_(frontiers_.size(), kNoTable),
      filtered_(context.new_table()) {}

RowTable& Sweeper::fresh_table(FrontierId id) {
  if (table_of_[id] == kNoTable) {
    table_of_[id] = static_cast<std::uint32_t>(tables_.size());
    tables_.push_back(context_.new_table());
  }
  computed_in_[id] = task_;
  table(id).clear();
  return table(id);
}

void Sweeper::start(std::uint32_t node, const Mask& worlds, const Rules& rules) {
  ++task_;
  worlds_ = worlds;
  rules_ = rules;
  fresh_table(kStart).add(node) = worlds;
}

const RowTable& Sweeper::frontier(FrontierId id) {
  if (is_computed(id)) return table(id);
  const Frontier& wanted = frontiers_[id];
  if (wanted.in_closure()) {
    close(wanted.closure_begin, wanted.closure_end);
  } else {
    fresh_table(id);
    for (const Feed& feed : wanted.feeds) advance(feed, id);
  }
  return table(id);
}

const RowTable& Sweeper::filtered(FrontierId id, const NodeBits& filter) {
  filtered_.clear();
  for (const auto& [input, relation] : frontiers_[id].feeds) {
    context_.kernels.push(context_.arcs[relation], rules_, frontier(input), &filter, filtered_);
  }
  return filtered_;
}

void Sweeper::advance(const Feed& feed, FrontierId id) {
  const RowTable& in = frontier(feed.input);
  RowTable& out = table(id);
  if (feed.relation == kStay) return context_.kernels.merge(in, out);
  // A pull reads every arc, but writes each row once.
  const Arcs& leaving = context_.arcs[feed.relation];
  const bool is_full =
      in.size() > 1 && in.direct() && 2 * leaving.degrees(in.nodes()) > leaving.count + context_.node_count;
  if (is_full && leaving.count >= kManyArcs) {
    NodeSet present(context_.node_count);
    present.insert_all(in.nodes());
    pull_together(feed, present.bits(), out, {});
  } else if (is_full && leaving.masks != Masks::drawn && rules_.hidden.empty()) {
    context_.kernels.pull(context_.arcs[reversed(feed.relation)], rules_, in, worlds_, context_.node_count, out);
  } else {
    context_.kernels.push(leaving, rules_, in, nullptr, out);
  }
}

// Threads read the tables for one stretch of nodes, then one thread writes it: no race, and later stretches already
// see the gains of earlier ones. Marks the nodes that gained, and returns their number.
std::size_t Sweeper::pull_together(const Feed& feed, NodeBits changed, RowTable& out, std::span<const NodeBits> marks) {
  constexpr std::uint32_t kNodesPerTask = 256;
  const std::uint32_t stretch = kNodesPerTask * 16 * thread_count();
  const MemoryBudget::Share share(context_.budget, stretch * sizeof(Mask));
  LargeVector<Mask> gains(stretch);
  RowTable& in = table(feed.input);
  in.index_by_node();
  out.index_by_node();
  std::size_t grown = 0;
  for (std::uint32_t first = 0; first < context_.node_count; first += stretch) {
    const std::uint32_t nodes = std::min(stretch, context_.node_count - first);
    parallel_for(nodes, kNodesPerTask, [&](std::size_t begin, std::size_t end) {
      context_.kernels.pull_gains(context_.arcs[reversed(feed.relation)], rules_, in, changed, worlds_, out,
                                  first + static_cast<std::uint32_t>(begin),
                                  std::span(gains).subspan(begin, end - begin));
    });
    for (std::uint32_t i = 0; i < nodes; ++i) {
      if (!gains[i].any()) continue;
      const std::uint32_t row = out.find(first + i);
      (row != 0 ? out.row(row) : out.add(first + i) = Mask::none()) |= gains[i];
      for (const NodeBits& mark : marks) mark.insert(first + i);
      ++grown;
    }
  }
  return grown;
}

void Sweeper::close(FrontierId begin, FrontierId end) {
  // Inputs first: they may be closures too, and use the same scratch.
  for (FrontierId id = begin; id < end; ++id) {
    for (const Feed& feed : frontiers_[id].feeds) {
      if (feed.input < begin) frontier(feed.input);
    }
  }
  if (now_.size() < end - begin) {
    now_ = context_.new_tables(end - begin);
    next_ = context_.new_tables(end - begin);
  }
  std::size_t all_arcs = 0;
  for (FrontierId id = begin; id < end; ++id) {
    RowTable& reached = fresh_table(id);
    for (const Feed& feed : frontiers_[id].feeds) {
      if (feed.input < begin) {
        advance(feed, id);
      } else {
        all_arcs += context_.arcs[feed.relation].count;
      }
    }
    context_.kernels.merge(reached, next_[id - begin]);
  }
  for (;;) {
    std::size_t arcs = 0;
    for (FrontierId id = begin; id < end; ++id) {
      for (const auto& [input, relation] : frontiers_[id].feeds) {
        if (input >= begin) arcs += context_.arcs[relation].degrees(next_[input - begin].nodes());
      }
    }
    if (arcs == 0) break;
    if (all_arcs >= kManyArcs && arcs > all_arcs / 128) {
      pull_until_sparse(begin, end, context_.node_count / 512);
    } else {
      spread_once(begin, end);
    }
  }
  for (RowTable& left : next_) left.clear();
}

void Sweeper::spread_once(FrontierId begin, FrontierId end) {
  std::swap(now_, next_);
  for (FrontierId id = begin; id < end; ++id) {
    const Wavefront wave{.reached = &table(id), .fresh = &next_[id - begin]};
    for (const auto& [input, relation] : frontiers_[id].feeds) {
      if (input >= begin) context_.kernels.spread(context_.arcs[relation], rules_, now_[input - begin], worlds_, wave);
    }
  }
  for (RowTable& done : now_) done.clear();
}

// Takes over the nodes of `next_`, and leaves there the last few that grew.
void Sweeper::pull_until_sparse(FrontierId begin, FrontierId end, std::size_t few_nodes) {
  // `unread` holds the nodes that grew in the last round or in this one, `grown` those of this one.
  std::vector<NodeSet> unread(end - begin, NodeSet(context_.node_count));
  std::vector<NodeSet> grown = unread;
  for (FrontierId place = 0; place < end - begin; ++place) {
    unread[place].insert_all(next_[place].nodes());
    next_[place] = context_.new_table();
  }
  for (std::size_t growth = few_nodes + 1; growth > few_nodes;) {
    growth = 0;
    for (FrontierId id = begin; id < end; ++id) {
      const std::array marks = {unread[id - begin].bits(), grown[id - begin].bits()};
      for (const Feed& feed : frontiers_[id].feeds) {
        if (feed.input >= begin) growth += pull_together(feed, unread[feed.input - begin].bits(), table(id), marks);
      }
    }
    std::swap(unread, grown);
    for (NodeSet& set : grown) set.clear();
  }
  for (FrontierId id = begin; id < end; ++id) {
    for (const std::uint32_t node : table(id).nodes()) {
      if (unread[id - begin].bits().holds(node)) next_[id - begin].add(node) = table(id).at(node);
    }
  }
}

}  // namespace probpath::cpu
