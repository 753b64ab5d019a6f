#include "search/gpu/host_pruner.hpp"

#include <algorithm>

namespace sunder::search::gpu {

std::unique_ptr<Stages> HostPruner::stages_for(const Query& query, const Plan& plan,
                                               int64_t least) {
  // Smaller subtrees are visited too, since a run of them may add up.
  constexpr int64_t finest_share = 64;
  const TupleTree& tree = query.window.tree();
  const auto rounds_alike = [&](Id id) { return query.graph.rounds_alike(id); };
  int depth = 0;
  while (depth + 1 < tree.size() &&
         tree.subtree(depth, tree.least_item(depth)) >= least / finest_share &&
         std::ranges::all_of(query.graph.needed(plan.bounds[depth].terms()), rounds_alike)) {
    ++depth;
  }
  if (depth == 0 || query.window.count() < least) return nullptr;
  return std::make_unique<Stages>(query, plan, depth, std::vector<Id>());
}

std::optional<std::vector<HostPruner::Skipped>> HostPruner::prune(const Segment& segment,
                                                                  const Request& request) {
  least_key_ = query_.least_key(request.cutoff, request.keep, segment.positions.begin);
  may_stop_early_ = request.may_stop_early;
  skipped_.clear();
  clock_.lap();
  if (segment.positions.size() >= least_ && !walk(segment)) return std::nullopt;
  std::ranges::sort(skipped_, {}, [](const Skipped& run) { return run.positions.begin; });
  std::vector<Skipped> runs;
  for (const Skipped& next : skipped_) {
    if (!runs.empty() && runs.back().positions.end == next.positions.begin &&
        runs.back().all_match == next.all_match) {
      runs.back().positions.end = next.positions.end;
    } else {
      runs.push_back(next);
    }
  }
  std::erase_if(runs, [&](const Skipped& run) { return run.positions.size() < least_; });
  return runs;
}

bool HostPruner::visit(int level, Batch& batch) {
  constexpr double most_seconds = 0.1;
  std::erase_if(batch.open, [&](int lane) { return count_below(level, lane) < least_; });
  return !may_stop_early_ || clock_.seconds() < most_seconds;
}

void HostPruner::skip(int level, int lane, bool all_match) {
  skipped_.push_back({positions_below(level, lane), all_match});
}

}  // namespace sunder::search::gpu
