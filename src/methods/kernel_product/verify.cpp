#include "methods/kernel_product/verify.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantity.hpp"
#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "kernels/kernel_product/kernel_product.hpp"
#include "methods/kernel_product/vectors.hpp"
#include "methods/kernel_range.hpp"
#include "methods/sparse/rows.hpp"
#include "methods/verification.hpp"

namespace sunder {
namespace {

using Sums = std::vector<reference::ProductEntry>;

/// Adds up the rows in one pass over y, and returns the largest magnitude in each vector.
std::vector<double> recompute(const KernelFunction& kernel, const PointPair& points,
                              const std::vector<int64_t>& rows, std::vector<Sums>& expected) {
  const int64_t count = vector_count(points);
  std::vector<double> largest(count);
  for (Interval rest{0, points.y->rows()}; !rest.empty();) {
    const Interval block = rest.take(rows_per_pass(count));
    const std::vector<double> vectors = read_vectors(points, block);
    for (int64_t at = 0; at < std::ssize(vectors); ++at) {
      largest[at % count] = std::max(largest[at % count], std::abs(vectors[at]));
    }
    for_each_pair(*points.x, rows, *points.y, block, [&](int64_t i, int64_t j, auto a, auto b) {
      const double value = reference::kernel_value(kernel, a.data(), b.data(), std::ssize(a));
      for (int64_t c = 0; c < count; ++c)
        expected[i][c].add(value * vectors[(j - block.begin) * count + c]);
    });
  }
  return largest;
}

}  // namespace

Verification verify_product(const KernelFunction& kernel, const PointPair& points, DType type,
                            const StoredGroup& result) {
  const int64_t count = vector_count(points);
  const std::vector<int64_t> sample = sample_indices(points.x->rows(), 16);
  const auto usual_entry =
      static_cast<double>(std::min(1.0L, KernelBound(kernel, *points.x, *points.y).largest));
  double error = 0;
  for (Interval rest{0, std::ssize(sample)}; !rest.empty();) {
    const Interval batch =
        rest.take(rows_per_pass((is_thin(*points.y) ? 0 : points.x->columns()) + 2 * count));
    const std::vector<int64_t> rows(sample.begin() + batch.begin, sample.begin() + batch.end);
    std::vector<Sums> expected(rows.size(), Sums(count));
    const std::vector<double> largest = recompute(kernel, points, rows, expected);
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::vector<double> stored = result.read<double>("product", {rows[i], rows[i] + 1});
      for (int64_t c = 0; c < count; ++c) {
        // An entry of K may be off by a share of the usual one, however small it is itself.
        const double size =
            std::max({expected[i][c].magnitude, usual_entry * largest[c], least_normal(type)});
        error = worse(error, std::abs(stored[c] - expected[i][c].sum) / size);
      }
    }
  }
  return {format_count(std::ssize(sample)) + " rows of the product", error,
          type == DType::f32 ? 1e-5 : 1e-11};
}

}  // namespace sunder
