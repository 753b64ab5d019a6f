#include "device/buffer.hpp"
#include "device/cuda_libraries.hpp"
#include "kernels/eigen/eigen.hpp"

namespace sunder::cuda {

EigenPairs largest_eigenpairs(Device& device, std::vector<double> matrix, int64_t n,
                              int64_t count) {
  constexpr std::string_view doing = "finding eigenvectors";
  Libraries& libraries = gpu_of(device).libraries();
  const Buffer<double> vectors(device, std::exchange(matrix, {}));
  const Buffer<double> values(device, n);
  const Buffer<int> status(device, 1);
  const auto call = [&](auto function, auto... workspace) {
    libraries.check(function(libraries.solver(), nullptr, CUSOLVER_EIG_MODE_VECTOR,
                             CUBLAS_FILL_MODE_LOWER, n, CUDA_R_64F, vectors.data(), n, CUDA_R_64F,
                             values.data(), CUDA_R_64F, workspace...),
                    doing);
  };
  size_t device_bytes = 0;
  size_t host_bytes = 0;
  call(SUNDER_CUSOLVER(cusolverDnXsyevd_bufferSize), &device_bytes, &host_bytes);
  const Buffer<char> device_work(device, static_cast<int64_t>(device_bytes));
  std::vector<char> host_work(host_bytes);
  call(SUNDER_CUSOLVER(cusolverDnXsyevd), device_work.data(), device_bytes, host_work.data(),
       host_bytes, status.data());
  device.synchronize(doing);
  if (status.download().front() != 0) {
    throw RunError("cuSOLVER's eigensolver did not converge on a {0} x {0} matrix on {1}", n,
                   device.name());
  }
  return {download(device, values.data() + (n - count), count),
          download(device, vectors.data() + (n - count) * n, count * n)};
}

}  // namespace sunder::cuda
