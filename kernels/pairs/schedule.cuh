#pragma once

// Which tiles each thread block computes. A block of a PairGrid is cut into rows of tiles, and a
// thread block walks along one, so that it loads the next tile's points while it works on the last.
//
// Invariant: each pair is in one tile, or in the mirror image of one. On the diagonal of a
// symmetric grid, tiles to the left are skipped, and those to the right are mirrored.

#include "device/cuda_device.hpp"
#include "kernels/pairs/grid.hpp"
#include "kernels/pairs/tile.cuh"

namespace sunder::cuda {

/// The tiles that one thread block takes in turn, side by side.
struct TileRow {
  int64_t unit = 0;  ///< counted from the launch's first
  int64_t top = 0;
  int64_t left = 0;
  int height = 0;
  int width = 0;
  int mirrored_from = 0;  ///< the first column, from `left`, whose tile is also its mirror image

  __device__ bool empty() const { return height <= 0 || width <= 0; }
  /// The tile that starts `offset` columns in.
  __device__ TilePlace tile(int offset) const {
    return {top, left + offset, height, min(width - offset, tile_columns), offset >= mirrored_from};
  }
  /// Brings an array with an entry for each column into L1, for use after the products.
  template <class Real>
  __device__ __forceinline__ void prefetch_by_column(const Real* array) const {
    constexpr int each = PairGrid::side / tile_threads;
    const Real* entry = array + left + min(static_cast<int>(threadIdx.x) * each, width - 1);
    asm volatile("prefetch.global.L1 [%0];" ::"l"(__cvta_generic_to_global(entry)));
  }
};

/// Some units of a grid, cut into rows of tiles.
struct TileSchedule {
  PairGrid grid;
  Interval units;
  int across_log2 = 0;  ///< of the TileRows side by side in a unit

  /// This thread block's. Its number is, from the slowest digit: unit, row, place in the row.
  template <class Tile>
  __device__ __forceinline__ TileRow own() const {
    constexpr int down = PairGrid::side / Tile::rows;
    const int64_t unit = (blockIdx.x >> across_log2) / down;
    const PairGrid::Block block = grid.block(units.begin + unit);
    const int top = (blockIdx.x >> across_log2) % down * Tile::rows;
    const int width = PairGrid::side >> across_log2;
    int left = blockIdx.x * width % PairGrid::side;
    const int right = min(static_cast<int>(block.columns.size()), left + width);
    int mirrored_from = block.mirrored ? 0 : PairGrid::side;
    if (grid.symmetric && !block.mirrored) {
      const int diagonal = top / tile_columns * tile_columns;
      left = max(left, diagonal);
      mirrored_from = diagonal + tile_columns - left;
    }
    return {unit,
            block.rows.begin + top,
            block.columns.begin + left,
            min(static_cast<int>(block.rows.size()) - top, Tile::rows),
            right - left,
            mirrored_from};
  }
};

/// Launches `kernel` on some units of `grid`, for points of so many `features`.
template <class Mainloop, class... Parameters>
void launch_tile_rows(Gpu& gpu, void (*kernel)(TileSchedule, Parameters...), const PairGrid& grid,
                      Interval units, int64_t features,
                      const std::type_identity_t<Parameters>&... arguments) {
  const int shared = Mainloop::shared_bytes(gpu.properties().major);
  if (shared > 0) {
    gpu.check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared),
              "asking for shared memory");
  }
  // Long rows of tiles spread the cost of starting a block. Short ones keep a small launch even,
  // and let the blocks that run together share wide points in L2.
  constexpr int64_t most_tile_features = 1024;
  constexpr bool gains_from_length = requires { typename Mainloop::GainsFromLength; };
  const int64_t fewest_blocks =
      int64_t{gains_from_length ? 4 : 64} * gpu.properties().multiProcessorCount;
  TileSchedule schedule{grid, units};
  int64_t blocks = units.size() * (PairGrid::side / Mainloop::Tile::rows);
  for (int64_t length = PairGrid::side / tile_columns;
       length > 1 && (length * features > most_tile_features || blocks < fewest_blocks);
       length /= 2, blocks *= 2) {
    ++schedule.across_log2;
  }
  kernel<<<blocks, tile_threads, shared, gpu.stream()>>>(schedule, arguments...);
}

}  // namespace sunder::cuda
