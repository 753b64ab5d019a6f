#pragma once

#include <optional>

#include "methods/passing_rows.hpp"

namespace sunder {

/// All of an array's rows on the device of every rank. Of a large array each rank reads only its
/// share, or reading would take as long on any number of them.
template <class Real>
class WholeRows {
 public:
  /// Collective.
  WholeRows(Runner& runner, const Array& array) {
    Device& device = runner.device();
    const int64_t row_bytes = array.columns() * int64_t{sizeof(Real)};
    const int64_t bytes = array.rows() * row_bytes;
    constexpr int64_t least_shared = 4 << 20;
    if (runner.rank_count() == 1 || bytes < least_shared ||
        runner.least(array.device_copy() == nullptr && fits_easily(device, bytes) ? 1 : 0) == 0) {
      view_ = source_.emplace(device, array).all();
      return;
    }
    values_ = Buffer<Real>(device, array.rows() * array.columns());
    view_ = {values_.data(), array.rows(), array.columns()};
    const int64_t parcel =
        runner.least(block_rows(device, ceil_div(array.rows(), runner.rank_count()),
                                PassingRows<Real>::bytes_per_row(array.columns()), 96 << 20));
    const auto keep = [&](Interval rows, MatrixView<const Real> values) {
      device.copy(values_.data() + rows.begin * array.columns(), values.data,
                  rows.size() * row_bytes);
    };
    PassingRows<Real>(runner, array, parcel).for_each({0, array.rows()}, keep, true);
  }

  MatrixView<const Real> view() const { return view_; }

 private:
  std::optional<RowSource<Real>> source_;
  Buffer<Real> values_;
  MatrixView<const Real> view_;
};

}  // namespace sunder
