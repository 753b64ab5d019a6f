#pragma once

#include <span>

#include "data/array.hpp"
#include "engine/runner.hpp"
#include "kernels/kernel_function.hpp"

namespace sunder {

/// How to solve. None of it but the tolerance changes what counts as a solution.
struct SolverOptions {
  enum class Solver : int64_t { automatic, cg, direct };

  double tolerance = 1e-6;
  int64_t max_iterations = 1000;
  Solver solver = Solver::automatic;
  int64_t preconditioner_rank = -1;  ///< the most; negative to choose it

  bool operator==(const SolverOptions&) const = default;
};

struct LssvmSolution {
  enum class Outcome : int64_t {
    converged,
    out_of_iterations,
    stalled,  ///< rounding errors keep the residual above the tolerance
    not_finite,
    negative_base,  ///< of a fractional power
    singular,
    too_large,  ///< for the preconditioner
  };

  Outcome outcome = Outcome::converged;
  double residual = 0;            ///< the true one, relative, of the worst target
  std::vector<double> residuals;  ///< after each iteration
  std::string solver;
  /// The rest is set once it has converged. `alpha` and `fitted` have a row for each target.
  std::vector<double> alpha;
  std::vector<double> bias;
  std::vector<double> fitted;  ///< K alpha + bias
  double score = 0;            ///< in place of those three, for a problem that asks for it
};

struct SharedSystem;

/// [K + 1/(C weights), 1; 1ᵀ, 0] [alpha; bias] = [target; 0], for each target. With `centres`, the
/// same loss is minimized among the models that have only those as support vectors.
struct LssvmProblem {
  KernelFunction kernel;
  std::shared_ptr<const Array> points;
  std::shared_ptr<const Array> targets;  ///< a row for each
  double c = 1;
  /// The solver works on (target - origin) / unit, and the tolerance is relative to the length of
  /// that. The solution is given in the targets' own terms.
  std::vector<double> origins;  ///< of each target; empty for zeros
  double unit = 1;
  /// Optional and collective: reduces a solution to one number, which is then all that is saved.
  /// A failure is then not tried again on resuming, unless the options have changed.
  std::function<double(const LssvmSolution&)> score;
  std::shared_ptr<const Array> weights;      ///< optional
  std::shared_ptr<const Array> centres;      ///< optional
  std::shared_ptr<const Array> row_targets;  ///< with centres: `targets`, with a row for each point
  SharedSystem* shared = nullptr;            ///< optional: what the solve before left
  std::vector<double> later_cs;              ///< of the like solves that follow, for an estimate

  /// Optional, with `score`: `targets` has a group of rows for each fold, which is fitted without
  /// that fold's points. `score` gets the fitted values at all points. Where conjugate gradients
  /// fail, or a direct solve is faster, the solve ends with the score NaN.
  int64_t folds = 0;
  std::span<const int64_t> fold_of;

  double origin(int64_t target) const { return origins.empty() ? 0 : origins[target]; }
};

/// The least device memory that a solve can make do with.
int64_t lssvm_buffer_bytes(int64_t points, int64_t features, int64_t targets);
/// The least host memory beside that. The caller reserves it, since what is saved stays.
int64_t lssvm_host_bytes(int64_t points, int64_t targets, int threads);

/// What `solver: direct` takes beyond those: the matrix, and a twentieth for its factorization.
inline double direct_bytes(int64_t points) { return 8.4 * points * (points + 1.0); }

/// The least device memory for a solve with so many centres, whatever the number of rows.
int64_t nystrom_bytes(int64_t centres, int64_t features, int64_t targets);

/// Each solves to float64's accuracy, as the Iteration of this name. The second is for a problem
/// with centres, and leaves out the fitted values.
LssvmSolution solve_lssvm(Runner& runner, const std::string& name, const LssvmProblem& problem,
                          const SolverOptions& options);
LssvmSolution solve_nystrom(Runner& runner, const std::string& name, const LssvmProblem& problem,
                            const SolverOptions& options);

}  // namespace sunder
