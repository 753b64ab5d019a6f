// K v on a GPU, in tiles: the epilogue that multiplies what a mainloop (pairs/mainloops.cuh)
// computed.
//
// It is fast because K never leaves the registers. Every vector passes by a tile, and where x is y
// the tile is also summed down its columns, for its mirror image.
//
// Invariant: entries past a tile's edge have weight zero. A warp sums at most 64 terms in Real, and
// adds that to the float64 total atomically.

#include "kernels/kernel_product/kernel_product.hpp"
#include "kernels/pairs/mainloops.cuh"

namespace sunder::cuda {
namespace {

/// Stands in for a mainloop where the kernel values are already in memory.
template <class Real>
struct Kept {
  using Tile = cuda::Tile<Real, 8>;
  static constexpr int shared_bytes(int /*major*/) { return 0; }

  static __device__ __forceinline__ void read(const Real* kept, const TilePlace& place,
                                              Tile& tile) {
    using Two = std::conditional_t<sizeof(Real) == 4, float2, double2>;
    const Real* corner =
        kept + place.top % PairGrid::side * PairGrid::side + place.left % PairGrid::side;
    for (int r = 0; r < Tile::height; ++r) {
      for (int c = 0; c < Tile::width; c += 2) {
        const Two two = __ldcs(
            reinterpret_cast<const Two*>(corner + Tile::row(r) * PairGrid::side + Tile::column(c)));
        const int width = Tile::row(r) < place.height ? place.width : 0;
        tile.values[r][c] = Tile::column(c) < width ? two.x : 0;
        tile.values[r][c + 1] = Tile::column(c + 1) < width ? two.y : 0;
      }
    }
  }
};

/// Sums `count` values over pairs of lanes, each of which ends up with half of them: the first half
/// where its `bit` is clear.
template <int count, class Real, int size>
__device__ __forceinline__ void reduce_scatter(Real (&values)[size], int bit) {
  const bool upper = (lane() & bit) != 0;
#pragma unroll
  for (int i = 0; i < count / 2; ++i) {
    const Real low = values[i];
    const Real high = values[i + count / 2];
    values[i] = (upper ? high : low) + __shfl_xor_sync(~0U, upper ? low : high, bit);
  }
}

/// The four lanes that share four rows each end up with the sum of one.
template <class Tile, class Real>
__device__ __forceinline__ void add_rows(const Tile& tile, const TilePlace& place,
                                         const Real* vector, double* sums) {
  Real weights[Tile::width];
  load_by_column<Tile, true>(place, vector, weights);
  Real partial[Tile::height] = {};
#pragma unroll
  for (int c = 0; c < Tile::width; ++c) {
    for (int r = 0; r < Tile::height; ++r)
      partial[r] = fma(tile.values[r][c], weights[c], partial[r]);
  }
  reduce_scatter<4>(partial, 2);
  reduce_scatter<2>(partial, 1);
  const int row = Tile::row(lane() % 4);
  if (row < place.height) atomicAdd(sums + place.top + row, double{partial[0]});
}

/// The eight lanes that share some columns each end up with the sums of an eighth of them.
template <class Tile, class Real>
__device__ __forceinline__ void add_columns(const Tile& tile, const TilePlace& place,
                                            const Real* vector, double* sums) {
  Real weights[Tile::height];
  load_by_row<Tile, true>(place, vector, weights);
  Real partial[Tile::width] = {};
#pragma unroll
  for (int r = 0; r < Tile::height; ++r) {
    for (int c = 0; c < Tile::width; ++c)
      partial[c] = fma(tile.values[r][c], weights[r], partial[c]);
  }
  reduce_scatter<Tile::width>(partial, 16);
  reduce_scatter<Tile::width / 2>(partial, 8);
  reduce_scatter<Tile::width / 4>(partial, 4);
  constexpr int left_over = Tile::width / 8;
  for (int i = 0; i < left_over; ++i) {
    const int column = Tile::column(lane() / 4 * left_over + i);
    if (column < place.width) atomicAdd(sums + place.left + column, double{partial[i]});
  }
}

template <class Mainloop, class Real>
__global__ void __launch_bounds__(tile_threads, 2)
    multiply_tiles(TileSchedule schedule, KernelProduct<Real> product,
                   KernelEvaluator<Real> kernel) {
  using Tile = typename Mainloop::Tile;
  const TileRow tiles = schedule.own<Tile>();
  if (tiles.empty()) return;
  const auto multiply = [&](const TilePlace& place, const Tile& tile, const auto&... /*mainloop*/) {
#pragma unroll 1
    for (int64_t c = 0; c < product.vectors.rows; ++c) {
      add_rows(tile, place, product.vectors.row(c), product.sums.row(c));
      if (place.mirrored) add_columns(tile, place, product.vectors.row(c), product.sums.row(c));
    }
  };
  tiles.prefetch_by_column(product.vectors.data);
  if constexpr (std::is_same_v<Mainloop, Kept<Real>>) {
    for (int offset = 0; offset < tiles.width; offset += tile_columns) {
      Tile tile;
      Mainloop::read(product.kept + tiles.unit * kept_per_unit, tiles.tile(offset), tile);
      multiply(tiles.tile(offset), tile);
    }
  } else {
    for_kernel_values<Mainloop>(product.pairs, kernel, tiles, multiply);
  }
}

}  // namespace

template <class Real>
void product_of_tiles(Device& device, const KernelProduct<Real>& product) {
  Gpu& gpu = gpu_of(device);
  const auto launch = [&]<class Mainloop>(std::type_identity<Mainloop>) {
    launch_tile_rows<Mainloop>(gpu, multiply_tiles<Mainloop, Real>, product.grid, product.units,
                               product.pairs.x.values.columns, product,
                               KernelEvaluator<Real>(product.pairs.method.kernel));
  };
  if (product.kept != nullptr) {
    launch(std::type_identity<Kept<Real>>{});
  } else {
    with_mainloop<false>(product.pairs.method, launch);
  }
  gpu.check_launch("multiplying by the kernel matrix");
}

template void product_of_tiles(Device&, const KernelProduct<float>&);
template void product_of_tiles(Device&, const KernelProduct<double>&);

}  // namespace sunder::cuda
