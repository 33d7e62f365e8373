#include "forks.h"

namespace manywing {
namespace {

/// Keeps a second training from starting while the first lets a fork pass.
std::mutex training_mutex;
/// Held from when a thread wants to fork until it has.
std::mutex fork_mutex;

void before_fork() {
  const GilRelease release;
  fork_mutex.lock();
  std::lock(blas_mutex, files_mutex);
}

void after_fork_in_parent() {
  files_mutex.unlock();
  blas_mutex.unlock();
  fork_mutex.unlock();
}

/// The thread has a new id here, so it cannot unlock even what it holds itself.
void after_fork_in_child() {
  std::construct_at(&files_mutex);
  std::construct_at(&blas_mutex);
  std::construct_at(&fork_mutex);
  std::construct_at(&training_mutex);
}

/// A daemon thread that trained on while the libraries are unloaded would crash. It waits for a fork that never comes.
void before_exit() {
  if (!std::unique_lock(training_mutex, std::try_to_lock)) before_fork();
}

}  // namespace

TrainingTurn::TrainingTurn(bool uses_files) : only_training_(training_mutex), uses_files_(uses_files) { lock(); }

void TrainingTurn::lock() { uses_files_ ? std::lock(blas_, files_) : blas_.lock(); }

void TrainingTurn::let_fork_pass() {
  std::unique_lock no_fork(fork_mutex, std::try_to_lock);
  if (no_fork) return;
  if (uses_files_) files_.unlock();
  blas_.unlock();
  no_fork.lock();
  lock();
}

void prepare_for_forks() {
  using namespace nb::literals;
  nb::module_::import_("os").attr("register_at_fork")("before"_a = nb::cpp_function(before_fork),
                                                      "after_in_parent"_a = nb::cpp_function(after_fork_in_parent),
                                                      "after_in_child"_a = nb::cpp_function(after_fork_in_child));
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(before_exit));
}

}  // namespace manywing
