#include "formats/table_builder.hpp"

namespace sunder::arrays {
namespace {

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

int64_t length_of(const ColumnValues& column) {
  return std::ssize(column.reals) + std::ssize(column.integers) + std::ssize(column.codes);
}

void add_cell(BlockBuilder& builder, int64_t place, const ColumnValues& column, int64_t row) {
  using enum Number::Kind;
  if (!column.reals.empty()) {
    const double value = column.reals[row];
    builder.add(place, {std::isnan(value) ? missing : real, value}, std::isinf(value) ? "inf" : "",
                0);
  } else if (!column.integers.empty()) {
    const int64_t value = column.integers[row];
    const Number number{integer, static_cast<double>(value), value};
    builder.add(place, number, std::abs(number.value) < 0x1p53 ? "" : std::to_string(value), 0);
  } else {
    const std::string_view cell =
        column.codes[row] < 0 ? "" : std::string_view(column.texts.at(column.codes[row]));
    Number number = parse_number(cell, {});
    if (column.is_nominal && number.kind == missing && !cell.empty()) number = {text};
    builder.add_spelled(place, number, cell, 0, true);
  }
}

}  // namespace

void TableBuilder::begin_file(std::string name, std::vector<std::string> names,
                              std::optional<bool> has_row_names) {
  if (is_begun() && names != table_.names) {
    throw UserError("{} cannot be stacked under {}: it has other columns", name, table_.files[0]);
  }
  for (const std::string& column : names) hasher_.add(ByteWriter().put_string(column).take());
  hasher_.add(has_row_names == true ? "named" : "");
  table_.files.push_back(std::move(name));
  table_.names = std::move(names);
  table_.has_row_names = has_row_names;
}

void TableBuilder::append(const std::vector<ColumnValues>& columns) {
  if (table_.rows == 0)
    table_.width = table_.names.empty() ? std::ssize(columns) : std::ssize(table_.names);
  if (columns.empty() || std::ssize(columns) != table_.width) {
    throw UserError("{} has rows of {} columns, not {}", table_.files.back(), columns.size(),
                    table_.width);
  }
  for (const ColumnValues& column : columns) {
    if (length_of(column) != length_of(columns[0]))
      throw UserError("{}: its columns differ in length", table_.files.back());
    hasher_.add(bytes_of(column.reals)).add(bytes_of(column.integers)).add(bytes_of(column.codes));
    hasher_.add(column.is_nominal ? "nominal" : "");
    for (const std::string& text : column.texts) hasher_.add(ByteWriter().put_string(text).take());
  }
  table_.facts.resize(table_.width);
  BlockBuilder builder{.facts = std::vector<ColumnFacts>(table_.width)};
  for (Interval rest{0, length_of(columns[0])}; !rest.empty();) {
    const Interval rows = rest.take(ceil_div(1 << 17, table_.width));
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      for (int64_t j = 0; j < table_.width; ++j) add_cell(builder, j, columns[j], row);
    }
    table_.append(store_block(builder, *table_.stores[0]));
  }
  for (int64_t j = 0; j < table_.width; ++j) {
    builder.facts[j].is_nominal = columns[j].is_nominal;
    table_.facts[j].add(builder.facts[j]);
  }
}

TableArray::TableArray(TableBuilder& builder)
    : digest_(builder.digest()),
      table_(std::make_shared<const Table>(builder.take())),
      info_{{table_->rows, table_->width}} {}

}  // namespace sunder::arrays
