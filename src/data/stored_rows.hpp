#pragma once

#include <array>

#include "base/spill_store.hpp"
#include "data/source.hpp"

namespace sunder::arrays {

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

/// A sparse matrix, or some rows of one, in blocks that several readers may have stored.
struct StoredRows {
  struct Block {
    int64_t rows = 0;
    int64_t entries = 0;
    int64_t store = 0;
    int64_t offset = 0;  ///< of its values, then their columns, then the length of each row
    std::array<char, 32> checksum{};

    int64_t bytes() const { return 12 * entries + 4 * rows; }
  };

  int64_t columns = 0;
  DType type = DType::f64;  ///< as the file has it
  std::vector<Block> blocks;
  std::vector<std::shared_ptr<SpillStore>> stores;

  /// Adds a block to the last store.
  void append(const SparseRows& rows);
  void append(const StoredRows& below);
  /// Reads a block again, to see whether it is as it was stored.
  bool is_intact(const Block& block) const;
  int64_t bytes() const;
  /// A copy in a file of the scratch folder.
  StoredRows spilled(const Context& context) const;
};

Source stored_source(std::shared_ptr<const StoredRows> matrix, const Context& context);

}  // namespace sunder::arrays
