#pragma once

// Chooses how many places a GPU thread owns and how many it loops over, and deals out a segment's
// prefixes. Every tuple goes to exactly one thread: those of whole prefixes to
// sunder_walk_suffixes, and those of the two ragged ends to sunder_score_tuples.
//
// Loops are made long enough that unranking the prefix costs little beside them. Prefixes that end
// in the same item have the same suffixes, so they are grouped, and a warp's threads do not
// diverge.

#include "search/gpu/bit_tiles.hpp"
#include "search/gpu/launch.hpp"
#include "search/query.hpp"

namespace sunder::search::gpu {

/// How tuples are divided into a prefix, which a thread owns, and the suffixes that it walks.
class ThreadMapping {
 public:
  /// `capability` is 90 for compute 9.0.
  ThreadMapping(const Query& query, const Plan& plan, int capability);

  /// With these, a thread's suffixes are single items, which its warp walks in step.
  const std::optional<BitTiles>& tiles() const { return tiles_; }
  /// In a block of sunder_walk_suffixes.
  int walk_threads() const { return tiles_ ? tiles_->block_threads() : block_threads; }
  /// How many of those must fit on a processor, which caps a thread's registers.
  int walk_blocks() const { return walk_blocks_; }

  /// The whole tuple's length if threads score single tuples.
  int prefix_length() const { return prefix_length_; }
  bool has_suffixes() const { return prefix_length_ < tree_.size(); }
  /// How many items of the last place a thread holds in registers at once.
  int block() const { return block_; }
  bool is_grouped() const { return is_grouped_; }
  /// Whether several threads can share a prefix.
  bool can_share() const { return can_share_; }
  /// Grouped prefixes are outer places, head places and a last item. Others are all outer.
  const TupleTree& outer() const { return outer_; }
  const TupleTree& head() const { return head_; }

  struct Work {
    std::vector<Group> tuples;
    std::vector<Group> prefixes;
  };
  /// The whole prefixes in a segment, and the tuples that are left, for a GPU that runs this many
  /// threads at once. Tasks are not yet numbered.
  Work assign(const Segment& segment, int64_t threads) const;

 private:
  /// The prefixes of a group that come after the one with these gaps, or are that one.
  int64_t count_after(const Tuple& gaps, int fixed, const Group& group, bool inclusive) const;

  /// How many threads should share a prefix of this group, for about `wanted` tuples each.
  int64_t count_parts(const Group& group, int64_t wanted) const;

  const TupleTree& tree_;
  std::optional<BitTiles> tiles_;
  int block_;
  int walk_blocks_;
  int prefix_length_;
  bool is_grouped_;
  bool can_share_;
  TupleTree outer_;
  TupleTree head_;
};

/// Whether a place's unused items are kept as the bits of a word.
inline bool uses_mask(const Place& place) {
  return place.kind == Place::distinct && place.largest < 64;
}

/// The values that read the last item but not the one before it, and that the rest needs.
std::vector<Id> block_values(const Query& query);

}  // namespace sunder::search::gpu
