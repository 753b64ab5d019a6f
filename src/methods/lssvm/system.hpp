#pragma once

#include <optional>
#include <span>

#include "data/array.hpp"
#include "kernels/dense/dense.hpp"
#include "methods/kernel_map.hpp"
#include "methods/lssvm/gram_matrix.hpp"

namespace sunder {

/// Divides the points for cross-validation.
struct Folds {
  int64_t count = 0;  ///< 0 for none
  std::span<const int64_t> of_point;
};

/// A = S K S + ridge I for a set of points, with the vector operations that its solvers share. S
/// has the roots s of the rows' weights on its diagonal, and is I without weights. The bias of an
/// LS-SVM is eliminated by working among the vectors that are orthogonal to s.
///
/// Vectors are the rows of a matrix, of which each rank holds the columns `own`, unless they are
/// called whole. What needs other columns is collective.
///
/// With folds, the vectors come in as many equal groups. Each is zero at its fold's points, and its
/// system is that of the other points.
class KernelSystem {
 public:
  /// Copies the points to the device. A product takes at most `vectors` at once. `weights` may be
  /// null.
  KernelSystem(Runner& of_run, const KernelFunction& function,
               const std::shared_ptr<const Array>& of_points, const Array* weights, int64_t vectors,
               Folds of_folds = {});

  int64_t size() const { return size_; }
  int64_t groups() const { return std::max<int64_t>(folds.count, 1); }
  /// The points of one group's system.
  int64_t size_of_group() const { return size_ - (folds.count > 0 ? size_ / folds.count : 0); }
  /// Collective: whether K has an entry that is not a number. It takes one product.
  bool has_nan();
  /// Whether K is positive semidefinite for any points.
  bool is_definite() const { return sunder::is_definite(kernel); }
  bool is_weighted() const { return is_weighted_; }
  /// Null without weights.
  const double* roots_if_weighted() const { return is_weighted_ ? roots.data() : nullptr; }

  /// Lets rough products use float32 from now on, if that is accurate enough to help, and fits.
  void allow_rough_products();
  void forbid_rough_products();
  bool has_rough_products() const { return rough_.has_value(); }
  /// These two are KernelOperator's, for rough products if there are any.
  void keep_blocks(int64_t bytes);
  double seconds_per_product() const {
    return rough_ ? rough_->seconds_per_product() : matrix->seconds_per_product();
  }

  enum class Accuracy { rough, full };
  /// Queues out = vectors A.
  void apply(MatrixView<const double> vectors, double* out, Accuracy accuracy);
  /// Queues out = vectors K.
  void apply_kernel(MatrixView<const double> vectors, double* out, Accuracy accuracy);
  void add(double scale, const double* from, double* to) {
    dense->add(scale, from, to, own.size(), 1);
  }
  /// Queues work that zeroes each group of vectors at its fold's points.
  void leave_out_folds(MatrixView<double> vectors);
  /// With folds: the whole of vectors S K from the last full product, at the folds' points too.
  std::vector<double> last_full_product() { return gather(full_product_.data(), vectors_); }
  /// Of each vector of `a` with that of `b`.
  std::vector<double> dots(MatrixView<double> a, MatrixView<double> b);
  /// Of each vector with s.
  std::vector<double> sums(MatrixView<double> vectors);
  /// Subtracts the multiples of s that make the vectors orthogonal to it, and returns those.
  std::vector<double> centre(MatrixView<double> vectors);

  /// Whole vectors on the host, from this rank's packed columns of `count`; and back.
  std::vector<double> gather(const double* vectors, int64_t count);
  void scatter(const std::vector<double>& whole, double* vectors);
  /// Queues this rank's columns of what `operation` makes of the whole vectors.
  void on_whole(MatrixView<const double> vectors, double* out,
                const std::function<void(MatrixView<const double> whole, double* out)>& operation);
  /// The device memory that this has yet to take.
  int64_t bytes_for_whole() const;

  /// Whether `here` holds on every rank. Ranks on unlike devices round differently, and must still
  /// take the same branch.
  bool on_all_ranks(bool here) { return runner.least(here ? 1 : 0) == 1; }
  /// Every rank gets in `out` what rank 0's `compute` adds to zeros.
  void on_first_rank(int64_t length, double* out, const std::function<void(double*)>& compute);

  Runner& runner;
  Device& device;
  const KernelFunction kernel;
  const Folds folds;
  double ridge = 1;
  const std::unique_ptr<Dense> dense;
  const Interval own;  ///< may be empty
  const Buffer<double> roots;
  const int64_t width;  ///< the resident_width() of the points
  const std::unique_ptr<GramMatrix> matrix;

 private:
  int64_t size_;
  int64_t vectors_;
  bool is_weighted_;
  std::vector<double> total_weights_;  ///< of each group
  Buffer<double> masks_;               ///< for each fold, 0 at its points and 1 elsewhere
  Buffer<double> full_product_;
  Buffer<double> weighted_;
  Buffer<double> whole_;  ///< the operands and the results of on_whole()
  Buffer<float> rough_points_;
  std::optional<KernelOperator<float>> rough_;
  int64_t room_for_blocks_ = 0;
};

/// Roughly solves A z = r - (a multiple of s) for a z that is orthogonal to s. Every rank makes the
/// same calls.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;
  enum class State { unfinished, ready, failed };
  /// Works towards a solve at the system's present ridge, for a short while.
  virtual State prepare() = 0;
  /// Queues a solve for each row of `residuals`, into the packed rows of `out`.
  virtual void apply(MatrixView<const double> residuals, double* out) = 0;
  /// An estimate of the condition number that it leaves at this ridge.
  virtual double condition(double /*ridge*/) const { return 1; }
  /// As the result's `solver` attribute has it.
  virtual std::string name() const = 0;
};

/// From a randomly pivoted Cholesky factor of K with at most `most_rank` rows, each shared out
/// among the ranks. It fails if K's values are too large, and serves larger ridges too.
std::unique_ptr<Preconditioner> low_rank_preconditioner(KernelSystem& system, int64_t most_rank);
/// The largest rank for which that fits in `bytes` of this rank's device memory, and on its host.
int64_t rank_that_fits(const KernelSystem& system, int64_t bytes);

/// From the factors of all of A, on rank 0. It is exact, so that iterations only refine. It fails
/// if A is singular. `in_steps` is a little slower, but can be stopped.
std::unique_ptr<Preconditioner> direct_preconditioner(KernelSystem& system, bool in_steps);

}  // namespace sunder
