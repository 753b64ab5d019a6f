#pragma once

#include "comm/communicator.hpp"
#include "engine/result/large_dataset.hpp"
#include "engine/result/result_group.hpp"
#include "engine/store/row_writer.hpp"

/// Datasets that every rank has whole at the end of a job, and of which each writes a share.
namespace sunder {

/// Collective: the replicated datasets that are worth dividing, and that all ranks have put alike.
std::vector<LargeDataset> large_replicated(const SmallResults& results, Communicator& ranks);

/// Writes this rank's rows of a dataset that starts at `offset`.
void write_share(RowWriter& file, int64_t offset, const LargeDataset& dataset,
                 const NumberRows& read, const Communicator& ranks);

}  // namespace sunder
