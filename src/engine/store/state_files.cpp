// A state file has the ranks' shares one after another, so that each writes one run of bytes.

#include "engine/store/state_files.hpp"

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/hash.hpp"
#include "engine/store/row_writer.hpp"

namespace sunder {
namespace {

/// Where each share lies in the file. No two have a page in common.
std::vector<Interval> places_of(const std::vector<StateFile::Share>& shares) {
  constexpr int64_t largest_page = 1 << 16;
  std::vector<Interval> places;
  for (int64_t end = 0; const StateFile::Share& share : shares) {
    const int64_t begin = end = round_up(end, largest_page);
    for (const Interval extent : share.extents) end += extent.size();
    places.push_back({begin, end});
  }
  return places;
}

std::vector<StateReader::Extent> sorted_extents(const std::vector<StateFile::Share>& shares) {
  std::vector<StateReader::Extent> extents;
  for (size_t rank = 0; Interval place : places_of(shares)) {
    for (const Interval bytes : shares[rank++].extents)
      extents.push_back({bytes, place.take(bytes.size()).begin});
  }
  std::ranges::sort(extents, {}, [](const auto& extent) { return extent.bytes.begin; });
  return extents;
}

/// A gap or an overlap would pass every checksum, and resume as a wrong state.
void require_exact_cover(const std::vector<StateFile::Share>& shares, int64_t size) {
  int64_t end = 0;
  for (const auto& extent : sorted_extents(shares))
    end = extent.bytes.begin == end ? extent.bytes.end : -1;
  if (end != size) throw RunError("the ranks' shares of a saved state do not fit together");
}

/// The name is never used twice: a rank of a killed run may still be writing under its own.
std::string create_file_in(const std::string& folder) {
  std::random_device random;
  std::string name = fmt::format("{:08x}{:08x}.state", random(), random());
  std::error_code reported_below;
  std::filesystem::create_directory(folder, reported_below);
  const File created(folder + "/" + name + ".new", File::Mode::create);
  rename_durably(created.path(), folder + "/" + name);
  return name;
}

bool is_whole(const std::string& path, Interval place, const std::string& checksum) try {
  const File file(path, File::Mode::read);
  Hasher hasher;
  for (Bytes block; !place.empty(); hasher.add(block)) {
    const Interval part = place.take(1 << 20);
    block.resize(part.size());
    file.read_at(part.begin, block.data(), part.size());
  }
  return hasher.hex() == checksum;
} catch (const RunError&) {
  return false;
}

}  // namespace

Bytes gather_state(StateWriter written, Communicator& ranks) {
  if (ranks.size() == 1) return written.take();
  const std::vector<Bytes> all =
      ranks.all_gather(ByteWriter().put_vector(written.extents()).take() + written.take());
  if (!ranks.is_root()) return {};
  std::vector<StateFile::Share> shares;
  shares.reserve(all.size());
  for (const Bytes& bytes : all) shares.push_back({ByteReader(bytes).get_vector<Interval>()});
  require_exact_cover(shares, written.size());
  Bytes whole(written.size(), '\0');
  for (size_t rank = 0; rank < all.size(); ++rank) {
    const std::vector<Interval>& extents = shares[rank].extents;
    size_t at = sizeof(uint64_t) + extents.size() * sizeof(Interval);
    for (const Interval extent : extents)
      at += all[rank].copy(&whole[extent.begin], extent.size(), at);
  }
  return whole;
}

StateFile write_state_file(const std::string& folder, StateWriter written, Communicator& ranks) {
  StateFile state{ranks.broadcast(ranks.is_root() ? create_file_in(folder) : "")};
  const Bytes bytes = written.take();
  ByteWriter own;
  put_share(own, {written.extents(), hash_hex(bytes)});
  for (const Bytes& share : ranks.all_gather(own.take())) {
    ByteReader in(share);
    state.shares.push_back(get_share(in));
  }
  require_exact_cover(state.shares, written.size());
  RowWriter file(folder + "/" + state.name);
  file.write(places_of(state.shares)[ranks.rank()].begin, bytes.data(), std::ssize(bytes));
  file.sync();
  ranks.barrier();
  return state;
}

StateReader read_state_file(const std::string& folder, const StateFile& state) {
  return {File(folder + "/" + state.name, File::Mode::read), sorted_extents(state.shares)};
}

bool state_files_are_whole(const std::string& folder, const std::optional<Checkpoint>& checkpoint,
                           Communicator& ranks) {
  ByteWriter listing;
  if (checkpoint) {
    for (const auto& [name, phase] : checkpoint->phases) {
      for (size_t rank = 0; const Interval place : places_of(phase.file.shares))
        listing.put_string(phase.file.name)
            .put(place)
            .put_string(phase.file.shares[rank++].checksum);
    }
  }
  const Bytes all = ranks.broadcast(listing.take());
  if (all.empty()) return true;
  double damaged = 0;
  ByteReader in(all);
  for (int64_t at = 0; !in.at_end(); ++at) {
    const std::string path = folder + "/" + in.get_string();
    const auto place = in.get<Interval>();
    const std::string checksum = in.get_string();
    if (at % ranks.size() == ranks.rank() && !is_whole(path, place, checksum)) ++damaged;
  }
  ranks.sum(&damaged, 1);
  return damaged == 0;
}

}  // namespace sunder
