#include "search/gpu/thread_mapping.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace sunder::search::gpu {
namespace {

/// Fewer tuples are scored faster than a second kernel compiles.
constexpr int64_t least_walked = 1 << 22;
/// A launch lasts at least as long as its busiest thread, which takes some milliseconds for this
/// many operations. In a long search few launches have such a thread, and it may do more.
constexpr double most_work = 1.2e6;
constexpr double most_rare_work = 4e6;
constexpr double long_search_work = 1e13;
constexpr double least_prefixes = 2e4;
/// Fewer suffixes for each thread would not repay the cost of its prefix.
constexpr int64_t least_share = 256;

bool is_block_value(const Graph& graph, Id id, int last) {
  return graph[id].depth.deepest == last && graph[id].depth.next < last - 1;
}

/// Whether threads can own prefixes of this length.
bool is_feasible(const Query& query, const Plan& plan, int length) {
  if (length < 1) return false;
  const TupleTree& tree = query.window.tree();
  const double usual = plan.work_below(length - 1);
  const double tuples = plan.nodes.back() / plan.nodes[length - 1];
  const auto most = static_cast<double>(tree.subtree(length - 1, tree.least_item(length - 1)));
  const double prefixes = static_cast<double>(query.window.count()) / tuples;
  const bool is_long = prefixes * usual >= long_search_work;
  return prefixes >= least_prefixes && usual <= most_work &&
         usual * most / tuples <= (is_long ? most_rare_work : most_work);
}

int registers_per_item(const Query& query) {
  int registers = 0;
  for (const Id id : block_values(query)) registers += query.graph.is_real(id) ? 2 : 1;
  return registers;
}

int choose_block(const Query& query, const Plan& plan) {
  constexpr int most_registers = 72;
  constexpr int most_unrolled = 400;
  const Graph& graph = query.graph;
  const int last = query.window.tree().size() - 1;
  const Place& place = query.window.tree()[last];
  if (query.window.count() < least_walked || !is_feasible(query, plan, last - 1)) return 1;
  if (uses_mask(place)) return 1;
  const int registers = registers_per_item(query);
  const auto saved = std::ranges::count_if(graph.needed(query.roots()),
                                           [&](Id id) { return is_block_value(graph, id, last); });
  const double run = plan.nodes[last] / plan.nodes[last - 1];
  for (int block = 8; block > 1; block /= 2) {
    // The level before the last is computed again for each block.
    if (block * registers <= most_registers && block * plan.cost[last] <= most_unrolled &&
        2 * block <= run && 2 * saved * block >= plan.cost[last - 1]) {
      return block;
    }
  }
  return 1;
}

/// A light loop mostly waits for its own last instruction, so it gains from more warps.
int choose_walk_blocks(const Query& query, const Plan& plan, int block) {
  const bool is_light =
      block > 1 && block * registers_per_item(query) <= 24 && plan.cost.back() <= 24;
  return is_light ? 6 : 4;
}

/// Suffixes grow until the cost of finding and computing a prefix is small beside theirs.
int choose_prefix_length(const Query& query, const Plan& plan, int block) {
  constexpr int unranking_cost = 40;
  constexpr int wanted_ratio = 24;
  int length = query.window.tree().size();
  if (query.window.count() < least_walked) return length;
  if (block > 1) length -= 2;
  while (is_feasible(query, plan, length - 1)) {
    const int cost =
        std::accumulate(plan.cost.begin(), plan.cost.begin() + length, unranking_cost * length);
    if (plan.work_below(length - 1) >= wanted_ratio * cost) break;
    --length;
  }
  return length;
}

/// With many items, neighbouring prefixes have nearly the same suffixes anyway.
bool should_group(const TupleTree& tree, int prefix_length) {
  constexpr int64_t most_groups = 4096;
  const Place& last = tree[prefix_length - 1];
  return prefix_length > 1 && last.length > 1 && last.largest < most_groups;
}

/// Short loops are unrolled instead, and a permutation's are walked through a mask.
bool is_shareable(const TupleTree& tree, int prefix_length) {
  if (prefix_length == tree.size() || uses_mask(tree[prefix_length])) return false;
  return tree.subtree(prefix_length - 1, tree.least_item(prefix_length - 1)) > least_share;
}

std::vector<Space> head_of(const Window& window, int prefix_length) {
  if (window.tree()[prefix_length - 1].first == prefix_length - 1) return {};
  return {leading(window.factors(), prefix_length - 1).back()};
}

}  // namespace

std::vector<Id> block_values(const Query& query) {
  const Graph& graph = query.graph;
  const int last = query.window.tree().size() - 1;
  const std::vector<Id> roots = query.roots();
  std::set<Id> used(roots.begin(), roots.end());
  for (const Id id : graph.needed(roots)) {
    if (is_block_value(graph, id, last)) continue;
    used.insert(graph[id].arguments.begin(), graph[id].arguments.end());
  }
  std::erase_if(used,
                [&](Id id) { return !is_block_value(graph, id, last) || id == query.items[last]; });
  return {used.begin(), used.end()};
}

ThreadMapping::ThreadMapping(const Query& query, const Plan& plan, int capability)
    : tree_(query.window.tree()),
      tiles_(capability >= 80 ? BitTiles::plan(query, plan) : std::nullopt),
      block_(tiles_ ? 1 : choose_block(query, plan)),
      walk_blocks_(tiles_ ? 1 : choose_walk_blocks(query, plan, block_)),
      prefix_length_(tiles_ ? tree_.size() - 1 : choose_prefix_length(query, plan, block_)),
      is_grouped_(!tiles_ && should_group(tree_, prefix_length_)),
      can_share_(is_shareable(tree_, prefix_length_)),
      outer_(leading(query.window.factors(),
                     is_grouped_ ? tree_[prefix_length_ - 1].first : prefix_length_)),
      head_(is_grouped_ ? head_of(query.window, prefix_length_) : std::vector<Space>()) {}

int64_t ThreadMapping::count_after(const Tuple& gaps, int fixed, const Group& group,
                                   bool inclusive) const {
  int64_t count = 0;
  for (int at = fixed; at < outer_.size(); ++at) count += outer_.term(at, gaps[at]) * group.heads;
  if (!is_grouped_) return count + (inclusive ? 1 : 0);
  for (int at = outer_.size(); at < prefix_length_ - 1; ++at) {
    // The group's last item leaves the places before it less room.
    const int64_t gap = gaps[at] - group.gap;
    if (gap < 0) return count;
    if (at >= fixed) count += head_.term(at - outer_.size(), gap);
  }
  return count + (group.gap < gaps[prefix_length_ - 1] + (inclusive ? 1 : 0) ? 1 : 0);
}

int64_t ThreadMapping::count_parts(const Group& group, int64_t wanted) const {
  if (!can_share_) return 1;
  const int end = prefix_length_ - 1;
  const int64_t item = is_grouped_ ? tree_[end].largest - group.gap : tree_.least_item(end);
  int64_t turns =
      tree_[end].length > 1 ? tree_[end].largest - item + 1 : tree_[end + 1].largest + 1;
  if (block_ > 1 && prefix_length_ == tree_.size() - 2) turns = ceil_div(turns, block_);
  if (tiles_) turns = ceil_div(turns, tiles_->columns());
  return std::min(ceil_div(tree_.subtree(end, item), wanted), turns);
}

ThreadMapping::Work ThreadMapping::assign(const Segment& segment, int64_t threads) const {
  const int64_t behind_last = segment.behind_at(segment.positions.end - 1);
  Work work{.tuples = {{.lowest = behind_last, .count = segment.positions.size()}}};
  if (!has_suffixes() || segment.fixed >= prefix_length_) return work;
  Tuple first;
  Tuple last;
  tree_.gaps_at(segment, segment.positions.begin, first);
  tree_.gaps_at(segment, segment.positions.end - 1, last);
  if (std::equal(first.begin(), first.begin() + prefix_length_, last.begin())) return work;

  // The first and last prefixes may be cut short, so their tuples are scored one by one.
  const int end = prefix_length_ - 1;
  int64_t first_lowest = 0;
  int64_t last_beyond = tree_.subtree(end, tree_[end].largest - last[end]);
  for (int at = segment.fixed; at < prefix_length_; ++at) {
    first_lowest += tree_.term(at, first[at]);
    last_beyond += tree_.term(at, last[at]);
  }
  work.tuples = {{.lowest = first_lowest, .count = segment.behind - first_lowest + 1},
                 {.lowest = behind_last, .count = last_beyond - behind_last}};

  // A launch lasts as long as its busiest thread, so each should get several small tasks.
  constexpr int64_t tasks_per_thread = 8;
  const int64_t wanted =
      std::max(least_share, segment.positions.size() / threads / tasks_per_thread);
  // The prefixes with the most suffixes go first, so that they do not finish last.
  const int64_t largest_gap = is_grouped_ ? tree_[outer_.size()].largest : 0;
  for (int64_t gap = largest_gap; gap >= 0; --gap) {
    Group group{.gap = gap, .heads = head_.size() > 0 ? head_.term(0, largest_gap - gap + 1) : 1};
    group.lowest = count_after(last, segment.fixed, group, true);
    group.count = count_after(first, segment.fixed, group, false) - group.lowest;
    group.parts = count_parts(group, wanted);
    if (group.count > 0) work.prefixes.push_back(group);
  }
  return work;
}

}  // namespace sunder::search::gpu
