#include "methods/top_eigenpairs.hpp"

#include <algorithm>
#include <cmath>

#include "device/buffer.hpp"
#include "engine/divided_state.hpp"
#include "kernels/dense/cholesky.hpp"
#include "kernels/dense/elementwise.hpp"
#include "kernels/eigen/eigen.hpp"
#include "methods/shards.hpp"

namespace sunder {
namespace {

/// The basis V is orthonormal, and A V is kept beside it. Each step multiplies the pending rows of
/// V, takes the best vectors X in its span, and makes their residuals the next pending rows.
class Lanczos {
 public:
  Lanczos(Runner& runner, Dense& dense, const EigenProblem& problem)
      : runner_(runner),
        device_(runner.device()),
        dense_(dense),
        problem_(problem),
        n_(problem.size),
        block_(problem.block_size()),
        capacity_(std::min(
            {problem.dimensions_left(), block_ * blocks_that_fit(), largest_eigenproblem})),
        known_(device_, problem.known),
        basis_(device_, capacity_ * n_),
        images_(device_, capacity_ * n_),
        best_(device_, block_ * n_),
        work_(device_, 2 * block_ * n_),
        small_(device_, capacity_ * std::max(capacity_, known_.size() / n_)),
        projected_(capacity_ * capacity_) {}

  void start(const Bytes& saved) {
    if (saved.empty() && block_ < problem_.dimensions_left()) {
      elementwise(device_, Scatter{work_.data(), block_ * n_});
      return extend(block_);
    }
    std::vector<double> vectors;
    if (saved.empty()) {
      vectors.resize(n_ * n_);
      for (int64_t i = 0; i < n_; ++i) vectors[i * n_ + i] = 1;
    } else {
      ByteReader in(saved);
      found_.iterations = in.get<int64_t>();
      found_.residual = in.get<double>();
      found_.values = in.get_vector<double>();
      vectors = in.get_vector<double>();
      upload(device_, best_.data(), vectors.data(), block_ * n_);
    }
    for (Interval rest{0, std::ssize(vectors) / n_}; !rest.empty();) {
      const Interval rows = rest.take(block_);
      upload(device_, work_.data(), &vectors[rows.begin * n_], rows.size() * n_);
      extend(rows.size());
    }
  }

  Iteration::Outcome step() {
    multiply_pending();
    find_best();
    ++found_.iterations;
    if (found_.residual <= problem_.tolerance) return Iteration::Outcome::done;
    if (used_ + block_ > capacity_ && capacity_ < problem_.dimensions_left()) restart();
    extend(block_);
    if (pending_ == 0) return Iteration::Outcome::done;  // the span is invariant, to rounding
    return found_.iterations < problem_.max_iterations ? Iteration::Outcome::go_on
                                                       : Iteration::Outcome::gave_up;
  }

  /// The best vectors and the next directions: enough to go on without losing a step.
  void save(StateWriter& writer) {
    const Interval own = own_shard(runner_, n_);
    std::vector<double> vectors((block_ + pending_) * own.size());
    for (int64_t i = 0; i < block_ + pending_; ++i) {
      const double* row =
          i < block_ ? best_.data() + i * n_ : basis_.data() + (used_ + i - block_) * n_;
      device_.copy(vectors.data() + i * own.size(), row + own.begin, 8 * own.size());
    }
    device_.synchronize("copying a solver's vectors");
    writer.put_fields(
        ByteWriter().put(found_.iterations).put(found_.residual).put_vector(found_.values).take());
    writer.put_columns(vectors.data(), block_ + pending_, n_, own);
  }

  const TopEigenpairs& progress() const { return found_; }
  TopEigenpairs result() {
    found_.values.resize(problem_.wanted);
    found_.vectors = download(device_, best_.data(), problem_.wanted * n_);
    return std::move(found_);
  }

 private:
  int64_t blocks_that_fit() {
    const int64_t room = device_.available(Memory::device) / 2 / (block_ * n_ * 8);
    return runner_.least(std::clamp<int64_t>((room - 3) / 2, 3, 6));
  }
  MatrixView<double> rows(const Buffer<double>& of, int64_t first, int64_t count) const {
    return {of.data() + first * n_, count, n_};
  }
  /// a bᵀ, as rank 0 has it: what follows from it must be the same on every rank.
  std::vector<double> inner_products(MatrixView<double> a, MatrixView<double> b) {
    dense_.multiply(1, a, transposed(b), 0, {small_.data(), a.rows, b.rows});
    return agreed(download(device_, small_.data(), a.rows * b.rows));
  }
  std::vector<double> agreed(const std::vector<double>& values) {
    return ByteReader(runner_.share(ByteWriter().put_vector(values).take())).get_vector<double>();
  }
  /// out = weights * vectors + keep * out
  void combine(const std::vector<double>& weights, MatrixView<double> vectors, double keep,
               MatrixView<double> out) {
    upload(device_, small_.data(), weights.data(), out.rows * vectors.rows);
    dense_.multiply(1, MatrixView<double>{small_.data(), out.rows, vectors.rows}, vectors, keep,
                    out);
  }

  void project_out(MatrixView<double> directions, MatrixView<double> vectors) {
    if (directions.rows == 0) return;
    const MatrixView<double> overlap{small_.data(), vectors.rows, directions.rows};
    dense_.multiply(1, vectors, transposed(directions), 0, overlap);
    dense_.multiply(-1, overlap, directions, 1, vectors);
  }

  /// Adds what is new in the first `count` rows of work_ to the pending rows.
  void extend(int64_t count) {
    const int64_t held = used_ + pending_;
    MatrixView<double> from = rows(work_, 0, count);
    // Twice, since the first pass magnifies the rounding errors of short and nearly equal rows.
    for (const bool is_last : {false, true}) {
      project_out(rows(known_, 0, known_.size() / n_), from);
      project_out(rows(basis_, 0, held), from);
      const std::vector<double> weights = agreed(whitening(inner_products(from, from), is_last));
      const int64_t kept = std::min(std::ssize(weights) / from.rows, capacity_ - held);
      if (kept == 0) return;
      const MatrixView<double> to = is_last ? rows(basis_, held, kept) : rows(work_, block_, kept);
      combine(weights, from, 0, to);
      from = to;
    }
    pending_ += from.rows;
  }

  static std::vector<double> whitening(std::vector<double> gram, bool is_unit) {
    const auto n = static_cast<int64_t>(std::lround(std::sqrt(gram.size())));
    // Unit rows that have now lost half their length were rounding errors, not directions.
    if (is_unit) return inverse_pivoted_cholesky(std::move(gram), n, 0.25);
    std::vector<double> scale(n);
    for (int64_t i = 0; i < n; ++i)
      scale[i] = gram[i * n + i] > 0 ? 1 / std::sqrt(gram[i * n + i]) : 0;
    for (int64_t at = 0; at < n * n; ++at) gram[at] = gram[at] * scale[at / n] * scale[at % n];
    std::vector<double> weights = inverse_pivoted_cholesky(std::move(gram), n, 1e-12);
    for (int64_t at = 0; at < std::ssize(weights); ++at) weights[at] *= scale[at % n];
    return weights;
  }

  void multiply_pending() {
    const int64_t total = used_ + pending_;
    for (Interval rest{used_, total}; !rest.empty();) {
      const Interval part = rest.take(block_);
      problem_.multiply(rows(basis_, part.begin, part.size()).as_const(),
                        images_.data() + part.begin * n_);
      project_out(rows(known_, 0, known_.size() / n_), rows(images_, part.begin, part.size()));
    }
    const std::vector<double> added =
        inner_products(rows(images_, used_, pending_), rows(basis_, 0, total));
    for (int64_t i = used_; i < total; ++i) {
      for (int64_t j = 0; j <= i; ++j) {
        projected_[i * capacity_ + j] = projected_[j * capacity_ + i] =
            added[(i - used_) * total + j];
      }
    }
    used_ = total;
    pending_ = 0;
  }

  /// Leaves X in best_, and A X - diag(values) X in work_.
  void find_best() {
    std::vector<double> matrix(used_ * used_);
    for (int64_t i = 0; i < used_; ++i) {
      std::copy_n(&projected_[i * capacity_], used_, &matrix[i * used_]);
    }
    if (!std::ranges::all_of(matrix, [](double entry) { return std::isfinite(entry); })) {
      throw RunError("the products overflow; scale the data down");
    }
    const EigenPairs pairs = symmetric_eigen(device_, std::move(matrix), used_);
    weights_.clear();
    for (int64_t i = used_ - 1; i >= used_ - block_; --i) {
      weights_.insert(weights_.end(), &pairs.vectors[i * used_], &pairs.vectors[i * used_] + used_);
    }
    weights_ = agreed(weights_);
    found_.values = agreed({pairs.values.rbegin(), pairs.values.rbegin() + block_});

    std::vector<double> scaled = weights_;
    for (int64_t at = 0; at < block_ * used_; ++at) scaled[at] *= -found_.values[at / used_];
    combine(weights_, rows(basis_, 0, used_), 0, rows(best_, 0, block_));
    combine(scaled, rows(basis_, 0, used_), 0, rows(work_, 0, block_));
    combine(weights_, rows(images_, 0, used_), 1, rows(work_, 0, block_));
    const MatrixView<double> residuals = rows(work_, 0, problem_.wanted);
    const std::vector<double> squares = inner_products(residuals, residuals);
    const double largest = std::abs(found_.values[0]);
    const double magnitude =
        std::sqrt(largest) * std::sqrt(std::max(largest, problem_.largest_known));
    const double floor =
        problem_.rounding / problem_.tolerance * std::max(magnitude, problem_.cancelled);
    found_.residual = 0;
    for (int64_t i = 0; i < problem_.wanted; ++i) {
      const double size = std::sqrt(squares[i * problem_.wanted + i]);
      if (size == 0) continue;
      found_.residual =
          std::max(found_.residual, size / std::max(std::abs(found_.values[i]), floor));
    }
  }

  void restart() {
    const int64_t bytes = best_.bytes();
    combine(weights_, rows(images_, 0, used_), 0, rows(work_, block_, block_));
    device_.copy(images_.data(), work_.data() + block_ * n_, bytes);
    device_.copy(basis_.data(), best_.data(), bytes);
    std::ranges::fill(projected_, 0);
    for (int64_t i = 0; i < block_; ++i) projected_[i * capacity_ + i] = found_.values[i];
    used_ = block_;
  }

  Runner& runner_;
  Device& device_;
  Dense& dense_;
  const EigenProblem& problem_;
  int64_t n_;
  int64_t block_;
  int64_t capacity_;
  Buffer<double> known_;
  Buffer<double> basis_;
  Buffer<double> images_;
  Buffer<double> best_;
  Buffer<double> work_;
  Buffer<double> small_;
  std::vector<double> projected_;  ///< V A Vᵀ
  std::vector<double> weights_;    ///< X = weights V
  int64_t used_ = 0;
  int64_t pending_ = 0;
  TopEigenpairs found_;
};

}  // namespace

int64_t EigenProblem::block_size() const {
  const int64_t padded = round_up(wanted + std::max<int64_t>(8, wanted / 8), 8);
  return 3 * padded > dimensions_left() ? dimensions_left() : padded;
}

TopEigenpairs top_eigenpairs(Runner& runner, Dense& dense, const EigenProblem& problem) {
  if (std::min(problem.dimensions_left(), 3 * problem.block_size()) > largest_eigenproblem) {
    throw UserError("{} components are too many to iterate on; ask for at most 9,000",
                    problem.wanted);
  }
  Lanczos solver(runner, dense, problem);
  const TopEigenpairs& progress = solver.progress();
  const bool converged =
      runner.iterate({.name = problem.name,
                      .start = [&](const Bytes& saved) { solver.start(saved); },
                      .step = [&] { return solver.step(); },
                      .status =
                          [&] {
                            return fmt::format("iteration {}, residual {:.2g}", progress.iterations,
                                               progress.residual);
                          },
                      .save_share = [&](StateWriter& writer) { solver.save(writer); }});
  if (converged) return solver.result();
  throw RunError(
      "the components have not converged: after {} iterations the residual is {:.3g}, and "
      "the tolerance {:.3g}. Raise max_iterations to go on from here, or loosen tolerance",
      progress.iterations, progress.residual, problem.tolerance);
}

}  // namespace sunder
