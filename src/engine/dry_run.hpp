#pragma once

#include "engine/runner.hpp"

namespace sunder {

/// What rank 0 of many does in a job.
struct DryRun {
  double seconds = 0;        ///< of computing, with `alone_seconds`
  double alone_seconds = 0;  ///< in steps for which the other ranks wait
  double host_seconds = 0;   ///< in other work that a GPU does not take
  int64_t collectives = 0;
  int64_t bytes = 0;          ///< that it gives to sums and broadcasts
  int64_t passed_bytes = 0;   ///< that it sends to the next rank of a ring
  bool is_partial = false;    ///< later stages are not counted
  bool has_loop = false;      ///< it ended with a solver
  bool is_rehearsed = false;  ///< all of whose steps are counted, and not only the first few
};

/// Does a sample of rank 0's share, which is the largest, while the other ranks add nothing.
DryRun dry_run(Device& device, int ranks, const std::function<void(Runner&)>& job);

}  // namespace sunder
