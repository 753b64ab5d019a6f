#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "base/bytes.hpp"
#include "base/context.hpp"
#include "base/file.hpp"
#include "base/interval.hpp"

namespace sunder {

/// Bytes that stay in memory, counted in the budget, while they are few, and then move to a file in
/// the scratch folder. Without such a folder they all stay in memory.
class SpillStore {
 public:
  SpillStore() = default;
  SpillStore(const Context& context, int64_t most_in_memory);
  /// Another rank's store.
  SpillStore(const Context& context, ByteReader& shared);
  ~SpillStore();
  /// For other ranks. The file then stays until the scratch folder is removed.
  void share(ByteWriter& writer);
  /// The file of a store that `shared` begins with; empty if it has none.
  static std::string file_of(const Bytes& shared) { return ByteReader(shared).get_string(); }

  bool is_spilled() const { return file_.has_value(); }
  /// Renames the file, which then outlives the store.
  void keep_as(const std::string& path);

  /// Puts the parts one after another and returns where they start. Threads may call it at once.
  int64_t append(std::initializer_list<std::string_view> parts);
  /// Threads may call it at once, while none appends.
  void read_at(int64_t offset, void* bytes, int64_t size) const;

 private:
  void spill();

  std::string folder_;
  int64_t most_in_memory_ = INT64_MAX;
  std::mutex mutex_;
  int64_t size_ = 0;
  Bytes held_;
  Reservation reservation_;
  std::optional<File> file_;
  bool is_shared_ = false;
};

}  // namespace sunder
