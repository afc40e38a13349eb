// A link's class shapes the similarity edges and its ends' class frequencies, so hiding its edge is not enough to keep
// it out of its own features. The links are therefore split into parts, and each part is described by the others.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "classify/discovery/path_census.hpp"
#include "classify/features/link_features.hpp"
#include "classify/train/training_data.hpp"
#include "engine/engine.hpp"
#include "solver/feature_matrix.hpp"

namespace probpath {

inline constexpr std::size_t kParts = 10;

// Whether every link has its reverse. A link and its reverse must then be held out together. Otherwise the model would
// learn only to look for the reverse, which the graph lacks at prediction time.
bool are_mutual(std::span<const Observation> links);

// All the links of a pair fall in one part, and if they are `mutual`, so do those of its reverse.
std::size_t part_number(Pair pair, bool mutual);

// `examples`, which are sorted, by part and then by a hash of the pair, so that the first few are a fair sample.
std::vector<Observation> sort_by_part(std::span<const Observation> examples, bool mutual);

// The links that describe the pairs of one part. `parts` has the number of each link's.
std::vector<Observation> links_outside(std::span<const Observation> links, std::span<const std::uint8_t> parts,
                                       std::size_t part);

// Builds the parts' graphs several at a time, and searches them in turn, each in as few batches as fit the memory.
class CrossFitter {
 public:
  // `examples` are sorted by part, and need not be links of the graph. With `FeatureSpec::raw`, all are described by
  // one graph of all the links. `training` must outlive this object.
  CrossFitter(const TrainingData& training, std::span<const Observation> examples);

  // A row for each example. `spec` replaces that of the training data. With `keep_graphs`, those that fit the
  // memory are kept for later calls, on the device too.
  FeatureMatrix describe(const FeatureSpec& spec, Execution execution, bool keep_graphs = false);
  void drop_graphs();

  // Offers the census the first `rows` examples.
  void list_paths(std::size_t rows, PathCensus& census) const;

 private:
  struct Part {
    std::size_t number = 0;
    std::size_t first_row = 0;
    std::vector<Pair> pairs;
    std::unique_ptr<Graph> graph;  // While it is in use, or kept.
  };

  std::size_t kept_bytes() const;

  const TrainingData& training_;
  std::size_t row_count_;
  std::vector<std::uint8_t> link_parts_;
  std::vector<Part> parts_;
};

}  // namespace probpath
