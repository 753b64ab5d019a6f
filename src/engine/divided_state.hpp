#pragma once

#include <optional>
#include <span>

#include "base/bytes.hpp"
#include "base/file.hpp"
#include "base/interval.hpp"

/// A saved state of which each rank writes and reads only a share. The whole has the bytes that a
/// ByteWriter would give, so it does not depend on the rank count.
namespace sunder {

/// Every rank puts the same fields, of the same lengths.
class StateWriter {
 public:
  StateWriter(int rank, int ranks) : rank_(rank), ranks_(ranks) {}

  /// Small fields, of which rank 0's count.
  void put_fields(std::string_view bytes);
  /// Values that all ranks have alike.
  void put_replicated(std::string_view bytes);
  void put_replicated(std::span<const double> values);
  /// A vector that is a matrix of `rows` by `columns`, from this rank's packed columns `own`.
  void put_columns(const double* values, int64_t rows, int64_t columns, Interval own);

  /// Of the whole state.
  int64_t size() const { return size_; }
  /// Where this rank's bytes lie in the whole, one after another.
  const std::vector<Interval>& extents() const { return extents_; }
  Bytes take() { return std::move(bytes_); }

 private:
  void add(int64_t offset, std::string_view bytes);

  int rank_;
  int ranks_;
  int64_t size_ = 0;
  std::vector<Interval> extents_;
  Bytes bytes_;
};

/// Reads as a ByteReader does, from memory or from a file.
class StateReader {
 public:
  /// Some bytes of the state, and where the file has them.
  struct Extent {
    Interval bytes;
    int64_t offset = 0;
  };

  /// The bytes must outlive the reader.
  explicit StateReader(std::string_view bytes) : bytes_(bytes), size_(std::ssize(bytes)) {}
  /// `extents` are in order, and cover the state.
  StateReader(File file, std::vector<Extent> extents)
      : file_(std::move(file)), extents_(std::move(extents)), size_(extents_.back().bytes.end) {}

  template <Plain T>
  T get() {
    T value;
    read(skip(sizeof value), &value, sizeof value);
    return value;
  }
  std::vector<double> get_vector();
  std::string get_string();
  /// The packed columns `own` of a vector that is a matrix of `rows` by `columns`.
  std::vector<double> get_columns(int64_t rows, int64_t columns, Interval own);
  Bytes get_rest();
  bool at_end() const { return at_ == size_; }

 private:
  /// Returns where the bytes start.
  int64_t skip(uint64_t size);
  void read(int64_t offset, void* out, int64_t size) const;

  std::string_view bytes_;
  std::optional<File> file_;
  std::vector<Extent> extents_;
  int64_t size_;
  int64_t at_ = 0;
};

}  // namespace sunder
