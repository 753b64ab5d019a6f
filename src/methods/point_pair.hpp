#pragma once

#include <memory>

#include "base/context.hpp"
#include "data/array.hpp"
#include "engine/result/result_group.hpp"
#include "kernels/kernel_function.hpp"
#include "kernels/pairs/sample.hpp"

namespace sunder {

/// Two sets of points with the same columns, a row for each point.
struct PointPair {
  std::shared_ptr<const Array> x;
  std::shared_ptr<const Array> y;        ///< x itself, for the pairs within one set
  std::shared_ptr<const Array> along_y;  ///< optional: a row for each row of y

  bool is_symmetric() const { return x == y; }
  /// Throws a UserError unless the arrays have rows and columns, and fit each other.
  void require_shapes() const;
  /// Whether the kernel may be computed in float32, for an output of this type.
  bool allows_float(const KernelFunction& kernel, DType output) const;
  /// Warns if the first rows have integers that float64 rounds, as it does times in nanoseconds.
  void warn_of_rounded_integers(const Context& context) const;
  /// The row labels of x, and with the prefix y_ those of y.
  void put_labels(const ResultGroup& result) const;
};

/// `points` must outlive the sample.
PointSample sample_points(Device& device, const Array& points);

/// The rows of `columns` values each to hold at once in a plain pass on the host: half a megabyte.
inline int64_t rows_per_pass(int64_t columns) { return ceil_div(1 << 16, columns); }

}  // namespace sunder
