// cuBLAS reads a row-major matrix as its transpose, so operands and triangles trade places.

#include "device/buffer.hpp"
#include "device/cuda_libraries.hpp"
#include "kernels/dense/dense.hpp"

namespace sunder::cuda {
namespace {

class SolverFactors final : public Factors {
 public:
  SolverFactors(Gpu& gpu, MatrixView<double> matrix, bool definite)
      : libraries_(gpu.libraries()),
        matrix_(matrix),
        pivots_(gpu, definite ? 0 : matrix.rows),
        status_(gpu, 1) {
    const int64_t n = matrix.rows;
    size_t device_bytes = 0;
    size_t host_bytes = 0;
    check(definite ? SUNDER_CUSOLVER(cusolverDnXpotrf_bufferSize)(
                         libraries_.solver(), nullptr, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F,
                         matrix.data, matrix.stride, CUDA_R_64F, &device_bytes, &host_bytes)
                   : SUNDER_CUSOLVER(cusolverDnXgetrf_bufferSize)(
                         libraries_.solver(), nullptr, n, n, CUDA_R_64F, matrix.data, matrix.stride,
                         CUDA_R_64F, &device_bytes, &host_bytes));
    const Buffer<char> device_work(gpu, static_cast<int64_t>(device_bytes));
    std::vector<char> host_work(host_bytes);
    check(definite ? SUNDER_CUSOLVER(cusolverDnXpotrf)(
                         libraries_.solver(), nullptr, CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F,
                         matrix.data, matrix.stride, CUDA_R_64F, device_work.data(), device_bytes,
                         host_work.data(), host_bytes, status_.data())
                   : SUNDER_CUSOLVER(cusolverDnXgetrf)(
                         libraries_.solver(), nullptr, n, n, CUDA_R_64F, matrix.data, matrix.stride,
                         pivots_.data(), CUDA_R_64F, device_work.data(), device_bytes,
                         host_work.data(), host_bytes, status_.data()));
    gpu.synchronize("factoring a matrix");
  }

  bool succeeded() const { return status_.download().front() == 0; }

  void solve(MatrixView<double> vectors) override {
    check(pivots_.size() == 0
              ? SUNDER_CUSOLVER(cusolverDnXpotrs)(
                    libraries_.solver(), nullptr, CUBLAS_FILL_MODE_LOWER, matrix_.rows,
                    vectors.rows, CUDA_R_64F, matrix_.data, matrix_.stride, CUDA_R_64F,
                    vectors.data, vectors.stride, status_.data())
              : SUNDER_CUSOLVER(cusolverDnXgetrs)(
                    libraries_.solver(), nullptr, CUBLAS_OP_N, matrix_.rows, vectors.rows,
                    CUDA_R_64F, matrix_.data, matrix_.stride, pivots_.data(), CUDA_R_64F,
                    vectors.data, vectors.stride, status_.data()));
  }

 private:
  void check(cusolverStatus_t status) const { libraries_.check(status, "solving a dense system"); }

  Libraries& libraries_;
  MatrixView<double> matrix_;
  Buffer<int64_t> pivots_;
  Buffer<int> status_;
};

/// LAPACK finishes a small matrix before cuSOLVER has loaded.
class HostFactors final : public Factors {
 public:
  static constexpr int64_t largest = 2048;

  HostFactors(Gpu& gpu, MatrixView<double> matrix, bool definite)
      : gpu_(gpu), matrix_(on_host(matrix)) {
    factors_ = cpu::open_dense(gpu)->factor(
        {matrix_.data(), matrix.rows, matrix.columns, matrix.stride}, definite);
  }

  bool succeeded() const { return factors_ != nullptr; }

  void solve(MatrixView<double> vectors) override {
    std::vector<double> values = on_host(vectors);
    factors_->solve({values.data(), vectors.rows, vectors.columns, vectors.stride});
    upload(gpu_, vectors.data, values);
  }

 private:
  std::vector<double> on_host(MatrixView<double> matrix) {
    return download(gpu_, matrix.data, (matrix.rows - 1) * matrix.stride + matrix.columns);
  }

  Gpu& gpu_;
  std::vector<double> matrix_;
  std::unique_ptr<Factors> factors_;
};

class Cublas final : public Dense {
 public:
  explicit Cublas(Gpu& gpu) : gpu_(gpu), handle_(gpu.libraries().blas()) {}

  void multiply(double scale, Operand a, Operand b, double keep, MatrixView<double> out) override {
    const auto form = [](bool transposed) { return transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
    check(SUNDER_CUBLAS(cublasDgemm)(handle_, form(b.transposed), form(a.transposed), out.columns,
                                     out.rows, a.columns(), &scale, b.matrix.data, b.matrix.stride,
                                     a.matrix.data, a.matrix.stride, &keep, out.data, out.stride));
  }

  void add_gram(MatrixView<const double> a, MatrixView<double> out) override {
    const double one = 1;
    check(SUNDER_CUBLAS(cublasDsyrk)(handle_, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_T, a.rows,
                                     a.columns, &one, a.data, a.stride, &one, out.data,
                                     out.stride));
  }

  void divide(MatrixView<double> values, Operand lower) override {
    const double one = 1;
    check(SUNDER_CUBLAS(cublasDtrsm)(
        handle_, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER,
        lower.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, values.columns,
        values.rows, &one, lower.matrix.data, lower.matrix.stride, values.data, values.stride));
  }

  // A result on the host would make each row wait for the GPU.
  std::vector<double> dots(MatrixView<double> a, MatrixView<double> b) override {
    std::vector<double> found(a.rows);
    const Buffer<double> results(gpu_, std::min<int64_t>(a.rows, 512));
    for (Interval rest{0, a.columns > 0 ? a.rows : 0}; !rest.empty();) {
      const Interval rows = rest.take(results.size());
      cublasStatus_t status =
          SUNDER_CUBLAS(cublasSetPointerMode)(handle_, CUBLAS_POINTER_MODE_DEVICE);
      for (int64_t i = rows.begin; i < rows.end && status == CUBLAS_STATUS_SUCCESS; ++i) {
        status = SUNDER_CUBLAS(cublasDdot)(handle_, a.columns, a.row(i), 1, b.row(i), 1,
                                           results.data() + (i - rows.begin));
      }
      check(SUNDER_CUBLAS(cublasSetPointerMode)(handle_, CUBLAS_POINTER_MODE_HOST));
      check(status);
      std::ranges::copy(download(gpu_, results.data(), rows.size()), &found[rows.begin]);
    }
    return found;
  }

  void add(double scale, const double* from, double* to, int64_t count, int64_t step) override {
    check(SUNDER_CUBLAS(cublasDaxpy_64)(handle_, count, &scale, from, 1, to, step));
  }

  std::unique_ptr<Factors> factor(MatrixView<double> matrix, bool definite) override {
    const auto if_succeeded = [](auto factors) -> std::unique_ptr<Factors> {
      if (!factors->succeeded()) return nullptr;
      return factors;
    };
    return matrix.rows <= HostFactors::largest
               ? if_succeeded(std::make_unique<HostFactors>(gpu_, matrix, definite))
               : if_succeeded(std::make_unique<SolverFactors>(gpu_, matrix, definite));
  }

 private:
  void check(cublasStatus_t status) { gpu_.libraries().check(status, "multiplying matrices"); }

  Gpu& gpu_;
  cublasHandle_t handle_;
};

}  // namespace

std::unique_ptr<Dense> open_dense(Device& device) {
  return std::make_unique<Cublas>(gpu_of(device));
}

double arithmetic_rate(Device& device, DType type) {
  const Gpu& gpu = gpu_of(device);
  const cudaDeviceProp& card = gpu.properties();
  const int lanes = card.major * 10 + card.minor <= 80 ? 64 : 128;
  int index = 0;
  int slowdown = 1;
  if (type == DType::f64) {
    gpu.check(cudaGetDevice(&index), "reading its properties");
    gpu.check(cudaDeviceGetAttribute(&slowdown, cudaDevAttrSingleToDoublePrecisionPerfRatio, index),
              "reading its properties");
  }
  return 1.5e9 * card.multiProcessorCount * lanes / slowdown;
}

}  // namespace sunder::cuda
