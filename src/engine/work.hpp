#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "base/dtype.hpp"
#include "base/interval.hpp"

/// The shapes of work that jobs hand to the Runner.
namespace sunder {

class StateReader;
class StateWriter;

/// Units of work numbered from 0, of roughly equal cost. Checkpoints store names and unit numbers,
/// so both must follow from the job alone: not from the device, the limits or the rank count.
///
/// Callbacks get one piece at a time. Pieces start small and are sized from the last one to take a
/// few tens of milliseconds, so a callback may launch its whole piece at once.
struct Phase {
  std::string name;  ///< unique in the run; a path in the job's result group serves well
  int64_t units = 0;
  std::string noun;   ///< for progress: "tuples", "rows"
  int64_t grain = 1;  ///< pieces are multiples of this where memory allows
};

using Merge = std::function<Bytes(const Bytes&, const Bytes&)>;

/// An empty partial result stands for no work, and is never given to `merge`.
inline void merge_into(Bytes& total, Bytes partial, const Merge& merge) {
  if (!partial.empty()) total = total.empty() ? std::move(partial) : merge(total, partial);
}

/// Numbered work whose small partial results merge exactly, in any order.
struct Search {
  Phase phase;
  /// The partial result of `piece`.
  std::function<Bytes(Interval piece)> evaluate;
  /// Never given an empty partial result. It may run beside evaluate().
  Merge merge;
};

/// A subtree of a TreeSearch, or a run of them.
struct Piece {
  Bytes subtrees;     ///< only the search can read these; checkpoints store them
  int64_t units = 0;  ///< its share of the phase, for progress and to tell large pieces from small
};

/// What came of working on a piece for a while.
struct Slice {
  Bytes partial;
  std::vector<Piece> rest;  ///< all of the piece that `partial` does not cover, in order
};

/// Work whose cost cannot be told in advance, since bounds may rule out any part of it. Partial
/// results merge exactly, in any order. Ranks that run dry take half of another's piece.
struct TreeSearch {
  Phase phase;
  /// The piece that covers these units: all of them at the start, or some that a checkpoint of
  /// format 1 left to do.
  std::function<Piece(Interval units)> piece_of;
  /// Works on `piece` for about `seconds`. `hint` is the latest that hint() gave, or empty.
  std::function<Slice(const Piece& piece, const Bytes& hint, double seconds)> evaluate;
  /// Two pieces of about equal size, or the same one if it is too small to share.
  std::function<std::vector<Piece>(const Piece& piece)> split;
  /// Never given an empty partial result. This and the next two may run beside evaluate().
  Merge merge;
  /// Optional: what other pieces can use to skip work, such as a top-k cut-off.
  std::function<Bytes(const Bytes& partial)> hint;
  /// Optional: the best so far, as `sunder show` prints it for unfinished work.
  std::function<std::string(const Bytes& partial)> preview;
  /// Optional, where samples cannot tell the time: how long it would take with nothing ruled out.
  double seconds_without_bounds = 0;
};

/// A large dataset of the result.
struct Target {
  std::string path;
  DType type = DType::f64;
  Shape shape;
  /// The first row that a unit writes: never decreasing, and shape[0] past the last unit. Unset,
  /// a unit is a row.
  std::function<int64_t(int64_t unit)> first_row;
  bool is_complex = false;
};

/// Work that writes disjoint rows of the result. The driver takes its buffers from the memory that
/// is still available, so allocate the job's own first.
struct Fill {
  Phase phase;
  std::vector<Target> targets;
  /// Queues work that leaves `piece`'s rows of each target in device memory.
  std::function<void(Interval piece, const std::vector<void*>& outputs)> produce;
  int64_t largest_piece = INT64_MAX;
  /// Optional, for a pass that also reduces: the partial result of the piece just produced, and how
  /// two of them merge, as for a Search.
  std::function<Bytes()> partial;
  Merge merge;
  /// Units that are known to make a short launch. A result in memory starts with so large a piece.
  int64_t quick_piece = 0;
  /// Every rank produces every piece, so `produce` may be collective, and writes a share of it.
  bool is_joint = false;
  /// Its rows are what a search has found, so a part of the job has only its own.
  bool follows_search = false;
};

/// Work that adds up. A block of `grain` units belongs to rank (block number mod rank count).
/// The grain must be the same on all ranks: see Runner::least.
struct Accumulate {
  Phase phase;
  int64_t length = 0;
  /// Queues work that adds the share of `block`, which is `grain` units or the last few, to `sums`
  /// in device memory.
  std::function<void(Interval block, double* sums)> add;
};

/// Rows that are divided among the ranks, and go round them in parcels so that each rank sees all.
/// It is not saved, so it is a part of a solver's step or of a piece of a joint Fill. Every rank
/// must give the same sizes.
struct Ring {
  int64_t rows = 0;  ///< see shard_of()
  int64_t rows_per_parcel = 1;
  int64_t bytes_per_row = 0;
  char* room = nullptr;  ///< device memory for two parcels: one arrives while the other is visited
  /// Queues work that makes a parcel of some of this rank's rows.
  std::function<void(Interval rows, void* parcel)> pack;
  /// Queues work that reads a parcel, of this rank or of another.
  std::function<void(Interval rows, const void* parcel)> visit;
  /// Later work reads what was visited, so a dry run must make every rank's true parcels.
  bool is_kept = false;

  /// With padding, so that the second is aligned like a Buffer.
  int64_t parcel_bytes() const { return round_up(rows_per_parcel * bytes_per_row, 256); }
};

/// A rank's share of `rows`. Those of the last ranks may be short or empty.
constexpr Interval shard_of(int64_t rows, int64_t rank, int64_t ranks) {
  const int64_t share = ceil_div(rows, ranks);
  return Interval{rank * share < rows ? rank * share : rows, rows}.take(share);
}

/// A solver's loop. Its state is saved between steps, so any number of ranks can carry on.
struct Iteration {
  enum class Outcome { go_on, done, gave_up };
  /// Does `work` once, and counts it so many times.
  using Repeat = std::function<void(double times, const std::function<void()>& work)>;

  std::string name;  ///< as for a Phase
  /// Called once on every rank, with what save() last gave or with nothing. If the loop had ended
  /// as `done`, no step follows.
  std::function<void(const Bytes& saved)> start;
  /// Called on every rank. Rank 0's outcome holds for all.
  std::function<Outcome()> step;
  /// Called on rank 0.
  std::function<Bytes()> save;
  /// For progress: "iteration 12, residual 3.1e-04".
  std::function<std::string()> status;
  /// Optional, for an estimate after a few steps: the time of the rest, and of like loops that
  /// follow.
  std::function<double()> seconds_left;
  /// Optional, with seconds_left: for an estimate whose sums lack terms, and so cannot converge.
  /// After start(), it repeats each kind of step as often as this loop, and like loops that follow,
  /// should need it. Returns the seconds of what it leaves out, or nothing if it has no such
  /// forecast.
  std::function<std::optional<double>(const Repeat&)> rehearse;
  /// For a state that grows with the data, and called on every rank: the first takes the place of
  /// save(), and the second that of start() where something was saved.
  std::function<void(StateWriter&)> save_share;
  std::function<void(StateReader&)> resume;
};

}  // namespace sunder
