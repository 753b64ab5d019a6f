// Tries each delimiter on the start of a file, and takes the one that explains its digits best.

#include <algorithm>
#include <tuple>

#include "base/text.hpp"
#include "formats/text/quoted_text.hpp"
#include "formats/text/sample.hpp"

namespace sunder::arrays {
namespace {

using Field = Sample::Field;
using Record = Sample::Record;

constexpr size_t records_to_judge = 100;

int64_t count_digits(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; });
}

/// Lower is better. The wrong delimiter leaves digits inside what looks like text.
auto badness(const Sample& sample) {
  int64_t stray_digits = 0;
  int64_t misfits = 0;
  for (const Record& record : sample.later_half()) {
    misfits += record.fits(sample.width) ? 0 : 1;
    // Between blanks, "12 #4 Elm St;5;7" would pass for one number and a comment.
    if (sample.delimiter == any_blanks) {
      stray_digits += count_digits(record.trailing_comment);
    }
    for (const Field& field : record.fields) {
      // "1 234" is one number only where nothing else explains the space.
      const bool spaced = sample.width == 1 && field.text.find(' ') != std::string::npos;
      if (field.is_text() || spaced) stray_digits += count_digits(field.text);
    }
  }
  return std::tuple(stray_digits, sample.width == 1, misfits);
}

/// Whether a table with tabs means each one, so that spaces belong to its fields.
bool has_strict_tabs(const Sample& tabs) {
  return tabs.width > 1 && std::ranges::all_of(tabs.later_half(), [&](const Record& record) {
           return record.fits(tabs.width) &&
                  std::ranges::none_of(record.fields, [](const Field& f) {
                    return f.is_text() && f.text.find(' ') != std::string::npos &&
                           f.text.find_first_not_of("0123456789+-.,eEdD ") == std::string::npos &&
                           parse_number(f.text.substr(0, f.text.find(' ')), {}).is_number();
                  });
         });
}

/// Whether splitting at blanks leaves another delimiter inside words, as in "room 1, 5.5".
bool cuts_across(const Sample& blanks, const Sample& delimited) {
  const auto holds_delimiter = [&](const Field& field) {
    if (field.quoted) return false;
    return field.text.ends_with(delimited.delimiter) ||
           (field.is_text() && field.text.find(delimited.delimiter) != std::string::npos);
  };
  const auto is_cut = [&](const Record& record) {
    return std::ranges::any_of(record.fields, holds_delimiter);
  };
  if (delimited.width == 1 || !std::ranges::all_of(delimited.later_half(), &Record::numbers)) {
    return false;
  }
  // "Pixel 8,60" could go either way, but not "Model name,price" above it.
  const bool is_header_cut = is_cut(blanks.records[0]) &&
                             std::ranges::all_of(delimited.records, [&](const Record& record) {
                               return record.fits(delimited.width);
                             });
  return is_header_cut || std::ranges::all_of(blanks.later_half(), is_cut);
}

char detect_delimiter(std::string_view lines, const TextOptions& options, Syntax syntax) {
  if (options.delimiter) return *options.delimiter;
  const std::string text = syntax.has_quotes ? mask_quoted_text(lines) : std::string(lines);
  const auto split_at = [&](char delimiter) {
    syntax.delimiter = delimiter;
    return Sample(text, syntax, 1, records_to_judge);
  };
  if (text.starts_with("sep=") && text.size() > 5 && trim(text.substr(5, 1)).empty())
    return text[4];
  char best = no_delimiter;
  auto least = badness(split_at(best));
  bool strict_tabs = false;
  for (const char delimiter : {'\t', ';', '|', ',', any_blanks}) {
    const bool occurs = text.find(delimiter) != std::string_view::npos ||
                        (delimiter == any_blanks && text.find('\t') != std::string_view::npos);
    if (!occurs || delimiter == options.decimal) continue;
    const Sample sample = split_at(delimiter);
    if (delimiter == '\t') strict_tabs = has_strict_tabs(sample);
    if (delimiter == any_blanks) {
      // Spaces between words alone do not make columns.
      const bool has_numbers = std::ranges::any_of(sample.later_half(), &Record::numbers);
      if (!has_numbers || (best == '\t' && strict_tabs)) continue;
      if (cuts_across(sample, split_at(best))) continue;
    }
    if (const auto score = badness(sample); score < least) {
      least = score;
      best = delimiter;
    }
  }
  return best;
}

/// Whether a marked line could be a row. Where rows start with numbers, it was commented out.
bool rows_start_with_names(const Sample& sample, char comment) {
  int64_t balance = 0;
  for (const Record& record : sample.records) {
    if (record.text.starts_with(comment) || !record.fits(sample.width)) continue;
    if (&record == sample.records.data() && record.numbers() == 0) continue;
    balance += record.fields[0].is_number() ? -1 : 1;
  }
  return balance >= 0;
}

}  // namespace

Syntax detect_syntax(std::string_view text, const TextOptions& options) {
  using enum Syntax::MarkedRows;
  Syntax syntax{.comment = options.comment.value_or('#'), .has_quotes = options.quote != false};
  if (!options.comment && text.find('#') != std::string_view::npos) {
    // Where half of the rows would be comments, the mark belongs to their names.
    Syntax marked = syntax;
    marked.marked_rows = all;
    marked.delimiter = detect_delimiter(text, options, marked);
    marked.width = Sample(text, marked, 1, records_to_judge).width;
    const Sample sample(text, marked, 1, records_to_judge);
    const auto rows = std::ranges::count_if(sample.records, [&](const Record& record) {
      return record.text.starts_with('#') && record.fits(marked.width);
    });
    if (rows > 1 && 2 * rows + 1 >= std::ssize(sample.records) &&
        rows_start_with_names(sample, '#')) {
      return marked;
    }
  }
  syntax.delimiter = detect_delimiter(text, options, syntax);
  const Sample sample(text, syntax, 1, records_to_judge);
  syntax.width = sample.width;
  if (!options.comment && rows_start_with_names(sample, '#'))
    syntax.marked_rows = colours_and_ranks;
  return syntax;
}

}  // namespace sunder::arrays
