#include "formats/text/stream.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "data/source.hpp"

namespace sunder::arrays {
namespace {

constexpr size_t block_bytes = text_read_bytes;
constexpr size_t longest_line = 64'000'000;
constexpr size_t npos = std::string::npos;

int64_t count_lines(std::string_view text) {
  int64_t lines = 0;
  for (size_t at = text.find('\n'); at != npos; at = text.find('\n', at + 1)) ++lines;
  return lines;
}

std::string_view whole_lines(std::string_view text) { return text.substr(0, text.rfind('\n') + 1); }

/// The length of the whole records at the start of `lines`.
size_t whole_records(std::string_view lines, const Syntax& syntax) {
  for (size_t quote = lines.find('"'); quote != npos;) {
    const size_t begin = lines.rfind('\n', quote) + 1;
    size_t end = lines.find('\n', quote) + 1;
    if (std::count(&lines[quote], &lines[end - 1], '"') % 2 == 1) {
      FieldReader reader(lines.substr(begin), syntax, 1);
      if (!reader.next_record()) break;
      while (reader.has_field()) reader.take_field();
      if (reader.is_unclosed()) return begin;
      end = reader.position() - lines.data();
    }
    quote = lines.find('"', end);
  }
  return lines.size();
}

/// In these a line break, a quote or a delimiter is its byte of ASCII, and no other character has
/// that byte or leaves a state behind.
bool extends_ascii(const std::string& encoding) {
  std::string name = to_lower(encoding);
  std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
  constexpr std::string_view families[] = {"utf8",    "ascii", "usascii",   "latin",
                                           "iso8859", "cp125", "windows125"};
  return std::ranges::any_of(families, [&](std::string_view one) { return name.starts_with(one); });
}

}  // namespace

TextStream::TextStream(std::string path, std::string encoding,
                       std::shared_ptr<const std::string> contents, TextPart part)
    : path_(std::move(path)),
      contents_(std::move(contents)),
      unread_(part.bytes),
      encoding_(std::move(encoding)),
      is_encoding_stated_(!encoding_.empty()),
      line_(part.first_line) {
  if (contents_) return;
  gzFile file = gzopen(path_.c_str(), "rbe");
  if (file == nullptr) throw UserError("cannot open {}: {}", path_, std::strerror(errno));
  file_.reset(file, gzclose);
  gzbuffer(file, 1 << 16);
  if (unread_.begin == 0) return;
  if (is_encoding_stated_) decoder_.emplace(encoding_);
  // zlib reads its way to an offset, unless it has seen that the file is not compressed.
  if (gzdirect(file) == 0 || gzseek(file, unread_.begin, SEEK_SET) < 0)
    throw RunError("cannot read {} from byte {}", path_, unread_.begin);
}

void TextStream::read_bytes(std::string& to) {
  const Interval wanted = unread_.take(text_read_bytes - unread_.begin % text_read_bytes);
  if (contents_) {
    to.append(*contents_, wanted.begin, wanted.size());
    ended_ = wanted.end >= std::ssize(*contents_);
    return;
  }
  const size_t size = to.size();
  to.resize(size + wanted.size());
  const int got = gzread(file_.get(), &to[size], wanted.size());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw UserError("cannot read {}: {}", path_, std::strerror(errno));
  if (status != Z_OK) {
    throw UserError("{} is {} as a gzip file; copy it again", path_,
                    status == Z_BUF_ERROR ? "truncated" : "damaged");
  }
  to.resize(size + got);
  ended_ = got < wanted.size() || unread_.empty();
}

void TextStream::choose_decoder() {
  if (!is_encoding_stated_) {
    if (undecoded_.starts_with(std::string_view("\xff\xfe\0\0", 4))) {
      throw UserError("{} is UTF-32; add `encoding: UTF-32`", path_);
    }
    encoding_ = detect_utf16(undecoded_);
  }
  if (!encoding_.empty()) decoder_.emplace(encoding_);
}

void TextStream::decode() {
  std::string_view rest = undecoded_;
  if (!is_encoding_stated_) {
    decoder_->decode_leniently(rest, pending_, 2);
  } else if (!decoder_->decode(rest, pending_)) {
    throw UserError("{}:{}: the line is not in {}; correct `encoding:`", path_,
                    line_ + count_lines(pending_), encoding_);
  }
  undecoded_ = std::string(rest);
  if (ended_ && !undecoded_.empty()) throw UserError("{} is truncated inside a character", path_);
}

void TextStream::read_more() {
  const size_t old_size = pending_.size();
  const bool is_start = unread_.begin == 0;
  read_bytes(is_start || decoder_ ? undecoded_ : pending_);
  if (is_start) choose_decoder();
  if (decoder_) decode();
  if (is_start && !decoder_) pending_.swap(undecoded_);
  if (is_start && pending_.starts_with(byte_order_mark)) pending_.erase(0, byte_order_mark.size());
  if (const size_t zero = pending_.find('\0', old_size); zero != npos) {
    throw UserError("{}:{}: a zero byte: the file is damaged, or is not text, LIBSVM, .npy or HDF5",
                    path_, line_ + count_lines(std::string_view(pending_).substr(0, zero)));
  }
  if (ended_ && pending_.ends_with('\x1a')) pending_.pop_back();  // DOS's end of file
  if (ended_ && !pending_.empty() && !pending_.ends_with('\n')) pending_ += '\n';
  for (size_t at = pending_.find('\r', std::max<size_t>(old_size, 1) - 1);
       at != npos && at + 1 < pending_.size(); at = pending_.find('\r', at + 1)) {
    if (pending_[at + 1] != '\n') pending_[at] = '\n';
  }
}

void TextStream::refuse_long_line() const {
  if (pending_.size() <= longest_line) return;
  throw UserError("{}:{}: the line is longer than {}, or a quote on it is never closed", path_,
                  line_, format_size(longest_line));
}

std::string_view TextStream::peek(size_t least_bytes) {
  while (!ended_ && pending_.size() <= longest_line &&
         (pending_.size() < least_bytes || count_lines(pending_) < 8)) {
    read_more();
  }
  if (whole_lines(pending_).empty()) refuse_long_line();
  return whole_lines(pending_);
}

void TextStream::skip_to(int64_t line) {
  while (line_ < line) {
    const std::string_view lines = peek();
    if (lines.empty()) return;
    size_t at = 0;
    for (; line_ < line && at < lines.size(); ++line_) at = lines.find('\n', at) + 1;
    pending_.erase(0, at);
  }
}

bool TextStream::next(TextBlock& block, const Syntax& syntax) {
  size_t size = 0;
  for (size_t wanted = block_bytes / 2; size == 0; wanted = 2 * pending_.size()) {
    if (wanted > block_bytes / 2) refuse_long_line();
    while (!ended_ && pending_.size() < std::min(wanted, longest_line + 1)) read_more();
    if (pending_.empty()) return false;
    const std::string_view lines = ended_ ? pending_ : whole_lines(pending_);
    size = syntax.has_quotes && !ended_ ? whole_records(lines, syntax) : lines.size();
  }
  block.text.swap(pending_);
  pending_.assign(block.text, size);
  block.text.resize(size);
  block.first_line = line_;
  line_ += count_lines(block.text);
  return true;
}

bool TextStream::can_be_split() const {
  return !contents_ && gzdirect(file_.get()) != 0 && (!decoder_ || extends_ascii(encoding_));
}

std::optional<int64_t> TextStream::next_offset() const {
  if (ended_ || decoder_) return std::nullopt;
  return unread_.begin - std::ssize(pending_);
}

std::string TextStream::describe() const {
  std::string notes = contents_ ? "a sheet" : (gzdirect(file_.get()) == 0 ? "gzip" : "");
  add_note(notes, is_encoding_stated_ || encoding_.empty() ? encoding_ : "UTF-16");
  return notes;
}

void for_each_line(const std::string& path,
                   const std::function<void(std::string_view, int64_t)>& visit) {
  TextStream stream(path, "", nullptr);
  for_each_line(stream, [&](std::string_view line, int64_t number) {
    visit(line, number);
    return true;
  });
}

void for_each_line(TextStream& stream,
                   const std::function<bool(std::string_view, int64_t)>& visit) {
  for (TextBlock block; stream.next(block, {.comment = 0, .has_quotes = false});) {
    std::string_view rest = block.text;
    for (int64_t number = block.first_line; !rest.empty(); ++number) {
      const size_t end = rest.find('\n');
      if (!visit(trim(rest.substr(0, end)), number)) return;
      rest.remove_prefix(end + 1);
    }
  }
}

std::string start_of_text(const std::string& path) try {
  return std::string(TextStream(path, "", nullptr).peek().substr(0, 1 << 20));
} catch (const UserError&) {
  return "";  // whichever reader takes the file says why
}

}  // namespace sunder::arrays
