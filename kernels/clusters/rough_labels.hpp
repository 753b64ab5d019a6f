#pragma once

#include "device/buffer.hpp"
#include "kernels/nearest/nearest.hpp"

namespace sunder::cuda {

/// Gives rows their nearest centres, exactly, but not their distances.
template <class Real>
class RoughLabels {
 public:
  /// Whether it is faster than a search alone, and fits.
  static bool serves(Device& device, int64_t centres, int64_t features, int64_t rows_at_once);

  /// The search takes `searched_at_once` rows.
  RoughLabels(Device& device, int64_t centres, int64_t features, int64_t rows_at_once,
              int64_t searched_at_once);

  /// The same values on the host, and on the device.
  void set_centres(MatrixView<const double> on_host, MatrixView<const Real> centres);
  /// `search` is among those centres, and decides what float16 cannot.
  void label(MatrixView<const Real> x, NearestSearch<Real>& search, int64_t* labels);

 private:
  Device& device_;
  int64_t tiles_;
  Real scale_ = 1;
  Buffer<Real> origin_;
  Buffer<char> halves_;
  Buffer<float> sizes_;
  Buffer<int> undecided_;  ///< a count, and then that many rows
  Buffer<Real> gathered_;
  Buffer<int64_t> found_;
  Buffer<double> distances_;
};

}  // namespace sunder::cuda
