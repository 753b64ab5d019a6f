#pragma once

#include <map>
#include <optional>

#include "comm/communicator.hpp"
#include "data/stored_rows.hpp"
#include "formats/text/table.hpp"

/// Large parsed text that a stopped run leaves in the context's `parsed_folder`, so that the next
/// run need not parse it again. Losing it costs only time. A key tells the files and their
/// dialects.
namespace sunder::arrays {

/// Collective: nothing unless the table is there and undamaged.
std::optional<Table> find_kept_table(const std::string& key, Communicator& ranks,
                                     const Resources& resources);

/// Likewise.
std::optional<StoredRows> find_kept_matrix(const std::string& key, Communicator& ranks,
                                           const Resources& resources);

/// All the text that a run has parsed, by key.
struct ParsedFiles {
  std::map<std::string, std::shared_ptr<const Table>> tables;
  std::map<std::string, std::shared_ptr<const StoredRows>> matrices;
};

/// Keeps those that are large or have spilled, and removes all others.
void keep_tables(const ParsedFiles& parsed, const Context& context);

}  // namespace sunder::arrays
