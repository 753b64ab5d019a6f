#pragma once

#include <map>

#include "device/buffer.hpp"
#include "methods/sparse/rows.hpp"

namespace sunder {

/// A vector's values in device memory. On the CPU they stay where they are.
template <class T>
class DeviceVector {
 public:
  DeviceVector() = default;
  DeviceVector(Device& device, std::vector<T> values) {
    if (device.is_gpu() && !values.empty()) {
      copy_ = Buffer<T>(device, values);
    } else {
      reservation_ = Reservation(device.context().budget, values.capacity() * sizeof(T));
      own_ = std::move(values);
    }
  }
  explicit DeviceVector(Buffer<T> values) : copy_(std::move(values)) {}

  const T* data() const { return copy_.size() > 0 ? copy_.data() : own_.data(); }

 private:
  Buffer<T> copy_;
  std::vector<T> own_;
  Reservation reservation_;
};

/// A change to sparse rows that keeps their number. Several threads may make it at once.
using SparseEdit = std::function<SparseRows(SparseRows)>;

class DeviceRows {
 public:
  DeviceRows() = default;
  DeviceRows(Device& device, SparseRows rows)
      : count_(rows.rows()),
        entries_(rows.entries()),
        starts_(device, std::move(rows.starts)),
        columns_(device, std::move(rows.columns)),
        values_(device, std::move(rows.values)) {}
  /// All threads read and edit a `block` of the array, where that allows it.
  DeviceRows(Device& device, const Array& array, Interval block, const SparseEdit& edit = {});

  SparseView view() const { return {starts_.data(), columns_.data(), values_.data(), count_}; }
  int64_t entries() const { return entries_; }

 private:
  int64_t count_ = 0;
  int64_t entries_ = 0;
  DeviceVector<int64_t> starts_;
  DeviceVector<int32_t> columns_;
  DeviceVector<double> values_;
};

/// Rows in a block of an array's sparse rows, with `other_bytes` beside each.
int64_t sparse_block_rows(const Device& device, const Array& array, int64_t other_bytes = 0);

/// An array's sparse rows on the device, for many passes over the same blocks. Blocks stay there
/// while they leave `reserve` bytes and half of the rest free; the others are read each time.
class SparseBlocks {
 public:
  /// `array` must outlive this.
  SparseBlocks(Device& device, const Array& array, SparseEdit edit, int64_t reserve);

  /// The view lasts until the next call.
  SparseView rows(Interval block, bool recurs = true);
  /// The front of `rows`, at most `most` of them: a part of a block that has stayed, or a new one.
  SparseView front_of(Interval rows, int64_t most);
  /// Of a block that stays on a GPU, while there is room for them too. Otherwise empty.
  std::span<const SparseEntry> entries_by_column(Interval block);

 private:
  struct Kept {
    DeviceRows rows;
    Buffer<SparseEntry> by_column;
  };

  Device& device_;
  const Array& array_;
  SparseEdit edit_;
  int64_t room_;
  std::map<std::pair<int64_t, int64_t>, Kept> kept_;
  DeviceRows passing_;
};

}  // namespace sunder
