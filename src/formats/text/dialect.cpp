#include "formats/text/dialect.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "data/source.hpp"
#include "formats/formats.hpp"
#include "formats/text/quoted_text.hpp"
#include "formats/text/sample.hpp"

namespace sunder::arrays {
namespace {

using Field = Sample::Field;
using Record = Sample::Record;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_pair(const Field& field) {
  const size_t colon = field.text.find(':');
  if (colon == std::string::npos || colon == 0) return false;
  const std::string_view index = std::string_view(field.text).substr(0, colon);
  return (index == "qid" || std::ranges::all_of(index, is_digit)) &&
         parse_number(field.text.substr(colon + 1), {}).is_number();
}

/// As "1,2.5,2020-01-31 10:00", which between blanks is one label and one pair.
bool ends_in_time_of_day(const Record& record) {
  if (record.fields.size() != 2 || !record.fields[0].is_text()) return false;
  const std::string& time = record.fields[1].text;
  return record.fields[0].text.find_first_of(",;|") != std::string::npos &&
         (time.size() == 4 || time.size() == 5) && time[time.size() - 3] == ':';
}

/// Most lines are a label, or none, and then only index:value. A time of day is not enough.
bool looks_like_libsvm(std::string_view lines, const Syntax& words) {
  const std::string text = words.has_quotes ? mask_quoted_text(lines) : std::string(lines);
  const Sample sample(text, words, 1, 1000);
  int64_t votes = 0;
  for (const Record& record : sample.records) {
    const auto pairs = std::ranges::count_if(record.fields, is_pair);
    const auto others = std::ssize(record.fields) - pairs;
    const bool labelled = others == 1 && !is_pair(record.fields[0]) &&
                          record.fields[0].text.find(':') == std::string::npos;
    if (pairs > 0 && !ends_in_time_of_day(record) && (others == 0 || labelled || pairs > others)) {
      ++votes;
    } else if (record.fields.size() > 1) {
      --votes;
    }
  }
  return votes > 0;
}

/// Under a header of one name, lines such as 1,5 may be one number or two.
void refuse_single_column_with_commas(const Sample& sample, const std::string& path) {
  if (sample.delimiter != ',' || sample.width != 2 || sample.records.size() < 2) return;
  const auto first = std::ranges::find_if(sample.records, &Record::numbers);
  if (first == sample.records.end()) return;
  const auto is_one_number = [](const Record& record) {
    return parse_number(record.text, {',', true}).is_number();
  };
  const bool named = first != sample.records.begin() && first[-1].fields.size() == 1;
  const bool padded = std::any_of(first, sample.records.end(), [](const Record& record) {
    return record.filled == 2 && record.fields[1].text.size() > 1 &&
           record.fields[1].text.starts_with('0');
  });
  const bool two_names = first != sample.records.begin() && first[-1].filled == 2;
  if ((named || padded) && !two_names && std::all_of(first, sample.records.end(), is_one_number)) {
    throw UserError(
        "{}:{}: {} may be one number or two; add `decimal: \",\"` for one, or `delimiter: \",\"` "
        "for two",
        path, first->line, quote(first->text));
  }
}

/// Without a header, "Pixel 8,60" is a name with 8.6 or with 60.
void warn_of_commas_after_names(const Sample& sample, const std::string& path, Dialect& dialect) {
  const auto is_ambiguous = [](const Record& record) {
    return record.fields[0].is_text() && std::ranges::count(record.text, ',') == 1 &&
           record.fields.back().text.find(',') != std::string::npos;
  };
  if (sample.delimiter != any_blanks || !std::ranges::all_of(sample.records, is_ambiguous)) return;
  dialect.warnings.push_back(fmt::format(
      "{}:{}: {} is split at its blanks; if commas separate the columns, add `delimiter: \",\"`",
      path, sample.records[0].line, quote(sample.records[0].text)));
}

/// Whether the numbers of a column may be names or labels, whose spelling must then be kept.
bool may_hold_names(const Sample& sample, int64_t column, int64_t first_line) {
  constexpr size_t most_labels = 1000;
  std::map<double, std::string_view> spellings;
  bool is_quoted = false;
  bool has_marks = false;
  bool is_respelled = false;
  for (const Record& record : sample.records) {
    if (record.line < first_line || !record.fits(sample.width)) continue;
    const Field& field = record.fields[column];
    if (field.is_text()) return true;
    if (!field.is_number() || spellings.size() > most_labels) continue;
    if (spellings.emplace(field.number.value, field.text).first->second != field.text) return true;
    is_quoted = is_quoted || field.quoted;
    has_marks = has_marks || field.text.find_first_of(".,") != std::string::npos;
    is_respelled = is_respelled || (!has_marks && format_number(field.number.value) != field.text);
  }
  return (is_respelled && !has_marks) ||
         (is_quoted && (column == 0 || spellings.size() <= most_labels));
}

/// 1,234 and 1.234 can be read both ways, so other numbers in the file must decide.
NumberFormat detect_decimal(const Sample& sample, const std::string& path, Dialect& dialect) {
  int64_t points = 0;
  int64_t commas = 0;
  bool shows_thousands = false;
  std::string doubtful_comma;
  std::string doubtful_point;
  for (const Record& record : sample.records) {
    if (record.line < dialect.first_line) continue;
    for (const Field& field : record.fields) {
      const size_t mark = field.text.find_first_of(".,");
      if (!field.is_number() || mark == std::string::npos) continue;
      const bool by_point = parse_number(field.text, {'.', true}).is_number();
      const bool by_comma = parse_number(field.text, {',', true}).is_number();
      std::string& doubtful = field.text[mark] == ',' ? doubtful_comma : doubtful_point;
      if (by_point != by_comma) {
        ++(by_point ? points : commas);
        shows_thousands = shows_thousands || field.text[mark] == (by_point ? ',' : '.');
      } else if (doubtful.empty()) {
        doubtful = fmt::format("{}:{}: {}", path, record.line, quote(field.text));
      }
    }
  }
  dialect.has_decimal_marks = points + commas > 0 || !doubtful_point.empty();
  if (points > 0 || commas > 0) {
    const NumberFormat format{commas > points ? ',' : '.', points == 0 || commas == 0};
    const std::string& grouped = format.decimal == ',' ? doubtful_point : doubtful_comma;
    if (format.grouping && !grouped.empty() && !shows_thousands) {
      dialect.warnings.push_back(
          fmt::format("{} is read with a {} between thousands; `decimal: \"{}\"` confirms it",
                      grouped, format.decimal == ',' ? "point" : "comma", format.decimal));
    }
    return format;
  }
  if (!doubtful_comma.empty()) {
    throw UserError(
        "{} may have a decimal comma or a comma between thousands; add `decimal: \",\"` for the "
        "first, or `decimal: \".\"` for the second",
        doubtful_comma);
  }
  if (!doubtful_point.empty() && sample.delimiter == ';') {
    dialect.warnings.push_back(doubtful_point +
                               " is read with a decimal point; if the point separates thousands, "
                               "add `decimal: \",\"`");
  }
  return {};
}

std::string describe(char delimiter) {
  switch (delimiter) {
    case ',':
      return "comma-separated";
    case ';':
      return "semicolon-separated";
    case '\t':
      return "tab-separated";
    case any_blanks:
      return "space-separated";
    case no_delimiter:
      return "one value per line";
    default:
      return fmt::format("separated by '{}'", delimiter);
  }
}

/// The start of the file from where something other than comments is in sight.
std::string_view find_records(TextStream& stream, const TextOptions& options, PassedLines& passed) {
  const Syntax lines{no_delimiter, options.comment.value_or('#')};
  while (true) {
    const std::string_view text = options.quote == false ? stream.peek() : peek_past_quotes(stream);
    if (text.empty()) throw UserError("{} has no values", stream.path());
    FieldReader reader(text, lines, stream.line());
    if (reader.next_record() ||
        detect_syntax(text, options).marked_rows == Syntax::MarkedRows::all) {
      return text;
    }
    passed.add(reader.passed());
    stream.skip_to(reader.line());
  }
}

PassedLines passed_before(int64_t line, std::string_view text, int64_t first_line,
                          const Syntax& syntax) {
  size_t size = 0;
  for (int64_t at = first_line; at < line; ++at) size = text.find('\n', size) + 1;
  FieldReader reader(text.substr(0, size), syntax, first_line);
  while (reader.next_record()) {
    while (reader.has_field()) reader.take_field();
  }
  return {.comments = reader.passed().comments,
          .blank = reader.passed().blank + reader.passed().empty_rows};
}

void detect_table(std::string_view text, const TextOptions& options, const std::string& path,
                  Dialect& dialect) {
  const int64_t start = dialect.first_line;
  dialect.syntax = detect_syntax(text, options);
  const Sample sample(text, dialect.syntax, start, 10'000);
  if (sample.records.empty()) throw UserError("{} has no values", path);
  if (!options.delimiter && !options.decimal) {
    refuse_single_column_with_commas(sample, path);
    warn_of_commas_after_names(sample, path, dialect);
  }
  if (dialect.syntax.marked_rows == Syntax::MarkedRows::all) {
    dialect.warnings.push_back(
        path +
        ": lines that start with # are read as rows; `comment: false` confirms it, and "
        "`comment: \"#\"` passes over them");
  }
  if (sample.records.size() == 1) dialect.only_line = sample.records[0].text;
  dialect.syntax.width = sample.width;
  dialect.notes = describe(dialect.syntax.delimiter);
  detect_header(sample, options, path, dialect);
  dialect.passed.add(passed_before(dialect.first_line, text, start, dialect.syntax));
  dialect.numbers = options.decimal ? NumberFormat{*options.decimal, true}
                                    : detect_decimal(sample, path, dialect);
  if (dialect.numbers.decimal == ',') add_note(dialect.notes, "decimal commas");
  for (int64_t j = 0; j < sample.width; ++j) {
    dialect.numeric.push_back(sample.is_numeric(j));
    dialect.spelled.push_back(may_hold_names(sample, j, dialect.first_line));
  }
}

}  // namespace

Dialect detect_dialect(const std::string& path, const TextOptions& options,
                       std::shared_ptr<const std::string> contents) {
  TextStream stream(path, options.encoding, contents);
  if (options.skip == 0) refuse_other_text_formats(stream.peek(), path);
  stream.skip_to(options.skip + 1);
  Dialect dialect{.contents = std::move(contents),
                  .encoding = options.encoding,
                  .are_quotes_stated = options.quote.has_value()};
  const std::string_view text = find_records(stream, options, dialect.passed);
  dialect.first_line = stream.line();
  const Syntax words{any_blanks, options.comment.value_or('#'), options.quote != false};
  dialect.libsvm = options.libsvm ? *options.libsvm
                                  : !options.delimiter && text.find(':') != std::string::npos &&
                                        looks_like_libsvm(text, words);
  if (dialect.libsvm) {
    dialect.syntax = words;
    dialect.syntax.width = 1;
    dialect.notes = "LIBSVM";
    dialect.numbers.decimal = options.decimal.value_or('.');
  } else {
    detect_table(text, options, path, dialect);
  }
  add_note(dialect.notes, stream.describe());
  dialect.can_be_split = stream.can_be_split();
  return dialect;
}

}  // namespace sunder::arrays
