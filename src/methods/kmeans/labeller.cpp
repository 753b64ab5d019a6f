#include "methods/kmeans/labeller.hpp"

#include "kernels/clusters/clusters.hpp"
#include "kernels/clusters/rough_labels.hpp"
#include "kernels/dense/elementwise.hpp"
#include "kernels/nearest/nearest.hpp"
#include "kernels/sparse/clusters.hpp"
#include "kernels/sparse/products.hpp"
#include "methods/row_source.hpp"
#include "methods/sparse/blocks.hpp"

namespace sunder::kmeans {
namespace {

constexpr int64_t extras = ClusterSums<double>::extras;

template <class Real>
class DenseLabeller final : public Labeller {
 public:
  DenseLabeller(Device& device, const Array& x, int64_t k)
      : device_(device), x_(x), k_(k), centres_(device, k * x.columns()) {}

  void set_block(int64_t rows) override {
    constexpr int64_t most_searched = 1 << 18;
    searched_at_once_ = std::min(rows, most_searched);
    const bool stays =
        fits_easily(device_, static_cast<double>(x_.rows()) * x_.columns() * sizeof(Real));
    source_ = stays ? std::make_unique<RowSource<Real>>(device_, x_)
                    : std::make_unique<RowSource<Real>>(device_, x_, rows);
    if constexpr (has_cuda) {
      if (device_.is_gpu() && cuda::RoughLabels<Real>::serves(device_, k_, x_.columns(), rows))
        rough_.emplace(device_, k_, x_.columns(), rows, searched_at_once_);
    }
  }

  void set_centres(const std::vector<double>& centres) override {
    upload(device_, centres_.data(), std::vector<Real>(centres.begin(), centres.end()));
    search_.reset();
    const MatrixView<const Real> view{centres_.data(), k_, x_.columns()};
    search_ = std::make_unique<NearestSearch<Real>>(device_, view, 1, searched_at_once_,
                                                    NearestSettings{.queries = x_.rows()});
    if constexpr (has_cuda) {
      if (rough_) rough_->set_centres({centres.data(), k_, x_.columns()}, view);
    }
  }

  void label(const Block& block) override {
    points_ = source_->rows(block.rows);
    if constexpr (has_cuda) {
      if (is_rough(block)) return rough_->label(points_, *search_, block.labels);
    }
    search_->find(points_, -1, {block.labels, block.distances});
  }

  void add_to_sums(const Block& block, double* sums) override {
    add_to_clusters(device_, ClusterSums<Real>{points_,
                                               block.rows.begin,
                                               block.labels,
                                               is_rough(block) ? nullptr : block.distances,
                                               block.weights,
                                               centres_.data(),
                                               {sums, k_, x_.columns() + extras}});
  }

 private:
  bool is_rough(const Block& block) const { return rough_ && !block.wants_distances; }

  Device& device_;
  const Array& x_;
  int64_t k_;
  int64_t searched_at_once_ = 0;
  Buffer<Real> centres_;
  std::unique_ptr<RowSource<Real>> source_;
  std::unique_ptr<NearestSearch<Real>> search_;
  std::optional<cuda::RoughLabels<Real>> rough_;
  MatrixView<const Real> points_;
};

/// Its sums have a column for each centre, and are of the shifted rows themselves.
class SparseLabeller final : public Labeller {
 public:
  SparseLabeller(Device& device, const Array& x, int64_t k)
      : device_(device),
        x_(x),
        k_(k),
        d_(x.columns()),
        shift_(x),
        centres_(device, k * d_),
        norms_(device, k) {}

  void set_block(int64_t rows) override {
    squares_ = Buffer<double>(device_, rows * k_);
    blocks_ = std::make_unique<SparseBlocks>(device_, x_, std::cref(shift_), 16 * k_ * d_);
  }

  void set_centres(const std::vector<double>& centres) override {
    std::vector<double> turned(centres.size());
    std::vector<long double> norms(k_);
    for (int64_t j = 0; j < d_; ++j) {
      for (int64_t c = 0; c < k_; ++c) {
        const double value = turned[j * k_ + c] = centres[c * d_ + j] - shift_.values()[j];
        norms[c] += value * value;
      }
    }
    upload(device_, centres_.data(), turned);
    upload(device_, norms_.data(), std::vector<double>(norms.begin(), norms.end()));
  }

  void label(const Block& block) override {
    rows_ = blocks_->rows(block.rows, block.recurs);
    elementwise(device_,
                SquaresToCentres{rows_, {centres_.data(), d_, k_}, norms_.data(), squares()});
    elementwise(device_, ChooseCentres{squares(), block.weights, block.labels, block.distances});
  }

  void add_to_sums(const Block& block, double* sums) override {
    sparse_product(device_, AddTransposedTimes{rows_, squares().as_const(), {sums, d_, k_}});
    add_to_clusters(device_, ClusterSums<double>{{nullptr, rows_.rows, 0},
                                                 block.rows.begin,
                                                 block.labels,
                                                 block.distances,
                                                 block.weights,
                                                 centres_.data(),
                                                 {sums + d_ * k_, k_, extras}});
  }

  void finish_sums(std::vector<double>& sums, const std::vector<double>& centres) const override {
    std::vector<double> offsets;
    offsets.reserve(sums.size());
    for (int64_t c = 0; c < k_; ++c) {
      const double* rest = &sums[d_ * k_ + c * extras];
      for (int64_t j = 0; j < d_; ++j)
        offsets.push_back(sums[j * k_ + c] - rest[ClusterSums<double>::weight] *
                                                 (centres[c * d_ + j] - shift_.values()[j]));
      offsets.insert(offsets.end(), rest, rest + extras);
    }
    sums = std::move(offsets);
  }

 private:
  MatrixView<double> squares() const { return {squares_.data(), rows_.rows, k_}; }

  Device& device_;
  const Array& x_;
  int64_t k_;
  int64_t d_;
  FullColumnShift shift_;
  Buffer<double> centres_;
  Buffer<double> norms_;
  Buffer<double> squares_;
  std::unique_ptr<SparseBlocks> blocks_;
  SparseView rows_;
};

}  // namespace

std::unique_ptr<Labeller> Labeller::of(Device& device, const Array& x, int64_t k, DType type) {
  if (is_thin(x)) return std::make_unique<SparseLabeller>(device, x, k);
  if (type == DType::f32) return std::make_unique<DenseLabeller<float>>(device, x, k);
  return std::make_unique<DenseLabeller<double>>(device, x, k);
}

int64_t Labeller::bytes_per_row(const Array& x, int64_t k) {
  if (is_thin(x)) return 4 * SparseRows::bytes_per_entry * entries_per_row(x) + 8 * k + 40;
  return NearestSearch<double>::bytes_per_row(x.columns(), 1) + 8 * x.columns() + 40;
}

}  // namespace sunder::kmeans
