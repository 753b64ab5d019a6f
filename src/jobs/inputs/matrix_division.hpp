#pragma once

#include "formats/text/matrix_market.hpp"
#include "jobs/inputs/readers.hpp"

namespace sunder::arrays {

/// Collective: a Matrix Market file, with the header that rank 0 reads in it.
MatrixFile examine_matrix(const std::string& path, bool transposes, Communicator& ranks,
                          const Resources& resources);

/// Collective: the whole matrix, on every rank.
StoredRows parse_matrix(const MatrixFile& file, const Readers& readers, const Resources& resources);

}  // namespace sunder::arrays
