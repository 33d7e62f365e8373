#pragma once

#include <hdf5.h>

#include "storage/hdf5_file.h"

// What the files of this folder share, and nothing outside it sees.
namespace manywing::hdf5 {

/// For the calling thread.
inline void print_no_errors() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

/// The innermost cause on HDF5's error stack.
std::string last_error();

template <class Result>
Result reading(Result result, const Node& node) {
  if (result >= 0) return result;
  node.watch().require_unchanged();
  refuse("Cannot read {}: {}.", node.where(), last_error());
}

/// H5Dread, from files that are unchanged before and after it.
void read_values(const Node& data, hid_t type, hid_t memory_space, hid_t file_space, void* values);

template <class Result>
Result writing(Result result, const std::string& file) {
  if (result < 0) throw std::runtime_error(fmt::format("Cannot write {}: {}.", file, last_error()));
  return result;
}

template <class T>
hid_t memory_type() {
  if constexpr (std::is_same_v<T, float>) return H5T_NATIVE_FLOAT;
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  if constexpr (std::is_same_v<T, std::int64_t>) return H5T_NATIVE_INT64;
  if constexpr (std::is_same_v<T, std::uint8_t>) return H5T_NATIVE_UINT8;
}

/// The spaces in memory and in the file for `count` slices along `axis` of a data set.
struct Slab {
  Slab(const Node& data, size_t first, size_t count, size_t axis);
  Handle memory;
  Handle file;
};

Handle simple_space(const Shape& shape);

using Fill = std::function<void(const Node&)>;
/// Creates, fills and closes a file. Returns a descriptor that saw all the writing, for the caller to sync and close.
int write_file(const fs::path& path, const fs::path& shown, size_t user_block, Format format, const Fill& fill);
/// The bytes of a file, and back.
Bytes make_image(Format format, const Fill& fill);
Node open_image(std::string_view image, const std::string& name);

}  // namespace manywing::hdf5
