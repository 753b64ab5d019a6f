#include "methods/lssvm/lssvm.hpp"

#include <algorithm>
#include <cfloat>
#include <numeric>

#include "base/quantity.hpp"
#include "methods/column_statistics.hpp"
#include "methods/derived_arrays.hpp"
#include "methods/exact_type.hpp"
#include "methods/lssvm/cross_validation.hpp"
#include "methods/lssvm/libsvm_model.hpp"
#include "methods/lssvm/predictions.hpp"
#include "methods/model_kernel.hpp"
#include "methods/row_labels.hpp"
#include "methods/sparse/stored.hpp"
#include "methods/verification.hpp"

namespace sunder {
namespace {

/// The most values of an input that a fit with centres holds.
constexpr int64_t largest_cached = 1 << 20;

class Lssvm final : public Method {
 public:
  Lssvm(LssvmOptions options, Examples train, std::optional<Examples> test, const Context& context)
      : options_(std::move(options)),
        train_(std::move(train)),
        test_(std::move(test)),
        trainer_{Classes::of(*train_.labels),
                 options_.standardize,
                 options_.solver,
                 options_.feature_scales,
                 options_.balances_classes,
                 options_.centre_count,
                 options_.centres,
                 options_.seed},
        n_(train_.x->rows()),
        m_(options_.centres         ? options_.centre_count
           : trainer_.has_centres() ? std::min(n_, options_.centre_count)
                                    : n_),
        d_(train_.x->columns()),
        columns_(trainer_.classes.columns()),
        limits_(context.limits) {
    warn_of_doubtful_labels(train_, context);
    if (test_) test_->labels = in_training_classes(test_->labels, classes(), context);
    if (classes().count() == 0 && options_.type == DType::f32) {
      warn_if_float32_blurs(*train_.labels, context);
    }
    if (!options_.libsvm_model.empty()) warn_if_libsvm_renames(classes(), context);
  }

  Needs needs() const override {
    const int64_t tested = test_ ? test_->x->rows() : 0;
    const int64_t fits =
        1 + options_.folds * std::ssize(options_.cs) * std::ssize(options_.kernels);
    const bool is_centred =
        options_.standardize && options_.kernels[0].given.metric() == Metric::dot;
    const Array& support = options_.centres ? *options_.centres : *train_.x;
    const int64_t width = is_centred ? d_ : resident_width(support);
    Needs needs{fmt::format("{} fit{} to {} points of {} features, {}", format_count(fits),
                            fits > 1 ? "s" : "", format_count(n_), format_count(d_),
                            classes().count() > 0 ? format_count(classes().count()) + " classes"
                                                  : "regression"),
                std::max(trainer_.has_centres() ? nystrom_bytes(m_, width, columns_)
                                                : lssvm_buffer_bytes(n_, width, columns_) +
                                                      (is_weighted() ? 24 * n_ * columns_ : 0),
                         KernelMap::least_bytes(m_, width, columns_)),
                8 * (m_ * ((stays_sparse(support) ? resident_width(support) : d_) + columns_) +
                     (n_ + tested) * (columns_ + 1)),
                held_bytes()};
    // All but a few rows divides. Sparse points stay whole, and so does each product with them.
    if (!trainer_.has_centres()) {
      needs.sharded =
          is_thin(support)
              ? 8 * n_ * columns_
              : std::max<int64_t>(needs.memory - lssvm_buffer_bytes(16, d_, columns_), 0);
    }
    // A direct solve that passes the limit on its own is refused when it begins.
    if (options_.solver.solver == SolverOptions::Solver::direct &&
        direct_bytes(n_) < static_cast<double>(limits_.memory - needs.memory)) {
      needs.held += static_cast<int64_t>(direct_bytes(n_));
    }
    return needs;
  }

  void run(Runner& runner, const ResultGroup& result) override {
    const Context& context = runner.device().context();
    held_ = Reservation(context.budget, held_bytes());
    const Needs declared = needs();
    const auto cached = [&](const std::shared_ptr<const Array>& array) {
      const bool is_streamed =
          !array || (trainer_.has_centres() && array->rows() * array->columns() > largest_cached);
      return is_streamed
                 ? array
                 : cached_rows(array, context, declared.memory + declared.held - held_bytes());
    };
    const Examples rows{cached(train_.x), cached(train_.labels), cached(train_.weights)};
    const Scaling scaling = trainer_.scaling_of(*rows.x);
    warn_of_columns(context, train_.x->info(), scaling.nearly_constant,
                    "constant but for rounding, and not standardized");
    const Hyperparameters best = choose(runner, rows, scaling, result);
    const LssvmProblem problem = trainer_.problem(rows, scaling, best);
    solution_ = trainer_.solve(runner, result.path("alpha"), problem);
    trainer_.require_convergence(solution_, best.kernel);
    held_.resize(held_bytes() + 16 * m_ * columns_);  // alpha and the fitted values

    put_model(result, trainer_.support_of(rows.x), scaling, best);
    const LssvmModel model = trainer_.model(problem, scaling, solution_);
    const auto fitted = trainer_.has_centres()
                            ? model.decide(runner, result.child("train"), rows.x, options_.type)
                            : matrix_columns({solution_.fitted.data(), columns_, n_});
    if (!trainer_.has_centres())
      put_array(result.replicated(), "train/decision", options_.type, {n_, columns_}, fitted);
    report(result, "train", *fitted, train_.labels, context);
    if (!test_) return;
    const ResultGroup group = result.child("test");
    put_row_labels(group, *test_->x);
    report(result, "test", *model.decide(runner, group, test_->x, options_.type), test_->labels,
           context);
  }

  Verification verify(const StoredGroup& result) const override {
    const LssvmModel model = LssvmModel::load(result);
    // The training rows' decision values come from the targets, and round at their size.
    const double spread = classes().count() > 0
                              ? 1
                              : std::ranges::max(column_spreads(*train_.labels, {0, n_}).deviation);
    Verification found = model.verify_decisions(result.child("train"), train_.x, spread);
    if (test_) {
      found.error =
          worse(found.error, model.verify_decisions(result.child("test"), test_->x).error);
    }
    if (trainer_.has_centres()) return found;
    const Verification equations = verify_equations(result, model, spread * std::sqrt(n_));
    return equations.error <= equations.tolerance ? found : equations;
  }

  std::vector<std::string> exported_files() const override {
    if (options_.libsvm_model.empty()) return {};
    return {options_.libsvm_model};
  }

  void export_files(const StoredGroup& result) const override {
    if (options_.libsvm_model.empty()) return;
    write_libsvm_model(options_.libsvm_model, LssvmModel::load(result),
                       train_.labels->read_all<double>(),
                       train_.x->info().layout.index_base == 0 ? 0 : 1);
  }

 private:
  const Classes& classes() const { return trainer_.classes; }

  bool is_weighted() const { return train_.weights || options_.balances_classes; }

  int64_t held_bytes() const {
    // With folds: each row's fold, and its place within that for the points and the labels.
    const int64_t per_row = (options_.folds > 0 ? 4 : 0) + (trainer_.has_centres() ? 0 : 1);
    const int64_t confusions = (test_ ? 3 : 2) * classes().count() * classes().count();
    return lssvm_host_bytes(m_, columns_, limits_.threads) + 8 * (per_row * n_ + confusions);
  }

  double scaled_variance(const std::shared_ptr<const Array>& x, const Scaling& scaling) const {
    if (!is_thin(*x) || !options_.standardize) return variance_of(*scaling(x));
    // Every column's mean is then 0.
    double squares = 0;
    for (size_t j = 0; const double deviation : column_spreads(*x, {0, n_}).deviation)
      squares += std::pow(deviation / scaling.scale[j++], 2);
    return squares * static_cast<double>(n_ - 1) / static_cast<double>(n_) /
           static_cast<double>(d_);
  }

  /// Whether the support vectors are stored in CSR form. Scripts read those of a LIBSVM file as a
  /// matrix, so it stays one up to 1 GiB.
  bool stays_sparse(const Array& support) const {
    return is_thin(support) &&
           m_ * d_ > (train_.x->info().layout.index_base >= 0 ? 1 << 27 : 1 << 20);
  }

  /// The only candidate, or the first of those that cross-validate best.
  Hyperparameters choose(Runner& runner, const Examples& rows, const Scaling& scaling,
                         const ResultGroup& result) const {
    const std::vector<KernelChoice>& kernels = options_.kernels;
    const bool needs_variance = std::ranges::any_of(kernels, &KernelChoice::needs_variance);
    const double variance = needs_variance ? scaled_variance(rows.x, scaling) : 0;
    std::vector<Hyperparameters> candidates;
    for (const double c : options_.cs) {
      for (const KernelChoice& kernel : kernels) {
        candidates.push_back({kernel.function(variance), c});
      }
    }
    if (options_.folds == 0) return candidates[0];

    const ResultGroup group = result.child("cv");
    const std::vector<double> scores = cross_validate(
        runner, group.path(""), trainer_, rows, candidates, std::ssize(kernels), options_.folds);
    const int64_t best = best_candidate(classes(), scores);
    std::vector<double> gammas;
    for (size_t i = 0; i < kernels.size(); ++i) gammas.push_back(candidates[i].kernel.gamma);
    group.put("scores", {std::ssize(options_.cs), std::ssize(kernels)}, scores);
    group.put("C", options_.cs);
    if (kernels[0].has_gamma) group.put("gamma", gammas);
    for (const auto& [name, values] : options_.listed) {
      group.put(name, values);
      result.set(name, values[best % kernels.size()]);
    }
    group.replicated().put("folds", deal_folds(classes(), *rows.labels, options_.folds));
    result.set("cv_" + score_name(classes()), scores[best]);
    return candidates[best];
  }

  void put_model(const ResultGroup& result, const std::shared_ptr<const Array>& points,
                 const Scaling& scaling, Hyperparameters with) const {
    const ArrayInfo& info = train_.x->info();
    put_kernel(result.child("kernel"), "type", with.kernel);
    // With centres each rank solves for alpha itself, and unlike devices round differently.
    put_array(trainer_.has_centres() ? result : result.replicated(), "alpha", DType::f64,
              {m_, columns_}, matrix_columns({solution_.alpha.data(), columns_, m_}));
    result.put("bias", solution_.bias);
    const DType type = exact_type({points.get()});
    stays_sparse(*points)
        ? put_sparse_rows(result.replicated().child("support_vectors"), type, points)
        : put_array(result.replicated(), "support_vectors", type, {m_, d_}, points);
    result.child("support_vectors").set("layout", to_text(info.layout));
    if (!scaling.mean.empty()) {
      result.put("mean", scaling.mean);
      result.put("scale", scaling.scale);
    }
    if (classes().count() > 0) {
      const auto all = [](Interval rows, double* out) {
        std::iota(out, out + rows.size(), rows.begin);
      };
      classes().put(result, "classes", computed_rows({classes().count()}, all));
    }
    const std::vector<std::string>& targets = train_.labels->info().column_names;
    if (classes().targets > 1 && !targets.empty()) result.put("target_names", targets);
    if (!info.column_names.empty()) result.put("feature_names", info.column_names);
    put_row_labels(result, *train_.x);
    result.put("residuals", solution_.residuals);
    result.set("C", with.c);
    if (options_.kernels[0].has_gamma) result.set("gamma", with.kernel.gamma);
    result.set("iterations", std::ssize(solution_.residuals));
    result.set("residual", solution_.residual);
    result.set("solver", solution_.solver);
  }

  void report(const ResultGroup& result, const std::string& name, const Array& decisions,
              const std::shared_ptr<const Array>& truth, const Context& context) const {
    const std::optional<double> score = put_predictions(result.child(name).replicated(), classes(),
                                                        decisions, options_.type, truth, context);
    if (!score) return;
    result.child(name).set(score_name(classes()), *score);
    result.set(name + "_" + score_name(classes()), *score);
  }

  /// Whether a sample of the rows satisfies K alpha + alpha / C + bias = target, by the plain
  /// reference. No entry of the residual may pass the tolerance, which holds for its whole length.
  Verification verify_equations(const StoredGroup& result, const LssvmModel& model,
                                double targets_length) const {
    const std::vector<int64_t> rows = sample_indices(n_, 16);
    const auto sums = model.decision.reference_sums(*model.decision.points, rows);
    const auto c = result.attribute<double>("C");
    const std::shared_ptr<const Array> weights = trainer_.weights_of(train_);
    if (weights) {
      double heaviest = 0;
      for_each_row(*weights, {0, n_},
                   [&](const double* weight) { heaviest = std::max(heaviest, *weight); });
      targets_length *= std::sqrt(heaviest);
    }
    double error = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const Interval row{rows[i], rows[i] + 1};
      const std::vector<double> alpha = result.read<double>("alpha", row);
      const std::vector<double> truth = train_.labels->read_rows<double>(row);
      const double weight = weights ? weights->read_rows<double>(row)[0] : 1;
      for (int64_t column = 0; column < columns_ && weight > 0; ++column) {
        const int64_t positive = classes().count() - columns_ + column;
        const double target = classes().count() == 0 ? truth[column]
                              : truth[0] == positive ? 1
                                                     : -1;
        const double bias = model.decision.offsets[column];
        const double residual = (target - bias) - sums[i][column].sum - alpha[column] / c / weight;
        const double rounding = 2 * DBL_EPSILON * (std::abs(target) + std::abs(bias)) +
                                LssvmModel::allowed_error * sums[i][column].magnitude;
        error = worse(error, std::sqrt(weight) * (std::abs(residual) - rounding) /
                                 (targets_length + DBL_MIN));
      }
    }
    return {"a sample of the training equations", error, options_.solver.tolerance};
  }

  LssvmOptions options_;
  Examples train_;
  std::optional<Examples> test_;
  Trainer trainer_;
  int64_t n_;
  int64_t m_;  ///< support vectors
  int64_t d_;
  int64_t columns_;
  Limits limits_;
  Reservation held_;
  LssvmSolution solution_;  ///< the result's datasets are read from it
};

}  // namespace

std::unique_ptr<Method> make_lssvm(LssvmOptions options, Examples train,
                                   std::optional<Examples> test, const Context& context) {
  return std::make_unique<Lssvm>(std::move(options), std::move(train), std::move(test), context);
}

}  // namespace sunder
