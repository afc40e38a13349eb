// Results as text for people, and as JSON.
#pragma once

#include <span>
#include <string>

#include "bench/equal_error.hpp"
#include "bench/gradients.hpp"
#include "bench/machine.hpp"
#include "bench/measure.hpp"

namespace probpath::bench {

std::string describe(const Machine& machine);

std::string table_header();
std::string table_row(const Measurement& measurement);
std::string table_notes();
std::string to_json(const Machine& machine, const QueryOptions& options, std::span<const Measurement> measurements);

std::string describe(const Race& race);
std::string to_json(const Machine& machine, const QueryOptions& options, const Race& race);

std::string describe(std::span<const GradientRace> races);
std::string to_json(const Machine& machine, const QueryOptions& options, std::span<const GradientRace> races);

}  // namespace probpath::bench
