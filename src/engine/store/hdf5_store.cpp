// Only rank 0 writes through HDF5. It reserves contiguous datasets and shares their offsets, and
// every rank then writes its own rows into the file with pwrite, at the speed of the disk.

#include <algorithm>
#include <optional>

#include "comm/communicator.hpp"
#include "engine/store/background_writer.hpp"
#include "engine/store/lustre.hpp"
#include "engine/store/replicated.hpp"
#include "engine/store/result_store.hpp"
#include "engine/store/workspace.hpp"

namespace sunder {
namespace {

class Hdf5Store final : public ResultStore {
 public:
  Hdf5Store(Workspace& workspace, Communicator& ranks, DraftLayout layout)
      : workspace_(workspace), ranks_(ranks), layout_(std::move(layout)) {}

  std::string name() const override { return workspace_.folder(); }

  void reserve(const std::vector<LargeDataset>& datasets, bool is_begun) override {
    std::vector<int64_t> offsets;
    for (size_t i = 0; ranks_.is_root() && i < datasets.size(); ++i) {
      if (is_begun && !draft().has(datasets[i].path)) {
        throw UserError("the saved work has no rows of {}; remove {} to start again",
                        datasets[i].path, name());
      }
      offsets.push_back(draft().reserve(datasets[i]));
    }
    offsets = of_first_rank(offsets);
    for (size_t i = 0; i < datasets.size(); ++i) offsets_[datasets[i].path] = offsets[i];
  }

  std::unique_ptr<RowSink> open_rows(const std::string& phase,
                                     const std::vector<LargeDataset>& datasets,
                                     const Timing& timing) override {
    std::vector<int64_t> offsets(datasets.size());
    std::ranges::transform(datasets, offsets.begin(),
                           [&](auto& one) { return offsets_.at(one.path); });
    return std::make_unique<BackgroundWriter>(
        workspace_.draft(), std::move(offsets),
        ChecksumLog(workspace_.checksums(), ranks_.rank(), phase), timing);
  }

  void read_rows(const LargeDataset& dataset, Interval rows, void* out) const override {
    const int64_t row = dataset.row_bytes();
    // Opened anew each time, which is when NFS looks for other nodes' writes.
    File(workspace_.draft(), File::Mode::read)
        .read_at(offsets_.at(dataset.path) + rows.begin * row, out, rows.size() * row);
  }

  std::string states_folder() const override { return workspace_.states(); }

  void save(Checkpoint& checkpoint) override {
    checkpoint.layout = layout_;
    workspace_.save(checkpoint);
  }

  void write_replicated(SmallResults& results) override {
    const std::vector<LargeDataset> datasets = large_replicated(results, ranks_);
    if (datasets.empty()) return;
    const std::vector<int64_t> offsets =
        of_first_rank(ranks_.is_root() ? draft().append(datasets) : std::vector<int64_t>());
    RowWriter file(workspace_.draft());
    for (size_t i = 0; i < datasets.size(); ++i) {
      const auto taken = results.numbers.extract(datasets[i].path);
      write_share(file, offsets[i], datasets[i], taken.mapped().read, ranks_);
    }
    file.sync();
    ranks_.barrier();
  }

  StoredGroup complete(const SmallResults& results) override {
    draft().complete(results);
    return StoredGroup(workspace_.draft());
  }

 private:
  std::vector<int64_t> of_first_rank(const std::vector<int64_t>& offsets) {
    const Bytes shared = ranks_.broadcast(ByteWriter().put_vector(offsets).take());
    return ByteReader(shared).get_vector<int64_t>();
  }

  Draft& draft() {
    if (draft_) return *draft_;
    draft_.emplace(workspace_.draft(), layout_);
    if (layout_.length == 0) create_striped_on_lustre(workspace_.draft());
    return *draft_;
  }

  Workspace& workspace_;
  Communicator& ranks_;
  DraftLayout layout_;
  std::optional<Draft> draft_;
  std::map<std::string, int64_t> offsets_;  ///< in the file, by dataset
};

}  // namespace

std::unique_ptr<ResultStore> hdf5_store(Workspace& workspace, Communicator& ranks,
                                        DraftLayout layout) {
  return std::make_unique<Hdf5Store>(workspace, ranks, std::move(layout));
}

}  // namespace sunder
