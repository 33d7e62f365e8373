#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace manywing {

class Dataset;
class MemorySource;

/// Arrays with a row for each object: in memory, or in an HDF5 file. Copies are cheap, and do not change each other.
///
/// A name is the path that the array would have in a file (docs/model-format.md), such as "bow", "ids" or "test/bow".
/// The vectors are taken over, so pass them with std::move to save a copy. Faults are thrown as InputError.
class Data {
 public:
  /// No arrays yet.
  Data();
  /// The file stays open, and is read as needed. Nothing can be added to it. If another program writes to it, reading
  /// throws until every Data of that file is gone and it is opened anew.
  static Data open(const std::filesystem::path& file);

  /// Row-major. One column of whole numbers may be classes.
  Data& add(const std::string& name, std::vector<float> values, std::size_t columns);
  /// Compressed sparse rows: row r has the entries from `starts[r]` up to `starts[r + 1]`, in any order.
  Data& add_sparse(const std::string& name, std::vector<std::size_t> starts, std::vector<std::uint32_t> indices,
                   std::vector<float> values, std::size_t columns);
  /// One column of classes, categories or ids.
  Data& add_texts(const std::string& name, std::vector<std::string> texts);

  /// The same data, of which a model is to take the rows that --split would name. Training ignores it.
  Data split(const std::string& name) const;

 private:
  friend struct Internals;
  MemorySource& memory_to_change();

  std::shared_ptr<MemorySource> memory_;
  std::shared_ptr<const Dataset> file_;
  std::string split_;
};

}  // namespace manywing
