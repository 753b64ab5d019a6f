#include "methods/kernel_matrix/kernel_rows.hpp"

#include <utility>

#include "methods/row_source.hpp"
#include "methods/sparse/points.hpp"

namespace sunder {
namespace {

template <class Real>
class DenseRows final : public KernelRows {
 public:
  DenseRows(Device& device, const KernelFunction& kernel, const PointPair& points)
      : device_(device),
        features_(points.x->columns()),
        y_rows_(points.y->rows()),
        kernel_(device, kernel, sample_points(device, *points.y)),
        point_bytes_(points.x->columns() * int64_t{sizeof(Real)} + kernel_.bytes_per_point()),
        y_stays_(fits_easily(device, 2.0 * y_rows_ * point_bytes_)),
        y_block_(y_stays_ ? y_rows_ : block_rows(device, y_rows_, point_bytes_)),
        y_(y_stays_ ? RowSource<Real>(device, *points.y)
                    : RowSource<Real>(device, *points.y, y_block_)),
        y_room_(device, y_block_ * kernel_.bytes_per_point()),
        x_is_y_(y_stays_ && points.is_symmetric()),
        x_block_(x_is_y_ ? y_rows_ : block_rows(device, points.x->rows(), point_bytes_, 8 << 20)),
        x_(device, *points.x, x_is_y_ ? 0 : x_block_),
        x_room_(device, x_is_y_ ? 0 : x_block_ * kernel_.bytes_per_point()) {}

  int64_t y_block() const override { return y_block_; }
  int64_t largest_piece() const override { return x_block_; }

  int64_t grain() const override {
    const double per_launch = kernel_.method().expands ? 2e10 : device_.is_gpu() ? 2e9 : 2e8;
    const int64_t quick = per_launch / (1.0 * y_block_ * (features_ + 16));
    return std::clamp<int64_t>(quick, 1, y_stays_ ? 64 : 1024);
  }

  // A launch for all of a symmetric K computes only half. An entry takes as long to store as 32
  // multiply-adds take, and a feature on the tensor cores an eighth of one.
  int64_t quick_piece() const override {
    const double per_entry =
        32 + features_ * (kernel_.method().expands && sizeof(Real) == 4 ? 0.125 : 2.5);
    return static_cast<int64_t>(0.05 * arithmetic_rate(device_, dtype_of<Real>) /
                                (per_entry * y_rows_));
  }

  void load(Interval piece) override {
    piece_ = piece;
    if (!x_is_y_) x_points_ = kernel_.prepare(x_.rows(piece), x_room_);
  }

  void fill(Interval columns, KernelOutput out) override {
    const Interval block = Interval{columns.begin / y_block_ * y_block_, y_rows_}.take(y_block_);
    if (std::exchange(held_, block) != block) y_points_ = kernel_.prepare(y_.rows(block), y_room_);
    kernel_matrix<Real>(
        device_,
        {kernel_.method(), x_is_y_ ? y_points_.row_block(piece_) : x_points_,
         y_points_.row_block({columns.begin - block.begin, columns.end - block.begin})},
        out);
  }

 private:
  Device& device_;
  int64_t features_;
  int64_t y_rows_;
  PairKernel<Real> kernel_;
  int64_t point_bytes_;
  bool y_stays_;
  int64_t y_block_;
  RowSource<Real> y_;
  Buffer<char> y_room_;
  Interval held_;
  Points<Real> y_points_;
  bool x_is_y_;
  int64_t x_block_;
  RowSource<Real> x_;
  Buffer<char> x_room_;
  Interval piece_;
  Points<Real> x_points_;
};

class ThinRows final : public KernelRows {
 public:
  ThinRows(Device& device, const KernelFunction& kernel, const PointPair& points)
      : points_(points),
        kernel_(device, kernel, *points.y),
        x_block_(sparse_block_rows(device, *points.x)) {}

  int64_t y_block() const override { return kernel_.size(); }
  int64_t largest_piece() const override { return x_block_; }
  int64_t grain() const override { return std::min<int64_t>(quick_piece(), 64); }
  int64_t quick_piece() const override { return kernel_.rows_per_launch(0); }

  void load(Interval piece) override {
    x_ = points_.is_symmetric() ? kernel_.points().row_block(piece)
                                : kernel_.load(points_.x->sparse_rows(piece));
  }
  void fill(Interval columns, KernelOutput out) override { kernel_.fill(x_, columns, out); }

 private:
  const PointPair& points_;
  SparseKernel kernel_;
  int64_t x_block_;
  SparsePoints x_;
};

}  // namespace

std::unique_ptr<KernelRows> KernelRows::of(Device& device, const KernelFunction& kernel,
                                           const PointPair& points, DType arithmetic) {
  // Dense tiles can stream a y that is too large to stay.
  if (is_thin(*points.y) && fits_easily(device, 8.0 * points.y->rows() * resident_width(*points.y)))
    return std::make_unique<ThinRows>(device, kernel, points);
  if (arithmetic == DType::f32) return std::make_unique<DenseRows<float>>(device, kernel, points);
  return std::make_unique<DenseRows<double>>(device, kernel, points);
}

}  // namespace sunder
