#include "methods/nearest/shard_merge.hpp"

#include <algorithm>

#include "methods/shards.hpp"

namespace sunder {

ShardMerge::ShardMerge(Runner& runner, Interval shard, NearestMetric metric, int64_t k,
                       bool is_symmetric)
    : runner_(runner), shard_(shard), metric_(metric), k_(k), most_(is_symmetric ? k + 1 : k) {}

NeighbourOutput ShardMerge::room_for(int64_t rows) {
  if (const int64_t size = rows * k_of_shard(); exact_.size() < size) {
    indices_ = {}, distances_ = {}, exact_ = {};
    indices_ = {runner_.device(), size};
    distances_ = {runner_.device(), size};
    exact_ = {runner_.device(), size};
  }
  return {indices_.data(), distances_.data(), DType::f64, exact_.data()};
}

RangeFaults ShardMerge::merge(Interval rows, const NeighbourOutput& out) {
  Device& device = runner_.device();
  std::vector<Neighbour> own = download(device, exact_.data(), rows.size() * k_of_shard());
  for (Neighbour& one : own)
    one.index += one.index != INT32_MAX ? static_cast<int>(shard_.begin) : 0;
  const std::vector<Bytes> shards = runner_.all_gather(ByteWriter().put_vector(own).take());
  // The rows that a joint Fill may take from this rank.
  const Interval kept = rows.size() < runner_.rank_count() ? Interval{0, rows.size()}
                                                           : own_shard(runner_, rows.size());
  RangeFaults faults;
  if (kept.empty()) return faults;
  std::vector<Neighbour> heaps(kept.size() * k_);
  for (const Bytes& shard : shards) {
    const auto found = ByteReader(shard).get_vector<Neighbour>();
    const int64_t per_row = std::ssize(found) / rows.size();
    for (int64_t at = kept.begin * per_row; at < kept.end * per_row; ++at) {
      Neighbour* heap = &heaps[(at / per_row - kept.begin) * k_];
      const bool is_self = most_ > k_ && found[at].index == rows.begin + at / per_row;
      if (!is_self && found[at] < heap[0]) replace_farthest(heap, k_, found[at]);
    }
  }
  std::vector<int64_t> indices(heaps.size());
  std::vector<char> distances(heaps.size() * size_of(out.type));
  for (int64_t first = 0; first < std::ssize(heaps); first += k_)
    sort_heap_into(&heaps[first], k_, metric_, {indices.data(), distances.data(), out.type}, first,
                   faults);
  upload(device, out.indices + kept.begin * k_, indices);
  upload(device, static_cast<char*>(out.distances) + kept.begin * k_ * size_of(out.type),
         distances);
  return faults;
}

}  // namespace sunder
