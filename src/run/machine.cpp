#include "run/machine.hpp"

#include <algorithm>

#include "comm/placement.hpp"
#include "device/host.hpp"

namespace sunder {
namespace {

Limits limits_for(const Limits& given, const Seat& seat) {
  const int cpus =
      std::min(host::bound_cpus() / seat.cpu_sharers, host::cpu_quota() / seat.node_ranks);
  // Half, since the page cache and the libraries need room too.
  return {given.threads > 0 ? given.threads : std::max(1, cpus),
          given.memory > 0 ? given.memory : host::memory() / 2 / seat.node_ranks, given.gpu_memory};
}

bool all_have_nccl(const Context& context) {
  std::string missing;
  try {
    nccl_version();
  } catch (const RunError& error) {
    missing = error.what();
  }
  missing = std::ranges::max(context.ranks->all_gather(missing));
  if (!missing.empty()) context.warn("reducing through MPI, which is slower: " + missing);
  return missing.empty();
}

}  // namespace

Machine open_machine(Context context, const MachineChoice& choice) {
  Communicator& ranks = *context.ranks;
  const GpuSurvey survey =
      choice.device == "cpu" ? GpuSurvey{.why_none = "--device is cpu"} : survey_gpus();
  RankView view{host::name(), host::affinity_key()};
  for (const GpuInfo& gpu : survey.gpus) view.gpus.push_back(gpu.uuid);
  const std::vector<Seat> seats = assign_seats(exchange_views(ranks, view));
  const Seat& seat = seats[ranks.rank()];

  const int most_sharers = std::ranges::max(seats, {}, &Seat::gpu_sharers).gpu_sharers;
  if (seat.gpu < 0 && most_sharers > 0) {
    throw UserError(
        "rank {} on {} has no GPU ({}), and others have; give each rank one, or use "
        "--device cpu",
        ranks.rank(), view.host, survey.why_none);
  }
  if (seat.gpu < 0 && choice.device == "cuda") {
    throw UserError("--device cuda: {}; use --device auto or cpu", survey.why_none);
  }
  if (seat.gpu < 0 && choice.collectives == "nccl") {
    throw UserError("--collectives nccl needs GPUs, and {}; use auto or mpi", survey.why_none);
  }

  context.limits = limits_for(context.limits, seat);
  Machine machine;
  if (seat.gpu < 0) {
    machine.device = open_cpu(context);
  } else {
    // Several ranks have agreed on their GPUs. One alone avoids those of other runs.
    const int gpu = choice.gpu >= 0 || ranks.size() == 1 ? choice.gpu : seat.gpu;
    machine.claim = std::make_unique<GpuClaim>(survey.gpus, gpu);
    machine.device = open_gpu(machine.claim->index(), context, seat.gpu_sharers);
  }
  machine.sums = mpi_sums(ranks, *machine.device);
  if (ranks.size() > 1 &&
      (choice.collectives == "nccl" ||
       (choice.collectives == "auto" && most_sharers == 1 && all_have_nccl(context)))) {
    machine.sums = nccl_sums(ranks, *machine.device, choice.collectives == "auto");
  }

  std::string chosen = "device: " + machine.device->name();
  if (seat.gpu < 0 && choice.device == "auto") chosen += ", since " + survey.why_none;
  if (ranks.size() > 1) chosen += fmt::format("; {} ranks, {}", ranks.size(), machine.sums->name());
  if (most_sharers > 1) chosen += fmt::format("; up to {} share a GPU", most_sharers);
  context.note(chosen);
  return machine;
}

}  // namespace sunder
