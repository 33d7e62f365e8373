#include "cli/ranks.h"

#include "cli/command.h"
#include "kernels/processor.h"

namespace manywing {

int run_on_ranks(World& world, const std::function<int()>& work) {
  const Collective& collective = world.collective();
  try {
    return work();
  } catch (const std::exception& error) {
    if (!collective.failed_together() && collective.size() > 1) world.abort(report(error));
    return collective.is_root() ? report(error) : exit_code_of(error);
  }
}

int run_shared(const std::function<int(const SharedWork&)>& verb) {
  if (is_launched_with_others()) {
    World world(0);
    if (world.runs_one_command()) {
      Collective& collective = world.collective();
      const BlasThreads threads(std::min(blas_threads(), collective.cores()), collective.cores());
      Console console(collective.is_root() ? Console::Level::kProgress : Console::Level::kSilent);
      return run_on_ranks(world, [&] { return verb(SharedWork(collective, &console)); });
    }
  }
  SingleProcess alone;
  Console console(Console::Level::kProgress);
  return verb(SharedWork(alone, &console));
}

}  // namespace manywing
