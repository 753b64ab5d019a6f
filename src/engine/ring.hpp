#pragma once

// In a round, every rank packs the next parcel of its shard, and the parcels move on by one rank at
// a time until each has been everywhere. A parcel is sent on while it is visited, and the next one
// arrives in the other half of the room.
//
// Invariant: after s steps, rank r holds the parcel of rank r - s.

#include <algorithm>
#include <utility>

#include "engine/work.hpp"

namespace sunder {

/// One rank's part in a Ring.
class RingRounds {
 public:
  /// As DeviceSums::pass.
  using Pass = std::function<void(const void* own, void* received, int64_t bytes,
                                  const std::function<void()>& meanwhile)>;

  RingRounds(const Ring& work, int rank, int ranks) : work_(work), rank_(rank), ranks_(ranks) {}

  int64_t count() const { return ceil_div(ceil_div(work_.rows, ranks_), work_.rows_per_parcel); }
  /// Of every parcel in a round: NCCL wants both ends to name one size, and rank 0's is the
  /// largest.
  int64_t bytes(int64_t round) const { return rows_of(0, round).size() * work_.bytes_per_row; }

  void run(int64_t round, const Pass& pass) const {
    char* held = work_.room;
    char* arriving = held + work_.parcel_bytes();
    if (const Interval own = rows_of(rank_, round); !own.empty()) work_.pack(own, held);
    for (int step = 0; step < ranks_; ++step, std::swap(held, arriving)) {
      const auto visit = [&, rows = rows_of((rank_ + ranks_ - step) % ranks_, round)] {
        if (!rows.empty()) work_.visit(rows, held);
      };
      step + 1 < ranks_ ? pass(held, arriving, bytes(round), visit) : visit();
    }
  }

 private:
  Interval rows_of(int rank, int64_t round) const {
    Interval shard = shard_of(work_.rows, rank, ranks_);
    shard.take(round * work_.rows_per_parcel);
    return shard.take(work_.rows_per_parcel);
  }

  const Ring& work_;
  int rank_;
  int ranks_;
};

}  // namespace sunder
