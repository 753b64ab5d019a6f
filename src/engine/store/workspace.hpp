#pragma once

#include <optional>
#include <set>

#include "base/context.hpp"
#include "base/file.hpp"
#include "engine/checkpoint.hpp"

namespace sunder {

/// OUTPUT.partial/: the lock, the checkpoints and the draft of the result. Other ranks than 0 only
/// write into its files.
class Workspace {
 public:
  Workspace(std::string output, Context context)
      : output_(std::move(output)), context_(std::move(context)) {}

  const std::string& output() const { return output_; }
  std::string folder() const { return output_ + ".partial"; }
  std::string draft() const { return folder() + "/result.draft"; }
  std::string checksums() const { return folder() + "/checksums"; }
  std::string states() const { return folder() + "/states"; }
  std::string scratch() const { return folder() + "/scratch"; }
  std::string parsed() const { return folder() + "/parsed"; }

  /// Makes the folder and holds it while this lives. Returns this run's description of
  /// itself. If another run holds it, throws a UserError that names that run.
  std::string lock();
  /// Who last took the lock; empty if nobody has.
  std::string last_holder() const;
  bool is_held() const;

  /// Small files of text beside the work.
  enum class Note {
    history,   ///< a line for each run so far
    contents,  ///< see ContentRecord
    queued,    ///< what `sunder submit` handed to Slurm
    failure,   ///< the last run's exit code, a space and its message
  };
  std::string path_of(Note note) const;
  /// Empty if there is none, and setting it so removes it.
  std::string note(Note which) const;
  void set_note(Note which, const std::string& text) const;
  /// For `sunder status`, if this run holds the folder, and that has work or was submitted.
  void note_failure(const Error& error) const noexcept;

  bool has_checkpoint() const;
  /// The newest checkpoint that is whole and whose draft is there. Nothing if none was ever saved;
  /// a UserError if none can be used.
  std::optional<Checkpoint> load() const;
  /// Makes load() pass over the checkpoint that it last gave, whose state files are damaged.
  void reject_loaded() { rejected_.insert(loaded_); }
  /// The one before is kept, to fall back on.
  void save(const Checkpoint& checkpoint);
  void discard_work() const;

  /// Gives the draft the output's name, and removes the folder.
  void publish();
  /// Removes what is left of a job whose result is complete. Another job's work stays.
  void tidy_after(const JobIdentity& identity);
  /// Removes the folder, if this run holds it and it has no saved work and no failure to tell of.
  void remove_if_unused();

 private:
  std::string lock_path() const { return folder() + "/lock"; }
  std::string newest() const { return folder() + "/checkpoint"; }
  std::string previous() const { return folder() + "/checkpoint.previous"; }
  std::optional<Checkpoint> load_one(const std::string& path) const;

  std::string output_;
  Context context_;
  std::optional<File> lock_;
  mutable bool newest_is_damaged_ = false;
  mutable std::string loaded_;
  std::set<std::string> rejected_;
  mutable std::set<std::string> states_in_use_;  ///< by the checkpoint last loaded or saved
};

}  // namespace sunder
