// Lines of a label, or none, and then index:value for each feature that is not 0.

#include <charconv>
#include <limits>
#include <span>

#include "base/quantity.hpp"
#include "data/sparse.hpp"
#include "formats/text/fields.hpp"
#include "formats/text/parse.hpp"

namespace sunder::arrays {
namespace {

constexpr int64_t greatest_index = 100'000'000;

Feature parse_feature(std::string_view field, const Dialect& dialect, const std::string& path,
                      int64_t line) {
  Feature feature;
  const auto [colon, error] = std::from_chars(field.begin(), field.end(), feature.index);
  const bool is_pair = error == std::errc() && colon + 1 < field.end() && *colon == ':';
  const Number number =
      is_pair ? parse_number({colon + 1, field.end()}, dialect.numbers) : Number{};
  if (number.kind == Number::Kind::text) {
    throw UserError(
        "{}:{}: {} is not index:value, as in 3:0.5; if this is not a LIBSVM file, add `format: "
        "text`",
        path, line, quote(field));
  }
  if (feature.index < 0 || feature.index > greatest_index) {
    throw UserError("{}:{}: the index {} is not between 0 and {}", path, line, feature.index,
                    format_count(greatest_index));
  }
  feature.value = number.is_number() ? number.value : std::numeric_limits<double>::quiet_NaN();
  return feature;
}

int64_t ends_offset(const Table::Block& block) {
  return block.offset + 8 * block.rows + block.odd_bytes;
}

/// Where these rows of the block start among its features, and where the last one ends.
std::vector<int64_t> feature_bounds(const Table& table, const Table::Block& block, Interval rows) {
  // Each row starts where the one before it ends.
  std::vector<int64_t> bounds(rows.size() + 1);
  const int64_t known = rows.begin == 0 ? 1 : 0;
  table.store_of(block).read_at(ends_offset(block) + 8 * (rows.begin - 1 + known),
                                bounds.data() + known, 8 * (rows.size() + 1 - known));
  return bounds;
}

}  // namespace

void parse_libsvm(const TextBlock& block, const Dialect& dialect, const std::string& path,
                  BlockBuilder& builder, Interval& indices) {
  std::vector<Feature>& features = builder.features;
  FieldReader reader(block.text, dialect.syntax, block.first_line);
  while (reader.next_record()) {
    const int64_t line = reader.line();
    const auto begin = std::ssize(features);
    for (bool first = true; reader.has_field(); first = false) {
      const std::string_view field = reader.take_field(false);
      const bool is_label = first && field.find(':') == std::string_view::npos;
      if (first) {
        const std::string_view label = is_label ? field : "";
        const Number number = parse_number(label, dialect.numbers);
        if (is_zero_padded(label) || reader.was_quoted()) {
          builder.add_spelled(0, number, label, line, reader.was_quoted());
        } else {
          builder.add(0, number, label, line);
        }
      }
      if (is_label || field.starts_with("qid:")) continue;
      features.push_back(parse_feature(field, dialect, path, line));
    }
    if (reader.is_unclosed()) throw UserError("{}:{}: a quote is never closed", path, line);
    builder.feature_ends.push_back(std::ssize(features));
    const std::span row = std::span(features).subspan(begin);
    if (row.empty()) continue;
    if (!std::ranges::is_sorted(row, {}, &Feature::index))
      std::ranges::sort(row, {}, &Feature::index);
    if (const auto twice = std::ranges::adjacent_find(row, {}, &Feature::index);
        twice != row.end()) {
      throw UserError("{}:{}: the index {} is given twice", path, line, twice->index);
    }
    indices = hull(indices, {row.front().index, row.back().index + 1});
  }
  builder.passed = reader.passed();
}

Source libsvm_features(std::shared_ptr<const Table> table, int64_t index_base, int64_t width) {
  ArrayInfo info{.shape = {table->rows, width}, .description = table->describe()};
  add_note(info.description, fmt::format("indices from {}", index_base));
  Sparsity all;
  for (const Table::Block& block : table->blocks) {
    const Sparsity own = Sparsity::of(feature_bounds(*table, block, {0, block.rows}));
    all = {all.entries + own.entries, std::max(all.per_row, own.per_row)};
  }
  info.sparsity = all;
  return sparse_source(std::move(info), [index_base, table = std::move(table)](Interval rest) {
    SparseRows sparse;
    while (!rest.empty()) {
      const Table::Block& block = table->block_of(rest.begin);
      const int64_t skipped = rest.begin - block.first_row;
      const int64_t rows = rest.take(block.rows - skipped).size();
      const std::vector<int64_t> bounds = feature_bounds(*table, block, {skipped, skipped + rows});
      std::vector<Feature> features(bounds.back() - bounds[0]);
      constexpr int64_t size = sizeof(Feature);
      table->store_of(block).read_at(ends_offset(block) + 8 * block.rows + size * bounds[0],
                                     features.data(), size * std::ssize(features));
      for (int64_t i = 1; i <= rows; ++i)
        sparse.starts.push_back(sparse.entries() + bounds[i] - bounds[0]);
      for (const Feature& feature : features) sparse.add(feature.index - index_base, feature.value);
    }
    return sparse;
  });
}

}  // namespace sunder::arrays
