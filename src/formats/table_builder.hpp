#pragma once

#include <span>

#include "base/hash.hpp"
#include "formats/text/table.hpp"

namespace sunder::arrays {

/// Some rows of one column. One of the spans holds them.
struct ColumnValues {
  std::span<const double> reals;
  std::span<const int64_t> integers;
  std::span<const int64_t> codes;  ///< into `texts`; negative for a missing value
  std::vector<std::string> texts;
  bool is_nominal = false;  ///< the texts are declared as categories, whatever they look like
};

/// Makes a Table of typed columns, as a data frame has them, so that it reads like a text file.
class TableBuilder {
 public:
  explicit TableBuilder(std::shared_ptr<SpillStore> store) { table_.stores = {std::move(store)}; }

  /// `has_row_names`: whether the first column holds them, if that is known.
  void begin_file(std::string name, std::vector<std::string> names,
                  std::optional<bool> has_row_names);
  void append(const std::vector<ColumnValues>& columns);

  bool is_begun() const { return !table_.files.empty(); }
  std::string digest() const { return hasher_.hex(); }
  Table take() { return std::move(table_); }

 private:
  Table table_;
  Hasher hasher_;
};

/// A table in memory, to stand in a job as an array does. Only Inputs can read it.
class TableArray final : public Array {
 public:
  explicit TableArray(TableBuilder& builder);

  const ArrayInfo& info() const override { return info_; }
  void read(Interval /*block*/, DType /*type*/, void* /*out*/) const override {
    throw std::logic_error("a table was read before its columns were chosen");
  }
  const std::string& digest() const { return digest_; }
  const std::shared_ptr<const Table>& table() const { return table_; }

 private:
  std::string digest_;
  std::shared_ptr<const Table> table_;
  ArrayInfo info_;
};

}  // namespace sunder::arrays
