// Block Lanczos on a sparse matrix that is never centred. With X the rows, m their mean and D the
// columns' factors, the covariance times V is
//
//     D (Xᵀ S - m 1ᵀS) / (n - 1),  where S = X D V - 1 mᵀ D V are the scores.
//
// Constant columns are left out first, so the basis is no longer than there are entries.

#include <algorithm>
#include <numeric>

#include "data/selection.hpp"
#include "kernels/dense/elementwise.hpp"
#include "kernels/sparse/products.hpp"
#include "methods/pca/solvers.hpp"
#include "methods/sparse/blocks.hpp"

namespace sunder::pca {
namespace {

int64_t grain_of(Runner& runner, const Array& x, int64_t other_bytes) {
  return runner.least(std::min(sparse_block_rows(runner.device(), x, other_bytes),
                               ceil_div(x.rows(), runner.rank_count())));
}

Columns measure_columns(Runner& runner, const Array& x, const FullColumnShift& shift,
                        const std::string& name, bool standardize) {
  const int64_t d = x.columns();
  const std::vector<double> sums = runner.accumulate(
      {{name, x.rows(), "rows", grain_of(runner, x, 0)}, 2 * d, [&](Interval block, double* to) {
         const DeviceRows rows(runner.device(), x, block, std::cref(shift));
         sparse_product(runner.device(), AddSparseSums{rows.view(), to, to + d});
         runner.device().synchronize("measuring columns");
       }});
  return Columns::from_sums(shift.values(), sums.data(), &sums[d], 1, x, standardize);
}

/// Those that vary, and as many others as it takes to have `least`.
arrays::Selection varying_columns(const Columns& columns, int64_t least) {
  int64_t lacking =
      least - (std::ssize(columns.variance) - std::ranges::count(columns.variance, 0.0));
  std::vector<int64_t> kept;
  for (int64_t j = 0; j < std::ssize(columns.variance); ++j) {
    if (columns.variance[j] != 0 || lacking-- > 0) kept.push_back(j);
  }
  return arrays::Selection(std::move(kept));
}

class SparseCovariance {
 public:
  /// `means` are those of the rows after the `edit`.
  SparseCovariance(Runner& runner, const Array& x, SparseEdit edit,
                   const std::vector<double>& means, std::vector<double> factors,
                   const EigenProblem& problem)
      : runner_(runner),
        device_(runner.device()),
        dense_(open_dense(device_)),
        phase_{problem.name, x.rows(), "rows", grain_of(runner, x, 8 * problem.block_size())},
        means_(device_, means),
        factors_(device_, factors),
        turned_(device_, problem.block_size() * problem.size),
        sums_(device_, problem.block_size() * (problem.size + 1)),
        offsets_(device_, problem.block_size()),
        scores_(device_, phase_.grain * problem.block_size()),
        ones_(device_, std::vector<double>(phase_.grain, 1)),
        blocks_(device_, x, std::move(edit), 2 * problem.least_bytes()) {
    for (double& factor : factors) factor /= static_cast<double>(x.rows() - 1);
    final_factors_ = Buffer<double>(device_, factors);
  }

  TopEigenpairs solve(EigenProblem& problem) {
    problem.multiply = [this](MatrixView<const double> vectors, double* out) {
      multiply(vectors, out);
    };
    return top_eigenpairs(runner_, *dense_, problem);
  }

 private:
  void multiply(MatrixView<const double> vectors, double* out) {
    const int64_t d = vectors.columns;
    const int64_t width = vectors.rows;
    const MatrixView<double> weights{turned_.data(), d, width};
    const MatrixView<double> means{means_.data(), 1, d};
    elementwise(device_, Convert{vectors, weights.data, DType::f64, true});
    elementwise(device_, Rescale{weights, factors_.data()});
    dense_->multiply(1, means, weights, 0, {offsets_.data(), 1, width});
    const auto add = [&](Interval block, double* sums) {
      const SparseView rows = blocks_.rows(block);
      const MatrixView<double> scores{scores_.data(), block.size(), width};
      sparse_product(device_, SparseTimes{rows, weights.as_const(), offsets_.data(), scores});
      sparse_product(
          device_,
          AddTransposedTimes{
              rows, scores.as_const(), {sums, d, width}, blocks_.entries_by_column(block)});
      dense_->multiply(1, MatrixView<double>{ones_.data(), 1, block.size()}, scores, 1,
                       {sums + d * width, 1, width});
    };
    runner_.accumulate_unsaved({phase_, (d + 1) * width, add}, sums_.data());
    const MatrixView<double> images{sums_.data(), d, width};
    dense_->multiply(-1, transposed(means), MatrixView<double>{images.row(d), 1, width}, 1, images);
    elementwise(device_, Rescale{images, final_factors_.data()});
    elementwise(device_, Convert{images.as_const(), out, DType::f64, true});
  }

  Runner& runner_;
  Device& device_;
  std::unique_ptr<Dense> dense_;
  Phase phase_;
  Buffer<double> means_;
  Buffer<double> factors_;
  Buffer<double> final_factors_;
  Buffer<double> turned_;
  Buffer<double> sums_;
  Buffer<double> offsets_;
  Buffer<double> scores_;
  Buffer<double> ones_;
  SparseBlocks blocks_;
};

}  // namespace

Model solve_randomized_sparse(Runner& runner, const Array& x, const std::string& prefix,
                              const Settings& settings) {
  const int64_t d = x.columns();
  const FullColumnShift shift(x);
  Columns all = measure_columns(runner, x, shift, prefix + "sparse columns", settings.standardize);
  const arrays::Selection kept = varying_columns(all, settings.wanted.count);
  std::vector<int32_t> places(d, -1);
  std::vector<double> means;
  std::vector<double> factors;
  for (int32_t place = 0; place < kept.size(); ++place) {
    places[kept[place]] = place;
    means.push_back(all.mean[kept[place]] - shift.values()[kept[place]]);
    factors.push_back(1 / all.scale[kept[place]]);
  }
  const auto edit = [&](SparseRows rows) {
    rows = shift(std::move(rows));
    return kept.size() < d ? rows.with_columns(places) : std::move(rows);
  };
  Model model = find_components(
      prefix + "sparse ", kept.size(),
      {pick(all.mean, kept), pick(all.variance, kept), pick(all.scale, kept)}, settings,
      [&](EigenProblem& problem) {
        return SparseCovariance(runner, x, edit, means, factors, problem).solve(problem);
      });
  settle(runner, prefix + "sparse model", model, [&] { fix_signs(model.components, kept.size()); });
  std::vector<double> components(model.count() * d);
  for (int64_t at = 0; at < std::ssize(model.components); ++at)
    components[at / kept.size() * d + kept[at % kept.size()]] = model.components[at];
  return {std::move(all), std::move(model.variances), std::move(components), model.iterations};
}

}  // namespace sunder::pca
