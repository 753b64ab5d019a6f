#pragma once

#include "formats/text/dialect.hpp"
#include "formats/text/table.hpp"

namespace sunder::arrays {

/// What parsing a block of text leaves, until the blocks can be put in order.
struct ParsedBlock {
  Table::Block block;
  std::vector<int64_t> empty_rows;
  PassedLines passed;
  bool is_utf8 = true;
};

/// What one reader has made of parts that follow each other in a stack of files.
struct ParsedText {
  std::shared_ptr<SpillStore> store;
  std::vector<ParsedBlock> blocks;
  std::vector<ColumnFacts> facts;
  Interval indices;              ///< as in a Table
  std::optional<Error> failure;  ///< the first, at which the blocks end
};

/// Adds a part of the stack's file number `index` to `parsed`, parsing blocks on all threads.
void parse_part(const TextFile& file, int64_t index, TextPart part, const Resources& resources,
                ParsedText& parsed);

/// Parses a block of a LIBSVM file, and widens `indices` to hold its indices.
void parse_libsvm(const TextBlock& block, const Dialect& dialect, const std::string& path,
                  BlockBuilder& builder, Interval& indices);

/// A LIBSVM table's features, as a dense matrix.
Source libsvm_features(std::shared_ptr<const Table> table, int64_t index_base, int64_t width);

/// The least interval that holds both.
inline Interval hull(Interval a, Interval b) {
  if (a.empty() || b.empty()) return a.empty() ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

}  // namespace sunder::arrays
