#pragma once

#include "engine/drivers.hpp"

namespace sunder {

/// The Runner that does the work.
class LiveRunner final : public Runner {
 public:
  LiveRunner(RunState& state, Device& device, DeviceSums& sums)
      : state_(state), device_(device), sums_(sums) {}

  Device& device() override { return device_; }
  bool owns_block(int64_t block) const override {
    return block % rank_count() == state_.ranks.rank();
  }
  int rank_count() const override { return state_.ranks.size(); }
  int64_t least(int64_t value) override;
  Bytes share(const Bytes& bytes) override { return state_.ranks.broadcast(bytes); }
  std::vector<Bytes> all_gather(const Bytes& bytes) override {
    return state_.ranks.all_gather(bytes);
  }
  void sum(std::vector<double>& values) override;

  Bytes search(const Search& work) override { return run_search(state_, device_, work); }
  FillResult fill(const Fill& work) override { return run_fill(state_, device_, work); }
  Bytes search_tree(const TreeSearch& work) override {
    return run_tree_search(state_, device_, work);
  }
  std::vector<double> accumulate(const Accumulate& work) override {
    return run_accumulate(state_, device_, sums_, work);
  }
  bool iterate(const Iteration& work) override { return run_iteration(state_, work); }
  void accumulate_unsaved(const Accumulate& work, double* sums) override {
    run_unsaved_accumulate(state_, device_, sums_, work, sums);
  }
  void pass_round(const Ring& work) override;
  Bytes once(const std::string& name, const std::function<Bytes()>& compute) override;
  bool is_finished(const std::string& name) override { return state_.is_finished(name); }
  void read_back(const Target& target, Interval rows, void* out) override;

 private:
  RunState& state_;
  Device& device_;
  DeviceSums& sums_;
};

}  // namespace sunder
