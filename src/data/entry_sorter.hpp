#pragma once

#include "data/stored_rows.hpp"

namespace sunder::arrays {

/// The entries that one sorter was given, in runs that are each sorted by row.
struct SortedRuns {
  struct Entry {
    int32_t row;
    int32_t column;
    double value;
  };

  std::shared_ptr<SpillStore> store;
  std::vector<Interval> runs;  ///< in the store, counted in entries
  /// Where the store has the number of entries above each row, and then that of all.
  int64_t starts_offset = 0;
};

/// Makes a sparse source of entries that come in any order, within the memory limit.
class EntrySorter {
 public:
  /// Throws a UserError, which starts with `name`, for too large a shape. Runs spill beyond
  /// `most_in_memory` bytes, by default a share of the limit.
  EntrySorter(const std::string& name, int64_t rows, int64_t columns, const Resources& resources,
              std::optional<int64_t> most_in_memory = {});

  /// The place must be within the shape. Entries at the same place add up.
  void add(int64_t row, int64_t column, double value) {
    if (std::ssize(waiting_) == capacity_) store_run();
    waiting_.push_back({static_cast<int32_t>(row), static_cast<int32_t>(column), value});
  }
  Source finish(DType stored);
  /// Instead of finish(), where other sorters have more entries of the matrix.
  SortedRuns take_runs();

 private:
  void store_run();

  Resources resources_;
  int64_t columns_;
  int64_t capacity_;
  std::vector<int64_t> counts_;  ///< of each row's entries in the runs
  std::vector<SortedRuns::Entry> waiting_;
  SortedRuns sorted_;
};

/// How many entries the sorters have in the rows above `row`.
int64_t entries_above(const std::vector<SortedRuns>& sorters, int64_t row);

/// Appends `rows` to `merged`. Entries at the same place add up in the order of the sorters.
void merge_runs(std::vector<SortedRuns> sorters, Interval rows, const Resources& resources,
                StoredRows& merged);

}  // namespace sunder::arrays
