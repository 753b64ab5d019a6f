#pragma once

#include "base/matrix_view.hpp"
#include "data/array.hpp"
#include "engine/runner.hpp"
#include "kernels/kernel_function.hpp"

namespace sunder {

/// The kernel matrix of points that stay on the device, dense or sparse, in float64. Every rank
/// holds all the points if they fit, and otherwise its shard. Matrices are in device memory, and
/// calls queue their work.
class GramMatrix {
 public:
  /// A product takes at most `vectors` at once.
  static std::unique_ptr<GramMatrix> of(Runner& runner, const KernelFunction& kernel,
                                        const std::shared_ptr<const Array>& points,
                                        int64_t vectors);
  virtual ~GramMatrix() = default;

  virtual bool is_sharded() const { return false; }
  /// Collective: out = vectors K, in packed rows. Both have only this rank's columns if the points
  /// are sharded.
  virtual void apply(MatrixView<const double> vectors, double* out) = 0;
  /// As for a KernelOperator.
  virtual void keep_blocks(int64_t /*bytes*/) {}
  /// Its entries in this rank's shard of the rows.
  virtual std::vector<double> diagonal(Interval shard) = 0;
  virtual void fill_rows(Interval rows, MatrixView<double> out) = 0;

  /// Sets the pivots of the next two calls, which give K(pivots, columns) and K(pivots, pivots).
  virtual void choose_pivots(const std::vector<int64_t>& rows) = 0;
  virtual void fill_pivot_rows(Interval columns, MatrixView<double> out) = 0;
  virtual void fill_among_pivots(MatrixView<double> out) = 0;
  virtual void release_pivots() = 0;

  /// Rough figures. A product is that of all ranks together.
  virtual double seconds_per_pair(int64_t vectors) const = 0;
  virtual double seconds_per_product() const = 0;

  /// No rows if the points are sparse or sharded.
  virtual MatrixView<const double> dense_points() const { return {}; }
};

/// For dense points that do not fit. A product passes them round the ring of ranks.
std::unique_ptr<GramMatrix> sharded_gram_matrix(Runner& runner, const KernelFunction& kernel,
                                                std::shared_ptr<const Array> points,
                                                int64_t vectors);

}  // namespace sunder
