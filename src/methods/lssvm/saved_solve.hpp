#pragma once

#include <cmath>

#include "methods/lssvm/conjugate_gradients.hpp"
#include "methods/lssvm/solve.hpp"

/// A solve as a checkpoint holds it.
namespace sunder {

/// Where a solve stands. The defaults are what a checkpoint means that has no such record.
struct SolveProgress {
  enum class Stage : int64_t { iterating, gave_up, solved, scored };

  Stage stage = Stage::iterating;
  double unit = 1;             ///< of the targets
  int64_t has_recurrence = 1;  ///< whether all of the solver's vectors are saved, or only alpha
  double least_measured = HUGE_VAL;  ///< of the true residuals
  int64_t restarts_without_gain = 0;
  SolverOptions options;
};

/// `iteration` is null once the solve is over. The fitted values are left out.
void write_solve(StateWriter& writer, const SolveProgress& progress, const LssvmSolution& solution,
                 const ConjugateGradients* iteration);

/// Reads up to the recurrence, which is for ConjugateGradients::restore. An unfinished solve
/// without one has its alpha in `solution`.
void read_solve(StateReader& reader, SolveProgress& progress, LssvmSolution& solution);

}  // namespace sunder
