#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/names.h"
#include "parallel/collective.h"

namespace manywing {

/// What one rank has, and how fast it multiplies while all the others do too.
struct RankFindings {
  struct Figures {
    double core_share = 1;          ///< as Collective::core_share
    std::size_t threads = 1;        ///< the most that training would take by itself
    std::size_t offered_cores = 1;  ///< those of the host, or those that Slurm has given the job there
    double core_quota = 0;          ///< as control_group_cores
    double memory_bytes = 0;
    double tile_rate = 0;   ///< floating-point operations a second, of one thread
    double blas_rate = 0;   ///< the same by OpenBLAS
    double busy_share = 1;  ///< of that time, how much its threads really ran
    bool has_serial_blas = false;
    bool has_scratch_in_memory = false;
  };

  std::string host;
  std::string build;  ///< the versions of the program and its libraries
  std::string kernels;
  std::string gpus;  ///< those that it sees, or why it has none
  std::string blas_warning;
  std::vector<int> cores;
  std::vector<int> physical_cores;  ///< for each of those, its first hardware thread
  Figures figures;
};

/// The ranks of one host, of which there is at least one.
struct Host {
  std::vector<RankFindings> ranks;

  const RankFindings& first() const { return ranks.front(); }
  /// How many different ones its ranks have among them.
  std::size_t count(std::vector<int> RankFindings::*cores) const;
  /// The smallest among its ranks.
  template <class T>
  T least(T RankFindings::Figures::*figure) const {
    T found = first().figures.*figure;
    for (const RankFindings& rank : ranks) found = std::min(found, rank.figures.*figure);
    return found;
  }
};

struct FolderFindings {
  enum class Locks { kWork, kOnlyWithinHost, kNone };

  std::filesystem::path path;  ///< the run folder, or the nearest above it that exists
  std::string file_system;
  double free_bytes = 0;
  Locks locks = Locks::kWork;
  bool syncs = true;
  double write_seconds = 0;  ///< for kTrialBytes, with the sync
};

/// About the size of a model of NUS-WIDE, and so of its gradient.
inline constexpr std::size_t kTrialBytes = 4'000'000;

struct Findings {
  std::vector<Host> hosts;
  std::size_t ranks = 1;
  double small_sum_seconds = 0;  ///< of an allreduce of one number
  double large_sum_seconds = 0;  ///< and of kTrialBytes
  bool lacks_shared_memory = false;
  FolderFindings folder;
};

/// Measures the job, in about a second. Only the root's result is whole. `program` names the build.
Findings examine_job(const std::string& program, const std::filesystem::path& run_folder, Collective& collective);
/// Writes a file there, and removes it again.
FolderFindings examine_folder(const std::filesystem::path& run_folder, Collective& collective);

/// The type of the file system that holds it, such as "nfs4", or "unknown".
std::string file_system_of(const std::filesystem::path& path);
inline bool is_in_memory(std::string_view file_system) { return file_system == "tmpfs" || file_system == "ramfs"; }

/// Hosts of which the same is said share a sentence, which names them unless they are all. `say` may say nothing.
Words said_of_hosts(const std::vector<Host>& hosts, std::string (*say)(const Host&));
/// What to change, each in a sentence or two.
Words remedies_for(const Findings& findings);
/// The findings and their remedies, for people.
std::string describe(const Findings& findings);

}  // namespace manywing
