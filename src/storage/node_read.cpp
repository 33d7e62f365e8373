#include <bit>

#include "core/limits.h"
#include "storage/hdf5_file.h"
#include "storage/library.h"

namespace manywing {
namespace {

using hdf5::reading;

H5T_class_t class_of(const Node& data) { return H5Tget_class(Handle(H5Dget_type(data.handle()))); }

void require_filters(const Node& data, const Handle& properties) {
  for (int i = 0; i < H5Pget_nfilters(properties); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter = H5Pget_filter2(properties, static_cast<unsigned>(i), nullptr, nullptr, nullptr,
                                               name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    constexpr H5Z_filter_t kLzf = 32000;
    constexpr H5Z_filter_t kBlosc = 32001;
    const char* package = filter == kLzf     ? "hdf5-plugin-lzf"
                          : filter == kBlosc ? "hdf5-filter-plugin-blosc-serial"
                                             : "hdf5-filter-plugin";
    refuse(
        "{} is compressed with the filter \"{}\" (number {}), for which HDF5 finds no plugin. Install it (on Debian, "
        "try the package {}), point HDF5_PLUGIN_PATH at it, or write the array with gzip.",
        data.where(), name.data(), filter, package);
  }
}

/// `get(buffer, size)` is one of HDF5's calls that give a name, or its length.
std::string name_from(const Node& node, const std::function<ssize_t(char*, size_t)>& get) {
  std::string name(static_cast<size_t>(reading(get(nullptr, 0), node)) + 1, '\0');
  name.resize(static_cast<size_t>(get(name.data(), name.size())));
  return name;
}

/// Behind an external link, this is not the file that was opened.
fs::path real_file_of(const Node& node) {
  return name_from(node, [&](char* to, size_t size) { return H5Fget_name(node.handle(), to, size); });
}

/// HDF5 reads the part of a virtual data set whose source has gone as zeros.
void require_sources(const Node& data, const Handle& properties) {
  const fs::path own = real_file_of(data);
  size_t count = 0;
  H5Pget_virtual_count(properties, &count);
  for (size_t i = 0; i < count && std::getenv("HDF5_VDS_PREFIX") == nullptr; ++i) {
    const fs::path file =
        name_from(data, [&](char* to, size_t size) { return H5Pget_virtual_filename(properties, i, to, size); });
    const std::string path =
        name_from(data, [&](char* to, size_t size) { return H5Pget_virtual_dsetname(properties, i, to, size); });
    if ((file.string() + path).find('%') != std::string::npos) continue;  // A pattern for any number of sources.
    // The places where HDF5 looks.
    const std::array places{file == "." ? own : file, own.parent_path() / file, own.parent_path() / file.filename()};
    const auto* found = std::ranges::find_if(
        places, [&](const fs::path& place) { return fs::is_regular_file(place) && open_hdf5(place).has(path); });
    if (found == places.end()) {
      refuse("{} is a virtual data set, and its source {}:{} is missing. Put that file beside {}.", data.where(),
             file.string(), path, own.string());
    }
    data.watch().add(*found);
  }
}

/// Names the target of a link that leads nowhere.
void refuse_external_link(const Node& group, const std::string& path, const std::string& where) {
  H5L_info_t link{};
  if (H5Lget_info(group.handle(), path.c_str(), &link, H5P_DEFAULT) < 0 || link.type != H5L_TYPE_EXTERNAL) return;
  std::vector<char> value(link.u.val_size);
  const char* file = "";
  const char* target = "";
  H5Lget_val(group.handle(), path.c_str(), value.data(), value.size(), H5P_DEFAULT);
  H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &target);
  refuse("{} is a link to {}:{}, which cannot be opened. Put that file beside {}.", where, file, target, group.file());
}

/// Access properties whose cache holds one row of chunks, so that reading blocks of rows unpacks each chunk once.
/// Plain chunks of whole rows get no cache, and so are read straight to where they are wanted.
Handle cache_for_rows(const Node& data, const Handle& properties) {
  const Shape shape = data.shape();
  std::vector<hsize_t> chunk(shape.size());
  reading(H5Pget_chunk(properties, static_cast<int>(chunk.size()), chunk.data()), data);
  double bytes = static_cast<double>(H5Tget_size(Handle(H5Dget_type(data.handle()))) * chunk[0]);
  // HDF5 finds a chunk's slot from its coordinates, each in whole bits. Two chunks in one slot would evict each other.
  double slots = 2;
  for (size_t axis = 1; axis < shape.size(); ++axis) {
    bytes *= static_cast<double>(shape[axis] + chunk[axis]);
    slots *= static_cast<double>(std::bit_ceil(shape[axis] / chunk[axis] + 1));
  }
  const bool has_whole_rows = std::equal(chunk.begin() + 1, chunk.end(), shape.begin() + 1);
  if (has_whole_rows && H5Pget_nfilters(properties) == 0) bytes = 0;
  Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  // With 1, HDF5 would keep the chunks that were read in part, far beyond the cache's size.
  constexpr double kPreferWholeChunks = 0.75;
  H5Pset_chunk_cache(access, static_cast<size_t>(std::clamp(slots, 1009.0, 0x1p22)),
                     static_cast<size_t>(std::min(bytes, 0x1p30)), kPreferWholeChunks);
  return access;
}

/// `read(memory type, buffer)` reads the `count` strings of a data set or an attribute whose type is `type`.
std::vector<std::string> read_strings(const Handle& type, size_t count, const std::function<void(hid_t, void*)>& read) {
  std::vector<std::string> texts;
  if (count == 0) return texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    read(type, static_cast<void*>(pointers.data()));
    for (char* pointer : pointers) {
      texts.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
    return texts;
  }
  const size_t width = H5Tget_size(type) + 1;
  const Handle terminated(H5Tcopy(type));
  H5Tset_size(terminated, width);
  H5Tset_strpad(terminated, H5T_STR_NULLTERM);
  std::vector<char> letters(count * width);
  read(terminated, letters.data());
  for (size_t i = 0; i < count; ++i) texts.emplace_back(&letters[i * width]);
  return texts;
}

template <class Stored, class T>
void read_and_cast(const Node& data, hid_t memory_type, const hdf5::Slab& slab, std::span<T> values) {
  const auto stored = std::make_unique_for_overwrite<Stored[]>(values.size());
  hdf5::read_values(data, memory_type, slab.memory, slab.file, stored.get());
  for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<T>(stored[i]);
}

size_t attribute_size(const Handle& attribute) {
  return static_cast<size_t>(std::max<hssize_t>(0, H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
}

}  // namespace

std::string Node::path_to(const std::string& path) const {
  if (path.starts_with('/')) return path;
  return path_ == "/" ? "/" + path : path_ + "/" + path;
}

bool Node::is_group() const { return H5Iget_type(handle_) == H5I_GROUP; }

bool Node::has(const std::string& path) const {
  watch_->require_unchanged();
  return !path.empty() && H5Lexists(handle_, path.c_str(), H5P_DEFAULT) > 0;
}

Node Node::open(const std::string& path) const {
  if (!has(path)) {
    const size_t slash = path.rfind('/');
    if (slash != std::string::npos && path != "/" && slash + 1 < path.size()) {
      return open(path.substr(0, std::max<size_t>(slash, 1))).open(path.substr(slash + 1));
    }
    refuse("{}:{} does not exist. {}", file_, path_to(path),
           is_group() ? suggest(path, children()) : path_ + " is not a group.");
  }
  Node node(Handle(H5Oopen(handle_, path.c_str(), H5P_DEFAULT)), file_, path_to(path), watch_);
  if (node.handle_ < 0) {
    const std::string cause = hdf5::last_error();
    refuse_external_link(*this, path, node.where());
    refuse("Cannot read {}: {}.", node.where(), cause);
  }
  if (const fs::path file = real_file_of(node); file != real_file_of(*this)) watch_->add(file);
  if (H5Iget_type(node.handle_) != H5I_DATASET) return node;

  const Handle properties(H5Dget_create_plist(node.handle_));
  require_filters(node, properties);
  if (H5Pget_layout(properties) == H5D_VIRTUAL) require_sources(node, properties);
  if (H5Pget_layout(properties) == H5D_CHUNKED) {
    const Handle access = cache_for_rows(node, properties);
    node.handle_ = Handle();  // The first handle on a data set fixes its cache.
    node.handle_ = Handle(reading(H5Dopen2(handle_, path.c_str(), access), node));
  }
  return node;
}

std::vector<std::string> Node::children() const {
  std::vector<std::string> names;
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  reading(H5Literate(handle_, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names), *this);
  return names;
}

Shape Node::shape() const {
  if (is_group()) refuse("{} is a group, where an array is needed.", where());
  const Handle space(reading(H5Dget_space(handle_), *this));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> extent(static_cast<size_t>(reading(H5Sget_simple_extent_ndims(space), *this)));
  H5Sget_simple_extent_dims(space, extent.data(), nullptr);
  return {extent.begin(), extent.end()};
}

size_t Node::size() const {
  double total = 1;
  for (const size_t extent : shape()) total *= static_cast<double>(extent);
  return static_cast<size_t>(std::min(total, 0x1p62));
}

bool Node::holds_numbers() const {
  const H5T_class_t kind = class_of(*this);
  return kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM || kind == H5T_BITFIELD;
}

bool Node::holds_text() const { return class_of(*this) == H5T_STRING; }

bool Node::holds_doubles() const {
  const size_t bytes = H5Tget_size(Handle(H5Dget_type(handle_)));
  return class_of(*this) == H5T_INTEGER ? bytes >= sizeof(float)
                                        : class_of(*this) == H5T_FLOAT && bytes > sizeof(float);
}

bool Node::holds_booleans() const { return H5Tget_member_index(Handle(H5Dget_type(handle_)), "TRUE") == 1; }

template <class T>
void Node::read(size_t first, size_t count, T* values, size_t axis) const {
  if (!holds_numbers()) refuse("{} does not hold numbers.", where());
  if (count == 0) return;
  const hdf5::Slab slab(*this, first, count, axis);
  const std::span all(values, static_cast<size_t>(H5Sget_simple_extent_npoints(slab.memory)));
  // PyTables stores booleans as bit fields, which HDF5 converts only to other bit fields.
  if (class_of(*this) == H5T_BITFIELD) return read_and_cast<std::uint32_t>(*this, H5T_NATIVE_B32, slab, all);
  // HDF5 converts one value at a time, while all other threads wait for it. These casts save a fifth of `embed`.
  constexpr size_t kMostCastValues = size_t{1} << 20;
  if (std::is_same_v<T, float> && all.size() <= kMostCastValues) {
    const Handle type(H5Dget_type(handle_));
    if (H5Tequal(type, H5T_NATIVE_UINT8) > 0) return read_and_cast<std::uint8_t>(*this, type, slab, all);
    if (H5Tequal(type, H5T_NATIVE_UINT16) > 0) return read_and_cast<std::uint16_t>(*this, type, slab, all);
    if (H5Tequal(type, H5T_NATIVE_INT32) > 0) return read_and_cast<std::int32_t>(*this, type, slab, all);
    if (H5Tequal(type, H5T_NATIVE_DOUBLE) > 0) return read_and_cast<double>(*this, type, slab, all);
  }
  hdf5::read_values(*this, hdf5::memory_type<T>(), slab.memory, slab.file, values);
}

template <class T>
std::vector<T> Node::read_all() const {
  if (size() > limits::kRows) refuse("{} has {} values, and the limit is {}.", where(), size(), limits::kRows);
  std::vector<T> values(size());
  if (!values.empty()) read(0, shape().empty() ? 1 : shape()[0], values.data());
  return values;
}

Matrix Node::read_matrix() const {
  const Shape extent = shape();
  if (extent.empty() || extent.size() > 2 || size() > limits::kParameters) refuse("{} is not a matrix.", where());
  Matrix matrix(extent.size() == 2 ? extent[0] : 1, extent.back());
  if (matrix.size() > 0) read(0, extent[0], matrix.flat().data());
  return matrix;
}

std::vector<std::string> Node::read_texts() const {
  if (is_group() || !holds_text() || size() > limits::kRows) refuse("{} does not hold text.", where());
  return read_strings(Handle(H5Dget_type(handle_)), size(),
                      [&](hid_t type, void* buffer) { hdf5::read_values(*this, type, H5S_ALL, H5S_ALL, buffer); });
}

std::vector<std::string> Node::read_texts(size_t first, size_t count) const {
  if (count == 0) return {};
  const hdf5::Slab slab(*this, first, count, 0);
  const auto size = static_cast<size_t>(H5Sget_simple_extent_npoints(slab.memory));
  if (holds_text()) {
    return read_strings(Handle(H5Dget_type(handle_)), size, [&](hid_t type, void* buffer) {
      hdf5::read_values(*this, type, slab.memory, slab.file, buffer);
    });
  }
  std::vector<std::string> texts;
  const auto spell = [&](const auto& values) {
    for (const auto value : values) texts.push_back(fmt::format("{}", value));
  };
  if (class_of(*this) != H5T_INTEGER) {
    std::vector<double> values(size);
    read(first, count, values.data());
    spell(values);
  } else if (H5Tget_sign(Handle(H5Dget_type(handle_))) == H5T_SGN_NONE) {
    std::vector<std::uint64_t> values(size);
    hdf5::read_values(*this, H5T_NATIVE_UINT64, slab.memory, slab.file, values.data());
    spell(values);
  } else {
    std::vector<std::int64_t> values(size);
    read(first, count, values.data());
    spell(values);
  }
  return texts;
}

std::string Node::read_text() const { return join(read_texts(), ""); }

std::vector<std::string> Node::texts_attribute(const std::string& name) const {
  const Handle attribute(H5Aopen(handle_, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  if (H5Tget_class(type) != H5T_STRING) return {};
  return read_strings(type, attribute_size(attribute),
                      [&](hid_t memory, void* to) { reading(H5Aread(attribute, memory, to), *this); });
}

std::optional<std::string> Node::text_attribute(const std::string& name) const {
  const std::vector<std::string> texts = texts_attribute(name);
  return texts.size() == 1 ? std::optional(texts[0]) : std::nullopt;
}

std::vector<double> Node::numbers_attribute(const std::string& name) const {
  const Handle attribute(H5Aopen(handle_, name.c_str(), H5P_DEFAULT));
  std::vector<double> numbers(attribute_size(attribute));
  if (numbers.empty() || H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()) < 0) return {};
  return numbers;
}

std::vector<std::int64_t> Node::integer_attribute(const std::string& name) const {
  const Handle attribute(H5Aopen(handle_, name.c_str(), H5P_DEFAULT));
  std::vector<std::int64_t> numbers(attribute_size(attribute));
  if (numbers.empty() || H5Aread(attribute, H5T_NATIVE_INT64, numbers.data()) < 0) return {};
  return numbers;
}

template void Node::read(size_t, size_t, float*, size_t) const;
template void Node::read(size_t, size_t, double*, size_t) const;
template void Node::read(size_t, size_t, std::int64_t*, size_t) const;
template std::vector<float> Node::read_all() const;
template std::vector<double> Node::read_all() const;
template std::vector<std::int64_t> Node::read_all() const;
template std::vector<std::uint8_t> Node::read_all() const;

}  // namespace manywing
