#pragma once

#include <map>
#include <string>

#include "base/interval.hpp"
#include "engine/result/large_dataset.hpp"
#include "engine/result/result_group.hpp"

namespace sunder {

/// Where a draft's large datasets lie, and a copy of everything between them. With it, a draft is
/// put back as it was, even if a crash came while HDF5 was changing the file.
struct DraftLayout {
  std::map<std::string, Interval> extents;  ///< in bytes, by dataset
  int64_t length = 0;                       ///< 0 while there is no file
  Bytes metadata;
};

/// The result file while it is being made. Only rank 0 has one; all ranks write rows into the
/// extents that it reserves. HDF5 has the file open only during these calls.
class Draft {
 public:
  /// Puts the file back to `layout`, which the draft then keeps up to date.
  Draft(std::string path, DraftLayout& layout);

  /// The dataset's offset in the file. It is created, with its disk space, on the first call.
  int64_t reserve(const LargeDataset& dataset);
  bool has(const std::string& path) const { return layout_.extents.contains(path); }
  /// Like reserve(), after the last Fill. The layout leaves these out, so the next run has none.
  std::vector<int64_t> append(const std::vector<LargeDataset>& datasets);
  /// Adds the rest, and syncs.
  void complete(const SmallResults& results);

 private:
  Interval create(const LargeDataset& dataset);
  void remember_metadata();

  std::string path_;
  DraftLayout& layout_;
  bool exists_;
};

/// Throws a RunError if the file system of `folder` has no room for `bytes` more.
void require_disk_space(const std::string& folder, int64_t bytes);

}  // namespace sunder
