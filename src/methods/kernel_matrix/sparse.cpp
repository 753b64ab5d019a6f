#include "methods/kernel_matrix/sparse.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "kernels/threshold/threshold.hpp"
#include "methods/accumulated_bytes.hpp"
#include "methods/kernel_matrix/kernel_rows.hpp"
#include "methods/row_source.hpp"
#include "methods/verification.hpp"

namespace sunder {
namespace {

template <class Out>
class SparseMatrix {
 public:
  SparseMatrix(Runner& runner, const ThresholdedKernel& wanted)
      : runner_(runner),
        device_(runner.device()),
        count_(wanted.points.x->rows()),
        threshold_(wanted.threshold),
        check_(wanted.check),
        row_counts_(device_.context().budget, accumulated_bytes(count_) + 8 * count_),
        y_rows_(wanted.points.y->rows()),
        rows_(KernelRows::of(device_, wanted.kernel, wanted.points, wanted.arithmetic)) {
    // A block of K that hides a GPU's launches, or stays in the CPU's caches.
    const int64_t usual = device_.is_gpu() ? 1 << 25 : device_.pool().size() << 18;
    const int64_t entries = block_rows(device_, INT64_MAX, sizeof(Out), usual * sizeof(Out));
    height_ = runner.least(std::min<int64_t>(
        {device_.is_gpu() ? 2048 : 128, rows_->largest_piece(), ceil_div(entries, 16)}));
    width_ = std::min(entries / height_, rows_->y_block());
    block_ = Buffer<Out>(device_, height_ * width_);
  }

  /// Where each row starts, and the last one ends.
  std::vector<int64_t> count(const ResultGroup& matrix) {
    const std::vector<double> counts = runner_.accumulate(
        {{matrix.path("indptr"), count_, "rows", height_},
         count_,
         [&](Interval piece, double* sums) { select(piece, {.counts = sums + piece.begin}); }});
    std::vector<int64_t> starts{0};
    starts.reserve(count_ + 1);
    for (const double entries : counts) starts.push_back(starts.back() + std::llround(entries));
    return starts;
  }

  void fill(const ResultGroup& matrix, const std::vector<int64_t>& starts) {
    Buffer<double> counts(device_, height_);
    const Buffer<int64_t> own_starts(device_, height_ + 1);
    const auto first_entry = [&](int64_t row) { return starts[row]; };
    const auto produce = [&](Interval piece, const std::vector<void*>& outputs) {
      counts.zero();
      device_.copy(own_starts.data(), &starts[piece.begin], (piece.size() + 1) * sizeof(int64_t));
      select(piece, {.counts = counts.data(),
                     .starts = own_starts.data(),
                     .data = static_cast<Out*>(outputs[0]),
                     .indices = static_cast<int64_t*>(outputs[1])});
      const std::vector<double> found = counts.download();
      for (int64_t row = piece.begin; row < piece.end; ++row) {
        if (found[row - piece.begin] == starts[row + 1] - starts[row]) continue;
        throw RunError(
            "an entry of row {} lies so near the threshold that {} decides it otherwise than the "
            "device that counted it; resume on that kind of device, or remove the .partial folder",
            row, device_.name());
      }
    };
    runner_.fill({{matrix.path("data"), count_, "rows", height_},
                  {{matrix.path("data"), dtype_of<Out>, {starts.back()}, first_entry},
                   {matrix.path("indices"), DType::i64, {starts.back()}, first_entry}},
                  produce,
                  height_});
  }

 private:
  void select(Interval piece, Thresholding<Out> work) {
    work.threshold = threshold_;
    rows_->load(piece);
    for (Interval rest{0, y_rows_}; !rest.empty();) {
      const Interval columns =
          rest.take(std::min(width_, rows_->y_block() - rest.begin % rows_->y_block()));
      // NaN would fail the comparison and vanish, so the pass that counts looks for it.
      const bool checks = check_ != nullptr && work.starts == nullptr;
      const int64_t stride = checks ? columns.size() : width_;
      rows_->fill(columns, {block_.data(), dtype_of<Out>, stride});
      if (checks) check_->require(block_.data(), piece, stride);
      work.block = {block_.data(), piece.size(), columns.size(), stride};
      work.first_column = columns.begin;
      threshold(device_, work);
    }
  }

  Runner& runner_;
  Device& device_;
  int64_t count_;
  double threshold_;
  FiniteCheck* check_;
  Reservation row_counts_;  ///< made first, so that the tiles leave room
  int64_t y_rows_;
  std::unique_ptr<KernelRows> rows_;
  int64_t height_ = 0;
  int64_t width_ = 0;
  Buffer<Out> block_;
};

}  // namespace

int64_t store_sparse(Runner& runner, const ThresholdedKernel& entries, const ResultGroup& matrix) {
  const auto starts = std::make_shared<std::vector<int64_t>>();
  with_real_type(entries.type, [&]<class Out>(Out) {
    SparseMatrix<Out> sparse(runner, entries);
    *starts = sparse.count(matrix);
    sparse.fill(matrix, *starts);
  });
  matrix.replicated().put_rows(
      "indptr", DType::i64, {std::ssize(*starts)}, [starts](Interval rows, void* out) {
        std::copy_n(starts->begin() + rows.begin, rows.size(), static_cast<int64_t*>(out));
      });
  matrix.set("shape", Shape{entries.points.x->rows(), entries.points.y->rows()});
  return starts->back();
}

std::vector<MatrixEntry> sample_sparse_row(const StoredGroup& matrix, int64_t row,
                                           const std::vector<int64_t>& columns) {
  const std::vector<int64_t> ends = matrix.read<int64_t>("indptr", {row, row + 2});
  const std::vector<int64_t> places = sample_indices(ends[1] - ends[0], std::ssize(columns));
  std::vector<MatrixEntry> entries;
  entries.reserve(columns.size() + places.size());
  for (const int64_t column : columns) entries.push_back({column});
  auto place = places.begin();
  for (Interval rest{ends[0], ends[1]}; !rest.empty();) {
    const Interval block = rest.take(rows_per_pass(2));
    const std::vector<int64_t> indices = matrix.read<int64_t>("indices", block);
    const std::vector<double> values = matrix.read<double>("data", block);
    for (size_t i = 0; i < columns.size(); ++i) {
      const auto at = std::ranges::lower_bound(indices, columns[i]);
      if (at != indices.end() && *at == columns[i]) entries[i].value = values[at - indices.begin()];
    }
    for (; place != places.end() && ends[0] + *place < block.end; ++place) {
      const int64_t at = ends[0] + *place - block.begin;
      entries.push_back({indices[at], values[at]});
    }
  }
  return entries;
}

}  // namespace sunder
