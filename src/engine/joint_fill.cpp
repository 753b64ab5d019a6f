// A Fill whose every piece takes all ranks, since each holds only a shard of the data. They go
// through the pieces in step, and each writes some rows of every piece.

#include <utility>

#include "engine/drivers.hpp"
#include "engine/fill_buffers.hpp"
#include "engine/lockstep.hpp"
#include "engine/pacer.hpp"
#include "engine/progress_meter.hpp"

namespace sunder {
namespace {

class JointFill {
 public:
  JointFill(RunState& state, Device& device, const Fill& work, PhaseRecord& record,
            std::unique_ptr<RowSink> sink)
      : state_(state),
        work_(work),
        record_(record),
        buffers_(device, work),
        sink_(std::move(sink)) {}

  void run() {
    Communicator& ranks = state_.ranks;
    const Bytes gaps = ranks.broadcast(
        ByteWriter().put_vector(record_.done.complement(record_.units).intervals()).take());
    int64_t done = record_.done.units();
    ProgressMeter progress(state_.context,
                           {.total = record_.units, .resumed = done, .noun = record_.noun});
    Pacer pacer(work_.phase.grain, 0.2);
    for (Interval rest : ByteReader(gaps).get_vector<Interval>()) {
      while (!rest.empty()) {
        const Interval piece = rest.take(agreed_size(Interval(rest).take(pacer.next())));
        const Decision decision = decide(state_, produce(piece));
        pacer.record(piece.size(), decision.slowest);
        progress.update(done += piece.size());
        if (!decision.save && !decision.stop && done < record_.units) continue;
        record_safe_rows();
        record_.finished = done == record_.units;
        if (decision.stop && !record_.finished) state_.stop();
        if (decision.save) state_.save();
      }
    }
    sink_->share();
  }

 private:
  int64_t agreed_size(Interval wanted) {
    if (buffers_.fit(wanted).empty()) {
      sink_->wait_until_at_most(0);
      buffers_.make_room(wanted.begin);
    }
    int64_t size = wanted.size();
    for (const Bytes& other :
         state_.ranks.all_gather(ByteWriter().put(buffers_.fit(wanted).size()).take()))
      size = std::min(size, ByteReader(other).get<int64_t>());
    return size;
  }

  /// The units that this rank writes. The ranks take turns at pieces that are too short to divide.
  Interval own_part(Interval piece) {
    const Communicator& ranks = state_.ranks;
    if (piece.size() < ranks.size())
      return turns_++ % ranks.size() == ranks.rank() ? piece : Interval{};
    const Interval own = shard_of(piece.size(), ranks.rank(), ranks.size());
    return {piece.begin + own.begin, piece.begin + own.end};
  }

  /// Returns the seconds that it took.
  double produce(Interval piece) {
    sink_->wait_until_at_most(buffers_.slot_count() - 1);
    const Stopwatch clock;
    slot_ %= buffers_.slot_count();
    buffers_.produce(piece, slot_);
    const double seconds = clock.seconds();
    const Interval own = own_part(piece);
    state_.statistics.count_launch(own.size(), seconds);
    state_.timing.made_progress();
    if (own.empty()) return seconds;
    if (work_.partial) merge_into(partial_, work_.partial(), work_.merge);
    std::vector<RowSink::Rows> parts = buffers_.fetch(piece, slot_);
    for (size_t i = 0; i < parts.size(); ++i) {
      const Interval bytes = bytes_of(work_.targets[i], own);
      parts[i] = {bytes,
                  static_cast<const char*>(parts[i].values) + (bytes.begin - parts[i].bytes.begin)};
    }
    sink_->write(own, std::move(parts));
    ++slot_;
    return seconds;
  }

  void record_safe_rows() {
    ByteWriter own;
    own.put_vector(sink_->take_safe(true)).put_string(std::exchange(partial_, {}));
    for (const Bytes& bytes : state_.ranks.all_gather(own.take())) {
      if (!state_.ranks.is_root()) return;
      ByteReader in(bytes);
      for (const Interval safe : in.get_vector<Interval>()) record_.done.add(safe);
      merge_into(record_.partial, in.get_string(), work_.merge);
    }
  }

  RunState& state_;
  const Fill& work_;
  PhaseRecord& record_;
  FillBuffers buffers_;
  std::unique_ptr<RowSink> sink_;  // after the buffers, which it reads until it is destroyed
  int slot_ = 0;                   ///< for the next piece
  int64_t turns_ = 0;
  Bytes partial_;  ///< of this rank's rows that are not yet recorded
};

}  // namespace

FillResult run_joint_fill(RunState& state, Device& device, const Fill& work, PhaseRecord& record,
                          std::unique_ptr<RowSink> sink) {
  JointFill(state, device, work, record, std::move(sink)).run();
  return {.reduced = state.ranks.broadcast(record.partial)};
}

}  // namespace sunder
