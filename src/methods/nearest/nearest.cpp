#include "methods/nearest/nearest.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/quantity.hpp"
#include "engine/result/large_dataset.hpp"
#include "kernels/nearest/nearest.hpp"
#include "methods/exact_type.hpp"
#include "methods/nearest/parts.hpp"
#include "methods/nearest/shard_merge.hpp"
#include "methods/nearest/sparse_search.hpp"
#include "methods/passing_rows.hpp"
#include "methods/row_source.hpp"
#include "methods/shards.hpp"
#include "methods/verification.hpp"
#include "methods/whole_rows.hpp"

namespace sunder {
namespace {

using Sizes = NearestSearch<double>;
static_assert(most_searched_points <= Sizes::most_points);

class Nearest final : public Method {
 public:
  Nearest(const NearestOptions& options, PointPair points)
      : options_(options),
        points_(std::move(points)),
        x_(*points_.x),
        y_(*points_.y),
        k_(options.k),
        type_(options.precision),
        point_type_(exact_type({&x_, &y_})) {}

  Needs needs() const override {
    const int64_t point = x_.columns() * size_of(point_type_);
    Needs needs{
        fmt::format("{} of {} points for each of {}, in {} features",
                    options_.radius ? "the near ones" : "the " + format_count(k_) + " nearest",
                    format_count(y_.rows()), format_count(x_.rows()), format_count(x_.columns())),
        y_.rows() * (point + bytes_per_point()) +
            4 * (point + Sizes::bytes_per_row(x_.columns(), k_)),
        LargeDataset{"", DType::u8, {x_.rows(), k_, 8 + size_of(type_)}}.bytes(),
        PointSample::host_bytes(y_.rows(), y_.columns())};
    if (!options_.radius && !is_thin(y_)) needs.sharded = y_.rows() * (point + bytes_per_point());
    if (!is_thin(y_)) return needs;
    needs.memory = 8 * y_.rows() * (resident_width(y_) + 2) + 128 * k_;
    needs.held = 0;
    return needs;
  }

  void run(Runner& runner, const ResultGroup& result) override {
    points_.warn_of_rounded_integers(runner.device().context());
    points_.put_labels(result);
    if (options_.radius) return store_within_radius(runner, options_, points_, result);
    if (is_thin(y_)) return search_sparse(runner, result);
    const bool is_sharded = must_shard(runner, y_.rows(), needs().memory);
    with_real_type(point_type_, [&]<class Real>(Real) {
      is_sharded ? search_shards<Real>(runner, result) : search<Real>(runner, result);
    });
  }

  Verification verify(const StoredGroup& result) const override {
    if (options_.radius || options_.metric != NearestMetric::euclidean || is_thin(y_))
      return verify_by_definition(options_, points_, result);
    const std::vector<int64_t> sample = sample_indices(x_.rows(), 32);
    double wrong = 0;
    for (Interval rest{0, std::ssize(sample)}; !rest.empty();) {
      const Interval batch = rest.take(rows_per_pass(x_.columns() + k_));
      wrong += count_wrong(result, {sample.begin() + batch.begin, sample.begin() + batch.end});
    }
    return {fmt::format("the neighbours of {} rows", sample.size()), wrong, 0};
  }

 private:
  int64_t bytes_per_point() const {
    return Sizes::bytes_per_point(x_.columns()) +
           (options_.metric == NearestMetric::cosine ? 8 : 0);
  }

  /// The stored neighbours of these rows that the reference does not confirm, in one pass over y.
  int64_t count_wrong(const StoredGroup& result, const std::vector<int64_t>& rows) const {
    std::vector<reference::Nearest> searches;
    searches.reserve(rows.size());
    for (const int64_t i : rows) {
      searches.emplace_back(x_.read_rows<double>({i, i + 1}), k_, points_.is_symmetric() ? i : -1);
    }
    for (Interval rest{0, y_.rows()}; !rest.empty();) {
      const Interval block = rest.take(rows_per_pass(y_.columns()));
      const std::vector<double> y = y_.read_rows<double>(block);
      for (reference::Nearest& one : searches) one.add({y.data(), block.size(), y_.columns()});
    }
    int64_t wrong = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const auto expected = searches[i].take();
      const auto indices = result.read<int64_t>("indices", {rows[i], rows[i] + 1});
      const auto distances = result.read<double>("distances", {rows[i], rows[i] + 1});
      for (int64_t at = 0; at < k_; ++at) {
        double distance = expected[at].distance();
        if (type_ == DType::f32) distance = static_cast<float>(distance);
        const bool same = indices[at] == expected[at].index && distances[at] == distance;
        wrong += same && std::isfinite(distance) ? 0 : 1;
      }
    }
    return wrong;
  }

  template <class Real>
  void search(Runner& runner, const ResultGroup& result) const {
    Device& device = runner.device();
    const bool symmetric = points_.is_symmetric();
    const WholeRows<Real> y(runner, y_);
    const int64_t row_bytes = Sizes::bytes_per_row(x_.columns(), k_) + x_.columns() * sizeof(Real);
    const int64_t room = device.available(Memory::device) - y_.rows() * bytes_per_point();
    const int64_t block =
        block_rows(device, x_.rows(), row_bytes,
                   std::min<int64_t>(room / 4, device.is_gpu() ? 256 << 20 : 32 << 20));
    NearestSearch<Real> search(
        device, y.view(), k_, block,
        {.metric = options_.metric, .queries = x_.rows() / runner.rank_count()});
    std::optional<RowSource<Real>> x;
    if (!symmetric) x.emplace(device, x_, block);

    // A GPU thread follows one row, so fewer rows than this would take just as long.
    const int64_t grain = std::min<int64_t>(
        block, device.is_gpu() ? (search.has_tree() ? 1 << 18 : 4096) : 16 * device.pool().size());
    fill(runner, result, grain, block, [&](Interval piece, const NeighbourOutput& out) {
      search.find(x ? x->rows(piece) : y.view().row_block(piece), symmetric ? piece.begin : -1,
                  out);
      return search.range_faults();
    });
  }

  template <class Real>
  void search_shards(Runner& runner, const ResultGroup& result) const {
    Device& device = runner.device();
    const Interval own = own_shard(runner, y_.rows());
    const std::shared_ptr<const Array> shard = row_range(points_.y, own);
    RowSource<Real> y(device, *shard);
    ShardMerge merge(runner, own, options_.metric, k_, points_.is_symmetric());
    const int64_t row_bytes = Sizes::bytes_per_row(x_.columns(), k_ + 1) +
                              x_.columns() * sizeof(Real) + merge.bytes_per_row() +
                              PassingRows<Real>::bytes_per_row(x_.columns()) / runner.rank_count();
    const int64_t room = device.available(Memory::device) - own.size() * bytes_per_point();
    const int64_t block =
        block_rows(device, x_.rows(), row_bytes, std::min<int64_t>(room / 4, 256 << 20));
    NearestSearch<Real> search(device, y.all(), merge.k_of_shard(), block,
                               {.metric = options_.metric, .queries = x_.rows()});
    PassingRows<Real> x(runner, x_, runner.least(ceil_div(block, runner.rank_count())));
    // The parcels are searched together: one alone would leave most of a GPU's threads idle.
    const Buffer<Real> queries(device, block * x_.columns());
    const auto find = [&](Interval piece, const NeighbourOutput& out) {
      const MatrixView<Real> all{queries.data(), piece.size(), x_.columns()};
      x.for_each(piece, [&](Interval rows, MatrixView<const Real> values) {
        device.copy(all.row(rows.begin), values.data, rows.size() * all.columns * sizeof(Real));
      });
      search.find(all.as_const(), -1, merge.room_for(piece.size()));
      return merge.merge(piece, out);
    };
    fill(runner, result, std::min<int64_t>(block, device.is_gpu() ? 4096 : 64), block, find, true);
  }

  void search_sparse(Runner& runner, const ResultGroup& result) const {
    Device& device = runner.device();
    SparseSearch search(device, y_, {.metric = options_.metric});
    const int64_t block = sparse_block_rows(device, x_, 32 * k_);
    const int64_t grain =
        std::min<int64_t>(block, device.is_gpu() ? 4096 : 16 * device.pool().size());
    fill(runner, result, grain, block, [&](Interval piece, const NeighbourOutput& out) {
      search.find(x_.sparse_rows(piece), k_, points_.is_symmetric() ? piece.begin : -1, out);
      return search.range_faults();
    });
  }

  void fill(Runner& runner, const ResultGroup& result, int64_t grain, int64_t block,
            const std::function<RangeFaults(Interval, const NeighbourOutput&)>& find,
            bool is_joint = false) const {
    const Shape shape{x_.rows(), k_};
    RangeFaults faults;
    const auto produce = [&](Interval piece, const std::vector<void*>& outputs) {
      faults = find(piece, {static_cast<int64_t*>(outputs[0]), outputs[1], type_});
      if (faults.overflow == 0) return;
      throw UserError("the distance to a neighbour overflows in {}; {}", name_of(type_),
                      type_ == DType::f32 ? "add `precision: float64`" : "rescale the points");
    };
    // As a partial result, an underflow is known to rank 0 and to a run that resumes.
    const FillResult filled = runner.fill(
        {{result.path("indices"), x_.rows(), "rows", grain},
         {{result.path("indices"), DType::i64, shape}, {result.path("distances"), type_, shape}},
         produce,
         block,
         [&] { return Bytes(faults.underflow != 0 ? "underflow" : ""); },
         [](const Bytes& one, const Bytes& /*the same*/) { return one; },
         0,
         is_joint});
    if (filled.reduced.empty()) return;
    runner.device().context().warn(
        "some distances underflow in float32, and have lost some or all of their digits; the order "
        "of the neighbours is right. Add `precision: float64`");
  }

  NearestOptions options_;
  PointPair points_;
  const Array& x_;
  const Array& y_;
  int64_t k_;
  DType type_;
  DType point_type_;
};

}  // namespace

std::unique_ptr<Method> make_nearest(const NearestOptions& options, PointPair points) {
  points.require_shapes();
  const int64_t others = points.y->rows() - (points.is_symmetric() ? 1 : 0);
  if (options.k < 1 || (options.k > others && !options.radius) ||
      points.y->rows() > most_searched_points) {
    throw UserError("cannot search for the {} nearest of {} points", options.k, others);
  }
  return std::make_unique<Nearest>(options, std::move(points));
}

}  // namespace sunder
