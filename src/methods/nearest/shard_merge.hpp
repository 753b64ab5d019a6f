#pragma once

#include "device/buffer.hpp"
#include "engine/runner.hpp"
#include "kernels/nearest/problem.hpp"

namespace sunder {

/// Finds the k nearest of all points from the nearest in each rank's shard, with the same bits.
class ShardMerge {
 public:
  /// With `is_symmetric` a shard is searched for one more, since a row may find itself there.
  ShardMerge(Runner& runner, Interval shard, NearestMetric metric, int64_t k, bool is_symmetric);

  int64_t k_of_shard() const { return std::min(shard_.size(), most_); }
  /// On the host and the device together.
  int64_t bytes_per_row() const { return 16 * most_ * (4 + 2 * runner_.rank_count()); }

  /// Where the search of the shard is to leave the neighbours of so many rows.
  NeighbourOutput room_for(int64_t rows);
  /// Collective: from those, the neighbours among all of the rows that this rank may write.
  RangeFaults merge(Interval rows, const NeighbourOutput& out);

 private:
  Runner& runner_;
  Interval shard_;
  NearestMetric metric_;
  int64_t k_;
  int64_t most_;
  Buffer<int64_t> indices_;
  Buffer<double> distances_;
  Buffer<Neighbour> exact_;
};

}  // namespace sunder
