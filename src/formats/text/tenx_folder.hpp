#pragma once

#include "formats/formats.hpp"

/// The folder that 10x Genomics' Cell Ranger writes: a matrix of genes by cells, and their names.
namespace sunder::arrays {

/// The matrix, the barcodes and the features, as far as the folder has them.
std::vector<std::string> files_of_tenx_folder(const std::string& path);
bool is_tenx_folder(const std::string& path);

/// With a row for each cell. `read_transposed` reads the Matrix Market file at a path.
Contents open_tenx_folder(const std::string& path,
                          const std::function<Source(const std::string&)>& read_transposed);

}  // namespace sunder::arrays
