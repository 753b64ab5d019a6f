#include "methods/row_source.hpp"

#include <algorithm>

#include "kernels/sparse/products.hpp"
#include "methods/sparse/blocks.hpp"

namespace sunder {
namespace {

/// Only the entries cross to the GPU, which fills in the zeros.
template <class Real>
void load_entries(Device& device, const Array& array, SparseBlocks* kept, Interval block,
                  Real* to) {
  device.set_bytes(to, 0, block.size() * array.columns() * int64_t{sizeof(Real)});
  const int64_t step = sparse_block_rows(device, array);
  while (!block.empty()) {
    const DeviceRows passing =
        kept != nullptr ? DeviceRows() : DeviceRows(device, array, Interval(block).take(step));
    const SparseView rows = kept != nullptr ? kept->front_of(block, step) : passing.view();
    cuda::scatter_entries<Real>(device, rows, {to, rows.rows, array.columns()});
    device.synchronize("filling in the zeros of sparse rows");
    to += block.take(rows.rows).size() * array.columns();
  }
}

}  // namespace

template <class Real>
RowSource<Real>::RowSource(Device& device, const Array& array, int64_t block_rows)
    : device_(device), array_(array), holds_all_(false) {
  make_buffers(std::min(block_rows, array.rows()));
}

template <class Real>
RowSource<Real>::RowSource(Device& device, const Array& array)
    : device_(device), array_(array), holds_all_(true), missing_{{0, array.rows()}} {
  make_buffers(array.rows());
}

template <class Real>
void RowSource<Real>::keep_entries(int64_t reserve) {
  if (device_.is_gpu() && is_thin(array_))
    entries_ = std::make_shared<SparseBlocks>(device_, array_, SparseEdit(), reserve);
}

template <class Real>
void RowSource<Real>::make_buffers(int64_t most_rows) {
  if (array_.info().stored == dtype_of<Real>)
    resident_ = static_cast<const Real*>(array_.device_copy());
  if (resident_ != nullptr) return;
  values_ = Buffer<Real>(device_, most_rows * array_.columns());
  if (!device_.is_gpu()) return;
  const int64_t bytes = std::min<int64_t>(32 << 20, device_.available(Memory::host) / 8);
  const int64_t row_bytes = std::max<int64_t>(1, array_.columns() * sizeof(Real));
  staging_rows_ = std::max<int64_t>(1, std::min(most_rows, bytes / row_bytes));
  for (Buffer<Real>& buffer : staging_) {
    buffer = Buffer<Real>(device_, staging_rows_ * array_.columns(), Memory::host);
  }
}

template <class Real>
MatrixView<const Real> RowSource<Real>::rows(Interval block) {
  const int64_t columns = array_.columns();
  if (resident_ != nullptr) return {resident_ + block.begin * columns, block.size(), columns};
  if (!holds_all_) {
    if (block.size() * columns > values_.size())
      throw std::logic_error("too large a block of rows");
    if (std::exchange(current_, block) != block) load(block, values_.data());
    return {values_.data(), block.size(), columns};
  }
  std::vector<Interval> still_missing;
  for (const Interval gap : missing_) {
    const Interval part{std::max(gap.begin, block.begin), std::min(gap.end, block.end)};
    if (part.empty()) {
      still_missing.push_back(gap);
      continue;
    }
    load(part, values_.data() + part.begin * columns);
    if (gap.begin < part.begin) still_missing.push_back({gap.begin, part.begin});
    if (part.end < gap.end) still_missing.push_back({part.end, gap.end});
  }
  missing_ = std::move(still_missing);
  return {values_.data() + block.begin * columns, block.size(), columns};
}

template <class Real>
void RowSource<Real>::load(Interval block, Real* to) {
  if (block.empty()) return;
  if (!device_.is_gpu()) return array_.read(block, dtype_of<Real>, to);
  if constexpr (has_cuda && std::is_floating_point_v<Real>) {
    if (is_thin(array_)) return load_entries(device_, array_, entries_.get(), block, to);
  }
  while (!block.empty()) {
    const Interval part = block.take(staging_rows_);
    array_.read(part, dtype_of<Real>, staging_[0].data());
    device_.synchronize("working on a block of rows");  // which frees the other buffer
    device_.copy(to, staging_[0].data(), part.size() * array_.columns() * sizeof(Real));
    to += part.size() * array_.columns();
    std::swap(staging_[0], staging_[1]);
  }
}

template class RowSource<float>;
template class RowSource<double>;
template class RowSource<int64_t>;

int64_t block_rows(const Device& device, int64_t rows, int64_t row_bytes, int64_t wanted_bytes) {
  const int64_t bytes = std::min(wanted_bytes, device.available(Memory::device) / 4);
  return std::max<int64_t>(1, std::min(rows, bytes / std::max<int64_t>(row_bytes, 1)));
}

}  // namespace sunder
