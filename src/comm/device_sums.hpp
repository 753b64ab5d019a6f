#pragma once

#include "comm/communicator.hpp"
#include "device/device.hpp"

namespace sunder {

/// The all-reduce, and the pass round the ring of ranks, of what lies in device memory.
class DeviceSums {
 public:
  virtual ~DeviceSums() = default;
  /// As summaries show it: "nccl", "mpi", or "none" for one rank.
  virtual std::string name() const = 0;
  /// Collective. Waits for the device's queue, and replaces `values` with their sums over all
  /// ranks.
  virtual void sum(double* values, int64_t count) = 0;
  /// Collective. Waits for the device's queue, and passes as Communicator::pass does. `meanwhile`
  /// queues work that runs beside the transfer: it may read `own`, and must leave `received` alone.
  virtual void pass(const void* own, void* received, int64_t bytes,
                    const std::function<void()>& meanwhile) = 0;
};

/// Through host memory.
std::unique_ptr<DeviceSums> mpi_sums(Communicator& ranks, Device& device);

/// "2.28.9". Throws a RunError if sunder was built without NCCL, or cannot load it.
std::string nccl_version();
/// NCCL starts on first use, since many jobs never reduce and it takes half a second. If it
/// cannot, the run ends, or with `may_fall_back` goes on through MPI with a warning.
std::unique_ptr<DeviceSums> nccl_sums(Communicator& ranks, Device& device, bool may_fall_back);

}  // namespace sunder
