#include "data/sources/dataset.h"

#include <numeric>

#include "core/errors.h"
#include "core/names.h"
#include "data/sources/derived_arrays.h"

namespace manywing {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSplitMark = "{split}";

bool names_split(const std::string& array) { return array.find(kSplitMark) != std::string::npos; }

}  // namespace

std::string for_split(std::string array, const std::string& split) {
  for (size_t at = 0; (at = array.find(kSplitMark, at)) != std::string::npos; at += split.size())
    array.replace(at, kSplitMark.size(), split);
  return array;
}

Dataset Dataset::open(const fs::path& file) {
  if (file.empty()) refuse("No data file is named. Give --data FILE.h5, or `file` under [data] in the config.");
  return Dataset(open_hdf5_source(file));
}

Dataset Dataset::anchored_at(std::string array) const {
  Dataset anchored = *this;
  anchored.anchor_ = std::move(array);
  return anchored;
}

Dataset Dataset::with_stand_ins(StandIns stand_ins) const {
  Dataset matched = *this;
  stand_ins.insert(stand_ins_->begin(), stand_ins_->end());
  matched.stand_ins_ = std::make_shared<StandIns>(std::move(stand_ins));
  return matched;
}

const std::string& Dataset::stand_in(const std::string& array) const {
  return stand_ins_->contains(array) ? stand_ins_->at(array).array : array;
}

fs::path Dataset::file_of(const std::string& split, const std::string& array) const {
  const std::string name = for_split(array, split);
  const size_t colon = name.find(':');
  if (colon == std::string::npos || name.starts_with('/') || source_->file().empty()) return source_->file();
  return source_->file().parent_path() / name.substr(0, colon);
}

std::pair<const ArraySource*, std::string> Dataset::locate(const std::string& split, std::string array) const {
  const ArraySource* source = source_.get();
  const std::string group = split == "all" ? "/" : "/" + split + "/";
  const bool is_plain = array.find_first_of(":{") == std::string::npos;
  if (!array.starts_with('/') && (is_plain || source->has(group + array))) return {source, group + array};
  const bool is_for_split = names_split(array);
  const fs::path file = file_of(split, array);
  array = for_split(array, split);
  const bool names_file = !file.empty() && !array.starts_with('/') && array.find(':') != std::string::npos;
  // A file for each split need not exist for every split.
  if (names_file && (!is_for_split || fs::exists(file))) {
    if (!other_files_->contains(file)) other_files_->emplace(file, open_hdf5_source(file));
    source = other_files_->at(file).get();
    array.erase(0, array.find(':') + 1);
  }
  // Taken literally, such a path would have the training rows pass for test rows.
  if (split != "all" && array.starts_with("/train/")) return {source, group + array.substr(7)};
  return {source, array.starts_with('/') ? array : (is_for_split ? "/" : group) + array};
}

std::optional<std::pair<std::string, std::string>> Dataset::array_and_column(const std::string& split,
                                                                             const std::string& array) const {
  const size_t bracket = array.find('[');
  if (bracket == 0 || bracket == std::string::npos || !array.ends_with(']')) return std::nullopt;
  const std::string whole = array.substr(0, bracket);
  const auto [source, path] = locate(split, whole);
  if (source->has(path + array.substr(bracket))) return std::nullopt;
  return std::pair(whole, array.substr(bracket + 1, array.size() - bracket - 2));
}

bool Dataset::has_array(const std::string& split, const std::string& array) const {
  if (stand_in(array).empty()) return false;
  if (const auto parts = array_and_column(split, stand_in(array))) {
    return has_array(split, parts->first) &&
           match_columns({parts->second}, headings(split, parts->first)).lacking.empty();
  }
  const auto [source, path] = locate(split, stand_in(array));
  return source->has(path);
}

std::shared_ptr<const Array> Dataset::open_array(const std::string& split, const std::string& array) const {
  if (is_made(array)) return stand_ins_->at(array).open(split);
  if (const auto parts = array_and_column(split, stand_in(array))) {
    const SharedArray whole = open_array(split, parts->first);
    const ColumnMatch match = match_columns({parts->second}, headings(split, parts->first));
    match.require_all(whole->where(), "the config");
    return with_headings(pick_columns(whole, match.places), {parts->second});
  }
  const auto [source, path] = locate(split, stand_in(array));
  return source->open(path);
}

Words Dataset::names(const std::string& split, const std::string& array) const {
  if (is_made(array)) return {};
  const auto [source, path] = locate(split, stand_in(array));
  for (const std::string& name : {stand_in(array), path.substr(path.rfind('/') + 1)}) {
    if (!source->has("/names/" + name) || source->is_group("/names/" + name)) continue;
    try {
      const auto names = source->open("/names/" + name);
      if (names->holds_text()) return names->read_texts(0, names->rows());
    } catch (const InputError&) {  // Whatever else is there is not ours to judge.
    }
  }
  if (array_and_column(split, stand_in(array))) return {};
  const Words own = source->open(path)->headings();
  return own.size() > 1 ? own : Words();
}

Words Dataset::headings(const std::string& split, const std::string& array) const {
  const SharedArray opened = open_array(split, array);
  Words found = opened->headings().empty() ? names(split, array) : opened->headings();
  if (found.size() != opened->columns()) found.clear();
  return found;
}

Words Dataset::synonyms(const std::string& split, const std::string& array) const {
  const SharedArray opened = open_array(split, array);
  Words found = opened->synonyms();
  const ArraySource* source = locate(split, stand_in(array)).first;
  if (const std::string path = kSynonymsGroup + stand_in(array);
      found.empty() && !is_made(array) && source->has(path)) {
    const SharedArray stored = source->open(path);
    found = stored->read_texts(0, stored->rows());
  }
  return found.size() == opened->columns() ? found : Words();
}

bool Dataset::has(const std::string& split) const {
  if (names_split(stand_in(anchor_))) return has_array(split, anchor_);
  const std::string group = split.starts_with('/') ? split : "/" + split;
  return !split.empty() && source_->has(group) && source_->is_group(group) && !source_->children(group).empty();
}

bool Dataset::has_anywhere(const std::string& array) const {
  const Words splits{"all", "train", "validation", "test"};
  return std::ranges::any_of(splits, [&](const std::string& split) { return has_array(split, array); });
}

bool Dataset::has_splits() const {
  return has("train") || has("test") || has("validation") || !has_array("all", anchor_);
}

Split Dataset::split(const std::string& name) const {
  if (has(name)) return {*this, name.substr(name.find_first_not_of('/') == 1 ? 1 : 0)};
  if (has_splits()) {
    source_->require_known_layout();
    refuse("{} has no split /{}, nor the array /{} at its top. It holds: {}.{}", source_->name(), name, anchor_,
           join(source_->children("/")),
           source_->is_single_cell() ? " To use a model without that view, see --views." : "");
  }
  const Words usual{"all", "train", "validation", "test"};
  if (std::ranges::count(usual, name) == 0)
    refuse("{} has no split \"{}\". {}", source_->name(), name, suggest(name, usual));
  return {*this, "all"};
}

Split::Split(Dataset data, std::string name) : data_(std::move(data)), name_(std::move(name)) {
  const auto anchor = data_.open_array(name_, data_.anchor_);
  anchor_where_ = anchor->where();
  file_rows_ = anchor->rows();
}

std::shared_ptr<const Array> Split::open(const std::string& array) const {
  auto found = data_.open_array(name_, array);
  if (found->rows() != file_rows_) {
    refuse("{} has {} rows, but {} has {}. All arrays of a split need one row for each object{}.", found->where(),
           found->rows(), anchor_where_, file_rows_,
           found->columns() == file_rows_ ? "; this one looks transposed" : "");
  }
  return found;
}

std::vector<std::string> Split::ids() const {
  std::vector<std::string> ids;
  if (!has("ids")) {
    for (size_t index = 0; index < rows(); ++index) ids.push_back(std::to_string(file_row(index)));
    return ids;
  }
  const auto reader = open("ids");
  while (ids.size() < rows()) {
    const size_t first = file_row(ids.size());
    const size_t end = std::min(first + kIdBlock, file_row(rows() - 1) + 1);
    const std::vector<std::string> block = reader->read_texts(first, end - first);
    while (ids.size() < rows() && file_row(ids.size()) < end) {
      const auto row = block.begin() + static_cast<long>((file_row(ids.size()) - first) * reader->columns());
      ids.push_back(join({row, row + static_cast<long>(reader->columns())}, " "));
    }
  }
  return ids;
}

Split Split::select(const std::vector<std::uint32_t>& indices) const {
  std::vector<std::uint32_t> rows(indices.size());
  std::ranges::transform(indices, rows.begin(), [&](size_t index) { return file_row(index); });
  Split part = *this;
  part.selection_ = std::make_shared<const std::vector<std::uint32_t>>(std::move(rows));
  return part;
}

Split Split::slice(size_t first, size_t count) const {
  std::vector<std::uint32_t> indices(count);
  std::iota(indices.begin(), indices.end(), first);
  return select(indices);
}

Split Split::whole() const {
  Split all = *this;
  all.selection_.reset();
  all.is_out_of_fold = false;
  return all;
}

}  // namespace manywing
