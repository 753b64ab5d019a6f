#pragma once

#include <algorithm>

#include "data/partition.hpp"
#include "engine/runner.hpp"
#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"

/// Points that do not fit on one device are divided among the ranks. The rows that are paired
/// with them then pass round the ring of ranks.
namespace sunder {

/// This rank's share of `rows`, which may be empty.
inline Interval own_shard(const Runner& runner, int64_t rows) {
  int rank = 0;
  while (!runner.owns_block(rank)) ++rank;
  return shard_of(rows, rank, runner.rank_count());
}

/// These columns of a matrix.
inline std::shared_ptr<const Array> column_range(const std::shared_ptr<const Array>& all,
                                                 Interval columns) {
  if (columns.size() == all->columns()) return all;
  return computed_rows({all->rows(), columns.size()}, [all, columns](Interval rows, double* out) {
    for_each_row(*all, rows, [&](const double* row) {
      out = std::copy_n(row + columns.begin, columns.size(), out);
    });
  });
}

/// Collective: whether `rows` that take `bytes` in all would leave some rank too little for its
/// work.
inline bool must_shard(Runner& runner, int64_t rows, int64_t bytes) {
  const int64_t ranks = runner.rank_count();
  return ranks > 1 && (ranks - 1) * ceil_div(rows, ranks) < rows &&
         bytes > runner.least(runner.device().available(Memory::device)) / 4 * 3;
}

/// Collective: every rank gets in `out` the sum of what each one's `add` adds to zeros.
inline void sum_over_shards(Runner& runner, int64_t length, double* out,
                            const std::function<void(double*)>& add) {
  runner.accumulate_unsaved({{"", runner.rank_count(), "shards"},
                             length,
                             [&](Interval /*rank*/, double* sums) { add(sums); }},
                            out);
}

}  // namespace sunder
