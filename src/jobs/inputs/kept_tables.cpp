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
std::optional<Table> load_checked(const Bytes& saved, Communicator& ranks,
                                  const Resources& resources) try {
  Table table = load_table(saved, *resources.context);
  const Interval own = Readers{ranks}.share_of(std::ssize(table.blocks), ranks.rank());
  std::atomic<bool> is_intact = true;
  resources.pool->for_each(own.size(), [&](int64_t index, int) {
    if (!table.is_intact(table.blocks[own.begin + index])) is_intact = false;
  });
  return is_intact ? std::optional(std::move(table)) : std::nullopt;
} catch (const RunError&) {
  return std::nullopt;
}

}  // namespace

std::optional<Table> find_kept_table(const std::string& key, Communicator& ranks,
                                     const Resources& resources) {
  if (resources.context->parsed_folder.empty()) return std::nullopt;
  const KeptFiles kept(key, *resources.context);
  if (const Bytes saved = ranks.broadcast(ranks.is_root() ? read_index(kept) : "");
      !saved.empty()) {
    std::optional<Table> table = load_checked(saved, ranks, resources);
    if (std::ranges::count(ranks.all_gather(table ? "y" : ""), "") == 0) return table;
  }
  if (ranks.is_root()) fs::remove(kept.index());
  return std::nullopt;
}

void keep_tables(const std::map<std::string, std::shared_ptr<const Table>>& by_key,
                 const Context& context) {
  std::set<fs::path> wanted;
  std::error_code ignored;
  for (const auto& [key, table] : by_key) {
    const auto& stores = table->stores;
    if (std::ranges::none_of(stores, &SpillStore::is_spilled)) continue;
    const KeptFiles kept(key, context);
    wanted.insert(kept.index());
    for (size_t i = 0; i < stores.size(); ++i) wanted.insert(kept.values(i));
    if (fs::exists(kept.index(), ignored)) continue;
    fs::create_directory(context.parsed_folder, ignored);
    try {
      for (size_t i = 0; i < stores.size(); ++i) stores[i]->keep_as(kept.values(i));
      const Bytes saved = save_table(*table);
      write_atomically(kept.index(), hash_hex(saved) + saved);
    } catch (const RunError& error) {
      context.note(
          fmt::format("the next run will parse {} again: {}", table->files[0], error.what()));
    }
  }
  for (const fs::path& path : fs::directory_iterator(context.parsed_folder, ignored)) {
    if (!wanted.contains(path)) fs::remove(path, ignored);
  }
}

}  // namespace sunder::arrays
