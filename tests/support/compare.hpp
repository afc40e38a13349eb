// The engine against the oracle. Both look at the same worlds, so their counts must be equal.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/engine.hpp"
#include "support/oracle.hpp"
#include "support/random_case.hpp"

namespace probpath::oracle {

// What the oracle needs to look at the case as the library does.
Rules rules_of(const Case& asked, const EngineSettings& settings = {});
Worlds worlds_of(const Case& asked, std::uint64_t stream);
// All that is needed to repeat it.
std::string describe(const Case& asked, const EngineSettings& settings = {});

// At pair * patterns + pattern. The case's hidden labels are added to those of `settings`.
std::vector<std::uint32_t> engine_hits(const Case& asked, EngineSettings settings = {},
                                       const Execution& execution = {.device = "cpu"});
std::vector<std::uint32_t> oracle_hits(const Case& asked, const EngineSettings& settings = {});

// Fails the test at the first cell that differs, printing all that is needed to repeat it. Returns whether none did.
bool expect_hits(const Case& asked, std::span<const std::uint32_t> expected, const EngineSettings& settings = {},
                 const Execution& execution = {.device = "cpu"});

struct Seeds {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

// `expect_hits` on `random_case` of each seed, until one fails.
void expect_matches_oracle(const EngineSettings& settings, Seeds seeds);

}  // namespace probpath::oracle
