#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <memory>

#include "base/spill_store.hpp"
#include "data/selection.hpp"
#include "data/source.hpp"
#include "formats/text/fields.hpp"
#include "formats/text/number.hpp"

namespace sunder::arrays {

/// A cell is a float64. Whatever a finite float64 cannot say is a NaN whose low bits point to one
/// of these, kept behind its block's cells.
struct OddCell {
  Number number;
  int64_t line = 0;
  std::string_view text;
};

struct ColumnFacts {
  int64_t texts = 0;
  int64_t missing = 0;
  int64_t infinite = 0;
  int64_t booleans = 0;    ///< among the texts
  bool respelled = false;  ///< a number is kept as it was written
  bool quoted = false;     ///< such a number was in quotes
  bool real = false;
  bool negative = false;
  bool beyond_int64 = false;
  bool is_nominal = false;  ///< the format declares its values as categories

  void count(const Number& number, std::string_view text);
  void add(const ColumnFacts& other);
  DType type() const;
  bool is_boolean() const { return booleans > 0 && booleans == texts; }
  /// A few words among numbers are mistakes, not names or categories.
  bool is_mostly_text(int64_t rows) const { return 2 * texts > rows - missing && !is_boolean(); }
};

/// Index and value of one of a LIBSVM row's features.
struct Feature {
  int64_t index = 0;
  double value = 0;
};

/// Rows of cells as they are parsed.
struct BlockBuilder {
  std::vector<double> cells;
  std::string odd_cells;
  std::vector<ColumnFacts> facts;  ///< of every block that this builder has made
  std::vector<Feature> features;
  std::vector<int64_t> feature_ends;  ///< one for each row

  int64_t whole_rows = 0;  ///< before the delimited row that is being parsed

  /// For each row of delimiters alone, the rows before it in this block.
  std::vector<int64_t> empty_rows;
  PassedLines passed;

  void add(int64_t column, const Number& number, std::string_view text, int64_t line);
  /// The same for what may be a name or a label: a number keeps its spelling.
  void add_spelled(int64_t column, const Number& number, std::string_view text, int64_t line,
                   bool is_quoted);
  void add_odd(const Number& number, std::string_view text, int64_t line);
};

/// One row of a table.
struct Row {
  const double* cells = nullptr;
  const char* odd_cells = nullptr;
  const std::string* file = nullptr;

  bool is_odd(int64_t column) const { return std::isnan(cells[column]); }
  OddCell odd(int64_t column) const;
  Number number(int64_t column) const {
    return is_odd(column) ? odd(column).number : Number{Number::Kind::real, cells[column]};
  }
  /// Numbers as they were written if that was kept, or else in their shortest spelling.
  std::string text(int64_t column) const;
  /// Numbers in their shortest spelling.
  std::string plain_text(int64_t column) const;
  /// "data.csv:17", for an odd cell.
  std::string where(int64_t column) const;
};

/// Parsed text files, or values from a job file. Of LIBSVM files, the one column is the label.
struct Table {
  struct Block {
    int64_t first_row = 0;
    int64_t rows = 0;
    int64_t offset = 0;  ///< of its cells, then its odd cells, feature ends and features
    int64_t odd_bytes = 0;
    int64_t bytes = 0;  ///< of all those
    std::array<char, 32> checksum{};
    int64_t file = 0;
    int64_t store = 0;
  };

  std::vector<std::string> files;
  std::vector<std::string> names;  ///< empty without a header
  std::string notes;
  int64_t rows = 0;
  int64_t width = 0;
  std::vector<ColumnFacts> facts;
  std::vector<Block> blocks;
  bool libsvm = false;
  Interval indices;  ///< from the least LIBSVM index to one past the greatest
  /// For each row of delimiters alone that has rows below it, the number of rows above it.
  std::vector<int64_t> empty_rows;
  PassedLines passed;
  std::vector<std::shared_ptr<SpillStore>> stores;  ///< one for each reader that parsed a part
  bool is_cut_short = false;                        ///< at a faulty line below the wanted rows
  std::optional<bool> has_row_names;                ///< where the format says so
  std::vector<std::string> warnings;
  /// Set where several readers hold the table, and make the same scans of it at the same time. It
  /// gives what `work` makes of each one's share of `rows`, or throws the first share's failure.
  std::function<std::vector<Bytes>(int64_t rows, const std::function<Bytes(Interval)>& work)>
      divide;

  /// Makes a stored block the last one of the last file.
  void append(Block block);
  const Block& block_of(int64_t row) const;
  const SpillStore& store_of(const Block& block) const { return *stores[block.store]; }
  /// Reads a block again, to see whether it is as it was stored.
  bool is_intact(const Block& block) const;

  /// Calls `visit` with each of the places and the row that `wanted` has there, in the order of
  /// the file.
  void for_each_row(const Selection& wanted, Interval wanted_places,
                    const std::function<void(int64_t place, const Row& row)>& visit) const;
  /// The same for all of `wanted`, of which this reader visits its share. Returns what each reader
  /// has then `found`, in the order of the file.
  std::vector<Bytes> scan(const Selection& wanted,
                          const std::function<void(int64_t place, const Row& row)>& visit,
                          const std::function<Bytes()>& found) const;
  std::vector<ColumnFacts> facts_of(const Selection& selected) const;
  /// How it was read, and what was passed over.
  std::string describe() const;
  /// A row's number if empty rows count too, as they do for pandas.
  int64_t counted_row(int64_t row) const;
  /// "column 'age'", or "column 3" without a header.
  std::string column_label(int64_t column) const;
};

/// Stores the builder's rows and empties it. Threads may call it at once.
Table::Block store_block(BlockBuilder& builder, SpillStore& store);

/// The text of a column's cells, read on demand.
Names names_in_column(std::shared_ptr<const Table> table, const Selection& rows, int64_t column);

/// A table, in memory, of the rows in `builder`.
Table small_table(BlockBuilder& builder, std::string file);

}  // namespace sunder::arrays
