#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/checkpoint.hpp"
#include "engine/result/stored_group.hpp"
#include "engine/timing.hpp"

namespace sunder {

class Communicator;
class MemoryResult;
class Device;
class Workspace;

/// Takes the pieces that one rank makes of one Fill. All calls come from one thread at a time.
class RowSink {
 public:
  /// A piece's part of one dataset.
  struct Rows {
    Interval bytes;  ///< counted from the dataset's start
    const void* values;
  };

  virtual ~RowSink() = default;
  /// Takes a part of each dataset, and may return before it has read the values.
  virtual void write(Interval piece, std::vector<Rows> parts) = 0;
  /// Waits until at most this many pieces are unread. They are read in order.
  virtual void wait_until_at_most(size_t pieces) = 0;
  /// The pieces that have become safe from a crash. With `all`, that is every piece so far.
  virtual std::vector<Interval> take_safe(bool all) = 0;
  /// Collective, after the Fill's last piece: lets every rank read all of its rows.
  virtual void share() {}
};

/// Where a run puts its result, and the work that it saves on the way.
class ResultStore {
 public:
  virtual ~ResultStore() = default;
  /// What a user removes to start again.
  virtual std::string name() const = 0;

  /// Collective: makes room for a Fill's datasets. With `is_begun`, they must have saved rows.
  virtual void reserve(const std::vector<LargeDataset>& datasets, bool is_begun) = 0;
  /// Where a reserved dataset lies in the memory of the job's device, or null.
  virtual char* place_of(const LargeDataset& /*dataset*/) const { return nullptr; }
  /// For reserved datasets. Pieces become safe in time for the checkpoints of `timing`.
  virtual std::unique_ptr<RowSink> open_rows(const std::string& phase,
                                             const std::vector<LargeDataset>& datasets,
                                             const Timing& timing) = 0;
  /// Rows of a finished Fill, as they are stored.
  virtual void read_rows(const LargeDataset& dataset, Interval rows, void* out) const = 0;

  /// Whether a later run can take up what is saved. If not, nobody need encode it.
  virtual bool keeps_work() const { return true; }
  /// Where the ranks may put the files of large states; empty if nowhere.
  virtual std::string states_folder() const { return ""; }
  /// On rank 0. Sets the checkpoint's layout.
  virtual void save(Checkpoint& checkpoint) = 0;
  /// Collective, before complete(): may store replicated datasets, and take them out of `results`.
  virtual void write_replicated(SmallResults& /*results*/) {}
  /// On rank 0: adds the rest, and opens the whole for reading.
  virtual StoredGroup complete(const SmallResults& results) = 0;
};

/// The draft of an HDF5 file in the workspace, put back to `layout`.
std::unique_ptr<ResultStore> hdf5_store(Workspace& workspace, Communicator& ranks,
                                        DraftLayout layout);

/// Gives memory on the job's GPU for a dataset.
using AllocateOnGpu = std::function<std::shared_ptr<char>(const LargeDataset&)>;

/// Fills `result`, touches no file, and saves nothing. Every rank gets all rows of each Fill. With
/// `allocate`, one rank on a GPU leaves them there.
std::unique_ptr<ResultStore> memory_store(std::shared_ptr<MemoryResult> result, Communicator& ranks,
                                          Device& device, AllocateOnGpu allocate = {});

}  // namespace sunder
