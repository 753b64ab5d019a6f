#include "kernels/pairs/sample.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "device/buffer.hpp"
#include "kernels/dense/elementwise.hpp"

namespace sunder {

GoldenRatioOrder::GoldenRatioOrder(int64_t rows)
    : count(std::max<int64_t>(rows, 1)), step(std::llround(count / std::numbers::phi)) {
  // A step whose continued fraction has a large term would visit long runs of close rows.
  const auto spreads = [&](uint64_t candidate, uint64_t largest_term) {
    uint64_t a = count;
    for (uint64_t b = candidate; b != 0; a = std::exchange(b, a % b)) {
      if (a / b > largest_term) return false;
    }
    return a == 1;
  };
  for (uint64_t tries = 0; !spreads(step, 4 + tries / 16); ++tries) step = step % count + 1;
}

std::vector<double> PointSample::values() const {
  const GoldenRatioOrder order(count);
  std::vector<int64_t> rows(std::min(count, most_rows));
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = order[i];
  std::sort(rows.begin(), rows.end());
  std::vector<double> points(rows.size() * features);
  read(rows, points.data());
  return points;
}

template <class Real>
PointSample PointSample::of(Device& device, MatrixView<const Real> points) {
  const auto copy = [&device, points](const std::vector<int64_t>& rows, double* out) {
    // A copy from a GPU for each row would take longer than a small job's kernels.
    const int64_t count = std::ssize(rows) * points.columns;
    if (device.is_gpu() && 8 * (count + std::ssize(rows)) < device.available(Memory::device) / 2) {
      const Buffer<int64_t> chosen(device, rows);
      const Buffer<double> gathered(device, count);
      elementwise(device,
                  GatherRows<Real>{
                      points, chosen.data(), {gathered.data(), chosen.size(), points.columns}});
      device.copy(out, gathered.data(), gathered.bytes());
      return device.synchronize("sampling points");
    }
    for (Interval rest{0, std::ssize(rows)}; !rest.empty();) {
      const Interval batch = rest.take(ceil_div(1 << 16, points.columns));
      std::vector<Real> stored(batch.size() * points.columns);
      for (int64_t i = 0; i < batch.size(); ++i) {
        device.copy(&stored[i * points.columns], points.row(rows[batch.begin + i]),
                    points.columns * sizeof(Real));
      }
      device.synchronize("sampling points");
      out = std::copy(stored.begin(), stored.end(), out);
    }
  };
  return {points.rows, points.columns, copy};
}

template PointSample PointSample::of(Device&, MatrixView<const float>);
template PointSample PointSample::of(Device&, MatrixView<const double>);

CentreAndScale::CentreAndScale(MatrixView<const double> sample) : centre(sample.columns) {
  double reach = 0;
  for (int64_t i = 0; i < sample.rows; ++i) {
#pragma omp simd
    for (int64_t f = 0; f < sample.columns; ++f)
      centre[f] += sample(i, f) / static_cast<double>(sample.rows);
  }
  for (int64_t i = 0; i < sample.rows; ++i) {
#pragma omp simd reduction(max : reach)
    for (int64_t f = 0; f < sample.columns; ++f)
      reach = std::max(reach, std::abs(sample(i, f) - centre[f]));
  }
  // The sample stays below 256, which leaves float16 room for points 250 times as far out.
  // The clamp keeps the scale a normal number.
  if (reach > 0) scale = std::ldexp(1.0, 7 - std::clamp(std::ilogb(reach), -1000, 1000));
}

}  // namespace sunder
