#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "comm/communicator.hpp"
#include "data/array.hpp"
#include "device/device.hpp"
#include "engine/result/stored_group.hpp"
#include "jobs/inputs/input_files.hpp"
#include "jobs/job_file/keys.hpp"

namespace sunder {

struct ArrayRequest {
  enum class Role {
    values,      ///< numbers of any shape; of a LIBSVM file, its features
    targets,     ///< a vector of numbers: one column, or a LIBSVM file's labels
    classes,     ///< likewise, but text will do; each row reads as its index in ArrayInfo::classes
    any_labels,  ///< classes if they are text, otherwise targets
  };

  const Node* source = nullptr;
  /// Requests with the same number above 0 have matching rows: a row dropped from one is dropped
  /// from the others.
  int row_pairing = 0;
  /// Requests with the same number above 0 have matching columns: LIBSVM files take the first one's
  /// index base and the widest one's width, and categorical columns the first one's values.
  int column_pairing = 0;
  bool allow_infinite = false;
  Role role = Role::values;
  /// For targets or classes that no key names: `source` is that of the features, and the array is
  /// null unless that is a LIBSVM file with labels.
  bool own_labels = false;
  /// A model's columns. The array gets the same: matched by name where both have names (others are
  /// left out), with the model's codings, index base and width. Anything else is a UserError.
  std::optional<ColumnLayout> layout;
  /// A list of names will do: it has row names and no columns.
  bool allow_names_only = false;
  bool allow_text_columns = false;  ///< see ArrayInfo::column_texts
  /// With a `layout` from a LIBSVM file, another may have features that the first never named.
  bool allow_wider = false;
  /// Its rows are paired with those of every other such array that has as many.
  bool is_elementwise = false;

  /// Formula data whose names give the order of the items. Other arrays with those names follow it.
  enum class Items { none, rows, columns };
  Items items = Items::none;
  /// New rows for a model that is trained on the first array with the same columns.
  bool is_test = false;
  /// With a `layout` that has no means: those of the model's training data.
  std::function<std::vector<double>()> training_means;

  /// Labels of more than one column are read as Role::values.
  bool allow_several_labels = false;

  bool allows_text() const { return role == Role::classes || role == Role::any_labels; }
  /// Only formulas take infinities. They may index any array's rows and columns by the same items.
  bool is_formula_data() const { return allow_infinite; }
};

/// The keys of an array source that is written as a map.
const KeyTable& array_source_keys();

/// Opens a job's arrays and remembers what they were. Every rank makes the same calls.
class Inputs {
 public:
  /// Relative paths start at `job_folder`. Large text is parsed once, by all ranks, into the
  /// context's scratch folder. Given the job's `device`, arrays in its memory are used where they
  /// lie.
  Inputs(std::string job_folder, const Context& context, Communicator& ranks, ThreadPool& pool,
         Device* device = nullptr);
  ~Inputs();

  const Context& context() const;

  /// Opens all of a job's arrays in one call, since one may drop rows from another or widen it.
  /// Notes each one's description in the log.
  std::vector<std::shared_ptr<const Array>> open(const std::vector<ArrayRequest>& requests);

  /// Gives the array for `{step: NAME, dataset: NAME}`, from those two nodes. It throws a UserError
  /// if there is none. The source's other options then apply to what it returns.
  using StepSource =
      std::function<std::shared_ptr<const Array>(const Node& step, const Node& dataset)>;
  void set_step_source(StepSource source);
  /// Gives the result of the earlier step that `model` names, or null if it names none.
  using StepModels = std::function<std::shared_ptr<const ResultReader>(const Node& model)>;
  void set_step_models(StepModels models);

  /// The contents of the small text file that `path` names. It counts as an input.
  std::string read_text(const Node& path);

  bool has_file(const Node& path) const;
  /// The file that `path` names, which the caller reads itself. It counts as an input.
  std::string add_file(const Node& path);
  /// The same for a result in memory, of an earlier step, or at FILE:/STEP, where the step is
  /// optional. Returns the way to open it, and the step.
  std::pair<std::function<StoredGroup()>, std::string> add_result(Node path);

  /// The file that `path` names for the job to write. Throws a UserError unless its folder exists.
  std::string path_to_write(const Node& path) const;

  /// By key path, a digest of each input's contents and of the options that shape it; never of its
  /// path. Arrays in memory are hashed only now, so a job that writes no file should not ask.
  const JobIdentity& identity() const;
  /// The same, with words in place of the digest of an array in memory.
  JobIdentity identity_without_contents() const;
  /// Throws a RunError that names an input file that has changed since it was first opened. A file
  /// of up to 1 GiB that was only touched has not. It takes one stat() for each file, and is not
  /// collective.
  void require_unchanged() const;
  /// On rank 0 of a run that has stopped: leaves large parsed text for the run that resumes it.
  void keep_parsed_text() const;
  /// Whether files were too large to hash whole, so that their time is part of the identity.
  bool has_sampled_files() const;
  /// Gives their part of identity() with all their bytes in place of that. Any thread may call it.
  /// It returns anything once `stop` is requested.
  std::function<JobIdentity()> whole_digests(const StopToken& stop) const;
  /// Of one of files(), as it was read.
  arrays::InputFiles::Facts facts_of(const std::string& path) const;
  /// From now on an array's description is not repeated under another key.
  void note_each_array_once();
  /// Every file opened.
  const std::vector<std::string>& files() const;
  /// "key: description" for each array.
  const std::vector<std::string>& descriptions() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sunder
