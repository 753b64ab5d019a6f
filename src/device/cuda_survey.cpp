#include "device/cuda_survey.hpp"

#include "device/cuda_device.hpp"

namespace sunder::cuda {
namespace {

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int driver_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

std::string explain(cudaError_t status) {
  if (driver_version() == 0) return "no NVIDIA driver was found";
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format("the NVIDIA driver supports CUDA {}, and this sunder was built with {}",
                       version_text(driver_version()), version_text(CUDART_VERSION));
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    return "no GPU is visible (see CUDA_VISIBLE_DEVICES)";
  }
  return cudaGetErrorString(status);
}

}  // namespace

GpuSurvey survey() {
  GpuSurvey found;
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  for (int index = 0; index < count && status == cudaSuccess; ++index) {
    cudaDeviceProp properties{};
    status = cudaGetDeviceProperties(&properties, index);
    std::string uuid;
    for (const char byte : properties.uuid.bytes) {
      uuid += fmt::format("{:02x}", static_cast<unsigned char>(byte));
    }
    found.gpus.push_back({properties.name, uuid, properties.major * 10 + properties.minor,
                          static_cast<int64_t>(properties.totalGlobalMem)});
  }
  if (status != cudaSuccess || count == 0) return {.why_none = explain(status)};
  return found;
}

std::unique_ptr<Device> open(int index, const Context& context, int sharers) {
  return std::make_unique<Gpu>(index, context, sharers);
}

int current() {
  int index = 0;
  cudaGetDevice(&index);
  return index;
}

std::string versions() {
  return fmt::format("runtime {}, driver {}", version_text(CUDART_VERSION),
                     driver_version() == 0 ? "none" : version_text(driver_version()));
}

}  // namespace sunder::cuda
