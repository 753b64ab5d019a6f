#pragma once

#include "formats/text/dialect.hpp"
#include "jobs/inputs/readers.hpp"

namespace sunder::arrays {

struct OwnPart {
  int64_t file = 0;
  TextPart part;
};

/// Collective: this rank's parts of a stack of files. Those of all ranks, in their order, hold each
/// record once. A file that cannot be split goes whole to one rank.
std::vector<OwnPart> divide_text(const std::vector<TextFile>& files, const Readers& readers);

}  // namespace sunder::arrays
