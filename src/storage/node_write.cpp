
#include "storage/library.h"

namespace manywing {
namespace {

using hdf5::writing;

Handle text_type(size_t bytes = H5T_VARIABLE) {
  Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(type, bytes);
  if (bytes != H5T_VARIABLE) H5Tset_strpad(type, H5T_STR_NULLPAD);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

Handle file_type(Stored type) {
  const std::array types{H5T_IEEE_F32LE, H5T_IEEE_F64LE, H5T_STD_I64LE, H5T_STD_I32LE, H5T_STD_U16LE, H5T_STD_U8LE};
  return type == Stored::kText ? text_type() : Handle(H5Tcopy(types.at(static_cast<size_t>(type))));
}

Handle link_properties() {
  Handle properties(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(properties, 1);
  H5Pset_char_encoding(properties, H5T_CSET_UTF8);
  return properties;
}

/// Without time stamps, equal content gives equal files.
Handle data_properties() {
  Handle properties(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(properties, false);
  return properties;
}

void write_attribute(const Node& node, const std::string& name, hid_t type, const Shape& shape, const void* values) {
  const Handle attribute(writing(
      H5Acreate2(node.handle(), name.c_str(), type, hdf5::simple_space(shape), H5P_DEFAULT, H5P_DEFAULT), node.file()));
  writing(H5Awrite(attribute, type, values), node.file());
}

}  // namespace

Node Node::create_group(const std::string& path) const {
  Handle group(writing(H5Gcreate2(handle_, path.c_str(), link_properties(), H5P_DEFAULT, H5P_DEFAULT), file_));
  return {std::move(group), file_, path_to(path)};
}

Node Node::create_with(const std::string& path, hid_t type, const Handle& space, const Handle& properties) const {
  // With no chunk cache, a full disk fails the write that meets it rather than a later close.
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, 0, 0, 1);
  Handle data(writing(H5Dcreate2(handle_, path.c_str(), type, space, link_properties(), properties, access), file_));
  return {std::move(data), file_, path_to(path)};
}

Node Node::create(const std::string& path, const Shape& shape, Stored type) const {
  return create_with(path, file_type(type), hdf5::simple_space(shape), data_properties());
}

Node Node::create_texts(const std::string& path, const Shape& shape, size_t bytes) const {
  return create_with(path, text_type(bytes), hdf5::simple_space(shape), data_properties());
}

Node Node::create_growing(const std::string& path, size_t columns, Stored type) const {
  constexpr size_t kChunkValues = 1 << 15;
  const int axes = columns == 0 ? 1 : 2;
  const std::array<hsize_t, 2> extent{0, columns};
  const std::array<hsize_t, 2> most{H5S_UNLIMITED, columns};
  const std::array<hsize_t, 2> chunk{std::max<size_t>(1, kChunkValues / std::max<size_t>(1, columns)), columns};
  const Handle properties = data_properties();
  H5Pset_chunk(properties, axes, chunk.data());
  return create_with(path, file_type(type), Handle(H5Screate_simple(axes, extent.data(), most.data())), properties);
}

void Node::write_slab(size_t first, size_t size, hid_t type, const void* values) const {
  if (size == 0) return;
  const Shape now = shape();
  size_t count = size;
  for (size_t axis = 1; axis < now.size(); ++axis) count /= now[axis];
  if (!now.empty() && first + count > now[0]) {
    std::vector<hsize_t> extent(now.begin(), now.end());
    extent[0] = first + count;
    writing(H5Dset_extent(handle_, extent.data()), file_);
  }
  const hdf5::Slab slab(*this, first, count, 0);
  writing(H5Dwrite(handle_, type, slab.memory, slab.file, H5P_DEFAULT, values), file_);
}

template <class T>
void Node::write_rows(size_t first, std::span<const T> values) const {
  write_slab(first, values.size(), hdf5::memory_type<T>(), values.data());
}

void Node::write_text_rows(size_t first, const std::vector<std::string>& texts) const {
  std::vector<const char*> pointers;
  pointers.reserve(texts.size());
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  write_text_rows(first, pointers);
}

void Node::write_text_rows(size_t first, std::span<const char* const> texts) const {
  const Handle type(H5Dget_type(handle_));
  if (H5Tis_variable_str(type) > 0)
    return write_slab(first, texts.size(), text_type(), static_cast<const void*>(texts.data()));
  const size_t bytes = H5Tget_size(type);
  std::vector<char> packed(texts.size() * bytes);
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::string_view text = texts[i];
    expect(text.size() <= bytes, "the room for texts is that of the longest");
    std::ranges::copy(text, &packed[i * bytes]);
  }
  write_slab(first, texts.size(), type, packed.data());
}

void Node::write_texts(const std::string& path, const std::vector<std::string>& texts) const {
  create(path, {texts.size()}, Stored::kText).write_text_rows(0, texts);
}

void Node::remove(const std::string& path) const { writing(H5Ldelete(handle_, path.c_str(), H5P_DEFAULT), file_); }

void Node::write_text(const std::string& path, const std::string& text) const {
  const char* pointer = text.c_str();
  const Node data = create_with(path, text_type(), hdf5::simple_space({}), data_properties());
  writing(H5Dwrite(data.handle_, text_type(), H5S_ALL, H5S_ALL, H5P_DEFAULT, &pointer), file_);
}

void Node::copy_from(const Node& source, const std::string& path) const {
  // H5Ocopy crashes on a full disk, and would copy a virtual data set's references rather than its values.
  constexpr size_t kBlockRows = 1 << 14;
  const Shape extent = source.shape();
  const Handle type(H5Tcopy(Handle(H5Dget_type(source.handle_))));
  const Node target = create_with(path, type, hdf5::simple_space(extent), data_properties());
  for (size_t first = 0; source.size() > 0 && first < extent.at(0); first += kBlockRows) {
    const size_t count = std::min(kBlockRows, extent[0] - first);
    const hdf5::Slab from(source, first, count, 0);
    const hdf5::Slab to(target, first, count, 0);
    std::vector<char> buffer(source.size() / extent[0] * count * H5Tget_size(type));
    hdf5::read_values(source, type, from.memory, from.file, buffer.data());
    writing(H5Dwrite(target.handle_, type, to.memory, to.file, H5P_DEFAULT, buffer.data()), file_);
    H5Dvlen_reclaim(type, from.memory, H5P_DEFAULT, buffer.data());
  }
}

void Node::set_attribute(const std::string& name, const std::string& text) const {
  const char* pointer = text.c_str();
  write_attribute(*this, name, text_type(), {}, &pointer);
}

void Node::set_attribute(const std::string& name, std::int64_t number) const {
  write_attribute(*this, name, H5T_NATIVE_INT64, {}, &number);
}

void Node::set_attribute(const std::string& name, const std::vector<std::int64_t>& numbers) const {
  write_attribute(*this, name, H5T_NATIVE_INT64, {numbers.size()}, numbers.data());
}

template void Node::write_rows(size_t, std::span<const float>) const;
template void Node::write_rows(size_t, std::span<const double>) const;
template void Node::write_rows(size_t, std::span<const std::int64_t>) const;
template void Node::write_rows(size_t, std::span<const std::uint8_t>) const;

}  // namespace manywing
