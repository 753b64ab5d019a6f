// Generated kernels compile, whether or not there is a GPU to run them.

#include <gtest/gtest.h>

#include <filesystem>

#include "base/file.hpp"
#include "device/runtime_compiler.hpp"
#include "sample_queries.hpp"
#include "search/gpu/source.hpp"

namespace sunder::search::gpu {
namespace {

using enum Space::Type;

class GeneratedCuda : public testing::Test {
 protected:
  void SetUp() override {
    cache_ = testing::TempDir() + "sunder-cache-XXXXXX";
    ASSERT_NE(mkdtemp(cache_.data()), nullptr);
    setenv("SUNDER_CACHE", cache_.c_str(), 1);
  }
  void TearDown() override { std::filesystem::remove_all(cache_); }

  std::string cache_;
};

/// Returns the block that was chosen, or 0 if threads walk no suffixes.
int expect_compiles(Query query, int capability) {
  const Plan plan(query);
  const ThreadMapping mapping(query, plan, capability);
  const cuda::Compiled compiled =
      cuda::compile(search_program(query, plan, mapping).source, capability);
  EXPECT_FALSE(compiled.image.empty());
  EXPECT_EQ(compiled.log, "");
  return mapping.has_suffixes() ? mapping.block() : 0;
}

TEST_F(GeneratedCuda, EveryOperationCompiles) {
  std::string all = "0";
  for (const char* text : formula::sample_formulas) all += fmt::format(" + ({})", text);
  for (const formula::MathFunction& function : formula::math_functions()) {
    if (function.name == "rint" || function.name == "tgamma") continue;
    all += fmt::format(" + {}(v[c[0]]{})", function.name, function.arity == 2 ? ", v[c[1]]" : "");
  }
  EXPECT_EQ(expect_compiles(query_of({{product, 9, 3}}, "1", all + " + gamma(c[0])"), 75), 0);
}

TEST_F(GeneratedCuda, EveryKindOfLoopCompiles) {
  const std::string pairs = "sum(D[a, b] for a, b in combinations(c, 2))";
  const std::string filter = "sum(w[i] for i in c) < 9";
  Query binned = query_of({{combinations, 200, 6}}, "1", pairs);
  binned.edges = {0, 1, 2};
  EXPECT_EQ(expect_compiles(binned, 90), 8);
  EXPECT_EQ(expect_compiles(query_of({{permutations, 12, 12}}, filter, "w[c[0] + c[11]]"), 80), 1);
  EXPECT_EQ(expect_compiles(query_of({{product, 9, 1}, {permutations, 70, 4}}, filter, pairs), 75),
            8);
}

TEST_F(GeneratedCuda, BitProductsUseTensorCoresWhereThereAreAny) {
  Query query = query_of({{combinations, 2000, 3}}, "1",
                         "sum(any(s * i % 7 == 0 for i in c) for s in range(3000)) + max(sin(s * "
                         "c[0] + c[1]) for s in range(300))");
  const Plan plan(query);
  for (const int capability : {75, 80}) {
    EXPECT_EQ(ThreadMapping(query, plan, capability).tiles().has_value(), capability == 80);
    expect_compiles(query, capability);
  }
}

TEST_F(GeneratedCuda, MessagesPointIntoTheHelpersAndSurviveTheCache) {
  const auto compile = [&](const std::string& body) {
    const Query query = query_of({{product, 3, 1}}, "1", "f(c[0])",
                                 "#define row 2\n__device__ double f(double x) { " + body + " }");
    return cuda::compile(evaluation_program(query, {query.objective}).source, 90,
                         {.scratch_folder = cache_});
  };
  const cuda::Compiled first = compile("int idle = 0; return row * M_PI * x;");
  EXPECT_NE(first.log.find("helpers.cu(2): warning"), std::string::npos) << first.log;
  const std::string entry = std::filesystem::directory_iterator(cache_)->path();
  const auto written = std::filesystem::last_write_time(entry);
  EXPECT_EQ(compile("int idle = 0; return row * M_PI * x;").log, first.log);
  EXPECT_EQ(std::filesystem::last_write_time(entry), written);

  write_atomically(entry, read_file(entry).substr(0, 100));
  EXPECT_EQ(compile("int idle = 0; return row * M_PI * x;").image, first.image);
  EXPECT_GT(read_file(entry).size(), first.image.size());

  const cuda::Compiled broken = compile("return y;");
  EXPECT_TRUE(broken.image.empty());
  EXPECT_NE(broken.log.find("helpers.cu(2): error"), std::string::npos) << broken.log;
}

}  // namespace
}  // namespace sunder::search::gpu
