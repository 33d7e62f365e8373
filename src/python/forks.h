#pragma once

#include "bindings.h"

// The child of a fork has only the thread that forked. Whatever another thread was doing in HDF5 or OpenBLAS would stay
// half done there, and its locks would stay taken. So a fork waits until no thread is at such work.
namespace manywing {

/// Holds the locks of a training, which may take too long for a fork to wait for its end.
class TrainingTurn {
 public:
  explicit TrainingTurn(bool uses_files);

  /// Between two steps: if a thread wants to fork, this waits until it has.
  void let_fork_pass();

 private:
  void lock();

  std::unique_lock<std::mutex> only_training_;
  std::unique_lock<std::recursive_mutex> blas_{blas_mutex, std::defer_lock};
  std::unique_lock<std::recursive_mutex> files_{files_mutex, std::defer_lock};
  bool uses_files_;
};

/// Has Python's os.fork, and so multiprocessing, keep to this, and its exit too.
void prepare_for_forks();

}  // namespace manywing
