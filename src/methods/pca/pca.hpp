#pragma once

#include "methods/kernel_choice.hpp"
#include "methods/lssvm/classes.hpp"
#include "methods/method.hpp"
#include "methods/pca/solvers.hpp"

namespace sunder {

struct PcaOptions {
  pca::Settings settings;
  DType type = DType::f64;  ///< of the scores
  bool whiten = false;
  bool scores = true;
  /// These two are for plain PCA. A solver is "auto", or one for which pca_solver_bytes is finite.
  std::string solver = "auto";
  bool covariance = false;  ///< stores that matrix, which only the solver "covariance" forms
  /// For kernel PCA: leaves out the components without variance, as scikit-learn does for "all".
  bool drops_empty = false;
  std::vector<double> feature_scales;   ///< for kernel PCA; may be empty
  std::shared_ptr<const Array> labels;  ///< optional classes, which are only stored

  void put_labels(const ResultGroup& result) const {
    if (labels) Classes::of(*labels).put(result.replicated(), "labels", labels);
  }
};

/// What "covariance", "gram" or "randomized" needs; INT64_MAX if it cannot take this shape.
int64_t pca_solver_bytes(const std::string& solver, const Array& x, pca::Wanted wanted);

/// `x` has two rows or more.
std::unique_ptr<Method> make_pca(PcaOptions options, std::shared_ptr<const Array> x);
std::unique_ptr<Method> make_kernel_pca(PcaOptions options, const KernelChoice& kernel,
                                        std::shared_ptr<const Array> x);

}  // namespace sunder
