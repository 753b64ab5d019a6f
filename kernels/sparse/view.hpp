#pragma once

#include "base/interval.hpp"
#include "kernels/portable.hpp"

namespace sunder {

/// The entries of one row, in rising columns.
struct SparseRow {
  const int32_t* columns = nullptr;
  const double* values = nullptr;
  int64_t size = 0;
};

/// Rows in CSR form that someone else owns.
struct SparseView {
  const int64_t* starts = nullptr;
  const int32_t* columns = nullptr;
  const double* values = nullptr;
  int64_t rows = 0;

  constexpr SparseRow row(int64_t i) const {
    return {columns + starts[i], values + starts[i], starts[i + 1] - starts[i]};
  }
  constexpr SparseView row_block(Interval block) const {
    return {starts + block.begin, columns, values, block.size()};
  }
};

struct alignas(16) SparseEntry {
  int32_t row;
  int32_t column;
  double value;
};

/// Calls visit(of a, of b) for each column in which either has an entry, from left to right. A sum
/// over those has the bits of the sum over all columns.
template <class Visit>
SUNDER_PORTABLE void for_each_column_of(SparseRow a, SparseRow b, const Visit& visit) {
  for (int64_t i = 0, j = 0; i < a.size || j < b.size;) {
    const bool in_a = j == b.size || (i < a.size && a.columns[i] <= b.columns[j]);
    const bool in_b = i == a.size || (j < b.size && b.columns[j] <= a.columns[i]);
    visit(in_a ? a.values[i] : 0.0, in_b ? b.values[j] : 0.0);
    i += in_a ? 1 : 0;
    j += in_b ? 1 : 0;
  }
}

/// The first place in `range` whose number is at least `wanted`, or its end.
SUNDER_PORTABLE int64_t first_at_least(const int32_t* sorted, Interval range, int64_t wanted) {
  while (range.begin < range.end) {
    const int64_t middle = range.begin + (range.end - range.begin) / 2;
    if (sorted[middle] < wanted) {
      range.begin = middle + 1;
    } else {
      range.end = middle;
    }
  }
  return range.begin;
}

}  // namespace sunder
