#pragma once

#include "engine/divided_state.hpp"
#include "methods/lssvm/system.hpp"

namespace sunder {

/// Solves A alpha + bias = target with sum(alpha) = 0, for several targets that share each product.
/// It is the flexible form of the method, so the preconditioner may change at any step, as it does
/// when a run resumes on other hardware. Each rank holds a shard of the vectors, and every rank
/// makes the same calls.
class ConjugateGradients {
 public:
  static constexpr int64_t vectors_per_target = 5;
  /// Of those, how many save() writes.
  static constexpr int64_t saved_per_target = 4;

  /// `targets` has a row for each. Call measure() before a step.
  ConjugateGradients(KernelSystem& system, const std::shared_ptr<const Array>& targets);

  /// Returns the largest relative residual that the recurrence gives.
  double step(Preconditioner& preconditioner);
  /// Computes the residuals afresh, with one more product, and returns the largest relative one.
  double measure();
  /// The next step will not build on the last.
  void forget_directions();

  /// These three hold as of measure(), and are whole.
  std::vector<double> alpha() const { return system_.gather(alpha_.data(), count_); }
  const std::vector<double>& bias() const { return bias_; }
  std::vector<double> residuals() const { return system_.gather(residuals_.data(), count_); }

  /// Each rank writes and reads its own columns, and any number of ranks can go on.
  void save(StateWriter& writer) const;
  void restore(StateReader& reader);
  void save_alpha(StateWriter& writer) const { put(writer, alpha_); }
  /// Starts afresh from an earlier alpha(), in place of restore().
  void start_from(const std::vector<double>& alpha);

 private:
  MatrixView<double> rows_of(const Buffer<double>& buffer) const;
  void upload_targets();
  void put(StateWriter& writer, const Buffer<double>& buffer) const;
  /// The largest of the residuals' relative lengths; NaN wins.
  double worst_of(const std::vector<double>& squared_lengths) const;

  KernelSystem& system_;
  std::shared_ptr<const Array> targets_;  ///< this rank's columns
  int64_t count_;
  bool moved_ = false;  ///< whether alpha may be other than zero
  Buffer<double> alpha_;
  Buffer<double> residuals_;
  Buffer<double> directions_;
  Buffer<double> images_;  ///< of the directions, under A
  Buffer<double> scratch_;
  std::vector<double> target_lengths_;
  std::vector<double> curvatures_;  ///< pᵀ A p of the last direction; 0 if there is none
  std::vector<double> bias_;
};

}  // namespace sunder
