#include "engine/drivers.hpp"
#include "engine/lockstep.hpp"
#include "engine/progress_meter.hpp"

namespace sunder {
namespace {

void start(const RunState& state, const Iteration& work, const PhaseRecord& record) {
  StateReader saved = state.read(record);
  if (work.resume && !saved.at_end()) return work.resume(saved);
  record.file.name.empty() ? work.start(record.partial) : work.start(saved.get_rest());
}

void keep(RunState& state, const Iteration& work, PhaseRecord& record) {
  if (work.save_share) {
    StateWriter share = state.writer();
    work.save_share(share);
    state.keep(record, std::move(share));
  } else if (state.ranks.is_root()) {
    record.partial = work.save();
    record.file = {};
  }
}

}  // namespace

bool run_iteration(RunState& state, const Iteration& work) {
  using Outcome = Iteration::Outcome;
  PhaseRecord& record = state.open({.name = work.name});
  start(state, work, record);
  ProgressMeter progress(state.context);
  while (!record.finished) {
    const Outcome own = work.step();
    state.timing.made_progress();
    const Decision decision = decide(state, 0, static_cast<int>(own));
    const auto outcome = static_cast<Outcome>(decision.outcome);
    const std::string status = work.status ? work.status() : "";
    if (work.status) progress.update(status);
    const bool keeps = state.store.keeps_work();
    if (outcome == Outcome::go_on && !(keeps && decision.save) && !decision.stop) continue;
    if (outcome == Outcome::done && !keeps) break;

    keep(state, work, record);
    record.preview = status;
    record.finished = outcome == Outcome::done;
    if (decision.stop && outcome == Outcome::go_on) state.stop();
    if (decision.save || outcome == Outcome::gave_up) state.save();
    if (outcome == Outcome::gave_up) {
      state.ranks.barrier();  // the job is about to fail, on any rank first
      return false;
    }
  }
  return true;
}

}  // namespace sunder
