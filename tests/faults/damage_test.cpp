// Each kind of stored file, spoilt in every place. tests/io does the same for packed graphs and for --resume.
#include <gmock/gmock.h>

#include <cstring>
#include <functional>
#include <iterator>

#include "io/scratch.hpp"
#include "learn/saved_run.hpp"
#include "probpath/classifier.hpp"
#include "probpath/relational.hpp"

namespace probpath::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using Open = std::function<void(const std::string&)>;

class Damage : public ::testing::Test {
 protected:
  static std::string bytes_of(const std::string& name) {
    std::ifstream file(PROBPATH_SOURCE_DIR "/tests/" + name, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::string refusal(const Open& open, const std::string& bytes) const {
    return message_of<InputError>([&] { open(scratch.write("out.probpath-resume", bytes)); });
  }

  const std::vector<std::pair<std::string, Open>> models{
      {"classify/version1.nodes.model", Classifier::load},
      {"relational/version1.model", relational::Network::load},
      {"learn/version1.checkpoint", [](const std::string& path) { load_run(path, {}, {}); }}};
  Scratch scratch;
};

TEST_F(Damage, EveryTruncationAndFlippedByteIsReported) {
  for (const auto& [name, open] : models) {
    const std::string whole = bytes_of(name);
    ASSERT_GT(whole.size(), 800);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
      ASSERT_THAT(refusal(open, flipped), HasSubstr("damaged")) << name << ' ' << at;
      ASSERT_THAT(refusal(open, whole.substr(0, at)), HasSubstr("damaged")) << name << ' ' << at;
    }
  }
}

TEST_F(Damage, ANewerVersionIsNotCalledDamage) {
  constexpr std::size_t kVersionAt = 48;
  auto all = models;
  all.emplace_back("io/version1.pack", [](const std::string& path) { read_graph(path); });
  all.emplace_back("cli/version1.checkpoint", [&](const std::string&) {
    scratch.write("out.probpath-part", bytes_of("cli/version1.draft"));
    OutputFile output(scratch.path("out"));
    Checkpoint(output).restore();
  });
  for (const auto& [name, open] : all) {
    std::string newer = bytes_of(name);
    newer.at(kVersionAt) = 99;
    const std::size_t body = newer.size() - sizeof(std::uint64_t);
    const std::uint64_t checksum = hash_bytes(std::as_bytes(std::span(newer).first(body)));
    std::memcpy(&newer[body], &checksum, sizeof checksum);
    EXPECT_THAT(refusal(open, newer), AllOf(HasSubstr("format version 99, newer"), HasSubstr("upgrade"))) << name;
  }
}

}  // namespace
}  // namespace probpath::testing
