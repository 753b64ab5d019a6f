#pragma once

// Exact branch and bound over the tuples of a query, on either device. docs/internals/search.md
// explains how the parts fit together.

#include "device/device.hpp"
#include "search/match_bitmap.hpp"
#include "search/query.hpp"

namespace sunder::search {

struct Request {
  int64_t keep = 0;
  Cutoff cutoff;
  /// Pruning makes the cost of tuples uneven, so a search can turn out far longer than planned.
  /// This lets it stop after about a tenth of a second.
  bool may_stop_early = false;
  MatchBitmap* bitmap = nullptr;  ///< where to set every match
};

/// Answers a query on one device. The query must outlive it.
class Searcher {
 public:
  explicit Searcher(const Query& query) : query_(query) {}
  virtual ~Searcher() = default;

  /// The result's spans are what it covers: all of `positions`, unless it stopped early.
  PartialResult search(Interval positions, const Request& request) {
    return search(query_.window, positions, request);
  }
  /// In another window of the query's space.
  PartialResult search(const Window& window, Interval positions, Request request);
  /// In order. This takes a bit for each position, so it suits matches that lie close together.
  std::vector<int64_t> first_matches(Interval positions, int64_t most);
  /// A number of tuples that is quick to search, whatever the formula.
  virtual int64_t grain() const = 0;

 protected:
  virtual PartialResult search_segment(const Segment& segment, const Request& request) = 0;

  const Query& query_;
};

std::unique_ptr<Searcher> make_searcher(Device& device, Query& query);

/// The values of `terms` for each tuple, row by row. Uses the GPU only for the user's helpers.
std::vector<Word> evaluate(Device& device, const Query& query, const std::vector<Id>& terms,
                           const std::vector<int64_t>& tuples);
/// Gives `visit` those values for runs of positions, on all threads, in no order. Nothing is
/// hoisted.
void evaluate_all(Device& device, const Query& query, const std::vector<Id>& terms,
                  Interval positions,
                  const std::function<void(Interval run, const Word* values, int thread)>& visit);
/// For a query with a list.
std::unique_ptr<Searcher> make_list_searcher(Device& device, const Query& query);
/// The kernels that a GPU would compile for this query.
std::string cuda_source(Query query);
bool calls_helpers(const Graph& graph, const std::vector<Id>& terms);

namespace reference {
/// Computes every term for every tuple: nothing is hoisted, bounded or skipped.
std::vector<Word> evaluate(const Query& query, const std::vector<Id>& terms,
                           const std::vector<int64_t>& tuples);
}  // namespace reference
namespace cpu {
std::unique_ptr<Searcher> make_searcher(Device& device, Query& query);
}
namespace gpu {
std::unique_ptr<Searcher> make_searcher(Device& device, Query& query);
std::vector<Word> evaluate(Device& device, const Query& query, const std::vector<Id>& terms,
                           const std::vector<int64_t>& tuples);
}  // namespace gpu

}  // namespace sunder::search
