#include "comm/device_sums.hpp"
#include "device/buffer.hpp"

namespace sunder {
namespace {

class MpiSums final : public DeviceSums {
 public:
  MpiSums(Communicator& ranks, Device& device) : ranks_(ranks), device_(device) {}

  std::string name() const override { return ranks_.size() > 1 ? "mpi" : "none"; }

  void sum(double* values, int64_t count) override {
    device_.synchronize("adding up its share");
    if (ranks_.size() == 1) return;
    if (!device_.is_gpu()) return ranks_.sum(values, count);
    std::vector<double> staged = download(device_, values, count);
    ranks_.sum(staged.data(), count);
    upload(device_, values, staged);
  }

  void pass(const void* own, void* received, int64_t bytes,
            const std::function<void()>& meanwhile) override {
    if (!device_.is_gpu()) {
      meanwhile();
      return ranks_.pass(own, received, bytes);
    }
    const std::vector<char> leaving = download(device_, static_cast<const char*>(own), bytes);
    meanwhile();
    std::vector<char> arriving(bytes);
    ranks_.pass(leaving.data(), arriving.data(), bytes);
    upload(device_, static_cast<char*>(received), arriving);
  }

 private:
  Communicator& ranks_;
  Device& device_;
};

}  // namespace

std::unique_ptr<DeviceSums> mpi_sums(Communicator& ranks, Device& device) {
  return std::make_unique<MpiSums>(ranks, device);
}

#ifndef SUNDER_HAS_NCCL
std::string nccl_version() { throw RunError("this sunder was built without NCCL"); }

std::unique_ptr<DeviceSums> nccl_sums(Communicator& /*ranks*/, Device& /*device*/,
                                      bool /*may_fall_back*/) {
  throw UserError("this sunder was built without NCCL; use --collectives mpi");
}
#endif

}  // namespace sunder
