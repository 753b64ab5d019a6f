#include "engine/live_runner.hpp"

#include "engine/fill_buffers.hpp"
#include "engine/ring.hpp"

namespace sunder {

int64_t LiveRunner::least(int64_t value) {
  for (const Bytes& other : state_.ranks.all_gather(ByteWriter().put(value).take())) {
    value = std::min(value, ByteReader(other).get<int64_t>());
  }
  return value;
}

void LiveRunner::sum(std::vector<double>& values) {
  const Stopwatch clock;
  state_.ranks.sum(values.data(), std::ssize(values));
  state_.statistics.reduce_seconds += clock.seconds();
}

void LiveRunner::pass_round(const Ring& work) {
  const Stopwatch clock;
  const RingRounds rounds(work, state_.ranks.rank(), rank_count());
  for (int64_t round = 0; round < rounds.count(); ++round)
    rounds.run(round, std::bind_front(&DeviceSums::pass, &sums_));
  device_.synchronize("working on other ranks' rows");
  state_.statistics.device_seconds += clock.seconds();
}

Bytes LiveRunner::once(const std::string& name, const std::function<Bytes()>& compute) {
  PhaseRecord& record = state_.open({.name = name});
  if (record.finished) return state_.read(record).get_rest();
  if (state_.ranks.is_root()) record.partial = compute();
  record.finished = true;
  std::optional<Bytes> shared;
  if (rank_count() > 1) {
    shared = state_.ranks.broadcast(record.partial);
    StateWriter share = state_.writer();
    share.put_replicated(*shared);
    state_.keep(record, std::move(share));
  }
  if (state_.timing.save_is_due()) state_.save();
  return std::move(shared).value_or(record.partial);
}

void LiveRunner::read_back(const Target& target, Interval rows, void* out) {
  state_.store.read_rows(dataset_of(target), rows, out);
}

}  // namespace sunder
