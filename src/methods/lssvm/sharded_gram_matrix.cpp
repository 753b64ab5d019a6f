// Each rank holds its shard of the points, and makes its shard of a product: the other shards come
// by in parcels, each with its entries of the vectors. No rank holds anything as long as all the
// points. That gives up K's symmetry, and so takes twice the kernel values.

#include <algorithm>

#include "kernels/dense/elementwise.hpp"
#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/kernel_operator.hpp"
#include "methods/lssvm/gram_matrix.hpp"
#include "methods/lssvm/solve.hpp"
#include "methods/row_source.hpp"
#include "methods/shards.hpp"

namespace sunder {
namespace {

class ShardedGram final : public GramMatrix {
 public:
  ShardedGram(Runner& runner, const KernelFunction& kernel, std::shared_ptr<const Array> points,
              int64_t vectors)
      : runner_(runner),
        device_(runner.device()),
        kernel_(kernel),
        points_(std::move(points)),
        n_(points_->rows()),
        d_(points_->columns()),
        own_(own_shard(runner, n_)),
        values_(rows_on_device<double>(device_, *row_range(points_, own_))),
        shard_{values_.data(), own_.size(), d_},
        resident_(device_, kernel, shard_),
        vectors_(vectors),
        block_(runner.least(rows_per_parcel())),
        parcels_(device_, 2 * ring_of(vectors).parcel_bytes()),
        prepared_(device_, block_ * resident_.kernel().bytes_per_point()) {}

  bool is_sharded() const override { return true; }

  void apply(MatrixView<const double> vectors, double* out) override {
    const MatrixView<double> sums{out, vectors.rows, own_.size()};
    device_.set_bytes(out, 0, 8 * sums.rows * sums.columns);
    Ring ring = ring_of(vectors.rows);
    ring.room = parcels_.data();
    ring.pack = [&](Interval rows, void* parcel) {
      auto* points = static_cast<double*>(parcel);
      device_.copy(points, shard_.row(within_shard(rows).begin), 8 * rows.size() * d_);
      elementwise(device_,
                  Convert{vectors.column_block(within_shard(rows)), points + rows.size() * d_});
    };
    ring.visit = [&](Interval rows, const void* parcel) {
      const MatrixView<const double> points{static_cast<const double*>(parcel), rows.size(), d_};
      add_product(points, {points.row(points.rows), vectors.rows, points.rows}, sums);
    };
    runner_.pass_round(ring);
  }

  std::vector<double> diagonal(Interval shard) override {
    std::vector<double> diagonal;
    for_each_row(*points_, kernel_.metric() == Metric::dot ? shard : Interval{},
                 [&](const double* point) {
                   diagonal.push_back(reference::kernel_value(kernel_, point, point, d_));
                 });
    diagonal.resize(shard.size(), 1);
    return diagonal;
  }

  /// One rank does this alone, so it reads the points again.
  void fill_rows(Interval rows, MatrixView<double> out) override {
    RowSource<double> all(device_, *points_, block_);
    for (Interval rest = rows; !rest.empty();) {
      const Interval some = rest.take(block_);
      const Buffer<double> held = rows_on_device<double>(device_, *row_range(points_, some));
      for (Interval columns{0, n_}; !columns.empty();) {
        const Interval block = columns.take(block_);
        fill({held.data(), some.size(), d_}, all.rows(block),
             {&out(some.begin - rows.begin, block.begin), 0, 0, out.stride});
      }
      device_.synchronize("filling the kernel matrix");
    }
  }

  void choose_pivots(const std::vector<int64_t>& rows) override {
    release_pivots();
    pivots_ = Buffer<double>(device_, std::ssize(rows) * d_);
    for (int64_t place = 0; const int64_t row : rows)
      upload(device_, pivots_.data() + d_ * place++, points_->read_rows<double>({row, row + 1}));
  }
  /// The columns are within the shard.
  void fill_pivot_rows(Interval columns, MatrixView<double> out) override {
    fill(pivots(), shard_.row_block(within_shard(columns)), out);
  }
  void fill_among_pivots(MatrixView<double> out) override { fill(pivots(), pivots(), out); }
  void release_pivots() override {
    device_.synchronize("working on pivots");
    pivots_ = {};
  }

  double seconds_per_pair(int64_t vectors) const override {
    return resident_.seconds_per_pair(vectors);
  }
  double seconds_per_product() const override {
    return seconds_per_pair(vectors_) * n_ * own_.size();
  }

 private:
  Ring ring_of(int64_t vectors) const { return {n_, block_, 8 * (d_ + vectors)}; }
  /// A visit of a few launches hides the ranks' wait for each other.
  int64_t rows_per_parcel() const {
    const int64_t blocks =
        ceil_div(4 * resident_.units_per_launch(vectors_), ceil_div(own_.size(), PairGrid::side));
    // The solver's vectors come later, and must still fit.
    const int64_t room =
        device_.available(Memory::device) - lssvm_buffer_bytes(own_.size(), 0, vectors_);
    return block_rows(device_,
                      std::min(ceil_div(n_, runner_.rank_count()), blocks * PairGrid::side),
                      32 * (d_ + vectors_), std::min<int64_t>(room / 4, 128 << 20));
  }
  Interval within_shard(Interval rows) const {
    return {rows.begin - own_.begin, rows.end - own_.begin};
  }

  /// sums += vectors K(visitors, shard)
  void add_product(MatrixView<const double> visitors, MatrixView<const double> vectors,
                   MatrixView<double> sums) {
    const PairKernel<double>& kernel = resident_.kernel();
    const Pairs<double> pairs{kernel.method(), resident_.points(),
                              kernel.prepare(visitors, prepared_)};
    const PairGrid grid{own_.size(), visitors.rows};
    for (Interval rest{0, grid.units()}; !rest.empty();) {
      const Interval units = rest.take(resident_.units_per_launch(vectors.rows));
      kernel_product<double>(device_, {pairs, grid, units, vectors, sums});
    }
  }

  MatrixView<const double> pivots() const { return {pivots_.data(), pivots_.size() / d_, d_}; }
  void fill(MatrixView<const double> x, MatrixView<const double> y, MatrixView<double> out) {
    kernel_matrix(device_, kernel_, x, y, {out.data, DType::f64, out.stride});
  }

  Runner& runner_;
  Device& device_;
  KernelFunction kernel_;
  std::shared_ptr<const Array> points_;
  int64_t n_;
  int64_t d_;
  Interval own_;
  Buffer<double> values_;
  MatrixView<const double> shard_;
  ResidentPoints<double> resident_;
  int64_t vectors_;
  int64_t block_;  ///< the rows of a parcel
  Buffer<char> parcels_;
  Buffer<char> prepared_;
  Buffer<double> pivots_;
};

}  // namespace

std::unique_ptr<GramMatrix> sharded_gram_matrix(Runner& runner, const KernelFunction& kernel,
                                                std::shared_ptr<const Array> points,
                                                int64_t vectors) {
  return std::make_unique<ShardedGram>(runner, kernel, std::move(points), vectors);
}

}  // namespace sunder
