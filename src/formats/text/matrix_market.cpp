// NIST's Matrix Market format: a banner, comments, the sizes, and then either "row column value"
// counted from 1, or all values by columns. A symmetric matrix lists one triangle.

#include "formats/text/matrix_market.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/error.hpp"
#include "base/quantity.hpp"
#include "base/text.hpp"
#include "data/sparse.hpp"
#include "formats/text/number.hpp"

namespace sunder::arrays {
namespace {

std::string_view take_word(std::string_view& line) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  const char* begin = std::ranges::find_if_not(line, is_blank);
  const char* end = std::find_if(begin, line.end(), is_blank);
  line = {end, line.end()};
  return {begin, end};
}

bool is_blank_or_comment(std::string_view line) { return line.empty() || line[0] == '%'; }

/// The words of one line.
class Line {
 public:
  Line(std::string_view text, const std::string& path, int64_t number)
      : rest_(text), path_(path), number_(number) {}

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw UserError("{}:{}: {}", path_, number_, fmt::format(format, std::forward<Args>(args)...));
  }

  void skip_word() { take_word(rest_); }

  std::string take_one_of(const std::vector<std::string>& known) {
    std::string word = to_lower(take_word(rest_));
    if (word == "complex") fail("the matrix is complex; save its real and imaginary parts apart");
    if (std::ranges::count(known, word) == 0)
      fail("the banner has {} where it needs one of {}", quote(word), join(known, ", "));
    return word;
  }

  int64_t take_count(std::string_view what) {
    const std::string_view word = take_word(rest_);
    int64_t count = -1;
    if (std::from_chars(word.begin(), word.end(), count).ptr == word.end() && count >= 0)
      return count;
    // R writes 100000 as 1e+05.
    const double value = parse_number(word, {}).is_number() ? parse_number(word, {}).value : -1;
    if (value >= 0 && value < 0x1p53 && value == std::floor(value))
      return static_cast<int64_t>(value);
    fail("{} is not {}", word.empty() ? "the line ends, and there" : quote(word), what);
  }

  int64_t take_index(int64_t size, const char* axis) {
    const int64_t index = take_count("an index");
    if (index < 1 || index > size)
      fail("the {} {} is not between 1 and {}", axis, index, format_count(size));
    return index - 1;
  }

  double take_value() {
    const std::string_view word = take_word(rest_);
    if (word.empty()) fail("the line has no value");
    const Number number = parse_number(word, {});
    if (number.kind == Number::Kind::text) fail("{} is not a number", quote(word));
    return number.is_number() ? number.value : std::numeric_limits<double>::quiet_NaN();
  }

  void require_end() const {
    if (!rest_.empty()) fail("{} is more than the banner allows on a line", quote(trim(rest_)));
  }

 private:
  std::string_view rest_;
  const std::string& path_;
  int64_t number_;
};

void read_banner(Line& line, MatrixHeader& header) {
  line.skip_word();
  header.is_vector = line.take_one_of({"matrix", "vector"}) == "vector";
  header.lists_all = line.take_one_of({"coordinate", "array"}) == "array";
  const std::string field =
      line.take_one_of({"real", "double", "integer", "unsigned-integer", "pattern"});
  header.is_real = field == "real" || field == "double";
  header.is_pattern = field == "pattern";
  const std::string symmetry =
      line.take_one_of({"general", "symmetric", "skew-symmetric", "hermitian"});
  header.mirror = symmetry == "general" ? 0 : symmetry == "skew-symmetric" ? -1 : 1;
  if (header.lists_all && header.is_pattern) line.fail("an array cannot be a pattern");
}

void read_sizes(Line& line, MatrixFile& file, const Resources& resources) {
  MatrixHeader& header = file.header;
  const int64_t rows = header.rows = line.take_count("the number of rows");
  header.columns = header.is_vector ? 1 : line.take_count("the number of columns");
  if (header.mirror != 0 && rows != header.columns)
    line.fail("a matrix of {} x {} cannot be symmetric", rows, header.columns);
  require_sparse_shape(file.path, file.rows(), file.columns(), resources);
  header.entries = !header.lists_all    ? line.take_count("the number of entries")
                   : header.mirror == 0 ? rows * header.columns
                                        : rows * (rows + header.mirror) / 2;
  line.require_end();
}

/// The places of an array's values: down each column, or down its part of the lower triangle.
class ArrayPlaces {
 public:
  ArrayPlaces(const MatrixHeader& header, int64_t above) : header_(header), row_(top() + above) {}

  /// The header must promise another value.
  std::array<int64_t, 2> take() {
    while (row_ >= header_.rows) {
      ++column_;
      row_ += top() - header_.rows;
    }
    return {row_++, column_};
  }

 private:
  int64_t top() const { return header_.mirror == 0 ? 0 : column_ + (header_.mirror < 0 ? 1 : 0); }

  const MatrixHeader& header_;
  int64_t column_ = 0;
  int64_t row_;
};

template <class Visit>
void for_each_entry(const MatrixFile& file, TextPart part, const Visit& visit) {
  TextStream stream(file.path, "", nullptr, part);
  stream.skip_to(file.header.first_line);
  for_each_line(stream, [&](std::string_view text, int64_t number) {
    if (!is_blank_or_comment(text)) visit(Line(text, file.path, number));
    return true;
  });
}

}  // namespace

bool is_matrix_market(const File& file) {
  // Also where the banner is not at the start: as a table, the sizes would pass for a row.
  return to_lower(start_of_text(file.path()).substr(0, 1024)).find("%matrixmarket") !=
         std::string::npos;
}

std::string MatrixFile::describe() const {
  std::string notes = "Matrix Market";
  if (header.mirror != 0) add_note(notes, header.mirror > 0 ? "symmetric" : "skew-symmetric");
  return notes;
}

void MatrixFile::read_header(const Resources& resources) {
  TextStream stream(path, "", nullptr);
  bool has_banner = false;
  for_each_line(stream, [&](std::string_view text, int64_t number) {
    Line line(text, path, number);
    if (!has_banner && !text.empty()) {
      read_banner(line, header);
      has_banner = true;
    } else if (!is_blank_or_comment(text)) {
      read_sizes(line, *this, resources);
      header.first_line = number + 1;
    }
    return header.first_line == 0;
  });
  if (header.first_line == 0) throw UserError("{} ends before the line with its sizes", path);
  header.can_be_split = stream.can_be_split();
}

int64_t MatrixFile::count_entries(TextPart part) const {
  int64_t count = 0;
  for_each_entry(*this, part, [&](const Line&) { ++count; });
  return count;
}

ParsedEntries MatrixFile::parse(TextPart part, int64_t above, const Resources& resources,
                                std::optional<int64_t> most_in_memory) const {
  EntrySorter sorter(path, rows(), columns(), resources, most_in_memory);
  ParsedEntries parsed{.is_real = header.is_real};
  ArrayPlaces places(header, above);
  for_each_entry(*this, part, [&](Line line) {
    if (above + ++parsed.count > header.entries)
      line.fail("the header promises only {} entries", format_count(header.entries));
    auto [row, column] =
        header.lists_all
            ? places.take()
            : std::array{line.take_index(header.rows, "row"),
                         header.is_vector ? 0 : line.take_index(header.columns, "column")};
    const double value = header.is_pattern ? 1 : line.take_value();
    line.require_end();
    if (!parsed.is_real) parsed.is_real = value != std::floor(value) || std::abs(value) > 0x1p53;
    if (value == 0) return;
    if (transposes) std::swap(row, column);
    sorter.add(row, column, value);
    if (header.mirror != 0 && row != column) sorter.add(column, row, header.mirror * value);
  });
  parsed.sorted = sorter.take_runs();
  return parsed;
}

void MatrixFile::require_entries(int64_t count) const {
  if (count >= header.entries) return;
  throw UserError("{} is truncated: its header promises {} entries, and it holds {}", path,
                  format_count(header.entries), format_count(count));
}

}  // namespace sunder::arrays
