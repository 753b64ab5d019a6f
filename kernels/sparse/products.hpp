#pragma once

#include <span>

#include "base/matrix_view.hpp"
#include "device/buffer.hpp"
#include "kernels/moments/moments.hpp"
#include "kernels/sparse/view.hpp"

/// Products of sparse rows with dense matrices, in float64. All memory is the device's.
namespace sunder {

/// out = x weights, less `offsets` in each row unless those are null.
struct SparseTimes {
  SparseView x;
  MatrixView<const double> weights;
  const double* offsets = nullptr;
  MatrixView<double> out;
};

/// sums += xᵀ factors. On a GPU the order of the additions varies from run to run.
struct AddTransposedTimes {
  SparseView x;
  MatrixView<const double> factors;
  MatrixView<double> sums;
  /// Optional: all entries of x, with which a GPU is five times as fast.
  std::span<const SparseEntry> by_column;
};

/// Adds each column's sum to `sums`, and its sum of squares to `squares`.
struct AddSparseSums {
  SparseView x;
  double* sums = nullptr;
  double* squares = nullptr;
};

namespace cpu {
void compute(Device& device, const SparseTimes& work);
void compute(Device& device, const AddTransposedTimes& work);
void compute(Device& device, const AddSparseSums& work);
/// As add_moments() for rows that are already shifted. A GPU is faster on dense tiles.
void add_sparse_moments(Device& device, SparseView x, int64_t columns, MomentSums sums);
}  // namespace cpu
namespace cuda {
void compute(Device& device, const SparseTimes& work);
void compute(Device& device, const AddTransposedTimes& work);
void compute(Device& device, const AddSparseSums& work);
/// The `count` entries of x, which starts at its first.
Buffer<SparseEntry> sort_by_column(Device& device, SparseView x, int64_t count);
void add_by_columns(Device& device, const AddTransposedTimes& work);
/// Writes the entries into a matrix of zeros.
template <class Real>
void scatter_entries(Device& device, SparseView x, MatrixView<Real> out);
}  // namespace cuda

/// Queues one of the three.
template <class Work>
void sparse_product(Device& device, const Work& work) {
  if (work.x.rows == 0) return;
  if constexpr (has_cuda) {
    if (device.is_gpu()) return cuda::compute(device, work);
  }
  cpu::compute(device, work);
}

}  // namespace sunder
