#include "kernels/search/marks.hpp"

#include <atomic>
#include <bit>

namespace sunder::search {

void Marks::set(int64_t first, uint64_t bits) {
  const auto add = [&](int64_t word, uint64_t more) {
    if (more != 0) std::atomic_ref(words_[word]).fetch_or(more, std::memory_order_relaxed);
  };
  const int64_t word = (first - first_) / word_bits;
  const int64_t shift = (first - first_) % word_bits;
  add(word, bits << shift);
  if (shift > 0) add(word + 1, bits >> (word_bits - shift));
}

void Marks::set(Interval positions) {
  while (!positions.empty()) {
    const Interval run = positions.take(word_bits);
    set(run.begin, UINT64_MAX >> (word_bits - run.size()));
  }
}

std::vector<int64_t> Marks::positions() const {
  int64_t count = 0;
  for (const uint64_t word : words_) count += std::popcount(word);
  std::vector<int64_t> marked(count);
  int64_t* next = marked.data();
  for (int64_t word = 0; word < std::ssize(words_); ++word) {
    const int64_t first = first_ + word * word_bits;
    for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
      *next++ = first + std::countr_zero(bits);
    }
  }
  return marked;
}

}  // namespace sunder::search
