#include "engine/result/draft.hpp"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "base/file.hpp"
#include "base/quantity.hpp"
#include "base/shape.hpp"
#include "engine/result/write_small.hpp"
#include "formats/hdf5/library.hpp"

namespace sunder {
namespace {

std::vector<Interval> gaps_of(const DraftLayout& layout) {
  IntervalSet data;
  for (const auto& [path, extent] : layout.extents) {
    if (!extent.empty()) data.add(extent);
  }
  return data.complement(layout.length).intervals();
}

hdf5::Id open_to_write(const std::string& path, bool exists) {
  const hdf5::Id access = hdf5::file_access();
  // Large datasets start on a page, and 1.8's format allows attributes over 64 KiB.
  hdf5::check(H5Pset_alignment(access, 1 << 20, 4096), "set up " + path);
  hdf5::check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18), "set up " + path);
  if (exists) return {H5Fopen(path.c_str(), H5F_ACC_RDWR, access), "open " + path};
  return {H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), "create " + path};
}

Interval create_unfilled(hid_t file, const LargeDataset& dataset) {
  const hdf5::Id creation(H5Pcreate(H5P_DATASET_CREATE), "create " + dataset.path);
  H5Pset_layout(creation, H5D_CONTIGUOUS);
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  const hdf5::Id created =
      create_dataset(file, dataset.path, hdf5::element_type(dataset.type, dataset.is_complex),
                     dataset.shape, creation);
  if (dataset.bytes() == 0) return {};
  const auto offset = static_cast<int64_t>(H5Dget_offset(created));
  hdf5::check(offset, "find the place of " + dataset.path);
  return {offset, offset + dataset.bytes()};
}

}  // namespace

Draft::Draft(std::string path, DraftLayout& layout)
    : path_(std::move(path)), layout_(layout), exists_(layout.length > 0) {
  if (!exists_) {
    // Unlinked rather than emptied: a rank of a killed run may still be writing to it.
    std::filesystem::remove(path_);
    return;
  }
  const File file(path_, File::Mode::update);
  file.resize(layout_.length);
  const char* next = layout_.metadata.data();
  for (const Interval gap : gaps_of(layout_)) {
    file.write_at(gap.begin, next, gap.size());
    next += gap.size();
  }
}

int64_t Draft::reserve(const LargeDataset& dataset) {
  if (const auto known = layout_.extents.find(dataset.path); known != layout_.extents.end()) {
    if (known->second.size() == dataset.bytes()) return known->second.begin;
    throw RunError(
        "the saved {} has another size than this run's; --force cannot mend that, so "
        "remove the folder of {} to start again",
        dataset.path, path_);
  }
  const Interval extent = create(dataset);
  layout_.extents[dataset.path] = extent;
  remember_metadata();
  return extent.begin;
}

std::vector<int64_t> Draft::append(const std::vector<LargeDataset>& datasets) {
  std::vector<int64_t> offsets(datasets.size());
  for (size_t i = 0; i < datasets.size(); ++i) offsets[i] = create(datasets[i]).begin;
  return offsets;
}

Interval Draft::create(const LargeDataset& dataset) {
  require_disk_space(std::filesystem::path(path_).parent_path(), dataset.bytes());
  hdf5::Id file = open_to_write(path_, std::exchange(exists_, true));
  const Interval extent = create_unfilled(file, dataset);
  file.close("write " + path_);

  const File raw(path_, File::Mode::update);
  // Not posix_fallocate, which falls back on writing every block.
  if (!extent.empty() && fallocate(raw.descriptor(), 0, extent.begin, extent.size()) != 0 &&
      errno != EOPNOTSUPP && errno != ENOSYS) {
    raw.fail(fmt::format("reserve {} for {} in", format_size(extent.size()), dataset.path));
  }
  return extent;
}

void Draft::remember_metadata() {
  const File file(path_, File::Mode::read);
  layout_.length = file.size();
  layout_.metadata.clear();
  for (const Interval gap : gaps_of(layout_)) {
    const size_t used = layout_.metadata.size();
    layout_.metadata.resize(used + gap.size());
    file.read_at(gap.begin, layout_.metadata.data() + used, gap.size());
  }
}

void Draft::complete(const SmallResults& results) {
  hdf5::Id file = open_to_write(path_, exists_);
  write_small_results(file, results);
  file.close("write " + path_);
  File(path_, File::Mode::update).sync();
}

void require_disk_space(const std::string& folder, int64_t bytes) {
  std::error_code unknown;
  const std::filesystem::space_info space = std::filesystem::space(folder, unknown);
  // Some network file systems report no sizes at all.
  if (unknown || space.capacity == 0 || static_cast<uint64_t>(bytes) <= space.available) return;
  throw RunError(
      "the result needs {}{} of disk, and {} has {} free; make room, or write elsewhere "
      "with --output",
      bytes == INT64_MAX ? "over " : "", format_size(bytes), folder, format_size(space.available));
}

}  // namespace sunder
