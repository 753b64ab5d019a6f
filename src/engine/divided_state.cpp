#include "engine/divided_state.hpp"

#include <algorithm>
#include <utility>

#include "engine/work.hpp"

namespace sunder {
namespace {

std::string_view as_bytes(const double* values, int64_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(double)};
}

}  // namespace

void StateWriter::add(int64_t offset, std::string_view bytes) {
  if (bytes.empty()) return;
  if (extents_.empty() || extents_.back().end != offset) extents_.push_back({offset, offset});
  extents_.back().end += std::ssize(bytes);
  bytes_.append(bytes);
}

void StateWriter::put_fields(std::string_view bytes) {
  if (rank_ == 0) add(size_, bytes);
  size_ += std::ssize(bytes);
}

void StateWriter::put_replicated(std::string_view bytes) {
  const Interval own = shard_of(std::ssize(bytes), rank_, ranks_);
  add(size_ + own.begin, bytes.substr(own.begin, own.size()));
  size_ += std::ssize(bytes);
}

void StateWriter::put_replicated(std::span<const double> values) {
  const Interval own = shard_of(std::ssize(values), rank_, ranks_);
  put_columns(values.data() + own.begin, 1, std::ssize(values), own);
}

void StateWriter::put_columns(const double* values, int64_t rows, int64_t columns, Interval own) {
  put_fields(ByteWriter().put(8 * rows * columns).take());
  bytes_.reserve(bytes_.size() + 8 * rows * own.size());
  for (int64_t row = 0; row < rows; ++row)
    add(size_ + 8 * (row * columns + own.begin), as_bytes(values + row * own.size(), own.size()));
  size_ += 8 * rows * columns;
}

int64_t StateReader::skip(uint64_t size) {
  if (size > static_cast<uint64_t>(size_ - at_))
    throw RunError("saved state ends before its last field");
  return std::exchange(at_, at_ + static_cast<int64_t>(size));
}

void StateReader::read(int64_t offset, void* out, int64_t size) const {
  if (size == 0) return;
  auto* next = static_cast<char*>(out);
  if (!file_) return void(bytes_.copy(next, size, offset));
  auto extent = std::ranges::partition_point(
      extents_, [&](const Extent& one) { return one.bytes.end <= offset; });
  for (Interval rest{offset, offset + size}; !rest.empty(); ++extent) {
    const Interval part = rest.take(extent->bytes.end - rest.begin);
    file_->read_at(extent->offset + part.begin - extent->bytes.begin, next, part.size());
    next += part.size();
  }
}

std::vector<double> StateReader::get_vector() {
  const int64_t start = skip(get<uint64_t>());
  std::vector<double> values((at_ - start) / 8);
  read(start, values.data(), 8 * std::ssize(values));
  return values;
}

std::string StateReader::get_string() {
  const int64_t start = skip(get<uint64_t>());
  std::string text(at_ - start, '\0');
  read(start, text.data(), std::ssize(text));
  return text;
}

std::vector<double> StateReader::get_columns(int64_t rows, int64_t columns, Interval own) {
  const int64_t start = skip(get<uint64_t>());
  if (at_ - start != 8 * rows * columns) throw RunError("a saved vector has the wrong size");
  std::vector<double> values(rows * own.size());
  for (int64_t row = 0; row < rows; ++row)
    read(start + 8 * (row * columns + own.begin), values.data() + row * own.size(), 8 * own.size());
  return values;
}

Bytes StateReader::get_rest() {
  Bytes rest(size_ - at_, '\0');
  read(skip(rest.size()), rest.data(), std::ssize(rest));
  return rest;
}

}  // namespace sunder
