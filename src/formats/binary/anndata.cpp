// AnnData's .h5ad, from version 0.7 on. /obs and /var are data frames of the cells and the genes:
// groups with a member for each column, and attributes that give their order and the one of names.

#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/binary/hdf5_attributes.hpp"
#include "formats/binary/hdf5_groups.hpp"
#include "formats/table_builder.hpp"

namespace sunder::arrays {
namespace {

std::string index_of(const Hdf5Tree& tree, const std::string& frame) {
  return tree.is_group(frame) ? text_attribute(tree.object(frame), "_index") : "";
}

std::vector<std::string> columns_of(const Hdf5Tree& tree, const std::string& frame) {
  if (!has_attribute(tree.object(frame), "column-order")) {
    throw UserError(
        "{}:{} is a data frame without the attribute column-order, which lists its columns; save "
        "the file again with anndata, or name one column, as in `dataset: {}/NAME`",
        tree.path(), frame, frame);
  }
  return texts_attribute(tree.object(frame), "column-order");
}

/// Empty if the frame has none, as in files older than version 0.7.
Names names_of(const Hdf5Tree& tree, const std::string& frame) {
  const std::string index = index_of(tree, frame);
  if (index.empty()) return {};
  const std::string name = frame + "/" + index;
  if (!tree.has(name + "/codes")) return tree.names(tree.is_group(name) ? name + "/values" : name);
  const std::vector<std::string> categories = tree.names(name + "/categories").read_all();
  const Source codes = tree.numbers(name + "/codes");
  std::vector<int64_t> places(count_of(codes.info.shape));
  codes.read({0, codes.rows()}, DType::i64, places.data());
  std::vector<std::string> names;
  names.reserve(places.size());
  for (const int64_t place : places)
    names.push_back(place >= 0 && place < std::ssize(categories) ? categories[place] : "");
  return Names(std::move(names));
}

/// One column of a data frame, in memory.
class FrameColumn {
 public:
  explicit FrameColumn(std::vector<std::string> texts) { take_texts(std::move(texts)); }

  FrameColumn(const Hdf5Tree& tree, const std::string& frame, const std::string& column) {
    const std::string name = frame + "/" + column;
    const std::string old_categories = frame + "/__categories/" + column;
    if (tree.has(name + "/codes") || tree.has(old_categories)) {
      is_nominal_ = true;
      const bool is_old = !tree.is_group(name);
      const std::string categories = is_old ? old_categories : name + "/categories";
      texts_ =
          tree.names(tree.is_group(categories) ? categories + "/values" : categories).read_all();
      codes_ = read<int64_t>(tree.numbers(is_old ? name : name + "/codes"));
      if (std::ranges::any_of(codes_, [&](int64_t code) { return code >= std::ssize(texts_); }))
        throw UserError("{}:{} is damaged: a code has no category", tree.path(), name);
      return;
    }
    const bool has_mask = tree.has(name + "/mask");
    Contents contents = tree.plain(has_mask ? name + "/values" : name);
    if (contents.texts) {
      take_texts(std::move(*contents.texts));
    } else if (has_mask || is_real(contents.numbers.info.stored)) {
      reals_ = read<double>(contents.numbers);
    } else {
      integers_ = read<int64_t>(contents.numbers);
    }
    if (!has_mask) return;
    for (size_t row = 0; const int64_t is_missing : read<int64_t>(tree.numbers(name + "/mask"))) {
      if (is_missing != 0 && row < reals_.size()) reals_[row] = NAN;
      if (is_missing != 0 && row < codes_.size()) codes_[row] = -1;
      ++row;
    }
  }

  ColumnValues values() const { return {reals_, integers_, codes_, texts_, is_nominal_}; }

 private:
  template <class T>
  static std::vector<T> read(const Source& source) {
    std::vector<T> values(count_of(source.info.shape));
    if (!values.empty()) source.read({0, source.rows()}, dtype_of<T>, values.data());
    return values;
  }

  void take_texts(std::vector<std::string> texts) {
    texts_ = std::move(texts);
    codes_ = Selection(std::ssize(texts_)).to_list();
  }

  std::vector<double> reals_;
  std::vector<int64_t> integers_;
  std::vector<int64_t> codes_;
  std::vector<std::string> texts_;
  bool is_nominal_ = false;
};

/// A table of these columns, after one of row names.
Contents open_frame(const Hdf5Tree& tree, const std::string& name, const std::string& frame,
                    std::vector<std::string> columns) {
  const auto held = std::make_shared<std::vector<FrameColumn>>();
  held->emplace_back(names_of(tree, frame).read_all());
  for (const std::string& column : columns) held->emplace_back(tree, frame, column);
  columns.insert(columns.begin(), "");
  return {.dataset = name,
          .add_to_table = [held, columns, label = tree.path() + ":" + name](TableBuilder& table) {
            table.begin_file(label, columns, true);
            std::vector<ColumnValues> values;
            for (const FrameColumn& column : *held) values.push_back(column.values());
            table.append(values);
          }};
}

/// The frames that name the rows and the columns of the matrix at `name`; empty for none.
std::pair<std::string, std::string> frames_along(const std::string& name) {
  const std::string parent = name.substr(0, name.rfind('/'));
  if (name == "/X" || parent == "/layers") return {"/obs", "/var"};
  if (name == "/raw/X") return {"/obs", "/raw/var"};
  if (parent == "/obsm" || parent == "/obsp") return {"/obs", ""};
  if (parent == "/varm" || parent == "/varp") return {"/var", ""};
  return {};
}

}  // namespace

bool is_anndata(const Hdf5Tree& tree) {
  return text_attribute(tree.object("/"), "encoding-type") == "anndata" ||
         (tree.has("/obs") && tree.has("/var") && tree.has("/X") &&
          (tree.is_sparse("/X") || !index_of(tree, "/obs").empty()));
}

std::optional<Contents> open_anndata(const Hdf5Tree& tree, const std::string& name) {
  if (name.empty()) return open_anndata(tree, "/X");
  if (!tree.has(name)) return std::nullopt;
  if (!index_of(tree, name).empty()) return open_frame(tree, name, name, columns_of(tree, name));
  const size_t slash = name.rfind('/');
  const std::string parent = name.substr(0, slash);
  if (const std::string index = slash > 0 ? index_of(tree, parent) : ""; !index.empty()) {
    if (name.substr(slash + 1) == index) return std::nullopt;
    return open_frame(tree, name, parent, {name.substr(slash + 1)});
  }
  const auto [rows, columns] = frames_along(name);
  if (rows.empty()) return std::nullopt;
  Contents contents = tree.is_sparse(name) ? Contents{.numbers = tree.sparse(name), .dataset = name}
                                           : tree.plain(name);
  if (contents.texts) return contents;
  ArrayInfo& info = contents.numbers.info;
  if (info.sparsity) info.description = "group " + name;
  info.row_names = names_of(tree, rows);
  if (index_of(tree, rows).empty())
    add_note(info.description, "without names, since " + rows + " has no _index");
  if (!columns.empty()) info.column_names = names_of(tree, columns).read_all();
  if ((!info.row_names.empty() && info.row_names.size() != contents.numbers.rows()) ||
      (!info.column_names.empty() && std::ssize(info.column_names) != contents.numbers.columns())) {
    throw UserError("{} is damaged: the names in {} do not fit the shape of {}", tree.path(),
                    columns.empty() ? rows : rows + " and " + columns, name);
  }
  return contents;
}

}  // namespace sunder::arrays
