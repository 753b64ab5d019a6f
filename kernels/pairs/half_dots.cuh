#pragma once

// Dot products of nearly float accuracy from the float16 tensor cores. Each coordinate is the sum
// of a high and a low float16 ("halves"), and x·y = high·high + high·low + low·high; the fourth
// product is below 2^-22. A point is stored as 16 high halves, their 16 low ones, and so on.
//
// Three float16 products still run several times as fast as one in float.

#include <cuda_fp16.h>

#include "kernels/pairs/half_panels.cuh"

namespace sunder::cuda {

/// Called by a whole warp. Returns the squared norm of the point as it was stored, or NaN if a
/// coordinate was too large for float16, which ends at 65504. A stored coordinate is off by at most
/// 3 * 2^-24 of itself (1 from float, 2 from the low half's last bit), or 2^-25 if a half is
/// subnormal.
template <class Real>
__device__ double split_point(const Real* point, const Real* centre, double scale, int64_t features,
                              uint16_t* halves) {
  double norm = 0;
  for (int64_t f = lane(); f < halves_per_point(features) / 2; f += 32) {
    auto value = f < features ? static_cast<float>((double{point[f]} - centre[f]) * scale) : 0.0F;
    if (!(fabsf(value) < 65000)) {
      value = 0;
      norm = nan("");
    }
    const __half high = __float2half_rn(value);
    const __half low = __float2half_rn(value - __half2float(high));
    halves[f / 16 * 32 + f % 16] = __half_as_ushort(high);
    halves[f / 16 * 32 + f % 16 + 16] = __half_as_ushort(low);
    const double stored = __half2float(high) + __half2float(low);
    norm += stored * stored;
  }
  return warp_sum(norm);
}

/// Multiplies the tiles of a TileRow in turn.
class HalfDots {
 public:
  using Tile = HalfTile;

  static constexpr int64_t most_features = 1'000'000'000;  ///< a point's bytes fit in 32 bits

  static constexpr int shared_bytes(int major) { return HalfPanels<false>::shared_bytes(major); }

  __device__ __forceinline__ HalfDots(const uint16_t* x, const uint16_t* y, int64_t features,
                                      const TileRow& tiles)
      : steps_(static_cast<int>(ceil_div(features, 16))), panels_(x, y, features, tiles) {}

  /// With `commutes`, x·y and y·x round alike, at some cost.
  template <bool commutes>
  __device__ __forceinline__ void multiply_next(Tile& tile) {
    unsigned panel = panels_.next();
    add_half_step<commutes, true>(panel, 0, tile);
#pragma unroll 1
    for (int step = 1; step < steps_; step += 2) {
      add_half_step<commutes, false>(panel, 1, tile);
      if (step + 1 == steps_) break;
      panel = panels_.next();
      add_half_step<commutes, false>(panel, 0, tile);
    }
  }

  __device__ __forceinline__ void* spent_panel() const { return panels_.spent(); }

 private:
  int steps_;
  HalfPanels<false> panels_;
};

}  // namespace sunder::cuda
