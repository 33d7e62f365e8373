#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

namespace manywing {

/// A daemon thread that asks for the GIL while Python exits is ended by unwinding its stack, which aborts the process
/// at the first destructor or catch-all. Such a thread waits here instead, as it does by itself in newer Pythons.
/// `work` must throw nothing of its own.
template <class Work>
void wait_if_python_exits(const Work& work) {
  try {
    work();
  } catch (...) {
    for (;;) ::pause();
  }
}

/// While it lives, other Python threads run.
class GilRelease {
 public:
  GilRelease() : state_(PyEval_SaveThread()) {}
  ~GilRelease() {
    wait_if_python_exits([this] { PyEval_RestoreThread(state_); });
  }
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;

 private:
  PyThreadState* state_;
};

/// Runs `work`, which must not throw, from inside a GilRelease.
template <class Work>
void with_gil(const Work& work) {
  wait_if_python_exits([&] {
    const PyGILState_STATE state = PyGILState_Ensure();
    work();
    PyGILState_Release(state);
  });
}

}  // namespace manywing
