#include "formats/text/quoted_text.hpp"

#include <algorithm>

#include "formats/text/number.hpp"

namespace sunder::arrays {
namespace {

constexpr size_t npos = std::string_view::npos;

/// What may stand beside a field, while the delimiter is not known.
constexpr std::string_view separators = ",;|\t \r\n";

/// npos if the lines end first.
size_t closing_quote(std::string_view lines, size_t opening) {
  size_t at = lines.find('"', opening + 1);
  while (at != npos && lines[at + 1] == '"') at = lines.find('"', at + 2);
  return at;
}

struct Masked {
  explicit Masked(std::string_view lines) {
    size_t copied = 0;
    for (size_t at = lines.find('"'); at != npos; at = lines.find('"', at + 1)) {
      if (at > 0 && separators.find(lines[at - 1]) == npos) continue;
      const size_t end = closing_quote(lines, at);
      if (end == npos) {
        open_record = text.size() + (at - copied);
        break;
      }
      if (separators.find(lines[end + 1]) == npos) continue;
      const std::string_view field = lines.substr(at + 1, end - at - 1);
      if (field.find_first_of(separators) != npos && !is_number_with_either_mark(as_utf8(field))) {
        text.append(lines.substr(copied, at + 1 - copied)).append("text");
        copied = end;
        spans_lines = spans_lines || field.find('\n') != npos;
      }
      at = end;
    }
    text.append(lines.substr(copied));
    if (open_record != npos) open_record = text.rfind('\n', open_record) + 1;
  }

  std::string text;
  size_t open_record = npos;  ///< where in `text` the record starts whose quote is not closed
  bool spans_lines = false;   ///< some field does, so an open quote is hardly a stray one
};

}  // namespace

std::string mask_quoted_text(std::string_view lines) {
  Masked masked(lines);
  if (masked.spans_lines && masked.open_record != npos) masked.text.resize(masked.open_record);
  return std::move(masked.text);
}

std::string_view peek_past_quotes(TextStream& stream) {
  // A stray quote is never closed, and must not draw the whole file into memory.
  constexpr size_t most_bytes = 16 << 20;
  const size_t usual = stream.peek().size();
  for (std::string_view lines = stream.peek();;) {
    const Masked masked(lines);
    const auto records =
        std::ranges::count(std::string_view(masked.text).substr(0, masked.open_record), '\n');
    // Until a field is seen to span lines, those behind an open quote would be judged as records.
    const bool is_enough =
        masked.spans_lines ? records >= 8 : masked.open_record == npos || records >= 1000;
    const size_t size = lines.size();
    if (!is_enough) lines = stream.peek(std::min(2 * size + text_read_bytes, most_bytes));
    if (lines.size() == size) return masked.spans_lines ? lines : lines.substr(0, usual);
  }
}

}  // namespace sunder::arrays
