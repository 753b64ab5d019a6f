// One real rank stands in for many, as in Arbor's dry-run mode. The job sees the whole rank count,
// so it shards and sizes its work as it would there. Of a sum, the rank adds its own blocks. Work
// that ranks claim as they become free is sampled as a whole, and divided.
//
// Sums lack the other ranks' shares, so they can be timed but not trusted: a solver is
// rehearsed or takes a fixed number of steps, and nothing is stored in rows whose sizes were
// summed.

#include "engine/dry_run.hpp"

#include <algorithm>
#include <cmath>

#include "base/stopwatch.hpp"
#include "device/buffer.hpp"
#include "engine/forwarding_runner.hpp"
#include "engine/ring.hpp"
#include "engine/sampling_runner.hpp"

namespace sunder {
namespace {

constexpr double sample_seconds = 0.3;
constexpr int steps_of_a_loop = 4;
/// Of real time, after which no phase starts.
constexpr double longest = 120;

class DryRunner final : public ForwardingRunner {
 public:
  DryRunner(SamplingRunner& sampling, int ranks)
      : ForwardingRunner(sampling), sampling_(sampling), ranks_(ranks) {}

  bool owns_block(int64_t block) const override { return block % ranks_ == 0; }
  int rank_count() const override { return ranks_; }
  int64_t least(int64_t value) override { return count(sizeof(value)), value; }
  Bytes share(const Bytes& bytes) override { return count(std::ssize(bytes)), bytes; }
  std::vector<Bytes> all_gather(const Bytes& bytes) override {
    count(0);
    found_.passed_bytes += (ranks_ - 1) * std::ssize(bytes);
    return {bytes};
  }
  void sum(std::vector<double>& values) override { count(8 * std::ssize(values)); }

  void pass_round(const Ring& work) override {
    const RingRounds rounds(work, 0, ranks_);
    for (int64_t round = 0; round < rounds.count(); ++round) {
      found_.collectives += ranks_ - 1;
      found_.passed_bytes += (ranks_ - 1) * rounds.bytes(round);
    }
    if (work.is_kept) return visit_true_parcels(work);
    // The rank's own parcel stands in for the others'.
    const auto pass = [&](const void* own, void* received, int64_t bytes, const auto& meanwhile) {
      device().copy(received, own, bytes);
      meanwhile();
    };
    const auto run = [&](Interval round, double* /*sums*/) { rounds.run(round.begin, pass); };
    sample({.phase = {.units = rounds.count(), .noun = "parcels"}, .add = run}, nullptr);
  }

  Bytes once(const std::string& /*name*/, const std::function<Bytes()>& compute) override {
    const double start = seconds();
    const Bytes value = compute();
    found_.alone_seconds += seconds() - start;
    return share(value);
  }

  Bytes search(const Search& work) override {
    const Division division(*this, work.phase);
    return share(sampling_.search(work));
  }

  Bytes search_tree(const TreeSearch& work) override {
    const Division division(*this, work.phase, work.seconds_without_bounds > 0);
    return share(sampling_.search_tree(work));
  }

  FillResult fill(const Fill& work) override {
    const auto is_ragged = [](const Target& target) { return target.first_row != nullptr; };
    if (has_summed_ && std::ranges::any_of(work.targets, is_ragged)) throw SampleEnds{};
    if (work.is_joint) return joint_fill(work);
    const Division division(*this, work.phase);
    return sampling_.fill(work);
  }

  std::vector<double> accumulate(const Accumulate& work) override {
    const Buffer<double> sums(device(), work.length);
    accumulate_unsaved(work, sums.data());
    return sums.download();
  }

  void accumulate_unsaved(const Accumulate& work, double* sums) override {
    const int64_t grain = work.phase.grain;
    Accumulate own = work;
    own.phase = {.units = ceil_div(ceil_div(work.phase.units, grain), int64_t{ranks_}),
                 .noun = work.phase.noun};
    own.add = [&](Interval block, double* to) {
      work.add(Interval{block.begin * ranks_ * grain, work.phase.units}.take(grain), to);
    };
    has_summed_ = true;
    count(work.length * int64_t{sizeof(double)});
    sample(own, sums);
  }

  bool iterate(const Iteration& work) override {
    found_.has_loop = true;
    work.start("");
    found_.is_rehearsed = work.rehearse && rehearse(work);
    if (found_.is_rehearsed) throw SampleEnds{};
    for (int step = 0; step < steps_of_a_loop && work.step() == Iteration::Outcome::go_on; ++step)
      count(1);
    throw SampleEnds{};
  }

  DryRun result() {
    found_.seconds = seconds();
    return found_;
  }

 private:
  /// Leaves of the time that passes in its scope what one rank would spend.
  class Division {
   public:
    Division(DryRunner& runner, const Phase& phase, bool is_on_host = false)
        : runner_(runner),
          sharers_(std::clamp<int64_t>(ceil_div(phase.units, phase.grain), 1, runner.ranks_)),
          is_on_host_(is_on_host) {}
    Division(const Division&) = delete;
    ~Division() {
      const double all = runner_.seconds() - start_;
      const double own = all / static_cast<double>(sharers_);
      runner_.seconds_of_others_ += all - own;
      if (is_on_host_) runner_.found_.host_seconds += own;
    }

   private:
    DryRunner& runner_;
    int64_t sharers_;
    bool is_on_host_;
    double start_ = runner_.seconds();
  };

  void visit_true_parcels(const Ring& work) {
    for (int rank = 0; rank < ranks_; ++rank) {
      const Stopwatch clock;
      for (Interval rest = shard_of(work.rows, rank, ranks_); !rest.empty();) {
        const Interval rows = rest.take(work.rows_per_parcel);
        work.pack(rows, work.room);
        work.visit(rows, work.room);
      }
      device().synchronize("working on parcels of rows");
      if (rank > 0) seconds_of_others_ += clock.seconds();
    }
  }

  void sample(const Accumulate& work, double* sums) {
    if (clock_.seconds() > longest) throw SampleEnds{};
    try {
      sampling_.accumulate_unsaved(work, sums);
    } catch (const SampleEnds&) {
      return;  // the blocks that were left out add nothing either
    }
  }

  /// The pieces that the sample leaves out would send as much for each unit as those in it.
  FillResult joint_fill(const Fill& work) {
    const DryRun before = found_;
    int64_t sampled = 0;
    Fill counted = work;
    counted.produce = [&](Interval piece, const std::vector<void*>& outputs) {
      work.produce(piece, outputs);
      sampled += piece.size();
    };
    FillResult filled = sampling_.fill(counted);
    repeat_traffic(before, static_cast<double>(work.phase.units) / std::max<int64_t>(sampled, 1));
    return filled;
  }

  bool rehearse(const Iteration& work) {
    const auto counting = [&](const Iteration::Repeat& repeat) {
      return work.rehearse([&](double times, const std::function<void()>& step) {
        const DryRun before = found_;
        repeat(times, step);
        repeat_traffic(before, times);
      });
    };
    return sampling_.rehearse({.rehearse = counting});
  }

  /// Counts what was sent since `before` so many times.
  void repeat_traffic(const DryRun& before, double times) {
    for (const auto total : {&DryRun::collectives, &DryRun::bytes, &DryRun::passed_bytes})
      found_.*total = before.*total + std::llround(times * (found_.*total - before.*total));
  }

  double seconds() const {
    return clock_.seconds() + sampling_.seconds_skipped - seconds_of_others_;
  }
  void count(int64_t bytes) {
    ++found_.collectives;
    found_.bytes += bytes;
  }

  SamplingRunner& sampling_;
  int ranks_;
  Stopwatch clock_;
  double seconds_of_others_ = 0;
  bool has_summed_ = false;
  DryRun found_;
};

}  // namespace

DryRun dry_run(Device& device, int ranks, const std::function<void(Runner&)>& job) {
  SamplingRunner sampling(device, sample_seconds);
  DryRunner runner(sampling, ranks);
  bool is_partial = true;
  try {
    job(runner);
    is_partial = false;
  } catch (const SampleEnds&) {
  } catch (const Error&) {
    // Sums that lack most of their terms may be anything. A real run tells what is wrong.
  }
  DryRun found = runner.result();
  found.is_partial = is_partial;
  return found;
}

}  // namespace sunder
