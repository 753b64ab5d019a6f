#pragma once

#include <vector>

#include "device/buffer.hpp"
#include "methods/point_pair.hpp"

/// The vectors that K multiplies: the columns of `points.along_y`, or else one of ones.
namespace sunder {

inline int64_t vector_count(const PointPair& points) {
  return points.along_y ? points.along_y->columns() : 1;
}

/// These entries of each vector, a vector in each column.
std::vector<double> read_vectors(const PointPair& points, Interval entries);

template <class Real>
struct DeviceVectors {
  /// Goes through the host in blocks.
  DeviceVectors(Device& device, const PointPair& points);

  Buffer<Real> buffer;
  MatrixView<const Real> view;     ///< a vector in each row
  std::vector<long double> norms;  ///< for each, the sum of its entries' magnitudes
};

}  // namespace sunder
