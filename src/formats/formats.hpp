#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.hpp"
#include "data/source.hpp"

namespace sunder::arrays {

class TableBuilder;

/// What one file gives, unless it is a table of text.
struct Contents {
  Source numbers;
  std::optional<std::vector<std::string>> texts;  ///< instead, for a list of strings
  std::string dataset;                            ///< its full name, in a file of several
  std::vector<std::string> other_files;           ///< that hold some of its values
  /// The format has no vectors, and this one was a single row. It may be one point.
  bool was_row = false;
  std::function<void(TableBuilder&)> add_to_table;  ///< instead, for columns of several types
  std::vector<std::string> feature_types;           ///< of each column, in a file of 10x Genomics
};

/// Formats that the program around sunder reads through their own libraries, as Python does.
class ForeignFormats {
 public:
  virtual ~ForeignFormats() = default;
  /// A spreadsheet as the text of a CSV file, since it has the same titles, headers and totals.
  virtual std::string as_csv(const std::string& path, const std::string& sheet) const = 0;
  /// Returns an array of numbers, or else adds the file's rows to `table`.
  virtual std::optional<Source> read(std::string_view format, const std::string& path,
                                     const std::string& dataset, TableBuilder& table) const = 0;
};

struct BinaryFormat {
  std::string_view name;  ///< as the key `format` has it
  bool (*recognizes)(const File& file);
  /// `dataset` may be empty if the file has only one. Null if foreign, or if ranks divide it.
  Contents (*open)(const std::string& path, const std::string& dataset, const Resources& resources);
  bool has_datasets = false;
  std::string_view refusal;  ///< without ForeignFormats: what it is, and what else to do
  bool is_text = false;
};

/// Whether a folder is one array, as those of Zarr and 10x Genomics are.
bool is_array_folder(const std::string& path);

/// The files that hold the array of such a folder, in order.
std::vector<std::string> files_in_array_folder(const std::string& path);

/// From the first bytes; null for text. A format that we know but do not read is a UserError.
const BinaryFormat* detect_format(const std::string& path, const std::string& dataset);

/// Throws a UserError if the start of a text shows that it is no table.
void refuse_other_text_formats(std::string_view start, const std::string& path);

}  // namespace sunder::arrays
