#pragma once

#include <string>
#include <vector>

#include "device/device.hpp"

namespace sunder {

/// The GPU with the fewest `runs`, or the first of those. Only cards of the first one's model are
/// taken: CUDA lists the fastest first, and another may be there just to drive a screen.
int least_busy_gpu(const std::vector<GpuInfo>& gpus, const std::vector<int>& runs);

/// Tells the other runs on this node that a GPU is in use, for as long as it lives. Free memory
/// cannot tell them, since runs that start together all find every GPU empty.
class GpuClaim {
 public:
  /// Claims the GPU with that `index`, or with -1 the least busy one.
  GpuClaim(const std::vector<GpuInfo>& gpus, int index);
  GpuClaim(const GpuClaim&) = delete;
  ~GpuClaim();

  int index() const { return index_; }

 private:
  int index_;
  int socket_;
};

/// The GPU that this thread has last worked on, or else the first.
int current_gpu();

}  // namespace sunder
