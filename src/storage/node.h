#pragma once

#include <memory>

#include "storage/files.h"

namespace manywing {

/// Owns one HDF5 identifier of any kind.
class Handle {
 public:
  explicit Handle(std::int64_t id = -1) : id_(id) {}
  ~Handle();
  Handle(const Handle& other);
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  operator std::int64_t() const { return id_; }
  std::int64_t release() { return std::exchange(id_, -1); }

 private:
  std::int64_t id_;
};

/// How numbers are kept in a file that we write.
enum class Stored { kFloat32, kFloat64, kInt64, kInt32, kUint16, kUint8, kText };

using Shape = std::vector<size_t>;

/// A group or a data set in an open HDF5 file. A failed read is an InputError that names the file and the path.
/// In the templates, T is float, double, std::int64_t or std::uint8_t; HDF5 converts to and from the file's type.
class Node {
 public:
  /// `watch` has the files that it reads from. The nodes that it opens share that, and add the files that they link to.
  Node(Handle handle, std::string file, std::string path,
       std::shared_ptr<FileWatch> watch = std::make_shared<FileWatch>())
      : handle_(std::move(handle)), file_(std::move(file)), path_(std::move(path)), watch_(std::move(watch)) {}

  /// Such as "data.h5:/train/bow".
  std::string where() const { return file_ + ":" + path_; }
  const std::string& file() const { return file_; }
  const std::string& path() const { return path_; }
  const Handle& handle() const { return handle_; }
  FileWatch& watch() const { return *watch_; }

  // Groups. A path is relative to this node unless it starts with '/'.
  bool is_group() const;
  bool has(const std::string& path) const;
  Node open(const std::string& path) const;
  std::vector<std::string> children() const;

  // Data sets.
  Shape shape() const;
  size_t size() const;
  bool holds_numbers() const;
  bool holds_text() const;
  /// Whether its type has numbers that float32 has not.
  bool holds_doubles() const;
  /// As h5py stores them, which count as the numbers 0 and 1.
  bool holds_booleans() const;
  /// Reads `count` slices along `axis`, from `first` on, and all of the other axes.
  template <class T>
  void read(size_t first, size_t count, T* values, size_t axis = 0) const;
  template <class T>
  std::vector<T> read_all() const;
  /// A 1-D data set becomes one row.
  Matrix read_matrix() const;
  std::vector<std::string> read_texts() const;
  /// Of `count` rows. Numbers are written out, whole ones exactly.
  std::vector<std::string> read_texts(size_t first, size_t count) const;
  std::string read_text() const;

  // Attributes. Each is empty if there is none of that name and kind.
  std::optional<std::string> text_attribute(const std::string& name) const;
  std::vector<std::string> texts_attribute(const std::string& name) const;
  std::vector<double> numbers_attribute(const std::string& name) const;
  std::vector<std::int64_t> integer_attribute(const std::string& name) const;

  // Writing. Missing groups along a path are made.
  Node create_group(const std::string& path) const;
  Node create(const std::string& path, const Shape& shape, Stored type) const;
  /// For texts of at most `bytes`. Each takes that room, but is far quicker to write than one of any length.
  Node create_texts(const std::string& path, const Shape& shape, size_t bytes) const;
  /// A data set of no rows that grows as rows are written. `columns` 0 makes it 1-D.
  Node create_growing(const std::string& path, size_t columns, Stored type) const;
  /// Writes whole rows, from row `first` on.
  template <class T>
  void write_rows(size_t first, std::span<const T> values) const;
  template <class T>
  void write(const std::string& path, std::span<const T> values, const Shape& shape, Stored type) const {
    create(path, shape, type).write_rows(0, values);
  }
  void write_text_rows(size_t first, const std::vector<std::string>& texts) const;
  void write_text_rows(size_t first, std::span<const char* const> texts) const;
  void remove(const std::string& path) const;
  void write_texts(const std::string& path, const std::vector<std::string>& texts) const;
  void write_text(const std::string& path, const std::string& text) const;
  /// Copies a data set of any type, with at least one dimension.
  void copy_from(const Node& source, const std::string& path) const;
  void set_attribute(const std::string& name, const std::string& text) const;
  void set_attribute(const std::string& name, std::int64_t number) const;
  void set_attribute(const std::string& name, const std::vector<std::int64_t>& numbers) const;

 private:
  std::string path_to(const std::string& path) const;
  void write_slab(size_t first, size_t size, std::int64_t type, const void* values) const;
  Node create_with(const std::string& path, std::int64_t type, const Handle& space, const Handle& properties) const;

  Handle handle_;
  std::string file_;
  std::string path_;
  std::shared_ptr<FileWatch> watch_;
};

}  // namespace manywing
