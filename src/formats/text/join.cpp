#include "formats/text/join.hpp"

#include "base/failure.hpp"
#include "base/text.hpp"

namespace sunder::arrays {
namespace {

void append_file(const TextFile& file, const std::vector<ParsedBlock>& blocks, Table& table) {
  const auto& [path, size, dialect] = file;
  table.files.push_back(path);
  PassedLines passed = dialect.passed;
  bool is_utf8 = sunder::is_utf8(dialect.header_line);
  for (const ParsedBlock& parsed : blocks) {
    for (const int64_t row : parsed.empty_rows) table.empty_rows.push_back(table.rows + row);
    table.append(parsed.block);
    passed.add(parsed.passed);
    is_utf8 = is_utf8 && parsed.is_utf8;
  }
  std::erase(table.empty_rows, table.rows);
  table.passed.add(passed);
  table.warnings.insert(table.warnings.end(), dialect.warnings.begin(), dialect.warnings.end());
  if (passed.first_like_row > 0) {
    table.warnings.push_back(fmt::format(
        "{}:{}: the line is passed over as a comment, though it would fit the table; `comment: "
        "false` reads it, and `comment: \"#\"` confirms it",
        path, passed.first_like_row));
  }
  if (!is_utf8) {
    table.warnings.push_back(
        path + " is not UTF-8, so its text is read as Windows-1252; `encoding:` sets it");
  }
}

}  // namespace

void require_same_columns(const std::vector<TextFile>& files) {
  const Dialect& top = files[0].dialect;
  for (const auto& [path, size, dialect] : files) {
    if (dialect.libsvm != top.libsvm || dialect.syntax.width != top.syntax.width) {
      throw UserError("{} cannot be stacked under {}: it has {} columns ({}), not {} ({})", path,
                      files[0].path, dialect.syntax.width, dialect.notes, top.syntax.width,
                      top.notes);
    }
    if (dialect.names.empty() || top.names.empty() || dialect.names == top.names) continue;
    const auto [here, there] = std::ranges::mismatch(dialect.names, top.names);
    throw UserError("{} cannot be stacked under {}: its header has {} in place of {}", path,
                    files[0].path, quote(*here), quote(*there));
  }
}

Table join_parsed(const std::vector<TextFile>& files, const std::vector<ParsedText>& readers) {
  const Dialect& top = files[0].dialect;
  Table table{.names = top.names,
              .notes = top.notes,
              .width = top.syntax.width,
              .facts = std::vector<ColumnFacts>(top.syntax.width),
              .libsvm = top.libsvm};
  std::vector<std::vector<ParsedBlock>> by_file(files.size());
  std::optional<Error> failure;
  for (const ParsedText& parsed : readers) {
    for (const ParsedBlock& block : parsed.blocks) {
      by_file[block.block.file].emplace_back(block).block.store = std::ssize(table.stores);
    }
    if (!parsed.blocks.empty()) table.stores.push_back(parsed.store);
    for (size_t j = 0; j < parsed.facts.size(); ++j) table.facts[j].add(parsed.facts[j]);
    table.indices = hull(table.indices, parsed.indices);
    failure = parsed.failure;
    if (failure) break;
  }
  for (size_t i = 0; i < files.size(); ++i) append_file(files[i], by_file[i], table);
  if (!failure) return table;
  if (table.rows < top.wanted_rows) rethrow(*failure);
  table.is_cut_short = true;
  add_note(table.notes, fmt::format("what follows {} passed over", counted(table.rows, "row")));
  return table;
}

}  // namespace sunder::arrays
