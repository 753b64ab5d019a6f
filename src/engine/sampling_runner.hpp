#pragma once

#include <map>
#include <tuple>

#include "engine/runner.hpp"

namespace sunder {

/// Thrown where a job would need all the results of a phase that was only sampled.
struct SampleEnds {};

/// Does a short sample of each phase, as one rank, and writes nothing.
class SamplingRunner final : public Runner {
 public:
  SamplingRunner(Device& device, double sample_seconds)
      : device_(device), sample_seconds_(sample_seconds) {}

  Device& device() override { return device_; }
  bool owns_block(int64_t /*block*/) const override { return true; }
  int rank_count() const override { return 1; }
  int64_t least(int64_t value) override { return value; }
  Bytes share(const Bytes& bytes) override { return bytes; }
  std::vector<Bytes> all_gather(const Bytes& bytes) override { return {bytes}; }
  void sum(std::vector<double>& /*values*/) override {}
  void pass_round(const Ring& work) override;
  bool is_finished(const std::string& /*name*/) override { return false; }
  void read_back(const Target& /*target*/, Interval /*rows*/, void* /*out*/) override {
    throw SampleEnds{};
  }
  Bytes once(const std::string& /*name*/, const std::function<Bytes()>& compute) override {
    return compute();
  }
  Bytes search(const Search& work) override;
  Bytes search_tree(const TreeSearch& work) override;
  FillResult fill(const Fill& work) override;
  std::vector<double> accumulate(const Accumulate& work) override;
  void accumulate_unsaved(const Accumulate& work, double* sums) override;
  bool iterate(const Iteration& work) override;

  /// Whether the loop, which has started, had a rehearsal.
  bool rehearse(const Iteration& work);

  /// The time that the work left out of the samples would take.
  double seconds_skipped = 0;
  /// How far that may be off, either way.
  double may_save = 0;
  double may_lose = 0;

 private:
  /// `run` does a start of its piece, and returns that size. Returns whether all units were done.
  bool sample(const Phase& phase, const std::function<int64_t(Interval)>& run);

  /// Does the pieces that the first sum of this kind did.
  void sample_again(const std::vector<Interval>& pieces, int64_t units,
                    const std::function<int64_t(Interval)>& run);

  Device& device_;
  double sample_seconds_;
  bool is_rehearsing_ = false;
  /// By noun, units and grain. A solver may keep what it computed for them, and be faster next
  /// time.
  std::map<std::tuple<std::string, int64_t, int64_t>, std::vector<Interval>> rehearsed_;
};

}  // namespace sunder
