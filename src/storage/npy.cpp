
#include <regex>

#include "storage/hdf5_file.h"
#include "storage/library.h"

namespace manywing {
namespace {

/// From a description such as "<f4". Invalid for any other kind of value.
Handle type_of(const std::string& description) {
  std::smatch parts;
  if (!std::regex_match(description, parts, std::regex("([<>|=])(f[248]|[iu][1248]|b1)"))) return Handle();
  const char kind = *parts[2].first;
  const auto size = static_cast<size_t>(description.back() - '0');
  Handle type(H5Tcopy(kind == 'f'   ? (size == 8 ? H5T_IEEE_F64LE : H5T_IEEE_F32LE)
                      : kind == 'i' ? H5T_STD_I64LE
                                    : H5T_STD_U64LE));
  if (kind == 'f' && size == 2) {
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_ebias(type, 15);
  }
  H5Tset_precision(type, 8 * size);
  H5Tset_size(type, size);
  H5Tset_order(type, parts[1] == ">" ? H5T_ORDER_BE : H5T_ORDER_LE);
  return type;
}

}  // namespace

// HDF5 can keep a data set's values at an offset in a plain file, and then converts types and reads blocks for us.
Node open_npy(const fs::path& path) {
  constexpr size_t kLongestHeader = 4096;
  constexpr size_t kShortestPreamble = 10;
  const Bytes start = read_file(path, kLongestHeader).substr(0, kLongestHeader);
  const size_t first = start.find('{', kShortestPreamble);
  const size_t end = start.find('\n', first);
  if (!start.starts_with("\x93NUMPY") || end == Bytes::npos)
    refuse("{} is not a .npy file. Unzip a .npz first.", path.string());
  const std::string header = start.substr(first, end - first);
  const auto entry = [&](const std::string& key, const std::string& form) {
    std::smatch parts;
    return std::regex_search(header, parts, std::regex(key + R"(['"]\s*:\s*)" + form)) ? parts[1].str() : "";
  };
  const Handle type = type_of(entry("descr", R"(['"]([^'"]*))"));
  if (type < 0)
    refuse("{} must hold plain numbers or booleans. Convert it with astype(float), or save text as CSV.",
           path.string());

  Shape shape;
  auto bytes = static_cast<double>(H5Tget_size(type));
  // Python 2 wrote 120L.
  std::istringstream extents(std::regex_replace(entry("shape", R"(\(([\d,L\s]*)\))"), std::regex("[,L]"), " "));
  for (size_t extent = 0; extents >> extent;) bytes *= static_cast<double>(shape.emplace_back(extent));
  if (bytes == 0 || static_cast<double>(fs::file_size(path) - end - 1) != bytes) {
    refuse("{} is empty or damaged: its header calls for {} bytes of values, and {} follow.", path.string(), bytes,
           fs::file_size(path) - end - 1);
  }
  const bool by_column = entry("fortran_order", "(True|False)") == "True" && shape.size() > 1;
  if (by_column && shape.size() > 2)
    refuse("{} has over two axes in Fortran order. Save np.ascontiguousarray of it.", path.string());
  if (by_column) std::ranges::reverse(shape);

  const Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_external(properties, fs::absolute(path).c_str(), static_cast<off_t>(end + 1), static_cast<hsize_t>(bytes));
  const Node holder = scratch_hdf5(path);
  Node data(Handle(H5Dcreate2(holder.handle(), "values", type, hdf5::simple_space(shape), H5P_DEFAULT, properties,
                              H5P_DEFAULT)),
            path, "values");
  hdf5::reading<hid_t>(data.handle(), data);
  data.watch().add(path);
  if (by_column) data.set_attribute("MATLAB_class", std::string("double"));
  return data;
}

}  // namespace manywing
