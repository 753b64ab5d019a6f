#pragma once

#include <array>

#include "base/matrix_view.hpp"
#include "data/array.hpp"
#include "device/buffer.hpp"

namespace sunder {

class SparseBlocks;

/// An array's rows on the device, read as they are asked for. On a GPU, reading the next block
/// overlaps with the work that is queued on the last.
template <class Real>
class RowSource {
 public:
  /// Holds one block at a time, of at most `block_rows`.
  RowSource(Device& device, const Array& array, int64_t block_rows);
  /// Has room for the whole array, and reads each row once.
  RowSource(Device& device, const Array& array);

  /// A GPU then keeps a thin array's entries for later passes, as far as `reserve` bytes stay free.
  void keep_entries(int64_t reserve);

  /// Queues the copy. Unless the whole array is held, the view lasts until the next call.
  MatrixView<const Real> rows(Interval block);
  MatrixView<const Real> all() { return rows({0, array_.rows()}); }

 private:
  void make_buffers(int64_t most_rows);
  void load(Interval block, Real* to);

  Device& device_;
  const Array& array_;
  bool holds_all_;
  const Real* resident_ = nullptr;  ///< the rows, if an earlier step left them on the device
  Buffer<Real> values_;
  std::vector<Interval> missing_;  ///< when all is held: what has not been read, in order
  Interval current_;               ///< otherwise: what is held
  std::array<Buffer<Real>, 2> staging_;
  int64_t staging_rows_ = 0;
  std::shared_ptr<SparseBlocks> entries_;
};

/// Rows in a block that takes `row_bytes` each: near `wanted_bytes`, within a quarter of the device
/// memory that is left, and at least 1.
int64_t block_rows(const Device& device, int64_t rows, int64_t row_bytes,
                   int64_t wanted_bytes = 32 << 20);

/// Whether `bytes` take no more than half of the device memory that is left.
inline bool fits_easily(const Device& device, double bytes) {
  return 2 * bytes <= static_cast<double>(device.available(Memory::device));
}

}  // namespace sunder
