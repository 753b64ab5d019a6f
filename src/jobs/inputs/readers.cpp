#include "jobs/inputs/readers.hpp"

#include "base/failure.hpp"

namespace sunder::arrays {

std::vector<Bytes> Readers::divide(int64_t units,
                                   const std::function<Bytes(Interval)>& work) const {
  if (ranks.size() == 1) return {work({0, units})};
  // It ends in the kind of the failure, if it is a message.
  using Ending = std::optional<Error::Kind>;
  Bytes own;
  Ending ending;
  try {
    own = work(share_of(units, ranks.rank()));
  } catch (const Error& error) {
    own = error.what();
    ending = error.kind();
  }
  std::vector<Bytes> all = gather_in_rounds(ranks, own + ByteWriter().put(ending).take());
  for (Bytes& bytes : all) {
    const size_t size = bytes.size() - sizeof(Ending);
    ending = ByteReader(std::string_view(bytes).substr(size)).get<Ending>();
    bytes.resize(size);
    if (ending) rethrow(Error(*ending, bytes));
  }
  return all;
}

Readers readers_of(const std::vector<std::string>& stamps, Communicator& ranks) {
  return {ranks, std::ranges::count(stamps, stamps[0]) == ranks.size() ? ranks.size() : 1};
}

std::vector<Bytes> gather_in_rounds(Communicator& ranks, const Bytes& own) {
  const size_t slice = std::max(64 << 10, (8 << 20) / ranks.size());
  std::vector<Bytes> all(ranks.size());
  for (size_t at = 0; std::ranges::count(all, at, &Bytes::size) > 0; at += slice) {
    const std::vector<Bytes> slices = ranks.all_gather(own.substr(std::min(at, own.size()), slice));
    for (size_t rank = 0; rank < all.size(); ++rank) all[rank] += slices[rank];
  }
  return all;
}

}  // namespace sunder::arrays
