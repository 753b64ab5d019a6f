#pragma once

#include <limits>
#include <string>

#include "base/stopwatch.hpp"
#include "engine/store/result_store.hpp"

namespace sunder {

/// What a Session works with.
struct MachineChoice {
  std::string device = "auto";       ///< or "cuda", "cpu"
  std::string collectives = "auto";  ///< or "nccl", "mpi"
  int gpu = -1;                      ///< in CUDA's order; -1 spreads ranks and runs over a node
};

/// How to run one job.
struct RunOptions {
  Stopwatch clock;  ///< the time limit, and the run's `seconds`, count from its start
  double time_limit = std::numeric_limits<double>::infinity();
  double checkpoint_every = 60;
  bool verify = false;
  bool force = false;             ///< replaces the result, or unfinished work, of a different job
  bool strict = false;            ///< a warning about an input is an error
  AllocateOnGpu allocate_on_gpu;  ///< if set, a result in memory leaves its large datasets there
  std::string expected_fingerprint;  ///< if set, any other job is refused
  std::string command = "a call";    ///< for the result's history
};

}  // namespace sunder
