#include "formats/text/boundaries.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/file.hpp"

namespace sunder::arrays {

int64_t line_start(const std::string& path, int64_t offset) {
  const File file(path, File::Mode::read);
  std::string window;
  for (int64_t end = offset; end > 0; end -= std::ssize(window)) {
    window.resize(std::min<int64_t>(end, 64 << 10));
    file.read_at(end - std::ssize(window), window.data(), std::ssize(window));
    // The last byte may be the first half of "\r\n".
    if (end == offset && window.back() == '\r') window.back() = ' ';
    if (const size_t at = window.find_last_of("\r\n"); at != std::string::npos)
      return end - std::ssize(window) + static_cast<int64_t>(at) + 1;
  }
  return 0;
}

Stretch scan_records(const TextFile& file, int64_t begin, int64_t stop) try {
  if (begin >= stop) return {{begin, begin}};
  // Undecoded, so that the text has the file's offsets.
  TextStream stream(file.path, "", nullptr, {.bytes = {begin, INT64_MAX}});
  if (begin == 0) stream.skip_to(file.dialect.first_line);
  TextBlock block;
  while (stream.next(block, file.dialect.between_blocks()) && stream.offset() < stop) {
  }
  return {{begin, stream.next_offset().value_or(INT64_MAX)}, stream.line() - 1};
} catch (const UserError&) {
  return {{begin, INT64_MAX}};
}

}  // namespace sunder::arrays
