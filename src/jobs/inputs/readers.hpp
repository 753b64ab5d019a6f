#pragma once

#include <algorithm>

#include "comm/communicator.hpp"

namespace sunder::arrays {

/// The first `count` ranks share the reading.
struct Readers {
  Communicator& ranks;
  int count = ranks.size();

  /// Shares lie in the order of the ranks, and rank 0's is the last to be empty.
  Interval share_of(int64_t units, int rank) const {
    const auto start = [&](int of) { return ceil_div(units * std::min(of, count), count); };
    return {start(rank), start(rank + 1)};
  }

  /// Collective: what `work` makes of each rank's share of `units`. If it fails anywhere, every
  /// rank throws the failure of the first such share, as one rank alone would.
  std::vector<Bytes> divide(int64_t units, const std::function<Bytes(Interval)>& work) const;
};

/// From InputFiles::stamps_by_rank(): all ranks if they see the very same files. Copies may differ
/// where no sample shows it, so then rank 0 reads alone.
Readers readers_of(const std::vector<std::string>& stamps, Communicator& ranks);

/// Collective: all_gather() for any number of bytes.
std::vector<Bytes> gather_in_rounds(Communicator& ranks, const Bytes& own);

}  // namespace sunder::arrays
