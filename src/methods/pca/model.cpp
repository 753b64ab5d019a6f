#include "methods/pca/model.hpp"

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "device/openblas.hpp"
#include "methods/scaling.hpp"

namespace sunder::pca {
namespace {

/// Whether the largest entry is negative. Among those that tie but for rounding, the first counts.
bool leads_with_negative(std::span<const double> row) {
  openblas::use_threads(1);
  const double largest = std::abs(row[cblas_idamax(std::ssize(row), row.data(), 1)]);
  const auto lead = std::ranges::find_if(
      row, [&](double entry) { return std::abs(entry) >= largest * (1 - 1e-9); });
  return lead != row.end() && *lead < 0;
}

}  // namespace

int64_t Wanted::choose(const std::vector<double>& variances, double total) const {
  const int64_t most = std::min(count, std::ssize(variances));
  double explained = 0;
  for (int64_t i = 0; i < most && fraction > 0; ++i) {
    if ((explained += variances[i]) > fraction * total || total == 0) return i + 1;
  }
  return most;
}

Columns Columns::from_sums(const std::vector<double>& shift, const double* sums,
                           const double* squares, int64_t square_step, const Array& x,
                           bool standardize) {
  Columns columns;
  for (auto* part : {&columns.mean, &columns.variance, &columns.scale}) part->reserve(shift.size());
  const auto n = static_cast<double>(x.rows());
  for (int64_t j = 0; j < std::ssize(shift); ++j) {
    const double spread = squares[j * square_step] - sums[j] * (sums[j] / n);
    if (!std::isfinite(spread)) {
      throw UserError("the values of column {} are too large to square in float64; scale them down",
                      j);
    }
    const double variance = std::max(spread, 0.0) / (n - 1);
    const double mean = shift[j] + sums[j] / n;
    const double deviation = std::sqrt(variance);
    const bool is_constant = standardize && is_constant_column(x.info(), j, mean, deviation);
    columns.mean.push_back(mean);
    columns.variance.push_back(is_constant ? 0 : variance);
    columns.scale.push_back(is_constant   ? scale_of_constant(mean, deviation)
                            : standardize ? deviation
                                          : 1);
  }
  return columns;
}

double Columns::total_variance() const {
  double total = 0;
  for (size_t j = 0; j < mean.size(); ++j) total += variance[j] / scale[j] / scale[j];
  return total;
}

void standardize(std::vector<double>& rows, const Columns& columns) {
  const size_t width = columns.mean.size();
  for (size_t at = 0; at < rows.size(); ++at) {
    rows[at] = (rows[at] - columns.mean[at % width]) / columns.scale[at % width];
  }
}

double variance_of_entries(const Columns& columns, int64_t rows, bool standardized) {
  const auto width = static_cast<double>(columns.mean.size());
  double squares = columns.total_variance() * (1 - 1 / static_cast<double>(rows));
  if (standardized) return squares / width;
  const double centre = std::accumulate(columns.mean.begin(), columns.mean.end(), 0.0) / width;
  for (const double mean : columns.mean) squares += (mean - centre) * (mean - centre);
  return squares / width;
}

void Model::keep(const EigenPairs& pairs, double divisor, double noise, Wanted wanted) {
  variances.clear();
  for (auto value = pairs.values.rbegin(); value != pairs.values.rend(); ++value) {
    variances.push_back(*value > std::max(0.0, noise * pairs.values.back()) ? *value / divisor : 0);
  }
  variances.resize(wanted.choose(variances, columns.total_variance()));
  const int64_t width = std::ssize(columns.mean);
  components.clear();
  for (int64_t i = 1; i <= count(); ++i) {
    const auto row = pairs.vectors.end() - i * width;
    components.insert(components.end(), row, row + width);
  }
  fix_signs(components, width);
}

AffineMap Model::to_scores(bool whiten) const {
  AffineMap map{columns.mean, components};
  for (int64_t i = 0; i < count(); ++i) {
    const double factor = !whiten ? 1 : variances[i] > 0 ? 1 / std::sqrt(variances[i]) : 0;
    for (int64_t j = 0; j < map.inputs(); ++j) {
      map.weights[i * map.inputs() + j] *= factor / columns.scale[j];
    }
  }
  return map;
}

AffineMap Model::from_scores(bool whiten) const {
  AffineMap map{std::vector<double>(count()), components, columns.mean};
  for (int64_t i = 0; i < count(); ++i) {
    const double factor = whiten ? std::sqrt(variances[i]) : 1;
    for (int64_t j = 0; j < map.outputs(); ++j) {
      map.weights[j * count() + i] = components[i * map.outputs() + j] * factor * columns.scale[j];
    }
  }
  return map;
}

void fix_signs(std::vector<double>& rows, int64_t columns) {
  for (int64_t first = 0; first < std::ssize(rows); first += columns) {
    const std::span row(&rows[first], columns);
    if (!leads_with_negative(row)) continue;
#pragma omp simd
    for (int64_t j = 0; j < columns; ++j) {
      row[j] = 0 - row[j];  // not -x, which would print zeros as -0
    }
  }
}

bool Columns::is_rounding(const double* component, double its_variance) const {
  double rounding = 0;
  for (size_t j = 0; j < mean.size(); ++j) {
    if (variance[j] != 0) rounding += std::abs(component[j] * mean[j]) / scale[j];
  }
  return std::sqrt(its_variance) <= 3e-16 * rounding;
}

namespace {

void clear_rounding(Model& model) {
  const size_t width = model.columns.mean.size();
  for (int64_t i = model.count() - 1;
       i >= 0 && model.columns.is_rounding(&model.components[i * width], model.variances[i]); --i)
    model.variances[i] = 0;
}

}  // namespace

void settle(Runner& runner, const std::string& name, Model& model,
            const std::function<void()>& finish) {
  const auto parts = {&model.columns.mean, &model.columns.variance, &model.columns.scale,
                      &model.variances, &model.components};
  const auto complete = [&] { finish(), clear_rounding(model); };
  // Nobody would read it, and copies of a wide model take as long as finding it.
  if (runner.rank_count() == 1 && runner.device().context().scratch_folder.empty())
    return complete();
  bool is_own = false;
  const Bytes saved = runner.once(name, [&] {
    complete();
    is_own = true;
    ByteWriter out;
    out.put(model.iterations);
    for (const std::vector<double>* part : parts) out.put_vector(*part);
    return out.take();
  });
  if (is_own) return;
  ByteReader in(saved);
  model.iterations = in.get<int64_t>();
  for (std::vector<double>* part : parts) *part = in.get_vector<double>();
}

}  // namespace sunder::pca
