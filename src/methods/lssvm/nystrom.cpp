// An LS-SVM whose support vectors are M centres (a Nyström model). With K(centres, centres) = L Lᵀ,
// it is ridge regression on the features Φ = [K(x, centres) L⁻ᵀ, 1], for z = (Lᵀ alpha, bias):
//
//     H z = C Φᵀ W y,   where H = C Φᵀ W Φ + diag(1, ..., 1, 0)
//
// Conjugate gradients solve that. A product with H is a pass over the rows in blocks, which ranks
// share, so memory is that of 2 M² numbers however many rows there are. The preconditioner P is H
// with a sample of the rows in place of all; for few centres it is H itself. The steps may take
// their products in float32 (rough_pass.cpp).
//
// Invariant: a solve ends only on a residual r that was computed afresh. The remaining step is
// about d = P⁻¹ r, and r's size is that of the step's effect on the fitted values, relative to the
// first: the root of rᵀ d less the penalty's share, |d|². That share is all rounding error where
// centres nearly coincide.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/stopwatch.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/lssvm/normal_equations.hpp"
#include "methods/verification.hpp"

namespace sunder {
namespace {

using Outcome = LssvmSolution::Outcome;
using Vectors = NormalEquations::Vectors;

class NystromSolve {
 public:
  NystromSolve(Runner& runner, LssvmProblem problem, const SolverOptions& options)
      : runner_(runner),
        problem_(std::move(problem)),
        options_(options),
        width_(problem_.centres->rows() + 1),
        targets_(problem_.row_targets->columns()),
        z_(targets_ * width_) {
    problem_.row_targets =
        computed_rows({problem_.points->rows(), targets_},
                      [this, given = problem_.row_targets](Interval rows, double* out) {
                        given->read(rows, DType::f64, out);
                        for (int64_t at = 0; at < rows.size() * targets_; ++at)
                          out[at] = (out[at] - problem_.origin(at % targets_)) / problem_.unit;
                      });
    solution_.solver = fmt::format("cg on {} centres", width_ - 1);
  }

  /// A resumed solve starts afresh from the saved z.
  void start(const Bytes& saved) {
    if (saved.empty()) return;
    ByteReader in(saved);
    solution_.score = in.get<double>();
    solution_.residual = in.get<double>();
    for (Vectors* part : {&solution_.residuals, &z_, &first_effects_})
      *part = in.get_vector<double>();
  }
  Bytes save() const {
    return ByteWriter()
        .put(solution_.score)
        .put(solution_.residual)
        .put_vector(solution_.residuals)
        .put_vector(z_)
        .put_vector(first_effects_)
        .take();
  }

  Iteration::Outcome step() {
    if (!equations_) equations_ = normal_equations(runner_, problem_);
    NormalEquations& equations = *equations_;
    if (!is_prepared_) {
      const StepwiseCholesky::State state = equations.prepare();
      is_prepared_ = state == StepwiseCholesky::State::finished;
      return state == StepwiseCholesky::State::failed ? give_up(Outcome::too_large)
                                                      : Iteration::Outcome::go_on;
    }
    const Stopwatch clock;
    const bool has_run_out = std::ssize(solution_.residuals) >= options_.max_iterations;
    // Below the products' own error, the recurrence no longer follows the true residual.
    const double goal = std::max(options_.tolerance, equations.roughness() * last_measured_);
    const bool measures = (is_slow() && equations.forbid_rough_products()) || directions_.empty() ||
                          has_run_out || !(solution_.residual > goal);
    measures ? measure(equations) : descend(equations);
    seconds_per_pass_ = clock.seconds();
    if (!measures) return Iteration::Outcome::go_on;
    if (!std::isfinite(solution_.residual)) return give_up(Outcome::not_finite);
    if (solution_.residual <= options_.tolerance) return finish();
    // Rough products that have not gained a digit are too rough for this system.
    if (!(solution_.residual < least_measured_ / 10) && equations.forbid_rough_products())
      least_measured_ = HUGE_VAL;
    restarts_without_gain_ =
        solution_.residual < least_measured_ / 2 ? 0 : restarts_without_gain_ + 1;
    least_measured_ = std::min(least_measured_, solution_.residual);
    if (has_run_out) return give_up(Outcome::out_of_iterations);
    return restarts_without_gain_ >= 3 ? give_up(Outcome::stalled) : Iteration::Outcome::go_on;
  }

  std::string status() const {
    return fmt::format("iteration {}, residual {:.1e}", solution_.residuals.size(),
                       solution_.residual);
  }
  double seconds_left() const {
    constexpr double usual_passes = 20;
    return seconds_per_pass_ * usual_passes *
           (static_cast<double>(problem_.later_cs.size()) + (equations_ ? 1 : 0));
  }

  LssvmSolution take() {
    unpack();
    return std::move(solution_);
  }

 private:
  /// Rough products mean restarts, and a solve of many steps loses much by each.
  bool is_slow() const {
    const auto steps = static_cast<double>(solution_.residuals.size());
    const double few = std::min(60.0, static_cast<double>(options_.max_iterations) / 2);
    return steps >= few / 6 && solution_.residual > std::pow(1e-6, steps / few);
  }

  double dot(const Vectors& a, const Vectors& b, int64_t target) const {
    return std::inner_product(&a[target * width_], &a[target * width_] + width_,
                              &b[target * width_], 0.0);
  }

  /// Returns P⁻¹ r, and notes the size of r.
  Vectors judge_residuals(NormalEquations& equations) {
    Vectors preconditioned = equations.precondition(residuals_);
    sizes_.resize(targets_);
    std::vector<double> effects(targets_);
    for (int64_t target = 0; target < targets_; ++target) {
      sizes_[target] = std::abs(dot(residuals_, preconditioned, target));
      const double* step = &preconditioned[target * width_];
      // A little of the share stays, or for a tiny C the difference would cancel to nothing.
      effects[target] = std::abs(
          sizes_[target] - (1 - 1e-8) * std::inner_product(step, step + width_ - 1, step, 0.0));
    }
    if (first_effects_.empty()) first_effects_ = effects;
    solution_.residual = 0;
    for (int64_t target = 0; target < targets_; ++target) {
      if (effects[target] != 0)
        solution_.residual =
            worse(solution_.residual, std::sqrt(effects[target] / first_effects_[target]));
    }
    return preconditioned;
  }

  void measure(NormalEquations& equations) {
    residuals_ = equations.residuals(z_, true);
    directions_ = judge_residuals(equations);
    last_measured_ = solution_.residual;
    if (!solution_.residuals.empty()) solution_.residuals.back() = solution_.residual;
  }

  void descend(NormalEquations& equations) {
    const Vectors change = equations.residuals(directions_, false);
    const std::vector<double> before = sizes_;
    for (int64_t target = 0; target < targets_; ++target) {
      const double curvature = -dot(directions_, change, target);
      const double length = curvature > 0 ? before[target] / curvature : 0;
      for (int64_t at = target * width_; at < (target + 1) * width_; ++at) {
        z_[at] += length * directions_[at];
        residuals_[at] += length * change[at];
      }
    }
    const Vectors preconditioned = judge_residuals(equations);
    for (int64_t at = 0; at < std::ssize(z_); ++at) {
      const double kept = before[at / width_] > 0 ? sizes_[at / width_] / before[at / width_] : 0;
      directions_[at] = preconditioned[at] + kept * directions_[at];
    }
    solution_.residuals.push_back(solution_.residual);
  }

  void unpack() {
    solution_.alpha.clear(), solution_.bias.clear();
    for (int64_t at = 0; at < std::ssize(z_); ++at) {
      const bool is_bias = at % width_ == width_ - 1;
      (is_bias ? solution_.bias : solution_.alpha)
          .push_back(z_[at] * problem_.unit + (is_bias ? problem_.origin(at / width_) : 0));
    }
  }

  Iteration::Outcome finish() {
    z_ = equations_->unwhitened(z_);
    equations_.reset();
    if (!problem_.score) return Iteration::Outcome::done;
    unpack();
    solution_.score = problem_.score(solution_);
    z_ = {};
    return Iteration::Outcome::done;
  }

  Iteration::Outcome give_up(Outcome why) {
    solution_.outcome = why;
    return Iteration::Outcome::gave_up;
  }

  Runner& runner_;
  LssvmProblem problem_;
  const SolverOptions& options_;
  int64_t width_;
  int64_t targets_;
  Vectors z_;  ///< once the solve is done, alpha and the bias
  Vectors residuals_;
  Vectors directions_;
  std::vector<double> sizes_;  ///< rᵀ P⁻¹ r for each target
  std::vector<double> first_effects_;
  LssvmSolution solution_;
  std::unique_ptr<NormalEquations> equations_;
  bool is_prepared_ = false;
  double last_measured_ = 0;
  double least_measured_ = HUGE_VAL;
  int64_t restarts_without_gain_ = 0;
  double seconds_per_pass_ = 0;
};

}  // namespace

LssvmSolution solve_nystrom(Runner& runner, const std::string& name, const LssvmProblem& problem,
                            const SolverOptions& options) {
  NystromSolve solve(runner, problem, options);
  runner.iterate({name, [&](const Bytes& saved) { solve.start(saved); },
                  [&] { return solve.step(); }, [&] { return solve.save(); },
                  [&] { return solve.status(); }, [&] { return solve.seconds_left(); }});
  return solve.take();
}

}  // namespace sunder
