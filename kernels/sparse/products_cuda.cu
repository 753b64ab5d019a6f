// A warp for each row. In a product its lanes run along a row of the dense matrix, so that their
// loads and atomic additions fall side by side.

#include "device/cuda_device.hpp"
#include "kernels/sparse/products.hpp"

namespace sunder::cuda {
namespace {

constexpr int lanes = 32;
constexpr int threads = 256;

template <class Real>
struct ScatterEntries {
  SparseView x;
  MatrixView<Real> out;
};

__device__ void do_row(const SparseTimes& work, int64_t i, SparseRow row, int lane) {
  for (int64_t c = lane; c < work.out.columns; c += lanes) {
    double sum = work.offsets != nullptr ? 0 - work.offsets[c] : 0;
    for (int64_t at = 0; at < row.size; ++at)
      sum = fma(row.values[at], work.weights(row.columns[at], c), sum);
    work.out(i, c) = sum;
  }
}

__device__ void do_row(const AddTransposedTimes& work, int64_t i, SparseRow row, int lane) {
  for (int64_t c = lane; c < work.sums.columns; c += lanes) {
    const double factor = work.factors(i, c);
    for (int64_t at = 0; at < row.size && factor != 0; ++at)
      atomicAdd(&work.sums(row.columns[at], c), row.values[at] * factor);
  }
}

__device__ void do_row(const AddSparseSums& work, int64_t /*i*/, SparseRow row, int lane) {
  for (int64_t at = lane; at < row.size; at += lanes) {
    atomicAdd(work.sums + row.columns[at], row.values[at]);
    atomicAdd(work.squares + row.columns[at], row.values[at] * row.values[at]);
  }
}

template <class Real>
__device__ void do_row(const ScatterEntries<Real>& work, int64_t i, SparseRow row, int lane) {
  for (int64_t at = lane; at < row.size; at += lanes)
    work.out(i, row.columns[at]) = static_cast<Real>(row.values[at]);
}

template <class Work>
__global__ void for_each_row(Work work) {
  const int64_t i = (int64_t{blockIdx.x} * threads + threadIdx.x) / lanes;
  if (i < work.x.rows) do_row(work, i, work.x.row(i), static_cast<int>(threadIdx.x % lanes));
}

template <class Work>
void launch(Device& device, const Work& work) {
  Gpu& gpu = gpu_of(device);
  for_each_row<<<ceil_div(work.x.rows * lanes, threads), threads, 0, gpu.stream()>>>(work);
  gpu.check_launch("working on sparse rows");
}

}  // namespace

void compute(Device& device, const SparseTimes& work) { launch(device, work); }
void compute(Device& device, const AddTransposedTimes& work) {
  work.by_column.empty() ? launch(device, work) : add_by_columns(device, work);
}
void compute(Device& device, const AddSparseSums& work) { launch(device, work); }

template <class Real>
void scatter_entries(Device& device, SparseView x, MatrixView<Real> out) {
  launch(device, ScatterEntries<Real>{x, out});
}
template void scatter_entries(Device&, SparseView, MatrixView<float>);
template void scatter_entries(Device&, SparseView, MatrixView<double>);

}  // namespace sunder::cuda
