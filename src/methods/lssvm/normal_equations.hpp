#pragma once

#include "kernels/dense/stepwise_cholesky.hpp"
#include "methods/lssvm/solve.hpp"

namespace sunder {

/// H and P of nystrom.cpp, on the device. Every rank makes the same calls.
class NormalEquations {
 public:
  /// A row of M + 1 numbers for each target.
  using Vectors = std::vector<double>;

  virtual ~NormalEquations() = default;
  /// Works on P for a while.
  virtual StepwiseCholesky::State prepare() = 0;
  virtual Vectors precondition(const Vectors& residuals) = 0;
  /// The right side less H z, or without `with_targets` only -H z, which may come from float32.
  virtual Vectors residuals(const Vectors& z, bool with_targets) = 0;
  /// The largest relative error of such products since the last call `with_targets`.
  virtual double roughness() const = 0;
  /// Returns whether they were allowed.
  virtual bool forbid_rough_products() = 0;
  /// Alpha and the bias.
  virtual Vectors unwhitened(const Vectors& z) = 0;
};

/// The problem must outlive them.
std::unique_ptr<NormalEquations> normal_equations(Runner& runner, const LssvmProblem& problem);

}  // namespace sunder
