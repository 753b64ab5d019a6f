#pragma once

#include <map>

#include "formats/formats.hpp"
#include "formats/text/table.hpp"
#include "jobs/inputs/input_files.hpp"
#include "jobs/inputs/inputs.hpp"
#include "jobs/inputs/kept_tables.hpp"

namespace sunder::arrays {

/// What a source holds, before its options select from it.
struct Loaded {
  std::shared_ptr<const Table> table;  ///< for text, and values from the job file
  Source numbers;                      ///< where there is no table
  std::optional<Shape> shape;          ///< of values from the job file, which nest at will
  std::string name;                    ///< "wine.csv"
  /// The same for sources whose rows are the same rows of the same files; empty without files.
  std::string origin;
  std::vector<std::string> files;
  bool was_row = false;  ///< as in Contents
};

/// Opens sources. Text is parsed once, by all ranks together, however many arrays are taken from
/// it.
class Loader {
 public:
  Loader(std::string job_folder, Communicator& ranks, const Resources& resources, InputFiles& files)
      : job_folder_(std::move(job_folder)), ranks_(ranks), resources_(resources), files_(files) {}

  /// Collective.
  Loaded load(const Node& options);
  void keep_parsed_text() const;

  Inputs::StepSource step_source;

 private:
  Loaded load_files(const Node& options, const Node& file);
  /// Nothing if the file's rows went to `table`.
  std::optional<Contents> open(const BinaryFormat& format, const std::string& path,
                               const std::string& dataset, TableBuilder& table);
  void load_binary(const std::vector<std::string>& paths, const Node& options, Loaded& loaded);
  std::shared_ptr<const Table> load_text(const std::vector<std::string>& paths, const Node& options,
                                         const ForeignFormats* sheets, std::string& origin);
  Source load_matrix_market(const std::string& path, bool transposes);

  std::string job_folder_;
  Communicator& ranks_;
  Resources resources_;
  InputFiles& files_;
  ParsedFiles parsed_;                      ///< kept for later steps
  std::map<std::string, Loaded> binaries_;  ///< likewise
};

}  // namespace sunder::arrays
