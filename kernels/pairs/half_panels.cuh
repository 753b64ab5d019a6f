#pragma once

// The pipeline that feeds the float16 tensor cores: while one panel of a tile's points is
// multiplied, the next ones are on their way to shared memory, across the ends of tiles.
//
// Invariant: between calls, `depth` - 1 panels are under way, the oldest in `stage_`.

#include "kernels/pairs/async_copy.cuh"
#include "kernels/pairs/half_step.cuh"
#include "kernels/pairs/pairs.hpp"
#include "kernels/pairs/schedule.cuh"

namespace sunder::cuda {

/// A panel has both halves of 32 features, or with `highs_only` the high ones of 64.
template <bool highs_only>
class HalfPanels {
 public:
  static constexpr int shared_bytes(int major) { return stages(major) * HalfPanel::bytes; }

  __device__ __forceinline__ HalfPanels(const uint16_t* x, const uint16_t* y, int64_t features,
                                        const TileRow& tiles)
      : pitch_(2 * halves_per_point(features)),
        x_(reinterpret_cast<const char*>(x) + tiles.top * pitch_),
        y_(reinterpret_cast<const char*>(y) + tiles.left * pitch_),
        height_(tiles.height),
        width_(tiles.width) {
    for (int stage = 0; stage < depth - 1; ++stage) fetch(stage);
  }

  /// Called by the whole thread block, once it is done with the panel before. Returns an address in
  /// shared memory.
  __device__ __forceinline__ unsigned next() {
    await_copies<depth - 2>();
    publish_panel();
    __syncthreads();
    fetch(stage_ == 0 ? depth - 1 : stage_ - 1);
    const unsigned panel = address_of(stage_);
    stage_ = stage_ == depth - 1 ? 0 : stage_ + 1;
    return panel;
  }

  /// The last panel's memory, which is free from the next barrier until the next call.
  __device__ __forceinline__ void* spent() const {
    return __cvta_shared_to_generic(address_of(stage_ == 0 ? depth - 1 : stage_ - 1));
  }

  /// Where the panels end, and other uses of dynamic shared memory may start.
  static __device__ __forceinline__ void* end() {
    return __cvta_shared_to_generic(address_of(depth));
  }

 private:
  /// Panels of 32 KB. Three let two thread blocks share an A100's or H100's processor. Compute 7.5
  /// has 64 KB, and no asynchronous copy.
  static constexpr int stages(int major) { return major >= 8 ? 3 : 2; }
#if __CUDA_ARCH__ >= 800
  static constexpr int depth = 3;
#else
  static constexpr int depth = 2;
#endif

  static __device__ __forceinline__ unsigned address_of(int stage) {
    return dynamic_shared_start() + stage * HalfPanel::bytes;
  }

  /// Starts to copy the next panel of the points. Eight threads take a point's 128 bytes.
  __device__ __forceinline__ void fetch(int stage) {
    const int own_row = threadIdx.x / 8;
    const int chunk = threadIdx.x % 8;
    // The last panel of high halves may be half empty.
    const unsigned offset = highs_only
                                ? min(fetched_ + chunk / 2 * 64 + chunk % 2 * 16, pitch_ - 16)
                                : fetched_ + chunk * 16;
    const auto copy_points = [&](unsigned to, const char* from, int count) {
      to += HalfPanel::offset(own_row, chunk);
#pragma unroll
      for (int row = 0; row < tile_columns; row += tile_threads / 8) {
        const unsigned point = min(row + own_row, count - 1);
        copy_chunk(to + row * HalfPanel::point_bytes, from + offset + size_t{point} * pitch_);
      }
    };
    if (width_ > 0) {
      copy_points(address_of(stage), x_, height_);
      copy_points(address_of(stage) + HalfPanel::side_bytes, y_, width_);
    }
    commit_copies();
    fetched_ += (highs_only ? 2 : 1) * HalfPanel::point_bytes;
    if (fetched_ < pitch_) return;
    fetched_ = 0;
    y_ += size_t{tile_columns} * pitch_;
    width_ -= tile_columns;
  }

  unsigned pitch_;  ///< bytes of a point
  const char* x_;
  const char* y_;  ///< the tile that is being fetched
  int height_;
  int width_;             ///< from y_ on
  unsigned fetched_ = 0;  ///< bytes of each of that tile's points
  int stage_ = 0;         ///< the next to multiply
};

}  // namespace sunder::cuda
