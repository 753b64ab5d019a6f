// K on a GPU, in tiles: the epilogue that stores what a mainloop (pairs/mainloops.cuh) computed.
// Values go straight from registers to K, two at a time where alignment allows.
//
// Invariant: swapping two points never changes their value. So where x is y, only the upper tiles
// are computed and each is stored twice, with the same bits as if K were made a few rows at a time.

#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "kernels/pairs/mainloops.cuh"

namespace sunder::cuda {
namespace {

/// K is written once and not read again, so stores bypass the cache's normal policy.
template <class Out, class Tile>
__device__ __forceinline__ void store(const Tile& tile, const TilePlace& place, Out* out,
                                      int64_t stride) {
  using Two = std::conditional_t<sizeof(Out) == 4, float2, double2>;
  const bool paired = place.width == tile_columns && stride % 2 == 0 &&
                      reinterpret_cast<uintptr_t>(out) % sizeof(Two) == 0;
#pragma unroll
  for (int r = 0; r < Tile::height; ++r) {
    if (Tile::row(r) >= place.height) continue;
    Out values[Tile::width];
    for (int c = 0; c < Tile::width; ++c) values[c] = static_cast<Out>(tile.values[r][c]);
    Out* row = out + (place.top + Tile::row(r)) * stride + place.left;
    if (paired) {
      for (int c = 0; c < Tile::width; c += 2) {
        __stcs(reinterpret_cast<Two*>(row + Tile::column(c)), Two{values[c], values[c + 1]});
      }
    } else {
      for (int c = 0; c < Tile::width; ++c) {
        if (Tile::column(c) < place.width) __stcs(row + Tile::column(c), values[c]);
      }
    }
  }
  if (!place.mirrored) return;
#pragma unroll
  for (int c = 0; c < Tile::width; ++c) {
    if (Tile::column(c) >= place.width) continue;
    Out* row = out + (place.left + Tile::column(c)) * stride + place.top;
    for (int r = 0; r < Tile::height; ++r) {
      if (Tile::row(r) >= place.height) continue;
      __stcs(row + Tile::row(r), static_cast<Out>(tile.values[r][c]));
    }
  }
}

template <class Mainloop, class Real>
__global__ void __launch_bounds__(tile_threads, 2)
    store_tiles(TileSchedule schedule, Pairs<Real> pairs, KernelEvaluator<Real> kernel,
                KernelOutput out) {
  using Tile = typename Mainloop::Tile;
  const TileRow tiles = schedule.own<Tile>();
  if (tiles.empty()) return;
  for_kernel_values<Mainloop>(
      pairs, kernel, tiles,
      [&](const TilePlace& place, const Tile& tile, const Mainloop& /*mainloop*/) {
        if (sizeof(Real) == 4 || out.type == DType::f32) {
          store(tile, place, static_cast<float*>(out.data), out.stride);
        } else {
          store(tile, place, static_cast<double*>(out.data), out.stride);
        }
      });
}

}  // namespace

template <class Real>
void kernel_tiles(Device& device, const Pairs<Real>& pairs, KernelOutput out) {
  Gpu& gpu = gpu_of(device);
  const MatrixView<const Real> x = pairs.x.values;
  const MatrixView<const Real> y = pairs.y.values;
  const PairGrid grid{x.rows, y.rows, x.data == y.data && x.rows == y.rows && x.stride == y.stride};
  with_mainloop<true>(pairs.method, [&]<class Mainloop>(std::type_identity<Mainloop>) {
    launch_tile_rows<Mainloop>(gpu, store_tiles<Mainloop, Real>, grid, {0, grid.units()}, x.columns,
                               pairs, KernelEvaluator<Real>(pairs.method.kernel), out);
  });
  gpu.check_launch("computing kernel values");
}

template void kernel_tiles(Device&, const Pairs<float>&, KernelOutput);
template void kernel_tiles(Device&, const Pairs<double>&, KernelOutput);

}  // namespace sunder::cuda
