#include "methods/sparse/blocks.hpp"

#include <algorithm>
#include <bit>

#include "kernels/sparse/products.hpp"
#include "methods/row_source.hpp"

namespace sunder {
namespace {

/// Joins one vector of all `parts` on a GPU. All threads copy them to pinned memory, a stretch at a
/// time: CUDA's own copy from ordinary memory has one thread, and a tenth of the bus's speed.
template <class T>
Buffer<T> joined_on_gpu(Device& device, const std::vector<SparseRows>& parts,
                        std::vector<T> SparseRows::*member) {
  std::vector<int64_t> starts{0};
  for (const SparseRows& part : parts) starts.push_back(starts.back() + part.entries());
  Buffer<T> joined(device, starts.back());
  // Few sizes, so that the device can hand out the same block again.
  const auto bytes = std::bit_ceil<uint64_t>(std::clamp<int64_t>(
      std::min(joined.bytes(), device.available(Memory::host) / 8), 4096, 32 << 20));
  const Buffer<T> pinned(device, static_cast<int64_t>(bytes / sizeof(T)), Memory::host);
  for (Interval rest{0, joined.size()}; !rest.empty();) {
    const Interval stretch = rest.take(pinned.size());
    device.pool().for_each(std::ssize(parts), [&](int64_t part, int /*thread*/) {
      const Interval own{std::max(starts[part], stretch.begin),
                         std::min(starts[part + 1], stretch.end)};
      if (own.empty()) return;
      std::copy_n(&(parts[part].*member)[own.begin - starts[part]], own.size(),
                  pinned.data() + (own.begin - stretch.begin));
    });
    upload(device, joined.data() + stretch.begin, pinned.data(), stretch.size());
  }
  return joined;
}

}  // namespace

DeviceRows::DeviceRows(Device& device, const Array& array, Interval block, const SparseEdit& edit)
    : count_(block.size()) {
  const int64_t piece = array.is_concurrent() ? ceil_div(1 << 15, entries_per_row(array))
                                              : std::max<int64_t>(block.size(), 1);
  std::vector<SparseRows> parts(ceil_div(block.size(), piece));
  const auto read = [&](int64_t part, int /*thread*/) {
    SparseRows rows =
        array.sparse_rows(Interval{block.begin + part * piece, block.end}.take(piece));
    parts[part] = edit ? edit(std::move(rows)) : std::move(rows);
  };
  parts.size() == 1 ? read(0, 0) : device.pool().for_each(std::ssize(parts), read);

  std::vector<int64_t> starts{0};
  for (const SparseRows& part : parts) {
    for (int64_t i = 1; i <= part.rows(); ++i) starts.push_back(entries_ + part.starts[i]);
    entries_ += part.entries();
  }
  starts_ = {device, std::move(starts)};
  if (device.is_gpu()) {
    columns_ = DeviceVector(joined_on_gpu(device, parts, &SparseRows::columns));
    values_ = DeviceVector(joined_on_gpu(device, parts, &SparseRows::values));
    return;
  }
  SparseRows all;
  all.columns.reserve(entries_);
  all.values.reserve(entries_);
  for (SparseRows& part : parts) all.append(std::exchange(part, {}));
  columns_ = {device, std::move(all.columns)};
  values_ = {device, std::move(all.values)};
}

int64_t sparse_block_rows(const Device& device, const Array& array, int64_t other_bytes) {
  // Reading, shifting and joining each hold a copy on the host.
  const int64_t row_bytes = 4 * SparseRows::bytes_per_entry * entries_per_row(array) + other_bytes;
  const int64_t wanted = device.is_gpu() ? 512 << 20 : 32 << 20;
  return block_rows(device, array.rows(), row_bytes,
                    std::min(wanted, device.available(Memory::host) / 4));
}

SparseBlocks::SparseBlocks(Device& device, const Array& array, SparseEdit edit, int64_t reserve)
    : device_(device),
      array_(array),
      edit_(std::move(edit)),
      room_((device.available(Memory::device) - reserve) / 2) {}

SparseView SparseBlocks::rows(Interval block, bool recurs) {
  const std::pair key{block.begin, block.end};
  if (const auto found = kept_.find(key); found != kept_.end()) return found->second.rows.view();
  passing_ = {};
  DeviceRows rows(device_, array_, block, edit_);
  const int64_t bytes = SparseRows::bytes_per_entry * rows.entries() + 8 * block.size();
  if (!recurs || bytes > room_) return (passing_ = std::move(rows)).view();
  room_ -= bytes;
  return (kept_[key].rows = std::move(rows)).view();
}

SparseView SparseBlocks::front_of(Interval rows, int64_t most) {
  const auto next = kept_.upper_bound({rows.begin, INT64_MAX});
  if (next != kept_.begin()) {
    const auto& [ends, kept] = *std::prev(next);
    if (rows.begin < ends.second)
      return kept.rows.view().row_block(
          {rows.begin - ends.first, std::min(rows.end, ends.second) - ends.first});
  }
  if (next != kept_.end()) rows.end = std::min(rows.end, next->first.first);
  return this->rows(rows.take(most));
}

std::span<const SparseEntry> SparseBlocks::entries_by_column(Interval block) {
  const auto found = kept_.find({block.begin, block.end});
  if (!device_.is_gpu() || found == kept_.end()) return {};
  auto& [rows, by_column] = found->second;
  // They must not crowd out the rows of later blocks, and the sort needs three times their size.
  const bool fits = room_ > 4 * int64_t{sizeof(SparseEntry)} * entries_of(array_) &&
                    room_ > 4 * int64_t{sizeof(SparseEntry)} * rows.entries();
  if constexpr (has_cuda) {
    if (by_column.size() == 0 && fits) {
      by_column = cuda::sort_by_column(device_, rows.view(), rows.entries());
      room_ -= by_column.bytes();
    }
  }
  return {by_column.data(), static_cast<size_t>(by_column.size())};
}

}  // namespace sunder
