#include "methods/lssvm/strategy.hpp"

#include <algorithm>
#include <cmath>

#include "base/quantity.hpp"
#include "kernels/dense/stepwise_cholesky.hpp"

namespace sunder {
namespace {

using Solver = SolverOptions::Solver;

/// A factorization that is stopped starts again, so a longer one must be asked for.
constexpr double longest_direct_seconds = 120;
/// A shorter one is a single call of the library. LU in steps sends each panel to the host and
/// back, which only a slow GPU repays.
constexpr double longest_unstoppable_seconds = 2;
constexpr double longest_unstoppable_gpu_lu_seconds = 30;
/// Up to here a factorization takes a tenth of a second on one core.
constexpr int64_t largest_always_direct = 2048;
constexpr int64_t largest_chosen_rank = 4096;
/// Some four steps then reach the usual tolerance.
constexpr double condition_of_few_steps = 1.2;

}  // namespace

SolverStrategy::SolverStrategy(KernelSystem& system, std::unique_ptr<Preconditioner>& low_rank,
                               const SolverOptions& options, int64_t other_buffers)
    : system_(system),
      low_rank_(low_rank),
      options_(options),
      rate_(arithmetic_rate(system.device, DType::f64)) {
  const auto n = static_cast<double>(system.size_of_group());
  // Cholesky's method takes n³/6 multiply-adds, and LU twice as many.
  direct_seconds_ = n * n * n / ((system.is_definite() ? 6 : 3) * rate_) +
                    n * n * system.matrix->seconds_per_pair(0);
  direct_seconds_ *= system.groups();
  const double bytes = direct_bytes(system.size_of_group()) + system.bytes_for_whole();
  direct_fits_ = system.on_all_ranks(bytes < system.device.available(Memory::device));
  if (options.solver != Solver::direct) return;
  // Asked for by name, it is refused only if the buffers alone pass the limit.
  const int64_t left = system.device.is_gpu() ? system.device.available(Memory::device)
                                              : system.device.limits().memory - other_buffers;
  if (system.on_all_ranks(bytes < left)) return;
  throw UserError(
      "solver: direct needs {} of memory for {} points, and {} is left; use solver: auto",
      format_size(bytes), format_count(system.size()), format_size(left));
}

bool SolverStrategy::choose(const std::vector<double>& residuals) {
  if (direct_) return false;
  if (wants_direct(residuals)) {
    system_.keep_blocks(0);
    system_.forbid_rough_products();
    low_rank_.reset();
    const double in_steps_bytes =
        8.0 * system_.size() * system_.size() + StepwiseCholesky::bytes_for(system_.size());
    const double unstoppable = system_.device.is_gpu() && !system_.is_definite()
                                   ? longest_unstoppable_gpu_lu_seconds
                                   : longest_unstoppable_seconds;
    direct_ = direct_preconditioner(
        system_,
        direct_seconds_ > unstoppable && in_steps_bytes < system_.device.available(Memory::device));
  } else if (!low_rank_) {
    if (system_.size() > largest_always_direct) system_.allow_rough_products();
    low_rank_ = low_rank_preconditioner(
        system_,
        system_.runner.least(std::min(balanced_rank(), rank_that_fits(system_, spare_bytes()))));
    // Rough products take more steps and more measurements, which a few steps do not repay.
    if (!system_.on_all_ranks(low_rank_->condition(system_.ridge) > condition_of_few_steps))
      system_.forbid_rough_products();
    system_.keep_blocks(spare_bytes());
  }
  return is_direct();
}

bool SolverStrategy::may_go_direct() const {
  return options_.solver == Solver::automatic && direct_fits_ &&
         direct_seconds_ < system_.groups() * longest_direct_seconds;
}

bool SolverStrategy::wants_direct(const std::vector<double>& residuals) {
  if (options_.solver != Solver::automatic) return options_.solver == Solver::direct;
  if (!direct_fits_) return false;
  if (system_.size_of_group() <= largest_always_direct || !system_.is_definite()) return true;
  // A preconditioner is wasted if the steps turn out to be many, and a small ridge is the only sign
  // of that beforehand.
  const bool would_build = !low_rank_ && balanced_rank() > 0;
  const double caution = would_build ? std::pow(std::clamp(1 / system_.ridge, 1.0, 1e3), 0.3) : 1;
  const double iterating = caution * steps_left(residuals) * seconds_per_step() +
                           (low_rank_ ? 0 : seconds_to_precondition());
  return system_.on_all_ranks(may_go_direct() && direct_seconds_ < iterating);
}

/// At the pace of the later half of the steps. Early residuals often rise, so those count for
/// little.
double SolverStrategy::steps_left(const std::vector<double>& residuals) const {
  constexpr double usual = 5;
  const auto done = static_cast<double>(residuals.size());
  if (done < 3) return usual - done;
  const size_t half = residuals.size() / 2;
  const double pace =
      std::log(residuals[half - 1] / residuals.back()) / (done - static_cast<double>(half));
  const double most = std::min(30 * done, static_cast<double>(options_.max_iterations));
  return pace > 0 ? std::clamp(std::log(residuals.back() / options_.tolerance) / pace, 0.0, most)
                  : most;
}

/// The preconditioner is read twice, at the speed of memory: some 30 multiply-adds for a number.
double SolverStrategy::seconds_per_step() const {
  return system_.seconds_per_product() + 60.0 * system_.size() * balanced_rank() / rate_;
}

double SolverStrategy::seconds_to_precondition() const {
  const auto rank = static_cast<double>(balanced_rank());
  return system_.size() * rank * (1.5 * rank / rate_ + system_.matrix->seconds_per_pair(0)) /
         system_.runner.rank_count();
}

double SolverStrategy::seconds_left(const std::vector<double>& residuals) const {
  if (direct_) return residuals.empty() ? direct_seconds_ : 0;
  const double iterating =
      steps_left(residuals) * seconds_per_step() + system_.matrix->seconds_per_product();
  return may_go_direct() ? std::min(iterating, direct_seconds_) : iterating;
}

double SolverStrategy::seconds_of_another(const std::vector<double>& residuals,
                                          double ratio) const {
  if (system_.size() <= largest_always_direct && direct_) return direct_seconds_;
  // Iterations grow as the root of the condition number, which is about proportional to C.
  const double steps =
      3 + (static_cast<double>(residuals.size()) + steps_left(residuals)) * std::sqrt(ratio);
  const double iterating = steps * seconds_per_step() + 2 * system_.matrix->seconds_per_product() +
                           (ratio == 1 ? seconds_to_precondition() : 0);
  return options_.solver == Solver::direct ? direct_seconds_
         : may_go_direct()                 ? std::min(iterating, direct_seconds_)
                                           : iterating;
}

SolverStrategy::Forecast SolverStrategy::foresee(const std::vector<double>& cs) const {
  Forecast all;
  for (const double c : cs) {
    // A step shrinks the error by (√κ - 1) / (√κ + 1), and later steps by more. The two constants
    // for that fit a dozen kinds of data, with 5 to 130 steps.
    const double root = std::sqrt(std::fmin(std::fmax(low_rank_->condition(1 / c), 1), 1e16));
    const double bound = std::log(options_.tolerance) / std::log1p(-2 / (root + 1));
    const double steps = std::clamp<double>(1 + 0.85 * bound, 1, options_.max_iterations);
    if (may_go_direct() && direct_seconds_ < steps * seconds_per_step()) {
      all.direct_seconds += direct_seconds_;
    } else {
      all.solves += 1;
      all.steps += steps;
    }
  }
  return all;
}

int64_t SolverStrategy::balanced_rank() const {
  if (!system_.is_definite()) return 0;
  if (options_.preconditioner_rank >= 0)
    return std::min(options_.preconditioner_rank, system_.size());
  // A rank k costs n k² multiply-adds, and a product n²/2 pairs: this k costs four products.
  const double per_pair = system_.matrix->seconds_per_pair(1) * rate_;
  const auto balanced = static_cast<int64_t>(std::sqrt(2 * system_.size() * per_pair));
  return std::min({balanced, system_.size() / 4, largest_chosen_rank});
}

/// A fifth is left for the small buffers of each step.
int64_t SolverStrategy::spare_bytes() const {
  return system_.device.available(Memory::device) / 10 * 8;
}

}  // namespace sunder
