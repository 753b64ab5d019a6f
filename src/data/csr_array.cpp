#include <algorithm>
#include <cstring>

#include "base/error.hpp"
#include "data/element.hpp"
#include "data/memory_array.hpp"

namespace sunder {
namespace {

class CsrArray final : public Array {
 public:
  explicit CsrArray(CsrMemory memory)
      : memory_(std::move(memory)),
        info_(named_info({memory_.rows, memory_.columns}, memory_.type, std::move(memory_.names))) {
    if (memory_.index_type != DType::i32 && memory_.index_type != DType::i64) {
      throw UserError("a sparse array's indices must be int32 or int64");
    }
    if (memory_.columns > SparseRows::most_columns)
      throw UserError("a sparse array has at most {} columns", SparseRows::most_columns);
    std::vector<int64_t> starts{index_at(memory_.starts, 0)};
    for (int64_t row = 0; row < memory_.rows; ++row) {
      check_row(row);
      starts.push_back(entries_of(row).end);
    }
    info_.sparsity = Sparsity::of(starts);
  }

  const ArrayInfo& info() const override { return info_; }
  bool is_concurrent() const override { return true; }

  void read(Interval block, DType type, void* out) const override {
    if (block.empty() || memory_.columns == 0) return;
    std::memset(out, 0, block.size() * memory_.columns * size_of(type));
    arrays::with_read_type(type, [&]<class T>(T) {
      T* dense = static_cast<T*>(out);
      for (int64_t row = block.begin; row < block.end; ++row, dense += memory_.columns) {
        for_each_entry<T>(row, [&](int64_t column, T value) { dense[column] += value; });
      }
    });
  }

  SparseRows sparse_rows(Interval block) const override {
    const Interval entries{index_at(memory_.starts, block.begin),
                           index_at(memory_.starts, block.end)};
    SparseRows sparse;
    for (int64_t row = block.begin; row < block.end; ++row)
      sparse.starts.push_back(entries_of(row).end - entries.begin);
    const auto copy = [&](const void* from, DType type, auto& to) {
      with_type(type, [&]<class T>(T) {
        const T* all = static_cast<const T*>(from);
        to.assign(all + entries.begin, all + entries.end);
      });
    };
    copy(memory_.indices, memory_.index_type, sparse.columns);
    copy(memory_.values, memory_.type, sparse.values);
    sparse.make_canonical();
    return sparse;
  }

 private:
  int64_t index_at(const void* indices, int64_t place) const {
    return memory_.index_type == DType::i32 ? static_cast<const std::int32_t*>(indices)[place]
                                            : static_cast<const int64_t*>(indices)[place];
  }
  Interval entries_of(int64_t row) const {
    return {index_at(memory_.starts, row), index_at(memory_.starts, row + 1)};
  }

  /// Without a branch, which is several times as fast. A negative index counts as a large one.
  template <class Unsigned>
  bool are_in_range(Interval entries) const {
    const auto* indices = static_cast<const Unsigned*>(memory_.indices);
    const auto columns = static_cast<Unsigned>(memory_.columns);
    Unsigned outside = 0;
#pragma omp simd reduction(| : outside)
    for (int64_t at = entries.begin; at < entries.end; ++at)
      outside |= indices[at] >= columns ? 1 : 0;
    return outside == 0;
  }

  void check_row(int64_t row) const {
    const Interval entries = entries_of(row);
    if (entries.begin < 0 || entries.end < entries.begin || entries.end > memory_.entries) {
      throw UserError("row {} of a sparse array has the entries from {} to {}, but there are {}",
                      row, entries.begin, entries.end, memory_.entries);
    }
    if (memory_.index_type == DType::i32 ? are_in_range<uint32_t>(entries)
                                         : are_in_range<uint64_t>(entries))
      return;
    for (int64_t at = entries.begin; at < entries.end; ++at) {
      const int64_t column = index_at(memory_.indices, at);
      if (column >= 0 && column < memory_.columns) continue;
      throw UserError("row {} of a sparse array has the index {}, but there are {} columns", row,
                      column, memory_.columns);
    }
  }

  template <class T, class Visit>
  void for_each_entry(int64_t row, const Visit& visit) const {
    const Interval entries = entries_of(row);
    with_type(memory_.type, [&]<class Stored>(Stored) {
      const auto* values = static_cast<const Stored*>(memory_.values);
      for (int64_t at = entries.begin; at < entries.end; ++at) {
        visit(index_at(memory_.indices, at), arrays::cast_value<T>(values[at]));
      }
    });
  }

  CsrMemory memory_;
  ArrayInfo info_;
};

}  // namespace

std::shared_ptr<const Array> csr_array(CsrMemory memory) {
  return std::make_shared<CsrArray>(std::move(memory));
}

}  // namespace sunder
