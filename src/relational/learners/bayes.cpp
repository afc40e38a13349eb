// The relational Bayesian classifier of Neville, Jensen and Gallagher (ICDM 2003), in which every value of every
// multiset is an independent draw given the class, and that of second order of Tiwari and Saradhi (2019), in which
// some features go in pairs and the draws are the members of their cross product.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "graph/identity.hpp"
#include "relational/learners/learners.hpp"
#include "support/parallel.hpp"

namespace probpath::relational {
namespace {

// More bounds on the search for pairs: the cells of a pair's table, and the examples that all pairs are scored on.
constexpr std::size_t kMostCells = 1024;
constexpr std::size_t kMostScorings = 4'000'000;

// How often each class drew each value, smoothed. A value that no example has says nothing of the class.
class DrawTable {
 public:
  DrawTable(std::size_t values, std::size_t classes)
      : classes_(classes), counts_(values * classes), totals_(classes), logs_(counts_.size()) {}

  void add(Multiset draws, std::uint32_t own) {
    for (const Entry draw : draws) {
      counts_[draw.value * classes_ + own] += draw.weight;
      totals_[own] += draw.weight;
    }
  }

  // Adds one draw of each value to each class.
  void smooth_evenly() {
    std::vector<double> extra(counts_.size());
    for (std::size_t cell = 0; cell < counts_.size(); cell += classes_) {
      if (std::accumulate(&counts_[cell], &counts_[cell] + classes_, 0.0) > 0) std::fill_n(&extra[cell], classes_, 1);
    }
    smooth(extra);
  }

  // Adds as many draws, but shared out as if the two features were independent: with few examples, second order falls
  // back on first.
  void smooth_towards(const DrawTable& first, const DrawTable& second) {
    const auto draws = static_cast<double>(first.seen_values() * second.seen_values());
    std::vector<double> independent;
    std::vector<double> extra;
    for (std::size_t one = 0; one < first.values(); ++one) {
      for (std::size_t other = 0; other < second.values(); ++other) {
        for (std::size_t own = 0; own < classes_; ++own) {
          independent.push_back(first.logs_[one * classes_ + own] + second.logs_[other * classes_ + own]);
          extra.push_back(first.has_seen(one) && second.has_seen(other) ? draws * std::exp(independent.back()) : 0);
        }
      }
    }
    logs_ = std::move(independent);
    smooth(extra);
  }

  // Adds each class's log-likelihood of an example's draws, as if that example had not been counted.
  void add_left_out(Multiset draws, std::uint32_t truth, std::span<double> scores) const {
    double size = 0;
    for (const Entry draw : draws) size += draw.weight;
    for (const Entry draw : draws) {
      for (std::size_t own = 0; own < classes_; ++own) {
        const std::size_t cell = draw.value * classes_ + own;
        const auto without = [&] {
          return std::log(std::max(counts_[cell] - draw.weight, 1e-9) / (totals_[own] - size));
        };
        scores[own] += draw.weight * (own == truth ? without() : logs_[cell]);
      }
    }
  }

  std::vector<float> weights() const { return {logs_.begin(), logs_.end()}; }

 private:
  std::size_t values() const { return counts_.size() / classes_; }
  bool has_seen(std::size_t value) const { return counts_[value * classes_] > 0; }
  std::size_t seen_values() const {
    std::size_t seen = 0;
    for (std::size_t value = 0; value < values(); ++value) seen += has_seen(value) ? 1 : 0;
    return seen;
  }

  void smooth(std::span<const double> extra) {
    for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
      counts_[cell] += extra[cell];
      totals_[cell % classes_] += extra[cell];
    }
    for (std::size_t cell = 0; cell < counts_.size(); ++cell) {
      if (counts_[cell] > 0) logs_[cell] = std::log(counts_[cell] / totals_[cell % classes_]);
    }
  }

  std::size_t classes_;
  std::vector<double> counts_;  // A row a value.
  std::vector<double> totals_;
  std::vector<double> logs_;
};

class BayesLearner {
 public:
  explicit BayesLearner(const LearnerInput& input)
      : input_(input), examples_(input.examples), priors_(examples_.log_priors()) {
    for (std::uint32_t feature = 0; feature < input.features.size(); ++feature) {
      const bool is_used = !input.features[feature].overlaps;
      singles_.emplace_back(is_used ? input.features[feature].size : 0, examples_.class_count);
      if (is_used) used_.push_back(feature);
    }
    for (std::size_t row = 0; row < examples_.size(); ++row) {
      for (const std::uint32_t feature : used_)
        singles_[feature].add(examples_.sets.at(row, feature), examples_.classes[row]);
    }
    for (DrawTable& table : singles_) table.smooth_evenly();
  }

  std::vector<ScoredPair> choose_pairs(Cover cover) const {
    std::vector<ScoredPair> pairs;
    const std::vector<std::uint32_t> candidates = best_features();
    for (const std::uint32_t first : candidates) {
      for (const std::uint32_t second : candidates) {
        if (first < second && size(first) * size(second) <= kMostCells) pairs.push_back({first, second, 0});
      }
    }
    const std::vector<std::size_t> rows = sample_rows(pairs.size());
    parallel_for(pairs.size(), 1,
                 [&](std::size_t at, std::size_t) { pairs[at].score = score(pairs[at], rows, cover); });
    if (cover == Cover::paper) return greedy_cover(pairs);
    std::erase_if(pairs, [](const ScoredPair& pair) { return pair.score <= 0; });
    return cover == Cover::exact ? exact_cover(pairs) : greedy_cover(pairs);
  }

  Conditional build(Learner learner, std::span<const ScoredPair> pairs) const {
    Conditional model = input_.start(learner);
    const std::vector<std::size_t> rows = sample_rows(0);
    std::vector<bool> is_paired(singles_.size());
    for (const ScoredPair& pair : pairs) {
      model.terms.push_back({.kind = Term::Kind::pair,
                             .feature = pair.first,
                             .partner = pair.second,
                             .weights = joint(pair, rows).weights()});
      for (const auto& [one, other] : {std::pair(pair.first, pair.second), std::pair(pair.second, pair.first)}) {
        model.terms.push_back(
            {.kind = Term::Kind::fallback, .feature = one, .partner = other, .weights = singles_[one].weights()});
        is_paired[one] = true;
      }
    }
    for (const std::uint32_t feature : used_) {
      if (!is_paired[feature]) model.terms.push_back({.feature = feature, .weights = singles_[feature].weights()});
    }
    return model;
  }

 private:
  std::size_t size(std::uint32_t feature) const { return input_.features[feature].size; }

  // A sample of the rows, small enough for each of `tasks` tasks to score it. All rows if `tasks` is 0.
  std::vector<std::size_t> sample_rows(std::size_t tasks) const {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < examples_.size(); ++row) {
      if (tasks == 0 || mix_bits(examples_.keys[row]) % examples_.size() < kMostScorings / tasks) rows.push_back(row);
    }
    return rows;
  }

  static double log_probability(std::span<const double> scores, std::uint32_t truth) {
    const double best = std::ranges::max(scores);
    double total = 0;
    for (const double score : scores) total += std::exp(score - best);
    return scores[truth] - best - std::log(total);
  }

  std::vector<std::uint32_t> best_features() const {
    std::vector<std::uint32_t> features = used_;
    std::erase_if(features, [&](std::uint32_t feature) { return 2 * size(feature) > kMostCells; });
    if (features.size() <= kMostPairCandidates) return features;
    std::vector<double> likelihoods(singles_.size());
    std::vector<double> scores;
    for (const std::size_t row : sample_rows(features.size())) {
      for (const std::uint32_t feature : features) {
        scores.assign(priors_.begin(), priors_.end());
        singles_[feature].add_left_out(examples_.sets.at(row, feature), examples_.classes[row], scores);
        likelihoods[feature] += log_probability(scores, examples_.classes[row]);
      }
    }
    std::ranges::sort(features, {}, [&](std::uint32_t feature) { return std::pair(-likelihoods[feature], feature); });
    features.resize(kMostPairCandidates);
    return features;
  }

  Multiset cross(const ScoredPair& pair, std::size_t row, std::vector<Entry>& product) const {
    product.clear();
    for (const Entry one : examples_.sets.at(row, pair.first)) {
      for (const Entry other : examples_.sets.at(row, pair.second)) {
        product.push_back({one.value * input_.features[pair.second].size + other.value, one.weight * other.weight});
      }
    }
    return product;
  }

  DrawTable joint(const ScoredPair& pair, std::span<const std::size_t> rows) const {
    DrawTable table(size(pair.first) * size(pair.second), examples_.class_count);
    std::vector<Entry> product;
    for (const std::size_t row : rows) table.add(cross(pair, row, product), examples_.classes[row]);
    table.smooth_towards(singles_[pair.first], singles_[pair.second]);
    return table;
  }

  // The paper scores a pair by the log-likelihood of the class given it. That joins the features that predict best,
  // correlated or not. Our score is the gain of that over taking the two as independent, and 0 if it may be chance.
  double score(const ScoredPair& pair, std::span<const std::size_t> rows, Cover cover) const {
    const DrawTable table = joint(pair, rows);
    std::vector<Entry> product;
    std::vector<double> scores;
    double likelihood = 0;
    double gain = 0;
    double squares = 0;
    for (const std::size_t row : rows) {
      const std::uint32_t truth = examples_.classes[row];
      scores.assign(priors_.begin(), priors_.end());
      for (const std::uint32_t one : {pair.first, pair.second})
        singles_[one].add_left_out(examples_.sets.at(row, one), truth, scores);
      const double apart = log_probability(scores, truth);
      double together = apart;
      if (!cross(pair, row, product).empty()) {
        scores.assign(priors_.begin(), priors_.end());
        table.add_left_out(product, truth, scores);
        together = log_probability(scores, truth);
      }
      likelihood += together;
      gain += together - apart;
      squares += (together - apart) * (together - apart);
    }
    if (cover == Cover::paper) return likelihood;
    return gain > std::max(1.0, std::sqrt(squares)) ? gain : 0;
  }

  const LearnerInput& input_;
  const Examples& examples_;
  std::vector<float> priors_;
  std::vector<std::uint32_t> used_;
  std::vector<DrawTable> singles_;  // By feature.
};

}  // namespace

Conditional learn_bayes(const LearnerInput& input) { return BayesLearner(input).build(Learner::rbc, {}); }

Conditional learn_second_order_bayes(const LearnerInput& input, Cover cover) {
  const BayesLearner learner(input);
  return learner.build(Learner::rbc2, learner.choose_pairs(cover));
}

}  // namespace probpath::relational
