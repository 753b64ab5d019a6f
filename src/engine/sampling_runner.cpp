#include "engine/sampling_runner.hpp"

#include <algorithm>
#include <cmath>

#include "base/stopwatch.hpp"
#include "engine/fill_buffers.hpp"
#include "engine/pacer.hpp"
#include "engine/pieces.hpp"
#include "engine/ring.hpp"

namespace sunder {
namespace {

constexpr int64_t places_sampled = 8;

/// Times the pieces of one phase.
class Sampler {
 public:
  /// Does a start of its piece, and returns that size.
  using Run = std::function<int64_t(Interval)>;

  Sampler(int64_t grain, Run run, double warm_up_seconds)
      : pacer_(grain), run_(std::move(run)), warm_up_seconds_(warm_up_seconds) {}

  /// Does a piece from the front of `units`, or several while pieces are still growing, and removes
  /// them. Returns the last one's seconds per unit.
  double time_front(Interval& units) {
    for (const Stopwatch clock;;) {
      const Stopwatch piece_clock;
      const int64_t done = units.take(run_(Interval(units).take(pacer_.next()))).size();
      const double seconds = piece_clock.seconds();
      pacer_.record(done, seconds);
      is_warm_ = is_warm_ || units.empty() || clock.seconds() >= warm_up_seconds_;
      if (is_warm_) return seconds / static_cast<double>(done);
    }
  }

 private:
  Pacer pacer_;
  Run run_;
  double warm_up_seconds_;
  bool is_warm_ = false;
};

/// Times slices of a TreeSearch: first from its start, which gives a cut-off, and then from several
/// places in the rest.
class TreeSampler {
 public:
  TreeSampler(const TreeSearch& work, double sample_seconds)
      : work_(work), sample_seconds_(sample_seconds) {}

  /// For what the sample leaves undone.
  double seconds_left() {
    std::vector<Piece> rest;
    if (work_.phase.units > 0) rest = {work_.piece_of({0, work_.phase.units})};
    for (const Stopwatch clock; !rest.empty() && clock.seconds() < sample_seconds_ / 2;) {
      time_slice(rest);
    }
    const int64_t units = units_of(rest);
    rest = split_down_to(ceil_div(units, places_sampled - 1), std::move(rest), work_);
    std::ranges::stable_sort(rest, std::greater(), &Piece::units);
    double units_judged = 0;
    double seconds_judged = 0;
    const Stopwatch clock;
    for (const Piece& piece : rest) {
      std::vector<Piece> undone{piece};
      if (clock.seconds() < 3 * sample_seconds_) {
        units_judged += static_cast<double>(piece.units);
        const double seconds = judge(undone);
        seconds_judged += seconds;
        const double at_this_pace = seconds * static_cast<double>(units) /
                                    static_cast<double>(std::max<int64_t>(piece.units, 1));
        least_seconds = std::min(least_seconds, at_this_pace);
        most_seconds = std::max(most_seconds, at_this_pace);
      }
      is_whole = is_whole && undone.empty();
    }
    if (units_judged == 0) return 0;
    return std::max(seconds_judged * static_cast<double>(units) / units_judged - clock.seconds(),
                    0.0);
  }

  Bytes partial;
  bool is_whole = true;
  /// For all that is left, at the fastest and the slowest pace that a sample had.
  double least_seconds = HUGE_VAL;
  double most_seconds = 0;

 private:
  struct Timed {
    int64_t units;
    double seconds;
  };

  Timed time_slice(std::vector<Piece>& pieces) {
    const Bytes hint = work_.hint && !partial.empty() ? work_.hint(partial) : "";
    const Stopwatch clock;
    return {work_on_first(pieces, work_, hint, partial), clock.seconds()};
  }

  /// The seconds that all of these would take.
  double judge(std::vector<Piece>& pieces) {
    const Stopwatch clock;
    Timed slice = time_slice(pieces);
    // A slice that overran has passed from subtrees that are skipped to some that are not, and
    // only the next one shows their cost.
    if (!pieces.empty() && slice.seconds > 3 * slice_seconds) slice = time_slice(pieces);
    const double pace = slice.seconds / static_cast<double>(std::max<int64_t>(slice.units, 1));
    return clock.seconds() + pace * static_cast<double>(units_of(pieces));
  }

  const TreeSearch& work_;
  double sample_seconds_;
};

}  // namespace

Bytes SamplingRunner::search(const Search& work) {
  Bytes partial;
  const bool whole = sample(work.phase, [&](Interval piece) {
    merge_into(partial, work.evaluate(piece), work.merge);
    return piece.size();
  });
  if (!whole) throw SampleEnds{};
  return partial;
}

Bytes SamplingRunner::search_tree(const TreeSearch& work) {
  TreeSampler sampler(work, sample_seconds_);
  const double left = sampler.seconds_left();
  seconds_skipped += left;
  if (sampler.is_whole) return std::move(sampler.partial);
  const bool is_proof = work.seconds_without_bounds > 0;
  may_save = is_proof ? left : std::max(left - sampler.least_seconds, 0.0);
  may_lose = std::max((is_proof ? work.seconds_without_bounds : sampler.most_seconds) - left, 0.0);
  throw SampleEnds{};
}

FillResult SamplingRunner::fill(const Fill& work) {
  FillBuffers buffers(device_, work);
  sample(work.phase, [&](Interval wanted) {
    if (buffers.fit(wanted).empty()) buffers.make_room(wanted.begin);
    buffers.produce(buffers.fit(wanted), 0);
    return buffers.fit(wanted).size();
  });
  return {};
}

std::vector<double> SamplingRunner::accumulate(const Accumulate& work) {
  const Buffer<double> sums(device_, work.length);
  accumulate_unsaved(work, sums.data());
  return sums.download();
}

void SamplingRunner::accumulate_unsaved(const Accumulate& work, double* sums) {
  device_.set_bytes(sums, 0, work.length * int64_t{sizeof(double)});
  std::vector<Interval> done;
  const auto run = [&](Interval piece) {
    for (Interval rest = piece; !rest.empty();) work.add(rest.take(work.phase.grain), sums);
    device_.synchronize("adding up " + work.phase.noun);
    return done.emplace_back(piece).size();
  };
  if (!is_rehearsing_) {
    if (!sample(work.phase, run)) throw SampleEnds{};
    return;
  }
  std::vector<Interval>& before = rehearsed_[{work.phase.noun, work.phase.units, work.phase.grain}];
  if (!before.empty()) return sample_again(before, work.phase.units, run);
  sample(work.phase, run);
  before = done;
}

void SamplingRunner::sample_again(const std::vector<Interval>& pieces, int64_t units,
                                  const Sampler::Run& run) {
  const Stopwatch clock;
  int64_t done = 0;
  for (const Interval piece : pieces) done += run(piece);
  seconds_skipped +=
      clock.seconds() * static_cast<double>(units - done) / static_cast<double>(done);
}

bool SamplingRunner::rehearse(const Iteration& work) {
  if (!work.rehearse || std::isinf(sample_seconds_)) return false;
  is_rehearsing_ = true;
  const std::optional<double> left = work.rehearse([&](double times, const auto& step) {
    if (times <= 0) return;
    const Stopwatch clock;
    const double skipped_before = seconds_skipped;
    step();
    device_.synchronize("timing a solver's step");
    seconds_skipped += (times - 1) * (clock.seconds() + seconds_skipped - skipped_before);
  });
  is_rehearsing_ = false;
  seconds_skipped += left.value_or(0);
  return left.has_value();
}

void SamplingRunner::pass_round(const Ring& work) {
  const RingRounds rounds(work, 0, 1);
  for (int64_t round = 0; round < rounds.count(); ++round) rounds.run(round, nullptr);
  device_.synchronize("working on parcels of rows");
}

bool SamplingRunner::iterate(const Iteration& work) {
  work.start("");
  // A short loop is run, so that what follows it is counted too.
  if (work.rehearse && work.seconds_left() >= sample_seconds_ && rehearse(work)) throw SampleEnds{};
  // It takes a few steps to see how fast a loop converges.
  auto is_due = [&, clock = Stopwatch(), steps = 0]() mutable {
    return clock.seconds() < (work.seconds_left && ++steps <= 6 ? 10 : 1) * sample_seconds_;
  };
  auto outcome = Iteration::Outcome::go_on;
  while (outcome == Iteration::Outcome::go_on && is_due()) outcome = work.step();
  const double left =
      work.seconds_left && outcome != Iteration::Outcome::gave_up ? work.seconds_left() : 0;
  if (outcome == Iteration::Outcome::done && left < sample_seconds_) return true;
  seconds_skipped += left;
  throw SampleEnds{};
}

bool SamplingRunner::sample(const Phase& phase, const Sampler::Run& run) {
  Sampler sampler(phase.grain, run, sample_seconds_ / 2);
  Interval rest{0, phase.units};
  if (!rest.empty()) sampler.time_front(rest);

  // Costs can vary along the range, so each part of the rest is judged from its own front.
  const int64_t stride = round_up(ceil_div(rest.size(), places_sampled), phase.grain);
  int64_t units_done = 0;
  double units_judged = 0;
  double seconds_judged = 0;
  const Stopwatch clock;
  for (Interval left = rest; !left.empty() && clock.seconds() < 3 * sample_seconds_;) {
    const Interval part = left.take(stride);
    Interval undone = part;
    const double pace = sampler.time_front(undone);
    units_done += part.size() - undone.size();
    units_judged += static_cast<double>(part.size());
    seconds_judged += pace * static_cast<double>(part.size());
  }
  if (units_judged > 0) {
    const double all = seconds_judged * static_cast<double>(rest.size()) / units_judged;
    seconds_skipped += std::max(all - clock.seconds(), 0.0);
  }
  return units_done == rest.size();
}

}  // namespace sunder
