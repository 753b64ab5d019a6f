#include "jobs/inputs/shards.hpp"

#include <algorithm>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "formats/formats.hpp"
#include "formats/text/join.hpp"
#include "formats/text/saving.hpp"
#include "jobs/inputs/options.hpp"
#include "jobs/inputs/selection_keys.hpp"
#include "jobs/inputs/text_division.hpp"
#include "jobs/inputs/text_keys.hpp"

namespace sunder::arrays {
namespace {

TextFile examine(const std::string& path, const Node& options, const ForeignFormats* sheets) {
  TextOptions stated = text_options(options);
  std::shared_ptr<const std::string> contents;
  if (sheets != nullptr) {
    stated.delimiter = ',';
    stated.decimal = '.';
    stated.quote = true;
    contents = std::make_shared<std::string>(sheets->as_csv(path, text_or(options, "dataset", "")));
  }
  Dialect dialect = detect_dialect(path, stated, contents);
  return {path, File(path, File::Mode::read).size(), std::move(dialect)};
}

/// Collective.
std::vector<TextFile> examine_all(const std::vector<std::string>& paths, const Node& options,
                                  const ForeignFormats* sheets, const Readers& readers) {
  const auto examine_share = [&](Interval share) {
    std::vector<TextFile> own;
    for (int64_t i = share.begin; i < share.end; ++i)
      own.push_back(examine(paths[i], options, sheets));
    return save_text_files(own);
  };
  std::vector<TextFile> files;
  for (const Bytes& saved : readers.divide(std::ssize(paths), examine_share))
    std::ranges::move(load_text_files(saved), std::back_inserter(files));
  return files;
}

/// Collective: what each rank has parsed.
std::vector<ParsedText> parse_parts(const std::vector<TextFile>& files, const Readers& readers,
                                    const Resources& resources) {
  const std::vector<OwnPart> parts = divide_text(files, readers);
  // Every rank will hold what any rank keeps in memory, so they share the allowance as the text.
  double own_bytes = 1;
  double all_bytes = 1;
  for (const TextFile& file : files) all_bytes += static_cast<double>(file.size);
  for (const auto& [file, part] : parts)
    own_bytes += static_cast<double>(std::min(part.bytes.end, files[file].size) - part.bytes.begin);
  const auto allowance = static_cast<double>(std::min<int64_t>(32 << 20, resources.memory / 16));
  ParsedText own{std::make_shared<SpillStore>(
      *resources.context, static_cast<int64_t>(allowance * (own_bytes / all_bytes)))};
  for (const auto& [file, part] : parts) {
    if (!own.failure) parse_part(files[file], file, part, resources, own);
  }
  Communicator& ranks = readers.ranks;
  std::vector<ParsedText> all(ranks.size());
  if (ranks.size() > 1) {
    std::vector<Bytes> saved = gather_in_rounds(ranks, save_parsed(own));
    for (int rank = 0; rank < ranks.size(); ++rank) {
      if (rank != ranks.rank())
        all[rank] = load_parsed(std::exchange(saved[rank], {}), *resources.context);
    }
  }
  all[ranks.rank()] = std::move(own);
  return all;
}

}  // namespace

TextShards::TextShards(const std::vector<std::string>& paths, const Node& options,
                       const ForeignFormats* sheets, const Readers& readers)
    : readers_(readers), shards_(examine_all(paths, options, sheets, readers)) {
  std::set<std::string> headers;
  for (const auto& [path, size, dialect] : shards_) {
    if (dialect.only_line.empty() && !dialect.header_line.empty())
      headers.insert(dialect.header_line);
  }
  without_rows_ = static_cast<int64_t>(std::erase_if(
      shards_, [&](const TextFile& shard) { return headers.contains(shard.dialect.only_line); }));
  for (auto& [path, size, dialect] : shards_) {
    if (dialect.libsvm) continue;
    const Node* rows = options.find("rows");
    if (rows != nullptr && paths.size() == 1 && flag(options, "transpose") != true &&
        options.find("reshape") == nullptr) {
      dialect.wanted_rows = end_of_selection(*rows);
    }
    if (const Node* ids = options.find("ids")) {
      dialect.spelled[parse_column(*ids, dialect.syntax.width, dialect.names)] = true;
    }
    if (flag(options, "row_names") == true) dialect.spelled[0] = true;
    // One shard may show that a column holds names, where another has only such as 1E3.
    const std::vector<bool>& first = shards_[0].dialect.spelled;
    for (size_t j = 0; j < std::min(first.size(), dialect.spelled.size()); ++j) {
      if (first[j]) dialect.spelled[j] = true;
    }
  }
}

std::string TextShards::reading() const {
  Hasher hash;
  for (const auto& [path, size, dialect] : shards_) {
    const Syntax& syntax = dialect.syntax;
    hash.add(fmt::format("{} {} {} {} {} {} {} {} {} {} {};", dialect.libsvm, dialect.encoding,
                         syntax.delimiter, syntax.comment, syntax.has_quotes,
                         static_cast<int>(syntax.marked_rows), syntax.width,
                         dialect.numbers.decimal, dialect.numbers.grouping, dialect.first_line,
                         join(dialect.names, "\n")));
  }
  return hash.hex();
}

std::string TextShards::spelling() const {
  Hasher hash;
  for (const auto& [path, size, dialect] : shards_) {
    hash.add(std::string(dialect.spelled.begin(), dialect.spelled.end()));
  }
  return hash.hex();
}

Table TextShards::parse(const Resources& resources) const {
  constexpr size_t most_warnings = 10;
  require_same_columns(shards_);
  Table table = join_parsed(shards_, parse_parts(shards_, readers_, resources));
  const TextFile* with_marks = nullptr;
  for (const TextFile& shard : shards_) {
    if (!shard.dialect.has_decimal_marks) continue;
    if (with_marks == nullptr) with_marks = &shard;
    if (shard.dialect.numbers.decimal == with_marks->dialect.numbers.decimal) continue;
    table.warnings.push_back(fmt::format(
        "{} is read with the decimal mark '{}', and {} with '{}'; `decimal:` sets one for both",
        with_marks->path, with_marks->dialect.numbers.decimal, shard.path,
        shard.dialect.numbers.decimal));
  }
  const bool only_names = table.rows == 1 && table.width > 1 &&
                          std::ranges::all_of(table.facts, [](const ColumnFacts& facts) {
                            return facts.is_mostly_text(1);
                          });
  if (table.rows == 0 || only_names) {
    throw UserError("{} has a header but no values", shards_[0].path);
  }
  if (without_rows_ > 0)
    add_note(table.notes, counted(without_rows_, "file") + " with only a header");
  if (const size_t count = table.warnings.size(); count > most_warnings) {
    table.warnings.resize(most_warnings);
    table.warnings.push_back(fmt::format("the files from {} on have {} more such warnings",
                                         shards_[0].path, count - most_warnings));
  }
  return table;
}

}  // namespace sunder::arrays
