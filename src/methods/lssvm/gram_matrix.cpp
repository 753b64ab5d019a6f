#include "methods/lssvm/gram_matrix.hpp"

#include "kernels/dense/elementwise.hpp"
#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/kernel_operator.hpp"
#include "methods/lssvm/solve.hpp"
#include "methods/shards.hpp"
#include "methods/sparse/points.hpp"
#include "methods/whole_rows.hpp"

namespace sunder {
namespace {

KernelOutput as_output(MatrixView<double> out) { return {out.data, DType::f64, out.stride}; }

class DenseGram final : public GramMatrix {
 public:
  DenseGram(Runner& runner, const KernelFunction& kernel, const Array& points, int64_t vectors)
      : device_(runner.device()),
        kernel_(kernel),
        values_(runner, points),
        points_(values_.view()),
        matrix_(runner, kernel, points_, vectors) {}

  void apply(MatrixView<const double> vectors, double* out) override {
    matrix_.apply(vectors, out);
  }
  void keep_blocks(int64_t bytes) override { matrix_.keep_blocks(bytes); }

  std::vector<double> diagonal(Interval shard) override {
    std::vector<double> diagonal(shard.size(), 1);  // as for every kernel of a distance
    for (Interval rest = kernel_.metric() == Metric::dot ? shard : Interval{}; !rest.empty();) {
      const Interval block = rest.take(rows_per_host_block(points_.columns));
      const std::vector<double> values =
          download(device_, points_.row(block.begin), block.size() * points_.columns);
      for (int64_t i = 0; i < block.size(); ++i) {
        const double* point = &values[i * points_.columns];
        diagonal[block.begin - shard.begin + i] =
            reference::kernel_value(kernel_, point, point, points_.columns);
      }
    }
    return diagonal;
  }

  void fill_rows(Interval rows, MatrixView<double> out) override {
    fill(all().row_block(rows), all(), out);
  }

  void choose_pivots(const std::vector<int64_t>& rows) override {
    const PairKernel<double>& pairs = matrix_.resident().kernel();
    if (indices_.size() < std::ssize(rows)) {
      release_pivots();
      indices_ = Buffer<int64_t>(device_, std::ssize(rows));
      gathered_ = Buffer<double>(device_, indices_.size() * points_.columns);
      room_ = Buffer<char>(device_, indices_.size() * pairs.bytes_per_point());
    }
    const MatrixView<double> chosen{gathered_.data(), std::ssize(rows), points_.columns};
    upload(device_, indices_.data(), rows);
    elementwise(device_, GatherRows<double>{points_, indices_.data(), chosen});
    pivots_ = pairs.prepare(chosen.as_const(), room_);
  }
  void fill_pivot_rows(Interval columns, MatrixView<double> out) override {
    fill(pivots_, all().row_block(columns), out);
  }
  void fill_among_pivots(MatrixView<double> out) override { fill(pivots_, pivots_, out); }
  void release_pivots() override {
    device_.synchronize("working on pivots");
    indices_ = {}, gathered_ = {}, room_ = {};
  }

  double seconds_per_pair(int64_t vectors) const override {
    return matrix_.resident().seconds_per_pair(vectors);
  }
  double seconds_per_product() const override { return matrix_.seconds_per_product(); }
  MatrixView<const double> dense_points() const override { return points_; }

 private:
  const Points<double>& all() const { return matrix_.resident().points(); }
  void fill(const Points<double>& x, const Points<double>& y, MatrixView<double> out) {
    kernel_matrix<double>(device_, {matrix_.resident().kernel().method(), x, y}, as_output(out));
  }

  Device& device_;
  KernelFunction kernel_;
  WholeRows<double> values_;
  MatrixView<const double> points_;
  KernelOperator<double> matrix_;
  Buffer<int64_t> indices_;
  Buffer<double> gathered_;
  Buffer<char> room_;
  Points<double> pivots_;
};

class SparseGram final : public GramMatrix {
 public:
  SparseGram(Runner& runner, const KernelFunction& kernel, const Array& points, int64_t vectors)
      : runner_(runner),
        device_(runner.device()),
        kernel_(kernel),
        columns_(points.columns()),
        vectors_(vectors),
        matrix_(device_, kernel, points),
        n_(matrix_.size()),
        grain_(runner.least(
            std::min(matrix_.rows_per_launch(vectors), ceil_div(n_, 4 * runner.rank_count())))) {}

  void apply(MatrixView<const double> vectors, double* out) override {
    const auto add = [&](Interval rows, double* sums) {
      matrix_.add_product(matrix_.points().row_block(rows), vectors,
                          MatrixView<double>{sums, vectors.rows, n_}.column_block(rows));
    };
    runner_.accumulate_unsaved({{"", n_, "rows of K", grain_}, vectors.rows * n_, add}, out);
  }

  std::vector<double> diagonal(Interval shard) override {
    std::vector<double> diagonal =
        download(device_, matrix_.points().sizes + shard.begin, shard.size());
    for (double& value : diagonal)
      value = kernel_.metric() == Metric::dot ? kernel_of_dot(kernel_, value) : 1;
    return diagonal;
  }

  void fill_rows(Interval rows, MatrixView<double> out) override {
    matrix_.fill(matrix_.points().row_block(rows), {0, n_}, as_output(out));
  }

  void choose_pivots(const std::vector<int64_t>& rows) override {
    const SparseView all = matrix_.points().rows;
    SparseRows chosen;
    for (const int64_t row : rows) {
      const std::vector<int64_t> ends = download(device_, all.starts + row, 2);
      const int64_t size = ends[1] - ends[0];
      chosen.append(size == 0 ? SparseRows{{0, 0}}
                              : SparseRows{{0, size},
                                           download(device_, all.columns + ends[0], size),
                                           download(device_, all.values + ends[0], size)});
    }
    release_pivots();
    pivots_ = std::make_unique<SparseKernel>(device_, kernel_, std::move(chosen), columns_);
  }
  void fill_pivot_rows(Interval columns, MatrixView<double> out) override {
    matrix_.fill(pivots_->points(), columns, as_output(out));
  }
  void fill_among_pivots(MatrixView<double> out) override {
    pivots_->fill(pivots_->points(), {0, pivots_->size()}, as_output(out));
  }
  void release_pivots() override {
    device_.synchronize("working on pivots");
    pivots_.reset();
  }

  double seconds_per_pair(int64_t vectors) const override {
    return matrix_.seconds_per_pair(vectors);
  }
  double seconds_per_product() const override {
    return seconds_per_pair(vectors_) * n_ * n_ / runner_.rank_count();
  }

 private:
  Runner& runner_;
  Device& device_;
  KernelFunction kernel_;
  int64_t columns_;
  int64_t vectors_;
  SparseKernel matrix_;
  int64_t n_;
  int64_t grain_;
  std::unique_ptr<SparseKernel> pivots_;
};

}  // namespace

std::unique_ptr<GramMatrix> GramMatrix::of(Runner& runner, const KernelFunction& kernel,
                                           const std::shared_ptr<const Array>& points,
                                           int64_t vectors) {
  if (is_thin(*points)) return std::make_unique<SparseGram>(runner, kernel, *points, vectors);
  if (must_shard(runner, points->rows(),
                 lssvm_buffer_bytes(points->rows(), points->columns(), vectors)))
    return sharded_gram_matrix(runner, kernel, points, vectors);
  return std::make_unique<DenseGram>(runner, kernel, *points, vectors);
}

}  // namespace sunder
