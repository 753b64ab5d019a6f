#pragma once

#include "formats/text/matrix_market.hpp"
#include "formats/text/parse.hpp"

/// What is known of text, as bytes for other readers or a later run. A store that has spilled is
/// saved as the name of its file.
namespace sunder::arrays {

/// Raise it when a text would parse or be saved otherwise, so that no run takes up an older table.
inline constexpr int table_format = 4;

Bytes save_table(const Table& table);
Table load_table(const Bytes& bytes, const Context& context);

Bytes save_parsed(const ParsedText& parsed);
ParsedText load_parsed(const Bytes& bytes, const Context& context);

Bytes save_entries(const ParsedEntries& parsed);
ParsedEntries load_entries(const Bytes& bytes, const Context& context);

Bytes save_rows(const StoredRows& rows);
StoredRows load_rows(const Bytes& bytes, const Context& context);

Bytes save_text_files(const std::vector<TextFile>& files);
std::vector<TextFile> load_text_files(const Bytes& bytes);

}  // namespace sunder::arrays
