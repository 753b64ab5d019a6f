#include "base/allocation.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <memory>

namespace sunder {
namespace {

constexpr size_t huge_page = 2 << 20;
constexpr size_t least_large = 2 * huge_page;

}  // namespace

void* allocate_block(size_t bytes, size_t alignment) {
  const bool is_large = bytes >= least_large;
  if (!is_large && alignment <= alignof(std::max_align_t))
    return std::malloc(bytes > 0 ? bytes : 1);
  void* block = nullptr;
  if (posix_memalign(&block, is_large ? huge_page : alignment, bytes) != 0) return nullptr;
  advise_huge_pages(block, bytes);
  return block;
}

void advise_huge_pages(void* block, size_t bytes) {
  if (bytes < least_large || std::align(huge_page, huge_page, block, bytes) == nullptr) return;
  madvise(block, bytes, MADV_HUGEPAGE);  // only advice, so a refusal is no error
}

}  // namespace sunder
