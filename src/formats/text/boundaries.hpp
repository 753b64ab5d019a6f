#pragma once

#include "formats/text/dialect.hpp"

/// Where a file that can be split may be cut between records.
namespace sunder::arrays {

/// The start of the line that holds the byte at `offset`. It may lie inside a quoted field, which
/// only a scan from an earlier record can show.
int64_t line_start(const std::string& path, int64_t offset);

/// Records that follow each other. INT64_MAX stands for the end of the file.
struct Stretch {
  Interval bytes;
  int64_t lines = 0;  ///< unless it runs to the end
};

/// Follows the records from `begin` on, without parsing them, to the end of the block that reaches
/// `stop`. Where it meets a fault it takes the rest of the file, so that the parser reports it.
Stretch scan_records(const TextFile& file, int64_t begin, int64_t stop);

}  // namespace sunder::arrays
