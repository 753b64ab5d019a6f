#include "engine/run_state.hpp"

#include "engine/lockstep.hpp"
#include "engine/store/state_files.hpp"

namespace sunder {
namespace {

/// A smaller state costs less inside the checkpoint than a file's syncs do.
constexpr int64_t least_bytes_for_a_file = 256 << 10;

}  // namespace

PhaseRecord& RunState::open(const Phase& phase) {
  before_phase();
  ++phase_number_;
  PhaseRecord& record =
      checkpoint_.phases.try_emplace(phase.name, PhaseRecord{phase.units, phase.noun})
          .first->second;
  if (ranks.is_root() && record.units != phase.units) {
    throw UserError(
        "the saved work divides {} into {} {}, and this run into {}; remove {} to start "
        "again",
        phase.name, record.units, record.noun, phase.units, store.name());
  }
  if (ranks.size() > 1) {
    ByteWriter out;
    put_state_file(out.put(record.done.units()).put(record.finished), record.file);
    const Bytes shared = ranks.broadcast(out.put_string(record.partial).take());
    ByteReader in(shared);
    if (!ranks.is_root()) {
      record.done = {};
      record.done.add({0, in.get<int64_t>()});
      record.finished = in.get<bool>();
      record.file = get_state_file(in);
      record.partial = in.get_string();
    }
  }
  const auto add = [](int64_t& sum, int64_t units) { sum += std::min(units, INT64_MAX - sum); };
  add(statistics.units_total, phase.units);
  add(statistics.units_resumed, record.done.units());
  // Drivers stop only inside a phase, so a job of many short ones must stop here.
  if (!record.finished && decide(*this, 0).stop) stop();
  return record;
}

bool RunState::is_finished(const std::string& name) {
  const auto record = checkpoint_.phases.find(name);
  const bool finished = record != checkpoint_.phases.end() && record->second.finished;
  return !ranks.broadcast(finished ? "y" : "").empty();
}

void RunState::keep(PhaseRecord& record, StateWriter written) {
  const std::string folder = store.states_folder();
  if (ranks.size() > 1 && folder.empty()) return;  // no later run could take it up
  const Stopwatch clock;
  // Rank 0 decides, so that shares which do not fit together are an error and not a hang.
  const bool is_large =
      !ranks.broadcast(written.size() >= least_bytes_for_a_file ? "y" : "").empty();
  if (ranks.size() > 1 && is_large) {
    record.file = write_state_file(folder, std::move(written), ranks);
    Bytes().swap(record.partial);
  } else {
    record.partial = gather_state(std::move(written), ranks);
    record.file = {};
  }
  statistics.write_seconds += clock.seconds();
}

StateReader RunState::read(const PhaseRecord& record) const {
  if (record.file.name.empty()) return StateReader(record.partial);
  return read_state_file(store.states_folder(), record.file);
}

void RunState::save() {
  if (!ranks.is_root()) return;
  const Stopwatch clock;
  before_save();
  checkpoint_.seconds = seconds();
  store.save(checkpoint_);
  timing.saved(clock.seconds());
  statistics.write_seconds += clock.seconds();
}

void RunState::stop() {
  save();
  throw Stopped{};
}

}  // namespace sunder
