#include "formats/text/parse.hpp"

#include <fast_float/fast_float.h>

#include <map>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "formats/text/fields.hpp"
#include "formats/text/short_decimal.hpp"

namespace sunder::arrays {
namespace {

[[noreturn]] void fail_ragged(const std::string& path, int64_t line, int64_t found,
                              const Dialect& dialect, bool is_first) {
  const std::string fix =
      is_first && dialect.names.empty()
          ? fmt::format("if the table starts below it, add `skip: {}`", line)
          : "complete it, or start it with # to leave it out; `delimiter:` sets the separator";
  throw UserError("{}:{}: the line has {} value{}, but the table has {} ({}); {}", path, line,
                  found, found == 1 ? "" : "s", dialect.syntax.width, dialect.notes, fix);
}

/// Parses the usual field: a number as C writes it, which a float64 holds.
class PlainNumbers {
 public:
  explicit PlainNumbers(char point) : format_(fast_float::chars_format::general, point) {}

  bool take(FieldReader& reader, ColumnFacts& facts, std::vector<double>& cells) {
    const char* begin = reader.position();
    double value = 0;
    const char* end = parse(begin, reader.end(), value);
    if (end == nullptr || !reader.take_until(end)) return false;
    if (!facts.real) {
      facts.real = std::any_of(begin + 1, end, [](char c) { return c < '0' || c > '9'; }) ||
                   *begin == format_.decimal_point;
      facts.negative = facts.negative || value < 0;
    }
    cells.push_back(value);
    return true;
  }

 private:
  const char* parse(const char* begin, const char* limit, double& value) {
    if (credit_ > 0 && limit - begin >= short_decimal_reach) {
      const char* end = parse_short_decimal(begin, format_.decimal_point, value);
      credit_ += end != nullptr ? 1 : -1;
      if (end != nullptr) return end;
    }
    const auto [end, error] = fast_float::from_chars_advanced(begin, limit, value, format_);
    return error == std::errc() && std::abs(value) < 0x1p53 ? end : nullptr;
  }

  fast_float::parse_options format_;
  int credit_ = 100;  ///< runs out where most numbers are not short
};

/// A stray quote, as in `"5 inch`, swallows the lines up to the next one. Text that is meant to
/// span lines does not have a row of the table on each.
void refuse_swallowed_rows(std::string_view record, const Dialect& dialect, const std::string& path,
                           int64_t line) {
  Syntax unquoted = dialect.syntax;
  unquoted.has_quotes = false;
  for (FieldReader reader(record, unquoted, line); reader.next_record();) {
    bool has_number = false;
    int64_t column = 0;
    for (; reader.has_field() && column < unquoted.width; ++column) {
      const Number number = parse_number(reader.take_field(), dialect.numbers);
      if (number.kind == Number::Kind::text && dialect.numeric[column]) return;
      has_number = has_number || number.is_number();
    }
    if (!has_number || reader.has_field() || column < unquoted.width) return;
  }
  throw UserError(
      "{}:{}: a quote joins lines that each look like a row; add `quote: false` if quotes are part "
      "of the text, or `quote: true` if the field spans lines",
      path, line);
}

void parse_delimited(const TextBlock& block, const Dialect& dialect, const std::string& path,
                     BlockBuilder& builder) {
  const int64_t width = dialect.syntax.width;
  PlainNumbers plain(dialect.numbers.decimal);
  std::vector<char> may_be_plain(width);
  for (int64_t j = 0; j < width && dialect.numbers.decimal != dialect.syntax.delimiter; ++j) {
    may_be_plain[j] = dialect.spelled[j] ? 0 : 1;
  }
  FieldReader reader(block.text, dialect.syntax, block.first_line);
  for (int64_t row = 0;; ++row) {
    const bool has_record = reader.next_record();
    builder.empty_rows.resize(reader.passed().empty_rows, row);
    if (!has_record) break;
    builder.whole_rows = row;
    const int64_t line = reader.line();
    const char* begin = reader.position();
    int64_t column = 0;
    for (; column < width && reader.has_field(); ++column) {
      if (may_be_plain[column] != 0 && plain.take(reader, builder.facts[column], builder.cells)) {
        continue;
      }
      const std::string_view field =
          reader.take_field(column == width - 1 && dialect.numeric[column]);
      Number number = parse_number(field, dialect.numbers);
      if (number.kind == Number::Kind::text && field.find('\xa0') != std::string_view::npos) {
        number = parse_number(as_utf8(field), dialect.numbers);  // Windows' no-break space
      }
      if (dialect.spelled[column]) {
        builder.add_spelled(column, number, field, line, reader.was_quoted());
      } else {
        builder.add(column, number, field, line);
      }
    }
    for (int64_t fields = column + 1; reader.has_field(); ++fields) {
      if (!reader.take_field().empty()) column = fields;
    }
    if (reader.is_unclosed()) {
      throw UserError(
          "{}:{}: a quote is never closed; if it is part of the text, add `quote: false`", path,
          line);
    }
    if (reader.line() > line + 1 && !dialect.are_quotes_stated) {
      refuse_swallowed_rows({begin, reader.position()}, dialect, path, line);
    }
    if (column != width) {
      fail_ragged(path, line, column, dialect, row == 0 && block.first_line == dialect.first_line);
    }
  }
  builder.passed = reader.passed();
}

void parse_blocks(TextStream& stream, const Dialect& dialect, int64_t index,
                  const Resources& resources, ParsedText& parsed) {
  const int64_t width = dialect.syntax.width;
  // Each worker takes the next block of text, and parses and stores it while the others do too.
  std::mutex mutex;
  std::map<int64_t, ParsedBlock> blocks_by_line;
  std::map<int64_t, Error> failures_by_line;
  const auto work = [&](int64_t, int) {
    TextBlock text;
    BlockBuilder builder;
    Interval indices;
    std::unique_lock lock(mutex);
    try {
      while (failures_by_line.empty()) {
        text.first_line = stream.line();
        if (!stream.next(text, dialect.between_blocks())) break;
        lock.unlock();
        builder.facts.resize(width);
        if (dialect.libsvm) {
          parse_libsvm(text, dialect, stream.path(), builder, indices);
        } else {
          parse_delimited(text, dialect, stream.path(), builder);
        }
        // Numbers are ASCII, so only other cells can show the encoding.
        const bool is_valid = builder.odd_cells.empty() || is_utf8(text.text);
        ParsedBlock block{store_block(builder, *parsed.store),
                          std::exchange(builder.empty_rows, {}), builder.passed, is_valid};
        lock.lock();
        blocks_by_line[text.first_line] = std::move(block);
      }
    } catch (...) {
      if (!lock) lock.lock();
      failures_by_line.emplace(text.first_line, current_failure());
      if (!builder.cells.empty() && !dialect.libsvm && dialect.wanted_rows < INT64_MAX) {
        builder.cells.resize(builder.whole_rows * width);
        blocks_by_line[text.first_line] = {
            store_block(builder, *parsed.store), builder.empty_rows, {}, is_utf8(text.text)};
      }
    }
    for (size_t j = 0; j < builder.facts.size(); ++j) parsed.facts[j].add(builder.facts[j]);
    parsed.indices = hull(parsed.indices, indices);
  };
  const int64_t worker_bytes = (12 << 20) + 100 * width;
  resources.pool->for_each(
      std::clamp<int64_t>(resources.memory / 2 / worker_bytes, 1, resources.pool->size()), work);
  if (!failures_by_line.empty()) {
    const auto& [line, failure] = *failures_by_line.begin();
    blocks_by_line.erase(blocks_by_line.upper_bound(line), blocks_by_line.end());
    parsed.failure = failure;
  }
  for (auto& [line, block] : blocks_by_line) {
    parsed.blocks.emplace_back(std::move(block)).block.file = index;
  }
}

}  // namespace

void parse_part(const TextFile& file, int64_t index, TextPart part, const Resources& resources,
                ParsedText& parsed) try {
  const Dialect& dialect = file.dialect;
  parsed.facts.resize(dialect.syntax.width);
  TextStream stream(file.path, dialect.encoding, dialect.contents, part);
  stream.skip_to(dialect.first_line);
  parse_blocks(stream, dialect, index, resources, parsed);
} catch (const Error& error) {
  parsed.failure = error;
}

}  // namespace sunder::arrays
