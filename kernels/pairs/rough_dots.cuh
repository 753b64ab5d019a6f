#pragma once

// Dot products of the points' high float16 halves alone: a third of the work of half_dots.cuh, and
// summed within the tensor cores, at the price of three decimal digits. They can rule pairs out.

#include "kernels/pairs/half_panels.cuh"

namespace sunder::cuda {

/// A thread's share of 128 x 128 pairs: two rows, and in each 8 columns a neighbouring two. A warp
/// has 16 whole rows.
struct RoughTile {
  static constexpr int rows = 128;
  static constexpr int groups = tile_columns / 8;

  static __device__ __forceinline__ int row(int r) {
    return threadIdx.x / 32 * 16 + 8 * r + lane() / 4;
  }
  static __device__ __forceinline__ int column(int group) { return 8 * group + lane() % 4 * 2; }
  __device__ __forceinline__ float at(int r, int group, int c) const {
    return values[4 * group + 2 * r + c];
  }

  float values[4 * groups];
};

/// Each step takes 16 features of the two sides of a panel, which are addresses in shared memory.
template <int steps>
__device__ __forceinline__ void add_rough_steps(unsigned panel, unsigned columns, RoughTile& tile) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  constexpr unsigned group = 8 * HalfPanel::point_bytes;
  // The shuffle shows the compiler that a warp's lanes agree.
  const unsigned rows = panel + __shfl_sync(~0U, threadIdx.x / 128, 0) * 8 * group;
  wgmma::begin(tile.values);
#pragma unroll
  for (int step = 0; step < steps; ++step)
    wgmma::multiply<true>({rows + 32 * step, group}, {columns + 32 * step, group}, tile.values);
  wgmma::finish(tile.values);
#else
  const int row = threadIdx.x / 32 * 16 + lane() % 16;
#pragma unroll
  for (int step = 0; step < steps; step += 2) {
    const uint4 first = load_fragments(panel + HalfPanel::offset(row, 2 * step + lane() / 16));
    const uint4 second = load_fragments(panel + HalfPanel::offset(row, 2 * step + 2 + lane() / 16));
#pragma unroll
    for (int group = 0; group < RoughTile::groups; ++group) {
      const uint4 b = load_fragments(
          columns + HalfPanel::offset(8 * group + lane() % 8, 2 * step + lane() / 8));
      float* own = tile.values + 4 * group;
      float4 sum = mma_halves(first, b.x, b.y, {own[0], own[1], own[2], own[3]});
      sum = mma_halves(second, b.z, b.w, sum);
      own[0] = sum.x, own[1] = sum.y, own[2] = sum.z, own[3] = sum.w;
    }
  }
#endif
}

/// Multiplies the tiles of a TileRow in turn.
class RoughDots {
 public:
  /// A bound on the error of 2 x·y, in units of |x|² + |y|². Each coordinate is off by 2^-11 of
  /// itself, and each term is truncated at 2^-23 of the sum. The rest is a margin for the few
  /// roundings in float of whoever uses it.
  static constexpr double error(int64_t features) {
    return 1.02 * 0x1p-10 + 1.1 * static_cast<double>(features) * 0x1p-23;
  }

  __device__ __forceinline__ RoughDots(const uint16_t* x, const uint16_t* y, int64_t features,
                                       const TileRow& tiles)
      : pairs_of_steps_(static_cast<int>(ceil_div(features, 32))), panels_(x, y, features, tiles) {}

  __device__ __forceinline__ void multiply_next(RoughTile& tile) {
    tile = {};
#pragma unroll 1
    for (int left = pairs_of_steps_; left > 1; left -= 2) add_panel<4>(tile);
    if (pairs_of_steps_ % 2 == 1) add_panel<2>(tile);
  }

 private:
  template <int steps>
  __device__ __forceinline__ void add_panel(RoughTile& tile) {
    const unsigned panel = panels_.next();
    add_rough_steps<steps>(panel, panel + HalfPanel::side_bytes, tile);
  }

  int pairs_of_steps_;
  HalfPanels<true> panels_;
};

}  // namespace sunder::cuda
