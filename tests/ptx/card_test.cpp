// The Device that is made of CUDA's calls, on cards with and without memory pools.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "card/transfers.hpp"
#include "driver/device.hpp"
#include "plan/gpu_backends.hpp"
#include "probpath/error.hpp"
#include "ptx/fixture.hpp"

namespace probpath::gpu {
namespace {

using ::testing::HasSubstr;
using Words = std::vector<std::uint64_t>;

constexpr std::size_t kMiB = std::size_t{1} << 20;
constexpr std::size_t kCardBytes = 160 * kMiB;
constexpr std::size_t kRingWords = Transfers::kSegments * Transfers::kSegmentBytes / sizeof(std::uint64_t);

Words numbers(std::size_t count, std::uint64_t first = 0) {
  Words words(count);
  std::iota(words.begin(), words.end(), first);
  return words;
}

Words contents(const Buffer<std::uint64_t>& buffer) {
  Words words(buffer.size());
  buffer.download(0, words);
  return words;
}

// Makes every kind of call.
void work_on(Device& device) {
  const auto values = Buffer<std::uint64_t>::copy_of(device, numbers(40000));
  const auto sums = Buffer<std::uint64_t>::filled(device, 100);
  device.copy(sums.data(), values.data(), 50 * sizeof(std::uint64_t));
  device.exclusive_sum(sums.span());
  EXPECT_EQ(sums.read(99), 49U * 50 / 2);
}

// probpath and CUB each count the cards once a process, so that is done before any test.
struct TwoCards : ::testing::Environment {
  void SetUp() override {
    ptx::settings().cards = 2;
    work_on(*open_gpu(0, 0));
  }
};
const ::testing::Environment* const kTwoCards = ::testing::AddGlobalTestEnvironment(new TwoCards);

class Card : public ::testing::TestWithParam<bool> {
 protected:
  Card() { start(); }
  ~Card() override { ptx::reset(); }

  static void start() {
    ptx::reset();
    ptx::settings() = {.cards = 2, .memory = kCardBytes, .pools = GetParam()};
  }
};

INSTANTIATE_TEST_SUITE_P(With, Card, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "pools" : "no_pools"; });

TEST_P(Card, GivesBackAllThatItTook) {
  work_on(*open_gpu(0, 0));
  EXPECT_EQ(ptx::held_bytes(0), 0U);
  EXPECT_EQ(ptx::counts().openings, 1U);
}

TEST_P(Card, IsNotSurveyedAgain) {
  open_gpu(0, 0);
  EXPECT_THAT(survey_gpus().names, ::testing::SizeIs(2));
  EXPECT_EQ(ptx::counts().property_queries, 0U);
}

TEST_P(Card, LeavesTheCallersDeviceCurrent) {
  const auto current = [] {
    int number = -1;
    EXPECT_EQ(cudaGetDevice(&number), cudaSuccess);
    return number;
  };
  ASSERT_EQ(cudaSetDevice(1), cudaSuccess);
  auto device = open_gpu(0, 0);
  EXPECT_EQ(current(), 1);
  work_on(*device);
  EXPECT_EQ(current(), 1);
  ptx::settings().failing_launch = ptx::counts().launches + 1;
  EXPECT_THROW(work_on(*device), Error);
  EXPECT_EQ(current(), 1);
  device.reset();
  EXPECT_EQ(current(), 1);
}

TEST_P(Card, MakesNoContextOnAnotherCardFromAnyThread) {
  auto device = open_gpu(1, 0);
  work_on(*device);
  std::thread([&] { work_on(*device); }).join();
  std::thread([&] { device.reset(); }).join();
  EXPECT_TRUE(ptx::has_context(1));
  EXPECT_FALSE(ptx::has_context(0));
}

TEST_P(Card, UploadsBesideKernelsWithoutWaitingAndInOrder) {
  const auto device = open_gpu(0, 0);
  work_on(*device);
  const ptx::Counts before = ptx::counts();
  Words source = numbers(kRingWords / 4);
  const auto buffer = Buffer<std::uint64_t>::copy_of(*device, source);
  const Buffer<std::uint64_t> earlier(*device, source.size());
  const std::size_t bytes = source.size() * sizeof(std::uint64_t);
  device->copy(earlier.data(), buffer.data(), bytes);
  std::iota(source.begin(), source.end(), 7);
  device->upload(buffer.data(), source.data(), bytes);
  source.assign(source.size(), 0);
  EXPECT_EQ(ptx::counts().waits, before.waits);
  EXPECT_EQ(ptx::counts().bytes_up_beside_kernels - before.bytes_up_beside_kernels, 2 * bytes);
  EXPECT_TRUE(contents(earlier) == numbers(source.size()));
  EXPECT_TRUE(contents(buffer) == numbers(source.size(), 7));
}

TEST_P(Card, UploadsOfAnySizeGoRoundTheRing) {
  const auto device = open_gpu(0, 0);
  const Words source = numbers(kRingWords * 5 / 4);
  const Buffer<std::uint64_t> buffer(*device, source.size());
  std::mt19937_64 random(1);
  for (std::size_t first = 0; first < source.size();) {
    const std::size_t count = std::min(1 + (random() >> (44 + random() % 20)), source.size() - first);
    device->upload(buffer.data() + first, &source[first], count * sizeof(std::uint64_t));
    first += count;
  }
  EXPECT_THAT(ptx::counts().waits, ::testing::AllOf(::testing::Ge(2U), ::testing::Le(3U)));
  EXPECT_TRUE(contents(buffer) == source);
}

TEST_P(Card, UploadsOnAFullCard) {
  const auto device = open_gpu(0, 0);
  const Words source = numbers(kMiB / 8);
  const Buffer<std::uint64_t> buffer(*device, source.size());
  ptx::settings().taken = kCardBytes;
  device->upload(buffer.data(), source.data(), kMiB);
  EXPECT_TRUE(contents(buffer) == source);
}

TEST_P(Card, ReusesMemoryWithoutWaiting) {
  const auto device = open_gpu(0, 0);
  const auto resident = Buffer<std::byte>::filled(*device, 32 * kMiB);
  for (int round = 0; round < 20; ++round) Buffer<std::byte>::filled(*device, 4 * kMiB);
  EXPECT_EQ(ptx::counts().waits, 0U);
  resident.read(0);
  EXPECT_EQ(ptx::held_bytes(0), 36 * kMiB);
}

TEST_P(Card, LeavesMostOfItToOtherJobsOnceItIsIdle) {
  const auto device = open_gpu(0, 0);
  EXPECT_EQ(ptx::held_bytes(0), 0U);
  std::vector<Buffer<std::byte>> buffers;
  while (device->available() > 8 * kMiB) buffers.emplace_back(*device, 8 * kMiB);
  EXPECT_GT(ptx::held_bytes(0), kCardBytes * 3 / 4);
  buffers.clear();
  EXPECT_LE(ptx::held_bytes(0), kCardBytes / 8);
}

TEST_P(Card, RunsOutOfMemoryAndRecoversWhenAnotherJobTakesMost) {
  const auto device = open_gpu(0, 0);
  ptx::settings().taken = kCardBytes - 20 * kMiB;
  EXPECT_THROW(Buffer<std::byte>(*device, 24 * kMiB), OutOfMemory);
  // The second fits only in the place of the first.
  Buffer<std::byte>::filled(*device, 12 * kMiB);
  EXPECT_EQ(Buffer<std::uint8_t>::filled(*device, 16 * kMiB, 7).read(16 * kMiB - 1), 7);
  work_on(*device);
}

TEST_P(Card, ReportsAFaultOfAnyCall) {
  auto first = open_gpu(0, 0);
  work_on(*first);
  const std::uint64_t calls = ptx::counts().calls;
  first.reset();
  ASSERT_GT(calls, 20U);
  for (std::uint64_t call = 1; call <= calls; ++call) {
    start();
    ptx::settings().failing_call = call;
    const auto job = [] {
      const auto device = open_gpu(0, 0);
      work_on(*device);
      work_on(*device);
    };
    EXPECT_THAT(job, ::testing::ThrowsMessage<Error>(HasSubstr("cuda:0 (PTX on the CPU) failed while"))) << call;
  }
}

// Made before main, this may be destroyed after the runtime has shut down.
struct {
  std::unique_ptr<Device> device;
  Buffer<std::uint64_t> buffer;
} resident;

TEST_P(Card, MayLastUntilExitOrForEver) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto job = [] {
    resident.device = open_gpu(0, 0);
    resident.buffer = Buffer<std::uint64_t>::copy_of(*resident.device, numbers(kMiB));
    work_on(*open_gpu(1, 0).release());
    std::exit(0);
  };
  EXPECT_EXIT(job(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace probpath::gpu
