#include <algorithm>
#include <cstring>
#include <utility>

#include "comm/communicator.hpp"
#include "device/buffer.hpp"
#include "engine/result/memory_result.hpp"
#include "engine/store/result_store.hpp"

namespace sunder {
namespace {

class MemorySink final : public RowSink {
 public:
  MemorySink(std::vector<char*> datasets, Communicator& ranks, Device* gpu)
      : datasets_(std::move(datasets)), unshared_(datasets_.size()), ranks_(ranks), gpu_(gpu) {}

  void write(Interval piece, std::vector<Rows> parts) override {
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].bytes.empty()) continue;
      char* to = datasets_[i] + parts[i].bytes.begin;
      const auto* from = static_cast<const char*>(parts[i].values);
      if (gpu_ != nullptr) {
        upload(*gpu_, to, from, parts[i].bytes.size());
      } else {
        std::memcpy(to, from, parts[i].bytes.size());
      }
      unshared_[i].add(parts[i].bytes);
    }
    written_.push_back(piece);
  }
  void wait_until_at_most(size_t /*pieces*/) override {}
  std::vector<Interval> take_safe(bool /*all*/) override { return std::exchange(written_, {}); }

  void share() override {
    if (ranks_.size() == 1) return;
    for (size_t i = 0; i < datasets_.size(); ++i) {
      while (exchange_some(datasets_[i], unshared_[i])) continue;
    }
  }

 private:
  /// Returns whether any rank had something to give.
  bool exchange_some(char* dataset, IntervalSet& unshared) {
    constexpr int64_t bytes_of_all_ranks = 64 << 20;
    ByteWriter own;
    for (int64_t room = bytes_of_all_ranks / ranks_.size(); room > 0 && unshared.units() > 0;) {
      const Interval part = unshared.take(room);
      own.put(part.begin).put_string({dataset + part.begin, static_cast<size_t>(part.size())});
      room -= part.size();
    }
    bool any = false;
    for (const Bytes& given : ranks_.all_gather(own.take())) {
      for (ByteReader in(given); !in.at_end(); any = true) {
        const auto offset = in.get<int64_t>();
        std::ranges::copy(in.get_string(), dataset + offset);
      }
    }
    return any;
  }

  std::vector<char*> datasets_;
  std::vector<IntervalSet> unshared_;  ///< the bytes of each that this rank made
  std::vector<Interval> written_;
  Communicator& ranks_;
  Device* gpu_;  ///< if the datasets lie there
};

class MemoryStore final : public ResultStore {
 public:
  MemoryStore(std::shared_ptr<MemoryResult> result, Communicator& ranks, Device& device,
              AllocateOnGpu allocate)
      : result_(std::move(result)),
        ranks_(ranks),
        device_(device),
        allocate_(std::move(allocate)),
        gpu_(allocate_ && device.is_gpu() && ranks.size() == 1 ? &device : nullptr) {}

  std::string name() const override { return "the result in memory"; }

  void reserve(const std::vector<LargeDataset>& datasets, bool /*is_begun*/) override {
    for (const LargeDataset& dataset : datasets) {
      if (result_->has(dataset.path)) continue;
      if (gpu_ == nullptr || dataset.bytes() == 0) {
        result_->allocate(dataset);
      } else {
        result_->put(dataset.path, {{dataset.shape, false, dataset.type, dataset.is_complex},
                                    allocate_(dataset),
                                    {},
                                    gpu_});
      }
    }
  }

  char* place_of(const LargeDataset& dataset) const override {
    return gpu_ != nullptr || !device_.is_gpu() ? start_of(dataset) : nullptr;
  }

  std::unique_ptr<RowSink> open_rows(const std::string& /*phase*/,
                                     const std::vector<LargeDataset>& datasets,
                                     const Timing& /*timing*/) override {
    std::vector<char*> starts(datasets.size());
    std::ranges::transform(datasets, starts.begin(), [&](auto& one) { return start_of(one); });
    return std::make_unique<MemorySink>(std::move(starts), ranks_, gpu_);
  }

  void read_rows(const LargeDataset& dataset, Interval rows, void* out) const override {
    device_.copy(out, start_of(dataset) + rows.begin * dataset.row_bytes(),
                 rows.size() * dataset.row_bytes());
    device_.synchronize("reading rows of a result");
  }

  bool keeps_work() const override { return false; }
  void save(Checkpoint& /*checkpoint*/) override {}

  StoredGroup complete(const SmallResults& results) override {
    result_->add(results);
    return StoredGroup(result_);
  }

 private:
  char* start_of(const LargeDataset& dataset) const {
    return result_->at(dataset.path).numbers.get();
  }

  std::shared_ptr<MemoryResult> result_;
  Communicator& ranks_;
  Device& device_;
  AllocateOnGpu allocate_;
  Device* gpu_;  ///< if large datasets lie there
};

}  // namespace

std::unique_ptr<ResultStore> memory_store(std::shared_ptr<MemoryResult> result, Communicator& ranks,
                                          Device& device, AllocateOnGpu allocate) {
  return std::make_unique<MemoryStore>(std::move(result), ranks, device, std::move(allocate));
}

}  // namespace sunder
