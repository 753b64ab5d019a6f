#include "kernels/pairs/pairs.hpp"

#include <cmath>
#include <stdexcept>

namespace sunder {
namespace {

double squared_distance(const double* a, const double* b, int64_t features) {
  double sum = 0;
  for (int64_t f = 0; f < features; ++f) sum += (a[f] - b[f]) * (a[f] - b[f]);
  return sum;
}

/// The most that the kernel changes per unit of squared distance, which is at distance zero.
double steepest_slope(const KernelFunction& kernel) {
  if (kernel.type == KernelFunction::Type::rbf) return kernel.gamma;
  if (kernel.type == KernelFunction::Type::matern12) return HUGE_VAL;
  return kernel.gamma * kernel.gamma / 2;  // and a third of that for nu = 2.5
}

/// Whether more than one pair in 64 would be recomputed. Each of those costs as much as dozens from
/// exact differences, so clusters that lie far apart are better off without the tensor cores.
template <class Real>
bool cancels_often(const PairMethod<Real>& method, MatrixView<const double> points,
                   const std::vector<double>& centre) {
  std::vector<double> cutoffs;
  int64_t cancelled = 0;
  for (int64_t i = 0; i < points.rows; ++i) {
    double norm = 0;
    double carried = 0;
    for (int64_t f = 0; f < points.columns; ++f) {
      const double square = (points(i, f) - centre[f]) * (points(i, f) - centre[f]);
      norm += square;
      carried += square * method.additions_after(f, points.columns);
    }
    cutoffs.push_back(method.cutoff_of(norm, carried));
    for (int64_t j = 0; j < i; ++j) {
      // Most pairs are clear of their cut-off after the first few features.
      double distance = 0;
      for (int64_t f = 0; f < points.columns && !(distance >= cutoffs[i] + cutoffs[j]); f += 8) {
        distance += squared_distance(&points(i, f), &points(j, f),
                                     std::min<int64_t>(8, points.columns - f));
      }
      cancelled += distance >= cutoffs[i] + cutoffs[j] ? 0 : 1;
    }
  }
  return cancelled * 64 > points.rows * (points.rows - 1) / 2;
}

}  // namespace

template <class Real>
void PairMethod<Real>::bound_errors(int64_t features, int tensor_core_roundings) {
  // Since 2 |x_f y_f| <= x_f² + y_f², a rounding of a term of 2 x·y counts as one of each norm.
  if constexpr (sizeof(Real) == 4) {
    // Storing the norm and adding the two take 1 each. A low half is at most 2^-11 of its
    // coordinate, so the product of two, which is left out, takes 4.
    roundings = 2 + 4 + tensor_core_roundings;
    // A subnormal half is off by up to 2^-25: less than a scaled coordinate of 1 is.
    least_norm = static_cast<double>(features) / (scale * scale);
  } else {
    // A lane sums every 32nd term of the norm, 5 additions join the lanes, and 1 the two norms. A
    // tensor core may add a term up to 3 places early.
    roundings = static_cast<double>(ceil_div(features, 32) + 5 + 1 + 3);
  }

  // The expansion's share of the promised error. A pair of one harmless point and one other can
  // reach 1.21 times this. In float, rounding the coordinates adds 1.4e-6 and the kernel function
  // 8e-7, for 9.5e-6 in all.
  const double tolerance = sizeof(Real) == 4 ? 6e-6 : 5e-13;
  harmless_error = tolerance / 2 / steepest_slope(kernel);
  // A relative error r in the squared distance D moves a kernel by r D |k'(D)|. That is at most
  // r / e < 0.37 r for exp(-gamma D), and 0.31 r for the Matérn kernels.
  cutoff_per_error = 0.37 / tolerance;
}

template <class Real>
PairKernel<Real>::PairKernel(Device& device, const KernelFunction& kernel,
                             const PointSample& sample)
    : device_(&device), features_(sample.features), method_{kernel} {
  if (!device.is_gpu() || kernel.metric() != Metric::squared_distance) return;
  const std::vector<double> values = sample.values();
  const MatrixView<const double> points{values.data(), std::ssize(values) / features_, features_};
  const CentreAndScale shift(points);
  centre_ = Buffer<Real>(device, std::vector<Real>(shift.centre.begin(), shift.centre.end()));
  method_.centre = centre_.data();
  // Up to 8 features, differences in registers are faster. And scale² must be far inside float.
  if (features_ <= 8 || (sizeof(Real) == 4 && std::abs(std::ilogb(shift.scale)) > 32)) return;

  method_.scale = shift.scale;
  if constexpr (has_cuda) {
    method_.bound_errors(features_, tensor_core_roundings(cuda::major_capability(device)));
  }
  method_.expands = !cancels_often(method_, points, shift.centre);
}

template <class Real>
int64_t PairKernel<Real>::bytes_per_point() const {
  if (!method_.expands) return 0;
  // A norm and a cut-off, and in float the halves.
  return sizeof(Real) == 4 ? 8 + 2 * halves_per_point(features_) : 16;
}

template <class Real>
Points<Real> PairKernel<Real>::prepare(MatrixView<const Real> values,
                                       const Buffer<char>& room) const {
  if constexpr (has_cuda) {
    if (method_.expands && values.rows > 0) {
      const int64_t bytes = values.rows * bytes_per_point();
      if (bytes > room.size()) throw std::logic_error("no room to prepare points");
      auto* halves = sizeof(Real) == 4 ? reinterpret_cast<uint16_t*>(room.data()) : nullptr;
      Real* norms = reinterpret_cast<Real*>(room.data() + bytes) - 2 * values.rows;
      cuda::prepare_points(*device_, method_, values, halves, norms, norms + values.rows);
      return {values, halves, norms, norms + values.rows};
    }
  }
  return {values};
}

template struct PairMethod<float>;
template struct PairMethod<double>;
template class PairKernel<float>;
template class PairKernel<double>;

}  // namespace sunder
