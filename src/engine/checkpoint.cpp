#include "engine/checkpoint.hpp"

#include <functional>
#include <utility>

#include "base/hash.hpp"
#include "base/version.hpp"
#include "engine/pieces.hpp"

namespace sunder {
namespace {

constexpr std::string_view magic = "sunder checkpoint\n";
constexpr size_t checksum_size = 32;
/// Format 2 adds the pieces that remain of each phase, and format 3 its state file.
constexpr int64_t checkpoint_format = 3;

void put_phase(ByteWriter& out, const PhaseRecord& phase) {
  out.put(phase.units).put_string(phase.noun).put_vector(phase.done.intervals());
  out.put(phase.finished).put_string(phase.partial).put_string(phase.preview);
  put_pieces(out, phase.remaining);
  put_state_file(out, phase.file);
}

PhaseRecord get_phase(ByteReader& in, int64_t format) {
  PhaseRecord phase{.units = in.get<int64_t>(), .noun = in.get_string()};
  for (int64_t last_end = 0; const Interval done : in.get_vector<Interval>()) {
    if (done.begin < std::exchange(last_end, done.end) || done.end < done.begin)
      throw RunError("finished work is out of order");
    phase.done.add(done);
  }
  phase.finished = in.get<uint8_t>() != 0;
  phase.partial = in.get_string();
  phase.preview = in.get_string();
  if (format >= 2) phase.remaining = get_pieces(in);
  if (format >= 3) phase.file = get_state_file(in);
  return phase;
}

template <class Value, class Put>
void put_map(ByteWriter& out, const std::map<std::string, Value>& map, Put put_value) {
  out.put<uint64_t>(map.size());
  for (const auto& [name, value] : map) std::invoke(put_value, out.put_string(name), value);
}

template <class Value, class Get>
void get_map(ByteReader& in, std::map<std::string, Value>& map, Get get_value) {
  for (auto left = in.get<uint64_t>(); left > 0; --left) {
    const std::string name = in.get_string();
    map[name] = std::invoke(get_value, in);
  }
}

}  // namespace

void put_share(ByteWriter& out, const StateFile::Share& share) {
  out.put_vector(share.extents).put_string(share.checksum);
}

StateFile::Share get_share(ByteReader& in) { return {in.get_vector<Interval>(), in.get_string()}; }

void put_state_file(ByteWriter& out, const StateFile& file) {
  out.put_string(file.name).put<uint64_t>(file.shares.size());
  for (const StateFile::Share& share : file.shares) put_share(out, share);
}

StateFile get_state_file(ByteReader& in) {
  StateFile file{in.get_string()};
  for (auto left = in.get<uint64_t>(); left > 0; --left) file.shares.push_back(get_share(in));
  return file;
}

Bytes encode(const Checkpoint& checkpoint) {
  ByteWriter out;
  out.put(checkpoint_format).put(checkpoint.seconds);
  put_map(out, checkpoint.identity, &ByteWriter::put_string);
  put_map(out, checkpoint.phases, put_phase);
  put_map(out, checkpoint.layout.extents, &ByteWriter::put<Interval>);
  out.put(checkpoint.layout.length).put_string(checkpoint.layout.metadata);
  Bytes body = out.take();
  body.insert(0, Bytes(magic) + hash_hex(body));
  return body;
}

std::optional<Checkpoint> decode_checkpoint(std::string_view bytes) try {
  if (bytes.size() < magic.size() + checksum_size || !bytes.starts_with(magic)) return std::nullopt;
  const std::string_view body = bytes.substr(magic.size() + checksum_size);
  if (bytes.substr(magic.size(), checksum_size) != hash_hex(body)) return std::nullopt;

  ByteReader in(body);
  const auto format = in.get<int64_t>();
  if (format > checkpoint_format) {
    throw UserError("the saved work has format {}, from a sunder newer than this one ({})", format,
                    version());
  }
  Checkpoint checkpoint{.seconds = in.get<double>()};
  get_map(in, checkpoint.identity, &ByteReader::get_string);
  get_map(in, checkpoint.phases, [&](ByteReader& from) { return get_phase(from, format); });
  get_map(in, checkpoint.layout.extents, &ByteReader::get<Interval>);
  checkpoint.layout.length = in.get<int64_t>();
  checkpoint.layout.metadata = in.get_string();
  return checkpoint;
} catch (const RunError&) {
  return std::nullopt;
}

}  // namespace sunder
