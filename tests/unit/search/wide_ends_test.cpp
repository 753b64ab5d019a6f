// The device that walks a proof's stretches may be any, so the CPU tests the hand-over too.

#include "methods/combinations/wide_ends.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "sample_queries.hpp"

namespace sunder::search {
namespace {

using enum Space::Type;

constexpr int64_t keep = 40;

class Stretches : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "cuda" && survey_gpus().gpus.empty()) GTEST_SKIP() << "no GPU";
    device = GetParam() == "cuda" ? open_gpu(0, {}) : open_cpu({});
  }

  /// The best of a window, from scoring every tuple.
  static std::vector<Solution> best_of(const Query& query, const Window& window) {
    Incumbents best(keep);
    for (Interval rest{0, window.count()}; !rest.empty();) {
      const Interval some = rest.take(4096);
      std::vector<int64_t> positions(some.size());
      std::iota(positions.begin(), positions.end(), some.begin);
      const std::vector<int64_t> items = window.tuples_at(positions);
      const std::vector<Word> values =
          reference::evaluate(query, {query.where, query.objective}, items);
      const int length = window.tree().size();
      for (int64_t i = 0; i < some.size(); ++i) {
        const auto first = items.begin() + i * length;
        if (values[2 * i] != 0)
          best.offer({query.reordered(values[2 * i + 1]), {first, first + length}});
      }
    }
    return best.all();
  }

  std::unique_ptr<Device> device;
};

TEST_P(Stretches, TakeTurnsWithADescentAndLoseNoTuple) {
  constexpr int64_t count = 300'000;
  const std::vector<std::pair<Space, mpz_class>> starts{{{combinations, 30, 7}, 1234},
                                                        {{permutations, 25, 25}, mpz_class(1e24)},
                                                        {{product, 9, 25}, mpz_class(3e22)}};
  for (const auto& [space, start] : starts) {
    Query query = query_of({space}, "(c[-1] + c[-3]) % 3 > 0",
                           "sum(w[x] * (i + 2) for i, x in enumerate(c)) % 1009");
    query.counts_matches = false;
    ASSERT_TRUE(WideEnds::suits(query));
    ProofModel model(query);
    model.prepare();
    Incumbents found(keep);
    Descent descent(model, found);
    WideEnds ends(*device, query, found, keep);
    const Window window({space}, start, count);
    Subtrees run{window.tuple_at(0), window.tuple_at(count)};
    int walks = 0;
    while (!descent.search(run, Stopwatch(), 0) && (++walks, !ends.walk(run))) continue;
    EXPECT_GT(walks, 0);
    EXPECT_EQ(encode(found.all()), encode(best_of(query, window)));
  }
}

TEST(WideEnds, LeaveFaultsAndLibraryFunctionsToTheCpu) {
  for (const char* text : {"6 // c[0]", "exp(v[c[0]])"})
    EXPECT_FALSE(WideEnds::suits(query_of({{product, 9, 3}}, "1", text))) << text;
}

INSTANTIATE_TEST_SUITE_P(Devices, Stretches, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace sunder::search
