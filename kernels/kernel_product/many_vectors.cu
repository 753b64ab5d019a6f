// K V for several vectors in float: an epilogue that multiplies a tile by 16 vectors at a time on
// the tensor cores. A tile's entries already lie as those take their left operand.
//
// Each factor is cut into three bfloat16, which have float's range and together all of its 24 bits.
// Six of their nine products are made; the others are below 2^-21 of the term.
//
// It is fast because it makes few atomic additions, which bound tiles.cu here: a row's sums wait
// for the end of the thread block, and a column's are first added up over its warps.
//
// Invariant: tensor cores truncate, so each 16 terms start from zero, the small products first, and
// join their total by a rounded addition. Weights past the last point are zero.

#include "kernels/kernel_product/kernel_product.hpp"
#include "kernels/pairs/mainloops.cuh"

namespace sunder::cuda {
namespace {

constexpr int parts = 3;
constexpr int group_size = 16;  ///< vectors that share a pass over a tile
constexpr int most_groups = 4;  ///< in a launch

/// Takes the leading bfloat16 off two floats, and returns those side by side.
__device__ __forceinline__ unsigned cut(float& a, float& b) {
  const unsigned both = __byte_perm(__float_as_uint(a), __float_as_uint(b), 0x7632);
  a -= __uint_as_float(both << 16);
  b -= __uint_as_float(both & 0xFFFF0000);
  return both;
}

constexpr int per_octet = parts * 32;

/// The vectors as right operands: for each group, 16 points and 8 vectors, the parts that each lane
/// holds.
struct Weights {
  uint2* fragments;
  int64_t slices;  ///< of 16 points

  __device__ __forceinline__ uint2* at(int64_t group, int64_t slice) const {
    return fragments + (group * slices + slice) * 2 * per_octet + lane();
  }
};

/// A warp for each slice, and a row of the grid for each 8 vectors.
__global__ void cut_weights(MatrixView<const float> vectors, Weights weights) {
  const int64_t slice = int64_t{blockIdx.x} * (tile_threads / 32) + threadIdx.x / 32;
  const int64_t vector = blockIdx.y * 8 + lane() / 4;
  float own[4];
  for (int i = 0; i < 4; ++i) {
    const int64_t point = 16 * slice + i / 2 * 8 + lane() % 4 * 2 + i % 2;
    own[i] = vector < vectors.rows && point < vectors.columns ? vectors(vector, point) : 0;
  }
  for (int part = 0; part < parts; ++part)
    weights.at(blockIdx.y / 2, slice)[blockIdx.y % 2 * per_octet + 32 * part] = {
        cut(own[0], own[1]), cut(own[2], own[3])};
}

#if __CUDA_ARCH__ >= 800
/// Brings the first group's weights for a tile's columns into L1.
__device__ __forceinline__ void prefetch(const Weights& weights, int64_t left) {
  constexpr int per_line = 128 / sizeof(uint2);
  constexpr int lines = tile_columns / 16 * 2 * per_octet / per_line;
  const uint2* line = weights.fragments + left / 16 * 2 * per_octet + threadIdx.x * per_line;
  if (threadIdx.x < lines && left < 16 * weights.slices)
    asm volatile("prefetch.global.L1 [%0];" ::"l"(__cvta_generic_to_global(line)));
}

/// 16 x 16 entries of a warp's tile, as a left operand.
struct Square {
  /// Adds its product with 8 vectors. A lane has rows lane / 4 and 8 more, for two vectors.
  __device__ __forceinline__ void add_product(const uint2* weights, float4& total) const {
    const uint2 right[parts] = {__ldg(weights), __ldg(weights + 32), __ldg(weights + 64)};
    float4 sum{};
#pragma unroll
    for (int order = parts - 1; order >= 0; --order) {
#pragma unroll
      for (int part = 0; part <= order; ++part) {
        const uint4 a = left[part];
        const uint2 b = right[order - part];
        asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
            "{%8,%9}, {%0,%1,%2,%3};"
            : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y));
      }
    }
    total = {total.x + sum.x, total.y + sum.y, total.z + sum.z, total.w + sum.w};
  }

  __device__ __forceinline__ void transpose() {
    const auto turned = [](unsigned eight_by_eight) {
      asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(eight_by_eight));
      return eight_by_eight;
    };
    for (uint4& a : left) a = {turned(a.x), turned(a.z), turned(a.y), turned(a.w)};
  }

  uint4 left[parts];
};

template <class Tile>
__device__ __forceinline__ Square square_of(const Tile& tile, int down, int across) {
  float own[2][4];
  for (int i = 0; i < 8; ++i) {
    own[i / 4][i % 4] = tile.values[2 * down + i / 4][4 * across + i % 4];
    // Or the compiler cuts the whole tile ahead of the loop over groups, and spills the parts.
    asm volatile("" : "+f"(own[i / 4][i % 4]));
  }
  Square square;
  for (uint4& a : square.left) {
    a = {cut(own[0][0], own[0][1]), cut(own[1][0], own[1][1]), cut(own[0][2], own[0][3]),
         cut(own[1][2], own[1][3])};
  }
  return square;
}

/// A tile's column sums in shared memory, for each row of warps and each vector of a group.
template <class Tile>
struct ColumnSums {
  static constexpr int size = Tile::warps_down * group_size * tile_columns;

  /// The swizzle spreads a warp's four pairs of vectors over the banks.
  __device__ __forceinline__ float& at(int warp, int vector, int column) const {
    return values[(warp * group_size + vector) * tile_columns + (column ^ vector % 8 / 2 * 8)];
  }
  __device__ __forceinline__ void store(int octet, int across, float4 sums) const {
    const int warp = Tile::warp_row() / 32;
    const int vector = 8 * octet + lane() % 4 * 2;
    const int column = Tile::warp_column() + 16 * across + lane() / 4;
    at(warp, vector, column) = sums.x, at(warp, vector + 1, column) = sums.y;
    at(warp, vector, column + 8) = sums.z, at(warp, vector + 1, column + 8) = sums.w;
  }
  /// Called by the whole thread block.
  __device__ __forceinline__ void add_to(const TilePlace& place, MatrixView<double> sums) const {
    __syncthreads();
    const int column = threadIdx.x % tile_columns;
    for (int vector = threadIdx.x / tile_columns; vector < sums.rows && column < place.width;
         vector += tile_threads / tile_columns) {
      float sum = 0;
      for (int warp = 0; warp < Tile::warps_down; ++warp) sum += at(warp, vector, column);
      atomicAdd(&sums(vector, place.left + column), double{sum});
    }
  }

  float* values;
};

/// Of a warp's two squares down, for a group's two octets of vectors.
struct RowSums {
  float4 values[2][2];
};

template <int octets, bool mirrored, class Tile>
__device__ __forceinline__ void multiply_group(const Tile& tile, const TilePlace& place,
                                               const Weights& weights, int group, RowSums& rows,
                                               ColumnSums<Tile> columns) {
  const uint2* of_columns = weights.at(group, (place.left + Tile::warp_column()) / 16);
  const uint2* of_rows = weights.at(group, (place.top + Tile::warp_row()) / 16);
#pragma unroll
  for (int across = 0; across < Tile::width / 4; ++across) {
    float4 down_columns[2] = {};
#pragma unroll
    for (int down = 0; down < 2; ++down) {
      Square square = square_of(tile, down, across);
      for (int octet = 0; octet < octets; ++octet)
        square.add_product(of_columns + (2 * across + octet) * per_octet, rows.values[down][octet]);
      if constexpr (mirrored) {
        square.transpose();
        for (int octet = 0; octet < octets; ++octet)
          square.add_product(of_rows + (2 * down + octet) * per_octet, down_columns[octet]);
      }
    }
    for (int octet = 0; mirrored && octet < octets; ++octet)
      columns.store(octet, across, down_columns[octet]);
  }
}

template <class Tile>
__device__ __forceinline__ void add_rows(const RowSums& rows, const TileRow& tiles,
                                         MatrixView<double> sums) {
  const auto add = [&](int vector, int row, float sum) {
    if (vector < sums.rows && row < tiles.height)
      atomicAdd(&sums(vector, tiles.top + row), double{sum});
  };
#pragma unroll
  for (int at = 0; at < 4; ++at) {
    const float4 own = rows.values[at / 2][at % 2];
    const int vector = at % 2 * 8 + lane() % 4 * 2;
    const int row = Tile::row(at / 2 * 2);
    add(vector, row, own.x), add(vector + 1, row, own.y);
    add(vector, row + 8, own.z), add(vector + 1, row + 8, own.w);
  }
}
#endif

template <class Mainloop, int octets>
__global__ void __launch_bounds__(tile_threads, 2)
    multiply_groups(TileSchedule schedule, Pairs<float> pairs, KernelEvaluator<float> kernel,
                    Weights weights, MatrixView<double> sums) {
#if __CUDA_ARCH__ >= 800
  using Tile = typename Mainloop::Tile;
  const TileRow tiles = schedule.own<Tile>();
  if (tiles.empty()) return;
  const int vectors = static_cast<int>(sums.rows);
  const auto sums_of = [&](int group) {
    return sums.row_block({group * group_size, min((group + 1) * group_size, vectors)});
  };
  prefetch(weights, tiles.left);
  RowSums rows[most_groups];
  for (int group = 0; group * group_size < vectors; ++group) rows[group] = {};
  for_kernel_values<Mainloop>(
      pairs, kernel, tiles, [&](const TilePlace& place, const Tile& tile, const Mainloop& loop) {
        ColumnSums<Tile> columns;
        if constexpr (std::is_base_of_v<HalfDots, Mainloop>) {
          static_assert(sizeof(float) * columns.size <= HalfPanel::bytes);
          columns.values = static_cast<float*>(loop.spent_panel());
        } else {
          __shared__ float room[ColumnSums<Tile>::size];
          columns.values = room;
        }
#pragma unroll 1
        for (int group = 0; group * group_size < vectors; ++group) {
          if (place.mirrored) __syncthreads();
          RowSums own = rows[group];
          place.mirrored ? multiply_group<octets, true>(tile, place, weights, group, own, columns)
                         : multiply_group<octets, false>(tile, place, weights, group, own, columns);
          rows[group] = own;
          if (place.mirrored) columns.add_to(place, sums_of(group));
        }
        prefetch(weights, place.left + tile_columns);
      });
  for (int group = 0; group * group_size < vectors; ++group)
    add_rows<Tile>(rows[group], tiles, sums_of(group));
#endif
}

}  // namespace

bool product_of_many_vectors(Device& device, const KernelProduct<float>& product) {
  constexpr int64_t least_vectors = 4;
  if (product.vectors.rows < least_vectors || product.kept != nullptr) return false;
  Gpu& gpu = gpu_of(device);
  // A new card may be running the code of an old one.
  cudaFuncAttributes compiled{};
  gpu.check(cudaFuncGetAttributes(&compiled, cut_weights), "loading a kernel");
  const int64_t at_once = std::min<int64_t>(product.vectors.rows, most_groups * group_size);
  const int64_t slices = round_up(product.grid.columns, tile_columns) / 16;
  const int64_t count = ceil_div(at_once, group_size) * slices * 2 * per_octet;
  if (compiled.ptxVersion < 80 || count * int64_t{sizeof(uint2)} > device.available(Memory::device))
    return false;
  const Buffer<uint2> fragments(device, count);
  const Weights weights{fragments.data(), slices};
  for (Interval rest{0, product.vectors.rows}; !rest.empty();) {
    const Interval some = rest.take(at_once);
    const dim3 blocks(slices / (tile_threads / 32), 2 * ceil_div(some.size(), group_size));
    cut_weights<<<blocks, tile_threads, 0, gpu.stream()>>>(
        product.vectors.row_block(some).column_block({0, product.grid.columns}), weights);
    with_mainloop<false>(product.pairs.method, [&]<class Mainloop>(std::type_identity<Mainloop>) {
      launch_tile_rows<Mainloop>(
          gpu, some.size() > 8 ? multiply_groups<Mainloop, 2> : multiply_groups<Mainloop, 1>,
          product.grid, product.units, product.pairs.x.values.columns, product.pairs,
          KernelEvaluator<float>(product.pairs.method.kernel), weights,
          product.sums.row_block(some));
    });
  }
  gpu.check_launch("multiplying by the kernel matrix");
  return true;
}

}  // namespace sunder::cuda
