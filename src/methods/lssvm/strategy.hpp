#pragma once

#include "methods/lssvm/solve.hpp"
#include "methods/lssvm/system.hpp"

namespace sunder {

/// What solves with the same points and kernel can share. It suits falling values of C.
struct SharedSystem {
  std::optional<KernelSystem> system;
  std::unique_ptr<Preconditioner> low_rank;
};

/// Picks the preconditioner. It changes to a direct solve as soon as the pace of the residuals says
/// that iterating would take longer. Every rank makes the same calls.
class SolverStrategy {
 public:
  /// Throws a UserError if a direct solve is asked for and does not fit beside `other_buffers`.
  SolverStrategy(KernelSystem& system, std::unique_ptr<Preconditioner>& low_rank,
                 const SolverOptions& options, int64_t other_buffers);

  /// For the step after these residuals. Returns whether it has just changed to the direct solve.
  bool choose(const std::vector<double>& residuals);
  bool wants_direct(const std::vector<double>& residuals);
  Preconditioner& preconditioner() { return direct_ ? *direct_ : *low_rank_; }
  bool is_direct() const { return direct_ != nullptr; }

  /// Rough figures: for the rest of this solve, and for another at `ratio` times its C.
  double seconds_left(const std::vector<double>& residuals) const;
  double seconds_of_another(const std::vector<double>& residuals, double ratio) const;

  /// Whether it would begin with a low-rank preconditioner, which can foresee the steps.
  bool can_foresee() { return balanced_rank() > 0 && !wants_direct({}); }
  /// Of some solves, once choose() has built that.
  struct Forecast {
    double solves = 0;  ///< that iterate
    double steps = 0;
    double direct_seconds = 0;  ///< of the others
  };
  Forecast foresee(const std::vector<double>& cs) const;

 private:
  bool may_go_direct() const;
  int64_t balanced_rank() const;
  double seconds_to_precondition() const;
  double seconds_per_step() const;
  double steps_left(const std::vector<double>& residuals) const;
  int64_t spare_bytes() const;

  KernelSystem& system_;
  std::unique_ptr<Preconditioner>& low_rank_;
  const SolverOptions& options_;
  double rate_;  ///< multiply-adds per second
  double direct_seconds_ = 0;
  bool direct_fits_ = false;
  std::unique_ptr<Preconditioner> direct_;
};

}  // namespace sunder
