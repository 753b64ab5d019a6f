#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/text/number.hpp"
#include "formats/text/stream.hpp"

namespace sunder::arrays {

/// What the job file says about a text file.
struct TextOptions {
  std::optional<bool> libsvm;
  int64_t skip = 0;
  std::optional<char> delimiter;
  std::optional<char> decimal;
  std::optional<bool> header;
  std::optional<char> comment;  ///< 0 for none
  std::optional<bool> quote;
  std::string encoding;
  bool may_name_by_numbers = true;
  bool needs_names = false;  ///< columns are asked for by name
};

/// How a text file is written. saving.cpp lists these fields too.
struct Dialect {
  bool libsvm = false;
  std::shared_ptr<const std::string> contents;  ///< as for a TextStream
  std::string encoding;                         ///< as stated
  Syntax syntax;
  bool are_quotes_stated = false;
  NumberFormat numbers;
  bool has_decimal_marks = false;
  int64_t first_line = 1;           ///< of the values
  int64_t wanted_rows = INT64_MAX;  ///< a fault below so many only ends the table
  PassedLines passed;               ///< above that line
  std::vector<std::string> names;   ///< empty without a header
  std::string header_line;          ///< as written
  std::string only_line;            ///< likewise, if the file has no other
  std::vector<bool> numeric;        ///< by column: whether it holds mostly numbers
  std::vector<bool> spelled;        ///< by column: whether its numbers keep their spelling
  std::string notes;
  std::vector<std::string> warnings;
  bool can_be_split = false;  ///< as for a TextStream

  /// What tells where a block may end.
  Syntax between_blocks() const {
    Syntax records = syntax;
    records.has_quotes = syntax.has_quotes && !libsvm;
    return records;
  }
};

struct TextFile {
  std::string path;
  int64_t size = 0;
  Dialect dialect;
};

/// Infers from the start of the file what the options leave open. Where two readings are about as
/// likely, it throws a UserError that names the key that settles it.
Dialect detect_dialect(const std::string& path, const TextOptions& options,
                       std::shared_ptr<const std::string> contents = nullptr);

}  // namespace sunder::arrays
