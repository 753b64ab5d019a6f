#include "formats/text/tenx_folder.hpp"

#include <filesystem>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/quantity.hpp"
#include "formats/text/stream.hpp"

namespace sunder::arrays {
namespace {

/// The one file whose name ends so, also with .gz. Archives put a sample's name in front.
std::string find_part(const std::string& folder, std::initializer_list<std::string> endings) {
  std::vector<std::string> found;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(folder, no_folder)) {
    std::string name = entry.path().filename();
    if (name.ends_with(".gz")) name.resize(name.size() - 3);
    if (name.starts_with('.')) continue;
    for (const std::string& ending : endings) {
      if (name.ends_with(ending)) found.push_back(entry.path());
    }
  }
  std::ranges::sort(found);
  if (found.size() == 2 && found[1] == found[0] + ".gz") found.pop_back();
  return found.size() == 1 ? found[0] : "";
}

/// Of each line the field at this place, or its last if it has fewer.
std::vector<std::string> read_field(const std::string& path, int place) {
  std::vector<std::string> fields;
  for_each_line(path, [&](std::string_view line, int64_t /*number*/) {
    if (line.empty()) return;
    for (int i = 0; i < place; ++i) line.remove_prefix(line.find('\t') + 1);
    fields.push_back(as_utf8(line.substr(0, line.find('\t'))));
  });
  return fields;
}

std::vector<std::string> read_names(const std::string& path, int place, int64_t count,
                                    std::string_view noun) {
  std::vector<std::string> names = read_field(path, place);
  if (std::ssize(names) == count) return names;
  throw UserError("{} has {}, but the matrix beside it has {}", path,
                  counted(std::ssize(names), "line"), counted(count, noun));
}

}  // namespace

std::vector<std::string> files_of_tenx_folder(const std::string& path) {
  std::vector<std::string> files{find_part(path, {"matrix.mtx"}), find_part(path, {"barcodes.tsv"}),
                                 find_part(path, {"features.tsv", "genes.tsv"})};
  std::erase(files, "");
  return files;
}

bool is_tenx_folder(const std::string& path) { return !find_part(path, {"matrix.mtx"}).empty(); }

Contents open_tenx_folder(const std::string& path,
                          const std::function<Source(const std::string&)>& read_transposed) {
  const std::vector<std::string> files = files_of_tenx_folder(path);
  if (files.size() < 3) {
    throw UserError(
        "{} needs one barcodes.tsv and one features.tsv (or genes.tsv) beside its matrix.mtx; to "
        "read the matrix alone, name that file",
        path);
  }
  Source cells = read_transposed(files[0]);
  cells.info.row_names = Names(read_names(files[1], 0, cells.rows(), "cell"));
  cells.info.column_names = read_names(files[2], 1, cells.columns(), "feature");
  cells.info.description = "10x Genomics, cells as rows";
  return {.numbers = std::move(cells), .feature_types = read_field(files[2], 2)};
}

}  // namespace sunder::arrays
