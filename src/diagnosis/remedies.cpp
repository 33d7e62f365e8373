#include <cmath>

#include "core/text.h"
#include "diagnosis/findings.h"
#include "kernels/engine_choice.h"

namespace manywing {
namespace {

using HostFigures = RankFindings::Figures;

std::string remedy_for_cores(const Host& host) {
  const size_t ranks = host.ranks.size();
  const size_t cores = host.count(&RankFindings::cores);
  const size_t physical_cores = host.count(&RankFindings::physical_cores);
  const size_t offered = host.least(&HostFigures::offered_cores);
  const double quota = host.least(&HostFigures::core_quota);
  if (quota < static_cast<double>(ranks)) {
    return fmt::format("The control group allows the time of only {:.3g} cores for {}. Ask for more, or start fewer.",
                       quota, counted(ranks, "rank"));
  }
  if (host.least(&HostFigures::core_share) < 1) {
    return fmt::format("{} ranks fight for {}, which can be many times slower. {}", ranks, counted(cores, "core"),
                       offered >= ranks ? "Bind each to a core of its own, as mpirun --bind-to core does."
                                        : fmt::format("Start at most {} on a host.", offered));
  }
  constexpr double kLeastBusy = 0.7;
  if (host.least(&HostFigures::busy_share) < kLeastBusy) {
    return "Other programs take a large part of the cores' time. If that is another mpirun, both may be bound to the "
           "same cores: give --bind-to none.";
  }
  if (ranks > physical_cores && offered > cores) {
    return fmt::format(
        "{} ranks share the hardware threads of {}. Give each a whole one, as srun --hint=nomultithread does.", ranks,
        counted(physical_cores, "core"));
  }
  if (cores < offered && static_cast<double>(cores) < quota) {
    return fmt::format(
        "The job uses {} of {} cores. If the others are yours, start more ranks, or give each more cores with mpirun "
        "--bind-to none or srun --cpus-per-task.",
        cores, offered);
  }
  return "";
}

std::string remedy_for_threads(const Host& host) {
  const HostFigures& figures = host.first().figures;
  if (static_cast<double>(figures.threads) >= std::floor(figures.core_share)) return "";
  const std::string finding = fmt::format("A rank has {} cores, but only {}.", std::floor(figures.core_share),
                                          counted(figures.threads, "thread"));
  return finding + (figures.has_serial_blas
                        ? " This OpenBLAS has no threads: take another, or start a rank for each core."
                        : " Unset OMP_NUM_THREADS and OPENBLAS_NUM_THREADS, or start more ranks.");
}

std::string remedy_for_kernels(const Host& host) {
  if (!host.first().blas_warning.empty()) return host.first().blas_warning;
  // Where something else takes the cores, the two rates say little.
  const bool is_undisturbed = host.least(&HostFigures::busy_share) > 0.9;
  constexpr double kBeyondNoise = 1.25;
  const bool blas_wins = host.least(&HostFigures::blas_rate) > kBeyondNoise * host.least(&HostFigures::tile_rate);
  if (!is_undisturbed || !blas_wins || requested_engine() == Engine::kBlas) return "";
  return "OpenBLAS multiplies faster than the tiles. Try MANYWING_KERNELS=openblas.";
}

std::string remedy_for_scratch(const Host& host) {
  if (!host.first().figures.has_scratch_in_memory) return "";
  return "The temporary folder is in memory. If your rows exceed data.memory, set TMPDIR to a local disk.";
}

void add_for_differences(const std::vector<Host>& hosts, Words& remedies) {
  const auto differ = [&](const auto& property) {
    return std::ranges::any_of(hosts, [&](const Host& host) { return property(host) != property(hosts[0]); });
  };
  if (differ([](const Host& host) { return host.first().build; }))
    remedies.emplace_back("The hosts have different versions of manywing or its libraries. Use one build everywhere.");
  if (differ([](const Host& host) { return host.ranks.size(); })) {
    remedies.emplace_back(
        "The hosts have different numbers of ranks, so fewer share a copy of the model. Give them equally many, as "
        "sbatch --ntasks-per-node does.");
  }
  const auto rate = [](const Host& host) { return host.least(&HostFigures::tile_rate); };
  const auto [slowest, fastest] = std::ranges::minmax_element(hosts, {}, rate);
  if (rate(*fastest) > 1.5 * rate(*slowest)) {
    remedies.push_back(fmt::format(
        "{} multiplies {:.1f} times as fast as {}, and every step waits for the slowest. Ask for hosts of one kind.",
        shown(fastest->first().host), rate(*fastest) / rate(*slowest), shown(slowest->first().host)));
  }
}

void add_for_messages(const Findings& findings, Words& remedies) {
  if (findings.lacks_shared_memory) {
    remedies.emplace_back(
        "The ranks of a host cannot share memory, so each keeps a copy of the model. In containers, let them share "
        "the host's IPC namespace.");
  }
  // A model of that size takes a few milliseconds for a step.
  constexpr double kLongestSum = 0.005;
  if (findings.hosts.size() > 1 && findings.large_sum_seconds > kLongestSum) {
    remedies.emplace_back(
        "Summing a gradient over the hosts takes longer than computing it. See that MPI uses the fastest network, and "
        "try batch_size=auto with parallel.wire=bfloat16 or parallel.average_every=10.");
  }
}

void add_for_folder(const FolderFindings& folder, Words& remedies) {
  if (folder.locks != FolderFindings::Locks::kWork) {
    remedies.push_back(fmt::format(
        "The run folder has no locks{}, so nothing stops two jobs from writing there. Take another file system, or "
        "never submit a run twice.",
        folder.locks == FolderFindings::Locks::kNone ? "" : " between hosts"));
  }
  if (is_in_memory(folder.file_system)) {
    remedies.emplace_back("The run folder is in memory, where its checkpoints do not outlast the host. Take a disk.");
  } else if (!folder.syncs) {
    remedies.emplace_back("The run folder cannot sync, so a power cut may lose checkpoints. Take another file system.");
  }
  constexpr double kLeastFree = 1e9;
  if (folder.free_bytes < kLeastFree) {
    remedies.push_back(
        fmt::format("The run folder has only {} free. Make room, or take another.", format_bytes(folder.free_bytes)));
  }
}

}  // namespace

Words remedies_for(const Findings& findings) {
  Words remedies;
  for (const auto remedy_for : {remedy_for_cores, remedy_for_threads, remedy_for_kernels, remedy_for_scratch})
    std::ranges::move(said_of_hosts(findings.hosts, remedy_for), std::back_inserter(remedies));
  add_for_differences(findings.hosts, remedies);
  add_for_messages(findings, remedies);
  add_for_folder(findings.folder, remedies);
  return remedies;
}

}  // namespace manywing
