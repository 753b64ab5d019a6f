#pragma once

#include <cstddef>
#include <vector>

namespace sunder {

/// Like aligned_alloc, but asks for huge pages for a large block. Faulting small pages in costs
/// several times as much as filling them, above all in a virtual machine. Null if the memory is not
/// there.
void* allocate_block(size_t bytes, size_t alignment);

/// For memory that has not been touched yet. Does nothing for a small block.
void advise_huge_pages(void* block, size_t bytes);

/// Zeros, in huge pages if they are many. A host program's own allocator may not see to that.
template <class T>
std::vector<T> large_vector(size_t size) {
  std::vector<T> values;
  values.reserve(size);
  advise_huge_pages(values.data(), size * sizeof(T));
  values.resize(size);
  return values;
}

}  // namespace sunder
