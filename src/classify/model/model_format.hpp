// The records of a model's file. docs/classification.md lists its arrays. Enumerators are stored by number, so their
// order is fixed.
#pragma once

#include <cstdint>

#include "io/store/stored_file.hpp"

namespace probpath::model_format {

inline constexpr StoredFormat kFormat{
    .kind = "model", .version = 2, .remedy = "make it again with probpath train or learn"};

struct StoredSettings {
  std::uint64_t seed;
  std::uint64_t max_steps;
  std::uint32_t worlds;
  std::uint8_t paths;
  std::uint8_t sampling;
  std::uint8_t hide_direct;
  std::uint8_t optimize;
};

struct StoredMethod {
  double link_probability;
  std::uint32_t raw;
  std::uint32_t ranks;
};

struct StoredSimilarity {
  std::uint16_t end;
  std::uint16_t twins;
  std::uint32_t measure;
  std::uint32_t neighbours;
  std::uint32_t reach;
};

struct StoredLink {
  std::uint32_t source;
  std::uint32_t target;
  std::uint32_t class_index;
};

struct StoredLayer {
  std::uint32_t label;
  std::uint32_t undirected;
  std::uint32_t edge_count;
};

template <class To, class Enum>
constexpr To number(Enum value) {
  return static_cast<To>(value);
}

}  // namespace probpath::model_format
