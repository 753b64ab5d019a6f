// All neighbours within a radius, by searches for the k nearest that stop at it. A row whose k are
// all within it is searched again with a larger k. One pass counts each row's neighbours, and a
// second, which then knows the k that each needs, stores them.

#include <algorithm>
#include <numeric>
#include <span>

#include "kernels/nearest/nearest.hpp"
#include "methods/accumulated_bytes.hpp"
#include "methods/exact_type.hpp"
#include "methods/nearest/parts.hpp"
#include "methods/nearest/sparse_search.hpp"
#include "methods/row_source.hpp"

namespace sunder {
namespace {

constexpr int64_t first_k = 32;

/// Searches for some of a block's rows.
class Queries {
 public:
  virtual ~Queries() = default;
  /// The most rows at once, for the first k.
  virtual int64_t block() const = 0;
  virtual void load(Interval rows) = 0;
  virtual void resize(int64_t /*k*/, int64_t /*rows_at_once*/) {}
  virtual void find(std::span<const int64_t> rows, int64_t k, const NeighbourOutput& out) = 0;
};

template <class Real>
class DenseQueries final : public Queries {
 public:
  DenseQueries(Device& device, const PointPair& points, const NearestSettings& settings)
      : device_(device),
        x_(*points.x),
        features_(x_.columns()),
        y_(device, *points.y),
        block_(block_rows(device, x_.rows(),
                          2 * (NearestSearch<Real>::bytes_per_row(features_, first_k) +
                               32 * first_k + 24 * features_),
                          device.is_gpu() ? 128 << 20 : 16 << 20)),
        search_(device, y_.all(), std::min(first_k, points.y->rows()), block_, settings) {}

  int64_t block() const override { return block_; }
  void load(Interval rows) override { first_ = rows.begin, values_ = x_.read_rows<Real>(rows); }
  void resize(int64_t k, int64_t rows_at_once) override { search_.resize(k, rows_at_once); }

  void find(std::span<const int64_t> rows, int64_t /*k*/, const NeighbourOutput& out) override {
    std::vector<Real> gathered;
    for (const int64_t row : rows)
      std::copy_n(&values_[(row - first_) * features_], features_, std::back_inserter(gathered));
    const Buffer<Real> queries(device_, gathered);
    search_.find({queries.data(), std::ssize(rows), features_}, -1, out);
    device_.synchronize("searching within a radius");
  }

 private:
  Device& device_;
  const Array& x_;
  int64_t features_;
  RowSource<Real> y_;
  int64_t block_;
  NearestSearch<Real> search_;
  int64_t first_ = 0;
  std::vector<Real> values_;
};

class SparseQueries final : public Queries {
 public:
  SparseQueries(Device& device, const PointPair& points, const NearestSettings& settings)
      : x_(*points.x),
        search_(device, *points.y, settings),
        block_(sparse_block_rows(device, x_, 128 * first_k)) {}

  int64_t block() const override { return block_; }
  void load(Interval rows) override { first_ = rows.begin, values_ = x_.sparse_rows(rows); }

  void find(std::span<const int64_t> rows, int64_t k, const NeighbourOutput& out) override {
    SparseRows gathered;
    for (const int64_t row : rows) gathered.append(values_, {row - first_, row - first_ + 1});
    search_.find(std::move(gathered), k, -1, out);
  }

 private:
  const Array& x_;
  SparseSearch search_;
  int64_t block_;
  int64_t first_ = 0;
  SparseRows values_;
};

std::unique_ptr<Queries> queries_of(Device& device, const PointPair& points,
                                    const NearestSettings& settings) {
  if (is_thin(*points.y)) return std::make_unique<SparseQueries>(device, points, settings);
  if (exact_type({points.x.get(), points.y.get()}) == DType::f32)
    return std::make_unique<DenseQueries<float>>(device, points, settings);
  return std::make_unique<DenseQueries<double>>(device, points, settings);
}

class RadiusSearch {
 public:
  using Found =
      std::function<void(int64_t row, std::span<const int64_t> indices, const double* distances)>;

  RadiusSearch(Device& device, const NearestOptions& options, const PointPair& points)
      : device_(device),
        points_(points),
        radius_(options.radius.value_or(0)),
        queries_(queries_of(device, points, {options.metric, radius_, points.x->rows()})) {}

  int64_t block() const { return queries_->block(); }

  /// `least` gives a number of neighbours that a row is known to have.
  void find(Interval rows, const std::function<int64_t(int64_t row)>& least, const Found& found) {
    queries_->load(rows);
    std::vector<int64_t> open(rows.size());
    std::iota(open.begin(), open.end(), rows.begin);
    for (int64_t wanted = first_k; !open.empty(); wanted *= 4) {
      const int64_t k = std::min(wanted, points_.y->rows());
      std::vector<int64_t> due;
      for (const int64_t row : std::exchange(open, {}))
        (least(row) + 1 < k || k == points_.y->rows() ? due : open).push_back(row);
      const int64_t at_once = std::max<int64_t>(block() * first_k / wanted, 1);
      if (!due.empty()) queries_->resize(k, at_once);
      for (std::span<const int64_t> rest = due; !rest.empty();) {
        const auto some = rest.first(std::min<size_t>(rest.size(), at_once));
        rest = rest.subspan(some.size());
        search(some, k, found, open);
      }
    }
  }

 private:
  /// Adds the rows that may have more neighbours to `open`.
  void search(std::span<const int64_t> rows, int64_t k, const Found& found,
              std::vector<int64_t>& open) {
    const Buffer<int64_t> device_indices(device_, std::ssize(rows) * k);
    const Buffer<double> device_distances(device_, device_indices.size());
    queries_->find(rows, k, {device_indices.data(), device_distances.data()});
    std::vector<int64_t> indices = device_indices.download();
    std::vector<double> distances = device_distances.download();
    for (int64_t first = 0; const int64_t row : rows) {
      const int64_t end = first + k;
      const bool may_have_more = k < points_.y->rows() && indices[end - 1] != INT32_MAX;
      int64_t kept = first;
      for (int64_t at = first; at < end && indices[at] != INT32_MAX && distances[at] <= radius_;
           ++at) {
        if (points_.is_symmetric() && indices[at] == row) continue;
        indices[kept] = indices[at], distances[kept++] = distances[at];
      }
      may_have_more
          ? open.push_back(row)
          : found(row, std::span(indices).subspan(first, kept - first), &distances[first]);
      first = end;
    }
  }

  Device& device_;
  const PointPair& points_;
  double radius_;
  std::unique_ptr<Queries> queries_;
};

template <class Out>
void store(Runner& runner, const NearestOptions& options, const PointPair& points,
           const ResultGroup& result) {
  Device& device = runner.device();
  const int64_t rows = points.x->rows();
  const Reservation room(device.context().budget, accumulated_bytes(rows) + 8 * rows);
  RadiusSearch search(device, options, points);
  const int64_t grain = runner.least(
      std::min<int64_t>(search.block(), device.is_gpu() ? 16384 : 128 * device.pool().size()));
  const auto count = [&](Interval piece, double* sums) {
    std::vector<double> counts(piece.size());
    search.find(
        piece, [](int64_t) { return 0; },
        [&](int64_t row, auto indices, const double*) {
          counts[row - piece.begin] = static_cast<double>(indices.size());
        });
    upload(device, sums + piece.begin, counts);
  };
  std::vector<int64_t> starts{0};
  for (const double entries :
       runner.accumulate({{result.path("indptr"), rows, "rows", grain}, rows, count})) {
    starts.push_back(starts.back() + std::llround(entries));
  }
  const auto produce = [&](Interval piece, const std::vector<void*>& outputs) {
    const int64_t first = starts[piece.begin];
    std::vector<int64_t> all_indices(starts[piece.end] - first);
    std::vector<Out> all_distances(all_indices.size());
    search.find(
        piece, [&](int64_t row) { return starts[row + 1] - starts[row]; },
        [&](int64_t row, auto indices, const double* distances) {
          std::ranges::copy(indices, all_indices.begin() + (starts[row] - first));
          std::copy_n(distances, indices.size(), all_distances.begin() + (starts[row] - first));
        });
    upload(device, static_cast<int64_t*>(outputs[0]), all_indices);
    upload(device, static_cast<Out*>(outputs[1]), all_distances);
  };
  const auto first_entry = [&](int64_t row) { return starts[row]; };
  runner.fill({{result.path("indices"), rows, "rows", grain},
               {{result.path("indices"), DType::i64, {starts.back()}, first_entry},
                {result.path("distances"), dtype_of<Out>, {starts.back()}, first_entry}},
               produce,
               grain});
  result.replicated().put("indptr", starts);
  result.set("neighbours", starts.back());
}

}  // namespace

void store_within_radius(Runner& runner, const NearestOptions& options, const PointPair& points,
                         const ResultGroup& result) {
  with_real_type(options.precision,
                 [&]<class Out>(Out) { store<Out>(runner, options, points, result); });
}

}  // namespace sunder
