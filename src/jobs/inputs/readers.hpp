#pragma once

#include <algorithm>

#include "comm/communicator.hpp"

namespace sunder::arrays {

/// The first `count` ranks share the reading.
struct Readers {
  Communicator& ranks;
  int count = 1;

  /// Shares lie in the order of the ranks, and rank 0's is the last to be empty.
  Interval share_of(int64_t units, int rank) const {
    const auto start = [&](int of) { return ceil_div(units * std::min(of, count), count); };
    return {start(rank), start(rank + 1)};
  }
  Interval own_share(int64_t units) const { return share_of(units, ranks.rank()); }
};

/// From InputFiles::stamps_by_rank(): all ranks if they see the very same files. Copies may differ
/// where no sample shows it, so then rank 0's count.
inline Readers readers_of(const std::vector<std::string>& stamps, Communicator& ranks) {
  return {ranks, std::ranges::count(stamps, stamps[0]) == ranks.size() ? ranks.size() : 1};
}

}  // namespace sunder::arrays
