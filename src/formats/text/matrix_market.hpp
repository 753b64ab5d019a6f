#pragma once

#include "base/file.hpp"
#include "data/entry_sorter.hpp"
#include "formats/text/stream.hpp"

namespace sunder::arrays {

bool is_matrix_market(const File& file);

/// What the banner and the line of sizes say.
struct MatrixHeader {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t entries = 0;     ///< the lines of values that it promises
  int64_t first_line = 0;  ///< of those
  int mirror = 0;          ///< the factor of an entry's mirror image
  bool is_real = false;
  bool is_pattern = false;
  bool is_vector = false;
  bool lists_all = false;
  bool can_be_split = false;  ///< as for a TextStream
};

/// What parsing a part of the file has found.
struct ParsedEntries {
  SortedRuns sorted;
  int64_t count = 0;     ///< of its lines of values
  bool is_real = false;  ///< by the banner, or since a value is no integer
};

/// A Matrix Market file, which is read as a sparse matrix also if it lists every value.
struct MatrixFile {
  std::string path;
  bool transposes = false;
  MatrixHeader header;

  int64_t rows() const { return transposes ? header.columns : header.rows; }
  int64_t columns() const { return transposes ? header.rows : header.columns; }
  std::string describe() const;

  void read_header(const Resources& resources);
  /// The lines of values in a part, without parsing them.
  int64_t count_entries(TextPart part) const;
  /// `above` counts the lines of values above the part: it places an array's values, and tells
  /// which line is one too many. `most_in_memory` is as for an EntrySorter.
  ParsedEntries parse(TextPart part, int64_t above, const Resources& resources,
                      std::optional<int64_t> most_in_memory) const;
  /// Throws a UserError if the header promises more.
  void require_entries(int64_t count) const;
};

}  // namespace sunder::arrays
