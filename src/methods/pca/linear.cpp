// Principal components: chooses one of three solvers by shape and memory, and stores its model.

#include <algorithm>
#include <numeric>

#include "base/quantity.hpp"
#include "methods/pca/pca.hpp"
#include "methods/pca/stored.hpp"
#include "methods/pca/verify.hpp"
#include "methods/sparse/rows.hpp"

namespace sunder {
namespace {

class LinearPca final : public Method {
 public:
  LinearPca(PcaOptions options, std::shared_ptr<const Array> x)
      : options_(std::move(options)), x_(std::move(x)), n_(x_->rows()), d_(x_->columns()) {}

  Needs needs() const override {
    const int64_t k = options_.settings.wanted.fraction > 0 ? 1 : options_.settings.wanted.count;
    const int64_t memory = std::min(least_bytes_whole(), bytes_by_columns());
    return {fmt::format("the principal components of {} x {}", format_count(n_), format_count(d_)),
            memory + 96 * d_,
            (options_.scores ? n_ * k * size_of(options_.type) : 0) +
                8 * d_ * (k + (options_.covariance ? d_ : 0)),
            is_thin(*x_) ? 32 * k * d_ : 0, std::max<int64_t>(0, memory - bytes_by_columns(false))};
  }

  void run(Runner& runner, const ResultGroup& result) override {
    const bool is_short =
        bytes_by_columns(false) < least_bytes_whole() &&
        least_bytes_whole() + 96 * d_ > runner.least(runner.device().available(Memory::device));
    const std::string solver = runner.once(result.path("solver"), [&] {
      return is_short ? by_columns : choose_solver(runner.device());
    });
    runner.device().context().note("solver: " + solver);
    if (solver == by_columns) return fit_by_columns(runner, result);
    result.set("solver", solver);
    if (is_thin(*x_) && solver == "randomized") {
      return fill_sparse_scores(
          runner, result,
          *store(result,
                 pca::solve_randomized_sparse(runner, *x_, result.path(""), options_.settings),
                 runner.device().context()));
    }
    if (x_->info().stored == DType::f32) return fit<float>(runner, result, solver);
    fit<double>(runner, result, solver);
  }

  Verification verify(const StoredGroup& result) const override {
    return verify_pca(result, *x_, options_);
  }

 private:
  static constexpr const char* by_columns = "randomized, by columns";

  std::string direct() const { return d_ <= std::max<int64_t>(n_, 512) ? "covariance" : "gram"; }

  int64_t bytes_for(const std::string& solver) const {
    return pca_solver_bytes(solver, *x_, options_.settings.wanted);
  }

  int64_t least_bytes_whole() const {
    if (options_.solver != "auto") return bytes_for(options_.solver);
    return std::min(bytes_for(direct()), bytes_for("randomized"));
  }

  /// On one rank, or without what the ranks divide. INT64_MAX where columns are not divided.
  int64_t bytes_by_columns(bool with_shards = true) const {
    const bool may_iterate = options_.solver == "auto" || options_.solver == "randomized";
    if (!may_iterate || options_.covariance || d_ <= n_ || is_thin(*x_)) return INT64_MAX;
    const pca::Wanted wanted = options_.settings.wanted;
    return pca::bytes_for_randomized(n_, wanted) +
           (with_shards ? pca::sharded_bytes_by_columns(d_, wanted) : 0);
  }

  void fit_by_columns(Runner& runner, const ResultGroup& result) const {
    result.set("solver", "randomized");
    const pca::ShardedOutputs outputs{result.path("components"),
                                      options_.scores ? result.path("scores") : "", options_.type,
                                      options_.whiten};
    store(result, solve_by_columns(runner, *x_, result.path(""), options_.settings, outputs),
          runner.device().context());
  }

  std::string choose_solver(const Device& device) const {
    if (options_.solver != "auto") return options_.solver;
    const int64_t room = std::min(device.available(Memory::device), device.limits().memory);
    if (bytes_for(direct()) > std::max(room, bytes_for("randomized"))) return "randomized";
    // Iterating pays for a few components of a large matrix, if the passes need not read it again.
    const int64_t side = std::min(n_, d_);
    if (is_thin(*x_)) {
      // The Gram matrix is made of dense tiles.
      const bool is_dear = side > 4096 || (direct() == "gram" && 1.0 * n_ * n_ * d_ > 1e10);
      const pca::Wanted wanted = options_.settings.wanted;
      return is_dear && wanted.fraction == 0 && wanted.count * 10 <= side ? "randomized" : direct();
    }
    const bool are_few = side > 4096 && options_.settings.wanted.count * 100 <= side;
    return are_few && fits_easily(device, 8.0 * n_ * d_) ? "randomized" : direct();
  }

  template <class Real>
  void fit(Runner& runner, const ResultGroup& result, const std::string& solver) const {
    pca::Data<Real> data(runner, *x_, result.path(""), bytes_for(solver), solver == "randomized");
    // Sending the entries to a GPU again takes longer than their dense tiles do.
    const bool scores_by_tiles =
        !is_thin(*x_) || (runner.device().is_gpu() && solver == "covariance");
    if (scores_by_tiles && options_.scores) data.source.keep_entries(bytes_for(solver));
    std::vector<double> covariance;
    pca::Model found = solver == "gram" ? solve_by_gram(data, options_.settings)
                       : solver == "randomized"
                           ? solve_randomized(data, options_.settings)
                           : solve_by_covariance(data, options_.settings,
                                                 options_.covariance ? &covariance : nullptr);
    const auto model = store(result, std::move(found), runner.device().context());
    if (options_.covariance) result.replicated().put("covariance", {d_, d_}, covariance);
    if (!scores_by_tiles) return fill_sparse_scores(runner, result, *model);
    if (!options_.scores) return;
    fill_mapped(runner, model->to_scores(options_.whiten), data.source,
                data.stays ? n_ : data.block,
                {result.path("scores"), options_.type, {n_, model->count()}});
  }

  void fill_sparse_scores(Runner& runner, const ResultGroup& result,
                          const pca::Model& model) const {
    if (!options_.scores) return;
    fill_mapped_sparse(runner, model.to_scores(options_.whiten), *x_,
                       {result.path("scores"), options_.type, {n_, model.count()}});
  }

  /// The result shares the model, whose components may be large.
  std::shared_ptr<const pca::Model> store(const ResultGroup& result, pca::Model found,
                                          const Context& context) const {
    auto shared = std::make_shared<const pca::Model>(std::move(found));
    const pca::Model& model = *shared;
    const double total = model.columns.total_variance();
    std::vector<double> ratios;
    std::vector<double> singular_values;
    for (const double variance : model.variances) {
      ratios.push_back(total > 0 ? variance / total : 0);
      singular_values.push_back(std::sqrt(variance * static_cast<double>(n_ - 1)));
    }
    if (!model.components.empty()) {
      result.replicated().put_rows("components", DType::f64, {model.count(), d_},
                                   [shared, d = d_](Interval rows, void* out) {
                                     std::copy_n(&shared->components[rows.begin * d],
                                                 rows.size() * d, static_cast<double*>(out));
                                   });
    }
    result.put("explained_variance", model.variances);
    result.put("explained_variance_ratio", ratios);
    result.put("singular_values", singular_values);
    result.child("components").set("whiten", int64_t{options_.whiten});
    result.set("n_components", model.count());
    result.set("variance_explained", std::accumulate(ratios.begin(), ratios.end(), 0.0));
    if (model.iterations > 0) result.set("iterations", model.iterations);
    options_.put_labels(result);
    describe_input(result, *x_, model.columns, context);
    return shared;
  }

  PcaOptions options_;
  std::shared_ptr<const Array> x_;
  int64_t n_;
  int64_t d_;
};

}  // namespace

int64_t pca_solver_bytes(const std::string& solver, const Array& x, pca::Wanted wanted) {
  if (solver == "covariance") return pca::bytes_for_covariance(x.columns());
  if (solver == "randomized") {
    const int64_t varying = is_thin(x) ? std::max(entries_of(x), wanted.count) : INT64_MAX;
    return pca::bytes_for_randomized(std::min(x.columns(), varying), wanted);
  }
  if (wanted.fraction > 0) wanted = {ceil_div(x.rows(), 4)};
  return pca::bytes_for_gram(x.rows(), x.columns(), wanted);
}

std::unique_ptr<Method> make_pca(PcaOptions options, std::shared_ptr<const Array> x) {
  return std::make_unique<LinearPca>(std::move(options), std::move(x));
}

}  // namespace sunder
