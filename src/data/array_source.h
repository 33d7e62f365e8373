#pragma once

#include <filesystem>
#include <memory>

#include "config/choices.h"
#include "core/array.h"

namespace manywing {

/// A tree of arrays, laid out as docs/data-format.md describes. It is all that differs between data in a file and data
/// in memory. Paths start with '/'.
class ArraySource {
 public:
  virtual ~ArraySource() = default;

  /// Empty if it is not a file.
  virtual std::filesystem::path file() const { return {}; }
  /// For messages.
  std::string name() const { return file().empty() ? "memory" : file().string(); }
  /// Whether `manywing generate` wrote it.
  virtual bool is_synthetic() const { return false; }

  virtual bool has(const std::string& path) const = 0;
  /// Of a path that it has. A sparse array is no group, however it is stored.
  virtual bool is_group(const std::string& path) const = 0;
  virtual Words children(const std::string& group) const = 0;
  /// Refuses a path that leads to no array.
  virtual std::shared_ptr<const Array> open(const std::string& path) const = 0;
};

std::shared_ptr<const ArraySource> open_hdf5_source(const std::filesystem::path& file);

}  // namespace manywing
