#include "data/split.h"

#include "core/errors.h"

namespace manywing {
namespace {

constexpr std::string_view kSplitMark = "{split}";

/// The root of an array's file, and its full path there.
std::pair<Node, std::string> locate(Node root, const std::string& split, std::string array) {
  const std::string group = split == "all" ? "/" : "/" + split + "/";
  if (root.has(group + array) && !array.starts_with('/')) return {root, group + array};
  const bool names_split = array.find(kSplitMark) != std::string::npos;
  for (size_t at = 0; (at = array.find(kSplitMark, at)) != std::string::npos; at += split.size())
    array.replace(at, kSplitMark.size(), split);
  if (const size_t colon = array.find(':'); colon != std::string::npos && !array.starts_with('/')) {
    const fs::path file = fs::path(root.file()).parent_path() / array.substr(0, colon);
    // A file for each split need not exist for every split.
    if (!names_split || fs::exists(file)) {
      root = open_hdf5(file);
      array.erase(0, colon + 1);
    }
  }
  // Taken literally, such a path would have the training rows pass for test rows.
  if (split != "all" && array.starts_with("/train/")) return {root, group + array.substr(7)};
  return {root, array.starts_with('/') ? array : (names_split ? "/" : group) + array};
}

bool exists(const Node& root, const std::string& split, const std::string& array) {
  if (array.empty()) return false;
  const auto [file, path] = locate(root, split, array);
  return file.has(path);
}

}  // namespace

Split::Split(Node root, std::string name, const std::string& anchor) : root_(std::move(root)), name_(std::move(name)) {
  const ArrayReader first(node(anchor));
  anchor_ = first.where();
  file_rows_ = first.rows();
}

bool Split::has(const std::string& array) const { return exists(root_, name_, array); }

Node Split::node(const std::string& array) const {
  const auto [file, path] = locate(root_, name_, array);
  return file.open(path);
}

ArrayReader Split::open(const std::string& array) const {
  ArrayReader reader(node(array));
  if (reader.rows() != file_rows_) {
    refuse("{} has {} rows, but {} has {}. All arrays of a split need one row for each object{}.", reader.where(),
           reader.rows(), anchor_, file_rows_, reader.columns() == file_rows_ ? "; this one looks transposed" : "");
  }
  return reader;
}

std::vector<std::string> Split::names(const std::string& array) const {
  const auto [file, path] = locate(root_, name_, array);
  for (const std::string& name : {array, path.substr(path.rfind('/') + 1)}) {
    if (!file.has("/names/" + name)) continue;
    const Node names = file.open("/names/" + name);
    if (!names.is_group() && names.holds_text()) return names.read_texts();
  }
  return {};
}

std::vector<std::string> Split::ids() const {
  constexpr size_t kBlockRows = 1 << 14;
  std::vector<std::string> ids;
  if (!has("ids")) {
    for (size_t index = 0; index < rows(); ++index) ids.push_back(std::to_string(file_row(index)));
    return ids;
  }
  const ArrayReader reader = open("ids");
  while (ids.size() < rows()) {
    const size_t first = file_row(ids.size());
    const size_t end = std::min(first + kBlockRows, file_row(rows() - 1) + 1);
    const std::vector<std::string> block = reader.read_texts(first, end - first);
    while (ids.size() < rows() && file_row(ids.size()) < end) {
      const auto row = block.begin() + static_cast<long>((file_row(ids.size()) - first) * reader.columns());
      ids.push_back(join({row, row + static_cast<long>(reader.columns())}, " "));
    }
  }
  return ids;
}

Split Split::select(const std::vector<std::uint32_t>& indices) const {
  Split part = *this;
  part.selection_.emplace();
  for (const std::uint32_t index : indices) part.selection_->push_back(static_cast<std::uint32_t>(file_row(index)));
  return part;
}

Split Split::whole() const {
  Split all = *this;
  all.selection_.reset();
  return all;
}

DataFile::DataFile(const fs::path& path, std::string anchor) : root_(open_hdf5(path)), anchor_(std::move(anchor)) {
  require_readable_version(root_, kDataFormat);
}

bool DataFile::has(const std::string& split) const {
  if (anchor_.find(kSplitMark) != std::string::npos) return exists(root_, split, anchor_);
  if (!root_.has(split)) return false;
  const Node node = root_.open(split);
  return node.is_group() && !node.children().empty();
}

bool DataFile::has_splits() const {
  return has("train") || has("test") || has("validation") || !exists(root_, "all", anchor_);
}

Split DataFile::split(const std::string& name) const {
  if (!has_splits() && !has(name)) return {root_, "all", anchor_};
  if (!has(name)) {
    refuse("{} has no split /{}, nor the array /{} at its top. It holds: {}.", root_.file(), name, anchor_,
           join(root_.children()));
  }
  return {root_, name.substr(name.find_first_not_of('/') == 1 ? 1 : 0), anchor_};
}

}  // namespace manywing
