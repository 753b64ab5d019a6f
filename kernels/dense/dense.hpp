#pragma once

#include <memory>

#include "base/dtype.hpp"
#include "base/matrix_view.hpp"
#include "device/device.hpp"

namespace sunder {

/// A matrix, or its transpose, as one side of a product.
struct Operand {
  template <class T>
  Operand(MatrixView<T> of, bool is_transposed = false)
      : matrix(of.as_const()), transposed(is_transposed) {}

  int64_t columns() const { return transposed ? matrix.rows : matrix.columns; }

  MatrixView<const double> matrix;
  bool transposed;
};

template <class T>
Operand transposed(MatrixView<T> matrix) {
  return {matrix, true};
}

/// A factored symmetric matrix.
class Factors {
 public:
  virtual ~Factors() = default;
  /// Queues work that replaces each row b of `vectors` by the solution of A x = b.
  virtual void solve(MatrixView<double> vectors) = 0;
};

/// Factors that are made in steps of a fraction of a second, so that a run can stop between them.
class StepwiseFactors : public Factors {
 public:
  enum class State { unfinished, finished, failed };

  /// It fails if the matrix is singular, or not as definite as the method needs.
  virtual State advance() = 0;
};

/// Float64 BLAS and LAPACK on row-major matrices in device memory. Calls queue their work, unless
/// they return a value.
class Dense {
 public:
  virtual ~Dense() = default;

  /// out = scale * a * b + keep * out
  virtual void multiply(double scale, Operand a, Operand b, double keep,
                        MatrixView<double> out) = 0;
  /// Adds a * aᵀ to the lower triangle of `out`.
  virtual void add_gram(MatrixView<const double> a, MatrixView<double> out) = 0;
  /// values = values * lower⁻¹, for a lower triangular matrix or its transpose.
  virtual void divide(MatrixView<double> values, Operand lower) = 0;
  /// Of each row of a with that of b. It waits for the queue.
  virtual std::vector<double> dots(MatrixView<double> a, MatrixView<double> b) = 0;
  /// to[i * step] += scale * from[i]
  virtual void add(double scale, const double* from, double* to, int64_t count, int64_t step) = 0;
  /// Cholesky's method if `definite`, otherwise LU. The factors overwrite `matrix` and refer to it.
  /// Null if the matrix is singular, or not definite after all.
  virtual std::unique_ptr<Factors> factor(MatrixView<double> matrix, bool definite) = 0;
};

namespace cpu {
std::unique_ptr<Dense> open_dense(Device& device);
}
namespace cuda {
std::unique_ptr<Dense> open_dense(Device& device);
double arithmetic_rate(Device& device, DType type);
}  // namespace cuda

inline std::unique_ptr<Dense> open_dense(Device& device) {
  if constexpr (has_cuda) {
    if (device.is_gpu()) return cuda::open_dense(device);
  }
  return cpu::open_dense(device);
}

/// Roughly the multiply-adds per second of the device, for sizing launches and choosing methods.
inline double arithmetic_rate(Device& device, DType type) {
  if constexpr (has_cuda) {
    if (device.is_gpu()) return cuda::arithmetic_rate(device, type);
  }
  return device.pool().size() * (type == DType::f32 ? 3e10 : 1.5e10);
}

}  // namespace sunder
