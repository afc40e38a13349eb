// Filtered ranks. Each link poses two questions, one for each end: given the class and the other end, where does the
// true node stand among all nodes of its type, once those that are also known to be right have been taken out? A
// true node that no pattern reaches is missed, since `top` never offers it.
#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <utility>

#include "classify/evaluate/leaks.hpp"
#include "classify/model/link_graph.hpp"
#include "classify/rank/ranker.hpp"
#include "probpath/error.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace probpath {
namespace {

// Numbers the nodes and classes of links as the model does. Those that it lacks get the next free numbers.
class Numbering {
 public:
  explicit Numbering(const Model& model) : model_(model) {}

  std::vector<Observation> observe(const Links& links) {
    check_links(links);
    refuse_non_links(links, model_.spec.classes.names);
    const Layout layout = layout_for(model_.spec, links);
    std::vector<Observation> observed;
    for (const Link& link : links.rows) {
      observed.push_back({node(links.names[link.source], layout.source_type),
                          node(links.names[link.target], layout.target_type), class_index(links.class_of(link))});
    }
    const auto has_ends = [&](const Observation& link) { return knows_ends(link); };
    const auto has_class = [&](const Observation& link) { return knows_class(link); };
    check_some_known(links, std::ranges::any_of(observed, has_ends), std::ranges::any_of(observed, has_class));
    return observed;
  }

  // Sorts some of `links`, and adds their reverses if they are undirected.
  std::vector<Observation> as_listed(std::vector<Observation> some, const Links& links) const {
    std::sort(some.begin(), some.end());
    const FeatureSpec& spec = model_.spec;
    if (spec.one_sided() && (spec.layout.undirected || links.layout.undirected)) add_reverses(some);
    return some;
  }

  bool knows_ends(const Observation& link) const {
    return std::max(link.source, link.target) < model_.graph.node_count();
  }
  bool knows_class(const Observation& link) const { return link.class_index < model_.spec.classes.size(); }

 private:
  std::uint32_t node(const std::string& name, const std::string& type) {
    if (const NodeId id = model_.graph.find(name, type); id != kUnknownNode) return static_cast<std::uint32_t>(id);
    return new_nodes_.emplace(std::pair(type, name), model_.graph.node_count() + new_nodes_.size()).first->second;
  }

  std::uint32_t class_index(const std::string& name) {
    const std::vector<std::string>& names = model_.spec.classes.names;
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return static_cast<std::uint32_t>(found - names.begin());
    return new_classes_.emplace(name, names.size() + new_classes_.size()).first->second;
  }

  const Model& model_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> new_nodes_;
  std::map<std::string, std::uint32_t> new_classes_;
};

// The sought ends of links.
using Answers = std::vector<std::uint32_t>;
using ByAnchor = std::map<std::uint32_t, Answers>;
using ByClass = std::map<std::uint32_t, ByAnchor>;

ByClass group(std::span<const Observation> links, End sought) {
  ByClass groups;
  for (auto [anchor, node, class_index, level] : links) {
    if (sought == End::source) std::swap(anchor, node);
    groups[class_index][anchor].push_back(node);
  }
  return groups;
}

// How many other candidates score above a node, and how many tie with it.
struct Standing {
  double above = 0;
  double tied = 0;

  // 1 / its mean rank over all orders of the tied nodes. That never exceeds the mean of the reciprocal ranks.
  double reciprocal_rank() const { return 1 / (1 + above + tied / 2); }
  // The share of those orders that put it among the first `places`.
  double hit(double places) const { return std::clamp((places - above) / (tied + 1), 0.0, 1.0); }
};

template <class T>
Standing standing_among(const std::vector<T>& sorted, T value) {
  const auto tied = std::ranges::equal_range(sorted, value);
  return {static_cast<double>(sorted.end() - tied.end()), static_cast<double>(tied.size())};
}

// The ranking that needs no path: by each node's training links of one class.
class Frequencies {
 public:
  Frequencies(const Model& model, std::uint32_t class_index, End sought, NodeRange nodes)
      : nodes_(nodes), counts_(nodes.size()) {
    for (const Observation& link : model.links) {
      const std::uint32_t node = sought == End::source ? link.source : link.target;
      if (link.class_index == class_index && nodes.contains(node)) ++counts_[node - nodes.begin];
    }
    sorted_ = counts_;
    std::ranges::sort(sorted_);
  }

  double reciprocal_rank(std::uint32_t node, const Answers& excluded) const {
    if (!nodes_.contains(node)) return 0;
    const std::size_t own = counts_[node - nodes_.begin];
    Standing standing = standing_among(sorted_, own);
    for (const std::uint32_t other : excluded) {
      if (counts_[other - nodes_.begin] > own) --standing.above;
      if (counts_[other - nodes_.begin] == own) --standing.tied;
    }
    return standing.reciprocal_rank();
  }

 private:
  NodeRange nodes_;
  std::vector<std::size_t> counts_;
  std::vector<std::size_t> sorted_;
};

// Questions are asked in the order of classes and nodes, so that the order of the rows cannot show in the sums.
class RankSums {
 public:
  // `known` has all the right answers, those of `asked` among them.
  void add(const Model& model, std::span<const Observation> asked, std::span<const Observation> known,
           const Execution& execution) {
    // Undirected links are listed both ways, so their targets are all their ends.
    const bool is_mirrored = model.spec.layout.undirected && model.spec.one_sided();
    const double before = questions_;
    const double count = static_cast<double>(asked.size()) * (is_mirrored ? 1 : 2);
    Execution inner = execution;
    inner.on_progress = [&](double answered) {
      if (execution.on_progress) execution.on_progress((answered - before) / count);
    };
    for (const End sought : {End::source, End::target}) {
      if (is_mirrored && sought == End::source) continue;
      const ByClass right = group(known, sought);
      for (const auto& [class_index, questions] : group(asked, sought)) {
        ask(model, sought, class_index, questions, right.at(class_index), inner);
      }
    }
    questions_ = before + count;
  }

  RankingScores means() const {
    return {.mrr = sums_.mrr / questions_,
            .hits_at_1 = sums_.hits_at_1 / questions_,
            .hits_at_3 = sums_.hits_at_3 / questions_,
            .hits_at_10 = sums_.hits_at_10 / questions_,
            .reached = sums_.reached / questions_,
            .frequency_mrr = sums_.frequency_mrr / questions_};
  }

 private:
  // The progress that it reports is the number of questions so far.
  void ask(const Model& model, End sought, std::uint32_t class_index, const ByAnchor& asked, const ByAnchor& known,
           const Execution& execution) {
    if (class_index >= model.spec.classes.size()) return;
    const NodeRange nodes = nodes_at(sought, model.graph, model.spec.layout);
    const Frequencies frequencies(model, class_index, sought, nodes);
    std::vector<NodeId> anchors;
    anchors.reserve(asked.size());
    for (const auto& [anchor, answers] : asked) anchors.push_back(NodeId{anchor});
    const auto visit = [&](std::size_t index, std::span<Ranker::Candidate> candidates) {
      const auto anchor = static_cast<std::uint32_t>(anchors[index]);
      Answers excluded = known.at(anchor);
      excluded.push_back(anchor);
      std::erase_if(excluded, [&](std::uint32_t node) { return !nodes.contains(node); });
      sort_unique(excluded);
      add_ranks(asked.at(anchor), candidates, excluded);
      for (const std::uint32_t node : asked.at(anchor)) {
        sums_.frequency_mrr += frequencies.reciprocal_rank(node, excluded);
      }
      questions_ += static_cast<double>(asked.at(anchor).size());
      execution.on_progress(questions_);
    };
    Ranker(model, class_index, sought, execution).score(anchors, visit, {});
  }

  void add_ranks(const Answers& answers, std::span<const Ranker::Candidate> candidates, const Answers& excluded) {
    std::vector<double> others;
    for (const auto& [node, score] : candidates) {
      if (!std::ranges::binary_search(excluded, node)) others.push_back(score);
    }
    std::ranges::sort(others);
    for (const std::uint32_t node : answers) {
      const auto found = std::ranges::lower_bound(candidates, node, {}, &Ranker::Candidate::node);
      if (found == candidates.end() || found->node != node) continue;
      const Standing standing = standing_among(others, found->score);
      sums_.mrr += standing.reciprocal_rank();
      sums_.hits_at_1 += standing.hit(1);
      sums_.hits_at_3 += standing.hit(3);
      sums_.hits_at_10 += standing.hit(10);
      ++sums_.reached;
    }
  }

  double questions_ = 0;
  RankingScores sums_;
};

void warn_of_lost_links(const Numbering& numbering, std::span<const Observation> links, const Execution& execution) {
  const auto warn = [&](std::string_view what, const std::function<bool(const Observation&)>& applies) {
    warn_of_links(execution, std::ranges::count_if(links, applies), links.size(),
                  fmt::format("{}: they count as missed", what));
  };
  warn("an end is unknown", [&](const Observation& link) { return !numbering.knows_ends(link); });
  warn("the ends are one node", [](const Observation& link) { return link.source == link.target; });
  warn("the class is one that training never saw",
       [&](const Observation& link) { return !numbering.knows_class(link); });
}

}  // namespace

RankingScores Classifier::evaluate_ranking(const Links& links, std::span<const Links> known, const Execution& execution,
                                           Trained trained) const {
  if (!model_->spec.ranks) {
    throw InputError({.cause = "this model tells the class of a link, not which pairs are linked",
                      .remedy = "train it with `rank`"});
  }
  Numbering numbering(*model_);
  const std::vector<Observation> observed = numbering.observe(links);
  warn_of_lost_links(numbering, observed, execution);
  std::vector<Observation> all = numbering.as_listed(observed, links);
  all.insert(all.end(), model_->links.begin(), model_->links.end());
  for (const Links& more : known)
    std::ranges::copy(numbering.as_listed(numbering.observe(more), more), std::back_inserter(all));

  RankSums sums;
  const auto rank = [&](const Model& blind, std::span<const std::size_t> rows, const Execution& inner) {
    std::vector<Observation> asked;
    asked.reserve(rows.size());
    for (const std::size_t row : rows) asked.push_back(observed[row]);
    with_threads(execution.threads, [&] { sums.add(blind, numbering.as_listed(asked, links), all, inner); });
  };
  score_unseen(*model_, links, trained, execution, rank);
  return sums.means();
}

}  // namespace probpath
