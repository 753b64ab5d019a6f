#pragma once

// The three ways to fill a Tile with the metrics of its pairs. As in a matrix product, a mainloop
// runs over the features and leaves its sums in registers, and an epilogue uses them there: it
// stores the kernel values, or multiplies them by vectors. Each epilogue is written once, over all
// mainloops.
//
// Invariant: every entry adds its features in the same order, wherever in a tile it lies.
//
// They are fast as a matrix product is: a coordinate is read from global memory once per tile, and
// from shared memory once for a thread's whole row or column of entries.

#include "kernels/kernel_function.cuh"
#include "kernels/mma_float64.cuh"
#include "kernels/pairs/expansion.cuh"
#include "kernels/pairs/half_dots.cuh"

namespace sunder::cuda {

/// Some features of a tile's points, in shared memory.
template <class Tile>
struct Panel {
  using Real = typename Tile::Real;
  static constexpr int depth = 128 / sizeof(Real);  ///< a cache line of each point

  /// Loads the features from `first` on, less `centre` if there is one, and returns their number.
  __device__ __forceinline__ int load(const Pairs<Real>& pairs, const TilePlace& place,
                                      int64_t first, const Real* centre) {
    const int count = static_cast<int>(min(int64_t{depth}, pairs.x.values.columns - first));
    const int f = threadIdx.x % depth;
    const bool inside = f < count;
    const Real origin = inside && centre != nullptr ? centre[first + f] : 0;
    constexpr int at_once = tile_threads / depth;
    __syncthreads();
#pragma unroll 4
    for (int i = threadIdx.x / depth; i < Tile::rows; i += at_once) {
      x[i][f] = inside ? pairs.x.values(place.row(i), first + f) - origin : 0;
    }
#pragma unroll 8
    for (int j = threadIdx.x / depth; j < tile_columns; j += at_once) {
      y[j][f] = inside ? pairs.y.values(place.column(j), first + f) - origin : 0;
    }
    __syncthreads();
    return count;
  }

  // The padding puts neighbouring points in different banks.
  Real x[Tile::rows][depth + 4];
  Real y[tile_columns][depth + 4];
};

/// Exact differences, on 64 x 128 pairs. In float, a panel is summed apart, so that rounding errors
/// do not pile up (see float_suffices). That, or double, makes 32 entries take 64 registers.
template <class Real, Metric of>
struct Differences {
  using Tile = cuda::Tile<Real, 8>;
  static constexpr Metric metric = of;
  static constexpr int shared_bytes(int /*major*/) { return 0; }

  __device__ Differences(const Pairs<Real>& /*pairs*/, const TileRow& /*tiles*/) {}

  static __device__ __forceinline__ void fill(const Pairs<Real>& pairs, const TilePlace& place,
                                              Tile& tile) {
    __shared__ Panel<Tile> panel;
    tile = {};
    for (int64_t first = 0; first < pairs.x.values.columns; first += panel.depth) {
      const int count = panel.load(pairs, place, first, nullptr);
      Tile apart = {};
      Tile& sums = sizeof(Real) == 4 ? apart : tile;
#pragma unroll 2
      for (int f = 0; f < count; ++f) {
        for (int r = 0; r < Tile::height; ++r) {
          for (int c = 0; c < Tile::width; ++c) {
            sums.values[r][c] = add_feature<metric>(sums.values[r][c], panel.x[Tile::row(r)][f],
                                                    panel.y[Tile::column(c)][f]);
          }
        }
      }
      if constexpr (sizeof(Real) == 4) {
        for (int r = 0; r < Tile::height; ++r) {
          for (int c = 0; c < Tile::width; ++c) tile.values[r][c] += apart.values[r][c];
        }
      }
    }
  }
};

/// Dot products, or squared distances from them, on the float64 tensor cores; 64 x 128 pairs.
template <Metric of>
struct DoubleProducts {
  using Tile = cuda::Tile<double, 8>;
  static constexpr Metric metric = of;
  static constexpr int shared_bytes(int /*major*/) { return 0; }

  __device__ DoubleProducts(const Pairs<double>& /*pairs*/, const TileRow& /*tiles*/) {}

  static __device__ __forceinline__ void fill(const Pairs<double>& pairs, const TilePlace& place,
                                              Tile& tile) {
    __shared__ Panel<Tile> panel;
    double sums[Tile::height][4][2] = {};
    for (int64_t first = 0; first < pairs.x.values.columns; first += panel.depth) {
      const int count =
          panel.load(pairs, place, first, metric == Metric::dot ? nullptr : pairs.method.centre);
#pragma unroll 1
      for (int step = 0; step < count; step += 4) {
        const int f = step + lane() % 4;
#pragma unroll
        for (int r = 0; r < Tile::height; r += 2) {
#pragma unroll
          for (int n = 0; n < 4; ++n) {
            mma_float64(sums[r][n], sums[r + 1][n], panel.x[Tile::row(r)][f],
                        panel.x[Tile::row(r + 1)][f],
                        panel.y[Tile::warp_column() + 8 * n + lane() / 4][f]);
          }
        }
      }
    }
    for (int r = 0; r < Tile::height; ++r) {
      for (int c = 0; c < Tile::width; ++c) tile.values[r][c] = sums[r][c / 2][c % 2];
    }
    if constexpr (metric != Metric::dot) expand(pairs, place, -2.0, tile);
  }
};

/// Squared distances in float, on the float16 tensor cores.
template <bool commutes>
struct HalfProducts : HalfDots {
  static constexpr Metric metric = Metric::squared_distance;

  __device__ __forceinline__ HalfProducts(const Pairs<float>& pairs, const TileRow& tiles)
      : HalfDots(pairs.x.halves, pairs.y.halves, pairs.x.values.columns, tiles) {
    tiles.prefetch_by_column(pairs.y.norms);
    tiles.prefetch_by_column(pairs.y.cutoffs);
  }

  __device__ __forceinline__ void fill(const Pairs<float>& pairs, const TilePlace& place,
                                       Tile& tile) {
    multiply_next<commutes>(tile);
    const auto scale = static_cast<float>(pairs.method.scale);
    expand(pairs, place, -2 / (scale * scale), tile);
  }
};

/// Calls the epilogue `use(place, tile, mainloop)` with the kernel's values for each of the tiles.
template <class Mainloop, class Real, class Use>
__device__ __forceinline__ void for_kernel_values(const Pairs<Real>& pairs,
                                                  const KernelEvaluator<Real>& kernel,
                                                  const TileRow& tiles, Use use) {
  Mainloop mainloop(pairs, tiles);
#pragma unroll 1
  for (int offset = 0; offset < tiles.width; offset += tile_columns) {
    typename Mainloop::Tile tile;
    mainloop.fill(pairs, tiles.tile(offset), tile);
#pragma unroll
    for (auto& row : tile.values) kernel.template apply<Mainloop::metric>(row);
    use(tiles.tile(offset), tile, mainloop);
  }
}

/// Calls `function` with the mainloop for `method`. With `commutes`, swapping two points never
/// changes their value.
template <bool commutes, class Real, class Function>
void with_mainloop(const PairMethod<Real>& method, Function&& function) {
  with_metric<Real>(method.kernel, [&](auto constant) {
    constexpr Metric metric = decltype(constant)::value;
    if constexpr (metric == Metric::dot) {
      function(std::type_identity<DoubleProducts<metric>>{});
    } else if (metric == Metric::manhattan || !method.expands) {
      function(std::type_identity<Differences<Real, metric>>{});
    } else if constexpr (sizeof(Real) == 4) {
      function(std::type_identity<HalfProducts<commutes>>{});
    } else {
      function(std::type_identity<DoubleProducts<Metric::squared_distance>>{});
    }
  });
}

}  // namespace sunder::cuda
