// Where bounds are loose, a descent visits some million nodes a second, and a GPU walks a million
// times as many tuples. So threads descend in short turns. One whose turn has covered fewer tuples
// than the GPU would have gives it the next stretch of its run, if it is free.
//
// The threads' turns together last as long as a stretch, so a GPU that is of no help costs a proof
// less than half of its speed.
//
// Invariant: a run loses only tuples that were walked to the end, under a cut-off that the
// incumbents had.

#include "methods/combinations/wide_ends.hpp"

#include <algorithm>

namespace sunder {

using search::Subtrees;

bool WideEnds::suits(const search::Query& query) {
  // A compiler cannot be stopped. It takes a second for a tour of 25, and eight for one of 40.
  constexpr size_t most_terms = 1000;
  constexpr size_t most_places = 28;
  const std::vector<formula::Id> terms = query.graph.needed_with_bodies(query.roots());
  // Devices skip different subtrees, and so would meet different faults.
  return !query.list && query.graph.is(query.fault, 0) && terms.size() <= most_terms &&
         query.items.size() <= most_places &&
         std::ranges::all_of(terms, [&](formula::Id id) { return query.graph.rounds_alike(id); });
}

WideEnds::WideEnds(Device& device, search::Query query, search::Incumbents& incumbents,
                   int64_t keep)
    : device_(device), query_(std::move(query)), incumbents_(incumbents), keep_(keep) {
  constexpr int64_t first_guess = 1 << 24;
  pacer_.start_at(first_guess);
}

bool WideEnds::search(search::Descent& descent, Subtrees& run, const Stopwatch& clock,
                      double seconds) {
  const std::vector<Space>& factors = query_.window.factors();
  const int turns = std::min(device_.pool().size(), 8);
  do {
    const mpz_class start = rank_product(factors, run.from);
    if (descent.search(run, clock, std::min(seconds, clock.seconds() + slice_seconds / turns)))
      return true;
    const mpz_class covered = rank_product(factors, run.from) - start;
    const std::unique_lock lock(busy_, std::try_to_lock);
    if (lock && covered * turns < pacer_.next() && walk(run)) return true;
  } while (clock.seconds() < seconds);
  return false;
}

bool WideEnds::walk(Subtrees& run) {
  device_.attach_thread();
  if (!searcher_) {
    searcher_ = search::make_searcher(device_, query_);
    pacer_ = Pacer(searcher_->grain());
  }
  const std::vector<Space>& factors = query_.window.factors();
  const mpz_class start = rank_product(factors, run.from);
  const mpz_class end =
      run.until.empty() ? count_product(factors) : rank_product(factors, run.until);
  if (start >= end) return true;
  const search::Window stretch(factors, start,
                               std::min<mpz_class>(end - start, pacer_.next()).get_si());
  search::Request request{.keep = keep_, .may_stop_early = stretch.count() > searcher_->grain()};
  if (const auto cutoff = incumbents_.cutoff())
    request.cutoff = {cutoff->key, stretch.count_before(cutoff->tuple)};
  const Stopwatch clock;
  const search::PartialResult found = searcher_->search(stretch, {0, stretch.count()}, request);
  for (const search::Candidate& one : found.best)
    incumbents_.offer({one.key, stretch.tuple_at(one.position)});
  const bool has_front = !found.spans.empty() && found.spans[0].positions.begin == 0;
  const int64_t covered = has_front ? found.spans[0].positions.end : 0;
  covered > 0 ? pacer_.record(covered, clock.seconds()) : pacer_.start_over();
  if (start + covered == end) return true;
  run.from = stretch.tuple_at(covered);
  return false;
}

}  // namespace sunder
