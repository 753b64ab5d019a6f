#include "jobs/inputs/kept_tables.hpp"

#include <atomic>
#include <filesystem>
#include <set>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/version.hpp"
#include "formats/text/saving.hpp"
#include "jobs/inputs/readers.hpp"

namespace sunder::arrays {
namespace {

namespace fs = std::filesystem;

/// The index is a checksum of the saved table, and then that table, which has those of its blocks.
struct KeptFiles {
  KeptFiles(const std::string& key, const Context& context)
      : stem(fmt::format("{}/{}", context.parsed_folder,
                         hash_hex(fmt::format("{} {} {} {}", version(), table_format,
                                              context.parsed_folder, key)))) {}

  std::string index() const { return stem + ".index"; }
  std::string values(size_t store) const { return fmt::format("{}.{}", stem, store); }

  std::string stem;
};

Bytes read_index(const KeptFiles& kept) {
  if (!fs::exists(kept.index())) return "";
  const Bytes index = read_file(kept.index());
  const Bytes table = index.substr(std::min(index.size(), hash_hex("").size()));
  return index.starts_with(hash_hex(table)) ? table : "";
}

/// Nothing if this rank's share of the blocks is damaged or gone.
template <class Parsed>
std::optional<Parsed> load_checked(const Bytes& saved, Parsed (*load)(const Bytes&, const Context&),
                                   Communicator& ranks, const Resources& resources) try {
  Parsed parsed = load(saved, *resources.context);
  const Interval own = Readers{ranks}.share_of(std::ssize(parsed.blocks), ranks.rank());
  std::atomic<bool> is_intact = true;
  resources.pool->for_each(own.size(), [&](int64_t index, int) {
    if (!parsed.is_intact(parsed.blocks[own.begin + index])) is_intact = false;
  });
  return is_intact ? std::optional(std::move(parsed)) : std::nullopt;
} catch (const RunError&) {
  return std::nullopt;
}

template <class Parsed>
std::optional<Parsed> find_kept(const std::string& key,
                                Parsed (*load)(const Bytes&, const Context&), Communicator& ranks,
                                const Resources& resources) {
  if (resources.context->parsed_folder.empty()) return std::nullopt;
  const KeptFiles kept(key, *resources.context);
  if (const Bytes saved = ranks.broadcast(ranks.is_root() ? read_index(kept) : "");
      !saved.empty()) {
    std::optional<Parsed> parsed = load_checked(saved, load, ranks, resources);
    if (std::ranges::count(ranks.all_gather(parsed ? "y" : ""), "") == 0) return parsed;
  }
  if (ranks.is_root()) fs::remove(kept.index());
  return std::nullopt;
}

/// Adds the files that hold it to `wanted`.
template <class Parsed>
void keep(const std::string& key, const Parsed& parsed, Bytes (*save)(const Parsed&),
          const Context& context, std::set<fs::path>& wanted) {
  const auto& stores = parsed.stores;
  if (std::ranges::none_of(stores, &SpillStore::is_spilled)) return;
  const KeptFiles kept(key, context);
  wanted.insert(kept.index());
  for (size_t i = 0; i < stores.size(); ++i) wanted.insert(kept.values(i));
  std::error_code ignored;
  if (fs::exists(kept.index(), ignored)) return;
  fs::create_directory(context.parsed_folder, ignored);
  for (size_t i = 0; i < stores.size(); ++i) stores[i]->keep_as(kept.values(i));
  const Bytes saved = save(parsed);
  write_atomically(kept.index(), hash_hex(saved) + saved);
}

/// One rank alone holds a matrix in memory while it fits, so a large one may have no file yet.
StoredRows in_files_if_large(const StoredRows& matrix, const Context& context) {
  const bool has_files = std::ranges::any_of(matrix.stores, &SpillStore::is_spilled);
  return has_files || matrix.bytes() <= 32 << 20 ? matrix : matrix.spilled(context);
}

}  // namespace

std::optional<Table> find_kept_table(const std::string& key, Communicator& ranks,
                                     const Resources& resources) {
  return find_kept(key, load_table, ranks, resources);
}

std::optional<StoredRows> find_kept_matrix(const std::string& key, Communicator& ranks,
                                           const Resources& resources) {
  return find_kept(key, load_rows, ranks, resources);
}

void keep_tables(const ParsedFiles& parsed, const Context& context) {
  std::set<fs::path> wanted;
  const auto note_failure = [&](std::string_view name, const RunError& error) {
    context.note(fmt::format("the next run will parse {} again: {}", name, error.what()));
  };
  for (const auto& [key, table] : parsed.tables) {
    try {
      keep(key, *table, save_table, context, wanted);
    } catch (const RunError& error) {
      note_failure(table->files[0], error);
    }
  }
  for (const auto& [key, matrix] : parsed.matrices) {
    try {
      keep(key, in_files_if_large(*matrix, context), save_rows, context, wanted);
    } catch (const RunError& error) {
      note_failure("a Matrix Market file", error);
    }
  }
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(context.parsed_folder, ignored)) {
    if (!wanted.contains(path)) fs::remove(path, ignored);
  }
}

}  // namespace sunder::arrays
