#include "methods/lssvm/normal_equations.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "kernels/dense/elementwise.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/lssvm/centres.hpp"
#include "methods/lssvm/rough_pass.hpp"
#include "methods/row_source.hpp"
#include "methods/sparse/points.hpp"
#include "methods/verification.hpp"

namespace sunder {
namespace {

using State = StepwiseCholesky::State;

/// Beyond it, measurements would come after every few steps.
constexpr double most_roughness = 2e-3;

class DeviceEquations final : public NormalEquations {
 public:
  DeviceEquations(Runner& runner, const LssvmProblem& problem)
      : runner_(runner),
        device_(runner.device()),
        problem_(problem),
        dense_(open_dense(device_)),
        m_(problem.centres->rows()),
        targets_(problem.row_targets->columns()),
        centres_(Centres::of(device_, problem.kernel, *problem.centres)),
        of_centres_(device_, (m_ + 1) * (m_ + 1)),
        gram_(device_, of_centres_.size()),
        whitening_(std::in_place, device_, *dense_, square(of_centres_)),
        factors_(device_, *dense_, square(gram_)),
        block_(runner.least(
            block_rows(device_, ceil_div(problem.points->rows(), runner.rank_count()),
                       8 * (2 * m_ + 2 * targets_ +
                            3 * resident_width(is_thin(*problem.centres) ? *problem.points
                                                                         : *problem.centres) +
                            8),
                       std::max<int64_t>(device_.is_gpu() ? 1 << 30 : 8 << 20, 2048 * m_)))),
        features_(device_, (m_ + 1) * block_),
        turned_(device_, features_.size()),
        ones_(device_, std::vector<double>(block_, 1)),
        errors_(device_, targets_ * block_),
        all_(*this, problem.points, problem.weights, problem.c),
        target_rows_(device_, *problem.row_targets, block_) {}

  State prepare() override {
    switch (stage_) {
      case Stage::start:
        fill_kernel_of_centres();
        stage_ = Stage::whitening;
        return State::unfinished;
      case Stage::whitening:
        return advance_whitening();
      case Stage::whitened:
        form_gram();
        stage_ = Stage::factoring;
        return State::unfinished;
      default:
        return agreed(factors_.advance());
    }
  }

  Vectors precondition(const Vectors& residuals) override {
    const Buffer<double> values(device_, residuals);
    factors_.solve({values.data(), targets_, m_ + 1});
    // Ranks on unlike devices round differently, and must still take the same branches.
    const Bytes shared = runner_.share(ByteWriter().put_vector(values.download()).take());
    return ByteReader(shared).get_vector<double>();
  }

  Vectors residuals(const Vectors& z, bool with_targets) override {
    const Buffer<double> vectors(device_, unwhitened(z));
    const Buffer<double> sums(device_, vectors.size());
    const MatrixView<double> rows_of_z{vectors.data(), targets_, m_ + 1};
    if (with_targets) roughness_ = 0;
    if (rough_ && !with_targets) {
      const double error = error_of(*rough_, rows_of_z.as_const());
      error < most_roughness ? void(roughness_ = std::max(roughness_, error)) : rough_.reset();
    }
    const bool is_rough = rough_ && !with_targets;
    is_rough ? rough_->multiply(rows_of_z.as_const(), sums.data())
             : add_residuals(rows_of_z, with_targets, sums);
    whitening_.value().solve_lower({sums.data(), targets_, m_ + 1});
    Vectors found = sums.download();
    for (int64_t at = 0; at < std::ssize(z); ++at)
      found[at] = (is_rough ? -found[at] : found[at]) - (at % (m_ + 1) < m_ ? z[at] : 0);
    return found;
  }

  double roughness() const override { return roughness_; }
  bool forbid_rough_products() override { return std::exchange(rough_, nullptr) != nullptr; }

  Vectors unwhitened(const Vectors& z) override {
    const Buffer<double> values(device_, z);
    whitening_.value().solve_upper({values.data(), targets_, m_ + 1});
    const Bytes shared = runner_.share(ByteWriter().put_vector(values.download()).take());
    return ByteReader(shared).get_vector<double>();
  }

 private:
  enum class Stage { start, whitening, whitened, factoring };

  /// Points, with the roots of their weights.
  class Rows {
   public:
    Rows(DeviceEquations& owner, std::shared_ptr<const Array> points,
         const std::shared_ptr<const Array>& weights, double factor)
        : owner_(owner),
          points_(std::move(points)),
          roots_(computed_rows({points_->rows()},
                               [weights, factor](Interval rows, double* out) {
                                 weights ? weights->read(rows, DType::f64, out)
                                         : void(std::fill_n(out, rows.size(), 1.0));
                                 std::for_each_n(out, rows.size(), [&](double& value) {
                                   value = std::sqrt(factor * value);
                                 });
                               })),
          pairing_(owner.centres_->paired_with(*points_, owner.block_)),
          root_rows_(owner.device_, *roots_, owner.block_) {}

    const Array& roots() const { return *roots_; }
    /// A block's Φᵀ, before whitening. It lasts until the next call.
    MatrixView<double> features_of(Interval block) {
      const MatrixView<double> features{owner_.features_.data(), owner_.m_ + 1, block.size()};
      pairing_(block, features.row_block({0, owner_.m_}), owner_.turned_.data());
      owner_.device_.copy(features.row(owner_.m_), owner_.ones_.data(),
                          block.size() * int64_t{sizeof(double)});
      return features;
    }

    void pass(const Buffer<double>& sums,
              const std::function<void(Interval, MatrixView<double>, const double* roots,
                                       double* to)>& add) {
      const auto add_block = [&](Interval block, double* to) {
        const MatrixView<double> features = features_of(block);
        add(block, features, root_rows_.rows(block).data, to);
      };
      owner_.runner_.accumulate_unsaved(
          {{"", points_->rows(), "rows", owner_.block_}, sums.size(), add_block}, sums.data());
    }

   private:
    DeviceEquations& owner_;
    std::shared_ptr<const Array> points_;
    std::shared_ptr<const Array> roots_;
    Centres::Pairing pairing_;
    RowSource<double> root_rows_;
  };

  void add_residuals(MatrixView<double> rows_of_z, bool with_targets, const Buffer<double>& sums) {
    all_.pass(
        sums, [&](Interval block, MatrixView<double> features, const double* roots, double* to) {
          const MatrixView<double> errors{errors_.data(), targets_, block.size()};
          if (with_targets)
            elementwise(device_, Convert{target_rows_.rows(block), errors.data, DType::f64, true});
          dense_->multiply(-1, rows_of_z, features, with_targets ? 1 : 0, errors);
          for (int twice = 0; twice < 2; ++twice)
            elementwise(device_, Rescale{errors, nullptr, roots});
          dense_->multiply(1, errors, transposed(features), 1, {to, targets_, m_ + 1});
        });
  }

  /// Collective: the relative error of a rough product, from the first rows' decision values.
  /// Nearly equal centres make alpha large, and so the error.
  double error_of(RoughPass& rough, MatrixView<const double> model) {
    const Interval rows{0, std::min(block_, rough.block())};
    const MatrixView<double> values = rough.decide(model, rows);
    const std::vector<double> rounded = download(device_, values.data, targets_ * rows.size());
    dense_->multiply(1, model, all_.features_of(rows), 0, values);
    const std::vector<double> exact = download(device_, values.data, targets_ * rows.size());
    double worst = 0;
    for (int64_t first = 0; first < std::ssize(exact); first += rows.size()) {
      double error = 0;
      double size = 0;
      for (int64_t at = first; at < first + rows.size(); ++at)
        error += std::abs(rounded[at] - exact[at]), size += std::abs(exact[at]);
      if (error != 0) worst = worse(worst, error / size);
    }
    // The rows' errors are independent, and only their part in M directions reaches the product.
    worst *= std::sqrt(static_cast<double>(m_) / static_cast<double>(problem_.points->rows()));
    return ByteReader(runner_.share(ByteWriter().put(worst).take())).get<double>();
  }

  MatrixView<double> square(const Buffer<double>& buffer) const {
    return {buffer.data(), m_ + 1, m_ + 1};
  }
  void add_to_diagonal(const Buffer<double>& matrix, const std::vector<double>& values) {
    const Buffer<double> added(device_, values);
    dense_->add(1, added.data(), matrix.data(), m_ + 1, m_ + 2);
    device_.synchronize("forming a preconditioner");
  }
  /// A failure on any rank holds for all.
  State agreed(State own) {
    const int64_t least = runner_.least(own == State::failed ? -1 : static_cast<int64_t>(own));
    return least < 0 ? State::failed : static_cast<State>(least);
  }

  void fill_kernel_of_centres() {
    of_centres_.zero();
    for (Interval rest{0, m_}; !rest.empty();) {
      const Interval rows = rest.take(block_);
      centres_->fill_own(rows, square(of_centres_).row_block(rows));
    }
    elementwise(device_, Convert{{of_centres_.data(), m_, 1, m_ + 2}, features_.data()});
    const std::vector<double> diagonal = download(device_, features_.data(), m_);
    const double ridge = jitter_ * std::reduce(diagonal.begin(), diagonal.end()) + 1e-200;
    std::vector<double> added(m_ + 1, ridge);
    added.back() = 1;  // the bias is not whitened
    add_to_diagonal(of_centres_, added);
  }

  State advance_whitening() {
    const State state = agreed(whitening_.value().advance());
    if (state == State::finished) stage_ = Stage::whitened;
    if (state != State::failed) return State::unfinished;
    whitening_.emplace(device_, *dense_, square(of_centres_));
    stage_ = Stage::start;
    return (jitter_ *= 100) < 1e-8 ? State::unfinished : state;
  }

  void form_gram() {
    // A row of the sample costs M² multiply-adds, and one of a pass about 40 M: this is 20
    // passes.
    const int64_t n = problem_.points->rows();
    const int64_t size =
        m_ <= 800 ? n : std::min(n, std::max(4 * m_, std::min<int64_t>(800 * n / m_, 1'000'000)));
    std::optional<Rows> sample;
    if (size < n) {
      const std::vector<int64_t> rows = sample_indices(n, size);
      sample.emplace(*this, picked_rows(problem_.points, rows),
                     problem_.weights ? picked_rows(problem_.weights, rows) : nullptr,
                     problem_.c * n / std::ssize(rows));
    }
    (sample ? *sample : all_)
        .pass(gram_, [&](Interval, MatrixView<double> features, const double* roots, double* to) {
          const MatrixView<double> rows{turned_.data(), features.columns, features.rows};
          elementwise(device_, Rescale{features, nullptr, roots});
          elementwise(device_, Convert{features.as_const(), rows.data, DType::f64, true});
          whitening_.value().solve_lower(rows);
          elementwise(device_, Convert{rows.as_const(), features.data, DType::f64, true});
          dense_->add_gram(features.as_const(), {to, m_ + 1, m_ + 1});
        });
    // The penalty is now the identity. A little more keeps P definite where C is vast.
    elementwise(device_, Convert{{gram_.data(), m_ + 1, 1, m_ + 2}, features_.data()});
    std::vector<double> added = download(device_, features_.data(), m_ + 1);
    for (int64_t i = 0; i <= m_; ++i) added[i] = added[i] * jitter_ * m_ + (i < m_ ? 1 : 1e-200);
    add_to_diagonal(gram_, added);
    // Without a sample P is H, and one step is enough.
    if (sample && RoughPass::suits(runner_, problem_))
      rough_ = std::make_unique<RoughPass>(runner_, *dense_, problem_, all_.roots());
  }

  Runner& runner_;
  Device& device_;
  const LssvmProblem& problem_;
  std::unique_ptr<Dense> dense_;
  int64_t m_;
  int64_t targets_;
  std::unique_ptr<Centres> centres_;
  Buffer<double> of_centres_;
  Buffer<double> gram_;
  std::optional<StepwiseCholesky> whitening_;  ///< L, of the centres' K
  StepwiseCholesky factors_;                   ///< of P
  int64_t block_;
  Buffer<double> features_;
  Buffer<double> turned_;
  Buffer<double> ones_;
  Buffer<double> errors_;
  Rows all_;
  RowSource<double> target_rows_;
  std::unique_ptr<RoughPass> rough_;
  double roughness_ = 0;
  Stage stage_ = Stage::start;
  /// Nearly equal centres make their K singular to within rounding. Its diagonal grows by this
  /// share of its trace: ten times what rounding each entry can take from an eigenvalue.
  double jitter_ = 2e-15;
};

}  // namespace

int64_t nystrom_bytes(int64_t centres, int64_t features, int64_t targets) {
  return 8 * (centres + 1) * (2 * centres + 2 * features + 4 * targets + 160) +
         2 * StepwiseCholesky::bytes_for(centres + 1) + (1 << 16);
}

std::unique_ptr<NormalEquations> normal_equations(Runner& runner, const LssvmProblem& problem) {
  return std::make_unique<DeviceEquations>(runner, problem);
}

}  // namespace sunder
