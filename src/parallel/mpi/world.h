#pragma once

#include "parallel/collective.h"

namespace manywing {

/// False in a process that a launcher started as a rank other than 0. It does not start MPI.
bool is_first_process();

/// Whether a launcher has started this very command as one of several ranks. A command in a script that the launcher
/// runs is not: the other ranks' scripts may never start it, and a rank can join MPI only once.
bool is_launched_with_others();

/// All ranks of this program. It starts MPI only under a launcher, so a lone process needs no MPI runtime.
class World {
 public:
  /// Refuses a launcher that started several processes which MPI does not join into one job.
  /// A rank ends itself after waiting `stall_seconds` for the others; 0 for never.
  explicit World(double stall_seconds);
  ~World();
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  Collective& collective() { return *collective_; }
  /// Whether all ranks have the same arguments and working folder.
  bool runs_one_command();

  /// Ends every rank. For an error that the others know nothing of, and would wait for ever after.
  [[noreturn]] void abort(int exit_code) const;

 private:
  bool started_mpi_;
  double stall_seconds_;
  std::unique_ptr<Collective> collective_;
};

}  // namespace manywing
