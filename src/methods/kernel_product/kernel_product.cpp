#include "methods/kernel_product/kernel_product.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/quantity.hpp"
#include "kernels/dense/elementwise.hpp"
#include "methods/accumulated_bytes.hpp"
#include "methods/kernel_operator.hpp"
#include "methods/kernel_product/vectors.hpp"
#include "methods/kernel_product/verify.hpp"
#include "methods/kernel_range.hpp"
#include "methods/passing_rows.hpp"
#include "methods/row_labels.hpp"
#include "methods/row_source.hpp"
#include "methods/shards.hpp"
#include "methods/sparse/points.hpp"
#include "methods/whole_rows.hpp"

namespace sunder {
namespace {

class Product final : public Method {
 public:
  Product(const KernelProductOptions& options, PointPair points, int threads)
      : points_(std::move(points)),
        x_(*points_.x),
        y_(*points_.y),
        kernel_(options.kernel),
        type_(options.precision),
        count_(vector_count(points_)),
        shape_(points_.along_y ? points_.along_y->info().shape : Shape{}),
        held_(cpu::product_scratch_bytes(threads, count_, points_.is_symmetric()) +
              (points_.is_symmetric() ? accumulated_bytes(x_.rows() * count_) : 0)) {
    if (shape_.empty()) shape_.emplace_back();
    shape_[0] = x_.rows();
  }

  Needs needs() const override {
    const int64_t real = points_.allows_float(kernel_.function(), type_) && !is_thin(y_) ? 4 : 8;
    // With x = y: the vector and the sums in float64, and the vector in float32.
    const int64_t per_vector = points_.is_symmetric() ? 20 : real;
    return {
        fmt::format("{} x {} kernel values of {} features, times {} vector{}",
                    format_count(x_.rows()), format_count(y_.rows()), format_count(x_.columns()),
                    format_count(count_), count_ > 1 ? "s" : ""),
        (y_.rows() + 16) * (real * resident_width(y_) + per_vector * count_),
        x_.rows() * count_ * size_of(type_), held_,
        y_.rows() * (real * resident_width(y_) + (per_vector - real) * count_ + real * count_ / 2)};
  }

  void run(Runner& runner, const ResultGroup& result) override {
    const Context& context = runner.device().context();
    points_.warn_of_rounded_integers(context);
    const KernelFunction kernel = settle_kernel(kernel_, x_, runner, result);
    put_row_labels(result, x_);
    const bool is_sharded = must_shard(runner, y_.rows(), needs().memory + held_);
    // Work that was begun by rows goes on so, also where all points would fit.
    if (is_sharded) runner.once(result.path("sharded"), [] { return Bytes(); });
    const bool by_rows =
        is_thin(y_) || !points_.is_symmetric() || runner.is_finished(result.path("sharded"));
    const Reservation held(context.budget, is_sharded ? 0 : held_);
    const Interval own = is_sharded ? own_shard(runner, y_.rows()) : Interval{0, y_.rows()};
    const PointPair shard{
        points_.x, is_sharded ? row_range(points_.y, own) : points_.y,
        is_sharded && points_.along_y ? row_range(points_.along_y, own) : points_.along_y};
    const Job job{runner, kernel, shard, is_sharded, result};
    if (is_thin(*shard.y)) return multiply_sparse(job);
    with_real_type(
        points_.allows_float(kernel, type_) ? DType::f32 : DType::f64, [&]<class Real>(Real) {
          if (is_sharded)
            return multiply_passing(job, RowSource<Real>(runner.device(), *shard.y).all());
          const WholeRows<Real> y(runner, y_);
          by_rows ? multiply_dense(job, y.view())
                  : multiply_symmetric(runner, kernel, y.view(), result);
        });
  }

  Verification verify(const StoredGroup& result) const override {
    return verify_product(stored_kernel(kernel_, result), points_, type_, result);
  }

 private:
  struct Job {
    Runner& runner;
    const KernelFunction& kernel;
    const PointPair& points;  ///< with this rank's shard of y
    bool is_sharded;
    const ResultGroup& result;
  };

  /// Warns if a column of the product must underflow, and returns whether none can overflow.
  bool check_range(const Context& context, const KernelFunction& kernel,
                   const std::vector<long double>& norms) const {
    const KernelBound bound(kernel, x_, y_);
    const long double largest = std::ranges::max(norms);
    long double least = largest;
    for (const long double norm : norms) least = norm > 0 ? std::min(least, norm) : least;
    bound.warn_of_underflow(context, "the product", type_, least);
    // The factors of a GPU's RBF product reach 2^16 or e^16 before they cancel.
    return bound.fits(type_, largest * 0x1p24);
  }

  template <class Real>
  void multiply_symmetric(Runner& runner, const KernelFunction& kernel, MatrixView<const Real> x,
                          const ResultGroup& result) const {
    const DeviceVectors<double> vectors(runner.device(), points_);
    check_range(runner.device().context(), kernel, vectors.norms);
    KernelOperator<Real> matrix(runner, kernel, x, count_);
    const auto sums = std::make_shared<const std::vector<double>>(
        runner.accumulate(matrix.product(result.path("product"), vectors.view)));
    const MatrixView<const double> by_vector{sums->data(), count_, x.rows};
    with_real_type(type_, [&]<class Out>(Out) {
      for (int64_t at = 0; at < std::ssize(*sums); ++at) {
        if (std::isfinite(static_cast<Out>((*sums)[at]))) continue;
        refuse_non_finite(kernel, (*sums)[at], fmt::format("row {} of the product", at % x.rows),
                          type_);
      }
      result.replicated().put_rows("product", type_, shape_,
                                   [sums, by_vector](Interval rows, void* out) {
                                     auto* next = static_cast<Out*>(out);
                                     for (int64_t i = rows.begin; i < rows.end; ++i) {
                                       for (int64_t c = 0; c < by_vector.rows; ++c)
                                         *next++ = static_cast<Out>(by_vector(c, i));
                                     }
                                   });
    });
  }

  template <class Real>
  void multiply_dense(const Job& job, MatrixView<const Real> y) const {
    Device& device = job.runner.device();
    const DeviceVectors<Real> vectors(device, job.points);
    const int64_t block = block_rows(
        device, x_.rows(),
        CrossProduct<Real>::bytes_per_row(y.columns, count_) + y.columns * sizeof(Real), 64 << 20);
    CrossProduct<Real> product(device, job.kernel, y, vectors.view, block);
    RowSource<Real> x(device, x_, block);
    fill(
        job, vectors.norms, product.efficient_rows(), block,
        [&](Interval piece, void* out, DType type) { product.multiply(x.rows(piece), out, type); });
  }

  /// A piece has a parcel from each rank, so that all have work at every step round the ring.
  template <class Real>
  void multiply_passing(const Job& job, MatrixView<const Real> y) const {
    Device& device = job.runner.device();
    const int64_t ranks = job.runner.rank_count();
    const DeviceVectors<Real> vectors(device, job.points);
    const int64_t row_bytes = CrossProduct<Real>::bytes_per_row(y.columns, count_) +
                              PassingRows<Real>::bytes_per_row(y.columns) + 16 * count_ * ranks;
    const int64_t parcel =
        job.runner.least(block_rows(device, ceil_div(x_.rows(), ranks), row_bytes, 64 << 20));
    CrossProduct<Real> product(device, job.kernel, y, vectors.view, parcel);
    PassingRows<Real> x(job.runner, x_, parcel);
    fill(job, vectors.norms, ranks * std::min(product.efficient_rows(), parcel), ranks * parcel,
         [&](Interval piece, void* out, DType type) {
           x.for_each(piece, [&](Interval rows, MatrixView<const Real> values) {
             product.multiply(values, static_cast<char*>(out) + rows.begin * count_ * size_of(type),
                              type);
           });
         });
  }

  void multiply_sparse(const Job& job) const {
    Device& device = job.runner.device();
    const DeviceVectors<double> vectors(device, job.points);
    SparseKernel matrix(device, job.kernel, *job.points.y);
    const int64_t block = sparse_block_rows(device, x_, 32 * count_);
    const Buffer<double> buffer(device, block * count_);
    fill(job, vectors.norms, std::min<int64_t>(matrix.rows_per_launch(count_), 64), block,
         [&](Interval piece, void* out, DType type) {
           const MatrixView<double> sums{buffer.data(), count_, piece.size()};
           device.set_bytes(sums.data, 0, 8 * count_ * piece.size());
           matrix.add_product(matrix.load(x_.sparse_rows(piece)), vectors.view, sums);
           elementwise(device, Convert{sums.as_const(), out, type, true});
         });
  }

  void fill(const Job& job, const std::vector<long double>& norms, int64_t grain, int64_t block,
            const std::function<void(Interval, void* out, DType)>& multiply) const {
    Device& device = job.runner.device();
    std::optional<FiniteCheck> check;
    if (!check_range(device.context(), job.kernel, norms) || job.is_sharded)
      check.emplace(device, job.kernel, "the product", type_);
    const Buffer<double> total(device, job.is_sharded ? block * count_ : 0);
    const Buffer<double> own(device, total.size());
    const auto produce = [&](Interval piece, const std::vector<void*>& outputs) {
      if (job.is_sharded) {
        const int64_t length = piece.size() * count_;
        multiply(piece, own.data(), DType::f64);
        sum_over_shards(job.runner, length, total.data(),
                        [&](double* sums) { device.copy(sums, own.data(), 8 * length); });
        elementwise(device, Convert{{total.data(), piece.size(), count_}, outputs[0], type_});
      } else {
        multiply(piece, outputs[0], type_);
      }
      if (check) check->require(outputs[0], piece, count_);
    };
    // The phase "product" of one set of points is its blocks of K.
    const std::string phase =
        job.result.path(points_.is_symmetric() ? "product by rows" : "product");
    job.runner.fill({.phase = {phase, x_.rows(), "rows", grain},
                     .targets = {{job.result.path("product"), type_, shape_}},
                     .produce = produce,
                     .largest_piece = block,
                     .is_joint = job.is_sharded});
  }

  PointPair points_;
  const Array& x_;
  const Array& y_;
  KernelChoice kernel_;
  DType type_;
  int64_t count_;
  Shape shape_;
  int64_t held_;
};

}  // namespace

std::unique_ptr<Method> make_kernel_product(const KernelProductOptions& options, PointPair points,
                                            const Context& context) {
  points.require_shapes();
  return std::make_unique<Product>(options, std::move(points), context.limits.threads);
}

}  // namespace sunder
