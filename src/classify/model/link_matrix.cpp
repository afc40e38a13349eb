#include "classify/model/link_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/radix_sort.hpp"

namespace probpath {
namespace {

struct HalfLink {
  std::uint32_t neighbour;
  std::uint32_t class_index;
};

// Each node's links, by neighbour and then by class.
class LinksByNode {
 public:
  LinksByNode(std::span<const Observation> links, std::size_t node_count, End end)
      : links_(links.size()), starts_(node_count + 2), degrees_(node_count), neighbour_starts(node_count + 1) {
    const auto node = end == End::source ? &Observation::source : &Observation::target;
    const auto neighbour = end == End::source ? &Observation::target : &Observation::source;
    const Observation* last = nullptr;
    for (const Observation& link : links) {
      const bool repeats = last != nullptr && last->source == link.source && last->target == link.target;
      ++starts_[link.*node + 2];
      degrees_[link.*node] += repeats ? 0 : 1;
      neighbour_starts[link.*neighbour + 1] += repeats ? 0 : 1;
      last = &link;
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::partial_sum(neighbour_starts.begin(), neighbour_starts.end(), neighbour_starts.begin());
    for (const Observation& link : links) links_[starts_[link.*node + 1]++] = {link.*neighbour, link.class_index};
  }

  std::span<const HalfLink> of(std::uint32_t node) const {
    return std::span(links_).subspan(starts_[node], starts_[node + 1] - starts_[node]);
  }

  std::vector<std::uint32_t> ranked_nodes() const {
    std::vector<std::uint32_t> linked;
    for (std::uint32_t node = 0; node < degrees_.size(); ++node) {
      if (degrees_[node] != 0) linked.push_back(node);
    }
    std::vector<std::uint32_t> scratch(linked.size());
    radix_sort<std::uint32_t>(linked, scratch, [&](std::uint32_t node) { return std::uint64_t{degrees_[node]}; });
    return linked;
  }

 private:
  std::vector<HalfLink> links_;
  std::vector<std::uint32_t> starts_;
  std::vector<std::uint32_t> degrees_;

 public:
  std::vector<std::uint32_t> neighbour_starts;  // Of their cells.
};

// The links between a node and one neighbour, as one.
struct Merged {
  std::uint32_t neighbour;
  std::uint32_t commonest_class;
  double value;
};

// Each class's number over the largest, so that no sum overflows. All 0 if they are not numbers.
std::vector<double> scaled_values(const Classes& classes) {
  std::vector<double> values(classes.size());
  if (!classes.numeric()) return values;
  const double scale = std::max(std::abs(classes.values.front()), std::abs(classes.values.back()));
  std::ranges::transform(classes.values, values.begin(), [&](double value) { return value / scale; });
  return values;
}

void merge_repeats(std::span<const HalfLink> links, std::span<const double> values, std::vector<Merged>& row) {
  row.clear();
  for (std::size_t begin = 0, end = 0; begin < links.size(); begin = end) {
    Merged merged{links[begin].neighbour, links[begin].class_index, values[links[begin].class_index]};
    std::size_t run = 1;
    std::size_t longest = 1;
    for (++end; end < links.size() && links[end].neighbour == merged.neighbour; ++end) {
      merged.value += values[links[end].class_index];
      run = links[end].class_index == links[end - 1].class_index ? run + 1 : 1;
      if (run > longest) merged.commonest_class = links[end].class_index;
      longest = std::max(longest, run);
    }
    if (end - begin > 1) merged.value /= static_cast<double>(end - begin);
    row.push_back(merged);
  }
}

void take_deviations(std::span<Merged> row) {
  double low = row[0].value;
  double high = low;
  double sum = 0;
  for (const Merged& merged : row) {
    low = std::min(low, merged.value);
    high = std::max(high, merged.value);
    sum += merged.value;
  }
  const double mean = sum / static_cast<double>(row.size());
  for (Merged& merged : row) {
    const double deviation = high - low < 1e-14 ? 0 : (merged.value - mean) / std::max(high - mean, mean - low);
    merged.value = std::abs(deviation) < kNegligibleScore ? 0 : deviation;
  }
}

void make_unit_histogram(std::span<const Merged> row, std::span<double> counts) {
  for (const Merged& merged : row) ++counts[merged.commonest_class];
  for (double& count : counts) count -= static_cast<double>(row.size()) / static_cast<double>(counts.size());
  const double length = std::sqrt(std::inner_product(counts.begin(), counts.end(), counts.begin(), 0.0));
  for (double& count : counts) count = length == 0 ? 0 : count / length;
}

}  // namespace

LinkMatrix::LinkMatrix(std::span<const Observation> links, std::size_t node_count, const Classes& classes,
                       const SimilarityOptions& options)
    : row_starts{0} {
  const LinksByNode by_node(links, node_count, options.end);
  const std::vector<double> values = scaled_values(classes);
  nodes = by_node.ranked_nodes();
  cells.resize(by_node.neighbour_starts.back());
  windows.resize(cells.size());
  if (options.measure == Similarity::histogram) histograms.resize(nodes.size() * classes.size());

  std::vector<std::uint32_t> next_cell = by_node.neighbour_starts;
  std::vector<Merged> merged_row;
  const bool by_class = options.measure == Similarity::agreement;
  std::uint32_t placed = 0;
  for (std::uint32_t rank = 0; rank < nodes.size(); ++rank) {
    merge_repeats(by_node.of(nodes[rank]), values, merged_row);
    take_deviations(merged_row);
    if (!histograms.empty()) make_unit_histogram(merged_row, {&histograms[rank * classes.size()], classes.size()});
    for (const Merged& merged : merged_row) {
      const std::uint32_t place = next_cell[merged.neighbour]++;
      const float value = by_class ? static_cast<float>(merged.commonest_class) : static_cast<float>(merged.value);
      cells[place] = {value, value * value, rank};
      windows[placed++] = {place - std::min(options.reach, place - by_node.neighbour_starts[merged.neighbour]), place};
    }
    row_starts.push_back(placed);
  }
}

}  // namespace probpath
