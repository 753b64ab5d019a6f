#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/stop_token.hpp"
#include "base/thread_pool.hpp"
#include "comm/communicator.hpp"

namespace sunder::arrays {

struct Readers;

/// It ends early once `stop` is requested.
std::string hash_whole_file(const std::string& path, const StopToken& stop);

/// Ties a result to the bytes that were read: the same on every rank, and from start to end.
class InputFiles {
 public:
  InputFiles(Communicator& ranks, ThreadPool& pool) : ranks_(ranks), pool_(pool) {}

  /// Call it before the files are read, so that any later change is seen.
  void note(const std::vector<std::string>& paths);
  const std::vector<std::string>& paths() const { return paths_; }

  /// Collective: a digest of noted files' contents, or above 1 GiB in all, of their sizes,
  /// modification times and samples. Throws a UserError if a rank sees other contents than rank 0.
  const std::string& digest(const std::vector<std::string>& paths);

  struct Facts {
    int64_t size = 0;
    std::string hash;
    bool is_sampled = false;
  };
  /// Of a file whose digest has been taken.
  Facts facts_of(const std::string& path) const;

  /// Collective, of noted files: words that are the same only while the files are untouched, and
  /// for ranks that see the very same files.
  std::vector<std::string> stamps_by_rank(const std::vector<std::string>& paths) const;

  /// Throws a RunError that names a file that has changed since it was noted.
  void require_unchanged() const;

 private:
  /// While these stay the same, so do the contents. Ranks that share a file see the same.
  struct Stamp {
    int64_t size = -1;  ///< -1 if the file is gone
    uint64_t inode = 0;
    int64_t modified = 0;        ///< in nanoseconds
    int64_t status_changed = 0;  ///< likewise; unlike `modified`, no program can set it back
    bool operator==(const Stamp&) const = default;
  };
  struct Known {
    Stamp stamp;
    int64_t samples = 0;  ///< how many pieces `hashes` stands for; 0 for all
    std::string hashes;   ///< empty until a digest is taken
  };

  static Stamp stamp_of(const std::string& path);
  static void require_stamp(const std::string& path, const Stamp& stamp);
  std::vector<std::string> hash_together(const std::vector<std::string>& paths, int64_t samples,
                                         const Readers& readers) const;
  void require_same_on_all_ranks(const std::string& differing);

  Communicator& ranks_;
  ThreadPool& pool_;
  std::vector<std::string> paths_;
  mutable std::map<std::string, Known> known_;
  std::map<std::vector<std::string>, std::string> digests_;
};

}  // namespace sunder::arrays
