// Chooses between walking the space on the device, and a proof from the formulas' structure. Both
// give the same tuples.

#include "methods/combinations/optimum.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/quantity.hpp"
#include "methods/combinations/best_tuples.hpp"
#include "methods/combinations/enumeration.hpp"
#include "methods/combinations/proof.hpp"
#include "methods/verification.hpp"

namespace sunder {
namespace {

using search::Solution;

/// What each device walks in about the time that a proof takes to start.
constexpr int64_t quickly_walked_on_cpu = 1000;
constexpr double operations_of_quick_gpu_walk = 2e12;
/// From so many tuples on, even a loose bound is the better hope.
constexpr int64_t never_walked = 1'000'000'000'000;

class Optimum final : public Part {
 public:
  Optimum(Problem problem, int64_t keep, bool has_score)
      : problem_(std::move(problem)), keep_(keep), has_score_(has_score) {
    const int64_t width = std::ranges::max(window().factors(), {}, &Space::n).n;
    can_prove_ = problem_.is_whole_space() && window().count() > quickly_walked_on_cpu &&
                 problem_.query.helpers.functions.empty() && width <= widest_proof;
    if (is_huge() && !can_prove_) {
      throw UserError(
          "a space of 2^63 tuples or more can be searched only without `cuda`, and with up to 2^20 "
          "items");
    }
  }

  Needs needs() const override {
    const int64_t solution = 8 * tuple_length(problem_.axes) + 100;
    const int64_t kept = std::min(keep_, window().count());
    return {problem_.describe(), 64 * kept, solution * kept, 4 * solution * kept};
  }

  Counts run(Runner& runner, const ResultGroup& result) override {
    const bool must_prove = can_prove_ && (is_huge() || has_constraints(problem_.axes));
    std::optional<search::ProofModel> model;
    if (must_prove ||
        (can_prove_ &&
         runner.least(runner.part().count == 0 && is_quickly_walked(runner.device()) ? 1 : 0) == 0))
      model.emplace(problem_.query);
    const bool proves =
        must_prove || (model && (model->has_structure() ||
                                 (model->objective && window().count() > never_walked)));
    found_ = model && proves ? prove_best(problem_, *model, runner, result.path("proof"), keep_)
                             : walk(runner, result.path("search"));
    const BestTuples best{std::ssize(found_), [this](int64_t row) { return found_[row].key; },
                          [this](Interval rows) {
                            std::vector<int64_t> items;
                            for (int64_t row = rows.begin; row < rows.end; ++row) {
                              items.insert(items.end(), found_[row].tuple.begin(),
                                           found_[row].tuple.end());
                            }
                            return items;
                          }};
    if (has_score_) {
      put_best(runner.device(), result.replicated(), problem_, best);
      put_positions(result.replicated().child("best"), problem_, best);
    } else {
      put_tuples(result.replicated(), problem_, best);
    }
    return {};
  }

  std::string cuda_source() const override { return search::cuda_source(problem_.query); }

  Verification verify(const StoredGroup& result) const override {
    const std::vector<int64_t> sample = sample_tuples();
    const double error = has_score_ ? error_of_best(result.child("best"), problem_, keep_, sample)
                                    : error_of_matches(result, sample);
    const auto rows = result.info(has_score_ ? "best/tuples" : "tuples").rows();
    const std::vector<int64_t> first =
        result.read<int64_t>(has_score_ ? "best/tuples" : "tuples", Interval{0, rows}.take(4));
    const double second_way =
        problem_.query.graph.cross_check([&](const std::vector<formula::Id>& terms) {
          return problem_.recompute_tuples(terms, first);
        });
    return {
        fmt::format("the result's tuples and {} more", format_count(std::ssize(sample) / length())),
        worse(error, second_way), 1e-9};
  }

 private:
  const search::Window& window() const { return problem_.query.window; }
  int length() const { return static_cast<int>(problem_.query.items.size()); }
  bool is_huge() const { return problem_.range.is_huge() && !problem_.is_sampled; }

  bool is_quickly_walked(const Device& device) const {
    const search::Query& query = problem_.query;
    std::vector<formula::Id> of_leaf = query.graph.needed(query.roots());
    std::erase_if(of_leaf, [&](formula::Id id) {
      return search::level_of(query.graph, id) + 1 < length() || query.graph.bit_product(id);
    });
    const auto operations = static_cast<double>(std::max<int64_t>(query.graph.cost(of_leaf), 10));
    return device.is_gpu() &&
           static_cast<double>(window().count()) * operations <= operations_of_quick_gpu_walk;
  }

  std::vector<Solution> walk(Runner& runner, const std::string& phase) {
    std::vector<Solution> solutions;
    for (const search::Candidate& one :
         search::PartialResult::decode(Enumeration(problem_, runner).run(phase, keep_, 0)).best) {
      solutions.push_back({one.key, problem_.query.tuples_at({one.position})});
    }
    return solutions;
  }

  std::vector<int64_t> sample_tuples() const {
    constexpr int64_t size = 1024;
    if (problem_.is_sampled || problem_.range.size <= size)
      return problem_.query.tuples_at(sample_indices(window().count(), size));
    std::vector<int64_t> places(size);
    std::iota(places.begin(), places.end(), 0);
    return search::TupleList(factors_of(problem_.axes), problem_.range.start, problem_.range.size,
                             search::Sample{size})
        .tuples_at(places);
  }

  /// Every listed tuple matches, and so does no sampled one that should be among them.
  double error_of_matches(const StoredGroup& result, const std::vector<int64_t>& sample) const {
    const std::vector<int64_t> listed = result.read<int64_t>("tuples");
    const int length = this->length();
    if (std::ranges::count(problem_.recompute_tuples({problem_.query.where}, listed), 0) > 0)
      return INFINITY;
    std::vector<Tuple> rows;
    for (auto row = listed.begin(); row != listed.end(); row += length)
      rows.emplace_back(row, row + length);
    auto row = sample.begin();
    for (const formula::Word matches : problem_.recompute_tuples({problem_.query.where}, sample)) {
      const Tuple tuple(row, row + length);
      row += length;
      const bool is_due = std::ssize(rows) < keep_ || tuple < rows.back();
      if (matches != 0 && is_due && !std::ranges::binary_search(rows, tuple)) return INFINITY;
    }
    return 0;
  }

  Problem problem_;
  int64_t keep_;
  bool has_score_;
  bool can_prove_ = false;
  std::vector<Solution> found_;
};

}  // namespace

std::unique_ptr<Part> make_optimum(Problem problem, int64_t keep, bool has_score) {
  return std::make_unique<Optimum>(std::move(problem), keep, has_score);
}

}  // namespace sunder
