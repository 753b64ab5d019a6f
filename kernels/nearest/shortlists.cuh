#pragma once

// For each row of x, the points of y that rough dot products cannot rule out.
//
// Leave out the row's own norm, which is the same for all its pairs. Then a pair's squared distance
// lies between `lower` - e and `upper` + e, where e is the row's error, and the two are the
// column's norm, less or plus its error, less twice the rough product.
//
// Invariant: a row's limit is at least 2 e above the k-th least `upper` so far, and its list has
// every point so far whose `lower` is within that limit.

#include "kernels/pairs/rough_dots.cuh"

namespace sunder::cuda {

struct alignas(8) Candidate {
  int position;
  float lower;
};

struct Shortlists {
  int64_t rows;
  int wanted;  ///< k, and one more if a row may find itself
  int capacity;
  Candidate* lists;
  int* counts;
  float* limits;
  float* errors;
  /// For each point of y, and then NaN for a tile's width.
  float* lower_norms;
  float* upper_norms;
  int* overflowed;

  __device__ Candidate* list(int64_t row) const { return lists + row * capacity; }
  __device__ void admit(int64_t row, Candidate found) const {
    const int slot = atomicAdd(counts + row, 1);
    if (slot < capacity) list(row)[slot] = found;
    if (slot == capacity) *overflowed = 1;
  }
  /// A point that is out of float16's range has the norms -inf and inf.
  __device__ float upper(Candidate one) const {
    return fminf(one.lower + (upper_norms[one.position] - lower_norms[one.position]), HUGE_VALF);
  }
};

/// Candidates wait in shared memory for the end of their thread block. A warp that waited for a
/// slot in global memory would hold up the products of all the others.
struct CandidateQueue {
  struct Entry {
    Candidate candidate;
    int row;
  };
  /// What is left beside the panels. Compute 7.5 has nothing left, and 8.6 and 12.0 have 3 KB.
  static constexpr int bytes(int major) {
    return major == 9 || major == 10 ? 12 << 10 : major >= 8 ? 2 << 10 : 0;
  }

  __device__ explicit CandidateQueue(int queue_bytes)
      : count(static_cast<int*>(HalfPanels<true>::end())),
        entries(static_cast<Entry*>(HalfPanels<true>::end()) + 1),
        room(queue_bytes / static_cast<int>(sizeof(Entry)) - 1) {
    if (room > 0 && threadIdx.x == 0) *count = 0;
  }

  __device__ __forceinline__ void push(const Shortlists& lists, int row, Candidate found) const {
    const int slot = room > 0 ? atomicAdd(count, 1) : 0;
    if (slot < room) {
      entries[slot] = {found, row};
    } else {
      lists.admit(row, found);
    }
  }
  __device__ void flush(const Shortlists& lists) const {
    if (room <= 0) return;
    __syncthreads();
    for (int at = threadIdx.x; at < min(*count, room); at += tile_threads)
      lists.admit(entries[at].row, entries[at].candidate);
  }

  int* count;
  Entry* entries;
  int room;
};

/// What launch_tile_rows asks of a mainloop.
struct ListingLoop {
  using Tile = RoughTile;
  static constexpr int shared_bytes(int major) {
    return HalfPanels<true>::shared_bytes(major) + CandidateQueue::bytes(major);
  }
};

/// Limits tighten along a row of tiles, so a long one lists fewer points.
struct TighteningLoop : ListingLoop {
  using GainsFromLength = void;
};

struct ListingRound {
  const uint16_t* x;
  const uint16_t* y;
  int64_t features;
  int64_t first_column;  ///< even
  int queue_bytes;
};

/// The least `upper` of each of a thread's two rows, over the whole tile.
__device__ __forceinline__ float2 least_uppers(const RoughTile& dots, const float* upper_norms) {
  float least[2] = {HUGE_VALF, HUGE_VALF};
#pragma unroll
  for (int group = 0; group < RoughTile::groups; ++group) {
    const float2 norms =
        __ldg(reinterpret_cast<const float2*>(upper_norms + RoughTile::column(group)));
    for (int r = 0; r < 2; ++r) {
      least[r] = fminf(least[r], fminf(fmaf(-2, dots.at(r, group, 0), norms.x),
                                       fmaf(-2, dots.at(r, group, 1), norms.y)));
    }
  }
  for (float& value : least) {
    value = fminf(value, __shfl_xor_sync(~0U, value, 1));
    value = fminf(value, __shfl_xor_sync(~0U, value, 2));
  }
  return {least[0], least[1]};
}

/// Where one point is wanted, each tile can `tighten` the limits for itself and those after it. The
/// round must then end with a whole tile, or with y.
template <bool tightens>
__global__ void __launch_bounds__(tile_threads, 2)
    list_candidates(TileSchedule schedule, Shortlists lists, ListingRound round) {
  TileRow tiles = schedule.own<RoughTile>();
  if (tiles.empty() || __syncthreads_or(*lists.overflowed)) return;
  tiles.left += round.first_column;
  tiles.prefetch_by_column(lists.lower_norms);
  const CandidateQueue queue(round.queue_bytes);
  RoughDots mainloop(round.x, round.y, round.features, tiles);
  const int top = static_cast<int>(tiles.top) + RoughTile::row(0);
  float limits[2];
  float errors[2];
  for (int r = 0; r < 2; ++r) {
    const bool exists = RoughTile::row(r) < tiles.height;
    limits[r] = exists ? lists.limits[top + 8 * r] : nanf("");
    errors[r] = exists && tightens ? lists.errors[top + 8 * r] : nanf("");
  }
  const int end = static_cast<int>(tiles.left) + tiles.width;
#pragma unroll 1
  for (int left = static_cast<int>(tiles.left); left < end; left += tile_columns) {
    RoughTile dots;
    mainloop.multiply_next(dots);
    if constexpr (tightens) {
      const float2 least = least_uppers(dots, lists.upper_norms + left);
      limits[0] = fminf(limits[0], least.x + 2 * errors[0]);
      limits[1] = fminf(limits[1], least.y + 2 * errors[1]);
    }
#pragma unroll
    for (int group = 0; group < RoughTile::groups; ++group) {
      const int column = left + RoughTile::column(group);
      const float2 norms = __ldg(reinterpret_cast<const float2*>(lists.lower_norms + column));
      const float a = fmaf(-2, dots.at(0, group, 0), norms.x);
      const float b = fmaf(-2, dots.at(0, group, 1), norms.y);
      const float c = fmaf(-2, dots.at(1, group, 0), norms.x);
      const float d = fmaf(-2, dots.at(1, group, 1), norms.y);
      if (!(fminf(a, b) <= limits[0] || fminf(c, d) <= limits[1])) continue;
#pragma unroll 1
      for (int at = 0; at < 4; ++at) {
        const float lower = at == 0 ? a : at == 1 ? b : at == 2 ? c : d;
        if (lower <= (at < 2 ? limits[0] : limits[1]) && column + at % 2 < end)
          queue.push(lists, top + at / 2 * 8, {column + at % 2, lower});
      }
    }
    __syncwarp();
  }
  queue.flush(lists);
}

}  // namespace sunder::cuda
