#include "storage/hdf5_file.h"

#include <unistd.h>

#include <cerrno>
#include <random>

#include "storage/foreign_formats.h"
#include "storage/library.h"

namespace manywing {
namespace {

using hdf5::writing;

constexpr size_t kImageGrowth = 1 << 20;

Handle access_properties() {
  hdf5::print_no_errors();
  Handle properties(H5Pcreate(H5P_FILE_ACCESS));
  // Locks fail on NFS and Lustre. We need none: inputs are only read, and outputs get their name when complete.
  H5Pset_file_locking(properties, false, true);
  return properties;
}

/// Every version of HDF5 then writes the same layout. That which HDF5 2 prefers has time stamps in its groups.
Handle oldest_layout_properties() {
  Handle properties = access_properties();
  H5Pset_libver_bounds(properties, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
  return properties;
}

Handle writing_properties() {
  Handle properties = oldest_layout_properties();
  H5Pset_fapl_sec2(properties);
  H5Pset_sieve_buf_size(properties, 0);
  return properties;
}

Handle memory_properties() {
  Handle properties = oldest_layout_properties();
  H5Pset_fapl_core(properties, kImageGrowth, false);
  return properties;
}

/// HDF5 takes two files in memory for one if their names agree, and refuses the name of a file on disk.
std::string image_name() {
  return fmt::format("manywing-image-{:x}-{:x}", std::random_device()(), std::random_device()());
}

Node root_of(const Handle& file, const std::string& name) {
  if (file < 0) refuse("Cannot open {} as an HDF5 file: {}.", name, hdf5::last_error());
  return {Handle(H5Gopen2(file, "/", H5P_DEFAULT)), name, "/"};
}

void fill_file(const Handle& file, const std::string& name, Format format,
               const std::function<void(const Node&)>& fill) {
  writing<hid_t>(file, name);
  const Node root = root_of(file, name);
  root.set_attribute("format", std::string(format.name));
  root.set_attribute("format_version", format.version);
  fill(root);
  writing(H5Fflush(file, H5F_SCOPE_GLOBAL), name);
}

/// HDF5 writes its last bytes as it closes, so this returns a duplicate of its descriptor, which stays open.
int close_for_sync(Handle file, const fs::path& shown) {
  writing(H5Fflush(file, H5F_SCOPE_GLOBAL), shown);
  void* descriptor = nullptr;
  writing(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor), shown);
  const int duplicate = ::dup(*static_cast<int*>(descriptor));
  const herr_t closed = H5Fclose(file.release());
  if (closed < 0) ::close(duplicate);
  writing(closed, shown);
  return duplicate;
}

void sync_and_close(int descriptor, const fs::path& shown) {
  Descriptor file(descriptor, shown);
  file.sync();
  file.close();
}

}  // namespace

int hdf5::write_file(const fs::path& path, const fs::path& shown, size_t user_block, Format format, const Fill& fill) {
  const Handle properties = writing_properties();
  const Handle creation(H5Pcreate(H5P_FILE_CREATE));
  H5Pset_userblock(creation, user_block);
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, properties));
  fill_file(file, shown, format, fill);
  return close_for_sync(std::move(file), shown);
}

Bytes hdf5::make_image(Format format, const Fill& fill) {
  const Handle properties = memory_properties();
  const Handle file(H5Fcreate(image_name().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, properties));
  fill_file(file, format.name, format, fill);
  Bytes image(static_cast<size_t>(writing(H5Fget_file_image(file, nullptr, 0), format.name)), '\0');
  writing(H5Fget_file_image(file, image.data(), image.size()), format.name);
  return image;
}

Node hdf5::open_image(std::string_view image, const std::string& name) {
  const Handle properties = memory_properties();
  H5Pset_file_image(properties, const_cast<char*>(image.data()), image.size());
  return root_of(Handle(H5Fopen(image_name().c_str(), H5F_ACC_RDONLY, properties)), name);
}

void skip_hdf5_cleanup_at_exit() { H5dont_atexit(); }

std::string hdf5_version() {
  std::array<unsigned, 3> parts{};
  H5get_libversion(&parts[0], &parts[1], &parts[2]);
  return fmt::format("HDF5 {}.{}.{}", parts[0], parts[1], parts[2]);
}

Node open_hdf5(const fs::path& path) {
  if (::access(path.c_str(), R_OK) != 0) refuse("Cannot read {}: {}.", path.string(), std::strerror(errno));
  const Handle properties = access_properties();
  const Node root = root_of(Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, properties)), path);
  return {root.handle(), path, "/", FileWatch::of_open_file(path)};
}

bool has_format(const fs::path& path, Format format) {
  try {
    return open_hdf5(path).text_attribute("format") == format.name;
  } catch (const InputError&) {
    return false;
  }
}

void require_readable_version(const Node& root, Format format) {
  const auto version = root.integer_attribute("format_version");
  if (root.text_attribute("format") == format.name && !version.empty() && version[0] > format.version) {
    refuse("{} has format version {}, and this manywing reads up to {}. Use a newer manywing.", root.file(), version[0],
           format.version);
  }
}

void write_hdf5(const fs::path& path, Format format, const std::function<void(const Node&)>& fill) {
  refuse_foreign_name(path);
  Replacement replacement(path);
  sync_and_close(hdf5::write_file(replacement.temporary(), path, 0, format, fill), path);
  replacement.commit();
}

void extend_hdf5(const fs::path& path, Format format, const std::function<void(const Node&)>& fill) {
  const Node original = open_hdf5(path);
  require_readable_version(original, format);
  const std::string kind = original.text_attribute("format").value_or("");
  if (kind.starts_with("manywing-") && kind != format.name)
    refuse("{} is a {} file. Give another --out.", path.string(), kind);
  Replacement replacement(path);
  fs::copy_file(path, replacement.temporary(), fs::copy_options::overwrite_existing);
  const Handle properties = writing_properties();
  Handle file(H5Fopen(replacement.temporary().c_str(), H5F_ACC_RDWR, properties));
  fill(root_of(file, path));
  sync_and_close(close_for_sync(std::move(file), path), path);
  replacement.commit();
}

Node scratch_hdf5(const std::string& name) {
  const Handle properties = memory_properties();
  return root_of(Handle(H5Fcreate(image_name().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, properties)), name);
}

}  // namespace manywing
