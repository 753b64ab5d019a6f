#include "methods/point_pair.hpp"

#include <algorithm>

#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "methods/exact_type.hpp"
#include "methods/row_labels.hpp"

namespace sunder {
namespace {

bool starts_with_rounded_integers(const Array& points) {
  const DType stored = points.info().stored;
  if (stored != DType::i64 && stored != DType::u64) return false;
  const Interval rows = Interval{0, points.rows()}.take(rows_per_pass(points.columns()));
  return std::ranges::any_of(points.read_rows<int64_t>(rows), [&](int64_t bits) {
    const auto exact = stored == DType::u64 ? static_cast<long double>(static_cast<uint64_t>(bits))
                                            : static_cast<long double>(bits);
    return static_cast<double>(exact) != exact;
  });
}

}  // namespace

void PointPair::require_shapes() const {
  for (const Array* array : {x.get(), y.get(), along_y ? along_y.get() : y.get()}) {
    if (array == nullptr || array->rows() == 0 || array->columns() == 0) {
      throw UserError("each array needs at least one row and one column");
    }
  }
  if (y->columns() != x->columns()) {
    throw UserError("y has {} columns, and x has {}", y->columns(), x->columns());
  }
  if (along_y && along_y->rows() != y->rows()) {
    throw UserError("v has {} rows, but y has {}", along_y->rows(), y->rows());
  }
}

bool PointPair::allows_float(const KernelFunction& kernel, DType output) const {
  // Rounding float64 points first would lose the differences between them.
  return output == DType::f32 && exact_type({x.get(), y.get()}) == DType::f32 &&
         float_suffices(kernel, x->columns());
}

void PointPair::warn_of_rounded_integers(const Context& context) const {
  const bool in_x = starts_with_rounded_integers(*x);
  if (!in_x && (is_symmetric() || !starts_with_rounded_integers(*y))) return;
  context.warn_about_input(fmt::format(
      "{}: has integers beyond 2^53, which are rounded to float64, so small differences between "
      "them are lost; subtract a common offset first",
      in_x ? "x" : "y"));
}

void PointPair::put_labels(const ResultGroup& result) const {
  put_row_labels(result, *x);
  if (!is_symmetric()) put_row_labels(result, *y, "y_");
}

PointSample sample_points(Device& device, const Array& points) {
  if (device.is_gpu() && is_real(points.info().stored) && points.device_copy() != nullptr) {
    PointSample sample;
    with_real_type(points.info().stored, [&]<class Real>(Real) {
      const auto* values = static_cast<const Real*>(points.device_copy());
      sample = PointSample::of<Real>(device, {values, points.rows(), points.columns()});
    });
    return sample;
  }
  const auto read = [&points](const std::vector<int64_t>& rows, double* out) {
    for (const int64_t i : rows) {
      points.read({i, i + 1}, DType::f64, out);
      out += points.columns();
    }
  };
  return {points.rows(), points.columns(), read};
}

}  // namespace sunder
