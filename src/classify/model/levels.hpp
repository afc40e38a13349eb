// Bins hide how far into its bin a number lies, which says much about the next link of the same node. So a binned link
// keeps its *level*: the log odds of its number's rank among those of the training links. Levels are modelled as the
// sum of an effect of the source, an effect of the target, and noise.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "classify/model/classes.hpp"
#include "probpath/tables.hpp"

namespace probpath {

// Evenly spaced quantiles of the links' classes, which are numbers.
std::vector<double> quantiles_of(const Links& links);

// 0 if there are no quantiles.
float level_of(std::span<const double> quantiles, const Links& links, const Link& link);

class LevelEffects {
 public:
  // What is known of one end of a pair.
  struct Estimate {
    double effect = 0;
    double spread = 0;  // The standard deviation of its links' levels about the sum of their two effects.
  };

  LevelEffects(std::span<const Observation> links, std::size_t node_count);

  // For the source and the target, either of which may be unknown. `own_links` are the pair's, and are left out.
  std::array<Estimate, 2> of(Pair pair, std::span<const Observation> own_links) const;

 private:
  // Over the links that have a node at one end.
  struct Sums {
    double count = 0;
    double levels = 0;   // Less the effects of their other ends.
    double squares = 0;  // Of what neither effect explains.
  };

  struct Side {
    std::vector<Sums> nodes;
    double shrinkage = 3;  // How many links an effect of 0 is worth.

    double effect(const Sums& sums) const { return sums.levels / (sums.count + shrinkage); }
  };

  double effect_at(std::size_t side, const Observation& link) const;
  void refit(std::span<const Observation> links);

  std::array<Side, 2> sides_;
  double noise_ = 1;  // A variance.
};

// Sets each bin's log odds, for a level with a logistic distribution. `priors` are the bins' shares.
void bin_log_odds(double mean, double spread, std::span<const double> priors, std::span<double> log_odds);

}  // namespace probpath
