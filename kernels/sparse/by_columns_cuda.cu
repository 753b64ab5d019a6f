// xᵀ times a dense matrix, from x's entries in the order of their columns. A warp takes a run of
// entries, whichever columns they are in, so the work is even. It sums in registers until the
// column changes, where a product by rows needs an atomic addition for every term.

#include <cub/device/device_radix_sort.cuh>

#include "device/cuda_device.hpp"
#include "kernels/sparse/products.hpp"

namespace sunder::cuda {
namespace {

constexpr int lanes = 32;
constexpr int threads = 256;
constexpr int entries_per_warp = 128;

__device__ int64_t warp_number() { return (int64_t{blockIdx.x} * threads + threadIdx.x) / lanes; }

__global__ void list_entries(SparseView x, SparseEntry* entries) {
  const int64_t i = warp_number();
  if (i >= x.rows) return;
  for (int64_t at = x.starts[i] + threadIdx.x % lanes; at < x.starts[i + 1]; at += lanes)
    entries[at] = {static_cast<int32_t>(i), x.columns[at], x.values[at]};
}

__global__ void add_runs(const SparseEntry* __restrict__ entries, int64_t count,
                         MatrixView<const double> factors, MatrixView<double> sums) {
  const int64_t first = warp_number() * entries_per_warp;
  if (first >= count) return;
  const int length = static_cast<int>(min(count - first, int64_t{entries_per_warp}));
  constexpr int at_once = 4;  // loads in flight
  for (int64_t c = threadIdx.x % lanes; c < sums.columns; c += lanes) {
    int column = entries[first].column;
    double sum = 0;
    for (int at = 0; at < length; at += at_once) {
      SparseEntry some[at_once];
      double factor[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        some[i] = entries[first + min(at + i, length - 1)];
        factor[i] = __ldg(&factors(some[i].row, c));
      }
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        if (some[i].column != column) {
          atomicAdd(&sums(column, c), sum);
          column = some[i].column, sum = 0;
        }
        if (at + i < length) sum = fma(some[i].value, factor[i], sum);
      }
    }
    atomicAdd(&sums(column, c), sum);
  }
}

}  // namespace

Buffer<SparseEntry> sort_by_column(Device& device, SparseView x, int64_t count) {
  if (count == 0 || count > INT32_MAX) return {};
  Gpu& gpu = gpu_of(device);
  const Buffer<SparseEntry> by_row(device, count);
  const Buffer<int32_t> columns(device, count);
  Buffer<SparseEntry> sorted(device, count);
  list_entries<<<ceil_div(x.rows * lanes, threads), threads, 0, gpu.stream()>>>(x, by_row.data());
  size_t bytes = 0;
  const auto sort = [&](void* room) {
    gpu.check(cub::DeviceRadixSort::SortPairs(room, bytes, x.columns, columns.data(), by_row.data(),
                                              sorted.data(), static_cast<int>(count), 0, 32,
                                              gpu.stream()),
              "sorting sparse entries");
  };
  sort(nullptr);
  sort(Buffer<char>(device, static_cast<int64_t>(bytes)).data());
  return sorted;
}

void add_by_columns(Device& device, const AddTransposedTimes& work) {
  Gpu& gpu = gpu_of(device);
  const int64_t count = std::ssize(work.by_column);
  add_runs<<<ceil_div(ceil_div(count, entries_per_warp) * lanes, threads), threads, 0,
             gpu.stream()>>>(work.by_column.data(), count, work.factors, work.sums);
  gpu.check_launch("multiplying by sparse columns");
}

}  // namespace sunder::cuda
