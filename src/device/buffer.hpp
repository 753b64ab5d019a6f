#pragma once

#include <utility>
#include <vector>

#include "base/allocation.hpp"
#include "device/device.hpp"

namespace sunder {

/// Copies from the host and waits, so `values` need not outlive the call.
template <class T>
void upload(Device& device, T* to, const T* values, int64_t count) {
  device.copy(to, values, count * int64_t{sizeof(T)});
  device.synchronize("copying to the device");
}
template <class T>
void upload(Device& device, T* to, const std::vector<T>& values) {
  upload(device, to, values.data(), std::ssize(values));
}

/// Waits for queued work, and returns what it left in device memory.
template <class T>
std::vector<T> download(Device& device, const T* from, int64_t count) {
  std::vector<T> values = large_vector<T>(count);
  device.copy(values.data(), from, count * int64_t{sizeof(T)});
  device.synchronize("copying from the device");
  return values;
}

/// Uninitialized memory, aligned to at least 64 bytes and counted against the rank's limits.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, int64_t size, Memory memory = Memory::device)
      : device_(&device),
        memory_(memory),
        size_(size),
        data_(static_cast<T*>(device.allocate(memory, bytes()))) {}
  /// A copy of `values` on the device.
  Buffer(Device& device, const std::vector<T>& values) : Buffer(device, std::ssize(values)) {
    upload(device, data_, values);
  }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (device_ != nullptr) device_->release(memory_, data_, bytes());
  }

  T* data() const { return data_; }
  int64_t size() const { return size_; }
  int64_t bytes() const { return size_ * int64_t{sizeof(T)}; }

  void zero() { device_->set_bytes(data_, 0, bytes()); }
  std::vector<T> download() const { return sunder::download(*device_, data_, size_); }

 private:
  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
  }

  Device* device_ = nullptr;
  Memory memory_ = Memory::device;
  int64_t size_ = 0;
  T* data_ = nullptr;
};

}  // namespace sunder
