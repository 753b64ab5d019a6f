#pragma once

#include <optional>

#include "engine/identity.hpp"
#include "engine/result/draft.hpp"
#include "engine/work.hpp"

namespace sunder {

/// A large state that the ranks wrote together, into a file beside the checkpoint.
struct StateFile {
  /// What one rank wrote.
  struct Share {
    std::vector<Interval> extents;  ///< of the state's bytes
    std::string checksum;
  };
  std::string name;  ///< empty if there is no file
  std::vector<Share> shares;
};

void put_share(ByteWriter& out, const StateFile::Share& share);
StateFile::Share get_share(ByteReader& in);
void put_state_file(ByteWriter& out, const StateFile& file);
StateFile get_state_file(ByteReader& in);

/// How far one phase has come.
struct PhaseRecord {
  int64_t units = 0;  ///< 0 for a saved value or a solver's loop
  std::string noun;
  IntervalSet done;
  bool finished = false;
  Bytes partial;
  std::string preview;  ///< for `sunder show`
  /// What is left of a TreeSearch. Where there is any, only the size of `done` has a meaning.
  std::vector<Piece> remaining;
  StateFile file;  ///< has the bytes of `partial`, in its place
};

/// All that a run needs to go on, beside the draft of its result.
struct Checkpoint {
  JobIdentity identity;
  std::map<std::string, PhaseRecord> phases;
  DraftLayout layout;
  double seconds = 0;  ///< spent by all runs so far
};

Bytes encode(const Checkpoint& checkpoint);
/// Nothing if the bytes are damaged. A newer format is a UserError.
std::optional<Checkpoint> decode_checkpoint(std::string_view bytes);

}  // namespace sunder
