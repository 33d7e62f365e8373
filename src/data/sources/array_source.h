#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "config/choices.h"
#include "core/array.h"

namespace manywing {

/// A tree of arrays, laid out as docs/model-format.md describes. It is all that differs between data in a file and data
/// in memory. Paths start with '/'.
class ArraySource {
 public:
  virtual ~ArraySource() = default;

  /// Empty if it is not a file.
  virtual std::filesystem::path file() const { return {}; }
  /// For messages.
  virtual std::string name() const { return file().empty() ? "memory" : file().string(); }
  /// Whether `manywing generate` wrote it.
  virtual bool is_synthetic() const { return false; }
  /// Whether it is of single cells. There the tables of annotations, and the matrices made from others, are no views.
  virtual bool is_single_cell() const { return false; }
  /// Refuses a file whose arrays do not mean what they seem to. A config may still name them by their paths.
  virtual void require_known_layout() const {}

  /// If not, the array is named after its file or its columns, and may stand for one of another name.
  virtual bool is_named_by_user(const std::string& /*path*/) const { return true; }

  virtual bool has(const std::string& path) const = 0;
  /// Of a path that it has. A sparse array is no group, however it is stored.
  virtual bool is_group(const std::string& path) const = 0;
  virtual Words children(const std::string& group) const = 0;
  /// Refuses a path that leads to no array.
  virtual std::shared_ptr<const Array> open(const std::string& path) const = 0;
};

class Node;

/// An HDF5 file: plain, or by its own marks AnnData, MuData or a matrix of 10x Genomics.
std::shared_ptr<const ArraySource> open_hdf5_source(const std::filesystem::path& file);
std::shared_ptr<const ArraySource> plain_source(const Node& root);

/// The attribute of a plain file whose arrays are named as those of AnnData.
inline constexpr const char* kSingleCellAttribute = "single_cell";

/// Where a plain file keeps the synonyms of each array's columns.
inline constexpr const char* kSynonymsGroup = "/names/synonyms/";

/// The paths, from `group`, of the arrays in it and in its groups.
Words arrays_under(const ArraySource& source, const std::string& group);

/// Arrays in memory. A name such as "bow" or "train/bow" is the path that the array would have in a file.
class MemorySource final : public ArraySource {
 public:
  explicit MemorySource(bool is_single_cell = false, std::string name = "memory")
      : is_single_cell_(is_single_cell), name_(std::move(name)) {}

  /// The values are not copied. `owner` keeps them alive, and may be null if the caller does. The entries of a sparse
  /// row may come in any order.
  void add(const std::string& name, const Rows& values, std::shared_ptr<const void> owner = nullptr);
  /// One column: classes, ids or names.
  void add_texts(const std::string& name, Words texts);
  void add_array(const std::string& name, std::shared_ptr<const Array> array);
  /// Says that no user has chosen the name of the array at this path.
  void name_loosely(const std::string& path) { loosely_named_.insert(path); }

  std::string name() const override { return name_; }
  bool is_named_by_user(const std::string& path) const override { return !loosely_named_.contains(path); }
  bool is_single_cell() const override { return is_single_cell_; }
  bool has(const std::string& path) const override { return arrays_.contains(path) || is_group(path); }
  bool is_group(const std::string& path) const override;
  Words children(const std::string& group) const override;
  std::shared_ptr<const Array> open(const std::string& path) const override;

 private:
  /// Refuses a name that is taken.
  std::string new_path(const std::string& name) const;

  bool is_single_cell_;
  std::string name_;
  std::set<std::string> loosely_named_;
  std::map<std::string, std::shared_ptr<const Array>> arrays_;
};

/// Row-major texts. `where` names them in messages.
std::shared_ptr<const Array> text_array(std::string where, Words texts, size_t columns);

}  // namespace manywing
