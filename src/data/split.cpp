#include "data/split.h"

namespace manywing {

Split::Split(Node group, const std::string& anchor) : group_(std::move(group)) {
  const ArrayReader first(group_.open(anchor));
  anchor_ = first.where();
  file_rows_ = first.rows();
}

std::string Split::name() const { return group_.path() == "/" ? "all" : group_.path().substr(1); }

ArrayReader Split::open(const std::string& array) const {
  ArrayReader reader(group_.open(array));
  if (reader.rows() != file_rows_) {
    refuse("{} has {} rows, but {} has {}. All arrays of a split need one row for each object{}.", reader.where(),
           reader.rows(), anchor_, file_rows_, reader.columns() == file_rows_ ? "; this one looks transposed" : "");
  }
  return reader;
}

std::vector<std::string> Split::names(const std::string& array) const {
  if (!group_.has("/names/" + array)) return {};
  const Node names = group_.open("/names/" + array);
  return !names.is_group() && names.holds_text() ? names.read_texts() : std::vector<std::string>();
}

Split Split::select(const std::vector<std::uint32_t>& indices) const {
  Split part = *this;
  part.selection_.emplace();
  for (const std::uint32_t index : indices) part.selection_->push_back(static_cast<std::uint32_t>(file_row(index)));
  return part;
}

DataFile::DataFile(const fs::path& path, std::string anchor) : root_(open_hdf5(path)), anchor_(std::move(anchor)) {
  require_readable_version(root_, kDataFormat);
}

bool DataFile::has(const std::string& split) const {
  if (!root_.has(split)) return false;
  const Node node = root_.open(split);
  return node.is_group() && !node.children().empty();
}

bool DataFile::has_splits() const { return has("train") || has("test") || has("validation") || !root_.has(anchor_); }

Split DataFile::split(const std::string& name) const {
  if (!has_splits() && !has(name)) return {root_, anchor_};
  if (!has(name)) {
    refuse("{} has no split /{}, nor the array /{} at its top. It holds: {}.", root_.file(), name, anchor_,
           join(root_.children()));
  }
  return {root_.open(name), anchor_};
}

}  // namespace manywing
