// A Pareto front over pieces of a space. The front of a union is the front of its parts' fronts, so
// each piece keeps only its own, and they merge in any order.

#include "methods/combinations/front.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/quantity.hpp"
#include "methods/combinations/best_tuples.hpp"
#include "methods/verification.hpp"
#include "search/pareto_front.hpp"
#include "search/search.hpp"

namespace sunder {
namespace {

using formula::Id;
using formula::Word;

constexpr int64_t largest_front = 1'000'000;

/// What a checkpoint stores of some tuples.
struct Found {
  int64_t matched = 0;
  int64_t undefined = 0;
  std::vector<int64_t> points;

  Bytes encode() const {
    return ByteWriter().put(matched).put(undefined).put_vector(points).take();
  }
  static Found decode(const Bytes& bytes) {
    if (bytes.empty()) return {};
    ByteReader in(bytes);
    return {in.get<int64_t>(), in.get<int64_t>(), in.get_vector<int64_t>()};
  }
};

class Front final : public Part {
 public:
  explicit Front(Problem problem)
      : problem_(std::move(problem)), keys_(static_cast<int>(problem_.criteria.size())) {
    terms_ = {query().where, query().fault};
    for (const Problem::Criterion& criterion : problem_.criteria) {
      terms_.push_back(criterion.term);
      values_.terms.push_back(criterion.term);
    }
  }

  Needs needs() const override { return {problem_.describe()}; }

  Counts run(Runner& runner, const ResultGroup& result) override {
    problem_.require_device_for_helpers(runner.device());
    const int64_t grain = std::clamp<int64_t>(
        4'000'000 / (1 + query().graph.cost(query().graph.needed(terms_))), 1, 4096);
    const Found found = Found::decode(runner.search(
        {.phase = {result.path("front"), query().window.count(), "tuples", grain},
         .evaluate = [&](Interval piece) { return evaluate(runner.device(), piece).encode(); },
         .merge =
             [&](const Bytes& a, const Bytes& b) {
               return merged({Found::decode(a), Found::decode(b)}).encode();
             }}));
    positions_.clear();
    for (size_t at = keys_; at < found.points.size(); at += keys_ + 1)
      positions_.push_back(found.points[at]);
    std::ranges::sort(positions_);
    const BestTuples front{std::ssize(positions_), {}, [this](Interval rows) {
                             return query().tuples_at(
                                 {positions_.begin() + rows.begin, positions_.begin() + rows.end});
                           }};
    const ResultGroup group = result.child("front").replicated();
    put_tuples(group, problem_, front);
    put_names(group, problem_, front);
    put_positions(group, problem_, front);
    put_values(runner.device(), group, problem_, values_, front);
    result.set("front_size", front.count);
    return {query().window.count(), found.matched, found.undefined};
  }

  /// Pair by pair: no sampled match beats a tuple of the front, and each is on it or beaten by one.
  Verification verify(const StoredGroup& result) const override {
    const std::vector<int64_t> tuples = result.read<int64_t>("front/tuples");
    const std::vector<int64_t> sample =
        query().tuples_at(sample_indices(query().window.count(), 256));
    const std::vector<Word> ours = problem_.recompute_tuples(terms_, tuples);
    const std::vector<Word> others = problem_.recompute_tuples(terms_, sample);
    std::set<Tuple> front;
    double wrong = 0;
    for (size_t at = 0; at < ours.size(); at += terms_.size()) {
      Tuple keys(keys_);
      wrong += ours[at] != 0 && write_keys(&ours[at], keys.data()) ? 0 : 1;
      front.insert(keys);
    }
    for (size_t at = 0; at < others.size(); at += terms_.size()) {
      Tuple keys(keys_);
      if (others[at] == 0 || !write_keys(&others[at], keys.data())) continue;
      const auto covers = [&](const Tuple& own) {
        return std::ranges::equal(own, keys, std::greater_equal());
      };
      const auto is_beaten = [&](const Tuple& own) {
        return own != keys && std::ranges::equal(own, keys, std::less_equal());
      };
      wrong += std::ranges::any_of(front, covers) && std::ranges::none_of(front, is_beaten) ? 0 : 1;
    }
    return {fmt::format("the front and {} more tuples", others.size() / terms_.size()), wrong, 0};
  }

 private:
  const search::Query& query() const { return problem_.query; }

  /// From a row of values of terms_, so that more is better. Returns false if one is NaN.
  bool write_keys(const Word* row, int64_t* keys) const {
    for (int i = 0; i < keys_; ++i) {
      const auto [term, minimizes] = problem_.criteria[i];
      const bool is_real = query().graph.is_real(term);
      if (is_real && std::isnan(formula::real_of(row[2 + i]))) return false;
      const int64_t key = is_real ? search::reorder(row[2 + i]) : row[2 + i];
      keys[i] = minimizes ? ~key : key;
    }
    return true;
  }

  Found evaluate(Device& device, Interval piece) const {
    struct alignas(64) OfThread {
      search::ParetoFront front;
      Found counts;
      int64_t fault = INT64_MAX;
    };
    std::vector<OfThread> threads(device.pool().size(), {search::ParetoFront(keys_)});
    search::evaluate_all(
        device, query(), terms_, piece, [&](Interval run, const Word* row, int thread) {
          OfThread& own = threads[thread];
          Tuple point(keys_ + 1);
          for (point[keys_] = run.begin; point[keys_] < run.end;
               ++point[keys_], row += terms_.size()) {
            if (row[1] != 0) own.fault = std::min(own.fault, point[keys_]);
            if (row[0] == 0) continue;
            ++own.counts.matched;
            write_keys(row, point.data()) ? own.front.offer(point) : void(++own.counts.undefined);
          }
        });
    if (const int64_t fault = std::ranges::min_element(threads, {}, &OfThread::fault)->fault;
        fault < INT64_MAX) {
      throw RunError("{}", problem_.describe_fault(device, query().tuples_at({fault})));
    }
    std::vector<Found> parts;
    parts.reserve(threads.size());
    for (OfThread& own : threads)
      parts.push_back({own.counts.matched, own.counts.undefined, own.front.points()});
    return merged(parts);
  }

  Found merged(const std::vector<Found>& parts) const {
    Found all;
    search::ParetoFront front(keys_);
    for (const Found& part : parts) {
      all.matched += part.matched;
      all.undefined += part.undefined;
      front.offer(part.points);
    }
    all.points = front.points();
    if (std::ssize(all.points) > largest_front * (keys_ + 1)) {
      throw RunError(
          "the Pareto front has more than {} tuples; narrow it with `where`, or break its ties",
          format_count(largest_front));
    }
    return all;
  }

  Problem problem_;
  int keys_;
  std::vector<Id> terms_;  ///< the filter, the fault and the criteria
  Problem::Named values_{"values", {}, true};
  std::vector<int64_t> positions_;
};

}  // namespace

std::unique_ptr<Part> make_front(Problem problem) {
  return std::make_unique<Front>(std::move(problem));
}

}  // namespace sunder
