#include "formats/text/table.hpp"

#include <limits>

#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace sunder::arrays {
namespace {

using Kind = Number::Kind;

constexpr uint64_t nan_bits = 0x7ff8'0000'0000'0000;

/// An odd cell as it is stored, before its text.
struct OddHeader {
  int64_t line;
  uint64_t payload;  ///< an integer's bits, or a real number's
  std::uint32_t size;
  Kind kind;
};

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

std::array<char, 32> checksum_of(std::initializer_list<std::string_view> parts) {
  Hasher hasher;
  for (const std::string_view part : parts) hasher.add(part);
  std::array<char, 32> checksum{};
  hasher.hex().copy(checksum.data(), checksum.size());
  return checksum;
}

}  // namespace

void ColumnFacts::count(const Number& number, std::string_view text) {
  booleans += number.kind == Kind::text && parse_boolean(text) ? 1 : 0;
  texts += number.kind == Kind::text ? 1 : 0;
  missing += number.kind == Kind::missing ? 1 : 0;
  infinite += std::isinf(number.value) ? 1 : 0;
  real = real || number.kind == Kind::real;
  negative = negative || number.value < 0;
  beyond_int64 = beyond_int64 || number.kind == Kind::unsigned_integer;
}

void ColumnFacts::add(const ColumnFacts& other) {
  texts += other.texts;
  booleans += other.booleans;
  respelled = respelled || other.respelled;
  quoted = quoted || other.quoted;
  missing += other.missing;
  infinite += other.infinite;
  real = real || other.real;
  negative = negative || other.negative;
  beyond_int64 = beyond_int64 || other.beyond_int64;
  is_nominal = is_nominal || other.is_nominal;
}

DType ColumnFacts::type() const {
  if (real || missing > 0 || (negative && beyond_int64)) return DType::f64;
  return beyond_int64 ? DType::u64 : DType::i64;
}

void BlockBuilder::add(int64_t column, const Number& number, std::string_view text, int64_t line) {
  facts[column].count(number, text);
  const bool real = number.kind == Kind::real;
  if (number.is_number() &&
      (real ? std::isfinite(number.value) : std::abs(number.value) < 0x1p53)) {
    cells.push_back(number.value);
  } else {
    add_odd(number, text, line);
  }
}

void BlockBuilder::add_spelled(int64_t column, const Number& number, std::string_view text,
                               int64_t line, bool is_quoted) {
  if (!number.is_number() || format_number(number.value) == text) {
    return add(column, number, text, line);
  }
  facts[column].count(number, text);
  facts[column].respelled = true;
  facts[column].quoted = facts[column].quoted || is_quoted;
  add_odd(number, text, line);
}

void BlockBuilder::add_odd(const Number& number, std::string_view text, int64_t line) {
  const bool real = number.kind == Kind::real;
  cells.push_back(std::bit_cast<double>(nan_bits | odd_cells.size()));
  const OddHeader header{line, real ? std::bit_cast<uint64_t>(number.value) : number.bits,
                         static_cast<std::uint32_t>(text.size()), number.kind};
  odd_cells.append(reinterpret_cast<const char*>(&header), sizeof header).append(text);
}

OddCell Row::odd(int64_t column) const {
  const char* at = odd_cells + (std::bit_cast<uint64_t>(cells[column]) & ~nan_bits);
  OddHeader header{};
  std::memcpy(&header, at, sizeof header);
  Number number{header.kind, std::numeric_limits<double>::quiet_NaN(),
                static_cast<int64_t>(header.payload)};
  if (header.kind == Kind::real) number.value = std::bit_cast<double>(header.payload);
  if (header.kind == Kind::integer) number.value = static_cast<double>(number.bits);
  if (header.kind == Kind::unsigned_integer) number.value = static_cast<double>(header.payload);
  return {number, header.line, {at + sizeof header, header.size}};
}

std::string Row::text(int64_t column) const {
  return is_odd(column) ? as_utf8(odd(column).text) : format_number(cells[column]);
}

std::string Row::plain_text(int64_t column) const {
  const Number cell = number(column);
  return cell.is_number() && std::abs(cell.value) < 0x1p53 ? format_number(cell.value)
                                                           : text(column);
}

std::string Row::where(int64_t column) const {
  const int64_t line = is_odd(column) ? odd(column).line : 0;
  return line > 0 ? fmt::format("{}:{}", *file, line) : *file;
}

Table::Block store_block(BlockBuilder& builder, SpillStore& store) {
  const std::initializer_list<std::string_view> parts{bytes_of(builder.cells), builder.odd_cells,
                                                      bytes_of(builder.feature_ends),
                                                      bytes_of(builder.features)};
  Table::Block block{.rows = std::ssize(builder.cells) / std::ssize(builder.facts),
                     .offset = store.append(parts),
                     .odd_bytes = std::ssize(builder.odd_cells),
                     .checksum = checksum_of(parts)};
  for (const std::string_view part : parts) block.bytes += std::ssize(part);
  builder.cells.clear();
  builder.odd_cells.clear();
  builder.feature_ends.clear();
  builder.features.clear();
  return block;
}

void Table::append(Block block) {
  block.first_row = rows;
  block.file = std::ssize(files) - 1;
  rows += block.rows;
  if (block.rows > 0) blocks.push_back(block);
}

const Table::Block& Table::block_of(int64_t row) const {
  return std::ranges::upper_bound(blocks, row, {}, &Block::first_row)[-1];
}

bool Table::is_intact(const Block& block) const {
  Bytes bytes(block.bytes, 0);
  store_of(block).read_at(block.offset, bytes.data(), block.bytes);
  return checksum_of({bytes}) == block.checksum;
}

void Table::for_each_row(const Selection& wanted, Interval wanted_places,
                         const std::function<void(int64_t, const Row&)>& visit) const {
  constexpr int64_t cell_bytes = sizeof(double);
  auto [selected, places, origin] = wanted.in_order(wanted_places);
  std::vector<double> cells;
  std::string odd_cells;
  for (const Block* loaded = nullptr; !places.empty();) {
    const int64_t first = selected[places.begin];
    const Block& block = block_of(first);
    const Interval run = selected.take_rising(places, block.first_row + block.rows);
    cells.resize((selected[run.end - 1] + 1 - first) * width);
    store_of(block).read_at(block.offset + (first - block.first_row) * width * cell_bytes,
                            cells.data(), std::ssize(cells) * cell_bytes);
    if (std::exchange(loaded, &block) != &block) {
      odd_cells.resize(block.odd_bytes);
      store_of(block).read_at(block.offset + block.rows * width * cell_bytes, odd_cells.data(),
                              block.odd_bytes);
    }
    for (int64_t place = run.begin; place < run.end; ++place) {
      visit(origin[place],
            {&cells[(selected[place] - first) * width], odd_cells.data(), &files[block.file]});
    }
  }
}

std::vector<Bytes> Table::scan(const Selection& wanted,
                               const std::function<void(int64_t, const Row&)>& visit,
                               const std::function<Bytes()>& found) const {
  if (!divide) {
    for_each_row(wanted, {0, wanted.size()}, visit);
    return {found()};
  }
  const Selection::InOrder sorted = wanted.in_order({0, wanted.size()});
  return divide(wanted.size(), [&](Interval share) {
    for_each_row(sorted.indices, share,
                 [&](int64_t place, const Row& row) { visit(sorted.origin[place], row); });
    return found();
  });
}

std::vector<ColumnFacts> Table::facts_of(const Selection& selected) const {
  std::vector<ColumnFacts> found = facts;
  const bool plain = std::ranges::all_of(
      facts, [](const ColumnFacts& of) { return of.texts + of.missing + of.infinite == 0; });
  if (plain || selected.is_all_of(rows)) return found;
  for (ColumnFacts& of : found) of.texts = of.booleans = of.missing = of.infinite = 0;
  std::vector<ColumnFacts> own(width);
  const auto count = [&](int64_t, const Row& row) {
    for (int64_t j = 0; j < width; ++j) {
      if (row.is_odd(j)) own[j].count(row.odd(j).number, row.odd(j).text);
    }
  };
  for (const Bytes& share : scan(selected, count, [&] { return Bytes(bytes_of(own)); })) {
    ByteReader in(share);
    for (ColumnFacts& of : found) of.add(in.get<ColumnFacts>());
  }
  return found;
}

std::string Table::describe() const {
  std::vector<std::string> parts;
  if (passed.comments > 0) parts.push_back(counted(passed.comments, "comment line"));
  if (passed.trailing_comments > 0)
    parts.push_back(counted(passed.trailing_comments, "trailing comment"));
  if (passed.blank > 0) parts.push_back(counted(passed.blank, "blank line"));
  if (passed.empty_rows > 0) parts.push_back(counted(passed.empty_rows, "empty row"));
  std::string description = notes;
  if (!parts.empty()) add_note(description, join(parts, " and ") + " passed over");
  return description;
}

int64_t Table::counted_row(int64_t row) const {
  return row + (std::ranges::upper_bound(empty_rows, row) - empty_rows.begin());
}

std::string Table::column_label(int64_t column) const {
  if (libsvm) return "the label";
  const bool named = !names.empty() && !names[column].empty();
  return "column " + (named ? quote(names[column]) : std::to_string(column));
}

Names names_in_column(std::shared_ptr<const Table> table, const Selection& rows, int64_t column) {
  return {rows.size(), [table = std::move(table), rows, column](Interval places) {
            std::vector<std::string> names(places.size());
            table->for_each_row(rows, places, [&](int64_t place, const Row& row) {
              names[place - places.begin] = row.text(column);
            });
            return names;
          }};
}

Table small_table(BlockBuilder& builder, std::string file) {
  Table table{.files = {std::move(file)},
              .width = std::ssize(builder.facts),
              .facts = builder.facts,
              .stores = {std::make_shared<SpillStore>()}};
  table.append(store_block(builder, *table.stores[0]));
  return table;
}

}  // namespace sunder::arrays
