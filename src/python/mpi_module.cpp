// The module `_mpi`, which turns a communicator of mpi4py into ranks that `_core` can train on.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include "core/errors.h"
#include "parallel/mpi/launcher.h"

namespace manywing {
namespace {

/// Holds a duplicate of the communicator until it is closed.
class Job {
 public:
  explicit Job(int communicator) : collective_(join_communicator(communicator)) {}
  Collective& ranks() {
    expect(collective_ != nullptr, "the job is open");
    return *collective_;
  }
  void close() { collective_.reset(); }

 private:
  std::unique_ptr<Collective> collective_;
};

}  // namespace
}  // namespace manywing

NB_MODULE(_mpi, module) {
  using namespace manywing;
  namespace nb = nanobind;
  module.attr("is_open_mpi") = is_built_with_open_mpi();
  module.def("library_version", mpi_library_version);
  nb::class_<Job>(module, "Job")
      .def(nb::init<int>())
      .def("ranks", &Job::ranks, nb::rv_policy::reference_internal)
      .def("close", &Job::close);
}
