#include "engine/store/workspace.hpp"

#include <fcntl.h>
#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <utility>

#include "device/host.hpp"

namespace sunder {
namespace {

namespace fs = std::filesystem;

std::string describe_this_run() {
  const char* slurm_job = std::getenv("SLURM_JOB_ID");
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("process {} on {}{}, started {:%F %T}", getpid(), host::name(),
                     slurm_job != nullptr ? fmt::format(" (Slurm job {})", slurm_job) : "", local);
}

struct flock whole_file() {
  struct flock range {};
  range.l_type = F_WRLCK;
  return range;
}

bool still_has_its_name(const File& file) {
  struct stat opened {};
  struct stat named {};
  return fstat(file.descriptor(), &opened) == 0 && stat(file.path().c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

std::set<std::string> states_of(const Checkpoint& checkpoint) {
  std::set<std::string> names;
  for (const auto& entry : checkpoint.phases) names.insert(entry.second.file.name);
  return names;
}

}  // namespace

std::string Workspace::lock() {
  // A run that is finishing may remove the file between our opening and locking it.
  while (!lock_ || !still_has_its_name(*lock_)) {
    lock_.reset();
    std::error_code error;
    fs::create_directories(folder(), error);
    if (error) {
      throw UserError("cannot create {}: {}; choose another --output", folder(), error.message());
    }
    File file(lock_path(), File::Mode::create);
    struct flock range = whole_file();
    if (fcntl(file.descriptor(), F_OFD_SETLK, &range) != 0) {
      if (errno == EAGAIN || errno == EACCES) {
        throw UserError(
            "another run is writing {}: {}. Wait for it, stop it, or choose another "
            "--output",
            output_, last_holder());
      }
      context_.warn(
          fmt::format("the file system of {} has no locks: take care not to start this job "
                      "twice at once",
                      folder()));
    }
    lock_.emplace(std::move(file));
  }
  std::string holder = describe_this_run();
  lock_->resize(0);
  lock_->write_at(0, holder.data(), std::ssize(holder));
  return holder;
}

std::string Workspace::last_holder() const {
  try {
    return read_file(lock_path());
  } catch (const RunError&) {
    return "";
  }
}

bool Workspace::is_held() const {
  if (!fs::exists(lock_path())) return false;
  struct flock range = whole_file();
  return fcntl(File(lock_path(), File::Mode::read).descriptor(), F_OFD_GETLK, &range) == 0 &&
         range.l_type != F_UNLCK;
}

std::string Workspace::path_of(Note note) const {
  constexpr const char* names[] = {"history", "contents", "queued", "failure"};
  return folder() + "/" + names[static_cast<int>(note)];
}

std::string Workspace::note(Note which) const {
  std::error_code unreadable;
  return fs::exists(path_of(which), unreadable) ? read_file(path_of(which)) : "";
}

void Workspace::set_note(Note which, const std::string& text) const {
  text.empty() ? void(unlink(path_of(which).c_str())) : write_atomically(path_of(which), text);
}

void Workspace::note_failure(const Error& error) const noexcept try {
  if (!lock_ || (!has_checkpoint() && note(Note::queued).empty())) return;
  set_note(Note::failure,
           fmt::format("{} {}", error.kind() == Error::Kind::user ? 2 : 1, error.what()));
} catch (const std::exception&) {
  // The disk may be what failed.
}

bool Workspace::has_checkpoint() const {
  std::error_code unreadable;
  return fs::exists(newest(), unreadable) || fs::exists(previous(), unreadable);
}

std::optional<Checkpoint> Workspace::load_one(const std::string& path) const {
  if (rejected_.contains(path)) return std::nullopt;
  Bytes bytes;
  try {
    bytes = read_file(path);
  } catch (const RunError&) {
    return std::nullopt;
  }
  std::optional<Checkpoint> checkpoint = decode_checkpoint(bytes);
  if (!checkpoint || checkpoint->layout.length == 0) return checkpoint;
  std::error_code missing;
  const auto length = static_cast<int64_t>(fs::file_size(draft(), missing));
  if (missing || length < checkpoint->layout.length) return std::nullopt;
  return checkpoint;
}

std::optional<Checkpoint> Workspace::load() const {
  if (!has_checkpoint()) return std::nullopt;
  std::optional<Checkpoint> checkpoint = load_one(loaded_ = newest());
  newest_is_damaged_ = !checkpoint && fs::exists(newest());
  if (!checkpoint) checkpoint = load_one(loaded_ = previous());
  if (!checkpoint) {
    throw UserError(
        "the saved work in {} is damaged or incomplete; --force discards it and starts "
        "again",
        folder());
  }
  if (newest_is_damaged_) context_.warn(newest() + " is damaged; using the checkpoint before it");
  states_in_use_ = states_of(*checkpoint);
  return checkpoint;
}

void Workspace::save(const Checkpoint& checkpoint) {
  const std::string next = folder() + "/checkpoint.next";
  const Bytes bytes = encode(checkpoint);
  const File file(next, File::Mode::create);
  file.resize(0);
  file.write_at(0, bytes.data(), std::ssize(bytes));
  file.sync();
  if (!newest_is_damaged_ && fs::exists(newest())) fs::rename(newest(), previous());
  rename_durably(next, newest());
  newest_is_damaged_ = false;

  const std::set<std::string> of_previous = std::exchange(states_in_use_, states_of(checkpoint));
  std::error_code ignored;
  for (const fs::directory_entry& state : fs::directory_iterator(states(), ignored)) {
    const std::string name = state.path().filename();
    if (!states_in_use_.contains(name) && !of_previous.contains(name)) fs::remove(state, ignored);
  }
}

void Workspace::discard_work() const {
  for (const std::string& path : {previous(), newest(), draft()}) fs::remove(path);
  fs::remove_all(checksums());
  fs::remove_all(states());
  for (const Note old : {Note::history, Note::contents}) set_note(old, "");
}

void Workspace::publish() {
  rename_durably(draft(), output_);
  discard_work();
  remove_if_unused();
}

void Workspace::tidy_after(const JobIdentity& identity) {
  const std::optional<Checkpoint> saved = load_one(newest());
  if (saved ? saved->identity == identity : !fs::exists(draft())) discard_work();
  remove_if_unused();
}

void Workspace::remove_if_unused() {
  if (!lock_) return;
  std::error_code ignored;
  fs::remove_all(scratch(), ignored);
  if (has_checkpoint()) return;
  for (const std::string& part : {checksums(), states(), parsed()}) fs::remove_all(part, ignored);
  if (!fs::exists(path_of(Note::failure), ignored)) set_note(Note::queued, "");
  // Only what sunder puts there: the folder stays if someone has added a file of their own.
  for (const char* name :
       {"result.draft", "checkpoint.next", "submitted.yaml", "history", "contents", "lock"}) {
    fs::remove(fs::path(folder()) / name, ignored);
  }
  lock_.reset();  // NFS keeps an open file under another name
  fs::remove(folder(), ignored);
}

}  // namespace sunder
