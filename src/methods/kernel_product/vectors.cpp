#include "methods/kernel_product/vectors.hpp"

#include <algorithm>
#include <cmath>

namespace sunder {

std::vector<double> read_vectors(const PointPair& points, Interval entries) {
  std::vector<double> values = large_vector<double>(entries.size() * vector_count(points));
  points.along_y ? points.along_y->read(entries, DType::f64, values.data())
                 : void(std::ranges::fill(values, 1));
  return values;
}

template <class Real>
DeviceVectors<Real>::DeviceVectors(Device& device, const PointPair& points)
    : buffer(device, vector_count(points) * points.y->rows()),
      view{buffer.data(), vector_count(points), points.y->rows()},
      norms(view.rows) {
  // A block is on the host twice, and takes a quarter of what is left there. Long blocks mean few
  // copies.
  const int64_t length =
      std::max(rows_per_pass(view.rows), device.available(Memory::host) / 4 / (2 * 8 * view.rows));
  for (Interval rest{0, view.columns}; !rest.empty();) {
    const Interval entries = rest.take(length);
    const std::vector<double> values = read_vectors(points, entries);
    std::vector<Real> rounded = large_vector<Real>(values.size());
    device.pool().for_each(view.rows, [&](int64_t c, int /*thread*/) {
      long double sum = 0;
      for (int64_t j = 0; j < entries.size(); ++j) {
        sum += std::abs(values[j * view.rows + c]);
        rounded[c * entries.size() + j] = static_cast<Real>(values[j * view.rows + c]);
      }
      norms[c] += sum;
    });
    for (int64_t c = 0; c < view.rows; ++c) {
      device.copy(buffer.data() + c * view.columns + entries.begin, &rounded[c * entries.size()],
                  entries.size() * int64_t{sizeof(Real)});
    }
    device.synchronize("copying v to the device");
  }
}

template struct DeviceVectors<float>;
template struct DeviceVectors<double>;

}  // namespace sunder
