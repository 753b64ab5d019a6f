#pragma once

#include "device/device.hpp"

/// The ways into the GPU back end that need no CUDA header.
namespace sunder::cuda {

GpuSurvey survey();
std::unique_ptr<Device> open(int index, const Context& context, int sharers);
int current();
/// "runtime 13.0, driver 13.0"
std::string versions();

}  // namespace sunder::cuda
