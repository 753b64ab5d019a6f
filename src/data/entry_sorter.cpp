// An external sort by rows. Entries go to the scratch folder in sorted runs. Each row's count then
// tells where its entries belong, so a range of rows is put together from the front of every run
// without comparing them. Entries of one row keep the order in which they came.

#include "data/entry_sorter.hpp"

#include <numeric>

#include "data/sparse.hpp"

namespace sunder::arrays {
namespace {

using Entry = SortedRuns::Entry;

constexpr int64_t entry_bytes = sizeof(Entry);

/// How many entries are sorted or merged at a time.
int64_t capacity_of(const Resources& resources) {
  return std::clamp<int64_t>(resources.memory / 256, 1 << 14, 1 << 21);
}

/// entries_above() for each of `rows`.
std::vector<int64_t> starts_of(const std::vector<SortedRuns>& sorters, Interval rows) {
  std::vector<int64_t> sums(rows.size());
  std::vector<int64_t> starts;
  for (const SortedRuns& sorter : sorters) {
    for (Interval rest = rows; !rest.empty();) {
      const Interval some = rest.take(1 << 16);
      starts.resize(some.size());
      sorter.store->read_at(sorter.starts_offset + 8 * some.begin, starts.data(), 8 * some.size());
      for (int64_t i = 0; i < some.size(); ++i) sums[some.begin - rows.begin + i] += starts[i];
    }
  }
  return sums;
}

void drop_rows_above(int64_t row, const SpillStore& store, Interval& run) {
  for (int64_t end = run.end; run.begin < end;) {
    const int64_t middle = std::midpoint(run.begin, end);
    Entry entry{};
    store.read_at(middle * entry_bytes, &entry, entry_bytes);
    if (entry.row < row) {
      run.begin = middle + 1;
    } else {
      end = middle;
    }
  }
}

/// Moves the entries of `rows` from the front of each run to where `taken.starts` has room.
void take_rows(std::vector<SortedRuns>& sorters, Interval rows, SparseRows& taken) {
  taken.columns.resize(taken.starts.back());
  taken.values.resize(taken.starts.back());
  std::vector<int64_t> next = taken.starts;
  std::vector<Entry> read;
  for (SortedRuns& sorter : sorters) {
    for (Interval& run : sorter.runs) {
      // Reads double in length, so a run with few of these rows costs little.
      for (int64_t wanted = 64, used = 0; !run.empty();
           wanted = std::min<int64_t>(2 * wanted, 1 << 14)) {
        read.resize(std::min(wanted, run.size()));
        sorter.store->read_at(run.begin * entry_bytes, read.data(), std::ssize(read) * entry_bytes);
        for (used = 0; used < std::ssize(read) && read[used].row < rows.end; ++used) {
          const int64_t at = next[read[used].row - rows.begin]++;
          taken.columns[at] = read[used].column;
          taken.values[at] = read[used].value;
        }
        run.begin += used;
        if (used < std::ssize(read)) break;
      }
    }
  }
}

}  // namespace

EntrySorter::EntrySorter(const std::string& name, int64_t rows, int64_t columns,
                         const Resources& resources, std::optional<int64_t> most_in_memory)
    : resources_(resources),
      columns_(columns),
      capacity_(capacity_of(resources)),
      sorted_{std::make_shared<SpillStore>(*resources.context,
                                           most_in_memory.value_or(resources.memory / 16))} {
  require_sparse_shape(name, rows, columns, resources);
  counts_.resize(rows + 1);
}

void EntrySorter::store_run() {
  if (!std::ranges::is_sorted(waiting_, {}, &Entry::row))
    std::ranges::stable_sort(waiting_, {}, &Entry::row);
  for (const Entry& entry : waiting_) ++counts_[entry.row];
  const int64_t first = sorted_.store->append({bytes_of(waiting_)}) / entry_bytes;
  sorted_.runs.push_back({first, first + std::ssize(waiting_)});
  waiting_.clear();
}

SortedRuns EntrySorter::take_runs() {
  store_run();
  std::vector<Entry>().swap(waiting_);
  std::vector<int64_t> starts = std::move(counts_);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
  sorted_.starts_offset = sorted_.store->append({bytes_of(starts)});
  return std::move(sorted_);
}

Source EntrySorter::finish(DType stored) {
  const Context& context = *resources_.context;
  const Interval rows{0, std::ssize(counts_) - 1};
  StoredRows merged{.columns = columns_,
                    .type = stored,
                    .stores = {std::make_shared<SpillStore>(context, resources_.memory / 12)}};
  merge_runs({take_runs()}, rows, resources_, merged);
  return stored_source(std::make_shared<const StoredRows>(std::move(merged)), context);
}

int64_t entries_above(const std::vector<SortedRuns>& sorters, int64_t row) {
  return starts_of(sorters, {row, row + 1})[0];
}

void merge_runs(std::vector<SortedRuns> sorters, Interval rows, const Resources& resources,
                StoredRows& merged) {
  for (SortedRuns& sorter : sorters) {
    for (Interval& run : sorter.runs) drop_rows_above(rows.begin, *sorter.store, run);
  }
  const int64_t capacity = capacity_of(resources);
  const std::vector<int64_t> starts = starts_of(sorters, {rows.begin, rows.end + 1});
  for (auto first = starts.begin(); !rows.empty();) {
    const int64_t fitting = std::upper_bound(first, starts.end(), *first + capacity) - first - 1;
    const Interval some = rows.take(std::clamp<int64_t>(fitting, 1, capacity));
    SparseRows taken;
    for (int64_t i = 1; i <= some.size(); ++i) taken.starts.push_back(first[i] - *first);
    first += some.size();
    take_rows(sorters, some, taken);
    taken.make_canonical();
    merged.append(taken);
  }
}

}  // namespace sunder::arrays
