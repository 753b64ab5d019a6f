#include <cblas.h>
#include <lapack.h>

#include "device/openblas.hpp"
#include "kernels/dense/dense.hpp"

namespace sunder::cpu {
namespace {

class LapackFactors final : public Factors {
 public:
  LapackFactors(MatrixView<double> matrix, bool definite)
      : data_(matrix.data), order_(matrix.rows), stride_(matrix.stride) {
    if (definite) {
      LAPACK_dpotrf("L", &order_, data_, &stride_, &status_);
    } else {
      pivots_.resize(order_);
      LAPACK_dgetrf(&order_, &order_, data_, &stride_, pivots_.data(), &status_);
    }
  }

  bool succeeded() const { return status_ == 0; }

  void solve(MatrixView<double> vectors) override {
    const auto count = static_cast<lapack_int>(vectors.rows);
    const auto stride = static_cast<lapack_int>(vectors.stride);
    if (pivots_.empty()) {
      LAPACK_dpotrs("L", &order_, &count, data_, &stride_, vectors.data, &stride, &status_);
    } else {
      LAPACK_dgetrs("N", &order_, &count, data_, &stride_, pivots_.data(), vectors.data, &stride,
                    &status_);
    }
  }

 private:
  double* data_;
  lapack_int order_;
  lapack_int stride_;
  lapack_int status_ = 0;
  std::vector<lapack_int> pivots_;
};

void blas_multiply(double scale, Operand a, Operand b, double keep, MatrixView<double> out) {
  const auto form = [](bool transposed) { return transposed ? CblasTrans : CblasNoTrans; };
  if (out.rows == 1 && !a.transposed && a.columns() > 0) {
    cblas_dgemv(CblasRowMajor, form(!b.transposed), b.matrix.rows, b.matrix.columns, scale,
                b.matrix.data, b.matrix.stride, a.matrix.data, 1, keep, out.data, 1);
    return;
  }
  cblas_dgemm(CblasRowMajor, form(a.transposed), form(b.transposed), out.rows, out.columns,
              a.columns(), scale, a.matrix.data, a.matrix.stride, b.matrix.data, b.matrix.stride,
              keep, out.data, out.stride);
}

class OpenBlas final : public Dense {
 public:
  explicit OpenBlas(ThreadPool& pool) : pool_(pool) {}

  void multiply(double scale, Operand a, Operand b, double keep, MatrixView<double> out) override {
    // BLAS shares out a small `b` badly, and its idle threads would spin in the way of ours.
    constexpr int64_t height = 64;
    if (!a.transposed && out.rows >= 2 * height && a.columns() * out.columns <= 1 << 15) {
      openblas::use_threads(1);
      // Waking a thread takes as long as 2^16 multiply-adds.
      const int64_t share =
          round_up(ceil_div(1 << 16, std::max<int64_t>(a.columns() * out.columns, 1)), height);
      return pool_.for_each(ceil_div(out.rows, share), [&](int64_t task, int /*thread*/) {
        const openblas::Turn turn;
        for (Interval rest = Interval{task * share, out.rows}.take(share); !rest.empty();) {
          const Interval rows = rest.take(height);
          blas_multiply(scale, a.matrix.row_block(rows), b, keep, out.row_block(rows));
        }
      });
    }
    openblas::use_threads(pool_.size());
    blas_multiply(scale, a, b, keep, out);
  }

  void add_gram(MatrixView<const double> a, MatrixView<double> out) override {
    openblas::use_threads(pool_.size());
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, a.rows, a.columns, 1, a.data, a.stride, 1,
                out.data, out.stride);
  }

  void divide(MatrixView<double> values, Operand lower) override {
    openblas::use_threads(values.rows > 16 ? pool_.size() : 1);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, lower.transposed ? CblasTrans : CblasNoTrans,
                CblasNonUnit, values.rows, values.columns, 1, lower.matrix.data,
                lower.matrix.stride, values.data, values.stride);
  }

  std::vector<double> dots(MatrixView<double> a, MatrixView<double> b) override {
    openblas::use_threads(1);
    std::vector<double> found(a.rows);
    for (int64_t i = 0; i < a.rows; ++i) found[i] = cblas_ddot(a.columns, a.row(i), 1, b.row(i), 1);
    return found;
  }

  void add(double scale, const double* from, double* to, int64_t count, int64_t step) override {
    for (int64_t i = 0; i < count; ++i) to[i * step] += scale * from[i];
  }

  std::unique_ptr<Factors> factor(MatrixView<double> matrix, bool definite) override {
    openblas::use_threads(matrix.rows > 256 ? pool_.size() : 1);
    auto factors = std::make_unique<LapackFactors>(matrix, definite);
    if (!factors->succeeded()) return nullptr;
    return factors;
  }

 private:
  ThreadPool& pool_;
};

}  // namespace

std::unique_ptr<Dense> open_dense(Device& device) {
  return std::make_unique<OpenBlas>(device.pool());
}

}  // namespace sunder::cpu
