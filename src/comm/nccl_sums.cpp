#include <nccl.h>

#include <algorithm>
#include <future>
#include <utility>

#include "base/quantity.hpp"
#include "comm/backoff.hpp"
#include "comm/device_sums.hpp"
#include "device/cuda_device.hpp"
#include "device/shared_library.hpp"

namespace sunder {
namespace {

const SharedLibrary& nccl_library() {
  static const SharedLibrary library("libnccl.so.2");
  return library;
}

#define SUNDER_NCCL(name) SUNDER_SYMBOL(nccl_library(), name)

constexpr double longest_start = 60;

struct Connection {
  ncclComm_t communicator = nullptr;
  std::string failure;
};

/// cudaErrorTimeout if the stream is still busy after the longest start.
cudaError_t wait_for_first_use(cudaStream_t stream) {
  for (const Backoff backoff; backoff.waited() < longest_start; backoff.pause()) {
    if (const cudaError_t state = cudaStreamQuery(stream); state != cudaErrorNotReady) return state;
  }
  return cudaErrorTimeout;
}

/// In one group, since each of the two waits for a peer that makes both.
ncclResult_t queue_pass(const void* own, void* received, int64_t bytes, int rank, int size,
                        ncclComm_t communicator, cudaStream_t stream) {
  ncclResult_t status = SUNDER_NCCL(ncclGroupStart)();
  if (status != ncclSuccess) return status;
  status = SUNDER_NCCL(ncclSend)(own, bytes, ncclChar, (rank + 1) % size, communicator, stream);
  if (status == ncclSuccess) {
    status = SUNDER_NCCL(ncclRecv)(received, bytes, ncclChar, (rank + size - 1) % size,
                                   communicator, stream);
  }
  const ncclResult_t ended = SUNDER_NCCL(ncclGroupEnd)();
  return status != ncclSuccess ? status : ended;
}

/// NCCL links the GPUs only at the first sum and the first pass, so this makes one of each.
Connection connect_and_try(int gpu, ncclUniqueId id, int rank, int size) {
  ncclComm_t communicator = nullptr;
  cudaStream_t stream = nullptr;
  void* value = nullptr;
  if (cudaSetDevice(gpu) != cudaSuccess ||
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) != cudaSuccess ||
      cudaMalloc(&value, 2 * sizeof(double)) != cudaSuccess)
    return {nullptr, cudaGetErrorString(cudaGetLastError())};
  ncclResult_t status = SUNDER_NCCL(ncclCommInitRank)(&communicator, size, id, rank);
  if (status == ncclSuccess)
    status = SUNDER_NCCL(ncclAllReduce)(value, value, 1, ncclDouble, ncclSum, communicator, stream);
  if (status == ncclSuccess) {
    status = queue_pass(value, static_cast<double*>(value) + 1, sizeof(double), rank, size,
                        communicator, stream);
  }
  if (status != ncclSuccess) {
    const std::string detail = SUNDER_NCCL(ncclGetLastError)(communicator);
    return {nullptr, detail.empty() ? SUNDER_NCCL(ncclGetErrorString)(status) : detail};
  }
  if (const cudaError_t ended = wait_for_first_use(stream); ended != cudaSuccess) {
    // Every later cudaFree would wait for the kernel.
    SUNDER_NCCL(ncclCommAbort)(communicator);
    return {nullptr, cudaGetErrorString(ended)};
  }
  cudaStreamDestroy(stream);
  cudaFree(value);
  return {communicator};
}

class NcclSums final : public DeviceSums {
 public:
  NcclSums(Communicator& ranks, cuda::Gpu& gpu, bool may_fall_back)
      : ranks_(ranks), gpu_(gpu), may_fall_back_(may_fall_back) {}
  NcclSums(const NcclSums&) = delete;
  // Not ncclCommDestroy, which waits for peers that may be dead.
  ~NcclSums() override {
    if (communicator_ != nullptr) SUNDER_NCCL(ncclCommAbort)(communicator_);
    if (side_stream_ != nullptr) cudaStreamDestroy(side_stream_);
  }

  std::string name() const override { return fallback_ ? "mpi" : "nccl"; }

  void sum(double* values, int64_t count) override {
    gpu_.synchronize("adding up its share");
    if (!is_connected()) return fallback_->sum(values, count);
    exchange("running an all-reduce", gpu_.stream(), count, [&] {
      check(SUNDER_NCCL(ncclAllReduce)(values, values, count, ncclDouble, ncclSum, communicator_,
                                       gpu_.stream()),
            "starting an all-reduce");
    });
  }

  // Both streams are idle at the start, and the side stream is at the end, so they need no events.
  void pass(const void* own, void* received, int64_t bytes,
            const std::function<void()>& meanwhile) override {
    gpu_.synchronize("working on a parcel of rows");
    if (!is_connected()) return fallback_->pass(own, received, bytes, meanwhile);
    if (side_stream_ == nullptr) {
      gpu_.check(cudaStreamCreateWithFlags(&side_stream_, cudaStreamNonBlocking),
                 "creating a stream");
    }
    exchange("passing rows round the ring", side_stream_, bytes / 8, [&] {
      check(queue_pass(own, received, bytes, ranks_.rank(), ranks_.size(), communicator_,
                       side_stream_),
            "starting a pass round the ring");
      meanwhile();
    });
  }

 private:
  /// Collective at first. If not, there is a fallback.
  bool is_connected() {
    if (communicator_ == nullptr && !fallback_) connect();
    return !fallback_;
  }

  /// Waits for the transfer of so many numbers that `start` queues on `stream`.
  void exchange(std::string_view doing, cudaStream_t stream, int64_t numbers,
                const std::function<void()>& start) {
    ranks_.barrier();  // so that the deadline does not count a slower rank's work
    try {
      start();
      wait(doing, stream, 120 + static_cast<double>(numbers) * 1e-6);
    } catch (const Error&) {
      // In a process that lives on, unwinding frees buffers, which waits for NCCL's stuck kernel.
      SUNDER_NCCL(ncclCommAbort)(std::exchange(communicator_, nullptr));
      throw;
    }
  }

  void connect() {
    ncclUniqueId id{};
    const ncclResult_t status = ranks_.is_root() ? SUNDER_NCCL(ncclGetUniqueId)(&id) : ncclSuccess;
    std::string failure =
        ranks_.broadcast(status == ncclSuccess ? "" : SUNDER_NCCL(ncclGetErrorString)(status));
    if (failure.empty()) {
      const Connection own = connect_in_time(
          ByteReader(ranks_.broadcast(ByteWriter().put(id).take())).get<ncclUniqueId>());
      communicator_ = own.communicator;
      // A cause says more than the wait that it made for others.
      failure = std::ranges::max(ranks_.all_gather(own.failure), {}, &Bytes::size);
    }
    if (failure.empty()) return;
    if (!may_fall_back_) fail("connecting the ranks", failure);
    gpu_.context().warn("reducing through MPI, which is slower, since NCCL cannot start: " +
                        failure);
    fallback_ = mpi_sums(ranks_, gpu_);
  }

  /// On a thread that is left behind if it does not return, since NCCL's start cannot be cancelled.
  Connection connect_in_time(ncclUniqueId id) {
    std::packaged_task task(connect_and_try);
    std::future<Connection> done = task.get_future();
    std::thread(std::move(task), gpu_.index(), id, ranks_.rank(), ranks_.size()).detach();
    for (const Stopwatch clock; clock.seconds() < longest_start; ranks_.check_peers()) {
      if (done.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready)
        return done.get();
    }
    return {nullptr, "no answer in " + format_duration(longest_start)};
  }

  void wait(std::string_view doing, cudaStream_t stream, double deadline) {
    for (const Backoff backoff;; backoff.pause()) {
      const cudaError_t queue = cudaStreamQuery(stream);
      ncclResult_t status = ncclSuccess;
      check(SUNDER_NCCL(ncclCommGetAsyncError)(communicator_, &status), doing);
      check(status, doing);
      if (queue != cudaErrorNotReady) return gpu_.check(queue, doing);
      try {
        ranks_.check_peers();
      } catch (const Error& error) {
        ranks_.abort(error);
      }
      if (backoff.waited() > deadline) {
        fail(doing, "no answer in " + format_duration(deadline));
      }
    }
  }

  void check(ncclResult_t status, std::string_view doing) const {
    if (status == ncclSuccess) return;
    const std::string detail = SUNDER_NCCL(ncclGetLastError)(communicator_);
    fail(doing, detail.empty() ? SUNDER_NCCL(ncclGetErrorString)(status) : detail);
  }

  /// Ends the run on all ranks, and the process if it is the command line's.
  [[noreturn]] void fail(std::string_view doing, const std::string& cause) const {
    ranks_.abort(RunError(
        "NCCL failed on rank {}, {}, while {}: {}. Saved work is kept; if no rank has died, try "
        "--collectives mpi",
        ranks_.rank(), gpu_.name(), doing, cause));
  }

  Communicator& ranks_;
  cuda::Gpu& gpu_;
  bool may_fall_back_;
  ncclComm_t communicator_ = nullptr;
  cudaStream_t side_stream_ = nullptr;  ///< for passes, which run beside the device's queue
  std::unique_ptr<DeviceSums> fallback_;
};

}  // namespace

std::unique_ptr<DeviceSums> nccl_sums(Communicator& ranks, Device& device, bool may_fall_back) {
  return std::make_unique<NcclSums>(ranks, cuda::gpu_of(device), may_fall_back);
}

std::string nccl_version() {
  int code = 0;
  SUNDER_NCCL(ncclGetVersion)(&code);
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

}  // namespace sunder
