#include "comm/mpi_ranks.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <numeric>

#include "comm/backoff.hpp"
#include "comm/mailbox.hpp"
#include "comm/watchdog.hpp"

namespace sunder {
namespace {

/// MPI counts in 32 bits, so long arrays go in parts.
constexpr int64_t largest_part = 1 << 27;

/// Numbers of all ranks, up to which each adds them all.
constexpr int64_t most_gathered = 4096;
/// Numbers that pass at once, and stay in the cache until they are added.
constexpr int64_t ring_piece = 1 << 16;

constexpr int failure_tag = 101;

class MpiRanks final : public Communicator {
 public:
  MpiRanks(Mpi::Comm communicator, std::optional<FailurePolicy> policy)
      : shared_(new Shared{MpiLink(communicator)}), link_(shared_->link) {
    if (policy) watchdog_.emplace(link_, std::move(*policy));
  }
  ~MpiRanks() override {
    // NOLINTNEXTLINE(bugprone-unused-return-value): MPI may still write there
    if (has_failed_) shared_.release();
  }

  int rank() const override { return link_.rank(); }
  int size() const override { return link_.size(); }

  Bytes broadcast(Bytes bytes) override {
    Shared& held = *shared_;
    held.size = std::ssize(bytes);
    held.own = std::move(bytes);
    broadcast_raw(&held.size, sizeof held.size);
    held.own.resize(held.size);
    broadcast_raw(held.own.data(), held.size);
    return std::exchange(held.own, {});
  }

  std::vector<Bytes> all_gather(const Bytes& bytes) override {
    Shared& held = *shared_;
    held.own = bytes;
    held.count = static_cast<int>(bytes.size());
    held.counts.resize(size());
    held.offsets.resize(size());
    collective([&](const Mpi& mpi, Mpi::Comm comm) {
      return mpi.all_gather(&held.count, sizeof held.count, held.counts.data(), comm);
    });
    const int64_t total = std::accumulate(held.counts.begin(), held.counts.end(), int64_t{0});
    if (total > INT_MAX) throw RunError("the ranks have too much to exchange: {} bytes", total);
    std::exclusive_scan(held.counts.begin(), held.counts.end(), held.offsets.begin(), 0);
    held.all.resize(total);
    collective(
        [&](const Mpi& mpi, Mpi::Comm comm) {
          return mpi.all_gather(held.own.data(), held.count, held.all.data(), held.counts.data(),
                                held.offsets.data(), comm);
        },
        total);
    const Bytes all = std::exchange(held.all, {});
    held.own = Bytes();
    std::vector<Bytes> parts(size());
    for (int from = 0; from < size(); ++from)
      parts[from] = all.substr(held.offsets[from], held.counts[from]);
    return parts;
  }

  // MPI does not promise that an all-reduce rounds alike on every rank. Here each sum is made once.
  void sum(double* values, int64_t count) override {
    if (count * size() <= most_gathered) return sum_gathered(values, count);
    barrier();  // which waits without spinning
    for (Interval rest{0, count}; !rest.empty();) {
      const Interval part = rest.take(size() * ring_piece);
      if (!watchdog_) shared_->numbers.assign(values + part.begin, values + part.end);
      sum_round_the_ring({watchdog_ ? values + part.begin : shared_->numbers.data(),
                          static_cast<size_t>(part.size())});
      if (!watchdog_) std::ranges::copy(shared_->numbers, values + part.begin);
    }
  }

  void pass(const void* own, void* received, int64_t bytes) override {
    barrier();  // which waits without spinning
    Shared& held = *shared_;
    for (Interval rest{0, bytes}; !rest.empty();) {
      // Through memory that outlives a failure, since MPI may go on using it.
      const Interval part = rest.take(8 * ring_piece);
      held.numbers.resize(ceil_div(part.size(), 8));
      held.passing.resize(held.numbers.size());
      std::memcpy(held.numbers.data(), static_cast<const char*>(own) + part.begin, part.size());
      link_.pass_round(held.numbers, held.passing, checking());
      std::memcpy(static_cast<char*>(received) + part.begin, held.passing.data(), part.size());
    }
  }

  void barrier() override {
    collective([](const Mpi& mpi, Mpi::Comm comm) { return mpi.barrier(comm); });
  }

  void send(int to, Channel channel, Bytes bytes) override {
    if (to == rank()) return mailbox_.post(channel, {to, std::move(bytes)});
    link_.send(to, static_cast<int>(channel), std::move(bytes));
  }

  std::optional<Message> receive(Channel channel, double seconds) override {
    for (const Backoff backoff;; std::this_thread::yield()) {
      // Rank 0 coordinates on a thread of its own, which says nothing about its work.
      watchdog_&& channel == Channel::to_coordinator ? watchdog_->check() : check_peers();
      if (auto message = link_.poll(static_cast<int>(channel))) return message;
      const double left = seconds - backoff.waited();
      auto message = mailbox_.take(channel, std::min(left, backoff.next_pause()));
      if (message || left <= 0) return message;
    }
  }

  void check_peers() override {
    if (watchdog_) {
      watchdog_->note_waiting();
      return watchdog_->check();
    }
    const std::lock_guard lock(failure_mutex_);
    if (const std::optional<Message> message = heard_ ? std::nullopt : link_.poll(failure_tag)) {
      ByteReader reader(message->bytes);
      const auto kind = reader.get<Error::Kind>();
      heard_.emplace(kind, reader.get_string());
      has_failed_ = true;
    }
    if (heard_) throw Error(*heard_);
  }

  void finish() override {
    barrier();
    if (watchdog_) watchdog_->stop();
    link_.close();
  }

 private:
  /// All that MPI reads or writes while an exchange is under way.
  struct Shared {
    MpiLink link;
    int64_t size = 0;
    int count = 0;
    Bytes own;
    Bytes all;
    std::vector<int> counts;
    std::vector<int> offsets;
    std::vector<double> numbers;
    std::vector<double> passing;
  };

  void end_run(const Error& error) override {
    if (watchdog_) return watchdog_->abort(error);
    if (has_failed_.exchange(true)) return;
    for (int to = 0; to < size(); ++to) {
      if (to != rank())
        link_.send(to, failure_tag, ByteWriter().put(error.kind()).put_string(error.what()).take());
    }
    for (const Backoff backoff; link_.has_unsent() && backoff.waited() < 5;) backoff.pause();
  }

  std::function<void()> checking() {
    return [this] {
      try {
        check_peers();
      } catch (const Error& error) {
        if (!watchdog_) throw;
        abort(error);  // unwinding would free the values of a sum, which MPI may still write to
      }
    };
  }

  void collective(const MpiLink::Start& start, int64_t bytes = 0) {
    if (watchdog_) watchdog_->note_waiting();
    link_.collective(start, checking(), bytes > 1 << 16);
  }

  void sum_gathered(double* values, int64_t count) {
    Shared& held = *shared_;
    held.passing.assign(values, values + count);
    held.numbers.resize(count * size());
    collective([&](const Mpi& mpi, Mpi::Comm comm) {
      return mpi.all_gather(held.passing.data(), static_cast<int>(8 * count), held.numbers.data(),
                            comm);
    });
    std::fill_n(values, count, 0);
    for (int64_t at = 0; at < count * size(); ++at) values[at % count] += held.numbers[at];
  }

  /// Each rank's piece goes round once to gather its sums, and once more to hand them out.
  void sum_round_the_ring(std::span<double> values) {
    const auto piece = [&](int steps_back) {
      const size_t own = (rank() + 2 * size() - steps_back) % size();
      const size_t first = values.size() * own / size();
      return values.subspan(first, values.size() * (own + 1) / size() - first);
    };
    std::vector<double>& passing = shared_->passing;
    for (int step = 0; step + 1 < size(); ++step) {
      const std::span<double> sums = piece(step + 1);
      passing.resize(sums.size());
      link_.pass_round(piece(step), passing, checking());
#pragma omp simd
      for (size_t at = 0; at < sums.size(); ++at) sums[at] += passing[at];
    }
    for (int step = size() - 1; step + 2 < 2 * size(); ++step)
      link_.pass_round(piece(step), piece(step + 1), checking());
  }

  void broadcast_raw(void* bytes, int64_t size) {
    for (Interval rest{0, size}; !rest.empty();) {
      const Interval part = rest.take(largest_part);
      collective(
          [&](const Mpi& mpi, Mpi::Comm comm) {
            return mpi.broadcast(static_cast<char*>(bytes) + part.begin,
                                 static_cast<int>(part.size()), comm);
          },
          part.size());
    }
  }

  std::unique_ptr<Shared> shared_;
  MpiLink& link_;
  std::optional<Watchdog> watchdog_;  ///< without one, failures unwind
  Mailbox mailbox_;
  std::mutex failure_mutex_;
  std::optional<Error> heard_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

std::unique_ptr<Communicator> mpi_ranks(Mpi::Comm communicator, FailurePolicy policy) {
  return std::make_unique<MpiRanks>(communicator, std::move(policy));
}

std::unique_ptr<Communicator> unwinding_mpi_ranks(Mpi::Comm communicator) {
  return std::make_unique<MpiRanks>(communicator, std::nullopt);
}

}  // namespace sunder
