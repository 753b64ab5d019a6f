#include <algorithm>
#include <sstream>

#include "base/failure.hpp"
#include "base/quantity.hpp"
#include "base/version.hpp"
#include "device/host.hpp"
#include "engine/live_runner.hpp"
#include "engine/result/memory_result.hpp"
#include "engine/result/open_result.hpp"
#include "engine/store/checksums.hpp"
#include "engine/store/state_files.hpp"
#include "methods/require_memory.hpp"
#include "run/content_record.hpp"
#include "run/fingerprint.hpp"
#include "run/output_file.hpp"
#include "run/provenance.hpp"
#include "run/session_parts.hpp"

namespace sunder {
namespace {

/// What the ranks did in this run.
struct WorkByRank {
  std::vector<int64_t> units;
  std::vector<double> seconds;
  double longest_launch = 0;
};

WorkByRank gather_work(Communicator& ranks, const RankStatistics& own) {
  WorkByRank all;
  for (const Bytes& bytes : ranks.all_gather(ByteWriter().put(own).take())) {
    const auto statistics = ByteReader(bytes).get<RankStatistics>();
    all.units.push_back(statistics.units_worked);
    all.seconds.push_back(statistics.device_seconds);
    all.longest_launch = std::max(all.longest_launch, statistics.longest_launch);
  }
  return all;
}

/// One rank's run of one job.
class Run {
 public:
  Run(Session::Parts& session, const JobSpec& job, const RunOptions& options)
      : session_(session),
        ranks_(session.ranks),
        context_(session.device().context()),
        job_(job),
        options_(options),
        phase_clock_(options.clock) {
    ranks_.before_abort = [this](const Error& error) { keep_work(error); };
  }
  Run(const Run&) = delete;
  ~Run() { ranks_.before_abort = nullptr; }

  Outcome execute() {
    plan();
    EarlierWork earlier = find_whole_work();
    outcome_.is_complete = !ranks_.broadcast(earlier.is_complete ? "y" : "").empty();
    if (outcome_.is_complete) {
      if (ranks_.is_root()) adopt_existing_result();
    } else {
      require_memory(session_.device(), plan_->method->needs(), ranks_.size());
      note_history();
      open_store(std::move(earlier.checkpoint).value_or(Checkpoint{plan_->identity}));
      outcome_.is_complete = compute();
      session_.warnings.enforce_strictness();
      describe_run();
      if (outcome_.is_complete) store_->write_replicated(results_);
      if (outcome_.is_complete && ranks_.is_root()) publish();
    }
    if (!ranks_.is_root()) return {outcome_.is_complete};
    finish_summary();
    return std::move(outcome_);
  }

 private:
  void plan() {
    session_.device().begin_job();
    session_.warnings.begin_job(options_.strict);
    if (!job_.output.empty()) {
      require_file_name(job_.output);
      output_.emplace(job_.output, context_, options_.force).claim(ranks_);
    }
    context_.scratch_folder = output_ ? output_->workspace().scratch() : "";
    context_.parsed_folder = output_ ? output_->workspace().parsed() : "";
    if (output_ && ranks_.is_root()) output_->workspace().set_note(Workspace::Note::failure, "");
    seconds_["start"] = phase_clock_.lap();
    plan_.emplace(job_, session_.device());
    session_.warnings.enforce_strictness();
    seconds_["read"] = phase_clock_.lap();
  }

  EarlierWork find_earlier_work() {
    const std::string& expected = options_.expected_fingerprint;
    if (!expected.empty() && expected != fingerprint_of(plan_->identity)) {
      throw UserError(
          "the job or one of its inputs has changed since --fingerprint was taken; "
          "submit it again");
    }
    if (!output_) return {};
    EarlierWork earlier = output_->examine(*plan_);
    if (!earlier.checkpoint && !earlier.is_complete) output_->workspace().discard_work();
    return earlier;
  }

  /// Collective, since the ranks divide the checking of state files. Only rank 0 gets the work.
  EarlierWork find_whole_work() {
    const auto find = [&] { return ranks_.is_root() ? find_earlier_work() : EarlierWork{}; };
    EarlierWork earlier = find();
    if (!output_) return earlier;
    Workspace& workspace = output_->workspace();
    while (!state_files_are_whole(workspace.states(), earlier.checkpoint, ranks_)) {
      workspace.reject_loaded();
      earlier = find();
    }
    if (earlier.checkpoint) context_.note("resuming from " + workspace.folder());
    return earlier;
  }

  void note_history() {
    if (output_ && ranks_.is_root()) history_ = output_->workspace().note(Workspace::Note::history);
    history_ +=
        describe_this_run(ranks_, session_.device(), options_.command, options_.clock.seconds()) +
        '\n';
  }

  /// What is kept beside a checkpoint.
  void save_notes() {
    constexpr double seconds_worth_hashing = 60;
    if (!output_) return;
    if (!std::exchange(is_history_saved_, true))
      output_->workspace().set_note(Workspace::Note::history, history_);
    if (state_->seconds() > seconds_worth_hashing) contents_->update(0);
  }

  void open_store(Checkpoint checkpoint) {
    if (output_) {
      Workspace& workspace = output_->workspace();
      if (const int64_t bytes =
              forget_damaged_rows(workspace, checkpoint, ranks_, session_.device())) {
        context_.warn(fmt::format("{} is damaged: {} of its finished rows are computed again",
                                  workspace.draft(), format_size(bytes)));
      }
      contents_.emplace(*plan_, workspace);
      store_ = hdf5_store(workspace, ranks_, checkpoint.layout);
    } else {
      const auto result = std::make_shared<MemoryResult>();
      outcome_.in_memory = result;
      store_ = memory_store(result, ranks_, session_.device(), options_.allocate_on_gpu);
    }
    state_.emplace(context_, ranks_, *store_, std::move(checkpoint),
                   Timing(options_.clock, options_.time_limit, options_.checkpoint_every));
    state_->before_phase = [this] { session_.warnings.enforce_strictness(); };
    // Work on other bytes than those of the fingerprint must be neither saved nor published.
    state_->before_save = [this] {
      plan_->inputs.require_unchanged();
      save_notes();
    };
  }

  /// Returns false if the run stopped.
  bool compute() {
    context_.observer->work_begins();
    LiveRunner runner(*state_, session_.device(), *session_.machine.sums);
    try {
      plan_->method->run(runner, ResultGroup(results_));
      return true;
    } catch (const Stopped&) {
      // The work is saved, so being killed here loses nothing.
      if (contents_ && ranks_.is_root() && context_.stop.requested() != StopRequest::now) {
        contents_->update(5);
        plan_->inputs.keep_parsed_text();
      }
      return false;
    }
  }

  /// Collective: sets the root attributes that every result has, and starts the summary from them.
  void describe_run() {
    const RankStatistics& own = state_->statistics;
    const WorkByRank all = gather_work(ranks_, own);
    session_.warnings.gather(ranks_);
    seconds_["reduce"] = own.reduce_seconds;
    seconds_["write"] = own.write_seconds;
    seconds_["compute"] =
        std::max(0.0, phase_clock_.lap() - own.reduce_seconds - own.write_seconds);

    const ResultGroup root(results_);
    root.set("format_version", int64_t{format_version});
    root.set("sunder_version", version());
    root.set("job", to_yaml(job_.resolved));
    root.set("fingerprint", fingerprint_of(plan_->identity));
    root.set("fingerprint_parts", write_identity(plan_->identity));
    root.set("device", session_.device().name());
    root.set("ranks", int64_t{ranks_.size()});
    root.set("collectives", session_.machine.sums->name());
    root.set("seconds", state_->seconds());
    root.set("work_total", own.units_total);
    root.set("work_by_rank", all.units);
    root.set("seconds_by_rank", all.seconds);
    root.set("warnings", session_.warnings.messages());
    root.set("inputs", describe_inputs(plan_->inputs));
    root.set("history", history());
    for (const auto& [phase, spent] : seconds_) root.set("seconds_" + phase, spent);

    outcome_.figures = results_.attributes["/"];
    outcome_.figures["work_resumed"] = own.units_resumed;
    outcome_.figures["device_seconds"] = std::ranges::max(all.seconds);
    outcome_.figures["longest_launch_seconds"] = all.longest_launch;
  }

  /// A merge has put its parts' runs there.
  std::vector<std::string> history() {
    const auto* of_parts =
        std::get_if<std::vector<std::string>>(&results_.attributes["/"]["history"]);
    std::vector<std::string> runs = of_parts != nullptr ? *of_parts : std::vector<std::string>();
    std::istringstream lines(history_);
    for (std::string line; std::getline(lines, line);) runs.push_back(line);
    return runs;
  }

  void publish() {
    outcome_.result = store_->complete(results_);
    if (options_.verify) verify(*outcome_.result);
    plan_->inputs.require_unchanged();
    is_worth_saving_ = true;
    plan_->method->export_files(*outcome_.result);
    if (output_) {
      output_->require_name_is_free(*plan_);
      outcome_.result.reset();
      state_.reset();
      output_->workspace().publish();
      outcome_.result.emplace(job_.output);
    }
    seconds_["write"] += phase_clock_.lap();
  }

  void verify(const StoredGroup& result) {
    if (job_.part.count > 0)
      return context_.warn("a part is not verified; `sunder merge --verify` checks the whole");
    const Verification found = plan_->method->verify(result);
    const std::string outcome =
        fmt::format("{}: error {:.3g}, allowed {:.3g}", found.sample, found.error, found.tolerance);
    if (!(found.error <= found.tolerance)) throw RunError("--verify failed on {}", outcome);
    outcome_.figures["verified"] = outcome;
    outcome_.figures["verify_error"] = found.error;
  }

  void adopt_existing_result() {
    const StoredGroup& result = outcome_.result.emplace(open_result(job_.output));
    context_.note(job_.output + " is already complete");
    Attributes& figures = outcome_.figures = result.attributes();
    figures["work_resumed"] = figures["work_total"];
    figures["work_by_rank"] = std::vector<int64_t>(ranks_.size());
    if (const auto* stored = std::get_if<std::vector<std::string>>(&figures["warnings"])) {
      for (const std::string& warning : *stored) context_.warn(warning);
    }
    if (options_.verify) verify(result);
    plan_->method->export_files(result);
    output_->workspace().tidy_after(plan_->identity);
  }

  void finish_summary() {
    Attributes& figures = outcome_.figures;
    figures["status"] = outcome_.is_complete ? "complete" : "stopped";
    figures["output"] = job_.output;
    figures["warnings"] = session_.warnings.messages();
    figures["peak_device_bytes"] = session_.device().peak(Memory::device);
    figures["peak_memory_bytes"] = host::peak_memory();
    for (const auto& [phase, spent] : seconds_) {
      figures.erase("seconds_" + phase);
      outcome_.seconds_by_phase[phase] = spent;
    }
    if (!outcome_.is_complete) outcome_.in_memory.reset();
  }

  // A run that fails before its first checkpoint leaves nothing in the way of the corrected job.
  void keep_work(const Error& error) noexcept {
    if (!ranks_.is_root() || !output_) return;
    Workspace& workspace = output_->workspace();
    try {
      if (state_ &&
          (is_worth_saving_ || workspace.has_checkpoint() || state_->timing.save_is_due())) {
        state_->save();
      }
    } catch (const std::exception&) {
      // The last checkpoint stands, and the first failure is the one to report.
    }
    workspace.note_failure(error);
    workspace.remove_if_unused();
  }

  Session::Parts& session_;
  Communicator& ranks_;
  Context& context_;
  const JobSpec& job_;
  const RunOptions& options_;
  Stopwatch phase_clock_;
  std::map<std::string, double> seconds_{{"compute", 0}, {"reduce", 0}, {"write", 0}};
  std::optional<OutputFile> output_;
  std::optional<Plan> plan_;
  std::unique_ptr<ResultStore> store_;
  std::optional<RunState> state_;
  std::optional<ContentRecord> contents_;
  std::string history_;
  bool is_history_saved_ = false;
  SmallResults results_;
  bool is_worth_saving_ = false;  ///< the work is finished and right, however short it was
  Outcome outcome_;
};

}  // namespace

Outcome run_job(Session::Parts& session, const JobSpec& job, const RunOptions& options) {
  Run run(session, job, options);
  try {
    return run.execute();
  } catch (...) {
    session.ranks.abort(current_failure());  // while the run still has its work to save
  }
}

}  // namespace sunder
