// A preconditioner from a randomly pivoted Cholesky factor (a Nyström approximation), K ≈ FᵀF.
// Each round draws pivots S in proportion to the diagonal of the residual R = K - FᵀF, and appends
//
//     L⁻¹ R(S, :),  where L Lᵀ = R(S, S)
//
// to F. R stays positive semidefinite, so its trace bounds what F leaves out. Woodbury's identity
// then inverts FᵀF + s I, where the shift s is the ridge plus the mean of R's diagonal:
//
//     z = (r - Fᵀ (F Fᵀ + s I)⁻¹ F r) / s
//
// A first row of ones in F, whose own shift is zero, keeps the sum of z at zero. Folds share
// F: each inverts the product F Fᵀ of the columns outside it.
//
// A rank k takes only k rows of K and n k² multiply-adds, all in matrix products, and it removes
// the large eigenvalues that slow conjugate gradients down. Each rank holds its columns of F,
// and its entries of R's diagonal.

#include <algorithm>
#include <numeric>
#include <random>

#include "kernels/dense/cholesky.hpp"
#include "kernels/dense/elementwise.hpp"
#include "methods/lssvm/system.hpp"

namespace sunder {
namespace {

constexpr int64_t pivots_per_round = 128;
/// F stops growing when R's trace is this many ridges. The condition number is then at most 21, and
/// in practice far less, since R is spread over many directions.
constexpr double harmless_ridges = 20;
/// As a share of K's trace, what rounding blurs: an entry of R has had up to 4,096 products taken
/// from it, whose errors add up to some 64 epsilons of the diagonal, or 1e-14; this is ten times
/// that.
constexpr double blur = 1e-13;

/// The diagonal of R, of which each rank has its shard.
class Diagonal {
 public:
  explicit Diagonal(const KernelSystem& system)
      : system_(system), entries_(system.matrix->diagonal(system.own)) {
    if (system.is_weighted()) {
      for (size_t i = 0; const double root : system.roots.download()) entries_[i++] *= root * root;
    }
    add_up();
  }

  /// The ranks that answer stand for all, so that a dry run grows as large a factor.
  double trace() const { return trace_ / share_seen_; }
  double share_seen() const { return share_seen_; }

  void subtract(const std::vector<double>& squares) {
    for (size_t i = 0; i < entries_.size(); ++i)
      entries_[i] = std::max(entries_[i] - squares[i], 0.0);
    add_up();
  }

  /// Distinct rows, drawn in proportion to their entries by one pass of evenly spaced thresholds.
  std::vector<int64_t> draw_pivots(int64_t count) {
    const double spacing = trace_ / count;
    double until_next = spacing * std::ldexp(static_cast<double>(random_() >> 11), -53) - before_;
    if (until_next < 0) until_next = spacing + std::fmod(until_next, spacing);
    std::vector<int64_t> own;
    for (int64_t i = 0; i < std::ssize(entries_); ++i) {
      until_next -= entries_[i];
      if (until_next >= 0) continue;
      own.push_back(system_.own.begin + i);
      until_next = spacing + std::fmod(until_next, spacing);
    }
    std::vector<int64_t> pivots;
    for (const Bytes& shard : system_.runner.all_gather(ByteWriter().put_vector(own).take()))
      std::ranges::copy(ByteReader(shard).get_vector<int64_t>(), std::back_inserter(pivots));
    pivots.resize(std::min(std::ssize(pivots), count));
    return pivots;
  }

 private:
  struct Shard {
    double trace;
    int64_t size;
  };

  void add_up() {
    const Shard own{std::reduce(entries_.begin(), entries_.end()), std::ssize(entries_)};
    trace_ = 0;
    int64_t rank = 0;
    int64_t seen = 0;
    for (const Bytes& bytes : system_.runner.all_gather(ByteWriter().put(own).take())) {
      if (system_.runner.owns_block(rank++)) before_ = trace_;
      const auto shard = ByteReader(bytes).get<Shard>();
      trace_ += shard.trace;
      seen += shard.size;
    }
    share_seen_ = static_cast<double>(seen) / static_cast<double>(system_.size());
  }

  const KernelSystem& system_;
  std::vector<double> entries_;
  double trace_ = 0;
  double share_seen_ = 1;  ///< of the entries
  double before_ = 0;      ///< the part of the trace that lower ranks have
  std::mt19937_64 random_;
};

class LowRank final : public Preconditioner {
 public:
  LowRank(KernelSystem& system, int64_t most_rank)
      : system_(system),
        device_(system.device),
        share_(ceil_div(system.size(), system.runner.rank_count())),
        own_(system.own) {
    storage_ = Buffer<double>(device_, (most_rank + 1) * share_);
    device_.copy(storage_.data(), system.roots.data(), own_.size() * int64_t{sizeof(double)});
    const double per_launch = 0.05 * arithmetic_rate(device_, DType::f64);
    chunk_ = std::clamp<int64_t>(per_launch / (1 + most_rank * most_rank), 512, 32768);
    if (most_rank > 0) grow(most_rank);
    inverse_ = Buffer<double>(device_, system.groups() * rows_ * rows_);
  }

  /// Forms W with Wᵀ W = (F Fᵀ + s I)⁻¹. It fails if rounding has made that indefinite.
  State prepare() override {
    // A shift near the rounding of F Fᵀ would leave that indefinite.
    const double shift = std::max(system_.ridge + mean_left_, 10 * blurred_);
    if (std::exchange(shift_, shift) == shift) return State::ready;
    system_.folds.count > 0 ? find_grams_outside_folds() : find_gram();
    bool is_definite = true;
    for (int64_t group = 0; group < system_.groups(); ++group)
      is_definite = is_definite && invert_shifted(square(inverse_, group).data);
    if (system_.on_all_ranks(is_definite)) return State::ready;
    shift_ = 0;
    return State::failed;
  }

  void apply(MatrixView<const double> residuals, double* out) override {
    const int64_t count = residuals.rows;
    if (projections_.size() < 2 * count * rows_) projections_ = {device_, 2 * count * rows_};
    const MatrixView<double> along{projections_.data(), count, rows_};
    const MatrixView<double> halfway{along.row(count), count, rows_};
    Dense& dense = *system_.dense;
    sum_over_ranks(count * rows_, along.data, [&](double* /*sums*/) {
      dense.multiply(1, residuals, transposed(factor({0, rows_})), 0, along);
    });
    Interval rest{0, count};
    for (int64_t group = 0; group < system_.groups(); ++group) {
      const Interval some = rest.take(count / system_.groups());
      const MatrixView<double> inverse = square(inverse_, group);
      dense.multiply(1, along.row_block(some), transposed(inverse), 0, halfway.row_block(some));
      dense.multiply(1, halfway.row_block(some), inverse, 0, along.row_block(some));
    }
    if (own_.empty()) return;
    const MatrixView<double> solved{out, count, own_.size()};
    dense.multiply(-1 / shift_, along, factor({0, rows_}), 0, solved);
    system_.leave_out_folds(solved);
    for (int64_t c = 0; c < count; ++c) system_.add(1 / shift_, residuals.row(c), solved.row(c));
  }

  double condition(double ridge) const override {
    return (ridge + largest_left_) / (ridge + least_left_);
  }

  std::string name() const override {
    return fmt::format("cg, preconditioner of rank {}", rows_ - 1);
  }

 private:
  MatrixView<double> factor(Interval rows) const {
    return {storage_.data() + rows.begin * share_, rows.size(), own_.size(), share_};
  }

  MatrixView<double> square(const Buffer<double>& squares, int64_t group) const {
    return {squares.data() + group * rows_ * rows_, rows_, rows_};
  }

  /// Turns F Fᵀ into W.
  bool invert_shifted(double* on_device) {
    std::vector<double> copy = download(device_, on_device, device_.is_gpu() ? rows_ * rows_ : 0);
    double* gram = device_.is_gpu() ? copy.data() : on_device;
    for (int64_t i = 1; i < rows_; ++i) gram[i * rows_ + i] += shift_;
    const bool is_definite = invert_cholesky(gram, rows_, device_.pool().size());
    upload(device_, on_device, copy);
    return is_definite;
  }

  /// Ranks that own points add their part to zeros in `out`, and all get the total.
  void sum_over_ranks(int64_t length, double* out, const std::function<void(double*)>& add) {
    system_.runner.accumulate_unsaved({{"", system_.size(), "the preconditioner's rows", share_},
                                       length,
                                       [&](Interval /*block*/, double* sums) { add(sums); }},
                                      out);
  }

  /// Leaves F Fᵀ in inverse_. A copy serves the next ridge, where there is plenty of room.
  void find_gram() {
    if (gram_.size() > 0) return device_.copy(inverse_.data(), gram_.data(), gram_.bytes());
    sum_over_ranks(inverse_.size(), inverse_.data(), [&](double* sums) {
      for (Interval rest{0, own_.size()}; !rest.empty();) {
        system_.dense->add_gram(factor({0, rows_}).column_block(rest.take(chunk_)).as_const(),
                                {sums, rows_, rows_});
      }
    });
    if (!system_.on_all_ranks(inverse_.bytes() < device_.available(Memory::device) / 16)) return;
    gram_ = Buffer<double>(device_, inverse_.size());
    device_.copy(gram_.data(), inverse_.data(), gram_.bytes());
  }

  /// Leaves each fold's F Fᵀ in inverse_, as a sum of those of the other folds' own columns.
  void find_grams_outside_folds() {
    const int64_t folds = system_.folds.count;
    if (gram_.size() == 0) {
      gram_ = Buffer<double>(device_, inverse_.size());
      sum_over_ranks(gram_.size(), gram_.data(), [&](double* /*sums*/) {
        for (int64_t fold = 0; fold < folds; ++fold) add_gram_of_fold(fold);
      });
    }
    inverse_.zero();
    for (int64_t fold = 0; fold < folds; ++fold) {
      for (int64_t other = 0; other < folds; ++other) {
        if (other == fold) continue;
        system_.dense->add(1, square(gram_, other).data, square(inverse_, fold).data, rows_ * rows_,
                           1);
      }
    }
  }

  void add_gram_of_fold(int64_t fold) {
    std::vector<int64_t> columns;
    for (int64_t i = own_.begin; i < own_.end; ++i) {
      if (system_.folds.of_point[i] == fold) columns.push_back(i);
    }
    const Buffer<int64_t> indices(device_, columns);
    // No larger than a round's rows of R, whose room is free again.
    const int64_t most = std::min(chunk_, ceil_div(share_, 4));
    const Buffer<double> room(device_, rows_ * most);
    for (Interval rest{0, indices.size()}; !rest.empty();) {
      const Interval some = rest.take(most);
      const MatrixView<double> gathered{room.data(), rows_, some.size()};
      elementwise(device_, GatherColumns{factor({0, rows_}).as_const(), own_.begin,
                                         indices.data() + some.begin, gathered});
      system_.dense->add_gram(gathered.as_const(), square(gram_, fold));
    }
  }

  /// Adds rows to F.
  void grow(int64_t most_rank) {
    const int64_t n = system_.size();
    Diagonal diagonal(system_);
    blurred_ = blur * diagonal.trace();
    const int64_t batch = std::min(pivots_per_round, most_rank);
    Round round(*this, batch, most_rank);
    const Buffer<double> explained(device_, own_.size());
    while (rows_ <= most_rank &&
           diagonal.trace() > std::max(harmless_ridges * system_.ridge, blurred_)) {
      const Interval added{
          rows_, rows_ + round.add_rows(diagonal.draw_pivots(batch), most_rank + 1 - rows_,
                                        diagonal.trace() / n)};
      if (added.empty()) break;
      rows_ = added.end;
      elementwise(device_, SumSquares{factor(added).as_const(), explained.data()});
      const double before = diagonal.trace();
      diagonal.subtract(explained.download());
      // The last round may be too short to tell.
      if (2 * added.size() >= batch || added.begin == 1)
        estimate_spectrum(before, diagonal.trace(), added.size(), diagonal.share_seen());
    }
    system_.matrix->release_pivots();
    mean_left_ = diagonal.trace() / n;
    largest_left_ = std::fmin(largest_left_, diagonal.trace());
  }

  /// From R's trace before and after some pivots. One takes tr R² / tr R on average, which gives
  /// the variance of R's eigenvalues beside their mean. The Marchenko-Pastur law with those two
  /// ends at mean (1 ± √spread)², where spread = variance / mean².
  void estimate_spectrum(double before, double after, int64_t pivots, double share_seen) {
    const auto n = static_cast<double>(system_.size());
    const double seen = std::max(share_seen * n - static_cast<double>(rows_), 1.0);
    const double mean = share_seen * after / seen;
    const double taken = share_seen * (before - after) / static_cast<double>(pivots);
    // Beyond its own entry, what a pivot takes grows with the number of other points.
    const double spread = std::max(taken / mean - 1, 0.0) * std::max(n - rows_, 1.0) / seen;
    largest_left_ = mean * std::pow(1 + std::sqrt(spread), 2);
    least_left_ = spread < 1 ? mean * std::pow(1 - std::sqrt(spread), 2) : 0;
  }

  /// The buffers and steps that turn a batch of pivots into rows of F.
  class Round {
   public:
    Round(LowRank& owner, int64_t batch, int64_t most_rank)
        : owner_(owner),
          system_(owner.system_),
          indices_(owner.device_, batch),
          roots_(owner.device_, batch),
          known_(owner.device_, most_rank * batch),
          square_(owner.device_, batch * batch),
          rows_(owner.device_,
                batch * std::min(owner.chunk_, ceil_div(owner.share_ * most_rank, 4 * batch))) {}

    /// Returns how many rows the pivots gave.
    int64_t add_rows(const std::vector<int64_t>& indices, int64_t most, double mean_diagonal) {
      const int64_t count = std::ssize(indices);
      if (count == 0) return 0;
      choose_pivots(indices);
      const MatrixView<double> earlier = owner_.factor({1, owner_.rows_});
      const MatrixView<double> known{known_.data(), earlier.rows, count};
      if (known.rows > 0) {
        owner_.sum_over_ranks(known.rows * count, known.data, [&](double* /*sums*/) {
          elementwise(system_.device,
                      GatherColumns{earlier.as_const(), owner_.own_.begin, indices_.data(), known});
        });
      }
      system_.on_first_rank(count * count, square_.data(), [&](double* square) {
        system_.matrix->fill_among_pivots({square, count, count});
        to_residuals(known, known, pivot_roots(), {square, count, count});
      });
      // A pivot that the others of its batch nearly explain would only magnify rounding errors,
      // and add a thousandth of what a typical one does.
      const std::vector<double> inverse =
          inverse_pivoted_cholesky(square_.download(), count, 1e-3 * mean_diagonal);
      const int64_t added = system_.runner.least(std::min(most, std::ssize(inverse) / count));
      if (added == 0) return 0;

      upload(system_.device, square_.data(), inverse.data(), added * count);
      for (Interval rest{0, owner_.own_.size()}; !rest.empty();) {
        const Interval part = rest.take(rows_.size() / count);
        const MatrixView<double> rows{rows_.data(), count, part.size()};
        const Interval columns{owner_.own_.begin + part.begin, owner_.own_.begin + part.end};
        system_.matrix->fill_pivot_rows(columns, rows);
        to_residuals(known, earlier.column_block(part),
                     system_.is_weighted() ? system_.roots.data() + part.begin : nullptr, rows);
        system_.dense->multiply(
            1, MatrixView<double>{square_.data(), added, count}, rows, 0,
            owner_.factor({owner_.rows_, owner_.rows_ + added}).column_block(part));
      }
      return added;
    }

   private:
    void choose_pivots(const std::vector<int64_t>& indices) {
      system_.matrix->choose_pivots(indices);
      upload(system_.device, indices_.data(), indices);
      if (!system_.is_weighted()) return;
      owner_.sum_over_ranks(std::ssize(indices), roots_.data(), [&](double* sums) {
        elementwise(system_.device, GatherColumns{{system_.roots.data(), 1, system_.own.size()},
                                                  system_.own.begin,
                                                  indices_.data(),
                                                  {sums, 1, std::ssize(indices)}});
      });
    }
    const double* pivot_roots() const { return system_.is_weighted() ? roots_.data() : nullptr; }

    /// Turns K(x, y) for the pivots x into R(x, y), from the two sets' columns of F.
    void to_residuals(MatrixView<double> of_x, MatrixView<double> of_y, const double* roots_of_y,
                      MatrixView<double> out) {
      elementwise(system_.device, Rescale{out, pivot_roots(), roots_of_y});
      if (of_x.rows > 0) system_.dense->multiply(-1, transposed(of_x), of_y, 1, out);
    }

    LowRank& owner_;
    KernelSystem& system_;
    Buffer<int64_t> indices_;
    Buffer<double> roots_;
    Buffer<double> known_;
    Buffer<double> square_;
    Buffer<double> rows_;
  };

  KernelSystem& system_;
  Device& device_;
  int64_t share_;
  Interval own_;
  int64_t chunk_ = 0;  ///< the columns of F in one launch
  int64_t rows_ = 1;
  double mean_left_ = 0;  ///< of R's diagonal
  double least_left_ =
      0;  ///< this and the next: estimates of R's eigenvalues, apart from the pivots
  double largest_left_ = static_cast<double>(system_.size());  // if K has no entry above 1
  double blurred_ = 0;
  double shift_ = 0;
  Buffer<double> gram_;
  Buffer<double> storage_;
  Buffer<double> inverse_;
  Buffer<double> projections_;
};

}  // namespace

int64_t rank_that_fits(const KernelSystem& system, int64_t bytes) {
  const int64_t share = ceil_div(system.size(), system.runner.rank_count());
  const int64_t squares = std::max<int64_t>(2 * system.folds.count, 1);
  const auto fits = [&](int64_t rank) {
    const int64_t batch = std::min(pivots_per_round, rank);
    // F and W; then a round's diagonal, its rows of R, and what it keeps of its pivots.
    const int64_t numbers = (rank + 1) * (share + squares * (rank + 1)) + share + share * rank / 4 +
                            batch * (rank + batch + system.width + 5);
    const int64_t on_host = system.device.is_gpu() ? (rank + 1) * (rank + 1) : 0;
    return 8 * numbers <= bytes && 8 * on_host <= system.device.available(Memory::host);
  };
  int64_t rank = 0;
  for (int64_t step = 1 << 14; step > 0; step /= 2) rank += fits(rank + step) ? step : 0;
  return rank;
}

std::unique_ptr<Preconditioner> low_rank_preconditioner(KernelSystem& system, int64_t most_rank) {
  return std::make_unique<LowRank>(system, most_rank);
}

}  // namespace sunder
