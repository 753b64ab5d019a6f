#include "methods/lssvm/system.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/dense/elementwise.hpp"
#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/shards.hpp"

namespace sunder {
namespace {

std::vector<double> roots_of(const Array* weights, Interval rows) {
  std::vector<double> roots = weights != nullptr && !rows.empty()
                                  ? weights->read_rows<double>(rows)
                                  : std::vector<double>(rows.size(), 1);
  for (double& value : roots) value = std::sqrt(value);
  return roots;
}

std::vector<double> masks_of(Folds folds, Interval points) {
  std::vector<double> masks(folds.count * points.size(), 1);
  for (int64_t i = 0; folds.count > 0 && i < points.size(); ++i)
    masks[folds.of_point[points.begin + i] * points.size() + i] = 0;
  return masks;
}

}  // namespace

KernelSystem::KernelSystem(Runner& of_run, const KernelFunction& function,
                           const std::shared_ptr<const Array>& of_points, const Array* weights,
                           int64_t vectors, Folds of_folds)
    : runner(of_run),
      device(runner.device()),
      kernel(function),
      folds(of_folds),
      dense(open_dense(device)),
      own(own_shard(runner, of_points->rows())),
      roots(device, roots_of(weights, own)),
      width(resident_width(*of_points)),
      matrix(GramMatrix::of(runner, kernel, of_points, vectors)),
      size_(of_points->rows()),
      vectors_(vectors),
      is_weighted_(weights != nullptr),
      masks_(device, masks_of(folds, own)),
      full_product_(device, folds.count > 0 ? vectors * own.size() : 0),
      weighted_(device, is_weighted_ ? vectors * own.size() : 0) {
  if (!matrix->is_sharded()) whole_ = Buffer<double>(device, bytes_for_whole() / 8);
  const Buffer<double> of_groups(device, groups() * own.size());
  const MatrixView<double> kept{of_groups.data(), groups(), own.size()};
  elementwise(device, Convert{{roots.data(), kept.rows, kept.columns, 0}, kept.data});
  leave_out_folds(kept);
  total_weights_ = sums(kept);
}

bool KernelSystem::has_nan() {
  const Buffer<double> product(device, own.size());
  apply_kernel({roots.data(), 1, own.size()}, product.data(), Accuracy::full);
  return !on_all_ranks(
      std::ranges::none_of(product.download(), [](double x) { return std::isnan(x); }));
}

void KernelSystem::allow_rough_products() {
  const MatrixView<const double> points = matrix->dense_points();
  if (points.rows == 0) return;
  // Entries of K are off by about 1e-6, which as a random matrix has a norm of 2e-6 sqrt(n). That
  // must stay below the ridge, or A may lose its definiteness.
  const bool is_accurate = kernel.metric() != Metric::dot &&
                           float_suffices(kernel, points.columns) &&
                           2e-6 * total_weights_[0] / std::sqrt(size_of_group()) < ridge;
  const int64_t bytes = size() * (4 * (points.columns + vectors_) +
                                  ResidentPoints<float>::bytes_per_point(points.columns));
  if (rough_ || !on_all_ranks(is_accurate && bytes < device.available(Memory::device) / 8)) return;
  rough_points_ = Buffer<float>(device, size() * points.columns);
  // Distances do not depend on the origin, and near it floats are densest.
  const std::vector<double> sample = PointSample::of(device, points).values();
  const CentreAndScale shift({sample.data(), std::ssize(sample) / points.columns, points.columns});
  for (Interval rest{0, size()}; !rest.empty();) {
    const Interval block = rest.take(rows_per_host_block(points.columns));
    std::vector<double> values =
        download(device, points.row(block.begin), block.size() * points.columns);
    for (size_t at = 0; at < values.size(); ++at) values[at] -= shift.centre[at % points.columns];
    upload(device, rough_points_.data() + block.begin * points.columns,
           std::vector<float>(values.begin(), values.end()));
  }
  rough_.emplace(runner, kernel,
                 MatrixView<const float>{rough_points_.data(), size(), points.columns}, vectors_);
  keep_blocks(room_for_blocks_);
}

void KernelSystem::forbid_rough_products() {
  if (!rough_) return;
  rough_.reset();
  rough_points_ = {};
  keep_blocks(room_for_blocks_);
}

void KernelSystem::keep_blocks(int64_t bytes) {
  room_for_blocks_ = bytes;
  matrix->keep_blocks(rough_ ? 0 : bytes);
  if (rough_) rough_->keep_blocks(bytes);
}

void KernelSystem::apply(MatrixView<const double> vectors, double* out, Accuracy accuracy) {
  const int64_t length = own.size();
  MatrixView<const double> factors = vectors;
  if (is_weighted_) {
    device.copy(weighted_.data(), vectors.data, vectors.rows * length * int64_t{sizeof(double)});
    elementwise(device, Rescale{{weighted_.data(), vectors.rows, length}, nullptr, roots.data()});
    factors.data = weighted_.data();
  }
  apply_kernel(factors, out, accuracy);
  if (accuracy == Accuracy::full) device.copy(full_product_.data(), out, full_product_.bytes());
  elementwise(device, Rescale{{out, vectors.rows, length}, nullptr, roots_if_weighted()});
  leave_out_folds({out, vectors.rows, length});
  for (int64_t c = 0; c < vectors.rows; ++c) add(ridge, vectors.row(c), out + c * length);
}

void KernelSystem::apply_kernel(MatrixView<const double> vectors, double* out, Accuracy accuracy) {
  if (matrix->is_sharded()) return matrix->apply(vectors, out);
  on_whole(vectors, out, [&](MatrixView<const double> whole, double* product) {
    accuracy == Accuracy::rough&& rough_ ? rough_->apply(whole, product)
                                         : matrix->apply(whole, product);
  });
}

void KernelSystem::leave_out_folds(MatrixView<double> vectors) {
  Interval rest{0, vectors.rows};
  for (int64_t fold = 0; fold < folds.count; ++fold) {
    elementwise(device, Rescale{vectors.row_block(rest.take(vectors.rows / folds.count)), nullptr,
                                masks_.data() + fold * own.size()});
  }
}

std::vector<double> KernelSystem::dots(MatrixView<double> a, MatrixView<double> b) {
  std::vector<double> found = dense->dots(a, b);
  runner.sum(found);
  return found;
}

std::vector<double> KernelSystem::sums(MatrixView<double> vectors) {
  return dots(vectors, {roots.data(), vectors.rows, own.size(), 0});
}

std::vector<double> KernelSystem::centre(MatrixView<double> vectors) {
  std::vector<double> means = sums(vectors);
  for (int64_t c = 0; c < vectors.rows; ++c) {
    means[c] /= total_weights_[c * groups() / vectors.rows];
    add(-means[c], roots.data(), vectors.row(c));
  }
  leave_out_folds(vectors);
  return means;
}

std::vector<double> KernelSystem::gather(const double* vectors, int64_t count) {
  std::vector<double> whole(count * size_);
  for (int64_t c = 0; c < count; ++c)
    device.copy(whole.data() + c * size_ + own.begin, vectors + c * own.size(), 8 * own.size());
  device.synchronize("copying a solver's vectors");
  runner.sum(whole);
  return whole;
}

void KernelSystem::scatter(const std::vector<double>& whole, double* vectors) {
  for (int64_t c = 0; c < std::ssize(whole) / size_; ++c)
    device.copy(vectors + c * own.size(), whole.data() + c * size_ + own.begin, 8 * own.size());
  device.synchronize("copying a solver's vectors");
}

void KernelSystem::on_whole(
    MatrixView<const double> vectors, double* out,
    const std::function<void(MatrixView<const double>, double*)>& operation) {
  if (runner.rank_count() == 1) return operation(vectors, out);
  if (whole_.size() == 0) whole_ = Buffer<double>(device, bytes_for_whole() / 8);
  const MatrixView<double> operand{whole_.data(), vectors.rows, size_};
  const MatrixView<double> result{whole_.data() + whole_.size() / 2, vectors.rows, size_};
  sum_over_shards(runner, operand.rows * size_, operand.data, [&](double* /*zeros*/) {
    for (int64_t c = 0; c < vectors.rows; ++c)
      device.copy(operand.row(c) + own.begin, vectors.row(c), 8 * own.size());
  });
  operation(operand.as_const(), result.data);
  elementwise(device, Convert{result.column_block(own).as_const(), out});
}

int64_t KernelSystem::bytes_for_whole() const {
  // In a multiple of 512, so that both halves are aligned.
  return runner.rank_count() > 1 ? round_up(16 * vectors_ * size_, 512) - whole_.bytes() : 0;
}

void KernelSystem::on_first_rank(int64_t length, double* out,
                                 const std::function<void(double*)>& compute) {
  runner.accumulate_unsaved({{.units = 1, .noun = "a dense system"},
                             length,
                             [&](Interval /*block*/, double* sums) { compute(sums); }},
                            out);
}

}  // namespace sunder
