#pragma once

#include "kernels/dense/dense.hpp"
#include "methods/kernel_operator.hpp"
#include "methods/lssvm/solve.hpp"
#include "methods/row_source.hpp"

namespace sunder {

/// The pass over the rows of a Nyström model with float32 kernel values, which are never stored.
/// A model is a row of alpha and the bias for each target.
class RoughPass {
 public:
  /// Collective.
  static bool suits(Runner& runner, const LssvmProblem& problem);
  /// `roots` are those of each row's C. All arguments must outlive this.
  RoughPass(Runner& runner, Dense& dense, const LssvmProblem& problem, const Array& roots);

  /// The most rows that are taken at once.
  int64_t block() const { return block_; }
  /// Queues a row of decision values for each target. They last until the next call.
  MatrixView<double> decide(MatrixView<const double> model, Interval rows);
  /// Collective. With F = [K(x, centres), 1], leaves C Fᵀ W F model in `sums`, shaped as it.
  void multiply(MatrixView<const double> model, double* sums);

 private:
  void add_product(const Points<float>& x, const Points<float>& y, MatrixView<const double> vectors,
                   MatrixView<double> sums);

  Runner& runner_;
  Device& device_;
  Dense& dense_;
  int64_t rows_;
  int64_t m_;
  int64_t targets_;
  Buffer<float> centre_values_;
  ResidentPoints<float> centres_;
  int64_t block_;
  std::shared_ptr<const Array> array_;
  RowSource<float> points_;
  RowSource<double> roots_;
  Buffer<char> room_;
  Points<float> held_;  ///< the rows of the last decision values
  Buffer<float> rounded_;
  Buffer<double> values_;
  Buffer<double> ones_;
};

}  // namespace sunder
