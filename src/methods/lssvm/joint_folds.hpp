#pragma once

#include "methods/lssvm/training.hpp"

namespace sunder {

/// Fits and scores all folds of a candidate in one solve.
class JointFolds {
 public:
  /// The arguments must outlive this.
  JointFolds(Runner& runner, const Trainer& trainer, const Examples& rows,
             std::span<const int64_t> fold_of, int64_t folds);

  /// Whether the folds have K in common, and sharing it fits and saves time. The same on all ranks.
  bool is_worthwhile() const { return room_.has_value(); }

  /// The mean of the folds' scores, or NaN if they are to be fitted one by one. The last two
  /// arguments are those of an LssvmProblem.
  double score(const std::string& name, Hyperparameters with, SharedSystem& shared,
               std::vector<double> later_cs) const;

 private:
  std::vector<double> origins() const;
  double mean_score(const LssvmSolution& solution) const;

  Runner& runner_;
  const Trainer& trainer_;
  const Examples& rows_;
  std::span<const int64_t> fold_of_;
  int64_t folds_;
  std::optional<Reservation> room_;
};

}  // namespace sunder
