#include "jobs/inputs/input_files.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <memory>

#include "base/file.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "device/host.hpp"
#include "jobs/inputs/readers.hpp"

namespace sunder::arrays {
namespace {

constexpr int64_t most_bytes_hashed = int64_t{1} << 30;

/// All of a file in pieces, or `samples` small ones that are spread evenly.
struct Pieces {
  int64_t size = 0;
  int64_t samples = 0;

  int64_t length() const { return samples > 0 ? 16 << 10 : 512 << 10; }
  bool skips() const { return samples > 0 && size > samples * length(); }
  int64_t count() const {
    return skips() ? samples : ceil_div(std::max<int64_t>(size, 0), length());
  }
  Interval bytes(int64_t index) const {
    const int64_t offset = skips() ? (size - length()) * index / (samples - 1) : index * length();
    return Interval{offset, size}.take(length());
  }
};

/// The hashes of a file's `wanted` pieces, as far as it has them.
std::string hash_pieces(const std::string& path, int64_t samples, ThreadPool& pool,
                        Interval wanted = {0, INT64_MAX}) {
  const File file(path, File::Mode::read);
  const Pieces pieces{file.size(), samples};
  std::vector<std::unique_ptr<char[]>> buffers(pool.size());
  std::vector<std::string> hashes(
      std::max<int64_t>(0, std::min(wanted.end, pieces.count()) - wanted.begin));
  pool.for_each(std::ssize(hashes), [&](int64_t index, int thread) {
    const Interval bytes = pieces.bytes(wanted.begin + index);
    if (!buffers[thread]) {
      buffers[thread] = std::make_unique_for_overwrite<char[]>(pieces.bytes(0).size());
    }
    file.read_at(bytes.begin, buffers[thread].get(), bytes.size());
    hashes[index] = hash_hex({buffers[thread].get(), static_cast<size_t>(bytes.size())});
  });
  return join(hashes, "");
}

[[noreturn]] void fail_changed(const std::string& path, bool is_gone) {
  throw RunError(
      "the input {} {} while the job ran, so the result would belong to no one version of it; run "
      "the job again",
      path, is_gone ? "was removed" : "changed");
}

}  // namespace

std::string hash_whole_file(const std::string& path, const StopToken& stop) {
  const File file(path, File::Mode::read);
  Hasher hasher;
  std::string block;
  for (Interval rest{0, file.size()}; !rest.empty() && stop.requested() == StopRequest::none;) {
    const Interval bytes = rest.take(1 << 20);
    block.resize(bytes.size());
    file.read_at(bytes.begin, block.data(), bytes.size());
    hasher.add(block);
  }
  return hasher.hex();
}

InputFiles::Facts InputFiles::facts_of(const std::string& path) const {
  const Known& known = known_.at(path);
  return {known.stamp.size, hash_hex(known.hashes), known.samples > 0};
}

std::vector<std::string> InputFiles::stamps_by_rank(const std::vector<std::string>& paths) const {
  ByteWriter out;
  for (const std::string& path : paths) out.put(known_.at(path).stamp);
  return ranks_.all_gather(hash_hex(out.take()));
}

InputFiles::Stamp InputFiles::stamp_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  const auto nanoseconds = [](const timespec& time) {
    // Unsigned, since a damaged time may lie beyond the year 2262.
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return {status.st_size, status.st_ino, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

void InputFiles::require_stamp(const std::string& path, const Stamp& stamp) {
  const Stamp now = stamp_of(path);
  if (now.size != stamp.size || now.inode != stamp.inode || now.modified != stamp.modified) {
    fail_changed(path, now.size < 0);
  }
}

void InputFiles::note(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    if (known_.contains(path)) continue;
    known_[path].stamp = stamp_of(path);
    paths_.push_back(path);
  }
}

/// Collective: on rank 0, the hashes of each file's pieces.
std::vector<std::string> InputFiles::hash_together(const std::vector<std::string>& paths,
                                                   int64_t samples, const Readers& readers) const {
  std::vector<int64_t> starts{0};
  for (const std::string& path : paths)
    starts.push_back(starts.back() + Pieces{known_.at(path).stamp.size, samples}.count());
  const std::vector<Bytes> all = readers.divide(starts.back(), [&](Interval own) {
    ByteWriter out;
    for (size_t i = 0; i < paths.size(); ++i) {
      const Interval wanted{std::max(own.begin, starts[i]) - starts[i],
                            std::min(own.end, starts[i + 1]) - starts[i]};
      if (!wanted.empty()) out.put(i).put_string(hash_pieces(paths[i], samples, pool_, wanted));
    }
    return out.take();
  });
  std::vector<std::string> hashes(paths.size());
  for (size_t rank = 0; ranks_.is_root() && rank < all.size(); ++rank) {
    for (ByteReader in(all[rank]); !in.at_end();) {
      const auto file = in.get<size_t>();
      hashes[file] += in.get_string();
    }
  }
  return hashes;
}

const std::string& InputFiles::digest(const std::vector<std::string>& paths) {
  std::string& digest = digests_[paths];
  if (!digest.empty()) return digest;
  int64_t total = 0;
  for (const std::string& path : paths) total += known_.at(path).stamp.size;
  const int64_t samples =
      total > most_bytes_hashed ? std::max<int64_t>(2, 64 / std::ssize(paths)) : 0;
  const std::vector<std::string> stamps = stamps_by_rank(paths);
  const std::vector<std::string> hashes = hash_together(paths, samples, readers_of(stamps, ranks_));
  ByteWriter out;
  if (ranks_.is_root()) {
    for (size_t i = 0; i < paths.size(); ++i) {
      const std::string& path = paths[i];
      const Known& known = known_.at(path);
      out.put(known.stamp).put(samples).put_string(hashes[i]);
      // These first hashes must be of the bytes that were read, and nothing else can confirm that.
      if (known.hashes.empty()) require_stamp(path, known.stamp);
    }
  }
  const Bytes of_root = ranks_.broadcast(out.take());
  ByteReader in(of_root);
  // Only a copy has to be read again, and only by one of the ranks that see it.
  const bool checks_copies =
      std::ranges::find(stamps, stamps[ranks_.rank()]) - stamps.begin() == ranks_.rank();
  Hasher whole;
  std::string differing;
  for (size_t i = 0; i < paths.size() && differing.empty(); ++i) {
    Known& own = known_.at(paths[i]);
    const Known root =
        in.at_end() ? Known{} : Known{in.get<Stamp>(), in.get<int64_t>(), in.get_string()};
    const bool is_same =
        own.stamp == root.stamp ||
        (own.stamp.size == root.stamp.size &&
         (!checks_copies || hash_pieces(paths[i], root.samples, pool_) == root.hashes));
    if (!is_same || (i + 1 == paths.size() && !in.at_end())) differing = paths[i];
    if (own.hashes.empty()) own = {own.stamp, root.samples, root.hashes};
    whole.add(fmt::format("{} {} {};", root.stamp.size, root.samples > 0 ? root.stamp.modified : 0,
                          root.hashes));
  }
  if (ranks_.size() > 1) require_same_on_all_ranks(differing);
  return digest = whole.hex();
}

void InputFiles::require_same_on_all_ranks(const std::string& differing) {
  const std::vector<Bytes> views =
      ranks_.all_gather(ByteWriter().put_string(host::name()).put_string(differing).take());
  for (size_t rank = 1; rank < views.size(); ++rank) {
    ByteReader in(views[rank]);
    const std::string host = in.get_string();
    const std::string path = in.get_string();
    if (path.empty()) continue;
    throw UserError(
        "rank {} on {} reads other contents from {} than rank 0 on {}; all nodes must see the same "
        "files",
        rank, host, path, ByteReader(views[0]).get_string());
  }
}

void InputFiles::require_unchanged() const {
  for (auto& [path, known] : known_) {
    const Stamp now = stamp_of(path);
    if (now == known.stamp) continue;
    // Samples can miss a change, so they excuse no new modification time.
    if (known.samples > 0 || now.size != known.stamp.size) require_stamp(path, known.stamp);
    if (hash_pieces(path, known.samples, pool_) != known.hashes) fail_changed(path, false);
    known.stamp = now;
  }
}

}  // namespace sunder::arrays
