#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/encoding.hpp"
#include "base/interval.hpp"
#include "formats/text/fields.hpp"

struct gzFile_s;

namespace sunder::arrays {

/// A file is read in pieces that start at multiples of this, wherever the reading begins. So a part
/// of it is cut into the same blocks as the whole is.
inline constexpr int64_t text_read_bytes = 1 << 20;

/// Whole records of a file, or by default all of it.
struct TextPart {
  Interval bytes{0, INT64_MAX};
  int64_t first_line = 1;
};

/// Whole records. The text ends in a newline.
struct TextBlock {
  std::string text;
  int64_t first_line = 1;
};

/// A text file in blocks, out of gzip and its encoding. Every line ends in "\n" or "\r\n".
class TextStream {
 public:
  /// Without an `encoding`, UTF-16 is decoded and other bytes stay as they are; see as_utf8().
  /// `contents`, if set, stand for the file. A `part` is only for a file that can_be_split().
  TextStream(std::string path, std::string encoding, std::shared_ptr<const std::string> contents,
             TextPart part = {});

  /// The next megabyte or so, and at least a few lines, without taking them.
  std::string_view peek(size_t least_bytes = text_read_bytes / 2);
  /// Drops what comes before `line`, which counts from 1.
  void skip_to(int64_t line);
  /// False at the end. A block does not end inside a quoted field.
  bool next(TextBlock& block, const Syntax& syntax);

  int64_t line() const { return line_; }
  /// Once some has been read: whether reading could also start at any line of the file.
  bool can_be_split() const;
  /// How far the file has been read.
  int64_t offset() const { return unread_.begin; }
  /// Where in a plain file the next block starts. Nothing once it has ended, or if it is decoded.
  std::optional<int64_t> next_offset() const;
  const std::string& path() const { return path_; }
  /// "gzip, UTF-16", or what applies of it.
  std::string describe() const;

 private:
  void read_more();
  void read_bytes(std::string& to);
  void choose_decoder();
  void decode();
  void refuse_long_line() const;

  std::string path_;
  std::shared_ptr<gzFile_s> file_;
  std::shared_ptr<const std::string> contents_;
  Interval unread_;
  std::string encoding_;
  bool is_encoding_stated_;
  std::optional<Decoder> decoder_;
  std::string undecoded_;
  std::string pending_;
  int64_t line_;
  bool ended_ = false;
};

/// Calls `visit` with each line, without blanks at its ends, and its number.
void for_each_line(const std::string& path,
                   const std::function<void(std::string_view line, int64_t number)>& visit);

/// The same for the rest of a stream, until `visit` returns false.
void for_each_line(TextStream& stream,
                   const std::function<bool(std::string_view line, int64_t number)>& visit);

/// The first lines of a file, for telling its format. Empty if it is no text.
std::string start_of_text(const std::string& path);

}  // namespace sunder::arrays
