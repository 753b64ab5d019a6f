#pragma once

#include "base/matrix_view.hpp"
#include "device/device.hpp"
#include "kernels/mixed_bits.hpp"

namespace sunder {

/// Adds rows to the sums of their clusters. A cluster has the weighted sum of its rows' offsets
/// from its centre, which do not cancel wherever the data lies, and then the columns of `Extra`.
template <class Real>
struct ClusterSums {
  /// The two hashes add up whole numbers, so they tell exactly whether the members have changed.
  enum Extra { weight, inertia, members, first_hash, second_hash, extras };

  MatrixView<const Real> points;
  int64_t first_row = 0;
  const int64_t* labels = nullptr;
  const double* distances = nullptr;  ///< a GPU can do without
  const double* weights = nullptr;    ///< null for ones
  const Real* centres = nullptr;
  MatrixView<double> sums;

  SUNDER_PORTABLE double weight_of(int64_t i) const { return weights != nullptr ? weights[i] : 1; }
  SUNDER_PORTABLE double offset(int64_t i, int64_t f) const {
    return weight_of(i) * (double{points(i, f)} - centres[labels[i] * points.columns + f]);
  }
  SUNDER_PORTABLE double extra(int64_t i, int64_t which) const {
    if (which == weight) return weight_of(i);
    if (which == inertia) return weight_of(i) * distances[i] * distances[i];
    if (which == members) return 1;
    return static_cast<double>(mixed_bits(2 * (first_row + i) + which) >> 42);
  }
};

namespace cpu {
template <class Real>
void add_to_clusters(Device& device, const ClusterSums<Real>& work);
}
namespace cuda {
template <class Real>
void add_to_clusters(Device& device, const ClusterSums<Real>& work);
/// Takes 16 bytes and a little more for each row.
template <class Real>
void add_sorted_to_clusters(Device& device, const ClusterSums<Real>& work);
}  // namespace cuda

template <class Real>
void add_to_clusters(Device& device, const ClusterSums<Real>& work) {
  if constexpr (has_cuda) {
    if (work.distances == nullptr) return cuda::add_sorted_to_clusters(device, work);
    if (device.is_gpu()) return cuda::add_to_clusters(device, work);
  }
  cpu::add_to_clusters(device, work);
}

}  // namespace sunder
