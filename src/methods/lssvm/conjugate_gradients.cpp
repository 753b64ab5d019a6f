// Flexible preconditioned conjugate gradients among the vectors that sum to zero. With P the
// projection that subtracts a vector's mean, and M the preconditioner, a step is
//
//     z = P M r
//     p = z - (zᵀq / pᵀq) p         conjugate to the last direction, whatever M was then
//     q = P A p
//     alpha += t p,  r -= t q       where t = pᵀr / pᵀq
//
// Invariant: alpha sums to zero, and r = P (target - A alpha). The mean that P removes there is the
// bias. Rounding lets the recurrence's r drift from the true one, so only measure() is believed.
//
// With weights, read "is orthogonal to s" for "sums to zero".
//
// The product with A is nearly all of the cost, and its kernel values serve all targets at once.
// So does each sum of dot products over the ranks, which then all have the same scalars.

#include "methods/lssvm/conjugate_gradients.hpp"

#include <algorithm>

#include "kernels/dense/elementwise.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/shards.hpp"

namespace sunder {
namespace {

/// Targets are scaled to a size near 1, so a curvature this small belongs to one that was solved
/// long ago. It is within 28 powers of ten of underflow, and must not be divided by.
constexpr double vanishing_curvature = 1e-280;

}  // namespace

ConjugateGradients::ConjugateGradients(KernelSystem& system,
                                       const std::shared_ptr<const Array>& targets)
    : system_(system),
      targets_(column_range(targets, system.own)),
      count_(targets->rows()),
      curvatures_(count_),
      bias_(count_) {
  for (Buffer<double>* buffer : {&alpha_, &residuals_, &directions_, &images_, &scratch_}) {
    *buffer = Buffer<double>(system.device, count_ * system.own.size());
    buffer->zero();
  }
  upload_targets();
  target_lengths_ = system.dots(rows_of(residuals_), rows_of(residuals_));
  for (double& length : target_lengths_) length = std::sqrt(length);
}

void ConjugateGradients::upload_targets() {
  if (system_.own.empty()) return;
  upload_rows(system_.device, *targets_, residuals_.data());
  elementwise(system_.device, Rescale{rows_of(residuals_), nullptr, system_.roots_if_weighted()});
  system_.leave_out_folds(rows_of(residuals_));
}

MatrixView<double> ConjugateGradients::rows_of(const Buffer<double>& buffer) const {
  return {buffer.data(), count_, system_.own.size()};
}

double ConjugateGradients::worst_of(const std::vector<double>& squared_lengths) const {
  double worst = 0;
  for (int64_t c = 0; c < count_; ++c) {
    const double relative =
        squared_lengths[c] == 0 ? 0 : std::sqrt(squared_lengths[c]) / target_lengths_[c];
    if (relative > worst || std::isnan(relative)) worst = relative;
  }
  return worst;
}

double ConjugateGradients::step(Preconditioner& preconditioner) {
  const MatrixView<double> residuals = rows_of(residuals_);
  const MatrixView<double> images = rows_of(images_);
  const MatrixView<double> next = rows_of(scratch_);
  preconditioner.apply(residuals.as_const(), next.data);
  system_.centre(next);
  const std::vector<double> overlaps = system_.dots(next, images);
  for (int64_t c = 0; c < count_; ++c) {
    if (curvatures_[c] == 0) continue;
    system_.add(-overlaps[c] / curvatures_[c], rows_of(directions_).row(c), next.row(c));
  }
  std::swap(directions_, scratch_);
  system_.apply(next.as_const(), images.data, KernelSystem::Accuracy::rough);
  moved_ = true;

  system_.centre(images);
  curvatures_ = system_.dots(next, images);
  const std::vector<double> slopes = system_.dots(next, residuals);
  for (int64_t c = 0; c < count_; ++c) {
    if (std::abs(curvatures_[c]) < vanishing_curvature) curvatures_[c] = 0;
    if (curvatures_[c] == 0) continue;
    const double length = slopes[c] / curvatures_[c];
    system_.add(length, next.row(c), rows_of(alpha_).row(c));
    system_.add(-length, images.row(c), residuals.row(c));
  }
  return worst_of(system_.dots(residuals, residuals));
}

double ConjugateGradients::measure() {
  const MatrixView<double> residuals = rows_of(residuals_);
  upload_targets();
  if (moved_) {
    system_.centre(rows_of(alpha_));
    system_.apply(rows_of(alpha_).as_const(), scratch_.data(), KernelSystem::Accuracy::full);
    for (int64_t c = 0; c < count_; ++c)
      system_.add(-1, rows_of(scratch_).row(c), residuals.row(c));
  }
  bias_ = system_.centre(residuals);
  std::vector<double> squares = system_.dots(residuals, residuals);
  for (int64_t c = 0; const double imbalance : system_.sums(rows_of(alpha_)))
    squares[c++] += imbalance * imbalance;
  return worst_of(squares);
}

void ConjugateGradients::forget_directions() { std::ranges::fill(curvatures_, 0); }

void ConjugateGradients::put(StateWriter& writer, const Buffer<double>& buffer) const {
  writer.put_columns(buffer.download().data(), count_, system_.size(), system_.own);
}

void ConjugateGradients::save(StateWriter& writer) const {
  writer.put_fields(ByteWriter().put(moved_).put_vector(curvatures_).take());
  for (const Buffer<double>* buffer : {&alpha_, &residuals_, &directions_, &images_})
    put(writer, *buffer);
}

void ConjugateGradients::restore(StateReader& reader) {
  moved_ = reader.get<bool>();
  curvatures_ = reader.get_vector();
  for (const Buffer<double>* buffer : {&alpha_, &residuals_, &directions_, &images_})
    upload(system_.device, buffer->data(), reader.get_columns(count_, system_.size(), system_.own));
}

void ConjugateGradients::start_from(const std::vector<double>& alpha) {
  if (std::ssize(alpha) != count_ * system_.size())
    throw RunError("a saved solver has the wrong size");
  system_.scatter(alpha, alpha_.data());
  moved_ = true;
  forget_directions();
}

}  // namespace sunder
