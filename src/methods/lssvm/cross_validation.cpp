// Stratified k-fold cross-validation. A fold is a view of the training rows, and its solve saves
// only its score, so memory and checkpoints do not grow with the number of fits. The solves
// of one kernel and fold go from the largest C down, and share their system and preconditioner.
// Where the folds can share those too, joint_folds.cpp scores a candidate in one solve.

#include "methods/lssvm/cross_validation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "methods/derived_arrays.hpp"
#include "methods/lssvm/joint_folds.hpp"
#include "methods/lssvm/predictions.hpp"
#include "methods/lssvm/strategy.hpp"
#include "methods/shards.hpp"

namespace sunder {
namespace {

Examples rows_where(const Examples& rows, const std::function<bool(int64_t)>& is_wanted) {
  std::vector<int64_t> places;
  for (int64_t i = 0; i < rows.x->rows(); ++i) {
    if (is_wanted(i)) places.push_back(i);
  }
  return {picked_rows(rows.x, places), picked_rows(rows.labels, places),
          rows.weights ? picked_rows(rows.weights, places) : nullptr};
}

/// Collective. NaN if some decision value is not finite.
double score_on(Runner& runner, const LssvmModel& model, const Examples& rows) {
  Device& device = runner.device();
  const std::shared_ptr<const Array> x = model.scaling(rows.x);
  const std::optional<KernelMap> shard = model.decision.shard_if_needed(runner);
  ResidentKernelMap decide(device, shard ? *shard : model.decision, *x,
                           ceil_div(x->rows(), runner.rank_count()));
  const int64_t grain = runner.least(std::min(decide.rows_at_once(), decide.rows_per_launch()));
  // Each block has its own place in the sums, for the root of its terms: a square might overflow.
  const bool of_squares = model.classes.count() == 0;
  const auto add = [&](Interval block, double* sums) {
    std::vector<double> values = decide(block);
    if (shard) runner.sum(values);
    const std::vector<double> truth = rows.labels->read_rows<double>(block);
    long double sum = 0;
    for (int64_t i = 0; i < block.size(); ++i) {
      sum += score_term(model.classes, &values[i * model.classes.columns()],
                        &truth[i * model.classes.targets]);
    }
    if (!std::ranges::all_of(values, [](double value) { return std::isfinite(value); })) sum = NAN;
    const auto part = static_cast<double>(of_squares ? std::sqrt(sum) : sum);
    upload(device, sums + block.begin / grain, &part, 1);
  };
  const Buffer<double> parts(device, ceil_div(rows.x->rows(), grain));
  if (shard) {
    for (Interval rest{0, x->rows()}; !rest.empty();) add(rest.take(grain), parts.data());
  } else {
    runner.accumulate_unsaved({{"", x->rows(), "held-out rows", grain}, parts.size(), add},
                              parts.data());
  }
  long double sum = 0;
  for (const long double part : parts.download()) sum += of_squares ? part * part : part;
  return score_from(model.classes, sum, rows.x->rows());
}

LssvmSolution score_fold(Runner& runner, const std::string& name, const Trainer& trainer,
                         LssvmProblem& problem, const Scaling& scaling, const Examples& held_out) {
  problem.score = [&](const LssvmSolution& solved) {
    return score_on(runner, trainer.model(problem, scaling, solved), held_out);
  };
  LssvmSolution solution = trainer.solve(runner, name, problem);
  if (std::isnan(solution.score)) {
    using enum LssvmSolution::Outcome;
    solution.outcome = has_fractional_power(problem.kernel) ? negative_base : not_finite;
  }
  return solution;
}

/// For estimates, last first: the C of each solve in `sweeps` through `order`, and then a middling
/// one for the fit to all rows, which is worth `last_fit` of those solves.
std::vector<double> cs_to_come(const std::vector<Hyperparameters>& candidates,
                               const std::vector<int64_t>& order, size_t sweeps, size_t last_fit) {
  std::vector<double> cs(last_fit, candidates[order[order.size() / 2]].c);
  for (size_t at = sweeps * order.size(); at-- > 0;)
    cs.push_back(candidates[order[at % order.size()]].c);
  return cs;
}

/// The scores of the candidates whose folds are fitted together, and NaN for the others. `order`
/// has those of the first kernel.
std::vector<double> score_jointly(Runner& runner, const std::string& prefix,
                                  const JointFolds& joint,
                                  const std::vector<Hyperparameters>& candidates,
                                  const std::vector<int64_t>& order) {
  // Work that was begun fold by fold goes on so.
  const bool may_begin =
      joint.is_worthwhile() && !runner.is_finished(fmt::format("{}{}/0", prefix, order[0]));
  const size_t kernels = candidates.size() / order.size();
  std::vector<double> later_cs = cs_to_come(candidates, order, kernels, 1);
  std::vector<double> scores(candidates.size(), NAN);
  for (size_t kernel = 0; kernel < kernels; ++kernel) {
    SharedSystem shared;
    for (const int64_t first : order) {
      const size_t at = first + kernel;
      const std::string name = fmt::format("{}{}/all", prefix, at);
      later_cs.pop_back();
      if (may_begin || runner.is_finished(name))
        scores[at] = joint.score(name, candidates[at], shared, later_cs);
    }
  }
  return scores;
}

}  // namespace

std::vector<int64_t> deal_folds(const Classes& classes, const Array& labels, int64_t folds) {
  const std::vector<double> truth =
      classes.count() > 0 ? labels.read_all<double>() : std::vector<double>(labels.rows());
  std::vector<int64_t> order(truth.size());
  std::iota(order.begin(), order.end(), 0);
  if (classes.count() > 0) {
    std::ranges::stable_sort(order, {}, [&](int64_t row) { return truth[row]; });
  }
  std::vector<int64_t> fold_of(truth.size());
  for (int64_t turn = 0; turn < std::ssize(order); ++turn) fold_of[order[turn]] = turn % folds;
  return fold_of;
}

std::vector<double> cross_validate(Runner& runner, const std::string& prefix,
                                   const Trainer& trainer, const Examples& rows,
                                   const std::vector<Hyperparameters>& candidates, int64_t kernels,
                                   int64_t folds) {
  struct Failure {
    LssvmSolution solution;
    KernelFunction kernel;
    std::string which;
  };
  const std::vector<int64_t> fold_of = deal_folds(trainer.classes, *rows.labels, folds);
  std::vector<int64_t> order;  // of the first kernel's candidates
  for (int64_t at = 0; at < std::ssize(candidates); at += kernels) order.push_back(at);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t at) { return candidates[at].c; });
  std::vector<double> joint = score_jointly(
      runner, prefix, JointFolds(runner, trainer, rows, fold_of, folds), candidates, order);
  if (std::ranges::none_of(joint, [](double score) { return std::isnan(score); })) return joint;

  std::vector<double> later_cs = cs_to_come(candidates, order, kernels * folds, 2);
  std::vector<double> scores(candidates.size());
  std::map<int64_t, Failure> failures;
  for (int64_t fold = 0; fold < folds; ++fold) {
    const Examples kept = rows_where(rows, [&](int64_t i) { return fold_of[i] != fold; });
    const Examples held_out = rows_where(rows, [&](int64_t i) { return fold_of[i] == fold; });
    const Scaling scaling = trainer.scaling_of(*kept.x);
    for (int64_t kernel = 0; kernel < kernels; ++kernel) {
      SharedSystem shared;
      for (const int64_t first : order) {
        const int64_t at = first + kernel;
        later_cs.pop_back();
        if (std::isnan(scores[at]) || !std::isnan(joint[at])) continue;
        LssvmProblem problem = trainer.problem(kept, scaling, candidates[at]);
        problem.shared = &shared;
        problem.later_cs = later_cs;
        LssvmSolution solution = score_fold(runner, fmt::format("{}{}/{}", prefix, at, fold),
                                            trainer, problem, scaling, held_out);
        scores[at] += solution.score;
        if (solution.outcome == LssvmSolution::Outcome::converged) continue;
        scores[at] = NAN;
        solution.alpha = std::vector<double>();
        failures[at] = {std::move(solution), problem.kernel,
                        fmt::format(" of fold {} at C {:g}, gamma {:g}", fold, problem.c,
                                    problem.kernel.gamma)};
      }
    }
  }
  for (size_t at = 0; at < scores.size(); ++at)
    scores[at] = std::isnan(joint[at]) ? scores[at] / folds : joint[at];
  for (const auto& [at, failure] : failures) {
    if (failures.size() == candidates.size()) {
      trainer.require_convergence(failure.solution, failure.kernel, failure.which);
    }
    // The run goes on to its end, so there will be no solve to take up again.
    const bool ran_out = failure.solution.outcome == LssvmSolution::Outcome::out_of_iterations;
    runner.device().context().warn(
        "a cell of /cv/scores is NaN, and is not chosen: " +
        (ran_out ? fmt::format("the solve{} did not converge; raise max_iterations, and run with "
                               "--force",
                               failure.which)
                 : trainer.describe_failure(failure.solution, failure.kernel, failure.which)));
  }
  return scores;
}

int64_t best_candidate(const Classes& classes, const std::vector<double>& scores) {
  const auto loss = [&](double score) {
    return std::isnan(score) ? HUGE_VAL : classes.count() > 0 ? -score : score;
  };
  return std::ranges::min_element(scores, {}, loss) - scores.begin();
}

}  // namespace sunder
