#include "formats/text/columns.hpp"

#include <limits>
#include <map>
#include <set>

#include "base/quantity.hpp"
#include "base/text.hpp"
#include "data/element.hpp"

namespace sunder::arrays {
namespace {

using As = ColumnUse::As;
using Kind = Number::Kind;

bool is_missing(const Table& table, const Row& row, int64_t column) {
  if (!row.is_odd(column)) return false;
  const OddCell cell = row.odd(column);
  const ColumnFacts& facts = table.facts[column];
  return cell.number.kind == Kind::missing && (facts.texts == 0 || means_missing(cell.text, true));
}

int64_t place_of(const ColumnUse& use, const std::string& text) {
  // Labels are in the order of their bytes. Categories may not be, but each costs a column anyway.
  const std::vector<std::string>& values = use.values;
  const auto found = use.as == As::index ? std::ranges::lower_bound(values, text)
                                         : std::ranges::find(values, text);
  return found != values.end() && *found == text ? found - values.begin() : -1;
}

int64_t place_of(const ColumnUse& use, const Row& row) {
  const int64_t place = place_of(use, row.text(use.column));
  return place >= 0 ? place : place_of(use, row.plain_text(use.column));
}

[[noreturn]] void fail_text(const Table& table, const Row& row, int64_t column) {
  const std::string text = row.text(column);
  std::string fix = "correct it, or leave the column out with `exclude:`";
  if (is_decorated_number(text)) {
    fix =
        "write numbers without units, all with one decimal mark (`decimal:` sets it), or leave the "
        "column out with `exclude:`";
    if (column == 0) fix += "; if these are names, add `row_names: true`";
  } else if (table.facts[column].is_mostly_text(table.rows)) {
    fix = "leave the column out with `exclude:`, or code it as 0/1 with `categorical: true`";
  }
  throw UserError("{}: {} holds {}, which is not a number; {}", row.where(column),
                  table.column_label(column), quote(text), fix);
}

/// Returns false for an unknown category that is tolerated.
bool check_cell(const Table& table, const Row& row, const ColumnUse& use, bool is_boolean,
                const Tolerated& tolerated) {
  const int64_t column = use.column;
  const Number number = row.number(column);
  if (use.as == As::number ? number.kind == Kind::missing : is_missing(table, row, column)) {
    if (tolerated.missing) return true;
    const std::string text = row.text(column);
    throw UserError("{}: {} has a missing value{}; add `missing: drop` or `missing: mean`",
                    row.where(column), table.column_label(column),
                    text.empty() ? "" : " (" + quote(text) + ")");
  }
  if (use.as != As::number) {
    if (place_of(use, row) >= 0) return true;
    if (tolerated.unknown) return false;
    throw UserError(
        "{}: {} holds {}, a category that the training data does not have; "
        "`unknown_categories: ignore` codes it as all zeros",
        row.where(column), table.column_label(column), quote(row.text(column)));
  }
  if (number.kind == Kind::text && !(is_boolean && parse_boolean(row.odd(column).text))) {
    fail_text(table, row, column);
  }
  if (std::isinf(number.value) && !tolerated.infinite) {
    throw UserError("{}: {} holds {}, but this job needs finite numbers", row.where(column),
                    table.column_label(column), quote(row.text(column)));
  }
  return true;
}

void check_cells(const Table& table, const Selection& rows, std::vector<ColumnUse> doubtful,
                 const std::vector<ColumnFacts>& facts, const Tolerated& tolerated) {
  std::erase_if(doubtful, [&](const ColumnUse& use) {
    const ColumnFacts& of = facts[use.column];
    return use.as == As::number && of.texts + of.missing + of.infinite == 0;
  });
  if (doubtful.empty()) return;
  int64_t unknown = 0;
  std::string example;
  const auto visit = [&](int64_t, const Row& row) {
    for (const ColumnUse& use : doubtful) {
      if (check_cell(table, row, use, facts[use.column].is_boolean(), tolerated)) continue;
      if (unknown++ == 0)
        example = quote(row.text(use.column)) + " in " + table.column_label(use.column);
    }
  };
  const auto found = [&] { return ByteWriter().put(unknown).put_string(example).take(); };
  int64_t total = 0;
  for (const Bytes& share : table.scan(rows, visit, found)) {
    ByteReader in(share);
    const auto count = in.get<int64_t>();
    if (total == 0) example = in.get_string();
    total += count;
  }
  if (total == 0) return;
  tolerated.unknown(
      fmt::format("coded as all zeros: {} that the training data does not have, such as {}",
                  counted(total, "value"), example));
}

template <class T>
void write_row(const Table& table, const Row& row, const std::vector<ColumnUse>& uses, T* to) {
  for (const ColumnUse& use : uses) {
    const int64_t column = use.column;
    if (use.as == As::number && !row.is_odd(column)) {
      *to++ = cast_value<T>(row.cells[column]);
    } else if (use.as == As::number) {
      const Number number = row.odd(column).number;
      if (number.kind == Kind::text) {
        *to++ = parse_boolean(row.odd(column).text) == true ? 1 : 0;
        continue;
      }
      const bool exact = std::is_integral_v<T> && number.kind != Kind::real;
      *to++ = exact ? static_cast<T>(number.bits) : cast_value<T>(number.value);
    } else {
      const bool has_value = !is_missing(table, row, column);
      const int64_t place = has_value ? place_of(use, row) : -1;
      const auto unless_missing = [&](int64_t value) {
        return has_value ? static_cast<T>(value) : std::numeric_limits<T>::quiet_NaN();
      };
      if (use.as == As::index) *to++ = unless_missing(place);
      for (int64_t i = 1; use.as == As::indicators && i < std::ssize(use.values); ++i) {
        *to++ = unless_missing(i == place ? 1 : 0);
      }
    }
  }
}

void describe_columns(const Table& table, const std::vector<ColumnUse>& uses,
                      const std::vector<ColumnFacts>& facts, ArrayInfo& info) {
  ColumnFacts all;
  for (const ColumnUse& use : uses) {
    const ColumnFacts& of = facts[use.column];
    const ColumnFacts numbers = use.as == As::number ? of : ColumnFacts{.missing = of.missing};
    all.add(numbers);
    const bool coded = use.as == As::indicators;
    for (size_t i = coded ? 1 : 0; i < (coded ? use.values.size() : 1); ++i) {
      info.column_types.push_back(numbers.type());
      if (table.names.empty()) continue;
      info.column_names.push_back(table.names[use.column] + (coded ? "_" + use.values[i] : ""));
    }
  }
  info.stored = all.type();
  info.shape.push_back(std::ssize(info.column_types));
  if (info.shape[1] == 1) info.shape.pop_back();
  if (std::ranges::count(info.column_types, info.stored) == std::ssize(info.column_types)) {
    info.column_types.clear();
  }
}

}  // namespace

Margin find_margin(const Table& table, std::optional<bool> row_names, bool categorical) {
  const auto is_unnamed = [&](int64_t j) { return table.names.empty() || table.names[j].empty(); };
  Margin margin;
  while (margin.blank + 1 < table.width && is_unnamed(margin.blank) &&
         table.facts[margin.blank].missing == table.rows) {
    ++margin.blank;
  }
  const int64_t first = margin.blank;
  if (!row_names) {
    row_names = table.facts[first].is_mostly_text(table.rows);
    std::set<std::string> seen;
    const Selection start(*row_names ? std::min<int64_t>(table.rows, 1000) : 0);
    table.for_each_row(start, {0, start.size()},
                       [&](int64_t, const Row& row) { seen.insert(row.text(first)); });
    std::erase_if(seen, [](const std::string& text) { return means_missing(text); });
    const auto is_amount = [](const std::string& text) {
      return is_decorated_number(text) && !parse_number(text, {}).is_number();
    };
    if (2 * std::ranges::count_if(seen, is_amount) > std::ssize(seen)) row_names = false;
    margin.names_recur = !seen.empty() && 2 * std::ssize(seen) <= start.size();
    if (categorical && margin.names_recur) row_names = false;
    if (!table.names.empty() && table.width > first + 1 && is_unnamed_index(table.names[first])) {
      row_names = true;
    }
  }
  if (*row_names) margin.row_names = first;
  return margin;
}

Labels kind_of_labels(const Table& table, const Selection& rows, int64_t column) {
  constexpr size_t most_compared = 10'000;
  const ColumnFacts& facts = table.facts[column];
  if (!facts.respelled) return Labels::numbers;
  std::map<std::string, std::string> spellings;
  bool is_padded = false;
  bool merges = false;
  bool has_telling_zero = false;
  table.for_each_row(rows, {0, rows.size()}, [&](int64_t, const Row& row) {
    const Number number = row.number(column);
    if (!number.is_number() || spellings.size() > most_compared) return;
    const std::string text = row.text(column);
    is_padded = is_padded || is_zero_padded(text);
    merges = spellings.emplace(row.plain_text(column), text).first->second != text || merges;
    has_telling_zero =
        has_telling_zero || (text.ends_with('0') && number.value != std::floor(number.value));
  });
  if (is_padded || (facts.quoted && (merges || has_telling_zero))) return Labels::text;
  return merges ? Labels::merged_numbers : Labels::numbers;
}

std::vector<std::string> distinct_values(const Table& table, const Selection& rows, int64_t column,
                                         size_t most) {
  const bool is_text =
      table.facts[column].texts > 0 || kind_of_labels(table, rows, column) == Labels::text;
  std::set<std::string> values;
  const auto add = [&](std::string value) {
    values.insert(std::move(value));
    if (values.size() <= most) return;
    throw UserError("{}: {} has more than {} different values, too many for categories",
                    table.files[0], table.column_label(column), format_count(most));
  };
  const auto visit = [&](int64_t, const Row& row) {
    if (!is_missing(table, row, column)) add(is_text ? row.text(column) : row.plain_text(column));
  };
  const auto found = [&] {
    ByteWriter out;
    for (const std::string& value : values) out.put_string(value);
    return out.take();
  };
  for (const Bytes& share : table.scan(rows, visit, found)) {
    for (ByteReader in(share); !in.at_end();) add(in.get_string());
  }
  return {values.begin(), values.end()};
}

std::vector<std::string> categories_of(const Table& table, const Selection& rows, int64_t column,
                                       size_t most) {
  std::vector<std::string> sorted = distinct_values(table, rows, column, most);
  const auto number = [](const std::string& text) { return parse_number(text, {}); };
  if (std::ranges::all_of(sorted, &Number::is_number, number)) {
    std::ranges::stable_sort(sorted, {},
                             [&](const std::string& text) { return number(text).value; });
  }
  return sorted;
}

std::vector<bool> incomplete_rows(const Table& table, const Selection& rows,
                                  const std::vector<int64_t>& columns) {
  std::vector<int64_t> doubtful = columns;
  std::erase_if(doubtful, [&](int64_t j) { return table.facts[j].missing == 0; });
  std::vector<bool> incomplete(rows.size());
  if (doubtful.empty()) return incomplete;
  ByteWriter places;
  const auto visit = [&](int64_t place, const Row& row) {
    if (std::ranges::any_of(doubtful, [&](int64_t j) { return is_missing(table, row, j); }))
      places.put(place);
  };
  for (const Bytes& share : table.scan(rows, visit, [&] { return places.take(); })) {
    for (ByteReader in(share); !in.at_end();) incomplete[in.get<int64_t>()] = true;
  }
  return incomplete;
}

Source table_values(const std::shared_ptr<const Table>& table, const Selection& rows,
                    const std::vector<ColumnUse>& uses, std::optional<int64_t> row_names,
                    const Tolerated& tolerated) {
  const std::vector<ColumnFacts> facts = table->facts_of(rows);
  Source source{.info = {.shape = {rows.size()}, .description = table->describe()}};
  ArrayInfo& info = source.info;
  describe_columns(*table, uses, facts, info);
  if (row_names) {
    add_note(info.description, "row names in " + table->column_label(*row_names));
    info.row_names = names_in_column(table, rows, *row_names);
  }
  if (std::ranges::any_of(uses, [&](const ColumnUse& use) {
        return use.as == As::number && facts[use.column].is_boolean();
      })) {
    add_note(info.description, "true and false as 1 and 0");
  }
  check_cells(*table, rows, uses, facts, tolerated);
  source.read = [=, width = source.columns()](Interval block, DType type, void* out) {
    with_read_type(type, [&]<class T>(T) {
      table->for_each_row(rows, block, [&](int64_t place, const Row& row) {
        write_row(*table, row, uses, static_cast<T*>(out) + (place - block.begin) * width);
      });
    });
  };
  return source;
}

}  // namespace sunder::arrays
