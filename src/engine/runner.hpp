#pragma once

#include "device/device.hpp"
#include "engine/job_part.hpp"
#include "engine/work.hpp"

namespace sunder {

/// What a Fill gives back, beside its rows.
struct FillResult {
  /// Of all ranks' devices in this run, without waits for the disk. Zero if nothing was left to do.
  double units_per_second = 0;
  Bytes reduced;  ///< the merge of every Fill::partial; empty if there is none
};

/// What a job sees of the run. Every rank makes the same calls in the same order and gets the same
/// values back. A resumed job runs again from its top: calls whose work was saved return at once.
/// Any call may throw to stop the run; jobs hold no checkpoint, signal or MPI code.
class Runner {
 public:
  virtual ~Runner() = default;

  virtual Device& device() = 0;
  /// Whether an Accumulate gives this rank the block of this number.
  virtual bool owns_block(int64_t block) const = 0;
  /// For sharing out memory and choosing a method. Units and saved state must not depend on it.
  virtual int rank_count() const = 0;
  /// What the Runner does of each phase. The parts of a job may run on unlike devices, and must
  /// still have the same phases.
  virtual JobPart part() const { return {}; }
  /// The least of the ranks' values, for choices that all must make alike.
  virtual int64_t least(int64_t value) = 0;
  /// Rank 0's bytes, not saved. For a small value that ranks on unlike devices must agree on.
  virtual Bytes share(const Bytes& bytes) = 0;
  /// Every rank's bytes, in rank order; not saved.
  virtual std::vector<Bytes> all_gather(const Bytes& bytes) = 0;
  /// Replaces numbers in host memory with their sums over all ranks; not saved.
  virtual void sum(std::vector<double>& values) = 0;

  /// The merge of all partial results; empty if there are no units.
  virtual Bytes search(const Search& work) = 0;
  virtual Bytes search_tree(const TreeSearch& work) = 0;
  virtual FillResult fill(const Fill& work) = 0;
  virtual std::vector<double> accumulate(const Accumulate& work) = 0;
  /// Returns whether the loop ended as `done`. One that gave up goes on when the job runs again.
  virtual bool iterate(const Iteration& work) = 0;
  /// An accumulate that is not saved, as a part of one step of an Iteration. Queues work that
  /// leaves the sums over all ranks in `sums`, in device memory.
  virtual void accumulate_unsaved(const Accumulate& work, double* sums) = 0;
  /// Returns when this rank has visited every parcel.
  virtual void pass_round(const Ring& work) = 0;
  /// Computed by rank 0 and saved, for a value that later work must agree with to the last bit even
  /// if the run resumes on another device.
  virtual Bytes once(const std::string& name, const std::function<Bytes()>& compute) = 0;
  /// Whether the phase or value of this name is already saved in full, so set-up can be skipped.
  virtual bool is_finished(const std::string& name) = 0;
  /// Rows that an earlier Fill of this run wrote, as they are stored.
  virtual void read_back(const Target& target, Interval rows, void* out) = 0;
};

}  // namespace sunder
