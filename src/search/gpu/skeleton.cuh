// The kernels around the generated functions score_tuple() and walk_suffixes(). Warps take tasks
// from a counter until none is left, since skipping makes their cost uneven.

struct Totals {
  unsigned long long matched = 0;
  unsigned long long undefined = 0;
};

SUNDER_INLINE void add_from_warp(unsigned long long* total, unsigned long long value) {
  for (int distance = warp_threads / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(~0U, value, distance);
  }
  if (threadIdx.x % warp_threads == 0 && value != 0) atomicAdd(total, value);
}

/// Calls work(group, task within the group, totals) for this warp's tasks.
template <class Work>
SUNDER_INLINE void run_tasks(const Launch& launch, int kernel, const Work& work) {
  for (int slot = threadIdx.x; has_shared_slots && slot < bins + 2; slot += blockDim.x) {
    shared_slots[slot] = 0;
  }
  for (int word = threadIdx.x; has_shared_tables && word < table_words; word += blockDim.x) {
    shared_tables[word] = launch.tables[word];
  }
  __syncthreads();
  const long started = clock64();
  Totals totals;
  while (true) {
    unsigned long long task = 0;
    if (threadIdx.x % warp_threads == 0) {
      task = atomicAdd(&launch.counters->next_task[kernel], 1);
      if (task < launch.tasks && clock64() - started > launch.cycle_limit) {
        launch.counters->timed_out = 1;
        stop_all(launch.counters);
      }
    }
    task = __shfl_sync(~0U, task, 0);
    if (task >= launch.tasks) break;
    if (launch.task_stride != 1) task = task * launch.task_stride % launch.tasks;
    const Group* group = launch.groups;
    for (int span = launch.group_count; span > 1; span -= span / 2) {
      if (group[span / 2].first_task <= task) group += span / 2;
    }
    work(*group, task - group->first_task, totals);
  }
  add_from_warp(&launch.counters->matched, totals.matched);
  add_from_warp(&launch.counters->undefined, totals.undefined);
  if (has_shared_slots) {
    __syncthreads();
    for (int slot = threadIdx.x; slot < bins + 2; slot += blockDim.x) {
      if (shared_slots[slot] != 0) atomicAdd(&launch.histogram[slot], shared_slots[slot]);
    }
  }
}

/// Unranks and scores each tuple: for small searches, and the ragged ends of large ones.
extern "C" __global__ void __launch_bounds__(block_threads)
    sunder_score_tuples(const __grid_constant__ Launch launch) {
  run_tasks(launch, 0, [&](const Group& group, long task, Totals& totals) {
    long index = task * launch.tuples_per_thread * warp_threads + threadIdx.x % warp_threads;
#pragma unroll 1
    for (int left = launch.tuples_per_thread; left > 0 && index < group.count; --left) {
      Thread<length> thread(launch);
      find_gaps(places, length, launch.counts, launch.fixed, group.lowest + index, thread.c);
      thread.start();
      score_tuple(thread, {launch.tables});
      if (launch.bitmap != nullptr && thread.matched != 0) {
        const long bit = group.count - 1 - index;
        atomicOr(&launch.bitmap[bit / 64], 1ULL << bit % 64);
      }
      totals.matched += thread.matched;
      totals.undefined += thread.undefined;
      index += warp_threads;
    }
  });
}

#ifdef SUNDER_HAS_SUFFIXES
/// A thread owns a prefix, computes its values once, and walks all of its suffixes. In a sorted
/// space a warp's prefixes end in the same item, so its threads walk the same suffixes in step.
extern "C" __global__ void __launch_bounds__(walk_threads, walk_blocks)
    sunder_walk_suffixes(const __grid_constant__ Launch launch) {
  run_tasks(launch, 1, [&](const Group& group, long task, Totals& totals) {
    Thread<prefix_length> thread(launch);
    if (group.parts > 1) {
      const long tasks_per_part = (group.count + warp_threads - 1) / warp_threads;
      thread.parts = group.parts;
      thread.part = task / tasks_per_part;
      task -= thread.part * tasks_per_part;
    }
    const long index = task * warp_threads + threadIdx.x % warp_threads;
    // A tile needs every lane of its warp.
    thread.is_spare = index >= group.count;
    if (thread.is_spare && !has_tiles) return;
    unsigned long outer = group.lowest + (has_tiles && thread.is_spare ? 0 : index);
    if (is_grouped) {
      const unsigned long head = outer_length == 0 ? outer : outer % group.heads;
      outer = outer_length == 0 ? 0 : outer / group.heads;
      Item* const gaps = thread.c + outer_length;
      constexpr int head_length = prefix_length - 1 - outer_length;
      SUNDER_EACH_PLACE
      for (int at = 0; at <= head_length; ++at) gaps[at] = 0;
      find_gaps(head_places, head_length, launch.head_counts, launch.fixed - outer_length, head,
                gaps);
      SUNDER_EACH_PLACE
      for (int at = 0; at <= head_length; ++at) gaps[at] += group.gap;
    }
    find_gaps(outer_places, outer_length, launch.outer_counts, launch.fixed, outer, thread.c);
    thread.start();
    walk_suffixes(thread, {launch.tables});
    totals.matched += thread.matched;
    totals.undefined += thread.undefined;
  });
}
#endif
