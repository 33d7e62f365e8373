#pragma once

#include "data/array_source.h"

namespace manywing {

/// Arrays in memory. A name such as "bow" or "train/bow" is the path that the array would have in a file.
class MemorySource final : public ArraySource {
 public:
  /// The values are not copied. `owner` keeps them alive, and may be null if the caller does. The entries of a sparse
  /// row may come in any order.
  void add(const std::string& name, const Rows& values, std::shared_ptr<const void> owner = nullptr);
  /// One column: classes, ids or names.
  void add_texts(const std::string& name, Words texts);

  bool has(const std::string& path) const override { return arrays_.contains(path) || is_group(path); }
  bool is_group(const std::string& path) const override { return path == "/" || !children(path).empty(); }
  Words children(const std::string& group) const override;
  std::shared_ptr<const Array> open(const std::string& path) const override;

 private:
  /// Refuses a name that is taken.
  std::string new_path(const std::string& name) const;

  std::map<std::string, std::shared_ptr<const Array>> arrays_;
};

}  // namespace manywing
