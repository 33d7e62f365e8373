// The module `_mpi`, which turns a communicator of mpi4py into ranks that `_core` can train on.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>

#include <array>
#include <optional>

#include "parallel/mpi_collective.h"

namespace manywing {
namespace {

#ifdef OPEN_MPI
constexpr bool kIsOpenMpi = true;
#else
constexpr bool kIsOpenMpi = false;
#endif

std::string library_version() {
  std::array<char, 8192> text{};  // The most of any MPI, since the loaded one may not be that of our header.
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return text.data();
}

/// Holds a duplicate of the communicator until it is closed.
class Job {
 public:
  explicit Job(MPI_Fint communicator) : collective_(std::in_place, MPI_Comm_f2c(communicator)) {}
  Collective& ranks() { return collective_.value(); }
  void close() { collective_.reset(); }

 private:
  std::optional<MpiCollective> collective_;
};

}  // namespace
}  // namespace manywing

NB_MODULE(_mpi, module) {
  using namespace manywing;
  namespace nb = nanobind;
  module.attr("is_open_mpi") = kIsOpenMpi;
  module.def("library_version", library_version);
  nb::class_<Job>(module, "Job")
      .def(nb::init<MPI_Fint>())
      .def("ranks", &Job::ranks, nb::rv_policy::reference_internal)
      .def("close", &Job::close);
}
