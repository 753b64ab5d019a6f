// Two kernel products for each block of rows: one gives its decision values, and one takes their
// weighted errors back to the centres. Each kernel value is made twice, but in registers, and on a
// GPU that is several times as fast as storing it once in float64.

#include "methods/lssvm/rough_pass.hpp"

#include <algorithm>

#include "kernels/dense/elementwise.hpp"
#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/sparse/rows.hpp"

namespace sunder {
namespace {

int64_t bytes_per_row(const LssvmProblem& problem) {
  const int64_t features = problem.points->columns();
  return 4 * features + ResidentPoints<float>::bytes_per_point(features) +
         12 * problem.row_targets->columns() + 16;
}

/// A value beyond float32's range would be refused as it is read. Here it need only be far away.
std::shared_ptr<const Array> within_float(const std::shared_ptr<const Array>& array) {
  if (array->info().stored == DType::f32) return array;
  return computed_rows({array->rows(), array->columns()}, [array](Interval rows, double* out) {
    array->read(rows, DType::f64, out);
    std::for_each_n(out, rows.size() * array->columns(),
                    [](double& value) { value = std::clamp(value, -1e16, 1e16); });
  });
}

}  // namespace

bool RoughPass::suits(Runner& runner, const LssvmProblem& problem) {
  const Array& centres = *problem.centres;
  const bool fits = fits_easily(runner.device(),
                                8.0 * bytes_per_row(problem) * (centres.rows() + PairGrid::side));
  return !is_thin(centres) && !is_thin(*problem.points) &&
         float_suffices(problem.kernel, centres.columns()) && runner.least(fits ? 1 : 0) == 1;
}

RoughPass::RoughPass(Runner& runner, Dense& dense, const LssvmProblem& problem, const Array& roots)
    : runner_(runner),
      device_(runner.device()),
      dense_(dense),
      rows_(problem.points->rows()),
      m_(problem.centres->rows()),
      targets_(problem.row_targets->columns()),
      centre_values_(rows_on_device<float>(device_, *within_float(problem.centres))),
      centres_(device_, problem.kernel, {centre_values_.data(), m_, problem.centres->columns()}),
      block_(runner.least(
          block_rows(device_,
                     std::min(ceil_div(rows_, runner.rank_count()),
                              ceil_div(centres_.units_per_launch(targets_) * kept_per_unit, m_)),
                     bytes_per_row(problem), 64 << 20))),
      array_(within_float(problem.points)),
      points_(device_.is_gpu() && fits_easily(device_, 8.0 * rows_ * problem.points->columns())
                  ? RowSource<float>(device_, *array_)
                  : RowSource<float>(device_, *array_, block_)),
      roots_(device_, roots, block_),
      room_(device_, block_ * centres_.kernel().bytes_per_point()),
      rounded_(device_, targets_ * std::max(block_, m_)),
      values_(device_, targets_ * block_),
      ones_(device_, std::vector<double>(block_, 1)) {}

void RoughPass::add_product(const Points<float>& x, const Points<float>& y,
                            MatrixView<const double> vectors, MatrixView<double> sums) {
  elementwise(device_, Convert{vectors, rounded_.data(), DType::f32});
  const PairGrid grid{x.values.rows, y.values.rows};
  kernel_product<float>(device_, {{centres_.kernel().method(), x, y},
                                  grid,
                                  {0, grid.units()},
                                  {rounded_.data(), vectors.rows, vectors.columns},
                                  sums});
}

MatrixView<double> RoughPass::decide(MatrixView<const double> model, Interval rows) {
  const MatrixView<double> values{values_.data(), targets_, rows.size()};
  held_ = centres_.kernel().prepare(points_.rows(rows), room_);
  dense_.multiply(1, model.column_block({m_, m_ + 1}),
                  MatrixView<double>{ones_.data(), 1, rows.size()}, 0, values);
  add_product(held_, centres_.points(), model.column_block({0, m_}), values);
  return values;
}

void RoughPass::multiply(MatrixView<const double> model, double* sums) {
  const auto add = [&](Interval rows, double* to) {
    const double* roots = roots_.rows(rows).data;
    const MatrixView<double> errors = decide(model, rows);
    const MatrixView<double> totals{to, targets_, m_ + 1};
    for (int twice = 0; twice < 2; ++twice) elementwise(device_, Rescale{errors, nullptr, roots});
    add_product(centres_.points(), held_, errors.as_const(), totals.column_block({0, m_}));
    dense_.multiply(1, errors, MatrixView<double>{ones_.data(), rows.size(), 1}, 1,
                    totals.column_block({m_, m_ + 1}));
  };
  runner_.accumulate_unsaved({{"", rows_, "rows", block_}, targets_ * (m_ + 1), add}, sums);
}

}  // namespace sunder
