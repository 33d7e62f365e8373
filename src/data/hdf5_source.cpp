#include "data/array_source.h"
#include "storage/array_reader.h"
#include "storage/hdf5_file.h"

namespace manywing {
namespace {

class Hdf5Source final : public ArraySource {
 public:
  explicit Hdf5Source(const fs::path& file) : root_(open_hdf5(file)) { require_readable_version(root_, kDataFormat); }

  fs::path file() const override { return root_.file(); }
  bool is_synthetic() const override { return !root_.integer_attribute("synthetic").empty(); }
  bool has(const std::string& path) const override { return root_.has(path); }
  bool is_group(const std::string& path) const override {
    return root_.open(path).is_group() && !has(path + "/indptr");
  }
  Words children(const std::string& group) const override { return root_.open(group).children(); }

  std::shared_ptr<const Array> open(const std::string& path) const override {
    return std::make_shared<ArrayReader>(root_.open(path));
  }

 private:
  Node root_;
};

}  // namespace

std::shared_ptr<const ArraySource> open_hdf5_source(const fs::path& file) { return std::make_shared<Hdf5Source>(file); }

}  // namespace manywing
