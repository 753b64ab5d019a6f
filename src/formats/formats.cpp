// Every format that sunder knows: those that it reads, and those that it refuses by name.

#include "formats/formats.hpp"

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/text.hpp"
#include "formats/binary/hdf5_file.hpp"
#include "formats/binary/npy.hpp"
#include "formats/binary/npz.hpp"
#include "formats/text/arff.hpp"
#include "formats/text/matrix_market.hpp"
#include "formats/text/tenx_folder.hpp"
#include "formats/text/tsplib.hpp"

namespace sunder::arrays {
namespace {

using namespace std::string_view_literals;

bool has_at(const File& file, int64_t offset, std::string_view magic) {
  if (file.size() < offset + std::ssize(magic)) return false;
  std::string bytes(magic.size(), '\0');
  file.read_at(offset, bytes.data(), std::ssize(bytes));
  return bytes == magic;
}

bool is_hdf5(const File& file) {
  // MATLAB, for one, puts a block of its own first.
  for (int64_t offset = 0; offset <= 1 << 16; offset = std::max<int64_t>(512, 2 * offset)) {
    if (has_at(file, offset, "\x89HDF\r\n\x1a\n")) return true;
  }
  return false;
}

bool is_workbook(const File& file) {
  if (!has_at(file, 0, "PK\x03\x04")) return has_at(file, 0, "\xd0\xcf\x11\xe0");
  // A zip archive lists its members at its end.
  std::string end(std::min<int64_t>(file.size(), 1 << 16), '\0');
  file.read_at(file.size() - std::ssize(end), end.data(), std::ssize(end));
  return end.find("xl/workbook.xml") != std::string::npos;
}

constexpr BinaryFormat pandas{
    "pandas", nullptr, nullptr, true,
    "a table of pandas; save it as CSV, or name one of its blocks with `dataset:`"};
constexpr BinaryFormat zarr{"zarr", nullptr, nullptr, true,
                            "a Zarr store; save it as .npy or HDF5"};
constexpr BinaryFormat tenx{"10x", nullptr, nullptr};

constexpr BinaryFormat binary_formats[] = {
    {"npy", [](const File& file) { return has_at(file, 0, "\x93NUMPY"); },
     [](const std::string& path, const std::string&, const Resources& resources) {
       return Contents{open_npy(path, *resources.pool)};
     }},
    {"hdf5", is_hdf5, open_hdf5, true},
    {"tsplib", is_tsplib, open_tsplib, false, "", true},
    {"npz", is_npz, open_npz, true},
    {"mtx", is_matrix_market, nullptr, false, "", true},
    {"arff", is_arff, open_arff, false, "", true},
    {"parquet", [](const File& file) { return has_at(file, 0, "PAR1\x15"); }, nullptr, false,
     "Parquet; save it as CSV, .npy or HDF5"},
    {"arrow",
     [](const File& file) {
       return has_at(file, 0, "ARROW1\0"sv) || has_at(file, 0, "\xff\xff\xff\xff");
     },
     nullptr, false, "Arrow; save it as CSV, .npy or HDF5"},
    {"excel", is_workbook, nullptr, true, "an Excel workbook; save it as CSV"},
    {"matlab5", [](const File& file) { return has_at(file, 0, "MATLAB 5.0 MAT"); }, nullptr, true,
     "in MATLAB's older format; save it with -v7.3"}};

struct Refused {
  std::string_view start;
  std::string_view advice;
};

constexpr Refused other_binary_formats[] = {
    {"PK\x03\x04", "a zip archive; save it as CSV or .npy, or unpack it"},
    {"CDF\x01", "NetCDF-3; convert it with `nccopy -k nc4`"},
    {"CDF\x02", "NetCDF-3; convert it with `nccopy -k nc4`"},
    {"CDF\x05", "NetCDF-3; convert it with `nccopy -k nc4`"},
    {"SQLite format 3", "an SQLite database; save the table as CSV"},
    {"\x80\x04\x95", "a Python pickle; save it with numpy.save"},
    {"\x80\x05\x95", "a Python pickle; save it with numpy.save"},
    {"BZh91AY", "compressed with bzip2; unpack it, or use gzip"},
    {"\xfd\x37zXZ", "compressed with xz; unpack it, or use gzip"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"}};

/// In lower case.
constexpr Refused other_text_formats[] = {
    {"version https://git-lfs", "a Git LFS pointer; fetch the file with `git lfs pull`"},
    {"<?xml", "XML; save the table as CSV"},
    {"<!doctype", "a web page, as a failed download leaves it; fetch the file again"},
    {"<html", "a web page, as a failed download leaves it; fetch the file again"},
    {"{\"", "JSON; save the table as CSV"},
    {"[{", "JSON; save the table as CSV"},
    {"[[", "JSON; save the table as CSV"}};

bool is_zarr(const std::string& path) {
  return std::ranges::any_of(std::array{"zarr.json", ".zarray", ".zgroup"}, [&](const char* name) {
    std::error_code no_folder;
    return std::filesystem::exists(std::filesystem::path(path) / name, no_folder);
  });
}

}  // namespace

bool is_array_folder(const std::string& path) { return is_zarr(path) || is_tenx_folder(path); }

std::vector<std::string> files_in_array_folder(const std::string& path) {
  if (!is_zarr(path)) return files_of_tenx_folder(path);
  std::vector<std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

const BinaryFormat* detect_format(const std::string& path, const std::string& dataset) {
  if (is_array_folder(path)) return is_zarr(path) ? &zarr : &tenx;
  const File file(path, File::Mode::read);
  for (const BinaryFormat& format : binary_formats) {
    if (!format.recognizes(file)) continue;
    return format.name == "hdf5" && is_pandas_table(path, dataset) ? &pandas : &format;
  }
  for (const auto& [magic, advice] : other_binary_formats) {
    if (has_at(file, 0, magic)) throw UserError("{} is {}", path, advice);
  }
  return nullptr;
}

void refuse_other_text_formats(std::string_view start, const std::string& path) {
  const std::string lower = to_lower(trim(start.substr(0, 64)));
  for (const auto& [words, advice] : other_text_formats) {
    if (lower.starts_with(words)) throw UserError("{} is {}", path, advice);
  }
}

}  // namespace sunder::arrays
