#pragma once

#include "base/interval.hpp"

namespace sunder::search {

/// A bit for each position of an interval. Threads may set them at once, in any order.
class Marks {
 public:
  static constexpr int word_bits = 64;

  explicit Marks(Interval positions)
      : first_(positions.begin), words_(ceil_div(positions.size(), word_bits)) {}

  /// Sets `first + i` for each bit i of `bits`.
  void set(int64_t first, uint64_t bits);
  void set(Interval positions);
  /// Those that are set, in order.
  std::vector<int64_t> positions() const;

 private:
  int64_t first_;
  std::vector<uint64_t> words_;
};

}  // namespace sunder::search
