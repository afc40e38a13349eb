// tests/python/test_frames.py also checks these files against pyarrow's own reader and writer.
#include "io/rows/parquet.hpp"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "io/scratch.hpp"
#include "io/write/result_writer.hpp"
#include "probpath/tables.hpp"

namespace probpath::testing {
namespace {

TEST(Parquet, AGraphReadsBackWithEveryDigit) {
  const Scratch scratch;
  const std::string path = scratch.path("graph.parquet");
  OutputFile file(path);
  try {
    check_parquet_output(file);
  } catch (const InputError& error) {
    ASSERT_THAT(error.what(), ::testing::HasSubstr("pip install pyarrow"));
    GTEST_SKIP() << error.what();
  }
  TextColumn sources;
  TextColumn targets;
  for (const char* name : {"a", "b,\t"}) sources.push_back(name);
  for (const char* name : {"x", "y"}) targets.push_back(name);
  ResultWriter writer(file, {.texts = {"source", "target"}, .numbers = {"probability"}});
  writer.write({{&sources, &targets}, 0}, std::vector{1.0 / 3});
  writer.write({{&sources, &targets}, 1}, std::vector{1e-300});
  writer.commit();
  EXPECT_TRUE(scratch.read("graph.parquet").starts_with("PAR1"));

  const Graph graph = read_graph(path);
  ASSERT_EQ(graph.edge_count(), 2);
  EXPECT_EQ(graph.edge(1).source.name, "b,\t");
  EXPECT_EQ(graph.edge(1).target.name, "y");
  EXPECT_EQ(graph.probabilities()[0], 1.0 / 3);
  EXPECT_EQ(graph.probabilities()[1], 1e-300);
  EXPECT_EQ(read_graph(path + ",where=target=y").edge_count(), 1);
}

}  // namespace
}  // namespace probpath::testing
