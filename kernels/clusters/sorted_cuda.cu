// The sums of clusters, from rows in the order of their labels. A warp takes 32 of them, which
// mostly share one, and so makes one atomic addition where cuda.cu makes 32. It also finds the
// inertia, from the same offsets.

#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "device/buffer.hpp"
#include "device/cuda_device.hpp"
#include "kernels/clusters/clusters.hpp"
#include "kernels/pairs/tile.cuh"

namespace sunder::cuda {
namespace {

constexpr int threads = 256;

__global__ void number_rows(const int64_t* labels, int count, unsigned* keys, unsigned* rows) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i < count) keys[i] = static_cast<unsigned>(labels[i]), rows[i] = i;
}

template <class Real>
__global__ void add_runs(ClusterSums<Real> work, const unsigned* labels, const unsigned* rows) {
  const int at = blockIdx.x * threads + threadIdx.x;
  const bool exists = at < work.points.rows;
  const unsigned own_label = exists ? labels[at] : ~0U;
  const unsigned own_row = exists ? rows[at] : 0;
  const double own_weight = work.weight_of(own_row);
  const int features = static_cast<int>(work.points.columns);
  const int count = __popc(__ballot_sync(~0U, exists));
  for (int begin = 0, end = 0; begin < count; begin = end) {
    const unsigned label = __shfl_sync(~0U, own_label, begin);
    end = begin + __popc(__ballot_sync(~0U, own_label == label));
    double* const sums = work.sums.row(label);
    double inertia = 0;
    for (int first = 0; first < features; first += 32) {
      const int f = min(first + lane(), features - 1);
      const double centre = work.centres[int64_t{label} * features + f];
      double sum = 0;
      double squares = 0;
#pragma unroll 8
      for (int member = begin; member < end; ++member) {
        const double offset = work.points(__shfl_sync(~0U, own_row, member), f) - centre;
        const double weighted = __shfl_sync(~0U, own_weight, member) * offset;
        sum += weighted, squares += weighted * offset;
      }
      if (first + lane() < features) atomicAdd(sums + f, sum), inertia += squares;
    }
    for (int which = 0; which < work.extras; ++which) {
      const double total = warp_sum(which == work.inertia ? inertia
                                    : own_label == label  ? work.extra(own_row, which)
                                                          : 0);
      if (lane() == 0) atomicAdd(sums + features + which, total);
    }
  }
}

}  // namespace

template <class Real>
void add_sorted_to_clusters(Device& device, const ClusterSums<Real>& work) {
  Gpu& gpu = gpu_of(device);
  const auto count = static_cast<int>(work.points.rows);
  const Buffer<unsigned> numbers(device, 4 * int64_t{count});
  const auto part = [&](int64_t which) { return numbers.data() + which * count; };
  cub::DoubleBuffer<unsigned> labels(part(0), part(1));
  cub::DoubleBuffer<unsigned> rows(part(2), part(3));
  const int blocks = static_cast<int>(ceil_div(count, threads));
  number_rows<<<blocks, threads, 0, gpu.stream()>>>(work.labels, count, part(0), part(2));
  size_t bytes = 0;
  const auto sort = [&](void* room) {
    gpu.check(
        cub::DeviceRadixSort::SortPairs(room, bytes, labels, rows, count, 0,
                                        std::bit_width<uint64_t>(work.sums.rows), gpu.stream()),
        "sorting rows by their labels");
  };
  sort(nullptr);
  const Buffer<char> room(device, static_cast<int64_t>(bytes));
  sort(room.data());
  add_runs<<<blocks, threads, 0, gpu.stream()>>>(work, labels.Current(), rows.Current());
  gpu.check_launch("adding up clusters");
}

template void add_sorted_to_clusters(Device&, const ClusterSums<float>&);
template void add_sorted_to_clusters(Device&, const ClusterSums<double>&);

}  // namespace sunder::cuda
