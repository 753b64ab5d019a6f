#pragma once

#include "formats/text/stream.hpp"

/// Text in quotes says nothing of how a table is written. But split at the wrong delimiter it is
/// not seen as quoted, and its lines and numbers would outvote the table's own.
namespace sunder::arrays {

/// Whole lines, in which one word stands for each quoted text that some delimiter would cut.
std::string mask_quoted_text(std::string_view lines);

/// As stream.peek(), but it reads on where long quoted fields leave few records in sight.
std::string_view peek_past_quotes(TextStream& stream);

}  // namespace sunder::arrays
