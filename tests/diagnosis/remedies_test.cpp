#include "diagnosis/findings.h"
#include "support/helpers.h"

namespace manywing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// Two hosts of two cores, with a rank on each core.
Findings sound_job() {
  Findings job;
  job.ranks = 4;
  job.large_sum_seconds = 0.001;
  job.folder = {.path = "/runs", .file_system = "lustre", .free_bytes = 1e12};
  for (const char* name : {"a", "b"}) {
    Host& host = job.hosts.emplace_back();
    for (const int core : {0, 1}) {
      RankFindings& rank = host.ranks.emplace_back();
      rank.host = name;
      rank.cores = rank.physical_cores = {core};
      rank.figures = {.offered_cores = 2, .core_quota = 64, .memory_bytes = 4e9, .tile_rate = 8e10, .blas_rate = 9e10};
    }
  }
  return job;
}

Words remedies_when_second_host(const std::function<void(RankFindings&)>& change) {
  Findings job = sound_job();
  std::ranges::for_each(job.hosts[1].ranks, change);
  return remedies_for(job);
}

Words remedies_when(const std::function<void(Findings&)>& change) {
  Findings job = sound_job();
  change(job);
  return remedies_for(job);
}

auto only_says(const char* words) { return ElementsAre(HasSubstr(words)); }

TEST(Remedies, ASoundJobNeedsNone) { EXPECT_THAT(describe(sound_job()), HasSubstr("There is nothing to change.")); }

TEST(Remedies, EachTroubleOfAHostHasItsOwn) {
  const auto when = remedies_when_second_host;
  const auto on_first_core = [](RankFindings& rank) {
    rank.cores = {0};
    rank.figures.core_share = 0.5;
  };
  EXPECT_THAT(when(on_first_core),
              only_says("On \"b\": 2 ranks fight for 1 core, which can be many times slower. Bind"));
  const auto on_siblings = [](RankFindings& rank) {
    rank.physical_cores = {0};
    rank.figures.offered_cores = 8;
  };
  EXPECT_THAT(when(on_siblings), only_says("--hint=nomultithread"));
  EXPECT_THAT(when([](auto& rank) { rank.figures.core_quota = 1.5; }), only_says("only 1.5 cores for 2 ranks"));
  EXPECT_THAT(when([](auto& rank) { rank.figures.busy_share = 0.5; }), only_says("Other programs"));
  EXPECT_THAT(when([](auto& rank) { rank.figures.offered_cores = 8; }), only_says("uses 2 of 8 cores"));
  EXPECT_THAT(when([](auto& rank) { rank.figures.core_share = 4; }), only_says("4 cores, but only 1 thread"));
  EXPECT_THAT(when([](auto& rank) { rank.figures.blas_rate = 2e11; }), only_says("MANYWING_KERNELS=openblas"));
  EXPECT_THAT(when([](auto& rank) { rank.figures.has_scratch_in_memory = true; }), only_says("TMPDIR"));
  EXPECT_THAT(when([](auto& rank) { rank.build = "older"; }), only_says("different versions"));
  EXPECT_THAT(when([](auto& rank) { rank.figures.tile_rate = 16e10; }),
              only_says("\"b\" multiplies 2.0 times as fast"));
}

TEST(Remedies, SoHasEachOfTheNetworkAndTheFolder) {
  using Locks = FolderFindings::Locks;
  const auto when = remedies_when;
  EXPECT_THAT(when([](auto& job) { job.large_sum_seconds = 0.04; }), only_says("parallel.average_every"));
  EXPECT_THAT(when([](auto& job) { job.lacks_shared_memory = true; }), only_says("IPC namespace"));
  EXPECT_THAT(when([](auto& job) { job.folder.locks = Locks::kNone; }), only_says("no locks, so"));
  EXPECT_THAT(when([](auto& job) { job.folder.locks = Locks::kOnlyWithinHost; }), only_says("no locks between hosts"));
  EXPECT_THAT(when([](auto& job) { job.folder.syncs = false; }), only_says("cannot sync"));
  EXPECT_THAT(when([](auto& job) { job.folder.file_system = "tmpfs"; }), only_says("is in memory"));
  EXPECT_THAT(when([](auto& job) { job.folder.free_bytes = 2e8; }), only_says("only 200 MB free"));
}

}  // namespace
}  // namespace manywing
