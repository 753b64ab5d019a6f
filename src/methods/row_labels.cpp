#include "methods/row_labels.hpp"

namespace sunder {

void put_row_labels(const ResultGroup& result, const Array& array, const std::string& prefix) {
  const ArrayInfo& info = array.info();
  if (!info.row_names.empty()) {
    result.put_text_rows(prefix + "row_names", {info.row_names.size()},
                         [names = info.row_names](Interval rows) { return names.read(rows); });
  }
  put_kept_rows(result, info.kept_rows, prefix);
  if (!prefix.empty()) return;
  result.set_input(std::make_shared<ArrayInfo>(ArrayInfo{.shape = {array.rows()},
                                                         .row_names = info.row_names,
                                                         .kept_rows = info.kept_rows,
                                                         .dropped = info.dropped}));
}

void put_kept_rows(const ResultGroup& result, const arrays::Selection& kept,
                   const std::string& prefix) {
  if (kept.empty()) return;
  result.replicated().put_rows(prefix + "kept_rows", DType::i64, {kept.size()},
                               [kept](Interval rows, void* out) {
                                 for (int64_t i = 0; i < rows.size(); ++i)
                                   static_cast<int64_t*>(out)[i] = kept[rows.begin + i];
                               });
}

}  // namespace sunder
