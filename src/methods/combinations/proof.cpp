// Branch and bound as work for the Runner. A piece is a list of runs of subtrees, which threads
// descend for a slice of time; what they leave goes back, so a stop loses no subtree. The cut-off
// that ranks share is the last of `keep` solutions already found, so it rules out no better one.

#include "methods/combinations/proof.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "kernels/pairs/sample.hpp"
#include "methods/combinations/wide_ends.hpp"
#include "search/proof/descent.hpp"
#include "search/proof/runs.hpp"

namespace sunder {
namespace {

using search::Solution;
using search::Subtrees;
using Runs = std::vector<Subtrees>;

constexpr int64_t nodes_of_dive = 2000;
/// A fraction of what annealing takes, which an easy problem is then spared.
constexpr double seconds_of_dive = 0.02;
/// Enough that a thread seldom finds none left.
constexpr size_t runs_per_thread = 4;
/// About what compiling its kernels takes.
constexpr double seconds_without_gpu = 0.5;
constexpr size_t runs_for_parts = 4096;

class Proof {
 public:
  Proof(const Problem& problem, search::ProofModel& model, Device& device, int64_t keep)
      : problem_(problem),
        model_(model),
        pool_(device.pool()),
        keep_(keep),
        incumbents_(keep),
        descents_(pool_.size()) {
    if (device.is_gpu() && WideEnds::suits(problem.query))
      wide_ends_.emplace(device, problem.query, incumbents_, keep);
    model.prepare();
    root_bound_ = model.root_bound();
  }

  Bytes first_solutions() {
    const search::Query& query = problem_.query;
    // Without a score the first matches win, and the search itself starts with those.
    if (!query.graph.is_constant(query.objective) &&
        !search::Descent(model_, incumbents_).dive(nodes_of_dive, seconds_of_dive))
      search::anneal(model_, incumbents_);
    return encode(incumbents_.all());
  }

  TreeSearch work(const std::string& phase, const Bytes& first) {
    // Offered anew, so that they reach the checkpoint and its preview.
    first_ = first;
    for (const Solution& solution : search::decode_solutions(first)) incumbents_.offer(solution);
    return {.phase = {phase, search::whole_space, "shares of the space"},
            .piece_of = [this](Interval units) { return piece_of(runs_within(units)); },
            .evaluate = [this](const Piece& piece, const Bytes& hint,
                               double seconds) { return evaluate(piece, hint, seconds); },
            .split = [this](const Piece& piece) { return halves_of(piece); },
            .merge = [this](const Bytes& a, const Bytes& b) { return merge(a, b); },
            .hint =
                [this](const Bytes& partial) {
                  const std::vector<Solution> best = search::decode_solutions(partial);
                  return std::ssize(best) == keep_ ? search::encode({best.back()}) : Bytes();
                },
            .preview = [this](const Bytes& partial) { return preview(partial); },
            .seconds_without_bounds = seconds_without_bounds()};
  }

  Bytes merge(const Bytes& a, const Bytes& b) const {
    search::Incumbents both(keep_);
    for (const Bytes* part : {&a, &b}) {
      for (const Solution& solution : search::decode_solutions(*part)) both.offer(solution);
    }
    return encode(both.all());
  }

 private:
  /// At about 10 ns for an operation on the few lanes of a descent.
  double seconds_without_bounds() const {
    const search::Query& query = problem_.query;
    const auto operations =
        static_cast<double>(10 + query.graph.cost(query.graph.needed(query.roots())));
    const double tuples = std::min<mpz_class>(problem_.range.size, mpz_class(1e250)).get_d();
    return tuples * operations * 1e-8 / pool_.size();
  }

  Piece piece_of(const Runs& runs) const {
    ByteWriter out;
    int64_t units = 0;
    for (const Subtrees& run : runs) {
      out.put_string(run.encode());
      units += share_of(problem_.query.window.factors(), run);
    }
    return {out.take(), units};
  }

  /// For the parts of a job. The space is cut into the same runs for all, and each run has a point
  /// among the units. Neighbours cost alike, so they get points far apart.
  Runs runs_within(Interval units) const {
    Runs runs{Subtrees{}};
    if (units.size() == search::whole_space) return runs;
    split(runs, runs_for_parts);
    const GoldenRatioOrder order(std::ssize(runs));
    const int64_t spacing = search::whole_space / std::ssize(runs);
    Runs own;
    for (int64_t i = 0; i < std::ssize(runs); ++i) {
      if (order[i] * spacing >= units.begin && order[i] * spacing < units.end)
        own.push_back(runs[i]);
    }
    return own;
  }

  static Runs runs_of(const Piece& piece) {
    Runs runs;
    for (ByteReader in(piece.subtrees); !in.at_end();)
      runs.push_back(Subtrees::decode(in.get_string()));
    return runs;
  }

  void split(Runs& runs, size_t wanted) const {
    for (size_t before = 0;
         runs.size() < wanted && std::exchange(before, runs.size()) < runs.size();) {
      for (size_t i = 0; i < runs.size() && runs.size() < wanted; ++i) {
        if (const auto later = split_off(model_.tree, runs[i]))
          runs.insert(runs.begin() + static_cast<int64_t>(++i), *later);
      }
    }
  }

  std::vector<Piece> halves_of(const Piece& piece) const {
    Runs runs = runs_of(piece);
    split(runs, 2);
    if (runs.size() <= 1) return {piece};
    const auto middle = runs.begin() + std::ssize(runs) / 2;
    return {piece_of({runs.begin(), middle}), piece_of({middle, runs.end()})};
  }

  Slice evaluate(const Piece& piece, const Bytes& hint, double seconds) {
    const Stopwatch clock;
    for (const Solution& cutoff : search::decode_solutions(hint)) incumbents_.limit_to(cutoff);
    Runs runs = runs_of(piece);
    do {
      if (pool_.size() > 1) split(runs, runs_per_thread * pool_.size());
      std::vector<char> is_finished(runs.size());
      pool_.for_each(std::ssize(runs), [&](int64_t index, int thread) {
        if (index > 0 && clock.seconds() > seconds) return;
        std::optional<search::Descent>& held = descents_[thread];
        search::Descent& descent = held ? *held : held.emplace(model_, incumbents_);
        const bool is_helped = wide_ends_ && age_.seconds() > seconds_without_gpu;
        is_finished[index] =
            static_cast<char>(is_helped ? wide_ends_->search(descent, runs[index], clock, seconds)
                                        : descent.search(runs[index], clock, seconds));
      });
      std::erase_if(runs,
                    [&](const Subtrees& run) { return is_finished[&run - runs.data()] != 0; });
    } while (!runs.empty() && clock.seconds() < seconds);
    return {merge(std::exchange(first_, {}), encode(incumbents_.take_new())),
            runs.empty() ? std::vector<Piece>() : std::vector{piece_of(runs)}};
  }

  std::string preview(const Bytes& partial) const {
    std::vector<std::vector<std::string>> rows;
    for (const Solution& solution : search::decode_solutions(partial)) {
      if (rows.size() == 10) break;
      rows.push_back({problem_.format_score(solution.key),
                      join(name_items(problem_.axes, solution.tuple), ", ")});
    }
    // The objective of a whole score that is minimized is -1 less the score.
    const double bound =
        !problem_.minimizes ? root_bound_ : -root_bound_ - (problem_.has_real_score() ? 0 : 1);
    return fmt::format("  optimal 0, bound {:.10g}{}\n{}", bound,
                       rows.empty() ? "" : "; the best so far:", format_table(rows));
  }

  const Problem& problem_;
  const search::ProofModel& model_;
  ThreadPool& pool_;
  int64_t keep_;
  search::Incumbents incumbents_;
  std::vector<std::optional<search::Descent>> descents_;
  std::optional<WideEnds> wide_ends_;
  Stopwatch age_;
  double root_bound_ = 0;
  Bytes first_;
};

}  // namespace

std::vector<Solution> prove_best(const Problem& problem, search::ProofModel& model, Runner& runner,
                                 const std::string& phase, int64_t keep) try {
  Proof proof(problem, model, runner.device(), keep);
  const Bytes first = runner.once(phase + "/first", [&] { return proof.first_solutions(); });
  return search::decode_solutions(proof.merge(first, runner.search_tree(proof.work(phase, first))));
} catch (const search::FaultyTuple& faulty) {
  throw RunError("{}", problem.describe_fault(runner.device(), faulty.tuple));
}

}  // namespace sunder
