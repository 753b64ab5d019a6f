#pragma once

#include "methods/lssvm/training.hpp"

namespace sunder {

/// Each row's fold. Rows are dealt out in turn, class by class, so each fold has its share of each.
std::vector<int64_t> deal_folds(const Classes& classes, const Array& labels, int64_t folds);

/// For each candidate, the mean score on each fold of a model fitted to the others. One that cannot
/// be fitted gets NaN and a warning; if none can, the first one's failure is thrown. The solves are
/// named `prefix`CANDIDATE/FOLD, or /all. Candidates with the same place modulo `kernels` have the
/// same kernel.
std::vector<double> cross_validate(Runner& runner, const std::string& prefix,
                                   const Trainer& trainer, const Examples& rows,
                                   const std::vector<Hyperparameters>& candidates, int64_t kernels,
                                   int64_t folds);

/// The place of the first of the best scores that are not NaN.
int64_t best_candidate(const Classes& classes, const std::vector<double>& scores);

}  // namespace sunder
