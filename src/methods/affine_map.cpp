#include "methods/affine_map.hpp"

#include <algorithm>

#include "kernels/centre/centre.hpp"
#include "kernels/dense/elementwise.hpp"
#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "kernels/sparse/products.hpp"
#include "methods/sparse/blocks.hpp"

namespace sunder {

std::vector<double> AffineMap::operator()(const std::vector<double>& row) const {
  std::vector<double> mapped = after.empty() ? std::vector<double>(outputs()) : after;
  for (int64_t i = 0; i < outputs(); ++i) {
    for (int64_t j = 0; j < inputs(); ++j)
      mapped[i] += (row[j] - before[j]) * weights[i * inputs() + j];
  }
  return mapped;
}

template <class Real>
void fill_mapped(Runner& runner, const AffineMap& map, RowSource<Real>& x, int64_t most_rows,
                 const Target& target) {
  Device& device = runner.device();
  const int64_t inputs = map.inputs();
  const int64_t outputs = map.outputs();
  const Buffer<double> before(device, map.before);
  const Buffer<double> weights(device, map.weights);
  std::vector<double> negated = map.after;
  for (double& value : negated) value = -value;
  const Buffer<double> minus_after(device, negated);

  // On the CPU, few enough rows to stay in the cache between centring and multiplying.
  const int64_t row_bytes = (inputs + outputs) * int64_t{sizeof(double)};
  const int64_t wanted = device.is_gpu() ? 256 << 20 : device.pool().size() * (512 << 10);
  const int64_t step = block_rows(device, most_rows, row_bytes, std::max(wanted, 64 * row_bytes));
  const Buffer<double> centred(device, step * inputs);
  const Buffer<double> mapped(device, step * outputs);
  // Loading cuBLAS takes longer than a narrow product does without it.
  const bool is_narrow = device.is_gpu() && inputs <= 8192 && outputs <= 128;
  const std::unique_ptr<Dense> dense = is_narrow ? nullptr : open_dense(device);

  const auto map_rows = [&](MatrixView<const Real> rows, void* out) {
    centre(device, rows, {before.data()}, centred.data());
    const MatrixView<const double> left{centred.data(), rows.rows, inputs};
    const MatrixView<const double> right{weights.data(), outputs, inputs};
    const MatrixView<double> product{mapped.data(), rows.rows, outputs};
    if (dense) {
      dense->multiply(1, left, transposed(right), 0, product);
    } else {
      kernel_matrix(device, {KernelFunction::Type::linear}, left, right,
                    {product.data, DType::f64, outputs});
    }
    if (!negated.empty()) centre(device, product.as_const(), {minus_after.data()}, product.data);
    elementwise(device, Convert{product.as_const(), out, target.type});
  };
  runner.fill({{target.path, target.shape[0], "rows", std::min<int64_t>(step, 256)},
               {target},
               [&](Interval piece, const std::vector<void*>& out) {
                 const MatrixView<const Real> rows = x.rows(piece);
                 for (Interval rest{0, rows.rows}; !rest.empty();) {
                   const Interval part = rest.take(step);
                   map_rows(rows.row_block(part), static_cast<char*>(out[0]) +
                                                      part.begin * outputs * size_of(target.type));
                 }
               },
               most_rows});
}

void fill_mapped_sparse(Runner& runner, const AffineMap& map, const Array& x,
                        const Target& target) {
  Device& device = runner.device();
  const int64_t inputs = map.inputs();
  const int64_t outputs = map.outputs();
  const FullColumnShift shift(x, map.before);
  std::vector<double> turned(map.weights.size());
  std::vector<double> constants(outputs);
  for (int64_t j = 0; j < inputs; ++j) {
    for (int64_t c = 0; c < outputs; ++c) {
      turned[j * outputs + c] = map.weights[c * inputs + j];
      constants[c] += (map.before[j] - shift.values()[j]) * turned[j * outputs + c];
    }
  }
  for (size_t c = 0; c < map.after.size(); ++c) constants[c] -= map.after[c];
  const DeviceVector<double> weights(device, std::move(turned));
  const Buffer<double> offsets(device, constants);
  const int64_t block = sparse_block_rows(device, x, 16 * outputs);
  const Buffer<double> mapped(device, block * outputs);
  const auto produce = [&](Interval piece, const std::vector<void*>& out) {
    const DeviceRows rows(device, x, piece, std::cref(shift));
    const MatrixView<double> product{mapped.data(), piece.size(), outputs};
    sparse_product(
        device,
        SparseTimes{rows.view(), {weights.data(), inputs, outputs}, offsets.data(), product});
    elementwise(device, Convert{product.as_const(), out[0], target.type});
    device.synchronize("projecting sparse rows");
  };
  runner.fill({.phase = {target.path, target.shape[0], "rows", std::min<int64_t>(block, 256)},
               .targets = {target},
               .produce = produce,
               .largest_piece = block});
}

template void fill_mapped(Runner&, const AffineMap&, RowSource<float>&, int64_t, const Target&);
template void fill_mapped(Runner&, const AffineMap&, RowSource<double>&, int64_t, const Target&);

}  // namespace sunder
