#include "storage/library.h"

namespace manywing {

Handle::Handle(const Handle& other) : id_(other.id_) {
  if (id_ >= 0) H5Iinc_ref(id_);
}

Handle::~Handle() {
  if (id_ >= 0) H5Idec_ref(id_);
}

namespace hdf5 {

std::string last_error() {
  std::string cause = "HDF5 gave no reason";
  const auto take_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, take_first, &cause);
  // A failed system call is described with times and addresses; only the system's own words help.
  constexpr std::string_view kMark = "error message = '";
  if (const size_t mark = cause.find(kMark); mark != std::string::npos) {
    const size_t start = mark + kMark.size();
    return cause.substr(start, cause.find('\'', start) - start);
  }
  return cause;
}

void read_values(const Node& data, hid_t type, hid_t memory_space, hid_t file_space, void* values) {
  data.watch().require_unchanged();
  reading(H5Dread(data.handle(), type, memory_space, file_space, H5P_DEFAULT, values), data);
  data.watch().require_unchanged();
}

Handle simple_space(const Shape& shape) {
  const std::vector<hsize_t> extent(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr));
}

Slab::Slab(const Node& data, size_t first, size_t count, size_t axis) : file(H5Dget_space(data.handle())) {
  Shape shape = data.shape();
  if (!shape.empty()) {
    shape[axis] = count;
    std::vector<hsize_t> start(shape.size());
    start[axis] = first;
    const std::vector<hsize_t> extent(shape.begin(), shape.end());
    reading(H5Sselect_hyperslab(file, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr), data);
  }
  memory = simple_space(shape);
}

}  // namespace hdf5
}  // namespace manywing
