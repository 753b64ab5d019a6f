#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.hpp"
#include "base/interval.hpp"

namespace sunder {

enum class Channel { to_coordinator, to_worker, agreement };

struct Message {
  int from = 0;
  Bytes bytes;
};

/// The ranks of one run. Every rank makes the collective calls in the same order, from one thread
/// at a time. A rank that fails need not: it aborts, and that ends the others.
class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  bool is_root() const { return rank() == 0; }

  /// Collective: rank 0's bytes.
  virtual Bytes broadcast(Bytes bytes) = 0;
  /// Collective: every rank's bytes, in rank order.
  virtual std::vector<Bytes> all_gather(const Bytes& bytes) = 0;
  /// Collective: element-wise sums in host memory, the same on every rank.
  virtual void sum(double* values, int64_t count) = 0;
  /// Collective: sends `own` to the next rank, and receives as many bytes from the one before.
  virtual void pass(const void* own, void* received, int64_t bytes) = 0;
  /// Collective: returns once all ranks have called it.
  virtual void barrier() = 0;

  /// Returns at once. Messages from one rank on one channel arrive in order.
  virtual void send(int to, Channel channel, Bytes bytes) = 0;
  /// Waits up to `seconds`. Each channel may have a thread of its own.
  virtual std::optional<Message> receive(Channel channel, double seconds) = 0;

  /// Throws if another rank has failed or fallen silent. For loops that wait on something else:
  /// a rank that calls it is not stuck.
  virtual void check_peers() = 0;
  /// Collective: the orderly end of a run.
  virtual void finish() = 0;
  /// Ends the run on every rank. One rank alone throws `error`; see mpi_ranks() for several.
  [[noreturn]] void abort(const Error& error) {
    if (before_abort) before_abort(error);
    end_run(error);
    if (error.kind() == Error::Kind::user) throw UserError("{}", error.what());
    throw RunError("{}", error.what());
  }
  /// The last chance to save work.
  std::function<void(const Error&)> before_abort;

 private:
  virtual void end_run(const Error& error) = 0;
};

/// One rank, without MPI.
std::unique_ptr<Communicator> alone();

/// Names the MPI library.
std::string mpi_version();

}  // namespace sunder
