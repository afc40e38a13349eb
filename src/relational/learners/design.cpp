#include "relational/learners/design.hpp"

#include <algorithm>

namespace probpath::relational {

Design::Design(const Lesson& lesson, std::span<const Block> blocks) {
  for (const Block& block : blocks) {
    first_columns_.push_back(columns() + column_count(block.aggregate, lesson.features[block.feature].size));
  }
  std::vector<Entry> entries;
  for (std::size_t index = 0; index < lesson.examples.size(); ++index) {
    entries = {{0, 1}};
    for (std::size_t at = 0; at < blocks.size(); ++at) {
      const Block& block = blocks[at];
      for_each_column(block.aggregate, lesson.examples.sets.at(index, block.feature),
                      lesson.features[block.feature].size, [&](std::uint32_t column, float number) {
                        entries.push_back({first_columns_[at] + column, block.scale * number});
                      });
    }
    rows_.push_back(entries);
  }
}

std::size_t Design::block_of(std::uint32_t column) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(first_columns_, column) - first_columns_.begin()) - 1;
}

}  // namespace probpath::relational
