// The exact preconditioner. With u = A⁻¹ 1, the solution of A z = r - b 1 whose sum is zero is
//
//     z = A⁻¹ r - (1ᵀ A⁻¹ r / 1ᵀ u) u
//
// so one factorization of A, n³/6 multiply-adds at the full speed of the device, serves every
// target and every step. Conjugate gradients then end after one step, or go on as iterative
// refinement where A is ill-conditioned.

#include "kernels/dense/elementwise.hpp"
#include "kernels/dense/stepwise_cholesky.hpp"
#include "kernels/dense/stepwise_lu.hpp"
#include "methods/kernel_operator.hpp"
#include "methods/lssvm/system.hpp"

namespace sunder {
namespace {

class Direct final : public Preconditioner {
 public:
  Direct(KernelSystem& system, bool in_steps)
      : system_(system), n_(system.size()), in_steps_(in_steps), unfilled_{0, n_} {
    const std::vector<double> roots = system.gather(system.roots.data(), 1);
    if (!system.runner.owns_block(0)) return;
    matrix_ = Buffer<double>(system.device, n_ * n_);
    roots_ = Buffer<double>(system.device, roots);
  }

  State prepare() override {
    if (state_ != State::unfinished) return state_;
    const State own = matrix_.size() > 0 ? advance() : State::failed;
    return state_ = static_cast<State>(system_.runner.least(static_cast<int64_t>(own)));
  }

  void apply(MatrixView<const double> residuals, double* out) override {
    system_.on_whole(residuals, out, [&](MatrixView<const double> whole, double* solved) {
      system_.on_first_rank(whole.rows * n_, solved, [&](double* values) {
        system_.device.copy(values, whole.data, whole.rows * n_ * int64_t{sizeof(double)});
        solve({values, whole.rows, n_});
      });
    });
  }

  std::string name() const override { return "direct"; }

 private:
  MatrixView<double> matrix() const { return {matrix_.data(), n_, n_}; }

  void solve(MatrixView<double> vectors) {
    Dense& dense = *system_.dense;
    factors_->solve(vectors);
    const MatrixView<double> roots{roots_.data(), vectors.rows, n_, 0};
    const double total = dense.dots({solved_ones_.data(), 1, n_}, roots)[0];
    for (int64_t c = 0; const double sum : dense.dots(vectors, roots))
      dense.add(-sum / total, solved_ones_.data(), vectors.row(c++), n_, 1);
  }

  State advance() {
    while (!unfilled_.empty()) {
      fill_some();
      if (in_steps_) return State::unfinished;
    }
    if (in_steps_) {
      if (!stepwise_) stepwise_ = start_in_steps();
      const StepwiseFactors::State state = stepwise_->advance();
      if (state == StepwiseFactors::State::unfinished) return State::unfinished;
      if (state == StepwiseFactors::State::finished) factors_ = std::move(stepwise_);
      stepwise_.reset();
    } else {
      factors_ = system_.dense->factor(matrix(), may_be_definite_);
    }
    if (!factors_) {
      // Rounding can make a definite matrix with a very small ridge indefinite.
      unfilled_ = {0, n_};
      return std::exchange(may_be_definite_, false) ? State::unfinished : State::failed;
    }
    solved_ones_ = Buffer<double>(system_.device, n_);
    system_.device.copy(solved_ones_.data(), roots_.data(), solved_ones_.bytes());
    factors_->solve({solved_ones_.data(), 1, n_});
    return State::ready;
  }

  std::unique_ptr<StepwiseFactors> start_in_steps() const {
    if (may_be_definite_)
      return std::make_unique<StepwiseCholesky>(system_.device, *system_.dense, matrix());
    return std::make_unique<StepwiseLu>(system_.device, *system_.dense, matrix());
  }

  void fill_some() {
    const double seconds = launch_seconds(system_.device);
    const Interval rows = unfilled_.take(
        64 + static_cast<int64_t>(seconds / (system_.matrix->seconds_per_pair(0) * n_)));
    const MatrixView<double> block = matrix().row_block(rows);
    system_.matrix->fill_rows(rows, block);
    if (system_.is_weighted())
      elementwise(system_.device, Rescale{block, roots_.data() + rows.begin, roots_.data()});
    const Buffer<double> ones(system_.device, std::vector<double>(rows.size(), 1));
    system_.dense->add(system_.ridge, ones.data(), block.data + rows.begin, rows.size(), n_ + 1);
    system_.device.synchronize("filling the kernel matrix");
  }

  KernelSystem& system_;
  int64_t n_;
  bool in_steps_;
  bool may_be_definite_ = system_.is_definite();
  State state_ = State::unfinished;
  Interval unfilled_;
  Buffer<double> matrix_;
  Buffer<double> roots_;  ///< whole
  std::unique_ptr<StepwiseFactors> stepwise_;
  std::unique_ptr<Factors> factors_;
  Buffer<double> solved_ones_;
};

}  // namespace

std::unique_ptr<Preconditioner> direct_preconditioner(KernelSystem& system, bool in_steps) {
  return std::make_unique<Direct>(system, in_steps);
}

}  // namespace sunder
