#include "run/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "engine/dry_run.hpp"

namespace sunder {
namespace {

/// A sum passes twice round a ring, and each rank sends all but its own piece both times.
double bytes_sent(const DryRun& run, int ranks) {
  return 2.0 * (ranks - 1) / ranks * static_cast<double>(run.bytes) +
         static_cast<double>(run.passed_bytes);
}

/// Short messages go up and down a tree.
double link_seconds(const DryRun& run, const Cluster& cluster) {
  return bytes_sent(run, cluster.ranks) / cluster.link_bytes_per_second +
         static_cast<double>(run.collectives) * 2 * std::ceil(std::log2(cluster.ranks)) *
             cluster.link_latency;
}

double seconds_there(const DryRun& run, Device& device, const Cluster& cluster) {
  const double cores_here = device.pool().size();
  const double on_host = cluster.threads > 0 ? cores_here / cluster.threads : 1;
  const double on_device = device.is_gpu()    ? 1
                           : cluster.gpus > 0 ? cores_here / cluster.cores_per_gpu
                                              : on_host;
  // Small dense problems, which is what rank 0 solves alone, gain far less from a GPU.
  const double alone = std::min(1.0, std::max(on_device, 0.1));
  return run.host_seconds * on_host + run.alone_seconds * alone +
         (run.seconds - run.host_seconds - run.alone_seconds) * on_device;
}

}  // namespace

Prediction predict(Method& method, Device& device, const Cluster& cluster, const Estimate* on_one) {
  const auto run_on = [&](int ranks) {
    SmallResults unused;
    return dry_run(device, ranks, [&](Runner& runner) { method.run(runner, ResultGroup(unused)); });
  };
  const DryRun shared = run_on(cluster.ranks);
  Prediction found{.link_seconds = link_seconds(shared, cluster),
                   .collectives = shared.collectives,
                   .bytes_sent = static_cast<int64_t>(bytes_sent(shared, cluster.ranks)),
                   .is_partial = shared.is_partial,
                   .is_scaled_from_cpu = cluster.gpus > 0 && !device.is_gpu()};
  found.seconds = seconds_there(shared, device, cluster) + found.link_seconds;
  if (on_one == nullptr) return found;
  const DryRun whole = cluster.ranks > 1 ? run_on(1) : shared;
  found.efficiency = seconds_there(whole, device, cluster) / (cluster.ranks * found.seconds);
  if (!shared.has_loop || (shared.is_rehearsed && on_one->is_partial)) return found;
  // Only the estimate, whose sums are whole, has seen the loop converge and what follows it.
  const double repeats = std::max(1.0, on_one->seconds / whole.seconds);
  found.seconds *= repeats;
  found.link_seconds *= repeats;
  found.is_partial = on_one->is_partial;
  return found;
}

}  // namespace sunder
