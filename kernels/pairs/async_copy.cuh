#pragma once

// Copies to shared memory that run beside the arithmetic. Compute 7.5 makes them at once.

namespace sunder::cuda {

/// 16 bytes.
__device__ __forceinline__ void copy_chunk(unsigned to, const void* from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
#else
  *static_cast<uint4*>(__cvta_shared_to_generic(to)) = *static_cast<const uint4*>(from);
#endif
}

/// Ends a group of this thread's copies.
__device__ __forceinline__ void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits for all but the last few groups.
template <int unfinished>
__device__ __forceinline__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(unfinished) : "memory");
#endif
}

/// The address of the thread block's dynamic shared memory.
__device__ __forceinline__ unsigned dynamic_shared_start() {
  extern __shared__ __align__(1024) char dynamic_shared[];
  return static_cast<unsigned>(__cvta_generic_to_shared(dynamic_shared));
}

}  // namespace sunder::cuda
