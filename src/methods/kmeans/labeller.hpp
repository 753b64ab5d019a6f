#pragma once

#include "base/matrix_view.hpp"
#include "data/array.hpp"
#include "device/device.hpp"

namespace sunder::kmeans {

/// Gives blocks of rows, dense or sparse, to their nearest centres. Calls queue their work, and all
/// pointers are to device memory.
class Labeller {
 public:
  /// `type` is what dense rows are computed in. x must outlive it.
  static std::unique_ptr<Labeller> of(Device& device, const Array& x, int64_t k, DType type);
  static int64_t bytes_per_row(const Array& x, int64_t k);
  virtual ~Labeller() = default;

  /// Before the first pass: the most rows in a block.
  virtual void set_block(int64_t rows) = 0;
  /// Begins a pass.
  virtual void set_centres(const std::vector<double>& centres) = 0;

  struct Block {
    Interval rows;
    const double* weights = nullptr;  ///< null for ones
    int64_t* labels = nullptr;
    double* distances = nullptr;
    bool recurs = true;  ///< later passes take the same rows
    /// Otherwise they may be left unwritten, and only add_to_sums() may follow.
    bool wants_distances = false;
  };
  virtual void label(const Block& block) = 0;
  /// Adds the block that was just labelled to as many sums as ClusterSums has.
  virtual void add_to_sums(const Block& block, double* sums) = 0;
  /// Puts the sums of all blocks in the form of ClusterSums.
  virtual void finish_sums(std::vector<double>& /*sums*/,
                           const std::vector<double>& /*centres*/) const {}
};

}  // namespace sunder::kmeans
