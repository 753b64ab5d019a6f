// The nearest centre of each row, from one float16 product wherever that leaves no doubt. The other
// rows, often a tenth, go to the exact search.
//
// Points are centred and scaled. Without the row's own norm, its squared distance to a centre c is
// |c|² - 2 x·c, and the computed value is within a |c| + 2^-17 |c|² + b of that. Here a is the
// row's `slope` and b its `offset`, both derived in RowError.
//
// Invariant: a row is decided only if the upper bound of one centre is below the lower bounds of
// all others.
//
// It is fast because a thread block rounds its rows once, straight into shared memory, and keeps
// them there while all centres pass; and because a thread keeps its two least values without a
// branch, with each one's column in its lowest bits.

#include <cuda_fp16.h>

#include "kernels/clusters/rough_labels.hpp"
#include "kernels/pairs/rough_dots.cuh"

namespace sunder::cuda {
namespace {

constexpr int panel_features = 64;
constexpr int stages = 3;
constexpr int threads = 256;
/// Writing 5 bits of a column over a value's own moves it by 2^-18 of itself. Twice that covers
/// the roundings in float too.
constexpr float tagging_error = 0x1p-17F;
constexpr unsigned tag_mask = 2 * RoughTile::groups - 1;

constexpr int panels_of(int64_t features) {
  return static_cast<int>(ceil_div(features, panel_features));
}
constexpr int shared_bytes(int64_t features) {
  return (panels_of(features) + stages) * HalfPanel::side_bytes;
}

template <class Real>
struct Rounding {
  MatrixView<const Real> points;
  const Real* origin;
  Real scale;

  /// A lane's two features of a point's panel. NaN beyond float16's range.
  __device__ __forceinline__ float2 pair(int64_t point, int panel) const {
    const auto at = [&](int f) {
      const float value = f < points.columns ? (points(point, f) - origin[f]) * scale : 0;
      return fabsf(value) < 65000 ? value : nanf("");
    };
    return {at(panel * panel_features + 2 * lane()), at(panel * panel_features + 2 * lane() + 1)};
  }
};

__device__ __forceinline__ void store_pair(char* panel, int point, float2 pair) {
  *reinterpret_cast<__half2*>(panel + HalfPanel::offset(point, lane() / 4) + lane() % 4 * 4) =
      __float22half2_rn(pair);
}

struct Centres {
  char* halves;   ///< for each tile of centres, its panels as they lie in shared memory
  float2* sizes;  ///< the lower bound of |c|², and |c|
  int tiles;
};

/// A warp for each place in a tile. Those past the last centre are far from any row.
template <class Real>
__global__ void round_centres(Rounding<Real> from, Centres to) {
  const int centre = (blockIdx.x * threads + threadIdx.x) / 32;
  const int panels = panels_of(from.points.columns);
  const bool exists = centre < from.points.rows;
  double norm = 0;
  for (int panel = 0; panel < panels; ++panel) {
    const float2 pair = exists ? from.pair(centre, panel) : float2{};
    store_pair(
        to.halves + (int64_t{centre} / tile_columns * panels + panel) * HalfPanel::side_bytes,
        centre % tile_columns, isnan(pair.x + pair.y) ? float2{} : pair);
    norm += double{pair.x} * pair.x + double{pair.y} * pair.y;
  }
  norm = warp_sum(norm);
  to.sizes[centre] = {exists ? static_cast<float>(norm * (1 - tagging_error)) : 1e30F,
                      static_cast<float>(sqrt(norm))};
  // One that is out of range is the first choice of every row, with a vast error.
  if (isnan(norm)) to.sizes[centre] = {-1e30F, 1e30F};
}

/// RoughDots::error holds in units of 2 |x| |c| too, and so does the tagging error of 2 x·c. A
/// subnormal half is off by 2^-25, which with s = 2^-24 sqrt(d) makes s (|x| + |c| + s) in all. The
/// last term is far above the error of the float64 distances that define the result.
struct RowError {
  __device__ RowError(float norm, int64_t features) {
    const float subnormal = 0x1p-24F * sqrtf(static_cast<float>(features));
    const auto relative = static_cast<float>(RoughDots::error(features)) + tagging_error;
    slope = 2 * relative * sqrtf(norm) + subnormal;
    offset = subnormal * (sqrtf(norm) + subnormal) + 0x1p-38F * norm;
  }
  float slope;
  float offset;
};

/// A row's two least lower bounds.
struct Least {
  __device__ __forceinline__ void join(float low, float high) {
    second = fminf(fminf(second, high), fmaxf(first, low));
    first = fminf(first, low);
  }
  float first = HUGE_VALF;
  float second = HUGE_VALF;
  int centre = 0;  ///< of the first
};

/// Each warp rounds its own 16 rows. Returns the squared norms of the thread's two.
template <class Real>
__device__ __forceinline__ float2 round_rows(const Rounding<Real>& x, int64_t top) {
  char* const panels = static_cast<char*>(__cvta_shared_to_generic(dynamic_shared_start()));
  const int first = threadIdx.x / 32 * 16;
  float norms[16] = {};
#pragma unroll 1
  for (int panel = 0; panel < panels_of(x.points.columns); ++panel) {
    float2 pairs[16];
#pragma unroll
    for (int i = 0; i < 16; ++i) pairs[i] = x.pair(min(top + first + i, x.points.rows - 1), panel);
#pragma unroll
    for (int i = 0; i < 16; ++i) {
      store_pair(panels + panel * HalfPanel::side_bytes, first + i, pairs[i]);
      norms[i] += pairs[i].x * pairs[i].x + pairs[i].y * pairs[i].y;
    }
  }
  float2 own{};
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const float norm = warp_sum(norms[i]);
    if (i % 8 == lane() / 4) (i < 8 ? own.x : own.y) = norm;
  }
  return own;
}

__device__ __forceinline__ void keep_least(const RoughTile& dots, const float2* sizes, int left,
                                           const RowError (&errors)[2], Least (&least)[2]) {
  const float before[2] = {least[0].first, least[1].first};
#pragma unroll
  for (int group = 0; group < RoughTile::groups; ++group) {
    const float4 two =
        __ldg(reinterpret_cast<const float4*>(sizes + left + RoughTile::column(group)));
    for (int r = 0; r < 2; ++r) {
      const auto tagged = [&](int c, float norm, float length) {
        const float lower = fmaf(-2, dots.at(r, group, c), fmaf(-errors[r].slope, length, norm));
        return __uint_as_float((__float_as_uint(lower) & ~tag_mask) | (2 * group + c));
      };
      const float a = tagged(0, two.x, two.y);
      const float b = tagged(1, two.z, two.w);
      least[r].join(fminf(a, b), fmaxf(a, b));
    }
  }
  for (int r = 0; r < 2; ++r) {
    const int tag = static_cast<int>(__float_as_uint(least[r].first) & tag_mask);
    if (least[r].first < before[r]) least[r].centre = left + RoughTile::column(tag / 2) + tag % 2;
  }
}

template <class Real>
__global__ void __launch_bounds__(tile_threads, 2)
    decide_rows(Rounding<Real> x, Centres centres, int64_t* labels, int* undecided) {
  const int panels = panels_of(x.points.columns);
  const unsigned ring = dynamic_shared_start() + panels * HalfPanel::side_bytes;
  const auto stage_of = [&](int step) { return ring + step % stages * HalfPanel::side_bytes; };
  const auto fetch = [&](int step) {
    const char* from = centres.halves + int64_t{step} * HalfPanel::side_bytes;
    for (int at = 0; at < HalfPanel::side_bytes && step < centres.tiles * panels;
         at += 16 * tile_threads)
      copy_chunk(stage_of(step) + at + 16 * threadIdx.x, from + at + 16 * threadIdx.x);
    commit_copies();
  };
  for (int step = 0; step < stages - 1; ++step) fetch(step);
  const int64_t top = int64_t{blockIdx.x} * RoughTile::rows;
  const float2 norms = round_rows(x, top);
  const RowError errors[2] = {{norms.x, x.points.columns}, {norms.y, x.points.columns}};

  Least least[2];
#pragma unroll 1
  for (int tile = 0, step = 0; tile < centres.tiles; ++tile) {
    RoughTile dots{};
#pragma unroll 1
    for (int panel = 0; panel < panels; ++panel, ++step) {
      await_copies<stages - 2>();
      publish_panel();
      __syncthreads();
      fetch(step + stages - 1);
      add_rough_steps<panel_features / 16>(dynamic_shared_start() + panel * HalfPanel::side_bytes,
                                           stage_of(step), dots);
    }
    keep_least(dots, centres.sizes, tile * tile_columns, errors, least);
  }

  for (int r = 0; r < 2; ++r) {
    Least& own = least[r];
    for (int partner = 1; partner < 4; partner *= 2) {
      const Least other{__shfl_xor_sync(~0U, own.first, partner),
                        __shfl_xor_sync(~0U, own.second, partner),
                        __shfl_xor_sync(~0U, own.centre, partner)};
      if (other.first < own.first) own.centre = other.centre;
      own.join(other.first, other.second);
    }
    const int64_t row = top + RoughTile::row(r);
    if (lane() % 4 != 0 || row >= x.points.rows) continue;
    const float length = centres.sizes[own.centre].y;
    const float error = (errors[r].slope + tagging_error * length) * length + errors[r].offset;
    labels[row] = own.centre;
    // NaN, as for a row out of range, decides nothing.
    if (!(own.first + 2 * error < own.second))
      undecided[1 + atomicAdd(undecided, 1)] = static_cast<int>(row);
  }
}

/// A warp for each row.
template <class Real>
__global__ void gather_rows(MatrixView<const Real> from, const int* rows, MatrixView<Real> to) {
  const int64_t i = (int64_t{blockIdx.x} * threads + threadIdx.x) / 32;
  for (int f = lane(); i < to.rows && f < to.columns; f += 32) to(i, f) = from(rows[i], f);
}

__global__ void scatter_labels(const int64_t* found, const int* rows, int64_t count,
                               int64_t* labels) {
  const int64_t i = int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i < count) labels[rows[i]] = found[i];
}

}  // namespace

template <class Real>
bool RoughLabels<Real>::serves(Device& device, int64_t centres, int64_t features,
                               int64_t rows_at_once) {
  constexpr int64_t most_centres = 1 << 20;
  const int64_t bytes = (centres + tile_columns) * (2 * features + 136) +
                        rows_at_once * (features * int64_t{sizeof(Real)} + 64);
  return features > Approximations::few_features && features <= 1024 && centres <= most_centres &&
         shared_bytes(features) <=
             static_cast<int64_t>(gpu_of(device).properties().sharedMemPerBlockOptin) &&
         4 * bytes < device.available(Memory::device);
}

template <class Real>
RoughLabels<Real>::RoughLabels(Device& device, int64_t centres, int64_t features,
                               int64_t rows_at_once, int64_t searched_at_once)
    : device_(device),
      tiles_(ceil_div(centres, tile_columns)),
      origin_(device, features),
      halves_(device, tiles_ * panels_of(features) * HalfPanel::side_bytes),
      sizes_(device, 2 * tiles_ * tile_columns),
      undecided_(device, 1 + rows_at_once),
      gathered_(device, searched_at_once * features),
      found_(device, searched_at_once),
      distances_(device, searched_at_once) {}

template <class Real>
void RoughLabels<Real>::set_centres(MatrixView<const double> on_host,
                                    MatrixView<const Real> centres) {
  const CentreAndScale shift(on_host);
  upload(device_, origin_.data(), std::vector<Real>(shift.centre.begin(), shift.centre.end()));
  // A scale beyond Real's range makes every coordinate 0 or NaN, and so decides no row.
  scale_ = std::isnormal(static_cast<Real>(shift.scale)) ? static_cast<Real>(shift.scale) : 0;
  Gpu& gpu = gpu_of(device_);
  round_centres<Real><<<tiles_ * tile_columns * 32 / threads, threads, 0, gpu.stream()>>>(
      {centres, origin_.data(), scale_},
      {halves_.data(), reinterpret_cast<float2*>(sizes_.data()), static_cast<int>(tiles_)});
  gpu.check_launch("rounding the centres");
}

template <class Real>
void RoughLabels<Real>::label(MatrixView<const Real> x, NearestSearch<Real>& search,
                              int64_t* labels) {
  Gpu& gpu = gpu_of(device_);
  const int shared = shared_bytes(x.columns);
  gpu.check(
      cudaFuncSetAttribute(decide_rows<Real>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared),
      "asking for shared memory");
  device_.set_bytes(undecided_.data(), 0, sizeof(int));
  decide_rows<Real><<<ceil_div(x.rows, RoughTile::rows), tile_threads, shared, gpu.stream()>>>(
      {x, origin_.data(), scale_},
      {halves_.data(), reinterpret_cast<float2*>(sizes_.data()), static_cast<int>(tiles_)}, labels,
      undecided_.data());
  gpu.check_launch("labelling rows");
  for (Interval rest{0, download(device_, undecided_.data(), 1)[0]}; !rest.empty();) {
    const Interval some = rest.take(found_.size());
    const int* rows = undecided_.data() + 1 + some.begin;
    const MatrixView<Real> points{gathered_.data(), some.size(), x.columns};
    gather_rows<<<ceil_div(some.size() * 32, threads), threads, 0, gpu.stream()>>>(x, rows, points);
    search.find(points.as_const(), -1, {found_.data(), distances_.data()});
    scatter_labels<<<ceil_div(some.size(), threads), threads, 0, gpu.stream()>>>(
        found_.data(), rows, some.size(), labels);
  }
  gpu.check_launch("labelling rows");
}

template class RoughLabels<float>;
template class RoughLabels<double>;

}  // namespace sunder::cuda
