// PCA of tall data, from the eigenvectors of its covariance matrix. One pass sums x - s and its
// products in float64, where s is the mean of the first rows. The covariance is the same for any s,
// and one near the mean keeps the subtraction of the mean's square from cancelling.

#include <algorithm>
#include <cmath>

#include "kernels/moments/moments.hpp"
#include "kernels/sparse/products.hpp"
#include "methods/pca/solvers.hpp"
#include "methods/sparse/blocks.hpp"

namespace sunder::pca {
namespace {

/// `sums` holds the column sums of x - shift, and then the upper triangle of their products.
std::vector<double> covariance_of(ThreadPool& pool, const std::vector<double>& sums,
                                  const Columns& columns, int64_t rows) {
  const int64_t d = std::ssize(columns.mean);
  const auto n = static_cast<double>(rows);
  constexpr int64_t band = 32;  // of rows, whose mirror images share cache lines
  std::vector<double> matrix = large_vector<double>(d * d);
  pool.for_each(ceil_div(d, band), [&](int64_t task, int /*thread*/) {
    for (int64_t j = task * band; j < d; ++j) {
      for (int64_t i = task * band; i < std::min((task + 1) * band, j + 1); ++i) {
        const double spread = sums[d + i * d + j] - sums[i] * (sums[j] / n);
        matrix[i * d + j] = matrix[j * d + i] =
            spread / (n - 1) / columns.scale[i] / columns.scale[j];
      }
    }
  });
  return matrix;
}

bool is_graded(const Columns& columns) {
  double least = INFINITY;
  double most = 0;
  for (size_t j = 0; j < columns.mean.size(); ++j) {
    const double variance = columns.variance[j] / columns.scale[j] / columns.scale[j];
    if (variance > 0) least = std::min(least, variance);
    most = std::max(most, variance);
  }
  return most > 1e4 * least;
}

}  // namespace

template <class Real>
Model solve_by_covariance(Data<Real>& data, const Settings& settings,
                          std::vector<double>* covariance) {
  const int64_t d = data.columns;
  const std::vector<double> pilot = data.pilot_mean();
  const Buffer<double> shift(data.device, pilot);
  Accumulate pass{{data.name("covariance"), data.rows, "rows", data.grain(0.5 * d * d)},
                  d + d * d,
                  [&](Interval block, double* to) {
                    add_moments(data.device, data.source.rows(block), {shift.data(), to, to + d});
                  }};
  if (is_thin(data.array) && data.runner.least(data.device.is_gpu() ? 0 : 1) == 1) {
    const double per_row = 4.0 * entries_per_row(data.array) * entries_per_row(data.array);
    pass.phase.grain = data.grain(per_row, sparse_block_rows(data.device, data.array));
    pass.add = [&, shifted = FullColumnShift(data.array)](Interval block, double* to) {
      cpu::add_sparse_moments(data.device, view_of(shifted(data.array.sparse_rows(block))), d,
                              {nullptr, to, to + d});
    };
  }
  const std::vector<double> sums = data.runner.accumulate(pass);
  Model model{
      Columns::from_sums(pilot, sums.data(), &sums[d], d + 1, data.array, settings.standardize)};
  const auto matrix = [&] {
    return covariance_of(data.device.pool(), sums, model.columns, data.rows);
  };
  if (covariance != nullptr) *covariance = matrix();

  settle(data.runner, data.name("model"), model, [&] {
    // The plain eigensolver is faster, and good for all but the smallest variances.
    const bool graded = is_graded(model.columns);
    if (!graded || d > 512) {
      model.keep(symmetric_eigen(data.device, matrix(), d, settings.wanted.count), 1,
                 2e-16 * static_cast<double>(d + 16), settings.wanted);
      if (!graded || model.variances.back() > 1e-7 * model.variances.front()) return;
    }
    model.keep(graded_eigen(data.device, matrix(), d), 1, 0, settings.wanted);
  });
  return model;
}

int64_t bytes_for_covariance(int64_t columns) {
  return columns > largest_eigenproblem ? INT64_MAX : 8 * columns * columns * 8;
}

template Model solve_by_covariance(Data<float>&, const Settings&, std::vector<double>*);
template Model solve_by_covariance(Data<double>&, const Settings&, std::vector<double>*);

}  // namespace sunder::pca
