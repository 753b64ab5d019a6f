// Where no scale or weight is fitted to a fold, its K is a part of the K of all rows. The folds are
// then more targets of one solve, each held at zero on its own rows. A product evaluates n² kernel
// values for all k folds, where they would take k (1 - 1/k)² n² one by one; one preconditioner
// serves all; and the product that confirms the residual also gives the held-out decision values.
//
// Invariant: each fold meets the tolerance on the same equations as it would alone.

#include "methods/lssvm/joint_folds.hpp"

#include <algorithm>
#include <cmath>

#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/lssvm/predictions.hpp"

namespace sunder {
namespace {

/// In multiply-adds, a pair of points costs its features, 20 for the kernel function and 4 for each
/// vector. The margin is for the extra steps of folds that converge before the last.
bool saves_time(int64_t features, int64_t targets, int64_t folds) {
  const auto per_pair = [&](int64_t vectors) { return features + 20.0 + 4.0 * vectors; };
  return per_pair(folds * targets) < 0.8 * (folds - 1) * (folds - 1) / folds * per_pair(targets);
}

}  // namespace

JointFolds::JointFolds(Runner& runner, const Trainer& trainer, const Examples& rows,
                       std::span<const int64_t> fold_of, int64_t folds)
    : runner_(runner), trainer_(trainer), rows_(rows), fold_of_(fold_of), folds_(folds) {
  const int64_t width = resident_width(*rows.x);
  if (trainer.standardizes || trainer.balances_classes || trainer.has_centres() ||
      trainer.options.solver == SolverOptions::Solver::direct ||
      !saves_time(width, trainer.classes.columns(), folds))
    return;
  // With much to spare: the preconditioner and the blocks of K that are kept matter more.
  Device& device = runner.device();
  const int64_t n = rows.x->rows();
  const int64_t vectors = folds * trainer.classes.columns();
  const int64_t on_host = lssvm_host_bytes(n, vectors, device.limits().threads);
  const bool fits = 8 * lssvm_buffer_bytes(n, width, vectors) < device.available(Memory::device) &&
                    8 * on_host < device.available(Memory::host);
  if (runner.least(fits ? 1 : 0) == 1) room_.emplace(device.context().budget, on_host);
}

double JointFolds::score(const std::string& name, Hyperparameters with, SharedSystem& shared,
                         std::vector<double> later_cs) const {
  LssvmProblem problem = trainer_.problem(rows_, trainer_.scaling_of(*rows_.x), with);
  const std::shared_ptr<const Array> once = problem.targets;
  const auto repeated = [once](Interval rows, double* out) {
    while (!rows.empty()) {
      const int64_t first = rows.begin % once->rows();
      const int64_t count = rows.take(once->rows() - first).size();
      once->read({first, first + count}, DType::f64, out);
      out += count * once->columns();
    }
  };
  problem.targets = computed_rows({folds_ * once->rows(), once->columns()}, repeated);
  if (!problem.origins.empty()) problem.origins = origins();
  problem.score = [this](const LssvmSolution& solution) { return mean_score(solution); };
  problem.shared = &shared;
  problem.later_cs = std::move(later_cs);
  problem.folds = folds_;
  problem.fold_of = fold_of_;
  return trainer_.solve(runner_, name, problem).score;
}

/// Of a regression: the targets' means outside each fold.
std::vector<double> JointFolds::origins() const {
  std::vector<double> means;
  for (int64_t fold = 0; fold < folds_; ++fold) {
    std::vector<int64_t> kept;
    for (int64_t i = 0; i < std::ssize(fold_of_); ++i) {
      if (fold_of_[i] != fold) kept.push_back(i);
    }
    const std::shared_ptr<const Array> labels = picked_rows(rows_.labels, std::move(kept));
    std::ranges::copy(column_means(*labels, {0, labels->rows()}), std::back_inserter(means));
  }
  return means;
}

double JointFolds::mean_score(const LssvmSolution& solution) const {
  if (!std::ranges::all_of(solution.fitted, [](double value) { return std::isfinite(value); }))
    return NAN;
  const Classes& classes = trainer_.classes;
  const int64_t n = rows_.x->rows();
  std::vector<long double> sums(folds_);
  std::vector<double> decision(classes.columns());
  int64_t i = 0;
  for_each_row(*rows_.labels, {0, n}, [&](const double* truth) {
    for (int64_t c = 0; c < classes.columns(); ++c)
      decision[c] = solution.fitted[(fold_of_[i] * classes.columns() + c) * n + i];
    sums[fold_of_[i++]] += score_term(classes, decision.data(), truth);
  });
  double total = 0;
  for (int64_t fold = 0; fold < folds_; ++fold)
    total += score_from(classes, sums[fold], std::ranges::count(fold_of_, fold));
  return total / static_cast<double>(folds_);
}

}  // namespace sunder
