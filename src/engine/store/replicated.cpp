#include "engine/store/replicated.hpp"

#include <algorithm>

#include "base/hash.hpp"
#include "engine/work.hpp"

namespace sunder {
namespace {

/// Below this, reserving a dataset takes longer than writing it.
constexpr int64_t least_bytes = 1 << 20;

/// What is discarded is removed from the file last, and would take a new dataset with it.
bool lies_in_discarded(const SmallResults& results, const std::string& path) {
  return std::ranges::any_of(results.discarded, [&](const std::string& group) {
    return (path + "/").starts_with(group + "/");
  });
}

}  // namespace

std::vector<LargeDataset> large_replicated(const SmallResults& results, Communicator& ranks) {
  std::vector<LargeDataset> datasets;
  ByteWriter listing;
  for (const auto& [path, numbers] : results.numbers) {
    const LargeDataset dataset{path, numbers.type, numbers.shape, numbers.is_complex};
    if (!numbers.is_replicated || dataset.bytes() < least_bytes || lies_in_discarded(results, path))
      continue;
    listing.put_string(path).put(dataset.type).put_vector(dataset.shape);
    datasets.push_back(dataset);
  }
  const std::vector<Bytes> all = ranks.all_gather(hash_hex(listing.take()));
  if (std::ranges::count(all, all[0]) < ranks.size()) datasets.clear();
  return datasets;
}

void write_share(RowWriter& file, int64_t offset, const LargeDataset& dataset,
                 const NumberRows& read, const Communicator& ranks) {
  const int64_t row = dataset.row_bytes();
  const int64_t step = std::max<int64_t>(1, numbers_at_once * dataset.element_bytes() / row);
  Bytes block;
  for (Interval rest = shard_of(dataset.shape[0], ranks.rank(), ranks.size()); !rest.empty();) {
    const Interval rows = rest.take(step);
    block.resize(rows.size() * row);
    read(rows, block.data());
    file.write(offset + rows.begin * row, block.data(), std::ssize(block));
  }
}

}  // namespace sunder
