#pragma once

#include "formats/text/parse.hpp"

namespace sunder::arrays {

/// Throws a UserError unless the files can be stacked.
void require_same_columns(const std::vector<TextFile>& files);

/// One table of what the readers have parsed, in their order. Throws the first failure, unless it
/// lies below the wanted rows.
Table join_parsed(const std::vector<TextFile>& files, const std::vector<ParsedText>& readers);

}  // namespace sunder::arrays
