#include "engine/result/result_group.hpp"

#include "engine/result/large_dataset.hpp"

namespace sunder {

std::vector<Interval> blocks_of(const Shape& shape, int64_t elements_at_once) {
  const int64_t rows = shape.empty() ? 1 : shape[0];
  const int64_t elements = saturating_product(shape);
  std::vector<Interval> blocks;
  for (Interval rest{0, elements > 0 ? rows : 0}; !rest.empty();) {
    blocks.push_back(rest.take(std::max<int64_t>(1, elements_at_once / (elements / rows))));
  }
  return blocks;
}

void ResultGroup::put_rows(const std::string& name, DType type, Shape shape, NumberRows read,
                           bool is_complex) const {
  results_->numbers.insert_or_assign(
      path(name),
      SmallResults::Numbers{type, std::move(shape), std::move(read), is_complex, is_replicated_});
}

void ResultGroup::put_text_rows(const std::string& name, Shape shape, TextRows read) const {
  results_->strings[path(name)] = {std::move(shape), std::move(read)};
}

void ResultGroup::put_bytes(const std::string& name, DType type, Shape shape, Bytes bytes,
                            bool is_complex) const {
  const int64_t row = LargeDataset{"", type, shape, is_complex}.row_bytes();
  put_rows(
      name, type, std::move(shape),
      [row, bytes = std::move(bytes)](Interval rows, void* out) {
        bytes.copy(static_cast<char*>(out), rows.size() * row, rows.begin * row);
      },
      is_complex);
}

void ResultGroup::put(const std::string& name, Shape shape, std::vector<std::string> values) const {
  const int64_t row = LargeDataset{"", DType::u8, shape}.row_bytes();
  put_text_rows(name, std::move(shape), [row, values = std::move(values)](Interval rows) {
    return std::vector(values.begin() + rows.begin * row, values.begin() + rows.end * row);
  });
}

void ResultGroup::discard() const {
  const auto is_here = [&](const auto& entry) { return (entry.first + "/").starts_with(path("")); };
  std::erase_if(results_->numbers, is_here);
  std::erase_if(results_->strings, is_here);
  std::erase_if(results_->attributes, is_here);
  results_->discarded.push_back(prefix_);
}

void ResultGroup::set(const std::string& attribute, Attribute value) const {
  results_->attributes[prefix_.empty() ? "/" : prefix_][attribute] = std::move(value);
}

}  // namespace sunder
