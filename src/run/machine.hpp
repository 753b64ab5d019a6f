#pragma once

#include "comm/device_sums.hpp"
#include "device/gpu_claim.hpp"
#include "run/run_options.hpp"

namespace sunder {

/// What one rank works with.
struct Machine {
  std::unique_ptr<GpuClaim> claim;
  std::shared_ptr<Device> device;
  std::unique_ptr<DeviceSums> sums;
};

/// Collective: chooses each rank's device, limits and collectives, and notes the choice.
Machine open_machine(Context context, const MachineChoice& choice);

}  // namespace sunder
