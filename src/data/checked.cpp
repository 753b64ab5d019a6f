#include "data/checked.hpp"

#include <atomic>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "base/error.hpp"
#include "data/sparse.hpp"
#include "data/views.hpp"
#include "device/device.hpp"

namespace sunder::arrays {
namespace {

/// The place of the first value that is not finite, or `count`.
template <class T>
int64_t count_finite(const T* values, int64_t count) {
  // A finite sum has only finite terms, and sums in lanes vectorize.
  constexpr int64_t lanes = 128 / sizeof(T);
  constexpr int64_t group = 64 * lanes;
  int64_t at = 0;
  for (; at + group <= count; at += group) {
    T sums[lanes] = {};
    for (int64_t i = at; i < at + group; i += lanes) {
#pragma GCC unroll 32
      for (int64_t lane = 0; lane < lanes; ++lane) sums[lane] += values[i + lane];
    }
    if (!std::isfinite(std::accumulate(sums, sums + lanes, T{0}))) break;
  }
  while (at < count && std::isfinite(values[at])) ++at;
  return at;
}

class CheckedArray : public Array {
 public:
  CheckedArray(Source source, Checks checks, ThreadPool& pool)
      : source_(std::move(source)), checks_(std::move(checks)), pool_(pool) {}

  const ArrayInfo& info() const override { return source_.info; }
  bool is_concurrent() const override { return source_.concurrent; }

  void read(Interval block, DType type, void* out) const override {
    if (block.begin < 0 || block.end > rows() || !(is_real(type) || size_of(type) == 8)) {
      throw std::logic_error("an array was read outside its rows, or as a narrow integer");
    }
    if (!is_real(type)) type = DType::i64;
    if (!needs_check() || !is_real(type)) {
      return read_in_parallel(source_, block, type, out, pool_);
    }
    read_in_parallel(source_, block, type, out, pool_, [&](Interval piece, const void* values) {
      with_real_type(type, [&]<class T>(T) {
        const int64_t count = piece.size() * columns();
        const int64_t at = count_finite(static_cast<const T*>(values), count);
        if (at < count) fail(piece.begin * columns() + at, static_cast<const T*>(values)[at], type);
      });
    });
  }

  const void* host_copy() const override {
    const void* values = source_.unchanged ? source_.unchanged->host_copy() : nullptr;
    if (values == nullptr) return nullptr;
    if (!is_finite_) is_finite_ = !needs_check() || is_finite_on_host(values);
    return *is_finite_ ? values : nullptr;
  }

  const void* device_copy() const override {
    const Array* whole = source_.unchanged.get();
    const Device* job = checks_.device;
    if (whole == nullptr) return nullptr;
    if (whole->host_copy() != nullptr)
      return job != nullptr && !job->is_gpu() ? host_copy() : nullptr;
    const Device* holder = whole->device();
    // Without a holder it is an earlier step's, which checked it and left it on the job's device.
    if (holder == nullptr || whole->device_copy() == nullptr) return whole->device_copy();
    if (job == nullptr || job->is_gpu() != holder->is_gpu()) return nullptr;
    if (job->is_gpu() && job->name() != holder->name()) return nullptr;
    if (!is_finite_) is_finite_ = !needs_check() || checks_.is_finite_on_device(*whole);
    return *is_finite_ ? whole->device_copy() : nullptr;
  }

  SparseRows sparse_rows(Interval block) const override {
    if (!source_.read_sparse) return Array::sparse_rows(block);
    const int64_t piece = source_.concurrent ? rows_with_entries(info(), 1 << 16) : block.size();
    if (block.size() <= piece) return checked_rows(block);
    std::vector<SparseRows> parts(ceil_div(block.size(), piece));
    pool_.for_each(std::ssize(parts), [&](int64_t index, int) {
      parts[index] = checked_rows(Interval{block.begin + index * piece, block.end}.take(piece));
    });
    int64_t entries = 0;
    for (const SparseRows& part : parts) entries += part.entries();
    SparseRows all;
    all.columns.reserve(entries);
    all.values.reserve(entries);
    for (SparseRows& part : parts) all.append(std::exchange(part, {}));
    return all;
  }

 private:
  SparseRows checked_rows(Interval block) const {
    SparseRows sparse = source_.read_sparse(block);
    if (!needs_check()) return sparse;
    const int64_t at = count_finite(sparse.values.data(), sparse.entries());
    if (at == sparse.entries()) return sparse;
    const int64_t row = std::ranges::upper_bound(sparse.starts, at) - sparse.starts.begin() - 1;
    fail((block.begin + row) * columns() + sparse.columns[at], sparse.values[at], DType::f64);
  }

  bool needs_check() const { return !checks_.allow_infinite && is_real(info().stored); }

  bool is_finite_on_host(const void* values) const {
    constexpr int64_t piece = 1 << 18;
    const int64_t count = rows() * columns();
    std::atomic<bool> finite = true;
    with_real_type(info().stored, [&]<class T>(T) {
      pool_.for_each(ceil_div(count, piece), [&](int64_t index, int) {
        const int64_t size = std::min(piece, count - index * piece);
        if (count_finite(static_cast<const T*>(values) + index * piece, size) < size)
          finite = false;
      });
    });
    return finite;
  }

  [[noreturn]] void fail(int64_t index, double value, DType type) const {
    const int64_t column = index % columns();
    const std::string place = fmt::format(
        "{}: row {}, column {}", checks_.where, checks_.source_row(index / columns()),
        info().column_names.empty() ? std::to_string(column) : quote(info().column_names[column]));
    if (std::isnan(value)) {
      throw UserError("{} is missing (NaN); add `missing: drop` or `missing: mean`", place);
    }
    const bool narrowed = type == DType::f32 && info().stored == DType::f64;
    throw UserError("{} is infinite{}; this job needs finite numbers", place,
                    narrowed ? ", or too large for `precision: float32`" : "");
  }

  Source source_;
  Checks checks_;
  ThreadPool& pool_;
  mutable std::optional<bool> is_finite_;  ///< of the memory in place, once it is known
};

}  // namespace

std::shared_ptr<const Array> checked(Source source, Checks checks, ThreadPool& pool) {
  return std::make_shared<CheckedArray>(std::move(source), std::move(checks), pool);
}

}  // namespace sunder::arrays
