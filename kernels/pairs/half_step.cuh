#pragma once

// One step of a tile's dot products: 16 features, from a panel of points in shared memory.
//
// Invariant: tensor cores truncate their sums, which would bias a running total, so each step
// starts from zero and joins the total by an ordinary rounded addition. The two small products come
// first, so that only one truncation is at the size of the large one. PairMethod's error bound
// counts on both.

#include "kernels/pairs/tile.cuh"
#include "kernels/pairs/wgmma.cuh"

namespace sunder::cuda {

/// 128 x 128 pairs. A thread's 64 sums take half of the 128 registers that it may have if two
/// thread blocks are to share a processor.
using HalfTile = Tile<float, 16>;

/// 32 features of a tile's rows, and then of its columns. A point takes 128 bytes: high halves, low
/// halves, high, low. Its 16-byte chunks are swizzled by its number, so that the same chunk of
/// eight points lies in eight different groups of banks.
struct HalfPanel {
  static constexpr int point_bytes = 128;
  static constexpr int side_bytes = tile_columns * point_bytes;
  static constexpr int bytes = 2 * side_bytes;

  static __device__ __forceinline__ unsigned offset(int point, int chunk) {
    return point * point_bytes + (chunk ^ point % 8) * 16;
  }
};

/// Across a warp, (16 x 16) times (16 x 8) plus c. Compute 7.5 takes 8 features at a time.
__device__ __forceinline__ float4 mma_halves(const uint4& a, unsigned b0, unsigned b1, float4 c) {
#if __CUDA_ARCH__ >= 800
  float4 d;
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
      "{%8,%9}, {%10,%11,%12,%13};"
      : "=f"(d.x), "=f"(d.y), "=f"(d.z), "=f"(d.w)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1), "f"(c.x), "f"(c.y), "f"(c.z),
        "f"(c.w));
  return d;
#else
  const auto half = [&c](unsigned a0, unsigned a1, unsigned b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+f"(c.x), "+f"(c.y), "+f"(c.z), "+f"(c.w)
        : "r"(a0), "r"(a1), "r"(b));
  };
  half(a.x, a.y, b0);
  half(a.z, a.w, b1);
  return c;
#endif
}

/// Four 8 x 8 matrices, in the layout that mma_halves takes. Each lane names one of their 32 rows.
__device__ __forceinline__ uint4 load_fragments(unsigned from) {
  uint4 f;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(f.x), "=r"(f.y), "=r"(f.z), "=r"(f.w)
               : "r"(from)
               : "memory");
  return f;
}

/// With few features, clearing a tile and adding to that would be a tenth of its instructions.
template <bool is_first>
__device__ __forceinline__ void join(float& total, float step) {
  total = is_first ? step : total + step;
}

/// A warp loads its 32 rows once, and passes its columns by them eight at a time.
template <bool commutes, bool is_first>
__device__ __forceinline__ void add_step_by_warps(unsigned panel, int step, HalfTile& tile) {
  uint4 highs[2];
  uint4 lows[2];
#pragma unroll
  for (int m = 0; m < 2; ++m) {
    const int row = HalfTile::warp_row() + lane() % 16;
    const unsigned rows = panel + m * 16 * HalfPanel::point_bytes;
    highs[m] = load_fragments(rows + HalfPanel::offset(row, 4 * step + lane() / 16));
    lows[m] = load_fragments(rows + HalfPanel::offset(row, 4 * step + 2 + lane() / 16));
  }
  const unsigned columns =
      panel + HalfPanel::side_bytes +
      HalfPanel::offset(HalfTile::warp_column() + lane() % 8, 4 * step + lane() / 8);
#pragma unroll
  for (int n = 0; n < HalfTile::width / 2; ++n) {
    // High halves are in x and y, low ones in z and w.
    const uint4 b = load_fragments(columns + n * 8 * HalfPanel::point_bytes);
#pragma unroll
    for (int m = 0; m < 2; ++m) {
      float4 sum = mma_halves(lows[m], b.x, b.y, {});
      if constexpr (commutes) {
        const float4 other = mma_halves(highs[m], b.z, b.w, {});
        sum = {sum.x + other.x, sum.y + other.y, sum.z + other.z, sum.w + other.w};
      } else {
        sum = mma_halves(highs[m], b.z, b.w, sum);
      }
      sum = mma_halves(highs[m], b.x, b.y, sum);
      join<is_first>(tile.values[2 * m][2 * n], sum.x);
      join<is_first>(tile.values[2 * m][2 * n + 1], sum.y);
      join<is_first>(tile.values[2 * m + 1][2 * n], sum.z);
      join<is_first>(tile.values[2 * m + 1][2 * n + 1], sum.w);
    }
  }
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
/// Hopper multiplies straight from shared memory, four warps at a time, and other warps run
/// meanwhile. The 64 rows of a product are every other group of 8, which gives each warp its own.
template <bool commutes, bool is_first>
__device__ __forceinline__ void add_step_by_warp_groups(unsigned panel, int step, HalfTile& tile) {
  constexpr int width = commutes ? 8 : 16;  // as many sums as there are registers for
  constexpr unsigned group = 8 * HalfPanel::point_bytes;
  // The shuffle shows the compiler that a warp's lanes agree.
  const unsigned first_column = __shfl_sync(~0U, HalfTile::warp_column(), 0);
#pragma unroll
  for (int part = 0; part < 2 * HalfTile::width / width; ++part) {
    const int r = part % 2;
    const int c = part / 2 * width;
    const unsigned rows = panel + r * group + 64 * step;
    const unsigned columns =
        panel + HalfPanel::side_bytes + (first_column + 4 * c) * HalfPanel::point_bytes + 64 * step;
    const wgmma::Matrix x_high(rows, 2 * group);
    const wgmma::Matrix x_low(rows + 32, 2 * group);
    const wgmma::Matrix y_high(columns, group);
    const wgmma::Matrix y_low(columns + 32, group);
    float sums[2 * width];
    wgmma::begin();
    wgmma::multiply<false>(x_low, y_high, sums);
    if constexpr (commutes) {
      float others[2 * width];
      wgmma::multiply<false>(x_high, y_low, others);
      wgmma::finish(sums, others);
      for (int i = 0; i < 2 * width; ++i) sums[i] += others[i];
      wgmma::begin(sums);
    } else {
      wgmma::multiply<true>(x_high, y_low, sums);
    }
    wgmma::multiply<true>(x_high, y_high, sums);
    wgmma::finish(sums);
#pragma unroll
    for (int i = 0; i < 2 * width; ++i)
      join<is_first>(tile.values[r + i / 2 % 2 * 2][c + i / 4 * 2 + i % 2], sums[i]);
  }
}
#endif

/// `panel` is an address in shared memory, and `step` is 0 or 1. With `commutes`, x·y and y·x round
/// alike: the two small products are made apart and added, at some cost.
template <bool commutes, bool is_first>
__device__ __forceinline__ void add_half_step(unsigned panel, int step, HalfTile& tile) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  add_step_by_warp_groups<commutes, is_first>(panel, step, tile);
#else
  add_step_by_warps<commutes, is_first>(panel, step, tile);
#endif
}

/// Call after writing to a panel, and before the barrier that hands it to add_half_step.
__device__ __forceinline__ void publish_panel() {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

}  // namespace sunder::cuda
