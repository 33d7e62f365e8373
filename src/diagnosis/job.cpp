// Measuring the ranks, their cores and their network.
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <set>

#include "core/console.h"
#include "core/errors.h"
#include "core/text.h"
#include "diagnosis/findings.h"
#include "kernels/cuda/gpu.h"
#include "kernels/engine_choice.h"
#include "kernels/processor.h"
#include "kernels/products.h"
#include "kernels/threads.h"
#include "parallel/cores.h"
#include "parallel/system_memory.h"
#include "storage/hdf5_file.h"

namespace manywing {
namespace {

/// Floating-point operations a second of the slowest thread, on a product of the size of a usual step's.
double product_rate(Engine engine, size_t threads) {
  constexpr double kSeconds = 0.2;
  const BlasThreads one(1, 1);
  std::vector<double> rates(threads);
  in_parallel(threads, threads, [&](size_t /*worker*/, size_t item) {
    const Matrix rows(50, 1400);
    const Matrix weight(rows.columns(), 200);
    Matrix result(rows.rows(), weight.columns());
    double operations = 0;
    const Stopwatch watch;
    while (watch.seconds() < kSeconds) {
      Multiplier(engine).multiply(rows.window(), weight.window(), result.window());
      operations += 2.0 * static_cast<double>(rows.rows() * weight.size());
    }
    rates[item] = operations / watch.seconds();
  });
  return std::ranges::min(rates);
}

void time_products(RankFindings::Figures& figures) {
  // OpenBLAS comes first, because its idle threads use the processor for a moment after the program's start.
  figures.blas_rate = product_rate(Engine::kBlas, figures.threads);
  const std::clock_t before = std::clock();
  const Stopwatch watch;
  figures.tile_rate = product_rate(Engine::kTiles, figures.threads);
  const double busy_seconds = static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
  figures.busy_share = busy_seconds / (watch.seconds() * static_cast<double>(figures.threads));
}

int first_hardware_thread(int core) {
  std::ifstream siblings(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", core));
  int first = 0;
  return siblings >> first ? first : core;
}

size_t offered_cores() {
  const char* of_slurm = std::getenv("SLURM_CPUS_ON_NODE");
  return of_slurm != nullptr ? std::strtoul(of_slurm, nullptr, 10) : ::sysconf(_SC_NPROCESSORS_ONLN);
}

std::string kernels_here() {
  const std::string usual = describe(requested_engine() == Engine::kBlas ? Engine::kBlas : Engine::kTiles);
  const auto bfloat16 = bfloat16_engine();
  return bfloat16 ? fmt::format("{}, or {}", usual, describe(*bfloat16)) : usual;
}

std::string gpus_here() {
  try {
    Words cards;
    for (const cuda::Card& card : find_cards())
      cards.push_back(fmt::format("{} ({})", card.name, format_bytes(static_cast<double>(card.bytes))));
    return fmt::format("A rank sees {}: {}.", counted(cards.size(), "GPU"), join(cards));
  } catch (const InputError& lack) {
    return fmt::format("A rank has no GPU: {}", lack.what());
  }
}

RankFindings examine_rank(const std::string& program, const Collective& collective) {
  RankFindings found;
  found.host = host_name();
  found.build = fmt::format("{}\n{}\n{}", program, hdf5_version(), blas_version());
  found.kernels = kernels_here();
  found.gpus = gpus_here();
  found.blas_warning = slow_kernel_warning(blas_kernel(), processor_has_avx2()).value_or("");
  found.cores = allowed_cores();
  for (const int core : found.cores) found.physical_cores.push_back(first_hardware_thread(core));

  RankFindings::Figures& figures = found.figures;
  figures.core_share = collective.core_share();
  figures.threads = std::min(collective.cores(), blas_threads());
  figures.offered_cores = offered_cores();
  figures.core_quota = control_group_cores();
  figures.memory_bytes =
      std::min({host_allowance(collective.ranks_on_host()).limit, address_allowance().limit, data_allowance().limit});
  figures.has_serial_blas = blas_threading() == BlasThreading::kNone;
  std::error_code no_such_folder;
  figures.has_scratch_in_memory = is_in_memory(file_system_of(fs::temp_directory_path(no_such_folder)));
  return found;
}

/// The root gets the hosts in the order of their first ranks, and the others get none.
std::vector<Host> gather_hosts(const RankFindings& own, Collective& collective) {
  std::vector<Bytes> outgoing(collective.size());
  std::vector<Bytes> incoming(collective.size());
  for (const std::string* text : {&own.host, &own.build, &own.kernels, &own.gpus, &own.blas_warning})
    pack(outgoing[0], *text);
  pack(outgoing[0], own.cores);
  pack(outgoing[0], own.physical_cores);
  pack(outgoing[0], own.figures);
  collective.exchange(outgoing, incoming);
  if (!collective.is_root()) return {};

  std::vector<Host> hosts;
  for (const Bytes& message : incoming) {
    Unpacker parts(message);
    RankFindings rank;
    for (std::string* text : {&rank.host, &rank.build, &rank.kernels, &rank.gpus, &rank.blas_warning})
      *text = parts.take<std::string>();
    rank.cores = parts.take<std::vector<int>>();
    rank.physical_cores = parts.take<std::vector<int>>();
    rank.figures = parts.take<RankFindings::Figures>();
    const auto known = std::ranges::find(hosts, rank.host, [](const Host& host) { return host.first().host; });
    (known == hosts.end() ? hosts.emplace_back() : *known).ranks.push_back(std::move(rank));
  }
  return hosts;
}

/// The median of some rounds, so that making the connections does not count.
double sum_seconds(size_t floats, size_t rounds, Collective& collective) {
  std::vector<float> values(floats);
  std::vector<double> seconds;
  for (size_t round = 0; round < rounds; ++round) {
    const Stopwatch watch;
    collective.sum(std::span(values));
    seconds.push_back(watch.seconds());
  }
  std::ranges::sort(seconds);
  return seconds[rounds / 2];
}

}  // namespace

size_t Host::count(std::vector<int> RankFindings::*cores) const {
  std::set<int> all;
  for (const RankFindings& rank : ranks) all.insert((rank.*cores).begin(), (rank.*cores).end());
  return all.size();
}

Findings examine_job(const std::string& program, const fs::path& run_folder, Collective& collective) {
  Findings findings;
  findings.ranks = collective.size();
  findings.folder = examine_folder(run_folder, collective);
  RankFindings own;
  collective.together("looking at the hosts", [&] { own = examine_rank(program, collective); });
  collective.together("timing a product", [&] { time_products(own.figures); });
  findings.hosts = gather_hosts(own, collective);
  findings.small_sum_seconds = sum_seconds(1, 51, collective);
  findings.large_sum_seconds = sum_seconds(kTrialBytes / sizeof(float), 7, collective);
  findings.lacks_shared_memory = collective.team_size() > 1 && collective.form_team(1, 0, false) == nullptr;
  return findings;
}

}  // namespace manywing
