#pragma once

#include "comm/communicator.hpp"
#include "engine/checkpoint.hpp"
#include "engine/divided_state.hpp"

/// Putting the ranks' shares of a state together. What takes the ranks is collective.
namespace sunder {

/// On rank 0, the whole state; elsewhere nothing.
Bytes gather_state(StateWriter written, Communicator& ranks);

/// Into a new file in `folder`, which is safe from a crash when this returns. No file is ever
/// changed again, so a checkpoint that names one stays whole.
StateFile write_state_file(const std::string& folder, StateWriter written, Communicator& ranks);

StateReader read_state_file(const std::string& folder, const StateFile& state);

/// Whether every share that rank 0's checkpoint names still has its checksum.
bool state_files_are_whole(const std::string& folder, const std::optional<Checkpoint>& checkpoint,
                           Communicator& ranks);

}  // namespace sunder
