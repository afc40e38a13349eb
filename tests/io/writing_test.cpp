// Output files, result tables and checkpoints.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include "io/graph_text.hpp"
#include "io/load/pair_reader.hpp"
#include "io/scratch.hpp"
#include "io/store/checkpoint.hpp"
#include "io/write/result_writer.hpp"
#include "probpath/output.hpp"

namespace probpath::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Writing : public ::testing::Test {
 protected:
  std::string table(const std::string& name, const ResultColumns& columns, const RowTexts& texts,
                    const std::vector<double>& numbers) {
    OutputFile file(scratch.path(name));
    ResultWriter writer(file, columns);
    writer.write(texts, numbers);
    writer.commit();
    return scratch.read(name);
  }

  Scratch scratch;
};

TEST_F(Writing, AFileIsReplacedOnlyByACommit) {
  const std::string path = scratch.write("out", "old");
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
  OutputFile(path).write("lost");
  EXPECT_THAT(scratch.names(), ElementsAre("out"));
  OutputFile file(path);
  file.write("new");
  EXPECT_EQ(scratch.read("out"), "old");
  EXPECT_THAT(message_of<InputError>([&] { OutputFile{path}; }), HasSubstr("another run is writing it"));
  file.commit();
  EXPECT_EQ(scratch.read("out"), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT(scratch.names(), ElementsAre("out"));
}

TEST_F(Writing, LinksAreFollowedAndPipesAreKept) {
  fs::create_symlink("real", scratch.path("link"));
  OutputFile linked(scratch.path("link"));
  linked.write("x");
  linked.commit();
  EXPECT_TRUE(fs::is_symlink(scratch.path("link")));
  EXPECT_EQ(scratch.read("real"), "x");

  ASSERT_EQ(::mkfifo(scratch.path("pipe").c_str(), 0600), 0);
  const int reader = ::open(scratch.path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  OutputFile piped(scratch.path("pipe"));
  piped.write("y");
  piped.commit();
  char got = 0;
  EXPECT_EQ(::read(reader, &got, 1), 1);
  EXPECT_EQ(got, 'y');
  EXPECT_TRUE(fs::is_fifo(scratch.path("pipe")));
  ::close(reader);
}

TEST_F(Writing, ABadPathFailsOnOpening) {
  EXPECT_THROW(OutputFile{scratch.path("absent/out")}, InputError);
  EXPECT_THROW(OutputFile{scratch.path("")}, InputError);
}

TEST_F(Writing, NumbersArePrintedAsPrintfPrintsThem) {
  std::vector<double> numbers = {0, -0.0, 1, 0.9999995, 0.0000005, 8.9999996, 9.9999996, -2.5, 1e300};
  for (int hits = 0; hits <= 4096; ++hits) numbers.push_back(hits / 4096.0);  // Many end in an exact half.
  std::mt19937_64 random(1);
  for (int count = 0; count < 50'000; ++count) numbers.push_back(static_cast<double>(random() % 20'000'000) / 2e6);
  std::string expected = "x\n";
  for (const double number : numbers) {
    std::array<char, 400> text{};
    expected.append(text.data(), std::snprintf(text.data(), text.size(), "%.6f\n", number));
  }
  EXPECT_TRUE(table("out", {.numbers = {"x"}}, {}, numbers) == expected);
}

TEST_F(Writing, OnlyZeroAndOneArePrintedAsThat) {
  const std::vector<double> numbers = {0, 1, 0.25, 0.00001234, 1e-7, 1.23456e-6, 0.9999996, 1 - 1.234e-9, 3.21e-40};
  EXPECT_EQ(table("out", {.numbers = {"x"}, .digits = Digits::probability}, {}, numbers),
            "x\n0.000000\n1.000000\n0.250000\n0.000012\n0.0000001\n0.00000123\n0.9999996\n0.99999999877\n3.21e-40\n");
  EXPECT_EQ(table("out", {.numbers = {"x"}, .digits = Digits::rare_probability}, {}, {1.234567e-7, 0.9999996, 1}),
            "x\n1.23457e-07\n0.9999996\n1\n");
  OutputFile file(scratch.path("shares"));
  ResultWriter writer(file, {.numbers = {"x"}});
  writer.write_shares({}, std::vector<std::uint32_t>(400'001, 1), 400'000);
  writer.write_shares({}, std::vector<std::uint32_t>{1, 9'999'996}, 10'000'000);
  writer.commit();
  EXPECT_THAT(scratch.read("shares"), ::testing::EndsWith("\n0.0000025\n0.0000001\n0.9999996\n"));
}

TEST_F(Writing, APrintedIntervalHoldsTheTrueOneAndLittleMore) {
  std::mt19937_64 random(3);
  std::vector<double> numbers;
  for (int count = 0; count < 30'000; ++count) {
    const double small = std::pow(10.0, -std::uniform_real_distribution(0.0, 15.0)(random));
    const double round = static_cast<double>(1 + random() % 999'999) / 1e6;
    for (const double value : {small, 1 - small, round, std::nextafter(round, 0.0), std::nextafter(round, 1.0)})
      numbers.insert(numbers.end(), 3, value);
  }
  std::istringstream text(table("out", {.numbers = {"p", "low", "high"}, .digits = Digits::interval}, {}, numbers));
  text.ignore(100, '\n');
  for (std::size_t cell = 0; cell < numbers.size(); cell += 3) {
    const double value = numbers[cell];
    double shown = 0;
    double low = 0;
    double high = 0;
    ASSERT_TRUE(text >> shown >> low >> high);
    ASSERT_TRUE(0 < low && low <= value && value <= high && high < 1) << value << ' ' << low << ' ' << high;
    ASSERT_LE(high - low, std::min({1.001e-6, 0.1001 * value, 0.1001 * (1 - value)})) << value;
    ASSERT_NEAR(shown, value, std::max(high - low, value / 200)) << value;
  }
}

TEST_F(Writing, SharesInBatchesGiveTheBytesOfTheirQuotients) {
  const ResultColumns columns{.texts = {"row"}, .numbers = {"a", "b"}};
  for (const std::string name : {"out.tsv", "out.csv", "out.npy", "out.svm"}) {
    constexpr std::uint32_t kWorlds = 640;
    std::vector<std::uint32_t> hits;
    std::vector<double> shares;
    TextColumn rows;
    for (std::uint32_t cell = 0; cell < 60'000; ++cell) {
      hits.push_back(cell % (kWorlds + 1));
      shares.push_back(static_cast<double>(hits.back()) / kWorlds);
      if (cell % 2 == 0) rows.push_back(std::to_string(cell));
    }
    const std::string expected = table(name, columns, {{&rows}}, shares);
    OutputFile file(scratch.path(name));
    ResultWriter writer(file, columns);
    writer.write_shares({{&rows}, 0}, std::span(hits).first(20), kWorlds);
    writer.write_shares({{&rows}, 10}, std::span(hits).subspan(20), kWorlds);
    writer.commit();
    EXPECT_TRUE(scratch.read(name) == expected) << name;
  }
}

TEST_F(Writing, EachFormatHasItsBytes) {
  TextColumn names;
  for (const char* name : {"=1+1", "-5", "a,\"b\""}) names.push_back(name);
  const ResultColumns columns{.texts = {"id"}, .numbers = {"x", "@y"}};
  const std::vector<double> numbers = {0.5, 0, 0, 1, 0, 0};
  const auto bytes = [&](const char* name) { return table(name, columns, {{&names}}, numbers); };
  EXPECT_EQ(bytes("o"), "id\tx\t@y\n=1+1\t0.500000\t0.000000\n-5\t0.000000\t1.000000\na,\"b\"\t0.000000\t0.000000\n");
  EXPECT_EQ(bytes("o.CSV"),
            "id,x,\"'@y\"\n\"'=1+1\",0.500000,0.000000\n-5,0.000000,1.000000\n\"a,\"\"b\"\"\",0.000000,0.000000\n");
  EXPECT_EQ(bytes("o.svm"), "0 1:0.500000\n0 2:1.000000\n0\n");

  const std::string npy = bytes("o.npy");
  std::array<float, 6> values{};
  ASSERT_EQ(npy.size(), 128 + sizeof values);
  EXPECT_EQ(npy.substr(0, 10), std::string("\x93NUMPY\x01\x00\x76\x00", 10));
  EXPECT_THAT(npy.substr(10, 118), HasSubstr("{'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }  "));
  std::memcpy(values.data(), npy.data() + 128, sizeof values);
  EXPECT_THAT(values, ElementsAre(0.5, 0, 0, 1, 0, 0));
}

TEST_F(Writing, AnyNameReadsBackUnchanged) {
  const std::vector<std::string> pieces = {"a", "1", " ", "\t", ",",  ";", "\"",     "'",      "=",
                                           "-", "@", "#", "%",  "::", "é", "\u00A0", "\uFEFF", "|"};
  std::mt19937 random(2);
  for (int trial = 0; trial < 200; ++trial) {
    std::array<TextColumn, 2> ends;
    for (int cell = 0; cell < 6; ++cell) {
      std::string name;
      for (auto count = 1 + random() % 3; count > 0; --count) name += pieces[random() % pieces.size()];
      ends[cell % 2].push_back(name);
    }
    std::vector<Edge> edges(3);
    for (std::size_t row = 0; row < 3; ++row) edges[row] = {.source = {ends[0][row]}, .target = {ends[1][row]}};
    for (const std::string name : {"out.tsv", "out.csv"}) {
      SCOPED_TRACE(table(name, {{"source", "target"}, {"probability"}}, {{&ends[0], &ends[1]}}, {1, 1, 1}));
      const Graph graph = Graph::from_edges(edges, Duplicates::max);
      ASSERT_EQ(edges_of(read_graph(scratch.path(name))), edges_of(graph));
      PairBatch batch;
      PairReader({.path = scratch.path(name)}, TableKind::pairs, graph, {}).read(batch, 10);
      ASSERT_EQ(batch.size(), 3);
      for (std::size_t row = 0; row < 3; ++row) {
        ASSERT_EQ(batch.sources[row], ends[0][row]);
        ASSERT_EQ(batch.targets[row], ends[1][row]);
      }
    }
  }
}

TEST_F(Writing, ACheckpointKeepsWhatWasSavedAndNoticesDamage) {
  const std::string path = scratch.write("out", "old");
  const std::string saved = std::string(100'000, 'a') + std::string(50'000, 'b');
  {
    OutputFile file(path);
    Checkpoint checkpoint(file);
    file.write(saved.substr(0, 100'000));
    checkpoint.save({.rows = 1});
    file.write(saved.substr(100'000));
    checkpoint.save({.rows = 2});
    file.write("half a row");
  }
  EXPECT_EQ(scratch.read("out"), "old");
  const auto restore = [&] {
    OutputFile file(path);
    Checkpoint(file).restore();
  };
  for (const std::string name : {"out.probpath-part", "out.probpath-resume"}) {
    const std::string whole = scratch.read(name);
    for (const std::size_t at : {std::size_t{20}, whole.size() / 2, whole.size() - 11}) {
      std::string flipped = whole;
      flipped[at] ^= 1;
      for (const std::string& damaged : {flipped, whole.substr(0, at)}) {
        scratch.write(name, damaged);
        EXPECT_THAT(message_of<InputError>(restore), HasSubstr("damaged")) << name << ' ' << at;
      }
    }
    scratch.write(name, whole);
  }
  OutputFile file(path);
  Checkpoint checkpoint(file);
  EXPECT_EQ(checkpoint.restore().value_or(SavedWork{}).rows, 2);
  file.write("c");
  file.commit();
  checkpoint.discard();
  EXPECT_TRUE(scratch.read("out") == saved + "c");
  EXPECT_THAT(scratch.names(), ElementsAre("out"));
}

}  // namespace
}  // namespace probpath::testing
