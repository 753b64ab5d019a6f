#include "methods/kernel_map.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/dense/elementwise.hpp"
#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/row_source.hpp"
#include "methods/shards.hpp"

namespace sunder {
namespace {

/// A row's inputs and outputs, which pass through the host as well as the device.
int64_t passing_bytes(int64_t features, int64_t outputs) { return 8 * (features + outputs); }

int64_t bytes_per_row(int64_t features, int64_t outputs) {
  return CrossProduct<double>::bytes_per_row(features, outputs) +
         2 * passing_bytes(features, outputs);
}

[[noreturn]] void refuse_row(const KernelFunction& kernel, int64_t row, double value) {
  if (std::isfinite(value)) {
    throw UserError(
        "the result for row {} is {:.3g}, too large for float32; set precision: float64", row,
        value);
  }
  if (std::isnan(value) && has_fractional_power(kernel)) {
    throw UserError("row {} has no result: {}", row, describe_negative_base(kernel));
  }
  throw UserError("row {} has no result: the kernel's values overflow, as it lies too far out",
                  row);
}

}  // namespace

int64_t KernelMap::least_bytes(int64_t points, int64_t features, int64_t outputs) {
  // Beside the model: a norm and a floor for each point, and room for a few rows.
  return 8 * (points + 16) * (features + outputs + 2);
}

std::optional<KernelMap> KernelMap::shard_if_needed(Runner& runner) const {
  const int64_t count = points->rows();
  if (!must_shard(runner, count, least_bytes(count, resident_width(*points), outputs())))
    return std::nullopt;
  const Interval own = own_shard(runner, count);
  return KernelMap{kernel, row_range(points, own), column_range(weights, own),
                   own.begin == 0 ? offsets : std::vector<double>(outputs())};
}

std::vector<std::vector<reference::ProductEntry>> KernelMap::reference_sums(
    const Array& x, const std::vector<int64_t>& rows) const {
  const std::vector<double> held = weights->read_all<double>();
  const int64_t count = points->rows();
  std::vector sums(rows.size(), std::vector<reference::ProductEntry>(outputs()));
  for_each_pair(x, rows, *points, {0, count}, [&](int64_t i, int64_t j, auto a, auto b) {
    const double value = reference::kernel_value(kernel, a.data(), b.data(), std::ssize(a));
    for (int64_t c = 0; c < outputs(); ++c) sums[i][c].add(value * held[c * count + j]);
  });
  return sums;
}

ResidentKernelMap::ResidentKernelMap(Device& device, const KernelMap& map, const Array& x,
                                     int64_t most_rows)
    : device_(device), map_(map), x_(x), weights_(rows_on_device<double>(device, *map.weights)) {
  const Array& points = *map.points;
  const int64_t outputs = map.outputs();
  if (is_thin(points)) {
    sparse_.emplace(device, map.kernel, points);
    rows_at_once_ = std::min(most_rows, sparse_block_rows(device, x, 32 * outputs));
    rows_ = Buffer<double>(device, rows_at_once_ * outputs);
  } else {
    points_ = rows_on_device<double>(device, points);
    rows_at_once_ = block_rows(device, most_rows, bytes_per_row(points.columns(), outputs),
                               std::min<int64_t>(64 << 20, device.available(Memory::host) / 2));
    on_host_ = Reservation(device.context().budget,
                           rows_at_once_ * passing_bytes(points.columns(), outputs));
    product_.emplace(device, map.kernel,
                     MatrixView<const double>{points_.data(), points.rows(), points.columns()},
                     MatrixView<const double>{weights_.data(), outputs, points.rows()},
                     rows_at_once_);
    rows_ = Buffer<double>(device, rows_at_once_ * points.columns());
  }
  sums_ = Buffer<double>(device, rows_at_once_ * outputs);
}

int64_t ResidentKernelMap::efficient_rows() const {
  return product_ ? product_->efficient_rows() : std::min<int64_t>(rows_per_launch(), 64);
}

int64_t ResidentKernelMap::rows_per_launch() const {
  return product_ ? product_->rows_per_launch() : sparse_.value().rows_per_launch(map_.outputs());
}

std::vector<double> ResidentKernelMap::operator()(Interval rows) {
  const int64_t outputs = map_.outputs();
  if (sparse_) {
    const MatrixView<double> turned{rows_.data(), outputs, rows.size()};
    device_.set_bytes(turned.data, 0, 8 * outputs * rows.size());
    sparse_->add_product(sparse_->load(x_.sparse_rows(rows)),
                         {weights_.data(), outputs, sparse_->size()}, turned);
    elementwise(device_, Convert{turned.as_const(), sums_.data(), DType::f64, true});
  } else if (product_) {
    upload(device_, rows_.data(), x_.read_rows<double>(rows));
    product_->multiply({rows_.data(), rows.size(), x_.columns()}, sums_.data(), DType::f64);
  }
  std::vector<double> values = download(device_, sums_.data(), rows.size() * outputs);
  for (int64_t i = 0; i < rows.size(); ++i) {
    for (int64_t c = 0; c < outputs; ++c) values[i * outputs + c] += map_.offsets[c];
  }
  return values;
}

void fill_kernel_mapped(Runner& runner, const KernelMap& map, const Array& x,
                        const Target& target) {
  Device& device = runner.device();
  const std::optional<KernelMap> shard = map.shard_if_needed(runner);
  ResidentKernelMap resident(device, shard ? *shard : map, x, x.rows());
  const auto produce = [&](Interval piece, const std::vector<void*>& outputs) {
    std::vector<double> values = resident(piece);
    if (shard) runner.sum(values);
    with_real_type(target.type, [&]<class Out>(Out) {
      const std::vector<Out> stored(values.begin(), values.end());
      for (int64_t at = 0; at < std::ssize(stored); ++at) {
        if (std::isfinite(stored[at])) continue;
        refuse_row(map.kernel, piece.begin + at / map.outputs(), values[at]);
      }
      upload(device, static_cast<Out*>(outputs[0]), stored);
    });
  };
  runner.fill({.phase = {target.path, x.rows(), "rows", resident.efficient_rows()},
               .targets = {target},
               .produce = produce,
               .largest_piece = resident.rows_at_once(),
               .is_joint = shard.has_value()});
}

bool is_definite(const KernelFunction& kernel) {
  if (kernel.type != KernelFunction::Type::polynomial)
    return kernel.type != KernelFunction::Type::sigmoid;
  return kernel.coef0 >= 0 && kernel.degree >= 0 && !has_fractional_power(kernel);
}

bool has_fractional_power(const KernelFunction& kernel) {
  return kernel.type == KernelFunction::Type::polynomial &&
         kernel.degree != std::floor(kernel.degree);
}

std::string describe_negative_base(const KernelFunction& kernel) {
  return fmt::format(
      "gamma * x.y + coef0 is negative for some pair of points, and a negative number has no "
      "power {:g}; make kernel.degree a whole number, or raise kernel.coef0",
      kernel.degree);
}

}  // namespace sunder
