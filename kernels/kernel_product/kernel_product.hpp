#pragma once

#include "kernels/pairs/grid.hpp"
#include "kernels/pairs/pairs.hpp"

namespace sunder {

/// sums(c, i) += kernel(x[i], y[j]) * vectors(c, j), over the pairs of some units of `grid`. Each
/// vector is a row. All memory is the device's.
template <class Real>
struct KernelProduct {
  Pairs<Real> pairs;
  PairGrid grid;
  Interval units;
  MatrixView<const Real> vectors;
  MatrixView<double> sums;
  /// If set, the units' kernel values, cached from an earlier product: each in a square of
  /// PairGrid::side.
  const Real* kept = nullptr;
};

inline constexpr int64_t kept_per_unit = PairGrid::side * PairGrid::side;

namespace reference {
/// The sum over j of kernel(point, y.row(j)) * weights[j], and the sum of those terms' magnitudes.
struct ProductEntry {
  void add(double term) { sum += term, magnitude += std::abs(term); }

  double sum = 0;
  double magnitude = 0;
};
/// One entry for each row of `vectors`.
std::vector<ProductEntry> kernel_product(const KernelFunction& kernel, const double* point,
                                         MatrixView<const double> y,
                                         MatrixView<const double> vectors);
}  // namespace reference
namespace cpu {
template <class Real>
void kernel_product(Device& device, const KernelProduct<Real>& product);
/// The host memory that this takes beside its arguments, for the threads' partial sums.
int64_t product_scratch_bytes(int threads, int64_t vectors, bool symmetric);
}  // namespace cpu
namespace cuda {
template <class Real>
void product_of_tiles(Device& device, const KernelProduct<Real>& product);
template <class Real>
void product_in_registers(Device& device, const KernelProduct<Real>& product);
/// Returns false, having done nothing, where it does not serve.
bool product_of_many_vectors(Device& device, const KernelProduct<float>& product);
}  // namespace cuda

/// Whether a GPU keeps the points in registers. Beyond 8 features the tensor cores are faster, but
/// they cannot serve the Manhattan metric.
template <class Real>
constexpr bool fits_registers(Metric metric, int64_t features, int64_t vectors) {
  if (vectors != 1) return false;
  if (metric == Metric::manhattan) return sizeof(Real) == 4 && features <= 19;
  return metric == Metric::squared_distance && features <= 8;
}

/// Queues the product. A few hundred terms at most are summed in Real, the rest in float64. On a
/// GPU the order of the float64 additions varies from run to run.
template <class Real>
void kernel_product(Device& device, const KernelProduct<Real>& product) {
  if (product.units.empty() || product.vectors.rows == 0) return;
  if constexpr (has_cuda) {
    if (device.is_gpu()) {
      if constexpr (sizeof(Real) == 4) {
        if (cuda::product_of_many_vectors(device, product)) return;
      }
      const bool few = fits_registers<Real>(product.pairs.method.kernel.metric(),
                                            product.pairs.x.values.columns, product.vectors.rows);
      return few && product.kept == nullptr ? cuda::product_in_registers(device, product)
                                            : cuda::product_of_tiles(device, product);
    }
  }
  cpu::kernel_product(device, product);
}

}  // namespace sunder
