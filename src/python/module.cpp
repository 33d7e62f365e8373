#include "bindings.h"
#include "forks.h"
#include "storage/files.h"

namespace manywing {
namespace {

/// A message may quote bytes of a file that are not UTF-8.
void raise_as_value_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "replace");
    PyErr_SetObject(PyExc_ValueError, message.ptr());
  }
}

}  // namespace
}  // namespace manywing

NB_MODULE(_core, module) {
  using namespace manywing;
  nb::set_leak_warnings(false);  // A notebook or a daemon thread may hold a model to the very end.
  nb::register_exception_translator(raise_as_value_error);
  module.attr("version") = MANYWING_VERSION;
  module.def("replace_file", [](const fs::path& path, const nb::bytes& content) {
    replace_file(path, std::string_view(content.c_str(), content.size()));
  });
  bind_arrays(module);
  bind_description(module);
  bind_model(module);
  bind_generative(module);
  bind_explanation(module);
  bind_training(module);
  prepare_for_forks();
}
