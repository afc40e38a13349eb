// What scripts/fuzz does for minutes with libFuzzer, done here for a moment with seeded mutations.
#include <gtest/gtest.h>

#include <random>

#include "fuzz/parsers.hpp"

namespace probpath::fuzz {
namespace {

// A stored file keeps its length, so that its arrays stay where its directory says.
std::string mutated(std::string input, bool keeps_length, std::mt19937& random) {
  for (auto changes = 1 + random() % 3; changes != 0 && !input.empty(); --changes) {
    const std::size_t at = random() % input.size();
    const char borrowed = input[random() % input.size()];
    switch (random() % (keeps_length ? 2 : 4)) {
      case 0:
        input[at] = static_cast<char>(input[at] ^ (1 << random() % 8));
        break;
      case 1:
        input[at] = borrowed;
        break;
      case 2:
        input.insert(at, 1, borrowed);
        break;
      default:
        input.erase(at, 1);
    }
  }
  return input;
}

void expect_sound(const Parser& parser, int rounds, bool keeps_length = false) {
  std::mt19937 random(1);
  for (const std::string& seed : parser.seeds()) {
    ASSERT_NO_THROW(parser.use(seed)) << ::testing::PrintToString(seed.substr(0, 200));
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
      const std::string input = mutated(seed, keeps_length, random);
      ASSERT_NO_THROW(accepted += parser.accepts(input) ? 1 : 0) << ::testing::PrintToString(input);
    }
    EXPECT_GT(accepted, 0) << ::testing::PrintToString(seed.substr(0, 200));
  }
}

TEST(Mutated, PatternsAreAnsweredOrRefused) { expect_sound(patterns, 300); }

TEST(Mutated, TablesAreReadOrRefused) { expect_sound(tables, 200); }

TEST(Mutated, StoredFilesWorkOrAreRefused) { expect_sound(stored_files, 200, true); }

}  // namespace
}  // namespace probpath::fuzz
