#include "methods/kmeans/assignment.hpp"

#include <algorithm>

#include "base/quantity.hpp"
#include "kernels/clusters/clusters.hpp"
#include "kernels/dense/dense.hpp"
#include "kernels/nearest/nearest.hpp"
#include "methods/kmeans/labeller.hpp"
#include "methods/row_source.hpp"
#include "methods/sparse/rows.hpp"
#include "methods/verification.hpp"

namespace sunder::kmeans {
namespace {

bool comes_before(const RankedRow& a, const RankedRow& b) {
  return a.key != b.key ? a.key > b.key : a.row < b.row;
}

void keep_top(std::vector<RankedRow>& rows, int64_t count) {
  if (std::ssize(rows) <= count) return;
  std::ranges::nth_element(rows, rows.begin() + count, comes_before);
  rows.resize(count);
}

class Passes final : public Assignment {
 public:
  Passes(Runner& runner, const Array& x, const Array* weights, int64_t k, DType type)
      : runner_(runner),
        device_(runner.device()),
        x_(x),
        weights_(weights),
        k_(k),
        d_(x.columns()),
        type_(type),
        labeller_(Labeller::of(device_, x, k, type)),
        block_(runner.least(choose_block())),
        labels_(device_, block_),
        distances_(device_, block_) {
    labeller_->set_block(block_);
    if (runner.rank_count() == 1 && fits_easily(device_, 64.0 * x.rows()))
      last_.labels = Buffer<int64_t>(device_, x.rows());
    if (weights == nullptr) return;
    weight_rows_ = fits_easily(device_, 8.0 * x.rows())
                       ? std::make_unique<RowSource<double>>(device_, *weights)
                       : std::make_unique<RowSource<double>>(device_, *weights, block_);
  }

  void round(Centres& centres) const override {
    for (double& value : centres) value = type_ == DType::f32 ? static_cast<float>(value) : value;
  }

  Clusters sum_up(const Centres& centres) override {
    using Sums = ClusterSums<double>;
    const int64_t width = d_ + Sums::extras;
    std::vector<double> sums =
        pass(centres, k_ * width, false,
             [&](const Labeller::Block& block, double* to) { labeller_->add_to_sums(block, to); });
    labeller_->finish_sums(sums, centres);
    Clusters clusters;
    clusters.offsets.reserve(k_ * d_);
    for (const double* own = sums.data(); own != sums.data() + sums.size(); own += width) {
      if (!std::isfinite(own[d_ + Sums::inertia]))
        throw UserError("the squared distances overflow; rescale the points");
      clusters.offsets.insert(clusters.offsets.end(), own, own + d_);
      clusters.weights.push_back(own[d_ + Sums::weight]);
      clusters.inertias.push_back(own[d_ + Sums::inertia]);
      clusters.sizes.push_back(std::llround(own[d_ + Sums::members]));
      clusters.membership.insert(clusters.membership.end(), own + d_ + Sums::members, own + width);
    }
    return clusters;
  }

  std::vector<RankedRow> top_rows(const Centres& centres, int64_t count,
                                  const std::function<double(const RankedRow&)>& key_of) override {
    std::vector<RankedRow> top;
    pass(centres, 1, true, [&](const Labeller::Block& labelled, double*) {
      const Interval block = labelled.rows;
      const std::vector<int64_t> labels = download(device_, labels_.data(), block.size());
      const std::vector<double> distances = download(device_, distances_.data(), block.size());
      const auto weights = weights_ != nullptr ? weights_->read_rows<double>(block)
                                               : std::vector<double>(block.size(), 1);
      for (int64_t i = 0; i < block.size(); ++i) {
        RankedRow one{0, block.begin + i, labels[i], weights[i], distances[i]};
        one.key = key_of(one);
        if (one.key > 0) top.push_back(one);
      }
      if (std::ssize(top) > 2 * count) keep_top(top, count);
    });
    keep_top(top, count);
    top = of_all_ranks(top, count);
    keep_top(top, count);
    std::ranges::sort(top, comes_before);
    return top;
  }

  void fill_labels(const Centres& centres, const std::string& path) override {
    labeller_->set_centres(centres);
    const bool are_known = last_.rows == x_.rows() && last_.centres == centres;
    const auto produce = [&](Interval piece, const std::vector<void*>& outputs) {
      if (are_known)
        return device_.copy(outputs[0], last_.labels.data() + piece.begin, 8 * piece.size());
      labeller_->label(
          {piece, nullptr, static_cast<int64_t*>(outputs[0]), distances_.data(), false});
    };
    runner_.fill({.phase = {path, x_.rows(), "rows", std::min<int64_t>(block_, 4096)},
                  .targets = {{path, DType::i64, {x_.rows()}}},
                  .produce = produce,
                  .largest_piece = block_,
                  .quick_piece = block_});
  }

 private:
  int64_t choose_block() const {
    const double per_launch =
        0.02 * arithmetic_rate(device_, DType::f32) /
        static_cast<double>(k_ * (is_thin(x_) ? 16 * entries_per_row(x_) : d_ + 4));
    const int64_t rows = std::min(ceil_div(x_.rows(), runner_.rank_count()),
                                  1024 + static_cast<int64_t>(per_launch));
    return block_rows(device_, rows, Labeller::bytes_per_row(x_, k_),
                      !device_.is_gpu() ? 16 << 20
                      : is_thin(x_)     ? 512 << 20
                                        : 4LL << 30);
  }

  /// `add` is called once a block's labels and distances are queued.
  std::vector<double> pass(const Centres& centres, int64_t length, bool wants_distances,
                           const std::function<void(const Labeller::Block&, double*)>& add) {
    labeller_->set_centres(centres);
    const Buffer<double> sums(device_, length);
    last_.centres = centres;
    last_.rows = 0;
    const auto assign = [&](Interval rows, double* to) {
      const Labeller::Block block{
          rows,           weight_rows_ ? weight_rows_->rows(rows).data : nullptr,
          labels_.data(), distances_.data(),
          true,           wants_distances};
      labeller_->label(block);
      add(block, to);
      if (last_.labels.size() == 0) return;
      device_.copy(last_.labels.data() + rows.begin, labels_.data(), 8 * rows.size());
      last_.rows += rows.size();
    };
    runner_.accumulate_unsaved({{"", x_.rows(), "rows", block_}, length, assign}, sums.data());
    return sums.download();
  }

  /// Each rank adds its own rows to a part of a sum that the others leave at 0.
  std::vector<RankedRow> of_all_ranks(const std::vector<RankedRow>& own, int64_t most) {
    constexpr int64_t fields = 5;
    std::vector<double> numbers;
    for (const auto [key, row, label, weight, distance] : own) {
      numbers.insert(numbers.end(),
                     {key, static_cast<double>(row), static_cast<double>(label), weight, distance});
    }
    const Buffer<double> sums(device_, runner_.rank_count() * most * fields);
    runner_.accumulate_unsaved({{"", runner_.rank_count(), "ranks"},
                                sums.size(),
                                [&](Interval rank, double* to) {
                                  upload(device_, to + rank.begin * most * fields, numbers);
                                }},
                               sums.data());
    numbers = sums.download();
    std::vector<RankedRow> all;
    for (const double* one = numbers.data(); one != numbers.data() + numbers.size();
         one += fields) {
      if (one[0] > 0)
        all.push_back({one[0], std::llround(one[1]), std::llround(one[2]), one[3], one[4]});
    }
    return all;
  }

  Runner& runner_;
  Device& device_;
  const Array& x_;
  const Array* weights_;
  int64_t k_;
  int64_t d_;
  DType type_;
  std::unique_ptr<Labeller> labeller_;
  int64_t block_;
  Buffer<int64_t> labels_;
  Buffer<double> distances_;
  std::unique_ptr<RowSource<double>> weight_rows_;
  /// Of the last pass, where there is room. They spare another for the result.
  struct {
    Centres centres;
    Buffer<int64_t> labels;
    int64_t rows = 0;
  } last_;
};

}  // namespace

std::unique_ptr<Assignment> make_assignment(Runner& runner, const Array& x, const Array* weights,
                                            int64_t k, DType type) {
  return std::make_unique<Passes>(runner, x, weights, k, type);
}

Needs needs_of_assignment(const Array& x, int64_t k) {
  return {fmt::format("{} centres for {} rows of {} features", format_count(k),
                      format_count(x.rows()), format_count(x.columns())),
          k * (24 * x.columns() + 256) + 16 * Labeller::bytes_per_row(x, k),
          8 * (x.rows() + k * x.columns()), 72 * k * x.columns()};
}

Verification verify_labels(const StoredGroup& result, const Array& x, const Centres& centres) {
  // The reference takes every column of a row.
  const std::vector<int64_t> rows = sample_indices(x.rows(), is_thin(x) ? 32 : 256);
  const int64_t d = x.columns();
  double wrong = 0;
  for (const int64_t row : rows) {
    const std::vector<double> point = x.read_rows<double>({row, row + 1});
    const int64_t label = result.read<int64_t>("labels", {row, row + 1})[0];
    reference::Nearest nearest(point, 1, -1);
    nearest.add({centres.data(), std::ssize(centres) / d, d});
    const reference::Nearest::Found best = nearest.take()[0];
    // Sparse sums round in another order, which may decide a tie.
    const bool is_tie = is_thin(x) && label >= 0 && label < std::ssize(centres) / d &&
                        reference::measure(NearestMetric::euclidean, point.data(),
                                           &centres[label * d], d) <= best.distance() * (1 + 1e-10);
    wrong += best.index == label || is_tie ? 0 : 1;
  }
  return {fmt::format("the labels of {} rows", rows.size()), wrong, 0};
}

}  // namespace sunder::kmeans
