#pragma once

#include "engine/runner.hpp"

namespace sunder {

/// Passes every call on to another Runner, as work of a whole job.
class ForwardingRunner : public Runner {
 public:
  explicit ForwardingRunner(Runner& run) : run_(run) {}

  Device& device() override { return run_.device(); }
  bool owns_block(int64_t block) const override { return run_.owns_block(block); }
  int rank_count() const override { return run_.rank_count(); }
  int64_t least(int64_t value) override { return run_.least(value); }
  Bytes share(const Bytes& bytes) override { return run_.share(bytes); }
  std::vector<Bytes> all_gather(const Bytes& bytes) override { return run_.all_gather(bytes); }
  void sum(std::vector<double>& values) override { run_.sum(values); }
  void pass_round(const Ring& work) override { run_.pass_round(work); }
  Bytes search(const Search& work) override { return run_.search(work); }
  Bytes search_tree(const TreeSearch& work) override { return run_.search_tree(work); }
  FillResult fill(const Fill& work) override { return run_.fill(work); }
  std::vector<double> accumulate(const Accumulate& work) override { return run_.accumulate(work); }
  bool iterate(const Iteration& work) override { return run_.iterate(work); }
  void accumulate_unsaved(const Accumulate& work, double* sums) override {
    run_.accumulate_unsaved(work, sums);
  }
  Bytes once(const std::string& name, const std::function<Bytes()>& compute) override {
    return run_.once(name, compute);
  }
  bool is_finished(const std::string& name) override { return run_.is_finished(name); }
  void read_back(const Target& target, Interval rows, void* out) override {
    run_.read_back(target, rows, out);
  }

 private:
  Runner& run_;
};

}  // namespace sunder
