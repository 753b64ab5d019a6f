// Lloyd's algorithm: give each row to its nearest centre, move each centre to the mean of its rows,
// and repeat until no label changes or the centres hardly move. A cluster that is left empty takes
// the row that lies farthest from its own centre. Only the centres are saved, so rows may be
// streamed, and any number of ranks can carry on.

#include "methods/kmeans/kmeans.hpp"

#include <algorithm>
#include <numeric>

#include "methods/column_statistics.hpp"
#include "methods/exact_type.hpp"
#include "methods/kmeans/seeding.hpp"
#include "methods/row_labels.hpp"
#include "methods/sparse/rows.hpp"

namespace sunder {
namespace {

using kmeans::Centres;
using kmeans::Clusters;

double sum_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end());
}

/// One start. Checkpoints store it.
struct Descent {
  enum class Stage : int64_t { moving, settled, measured };

  Stage stage = Stage::moving;
  int64_t iterations = 0;
  double variance = 0;  ///< the mean of the columns'
  double inertia = 0;
  Centres centres;
  std::vector<double> membership;
  std::vector<int64_t> sizes;

  Bytes encode() const {
    return ByteWriter()
        .put(stage)
        .put(iterations)
        .put(variance)
        .put(inertia)
        .put_vector(centres)
        .put_vector(membership)
        .put_vector(sizes)
        .take();
  }
  static Descent decode(const Bytes& bytes) {
    if (bytes.empty()) return {};
    ByteReader in(bytes);
    return {in.get<Stage>(),         in.get<int64_t>(),       in.get<double>(),
            in.get<double>(),        in.get_vector<double>(), in.get_vector<double>(),
            in.get_vector<int64_t>()};
  }
};

class KMeans final : public Method {
 public:
  KMeans(KMeansOptions options, std::shared_ptr<const Array> x)
      : options_(std::move(options)), x_(std::move(x)), d_(x_->columns()) {}

  Needs needs() const override {
    Needs needs = kmeans::needs_of_assignment(*x_, options_.k);
    if (!options_.init)
      needs.held += kmeans::seeding_rows(x_->rows(), options_.k) *
                    ((is_thin(*x_) ? 24 * entries_per_row(*x_) : 16 * d_) + 256);
    return needs;
  }

  void run(Runner& runner, const ResultGroup& result) override {
    const Reservation held(runner.device().context().budget, needs().held);
    const auto assignment = kmeans::make_assignment(runner, *x_, options_.weights.get(), options_.k,
                                                    exact_type({x_.get()}));
    Descent best;
    for (int64_t start = 0; start < (options_.init ? 1 : options_.starts); ++start) {
      Descent own;
      runner.iterate(
          {result.path(fmt::format("centers/{}", start)),
           [&](const Bytes& saved) { own = Descent::decode(saved); },
           [&] { return step(runner, *assignment, own, start); }, [&] { return own.encode(); },
           [&] {
             return fmt::format("iteration {}, inertia {:.6g}", own.iterations, own.inertia);
           }});
      if (start == 0 || own.inertia < best.inertia) best = std::move(own);
    }
    assignment->fill_labels(best.centres, result.path("labels"));
    result.put("centers", {options_.k, d_}, best.centres);
    result.child("centers").set("layout", to_text(x_->info().layout));
    result.put("sizes", best.sizes);
    result.set("inertia", best.inertia);
    result.set("iterations", best.iterations);
    if (!x_->info().column_names.empty()) result.put("feature_names", x_->info().column_names);
    put_row_labels(result, *x_);
    if (const int64_t empty = std::ranges::count(best.sizes, 0); empty > 0) {
      runner.device().context().warn(fmt::format(
          "{} of the {} clusters are empty, as x has too few distinct rows", empty, options_.k));
    }
  }

  Verification verify(const StoredGroup& result) const override {
    return kmeans::verify_labels(result, *x_, result.read<double>("centers"));
  }

 private:
  Iteration::Outcome step(Runner& runner, kmeans::Assignment& assignment, Descent& own,
                          int64_t start) const {
    if (own.centres.empty()) {
      own.centres = options_.init ? options_.init->read_all<double>()
                                  : kmeans::seed_centres(
                                        runner, assignment, *x_, options_.weights.get(), options_.k,
                                        options_.seed + (static_cast<uint64_t>(start) << 32));
      assignment.round(own.centres);
      return Iteration::Outcome::go_on;
    }
    Clusters clusters = assignment.sum_up(own.centres);
    own.inertia = sum_of(clusters.inertias);
    own.sizes = clusters.sizes;
    if (own.stage == Descent::Stage::moving && own.iterations++ == 0)
      own.variance = variance_of_columns(own.centres, clusters);
    const bool has_empty = std::ranges::count(clusters.weights, 0.0) > 0;
    if (own.stage == Descent::Stage::settled ||
        (clusters.membership == own.membership && !has_empty)) {
      own.stage = Descent::Stage::measured;
      return Iteration::Outcome::done;
    }
    own.membership = clusters.membership;
    Centres moved = own.centres;
    if (has_empty) refill(assignment, clusters, moved);
    for (int64_t cluster = 0; cluster < options_.k; ++cluster) {
      const double weight = clusters.weights[cluster];
      if (!(weight > 0)) continue;
#pragma omp simd
      for (int64_t at = cluster * d_; at < (cluster + 1) * d_; ++at)
        moved[at] += clusters.offsets[at] / weight;
    }
    assignment.round(moved);
    double shift = 0;
    for (size_t at = 0; at < moved.size(); ++at)
      shift += (moved[at] - own.centres[at]) * (moved[at] - own.centres[at]);
    own.centres = std::move(moved);
    if (shift <= options_.tolerance * own.variance || own.iterations >= options_.max_iterations)
      own.stage = Descent::Stage::settled;
    return Iteration::Outcome::go_on;
  }

  void refill(kmeans::Assignment& assignment, Clusters& clusters, Centres& centres) const {
    std::vector<int64_t> empty;
    for (int64_t cluster = 0; cluster < options_.k; ++cluster) {
      if (clusters.weights[cluster] == 0) empty.push_back(cluster);
    }
    auto next = empty.begin();
    for (const kmeans::RankedRow& far : assignment.top_rows(
             centres, std::ssize(empty),
             [](const kmeans::RankedRow& one) { return one.weight > 0 ? one.distance : 0; })) {
      const std::vector<double> point = x_->read_rows<double>({far.row, far.row + 1});
      for (int64_t f = 0; f < d_; ++f)
        clusters.offsets[far.label * d_ + f] -=
            far.weight * (point[f] - centres[far.label * d_ + f]);
      clusters.weights[far.label] =
          --clusters.sizes[far.label] > 0 ? clusters.weights[far.label] - far.weight : 0;
      std::ranges::copy(point, centres.begin() + *next++ * d_);
    }
  }

  /// Without weights the first pass gives it, as the spread within clusters and between them.
  double variance_of_columns(const Centres& centres, const Clusters& clusters) const {
    const auto n = static_cast<double>(x_->rows());
    double squares = 0;
    if (options_.weights) {
      for (const double deviation : column_spreads(*x_, {0, x_->rows()}).deviation)
        squares += deviation * deviation * (n - 1);
      return squares / n / static_cast<double>(d_);
    }
    for (int64_t f = 0; f < d_; ++f) {
      double mean = 0;
      for (int64_t c = 0; c < options_.k; ++c)
        mean += (clusters.weights[c] * (centres[c * d_ + f] - centres[f]) +
                 clusters.offsets[c * d_ + f]) /
                n;
      for (int64_t c = 0; c < options_.k; ++c) {
        const double away = centres[c * d_ + f] - centres[f] - mean;
        squares += away * (clusters.weights[c] * away + 2 * clusters.offsets[c * d_ + f]);
      }
    }
    return std::max(squares + sum_of(clusters.inertias), 0.0) / n / static_cast<double>(d_);
  }

  KMeansOptions options_;
  std::shared_ptr<const Array> x_;
  int64_t d_;
};

class ClusterLabels final : public Method {
 public:
  ClusterLabels(Centres centres, std::shared_ptr<const Array> x)
      : centres_(std::move(centres)), x_(std::move(x)) {}

  Needs needs() const override { return kmeans::needs_of_assignment(*x_, k()); }

  void run(Runner& runner, const ResultGroup& result) override {
    const bool are_floats = std::ranges::all_of(
        centres_, [](double value) { return static_cast<float>(value) == value; });
    kmeans::make_assignment(runner, *x_, nullptr, k(),
                            are_floats ? exact_type({x_.get()}) : DType::f64)
        ->fill_labels(centres_, result.path("labels"));
    put_row_labels(result, *x_);
  }

  Verification verify(const StoredGroup& result) const override {
    return kmeans::verify_labels(result, *x_, centres_);
  }

 private:
  int64_t k() const { return std::ssize(centres_) / x_->columns(); }

  Centres centres_;
  std::shared_ptr<const Array> x_;
};

}  // namespace

std::unique_ptr<Method> make_kmeans(KMeansOptions options, std::shared_ptr<const Array> x) {
  return std::make_unique<KMeans>(std::move(options), std::move(x));
}

std::unique_ptr<Method> make_cluster_labels(std::vector<double> centres,
                                            std::shared_ptr<const Array> x) {
  return std::make_unique<ClusterLabels>(std::move(centres), std::move(x));
}

}  // namespace sunder
