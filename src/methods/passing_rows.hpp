#pragma once

#include "engine/runner.hpp"
#include "methods/row_source.hpp"

namespace sunder {

/// Rows that every rank needs, since each pairs them with its own shard. A rank reads only its
/// share of them, and gets the rest round the ring.
template <class Real>
class PassingRows {
 public:
  using Visit = std::function<void(Interval rows, MatrixView<const Real> values)>;

  /// The device memory for each row of a parcel.
  static int64_t bytes_per_row(int64_t features) { return 3 * features * int64_t{sizeof(Real)}; }

  /// `rows_per_parcel` must be the same on all ranks.
  PassingRows(Runner& runner, const Array& array, int64_t rows_per_parcel)
      : runner_(runner),
        features_(array.columns()),
        source_(runner.device(), array, rows_per_parcel),
        ring_{0, rows_per_parcel, features_ * int64_t{sizeof(Real)}},
        parcels_(runner.device(), 2 * ring_.parcel_bytes()) {}

  /// Collective: visits all of `piece`, a parcel at a time. Rows count from the piece's first.
  void for_each(Interval piece, const Visit& visit, bool is_kept = false) {
    Ring ring = ring_;
    ring.is_kept = is_kept;
    ring.rows = piece.size();
    ring.room = parcels_.data();
    ring.pack = [&](Interval rows, void* parcel) {
      const Real* values = source_.rows({piece.begin + rows.begin, piece.begin + rows.end}).data;
      runner_.device().copy(parcel, values, rows.size() * ring.bytes_per_row);
    };
    ring.visit = [&](Interval rows, const void* parcel) {
      visit(rows, {static_cast<const Real*>(parcel), rows.size(), features_});
    };
    runner_.pass_round(ring);
  }

 private:
  Runner& runner_;
  int64_t features_;
  RowSource<Real> source_;
  Ring ring_;
  Buffer<char> parcels_;
};

}  // namespace sunder
