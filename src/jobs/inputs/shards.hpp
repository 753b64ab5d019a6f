#pragma once

#include "formats/text/dialect.hpp"
#include "formats/text/table.hpp"
#include "jobs/inputs/readers.hpp"
#include "jobs/job_file/node.hpp"

namespace sunder::arrays {

/// The text files of one array, each with the dialect that it is written in.
class TextShards {
 public:
  /// Collective. With `sheets`, the files are workbooks.
  TextShards(const std::vector<std::string>& paths, const Node& options,
             const ForeignFormats* sheets, const Readers& readers);

  /// Equal for dialects that give the same rows.
  std::string reading() const;
  /// Equal, beside that, if the same numbers keep their spelling.
  std::string spelling() const;

  /// Collective: one table of them all, on every rank.
  Table parse(const Resources& resources) const;

 private:
  Readers readers_;
  std::vector<TextFile> shards_;
  int64_t without_rows_ = 0;
};

}  // namespace sunder::arrays
