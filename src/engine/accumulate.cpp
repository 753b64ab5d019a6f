#include "device/buffer.hpp"
#include "engine/drivers.hpp"
#include "engine/lockstep.hpp"
#include "engine/pacer.hpp"
#include "engine/progress_meter.hpp"

namespace sunder {
namespace {

/// Short enough to save within the second that mpirun leaves after SIGTERM.
constexpr double round_seconds = 0.3;

/// Adds this rank's blocks of `units`, and waits for them. Returns how many units that was.
int64_t add_own_blocks(RunState& state, Device& device, const Accumulate& work, Interval units,
                       double* sums) {
  const int64_t grain = work.phase.grain;
  const int64_t ranks = state.ranks.size();
  const int64_t first = units.begin / grain;
  const Stopwatch clock;
  int64_t added = 0;
  for (int64_t block = first + (state.ranks.rank() + ranks - first % ranks) % ranks;
       block < ceil_div(units.end, grain); block += ranks) {
    Interval rest{block * grain, units.end};
    Interval own = rest.take(grain);
    own.begin = std::max(own.begin, units.begin);
    work.add(own, sums);
    added += own.size();
  }
  device.synchronize("adding up " + work.phase.noun);
  state.statistics.device_seconds += clock.seconds();
  return added;
}

void reduce(RunState& state, DeviceSums& sums, double* values, int64_t count) {
  const Stopwatch clock;
  sums.sum(values, count);
  state.statistics.reduce_seconds += clock.seconds();
}

}  // namespace

// Work goes in rounds, so that what is done is always a prefix. To save, the ranks reduce; rank 0
// then carries the total, and the others start again from zero.
std::vector<double> run_accumulate(RunState& state, Device& device, DeviceSums& sums,
                                   const Accumulate& work) {
  PhaseRecord& record = state.open(work.phase);
  std::vector<double> total;
  if (StateReader saved = state.read(record); !saved.at_end()) total = saved.get_vector();
  int64_t done = record.done.units();
  record.finished = done == record.units;
  if (record.finished) return total.empty() ? std::vector<double>(work.length) : std::move(total);

  Buffer<double> values(device, work.length);
  state.ranks.is_root() && !total.empty() ? upload(device, values.data(), total) : values.zero();
  const int64_t grain = work.phase.grain;
  Pacer blocks_per_round(state.ranks.size(), round_seconds);
  ProgressMeter progress(state.context,
                         {.total = record.units, .resumed = done, .noun = record.noun});
  while (done < record.units) {
    const int64_t blocks =
        std::min(blocks_per_round.next(), ceil_div(record.units, grain) - done / grain);
    const int64_t end = done / grain + blocks > record.units / grain
                            ? record.units
                            : (done / grain + blocks) * grain;
    Stopwatch clock;
    state.statistics.units_worked +=
        add_own_blocks(state, device, work, {done, end}, values.data());
    state.timing.made_progress();
    const Decision decision = decide(state, clock.lap());
    state.statistics.reduce_seconds += clock.seconds();
    blocks_per_round.record(blocks, decision.slowest);
    done = end;
    progress.update(done);
    const bool keeps = state.store.keeps_work();
    if (!(keeps && decision.save) && !decision.stop && done < record.units) continue;

    reduce(state, sums, values.data(), values.size());
    total = values.download();
    if (!keeps && done == record.units) break;
    StateWriter share = state.writer();
    share.put_replicated(total);
    state.keep(record, std::move(share));
    if (!state.ranks.is_root()) values.zero();
    record.done.add({record.done.units(), done});
    record.finished = done == record.units;
    if (decision.stop && !record.finished) state.stop();
    if (decision.save) state.save();
  }
  return total;
}

void run_unsaved_accumulate(RunState& state, Device& device, DeviceSums& sums,
                            const Accumulate& work, double* values) {
  device.set_bytes(values, 0, work.length * int64_t{sizeof(double)});
  state.statistics.units_worked +=
      add_own_blocks(state, device, work, {0, work.phase.units}, values);
  state.statistics.units_total += work.phase.units;
  reduce(state, sums, values, work.length);
}

}  // namespace sunder
