#include "data/sources/single_cell.h"
#include "storage/array_reader.h"
#include "storage/foreign_formats.h"
#include "storage/hdf5_file.h"

namespace manywing {
namespace {

class Hdf5Source final : public ArraySource {
 public:
  explicit Hdf5Source(Node root) : root_(std::move(root)) { require_readable_version(root_, kDataFormat); }

  fs::path file() const override { return root_.file(); }
  bool is_synthetic() const override { return !root_.integer_attribute("synthetic").empty(); }
  bool is_single_cell() const override { return !root_.integer_attribute(kSingleCellAttribute).empty(); }
  bool has(const std::string& path) const override { return root_.has(path); }
  bool is_group(const std::string& path) const override {
    return root_.open(path).is_group() && !has(path + "/indptr");
  }
  Words children(const std::string& group) const override {
    const Node parent = root_.open(group);
    Words names = parent.children();
    std::erase_if(names, [&](const std::string& name) { return is_bare_dimension(parent, name); });
    return names;
  }

  std::shared_ptr<const Array> open(const std::string& path) const override {
    return std::make_shared<ArrayReader>(root_.open(path));
  }

  void require_known_layout() const override { refuse_foreign_layout(root_); }

 private:
  Node root_;
};

/// Groups nest, and links can make them nest for ever.
void list_arrays(const ArraySource& source, const std::string& group, const std::string& prefix, Words& found) {
  constexpr long kDeepest = 6;
  for (const std::string& name : source.children(group)) {
    const bool is_matlabs = name == "#refs#" || name == "#subsystem#";
    if (is_matlabs || (group == "/" && name == "names")) continue;
    const std::string child = (group == "/" ? group : group + "/") + name;
    try {
      if (source.is_group(child)) {
        if (std::ranges::count(prefix, '/') < kDeepest) list_arrays(source, child, prefix + name + "/", found);
        continue;
      }
    } catch (const InputError&) {  // Reading it gives the reason again.
    }
    found.push_back(prefix + name);
  }
}

}  // namespace

std::shared_ptr<const ArraySource> plain_source(const Node& root) { return std::make_shared<Hdf5Source>(root); }

std::shared_ptr<const ArraySource> open_hdf5_source(const fs::path& file) {
  if (fs::is_regular_file(file) && !is_hdf5(file)) {
    refuse_foreign_format(file);
    refuse("{0} is not an HDF5 file. Make one of it with `manywing import {0} --out FILE.h5`.", file.string());
  }
  const Node root = open_hdf5(file);
  const auto cells = single_cell_source(root);
  return cells ? cells : plain_source(root);
}

Words arrays_under(const ArraySource& source, const std::string& group) {
  Words found;
  list_arrays(source, group, "", found);
  return found;
}

}  // namespace manywing
