#include "methods/combinations/ranking.hpp"

#include <algorithm>
#include <numeric>

#include "base/quantity.hpp"
#include "methods/combinations/best_tuples.hpp"
#include "methods/combinations/enumeration.hpp"
#include "methods/verification.hpp"

namespace sunder {
namespace {

using formula::real_of;
using formula::Word;

class Ranking final : public Part {
 public:
  Ranking(Problem problem, int64_t keep) : problem_(std::move(problem)), keep_(keep) {}

  Needs needs() const override {
    // The best are held by the searcher and the rank, in a slice, in a report, and twice in a
    // merge.
    const int64_t kept = std::min(keep_, query().window.count());
    const int64_t candidate = sizeof(search::Candidate);
    const int64_t bins = 16 * int64_t{query().bins()};
    return {problem_.describe(), 4 * candidate * kept + bins,
            8 * kept * (tuple_length(problem_.axes) + 4) + bins, 4 * candidate * kept};
  }

  Counts run(Runner& runner, const ResultGroup& result) override {
    found_ = search::PartialResult::decode(
        Enumeration(problem_, runner).run(result.path("search"), keep_, 0));
    if (keep_ > 0) put_candidates(runner.device(), result.replicated());
    if (query().bins() > 0) put_histogram(result, found_.histogram);
    return {query().window.count(), found_.matched, found_.undefined};
  }

  std::string cuda_source() const override { return search::cuda_source(query()); }

  Verification verify(const StoredGroup& result) const override {
    constexpr int64_t sample_size = 4096;
    const std::vector<int64_t> sample = sample_indices(query().window.count(), sample_size);
    const std::vector<double> scores = matching_scores(sample);
    double error = keep_ > 0 ? error_of_candidates(result.child("best"), sample) : 0;
    if (query().bins() > 0 && !histogram_holds(result, scores)) error = INFINITY;
    error = worse(error, cross_check(result));
    return {fmt::format("the result's scores and {} more tuples", format_count(std::ssize(sample))),
            error, 1e-9};
  }

 private:
  const search::Query& query() const { return problem_.query; }

  std::vector<int64_t> best_positions(Interval rows) const {
    std::vector<int64_t> positions(rows.size());
    for (int64_t i = 0; i < rows.size(); ++i) positions[i] = found_.best[rows.begin + i].position;
    return positions;
  }

  /// Only the candidates are held. All else is made from them, block by block, as it is stored.
  void put_candidates(Device& device, const ResultGroup& result) const {
    const int64_t count = std::ssize(found_.best);
    const BestTuples best{
        count, [this](int64_t row) { return found_.best[row].key; },
        [this](Interval rows) { return query().tuples_at(best_positions(rows)); }};
    put_best(device, result, problem_, best);
    if (problem_.is_sampled) return put_positions(result.child("best"), problem_, best);
    result.put_rows("best/positions", DType::i64, {count}, [this](Interval rows, void* out) {
      std::ranges::copy(best_positions(rows), static_cast<int64_t*>(out));
    });
  }

  void put_histogram(const ResultGroup& result, std::vector<int64_t> slots) const {
    slots.resize(query().bins() + 2);
    const ResultGroup group = result.child("histogram");
    group.put("counts", std::vector(slots.begin() + 1, slots.end() - 1));
    group.put("edges", query().edges);
    for (const ResultGroup& holder : {group, result}) {
      holder.set("below", slots.front());
      holder.set("above", slots.back());
    }
  }

  /// NaN for a tuple that does not match.
  std::vector<double> matching_scores(const std::vector<int64_t>& positions) const {
    const std::vector<Word> words = problem_.recompute({query().where, query().score}, positions);
    std::vector<double> scores(positions.size());
    for (size_t i = 0; i < scores.size(); ++i) {
      scores[i] = words[2 * i] != 0 ? real_of(words[2 * i + 1]) : NAN;
    }
    return scores;
  }

  double error_of_candidates(const StoredGroup& best, const std::vector<int64_t>& sample) const {
    if (!problem_.is_sampled &&
        best.read<int64_t>("tuples") != problem_.tuples_at(best.read<int64_t>("positions")))
      return INFINITY;
    return error_of_best(best, problem_, keep_, query().tuples_at(sample));
  }

  /// The formula's second ways to its values, at the very best tuples and at a few others.
  double cross_check(const StoredGroup& result) const {
    std::vector<int64_t> tuples = query().tuples_at(sample_indices(query().window.count(), 4));
    if (keep_ > 0) {
      const Interval rows = Interval{0, result.info("best/tuples").rows()}.take(4);
      std::ranges::copy(result.read<int64_t>("best/tuples", rows), std::back_inserter(tuples));
    }
    return query().graph.cross_check([&](const std::vector<formula::Id>& terms) {
      return problem_.recompute_tuples(terms, tuples);
    });
  }

  /// Every match is counted once, and each part of the range has at least its sampled scores.
  bool histogram_holds(const StoredGroup& result, const std::vector<double>& sample_scores) const {
    std::vector<int64_t> slots = result.read<int64_t>("histogram/counts");
    slots.insert(slots.begin(), result.attribute<int64_t>("below"));
    slots.push_back(result.attribute<int64_t>("above"));
    if (std::reduce(slots.begin(), slots.end(), result.attribute<int64_t>("undefined")) !=
        result.attribute<int64_t>("matched")) {
      return false;
    }
    return std::ranges::all_of(sample_scores, [&](double score) {
      return std::isnan(score) ||
             --slots[search::slot_of(score, query().edges.data(), query().bins(),
                                     query().bins_per_unit())] >= 0;
    });
  }

  Problem problem_;
  int64_t keep_;
  search::PartialResult found_;
};

}  // namespace

std::unique_ptr<Part> make_ranking(Problem problem, int64_t keep) {
  return std::make_unique<Ranking>(std::move(problem), keep);
}

}  // namespace sunder
