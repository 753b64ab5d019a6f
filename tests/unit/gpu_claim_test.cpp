#include "device/gpu_claim.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <latch>
#include <thread>

namespace sunder {
namespace {

/// Cards that no other process has.
std::vector<GpuInfo> node_of(int count) {
  std::vector<GpuInfo> gpus(count);
  for (int i = 0; i < count; ++i) gpus[i] = {"H100", fmt::format("test-{}-{}", getpid(), i)};
  return gpus;
}

TEST(GpuClaim, TheLeastBusyIsTheFirstWithFewestRunsOfTheFirstModel) {
  EXPECT_EQ(least_busy_gpu(node_of(1), {5}), 0);
  EXPECT_EQ(least_busy_gpu(node_of(3), {0, 0, 0}), 0);
  EXPECT_EQ(least_busy_gpu(node_of(4), {2, 1, 3, 1}), 1);
  EXPECT_EQ(least_busy_gpu({{"H100"}, {"T400"}, {"H100"}}, {2, 0, 1}), 2);
}

TEST(GpuClaim, RunsAvoidThoseThatLiveAndAStatedGpuIsKept) {
  const std::vector<GpuInfo> gpus = node_of(3);
  auto first = std::make_unique<GpuClaim>(gpus, -1);
  EXPECT_EQ(first->index(), 0);
  const GpuClaim stated(gpus, 0);
  EXPECT_EQ(stated.index(), 0);
  const GpuClaim sees_only_the_second({gpus[1]}, -1);
  EXPECT_EQ(sees_only_the_second.index(), 0);
  first.reset();
  EXPECT_EQ(GpuClaim(gpus, -1).index(), 2);
  EXPECT_EQ(GpuClaim(gpus, -1).index(), 2);
  EXPECT_EQ(GpuClaim(gpus, 7).index(), 7);
}

TEST(GpuClaim, RunsThatStartTogetherSpreadEvenly) {
  const std::vector<GpuInfo> gpus = node_of(4);
  std::vector<std::unique_ptr<GpuClaim>> claims(12);
  std::latch start(std::ssize(claims));
  std::vector<std::jthread> threads;
  threads.reserve(claims.size());
  for (auto& claim : claims) {
    threads.emplace_back([&, own = &claim] {
      start.arrive_and_wait();
      *own = std::make_unique<GpuClaim>(gpus, -1);
    });
  }
  threads.clear();
  std::vector<int> runs(gpus.size());
  for (const auto& claim : claims) ++runs[claim->index()];
  EXPECT_EQ(runs, (std::vector{3, 3, 3, 3}));
}

}  // namespace
}  // namespace sunder
