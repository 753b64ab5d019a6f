#pragma once

#include <vector>

#include "device/device.hpp"

namespace sunder {

/// LAPACK counts its workspace of 2n² numbers in 32 bits.
inline constexpr int64_t largest_eigenproblem = 32'000;

struct EigenPairs {
  std::vector<double> values;   ///< in increasing order
  std::vector<double> vectors;  ///< one per row
};

/// The eigenpairs of a covariance matrix whose variances differ by many powers of ten. The small
/// eigenvalues keep the accuracy that an SVD of the data would give, and null ones are exactly 0.
EigenPairs graded_eigen(Device& device, std::vector<double> covariance, int64_t n);

/// The eigenpairs of AᵀA that belong to the `rows` <= `columns` rows of A, without forming it.
EigenPairs eigen_of_factor(Device& device, std::vector<double> a, int64_t rows, int64_t columns);

namespace cpu {
EigenPairs largest_eigenpairs(Device& device, std::vector<double> matrix, int64_t n, int64_t count);
EigenPairs symmetric_eigen(Device& device, std::vector<double> matrix, int64_t n);
}  // namespace cpu
namespace cuda {
EigenPairs largest_eigenpairs(Device& device, std::vector<double> matrix, int64_t n, int64_t count);
}

/// The eigenpairs of a symmetric n x n matrix in host memory: all, or at least the `wanted`
/// largest.
inline EigenPairs symmetric_eigen(Device& device, std::vector<double> matrix, int64_t n,
                                  int64_t wanted = INT64_MAX) {
  if constexpr (has_cuda) {
    // LAPACK finishes a small problem before cuSOLVER has loaded. But a job in memory is one call
    // of many, which load it once.
    const int64_t largest_on_cpu = device.context().scratch_folder.empty() ? 384 : 1024;
    constexpr int64_t largest_on_gpu = 23'000;  // cuSOLVER before CUDA 13 fails near 25,000
    const bool fits = 6 * n * n * int64_t{sizeof(double)} < device.available(Memory::device);
    if (device.is_gpu() && n > largest_on_cpu && n <= largest_on_gpu && fits) {
      return cuda::largest_eigenpairs(device, std::move(matrix), n, std::min(wanted, n));
    }
  }
  if (n > 256 && wanted <= n / 16)
    return cpu::largest_eigenpairs(device, std::move(matrix), n, wanted);
  return cpu::symmetric_eigen(device, std::move(matrix), n);
}

}  // namespace sunder
