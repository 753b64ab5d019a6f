// Kernel PCA: the top eigenpairs of the centred kernel matrix H K H, with H = I - 11ᵀ/n. Neither
// matrix is formed: the eigensolver only needs products, and K v is computed from the points.

#include <algorithm>
#include <numeric>

#include "base/quantity.hpp"
#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/kernel_operator.hpp"
#include "methods/pca/pca.hpp"
#include "methods/pca/stored.hpp"
#include "methods/top_eigenpairs.hpp"
#include "methods/verification.hpp"

namespace sunder {
namespace {

constexpr int64_t vectors_per_product = 64;

/// Subtracts from each row its mean.
void centre_rows(Dense& dense, MatrixView<double> rows, const Buffer<double>& ones,
                 const Buffer<double>& sums) {
  const MatrixView<double> one_row{ones.data(), 1, rows.columns};
  const MatrixView<double> row_sums{sums.data(), rows.rows, 1};
  dense.multiply(1, rows, transposed(one_row), 0, row_sums);
  dense.multiply(-1.0 / static_cast<double>(rows.columns), row_sums, one_row, 1, rows);
}

class KernelPca final : public Method {
 public:
  KernelPca(PcaOptions options, const KernelChoice& kernel, std::shared_ptr<const Array> x)
      : options_(std::move(options)),
        x_(std::move(x)),
        n_(x_->rows()),
        k_(options_.settings.wanted.count),
        kernel_(kernel) {}

  Needs needs() const override {
    return {fmt::format("{} kernel components of {} points", k_, format_count(n_)),
            EigenProblem{.size = n_, .wanted = k_}.least_bytes() + 32 * n_ * (x_->columns() + 32),
            8 * n_ * (2 * k_ + x_->columns())};
  }

  void run(Runner& runner, const ResultGroup& result) override {
    result.set("solver", "randomized");
    const bool standardize = options_.settings.standardize;
    const pca::Columns columns =
        pca::Data<double>(runner, *x_, result.path("")).measure_columns(standardize);
    describe_input(result, *x_, columns, runner.device().context());

    std::vector<double> points = x_->read_all<double>();
    if (standardize) pca::standardize(points, columns);
    const std::vector<double>& scales = options_.feature_scales;
    for (size_t at = 0; !scales.empty() && at < points.size(); ++at)
      points[at] /= scales[at % scales.size()];
    if (!scales.empty()) result.put("kernel_scales", scales);
    options_.put_labels(result);
    const KernelFunction kernel = kernel_.function(
        scales.empty() ? pca::variance_of_entries(columns, n_, standardize)
                       : variance_of(*matrix_rows({points.data(), n_, x_->columns()})));
    if (kernel_.has_gamma) result.set("gamma", kernel.gamma);
    if (options_.type == DType::f32 && x_->info().stored == DType::f32 && !standardize &&
        scales.empty() && float_suffices(kernel, x_->columns())) {
      return fit(runner, result, kernel, std::vector<float>(points.begin(), points.end()));
    }
    fit(runner, result, kernel, points);
  }

  Verification verify(const StoredGroup& result) const override {
    const KernelComponents model = load_kernel_pca(result);
    const std::vector<double> eigenvalues = result.read<double>("eigenvalues");
    const int64_t d = x_->columns();
    double error = 0;
    for (const int64_t i : sample_indices(n_, 16)) {
      const std::vector<double> mapped = model.reference_scores(&model.points[i * d]);
      for (int64_t c = 0; c < std::ssize(mapped); ++c) {
        // An eigenvector's image is itself, times its eigenvalue.
        const double* vector = &model.coefficients[c * n_];
        const double length = std::sqrt(std::inner_product(vector, vector + n_, vector, 0.0));
        if (length == 0) continue;
        error = worse(error,
                      std::abs(mapped[c] - eigenvalues[c] * vector[i]) / (length * eigenvalues[0]));
      }
    }
    return {"the eigenvectors at 16 points", error,
            std::max(options_.settings.tolerance, options_.type == DType::f32 ? 1e-5 : 1e-9)};
  }

 private:
  template <class Real>
  void fit(Runner& runner, const ResultGroup& result, const KernelFunction& kernel,
           const std::vector<Real>& points) const {
    Device& device = runner.device();
    const Buffer<Real> on_device(device, points);
    EigenProblem problem{.name = result.path("eigenvectors"),
                         .size = n_,
                         .wanted = k_,
                         .tolerance = options_.settings.tolerance,
                         .rounding = sizeof(Real) == 4 ? 1e-6 : 1e-13,
                         .max_iterations = options_.settings.max_iterations};
    const int64_t width = std::min(problem.block_size(), vectors_per_product);
    KernelOperator<Real> matrix(runner, kernel, {on_device.data(), n_, x_->columns()}, width);
    const std::unique_ptr<Dense> dense = open_dense(device);
    const Buffer<double> ones(device, std::vector<double>(n_, 1));
    const Buffer<double> sums(device, width);
    const Buffer<double> centred(device, width * n_);
    // Centring the points in feature space is centring the vector before the product, and after.
    problem.multiply = [&](MatrixView<const double> vectors, double* out) {
      for (Interval rest{0, vectors.rows}; !rest.empty();) {
        const Interval part = rest.take(width);
        const MatrixView<double> in{centred.data(), part.size(), n_};
        device.copy(in.data, vectors.row(part.begin), part.size() * n_ * 8);
        centre_rows(*dense, in, ones, sums);
        matrix.apply(in.as_const(), out + part.begin * n_);
        centre_rows(*dense, {out + part.begin * n_, part.size(), n_}, ones, sums);
      }
    };
    const std::vector<double> row_sums =
        runner.accumulate(matrix.product(result.path("row_sums"), {ones.data(), 1, n_}));
    // Products round at the size of K before it is centred, which for a wide kernel is far larger.
    problem.cancelled = std::abs(std::accumulate(row_sums.begin(), row_sums.end(), 0.0)) / n_ / 10;
    TopEigenpairs found = top_eigenpairs(runner, *dense, problem);
    // Unlike devices round differently, and must still agree on each vector's sign.
    if (!runner.owns_block(0)) std::ranges::fill(found.vectors, 0);
    runner.sum(found.vectors);
    store(result.replicated(), std::move(found), row_sums, problem);
    result.replicated().put("points", {n_, x_->columns()}, points);
    describe_kernel_pca(result, kernel, options_.settings.standardize);
  }

  void store(const ResultGroup& result, TopEigenpairs found, const std::vector<double>& row_sums,
             const EigenProblem& problem) const {
    const auto n = static_cast<double>(n_);
    const double noise = problem.rounding * std::max(found.values[0], problem.cancelled);
    for (double& value : found.values) value = value > noise ? value : 0;
    const int64_t k = options_.drops_empty
                          ? std::max<int64_t>(1, k_ - std::ranges::count(found.values, 0.0))
                          : k_;
    found.values.resize(k);
    found.vectors.resize(k * n_);
    pca::fix_signs(found.vectors, n_);

    std::vector<double> scores(n_ * k);
    std::vector<double> offsets(k);
    for (int64_t c = 0; c < k; ++c) {
      const double value = found.values[c];
      const double length = value == 0 ? 0 : std::sqrt(options_.whiten ? n - 1 : value);
      double* vector = &found.vectors[c * n_];
      const double mean = std::accumulate(vector, vector + n_, 0.0) / n;
      for (int64_t i = 0; i < n_; ++i) {
        scores[i * k + c] = (vector[i] - mean) * length;
        vector[i] = value == 0 ? 0 : scores[i * k + c] / value;
        offsets[c] += vector[i] * row_sums[i] / n;
      }
    }
    result.put("eigenvalues", found.values);
    result.put("coefficients", {k, n_}, found.vectors);
    result.put("offsets", offsets);
    result.set("n_components", k);
    result.set("iterations", found.iterations);
    if (!options_.scores) return;
    with_real_type(options_.type, [&]<class Out>(Out) {
      result.put("scores", {n_, k}, std::vector<Out>(scores.begin(), scores.end()));
    });
  }

  PcaOptions options_;
  std::shared_ptr<const Array> x_;
  int64_t n_;
  int64_t k_;
  KernelChoice kernel_;
};

}  // namespace

std::unique_ptr<Method> make_kernel_pca(PcaOptions options, const KernelChoice& kernel,
                                        std::shared_ptr<const Array> x) {
  return std::make_unique<KernelPca>(std::move(options), kernel, std::move(x));
}

}  // namespace sunder
