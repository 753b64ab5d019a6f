// Exact neighbours among points of many features, with almost nothing but one float16 product.
//
// y is searched in rounds that grow, as in cuda.cu. But after a round no point is measured: a row's
// limit comes from the upper bounds of its candidates (shortlists.cuh), and its list is cut down to
// those within it. Only the last list, of little more than k, is measured in float64.
//
// The bounds are a thousandth of the norms apart. Where neighbours differ by less, as ties do, a
// list overflows, and the rows are left to cuda.cu.

#include <algorithm>
#include <bit>

#include "kernels/nearest/nearest.hpp"
#include "kernels/nearest/shortlists.cuh"

namespace sunder::cuda {
namespace {

constexpr int threads = 128;
/// A list of as many Neighbours fills the 48 KB of shared memory that any thread block may have.
constexpr int largest_capacity = 3072;

__device__ int64_t thread_number() { return int64_t{blockIdx.x} * threads + threadIdx.x; }

/// What a point's norm may be off by, with rough products: beyond its `norms` entry, and in all.
struct Errors {
  template <class Real>
  __device__ Errors(const Approximating<Real>& side, int64_t i) {
    const double norm = fabs((side.out.norms[i] + side.absolute_error()) / side.share_of_norm());
    added = norm * RoughDots::error(side.points.columns);
    whole = added + norm * side.relative_error() + side.absolute_error();
  }
  double added;
  double whole;
};

template <class Real>
__global__ void start_columns(Approximating<Real> y, Shortlists lists) {
  const int64_t i = thread_number();
  if (i >= y.points.rows + tile_columns) return;
  float lower = nanf("");
  float upper = nanf("");
  if (i < y.points.rows) {
    const Errors errors(y, i);
    lower = y.out.norms[i] - errors.added;
    // A point without a direction is further away than its approximation, the origin.
    const bool is_null = y.metric == NearestMetric::cosine && y.out.inverse_lengths[i] == 0;
    upper = is_null || !isfinite(lower) ? HUGE_VAL : lower + 2 * errors.whole;
  }
  lists.lower_norms[i] = lower;
  lists.upper_norms[i] = upper;
}

template <class Real>
__global__ void start_rows(NearestProblem<Real> problem, Shortlists lists) {
  const int64_t row = thread_number();
  if (row == 0) *lists.overflowed = 0;
  if (row >= lists.rows) return;
  const Errors errors(problem.x, row);
  problem.heaps[row * problem.k] = problem.bound;
  lists.limits[row] = problem.limit(row) + errors.added;
  lists.errors[row] = errors.whole;
  lists.counts[row] = 0;
}

/// Unsigned numbers in the order of the floats.
__device__ unsigned ordered(float value) {
  const unsigned bits = __float_as_uint(value);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}
__device__ float from_ordered(unsigned key) {
  return __uint_as_float(key >> 31 != 0 ? key & ~(1U << 31) : ~key);
}

/// A thread block of one warp for each row. It finds the wanted-th upper bound bit by bit.
__global__ void cut_lists(Shortlists lists) {
  extern __shared__ unsigned keys[];
  const int64_t row = blockIdx.x;
  const int count = lists.counts[row];
  if (*lists.overflowed != 0 || count < lists.wanted) return;
  Candidate* list = lists.list(row);
  for (int at = lane(); at < count; at += 32) keys[at] = ordered(lists.upper(list[at]));
  unsigned key = 0;
  for (unsigned bit = 1U << 31; bit != 0; bit /= 2) {
    int below = 0;
    for (int at = lane(); at < count; at += 32) below += keys[at] < (key | bit) ? 1 : 0;
    if (warp_sum(below) < lists.wanted) key |= bit;
  }
  const float limit = fminf(lists.limits[row], from_ordered(key) + 2 * lists.errors[row]);
  int kept = 0;
  for (int first = 0; first < count; first += 32) {
    const Candidate one = first + lane() < count ? list[first + lane()] : Candidate{0, nanf("")};
    const unsigned staying = __ballot_sync(~0U, one.lower <= limit);
    if (one.lower <= limit) list[kept + __popc(staying & ((1U << lane()) - 1))] = one;
    kept += __popc(staying);
  }
  if (lane() != 0) return;
  lists.counts[row] = kept;
  lists.limits[row] = limit;
}

/// The same for one wanted point, with a thread for each row.
__global__ void cut_lists_to_least(Shortlists lists) {
  const int64_t row = thread_number();
  if (row >= lists.rows || *lists.overflowed != 0) return;
  Candidate* list = lists.list(row);
  const int count = lists.counts[row];
  float limit = lists.limits[row];
  for (int at = 0; at < count; ++at)
    limit = fminf(limit, lists.upper(list[at]) + 2 * lists.errors[row]);
  int kept = 0;
  for (int at = 0; at < count; ++at) {
    if (list[at].lower <= limit) list[kept++] = list[at];
  }
  lists.counts[row] = kept;
  lists.limits[row] = limit;
}

/// NearestProblem::exact. Each lane reads a point of its own, so wide loads are four times as fast.
template <class Real>
__device__ Neighbour measure(const NearestProblem<Real>& problem, int64_t row, int position) {
  if constexpr (std::is_same_v<Real, float>) {
    const auto index = static_cast<int>(problem.y.order[position]);
    const auto* a = reinterpret_cast<const float4*>(problem.x.points.row(row));
    const auto* b = reinterpret_cast<const float4*>(problem.y.points.row(index));
    const int64_t features = problem.x.points.columns;
    if (problem.x.metric == NearestMetric::euclidean && !problem.is_self(row, index) &&
        (reinterpret_cast<uintptr_t>(a) | reinterpret_cast<uintptr_t>(b) | 4 * features) % 16 ==
            0) {
      const auto add = add_feature<Metric::squared_distance, double>;
      double sum = 0;
#pragma unroll 4
      for (int f = 0; f < features / 4; ++f) {
        const float4 u = a[f];
        const float4 v = b[f];
        sum = add(add(add(add(sum, u.x, v.x), u.y, v.y), u.z, v.z), u.w, v.w);
      }
      return {sum, 0, index};
    }
  }
  return problem.exact(row, position);
}

/// A thread block of one warp for each row. A neighbour's place is the number of nearer ones.
template <class Real>
__global__ void measure_lists(NearestProblem<Real> problem, Shortlists lists, NeighbourOutput out) {
  extern __shared__ Neighbour measured[];
  if (*lists.overflowed != 0) return;
  const int64_t row = blockIdx.x;
  const int count = lists.counts[row];
  const auto store = [&](const Neighbour& one, int place) {
    if (place < problem.k)
      store_neighbour(one, problem.x.metric, out, row * problem.k + place, *problem.faults);
  };
  int within = 0;
  for (int at = lane(); at < count; at += 32) {
    measured[at] = measure(problem, row, lists.list(row)[at].position);
    within += measured[at] < problem.bound ? 1 : 0;
  }
  __syncwarp();
  for (int at = lane(); at < count; at += 32) {
    const Neighbour own = measured[at];
    int nearer = 0;
    for (int other = 0; other < count; ++other) nearer += measured[other] < own ? 1 : 0;
    if (own < problem.bound) store(own, nearer);
  }
  for (int place = warp_sum(within) + lane(); place < problem.k; place += 32)
    store(problem.bound, place);
}

template <class Real>
__global__ void measure_least(NearestProblem<Real> problem, Shortlists lists, NeighbourOutput out) {
  const int64_t row = thread_number();
  if (row >= lists.rows || *lists.overflowed != 0) return;
  Neighbour least = problem.bound;
  for (int at = 0; at < lists.counts[row]; ++at) {
    const Neighbour one = measure(problem, row, lists.list(row)[at].position);
    if (one < least) least = one;
  }
  store_neighbour(least, problem.x.metric, out, row, *problem.faults);
}

template <class Real>
void search_in_rounds(Gpu& gpu, const NearestProblem<Real>& problem, const Shortlists& lists) {
  const int64_t features = problem.x.points.columns;
  const bool wants_one = lists.wanted == 1;
  for (Interval rest{0, problem.y.points.rows}; !rest.empty();) {
    const int64_t first_round = wants_one ? 8 * tile_columns : round_up(2 * lists.wanted, 64);
    const Interval columns =
        rest.take(rest.begin == 0 ? first_round : std::min<int64_t>(2 * rest.begin, 1 << 20));
    const PairGrid grid{lists.rows, columns.size()};
    const ListingRound round{reinterpret_cast<const uint16_t*>(problem.x.out.coordinates),
                             reinterpret_cast<const uint16_t*>(problem.y.out.coordinates), features,
                             columns.begin, CandidateQueue::bytes(gpu.properties().major)};
    if (wants_one) {
      launch_tile_rows<TighteningLoop>(gpu, list_candidates<true>, grid, {0, grid.units()},
                                       features, lists, round);
      cut_lists_to_least<<<ceil_div(lists.rows, threads), threads, 0, gpu.stream()>>>(lists);
    } else {
      launch_tile_rows<ListingLoop>(gpu, list_candidates<false>, grid, {0, grid.units()}, features,
                                    lists, round);
      cut_lists<<<lists.rows, 32, lists.capacity * sizeof(unsigned), gpu.stream()>>>(lists);
    }
  }
}

}  // namespace

template <class Real>
bool find_by_shortlists(Device& device, const NearestProblem<Real>& problem,
                        const NeighbourOutput& out) {
  const int64_t rows = problem.x.points.rows;
  const int64_t features = problem.x.points.columns;
  const int64_t padded = round_up(problem.y.points.rows + tile_columns, 2);
  const int64_t wanted = problem.k + (problem.first_self >= 0 ? 1 : 0);
  // A round triples the points seen, so a list is expected to reach three times what it keeps.
  const int64_t capacity = 6 * wanted + 96;
  // Few sizes, so that the device can hand out the same blocks again.
  const int64_t room =
      round_up(rows, ceil_div(static_cast<int64_t>(std::bit_floor<uint64_t>(rows)), 2));
  if (features <= Approximations::few_features || features > 8192 || padded > 1 << 30 ||
      problem.x.metric == NearestMetric::manhattan || capacity > largest_capacity ||
      8 * (rows * (capacity + 1) + padded) > device.available(Memory::device) / 2)
    return false;
  Gpu& gpu = gpu_of(device);
  const Buffer<Candidate> candidates(device, room * capacity);
  const Buffer<float> bounds(device, 2 * padded + room);
  const Buffer<int> overflowed(device, 1);
  const Shortlists lists{.rows = rows,
                         .wanted = static_cast<int>(wanted),
                         .capacity = static_cast<int>(capacity),
                         .lists = candidates.data(),
                         .counts = problem.candidates,
                         .limits = problem.limits,
                         .errors = bounds.data() + 2 * padded,
                         .lower_norms = bounds.data(),
                         .upper_norms = bounds.data() + padded,
                         .overflowed = overflowed.data()};
  start_columns<<<ceil_div(padded, threads), threads, 0, gpu.stream()>>>(problem.y, lists);
  start_rows<<<ceil_div(rows, threads), threads, 0, gpu.stream()>>>(problem, lists);
  search_in_rounds(gpu, problem, lists);
  if (wanted == 1) {
    measure_least<<<ceil_div(rows, threads), threads, 0, gpu.stream()>>>(problem, lists, out);
  } else {
    measure_lists<<<rows, 32, capacity * sizeof(Neighbour), gpu.stream()>>>(problem, lists, out);
  }
  gpu.check_launch("searching for neighbours");
  return overflowed.download()[0] == 0;
}

template bool find_by_shortlists(Device&, const NearestProblem<float>&, const NeighbourOutput&);
template bool find_by_shortlists(Device&, const NearestProblem<double>&, const NeighbourOutput&);

}  // namespace sunder::cuda
