#include "methods/pca/stored.hpp"

#include "kernels/kernel_matrix/kernel_matrix.hpp"
#include "methods/model_kernel.hpp"
#include "methods/row_labels.hpp"
#include "methods/scaling.hpp"
#include "methods/verification.hpp"

namespace sunder {

void describe_input(const ResultGroup& result, const Array& x, const pca::Columns& columns,
                    const Context& context) {
  result.replicated().put("mean", columns.mean);
  result.replicated().put("scale", columns.scale);
  result.child("mean").set("column_layout", to_text(x.info().layout));
  if (!x.info().column_names.empty()) result.put("feature_names", x.info().column_names);
  put_row_labels(result, x);

  std::vector<int64_t> constant;
  for (int64_t j = 0; j < std::ssize(columns.variance); ++j) {
    if (columns.variance[j] == 0) constant.push_back(j);
  }
  warn_of_columns(context, x.info(), constant, "constant");
}

pca::Model load_pca(const StoredGroup& result) {
  return {{.mean = result.read<double>("mean"), .scale = result.read<double>("scale")},
          result.read<double>("explained_variance"),
          result.read<double>("components")};
}

double error_of_mapped(const StoredGroup& result, const std::string& dataset, const Array& x,
                       const AffineMap& map) {
  double error = 0;
  for (const int64_t i : sample_indices(x.rows(), 64)) {
    const std::vector<double> row = x.read_rows<double>({i, i + 1});
    const std::vector<double> expected = map(row);
    const std::vector<double> stored = result.read<double>(dataset, {i, i + 1});
    for (int64_t c = 0; c < map.outputs(); ++c) {
      double size = std::abs(expected[c]) + 1e-300;
      for (int64_t j = 0; j < map.inputs(); ++j) {
        size += std::abs((row[j] - map.before[j]) * map.weights[c * map.inputs() + j]);
      }
      error = worse(error, std::abs(stored[c] - expected[c]) / size);
    }
  }
  return error;
}

std::vector<double> KernelComponents::reference_scores(const double* row) const {
  const int64_t n = std::ssize(points) / features;
  std::vector<double> scores(offsets.size());
  for (int64_t j = 0; j < n; ++j) {
    const double value = reference::kernel_value(kernel, row, &points[j * features], features);
    for (size_t c = 0; c < scores.size(); ++c) scores[c] += value * coefficients[c * n + j];
  }
  for (size_t c = 0; c < scores.size(); ++c) scores[c] -= offsets[c];
  return scores;
}

void describe_kernel_pca(const ResultGroup& result, const KernelFunction& kernel,
                         bool standardized) {
  const ResultGroup points = result.child("points");
  put_kernel(points, "kernel", kernel);
  points.set("standardized", int64_t{standardized});
}

KernelComponents load_kernel_pca(const StoredGroup& result) {
  const StoredGroup points = result.child("points");
  const std::optional<KernelFunction> kernel = load_kernel(points, "kernel");
  if (!kernel) throw UserError("its kernel is unknown");
  const int64_t d = result.info("points").columns();
  KernelComponents model{*kernel,
                         d,
                         result.read<double>("points"),
                         result.read<double>("coefficients"),
                         result.read<double>("offsets"),
                         {.mean = std::vector<double>(d), .scale = std::vector<double>(d, 1)}};
  if (points.attribute<int64_t>("standardized") != 0) {
    model.columns = {.mean = result.read<double>("mean"), .scale = result.read<double>("scale")};
  }
  if (std::ssize(model.columns.mean) != d || std::ssize(model.columns.scale) != d ||
      model.coefficients.size() * d != model.points.size() * model.offsets.size()) {
    throw UserError("the model's datasets do not fit together");
  }
  const auto scales = result.has("kernel_scales") ? result.read<double>("kernel_scales")
                                                  : std::vector<double>(d, 1);
  for (int64_t j = 0; j < d; ++j) model.columns.scale[j] *= scales.at(j);
  return model;
}

}  // namespace sunder
