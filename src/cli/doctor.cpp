#include "cli/command.h"
#include "cli/ranks.h"
#include "diagnosis/findings.h"
#include "parallel/mpi/launcher.h"

namespace manywing {
namespace {

std::string describe_build() {
#ifdef __clang__
  const std::string compiler = fmt::format("Clang {}.{}", __clang_major__, __clang_minor__);
#else
  const std::string compiler = fmt::format("GCC {}.{}", __GNUC__, __GNUC_MINOR__);
#endif
  // Each MPI names itself and its version first.
  const std::string mpi = mpi_library_version();
  return fmt::format("manywing {}, built with {}\n{}", MANYWING_VERSION, compiler,
                     mpi.substr(0, mpi.find_first_of(",\n")));
}

int run_doctor(const std::string& run_folder) {
  constexpr double kStallSeconds = 60;
  World world(kStallSeconds);
  Collective& collective = world.collective();
  return run_on_ranks(world, [&] {
    const Findings findings = examine_job(describe_build(), run_folder, collective);
    if (collective.is_root()) print(describe(findings));
    return 0;
  });
}

}  // namespace

Command doctor_command() {
  const auto run_folder = std::make_shared<std::string>(".");
  const std::vector<Option> options{
      {"--out", "RUN", "The folder that the run will have; it need not exist yet", run_folder.get()}};
  return {"doctor", "Check the ranks, cores, network and run folder that a job gets, under its mpirun or srun.",
          options, [run_folder] { return run_doctor(*run_folder); }};
}

}  // namespace manywing
