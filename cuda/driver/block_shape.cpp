#include <algorithm>
#include <utility>

#include "driver/closure/closures.hpp"

namespace probpath::gpu {

BlockShape::BlockShape(const Context& context, const Worlds& worlds, double rows, double crossings) {
  constexpr double kAmpleRows = 1 << 24;  // Enough to fill any GPU.
  if (context.device.available() < context.device.budget() / 2) context.graph.evict(context.plan);
  const double room = static_cast<double>(context.device.available()) / 3 / sizeof(Mask);
  const auto edges = static_cast<double>(context.graph.uncertain_edges(context.plan).size());
  table = edges != 0 && edges <= room && chosen(context.tuning.mask_table, crossings >= 2 * edges);
  const double fitting = std::min(room, kAmpleRows) / std::max({rows, table ? edges : 0, 1.0});
  blocks = static_cast<std::uint32_t>(std::clamp<double>(fitting, 1, worlds.block_count()));
}

bool BlockShape::shrink(const Context& context) {
  if (context.graph.evict(context.plan)) return true;
  context.graph.drop_table();
  if (blocks == 1) return std::exchange(table, false);
  blocks /= 2;
  return true;
}

CoinsView BlockShape::coins(const Context& context, const Worlds& worlds, std::uint32_t first_block) const {
  const BlockRange all{worlds.block(0).key, worlds.first_block, worlds.count, worlds.stratified};
  return context.graph.coins(context.graph.uncertain_edges(context.plan), all.slice(first_block, blocks), table);
}

}  // namespace probpath::gpu
