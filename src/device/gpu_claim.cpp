// A claim is a name among Linux's abstract sockets, on which nothing is ever sent. All users of a
// node see such names, only one process can hold each, and a killed one leaves nothing behind.

#include "device/gpu_claim.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "device/cuda_survey.hpp"

namespace sunder {
namespace {

constexpr int slots_per_gpu = 32;

int new_socket() { return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0); }

/// Whether `call`, which is bind or connect, succeeds with the name of a GPU's slot.
bool call_on_slot(decltype(&connect) call, int socket, const GpuInfo& gpu, int slot) {
  const std::string name = fmt::format("sunder-gpu-{}-{}", gpu.uuid, slot);
  sockaddr_un address{.sun_family = AF_UNIX};
  const size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return call(socket, reinterpret_cast<const sockaddr*>(&address),
              offsetof(sockaddr_un, sun_path) + 1 + length) == 0;
}

std::vector<int> free_slots(const GpuInfo& gpu) {
  std::vector<int> slots;
  const int probe = new_socket();
  for (int slot = 0; slot < slots_per_gpu; ++slot) {
    if (!call_on_slot(connect, probe, gpu, slot)) slots.push_back(slot);
  }
  close(probe);
  return slots;
}

}  // namespace

int least_busy_gpu(const std::vector<GpuInfo>& gpus, const std::vector<int>& runs) {
  int best = 0;
  for (int index = 1; index < std::ssize(gpus); ++index) {
    if (gpus[index].name == gpus[0].name && runs[index] < runs[best]) best = index;
  }
  return best;
}

// Where no claim can be made, the run goes on without one.
GpuClaim::GpuClaim(const std::vector<GpuInfo>& gpus, int index)
    : index_(gpus.size() == 1 ? std::max(index, 0) : index), socket_(new_socket()) {
  if (index_ >= 0) {
    for (int slot = 0; index_ < std::ssize(gpus) && slot < slots_per_gpu; ++slot) {
      if (call_on_slot(bind, socket_, gpus[index_], slot)) break;
    }
    return;
  }
  // A slot is lost only to a run that has just taken it, so then the runs are counted again.
  for (auto tries = slots_per_gpu * std::ssize(gpus); tries > 0; --tries) {
    std::vector<std::vector<int>> free(gpus.size());
    std::vector<int> runs(gpus.size());
    for (size_t i = 0; i < gpus.size(); ++i) {
      free[i] = free_slots(gpus[i]);
      runs[i] = slots_per_gpu - static_cast<int>(free[i].size());
    }
    index_ = least_busy_gpu(gpus, runs);
    if (free[index_].empty() || call_on_slot(bind, socket_, gpus[index_], free[index_][0]) ||
        errno != EADDRINUSE) {
      return;
    }
  }
}

GpuClaim::~GpuClaim() { close(socket_); }

int current_gpu() {
  if constexpr (has_cuda) return cuda::current();
  return 0;
}

}  // namespace sunder
