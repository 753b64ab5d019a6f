#include "data/stored_rows.hpp"

#include <utility>

#include "base/hash.hpp"
#include "data/sparse.hpp"

namespace sunder::arrays {
namespace {

void for_each_piece(const StoredRows& matrix, const StoredRows::Block& block,
                    const std::function<void(std::string_view)>& visit) {
  Bytes piece;
  for (Interval rest{block.offset, block.offset + block.bytes()}; !rest.empty();) {
    const Interval bytes = rest.take(1 << 18);
    piece.resize(bytes.size());
    matrix.stores[block.store]->read_at(bytes.begin, piece.data(), bytes.size());
    visit(piece);
  }
}

/// Knows where each row and each block starts, counted in entries.
struct RowIndex {
  RowIndex(std::shared_ptr<const StoredRows> stored, const Context& context)
      : matrix(std::move(stored)), reservation(context.budget) {
    int64_t rows = 0;
    for (const StoredRows::Block& block : matrix->blocks) rows += block.rows;
    reservation.resize(8 * rows);
    starts.reserve(rows + 1);
    std::vector<int32_t> lengths;
    for (const StoredRows::Block& block : matrix->blocks) {
      block_starts.push_back(starts.back());
      lengths.resize(block.rows);
      matrix->stores[block.store]->read_at(block.offset + 12 * block.entries, lengths.data(),
                                           4 * block.rows);
      for (const int32_t length : lengths) starts.push_back(starts.back() + length);
    }
  }

  SparseRows read(Interval wanted) const {
    const Interval entries{starts[wanted.begin], starts[wanted.end]};
    SparseRows rows{.columns = std::vector<int32_t>(entries.size()),
                    .values = std::vector<double>(entries.size())};
    for (int64_t row = wanted.begin; row < wanted.end; ++row)
      rows.starts.push_back(starts[row + 1] - entries.begin);
    for (Interval rest = entries; !rest.empty();) {
      const auto i = std::ranges::upper_bound(block_starts, rest.begin) - block_starts.begin() - 1;
      const StoredRows::Block& block = matrix->blocks[i];
      const int64_t from = rest.begin - block_starts[i];
      const int64_t to = rest.begin - entries.begin;
      const int64_t count = rest.take(block.entries - from).size();
      const SpillStore& store = *matrix->stores[block.store];
      store.read_at(block.offset + 8 * from, &rows.values[to], 8 * count);
      store.read_at(block.offset + 8 * block.entries + 4 * from, &rows.columns[to], 4 * count);
    }
    return rows;
  }

  std::shared_ptr<const StoredRows> matrix;
  std::vector<int64_t> starts{0};
  std::vector<int64_t> block_starts;
  Reservation reservation;
};

}  // namespace

void StoredRows::append(const SparseRows& rows) {
  std::vector<int32_t> lengths(rows.rows());
  for (int64_t i = 0; i < rows.rows(); ++i)
    lengths[i] = static_cast<int32_t>(rows.entries_of(i).size());
  const std::initializer_list<std::string_view> parts{bytes_of(rows.values), bytes_of(rows.columns),
                                                      bytes_of(lengths)};
  Block block{rows.rows(), rows.entries(), std::ssize(stores) - 1, stores.back()->append(parts)};
  Hasher hasher;
  for (const std::string_view part : parts) hasher.add(part);
  hasher.hex().copy(block.checksum.data(), block.checksum.size());
  blocks.push_back(block);
}

void StoredRows::append(const StoredRows& below) {
  for (const Block& block : below.blocks) blocks.emplace_back(block).store += std::ssize(stores);
  stores.insert(stores.end(), below.stores.begin(), below.stores.end());
}

bool StoredRows::is_intact(const Block& block) const {
  Hasher hasher;
  for_each_piece(*this, block, [&](std::string_view piece) { hasher.add(piece); });
  return std::ranges::equal(hasher.hex(), block.checksum);
}

int64_t StoredRows::bytes() const {
  int64_t sum = 0;
  for (const Block& block : blocks) sum += block.bytes();
  return sum;
}

StoredRows StoredRows::spilled(const Context& context) const {
  StoredRows copy{columns, type, blocks, {std::make_shared<SpillStore>(context, 0)}};
  for (int64_t offset = 0; Block & block : copy.blocks) {
    for_each_piece(*this, block, [&](std::string_view piece) { copy.stores[0]->append({piece}); });
    block.store = 0;
    block.offset = std::exchange(offset, offset + block.bytes());
  }
  return copy;
}

Source stored_source(std::shared_ptr<const StoredRows> matrix, const Context& context) {
  const auto index = std::make_shared<const RowIndex>(std::move(matrix), context);
  return sparse_source({.shape = {std::ssize(index->starts) - 1, index->matrix->columns},
                        .stored = index->matrix->type,
                        .sparsity = Sparsity::of(index->starts)},
                       [index](Interval rows) { return index->read(rows); });
}

}  // namespace sunder::arrays
