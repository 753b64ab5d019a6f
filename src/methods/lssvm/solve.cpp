// The loop around conjugate gradients. It steps until the recurrence claims the tolerance, and then
// measures the true residual. If that falls short it restarts from there, which is iterative
// refinement. So a solve that ends as converged has met the tolerance on a residual computed
// afresh. That lets the steps in between use float32 products, with a measurement after every three
// digits.

#include "methods/lssvm/solve.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/kernel_map.hpp"
#include "methods/lssvm/conjugate_gradients.hpp"
#include "methods/lssvm/saved_solve.hpp"
#include "methods/lssvm/strategy.hpp"
#include "methods/saved_state.hpp"

namespace sunder {
namespace {

using Outcome = LssvmSolution::Outcome;
using Stage = SolveProgress::Stage;

/// A few epsilons: below this the recurrence says nothing about the true residual.
constexpr double least_credible_residual = 1e-15;
/// Restarts in a row that fail to halve the true residual, before rounding is blamed.
constexpr int64_t most_restarts_without_gain = 3;
/// How far a residual may fall on rough products alone.
constexpr double rough_gain = 5e-4;

/// Leaves Runner::iterate before its first step.
struct FailedBefore {};

/// What a solve holds on the device.
struct Solver {
  Solver(Runner& runner, const LssvmProblem& problem, const std::shared_ptr<const Array>& targets,
         const SolverOptions& options)
      : shared(problem.shared != nullptr ? *problem.shared : own),
        system(shared.system ? *shared.system
                             : shared.system.emplace(runner, problem.kernel, problem.points,
                                                     problem.weights.get(), targets->rows(),
                                                     Folds{problem.folds, problem.fold_of})),
        iteration(system, targets),
        recurrence(reserve_recurrence(system, *targets)),
        strategy(system, shared.low_rank, options,
                 lssvm_buffer_bytes(system.size(), system.width, targets->rows()) /
                     (system.matrix->is_sharded() ? runner.rank_count() : 1)) {
    system.ridge = 1 / problem.c;
  }

  /// Room to save all of the recurrence, if that takes little. Otherwise only alpha is saved, and a
  /// resumed solve takes a few more iterations. Shares of several ranks go straight to their file.
  static std::optional<Reservation> reserve_recurrence(KernelSystem& system, const Array& targets) {
    const Context& context = system.device.context();
    const int64_t copies = system.runner.rank_count() == 1 ? copies_of_saved_state : 2;
    const int64_t bytes = 8 * copies * (ConjugateGradients::saved_per_target - 1) * targets.rows() *
                          system.own.size();
    if (!system.on_all_ranks(bytes <= context.budget->available() / 4)) return std::nullopt;
    return Reservation(context.budget, bytes);
  }

  SharedSystem own;
  SharedSystem& shared;
  KernelSystem& system;
  ConjugateGradients iteration;
  std::optional<Reservation> recurrence;
  SolverStrategy strategy;
};

class Solve {
 public:
  Solve(Runner& runner, const LssvmProblem& problem, const SolverOptions& options)
      : runner_(runner), problem_(problem), options_(options), progress_{.unit = problem.unit} {}

  void start() {
    open_solver();
    solution_.residual = solver_->iteration.measure();
    solution_.solver = "none needed";
  }

  void resume(StateReader& reader) {
    read_solve(reader, progress_, solution_);
    if (progress_.stage == Stage::scored) return;
    if (progress_.stage == Stage::solved) return take_up_solution();
    if (progress_.stage == Stage::gave_up) {
      if (problem_.score && progress_.options == options_) throw FailedBefore{};
      progress_ = {.unit = progress_.unit, .has_recurrence = progress_.has_recurrence};
      solution_.outcome = Outcome::converged;
    }
    open_solver();
    if (progress_.has_recurrence) return solver_->iteration.restore(reader);
    solver_->iteration.start_from(std::exchange(solution_.alpha, {}));
    solution_.residual = solver_->iteration.measure();
  }

  Iteration::Outcome step() {
    if (!std::exchange(is_kernel_checked_, true) && has_fractional_power(problem_.kernel) &&
        solver_->system.has_nan()) {
      return give_up(Outcome::negative_base);
    }
    double goal = std::max(options_.tolerance, is_measured_ ? 0 : least_credible_residual);
    if (is_rough_)
      goal = std::max(0.7 * goal, rough_gain * std::min(1.0, progress_.least_measured));
    if (any(solution_.residual > goal) && !out_of_iterations()) {
      SolverStrategy& strategy = solver_->strategy;
      if (problem_.folds > 0 && strategy.wants_direct(solution_.residuals)) return leave_to_folds();
      if (strategy.choose(solution_.residuals)) solver_->iteration.forget_directions();
      const Preconditioner::State state = strategy.preconditioner().prepare();
      if (state == Preconditioner::State::unfinished) return Iteration::Outcome::go_on;
      if (state == Preconditioner::State::failed)
        return give_up(strategy.is_direct() ? Outcome::singular : Outcome::too_large);
      solution_.solver = strategy.preconditioner().name();
      solution_.residual = solver_->iteration.step(strategy.preconditioner());
      is_rough_ = solver_->system.has_rough_products();
      solution_.residuals.push_back(solution_.residual);
      is_measured_ = false;
      // The check is a step of its own, so that a factorization is saved as soon as it is used.
      return Iteration::Outcome::go_on;
    }
    return check_true_residual();
  }

  void save(StateWriter& writer) {
    progress_.options = options_;
    // A fold that failed stays in the checkpoint, so it keeps as little as it can.
    const bool is_left_behind = problem_.score && progress_.stage == Stage::gave_up;
    progress_.has_recurrence = solver_ && solver_->recurrence && !is_left_behind;
    write_solve(writer, progress_, solution_, solver_ ? &solver_->iteration : nullptr);
  }

  std::string status() const {
    return fmt::format("iteration {}, residual {:.1e}", solution_.residuals.size(),
                       solution_.residual);
  }

  /// Of this solve and those that follow it.
  double seconds_left() const {
    double seconds = solver_ ? solver_->strategy.seconds_left(solution_.residuals) : 0;
    if (!solver_) return seconds_of_later_;
    for (const double c : problem_.later_cs)
      seconds += solver_->strategy.seconds_of_another(solution_.residuals, c / problem_.c);
    return seconds;
  }

  std::optional<double> rehearse(const Iteration::Repeat& repeat) {
    if (!solver_ || !solver_->strategy.can_foresee()) return std::nullopt;
    SolverStrategy& strategy = solver_->strategy;
    ConjugateGradients& iteration = solver_->iteration;
    std::vector<double> cs = problem_.later_cs;
    cs.push_back(problem_.c);
    // Each sweep down the values of C begins anew. Its first step computes the blocks of K to keep.
    const auto sweeps = static_cast<double>(std::ranges::count(cs, problem_.c));
    repeat(sweeps, [&] {
      strategy.choose({});
      strategy.preconditioner().prepare();
      iteration.step(strategy.preconditioner());
    });
    const SolverStrategy::Forecast forecast = strategy.foresee(cs);
    repeat(forecast.solves - sweeps, [&] {
      solver_->system.ridge *= 2;
      strategy.preconditioner().prepare();
    });
    repeat(forecast.steps - sweeps, [&] { iteration.step(strategy.preconditioner()); });
    const double restarts = std::ceil(std::log(options_.tolerance) / std::log(rough_gain));
    repeat(forecast.solves * (solver_->system.has_rough_products() ? restarts : 1),
           [&] { iteration.measure(); });
    return forecast.direct_seconds;
  }

  LssvmSolution take() { return std::move(solution_); }

 private:
  bool any(bool own) { return !solver_->system.on_all_ranks(!own); }
  bool out_of_iterations() const {
    return std::ssize(solution_.residuals) >= options_.max_iterations;
  }

  void open_solver() {
    const Array& given = *problem_.targets;
    targets_ = computed_rows({given.rows(), given.columns()}, [&](Interval rows, double* out) {
      given.read(rows, DType::f64, out);
      for (int64_t target = rows.begin; target < rows.end; ++target) {
        out = std::for_each_n(out, given.columns(), [&](double& value) {
          value = (value - problem_.origin(target)) / progress_.unit;
        });
      }
    });
    solver_.emplace(runner_, problem_, targets_, options_);
  }

  Iteration::Outcome check_true_residual() {
    const double residual = solution_.residual = solver_->iteration.measure();
    is_measured_ = true;
    if (!solution_.residuals.empty()) solution_.residuals.back() = residual;
    if (!any(!(residual <= options_.tolerance))) return finish();
    if (std::exchange(is_rough_, false)) {
      // Rough products that have not gained a digit are too rough for this system.
      if (any(!(residual < std::min(1.0, progress_.least_measured) / 10))) {
        solver_->system.forbid_rough_products();
        solver_->iteration.forget_directions();
      }
      progress_.least_measured = std::min(progress_.least_measured, residual);
      return Iteration::Outcome::go_on;
    }
    const bool has_gained = residual < progress_.least_measured / 2;
    progress_.restarts_without_gain = has_gained ? 0 : progress_.restarts_without_gain + 1;
    progress_.least_measured = std::min(progress_.least_measured, residual);
    if (any(!std::isfinite(residual))) return give_up(Outcome::not_finite);
    if (any(progress_.restarts_without_gain >= most_restarts_without_gain)) {
      return give_up(Outcome::stalled);
    }
    if (out_of_iterations()) return give_up(Outcome::out_of_iterations);
    solver_->iteration.forget_directions();
    return Iteration::Outcome::go_on;
  }

  /// Each fold's own solve will do better, or tell what is wrong.
  Iteration::Outcome leave_to_folds() {
    solver_.reset();
    keep_only_score(NAN);
    return Iteration::Outcome::done;
  }

  Iteration::Outcome give_up(Outcome why) {
    if (problem_.folds > 0) return leave_to_folds();
    solution_.outcome = why;
    progress_.stage = Stage::gave_up;
    return Iteration::Outcome::gave_up;
  }

  Iteration::Outcome finish() {
    solution_.alpha = solver_->iteration.alpha();
    solution_.bias = solver_->iteration.bias();
    KernelSystem& system = solver_->system;
    const std::vector<double> roots =
        problem_.weights ? system.gather(system.roots.data(), 1) : std::vector{1.0};
    for (size_t at = 0; double& alpha : solution_.alpha)
      alpha *= progress_.unit * roots[at++ % roots.size()];
    for (int64_t target = 0; double& bias : solution_.bias)
      bias = problem_.origin(target++) + bias * progress_.unit;
    if (any(std::ranges::any_of(solution_.alpha, [](double x) { return !std::isfinite(x); }))) {
      return give_up(Outcome::not_finite);
    }
    progress_.stage = Stage::solved;
    if (!problem_.score || problem_.folds > 0) find_fitted();
    seconds_of_later_ = seconds_left();
    solver_.reset();
    release_shared_if_tight();
    if (problem_.score) keep_only_score(problem_.score(solution_));
    return Iteration::Outcome::done;
  }

  /// The fitted values would double what is saved, and one product gives them back.
  void take_up_solution() {
    if (problem_.score) return keep_only_score(problem_.score(solution_));
    if (!solution_.fitted.empty()) return;
    open_solver();
    if (!problem_.weights) {
      std::vector<double> alpha = solution_.alpha;
      for (double& value : alpha) value /= progress_.unit;
      solver_->iteration.start_from(std::exchange(alpha, {}));
      solver_->iteration.measure();
    }
    find_fitted();
    solver_.reset();
  }

  /// Scoring needs room for a copy of the model.
  void release_shared_if_tight() const {
    if (problem_.shared == nullptr || problem_.folds > 0) return;
    const int64_t needed = KernelMap::least_bytes(
        problem_.points->rows(), resident_width(*problem_.points), problem_.targets->rows());
    if (runner_.least(runner_.device().available(Memory::device)) > 4 * needed + (64 << 20)) return;
    problem_.shared->low_rank.reset();
    problem_.shared->system.reset();
  }

  /// A weight of 0 leaves no trace of its row's error in alpha.
  void multiply_out_fitted() {
    KernelSystem& system = solver_->system;
    const int64_t count = targets_->rows();
    const Buffer<double> alpha(system.device, count * system.own.size());
    const Buffer<double> fitted(system.device, alpha.size());
    system.scatter(solution_.alpha, alpha.data());
    system.apply_kernel({alpha.data(), count, system.own.size()}, fitted.data(),
                        KernelSystem::Accuracy::full);
    solution_.fitted = system.gather(fitted.data(), count);
    add_bias_to_fitted(1);
  }

  void add_bias_to_fitted(double unit) {
    for (int64_t at = 0; double& value : solution_.fitted)
      value = value * unit + solution_.bias[at++ / targets_->columns()];
  }

  /// K alpha + bias = target - alpha / C - residual, which needs no product.
  void find_fitted() {
    if (problem_.folds > 0) {
      // The last measurement has multiplied alpha, unless no step has moved that from zero.
      solution_.fitted =
          solution_.residuals.empty() ? solution_.alpha : solver_->system.last_full_product();
      return add_bias_to_fitted(progress_.unit);
    }
    if (problem_.weights) return multiply_out_fitted();
    solution_.fitted = solver_->iteration.residuals();
    const int64_t n = targets_->columns();
    int64_t at = 0;
    for_each_row(*problem_.targets, {0, targets_->rows()}, [&](const double* target) {
      for (int64_t i = 0; i < n; ++i, ++at) {
        double& value = solution_.fitted[at];
        value = target[i] - (solution_.alpha[at] / problem_.c + value * progress_.unit);
      }
    });
  }

  void keep_only_score(double score) {
    solution_.score = score;
    progress_.stage = Stage::scored;
    for (auto* part : {&solution_.alpha, &solution_.bias, &solution_.fitted}) {
      *part = std::vector<double>();
    }
  }

  Runner& runner_;
  const LssvmProblem& problem_;
  const SolverOptions& options_;
  SolveProgress progress_;
  LssvmSolution solution_;
  std::shared_ptr<const Array> targets_;  ///< less the origin, in units
  std::optional<Solver> solver_;
  bool is_kernel_checked_ = false;
  bool is_measured_ = false;  ///< the residual is the true one
  bool is_rough_ = false;     ///< the last step took a rough product
  double seconds_of_later_ = 0;
};

}  // namespace

int64_t lssvm_buffer_bytes(int64_t points, int64_t features, int64_t targets) {
  // Five more for each point: ones, its norm and floor, and the smallest preconditioner.
  return 8 * (points * (features + ConjugateGradients::vectors_per_target * targets + 5) + 4096);
}

int64_t lssvm_host_bytes(int64_t points, int64_t targets, int threads) {
  // The saved alpha stays. Its other copies, or the solution, never meet a product's partial sums.
  const int64_t alpha = 8 * points * targets;
  const int64_t diagonals = 16 * points;
  return alpha + std::max({(copies_of_saved_state - 1) * alpha, 2 * alpha, diagonals,
                           KernelOperator<double>::scratch_bytes(threads, targets)});
}

LssvmSolution solve_lssvm(Runner& runner, const std::string& name, const LssvmProblem& problem,
                          const SolverOptions& options) {
  Solve solve(runner, problem, options);
  try {
    runner.iterate({.name = name,
                    .start = [&](const Bytes& /*nothing*/) { solve.start(); },
                    .step = [&] { return solve.step(); },
                    .status = [&] { return solve.status(); },
                    .seconds_left = [&] { return solve.seconds_left(); },
                    .rehearse = [&](const auto& repeat) { return solve.rehearse(repeat); },
                    .save_share = [&](StateWriter& writer) { solve.save(writer); },
                    .resume = [&](StateReader& reader) { solve.resume(reader); }});
  } catch (const FailedBefore&) {
    // The solution says how.
  }
  return solve.take();
}

}  // namespace sunder
