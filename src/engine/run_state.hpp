#pragma once

#include "comm/device_sums.hpp"
#include "engine/divided_state.hpp"
#include "engine/store/result_store.hpp"
#include "engine/timing.hpp"
#include "engine/work.hpp"

namespace sunder {

/// Thrown on every rank when a run stops early, after its work is saved.
struct Stopped {};

/// What this rank has done in this run.
struct RankStatistics {
  int64_t units_total = 0;
  int64_t units_resumed = 0;
  int64_t units_worked = 0;
  double device_seconds = 0;
  double longest_launch = 0;
  double reduce_seconds = 0;
  double write_seconds = 0;

  void count_launch(int64_t units, double seconds) {
    units_worked += units;
    device_seconds += seconds;
    longest_launch = std::max(longest_launch, seconds);
  }
};

/// The state of a run that the drivers share. Rank 0's checkpoint and timing are the real ones.
class RunState {
 public:
  RunState(const Context& surroundings, Communicator& communicator, ResultStore& results,
           Checkpoint saved, Timing times)
      : context(surroundings),
        ranks(communicator),
        store(results),
        timing(times),
        checkpoint_(std::move(saved)),
        seconds_before_(checkpoint_.seconds) {}

  /// Collective: the record of a phase, new or saved. Other ranks get a copy without intervals:
  /// their `done` is as large as rank 0's, but starts at 0. Stops, if that is due, rather than
  /// begin more work.
  PhaseRecord& open(const Phase& phase);
  /// Collective.
  bool is_finished(const std::string& name);
  /// Counts the phases opened so far.
  int64_t phase_number() const { return phase_number_; }

  /// Collective: makes what the ranks have written the record's state, for the next checkpoint.
  void keep(PhaseRecord& record, StateWriter written);
  /// The state of an open record, which must outlive the reader.
  StateReader read(const PhaseRecord& record) const;
  StateWriter writer() const { return {ranks.rank(), ranks.size()}; }

  /// Does nothing on other ranks than 0.
  void save();
  /// Saves, and throws Stopped.
  [[noreturn]] void stop();

  /// Spent on this job by this run and those before it.
  double seconds() const { return seconds_before_ + timing.now(); }

  const Context& context;
  Communicator& ranks;
  ResultStore& store;
  Timing timing;
  RankStatistics statistics;
  /// Either may throw to end the run.
  std::function<void()> before_phase = [] {};
  std::function<void()> before_save = [] {};

 private:
  Checkpoint checkpoint_;
  double seconds_before_;
  int64_t phase_number_ = 0;
};

}  // namespace sunder
