#include <cmath>
#include <set>

#include "advice/advice.h"
#include "core/errors.h"
#include "core/text.h"

namespace manywing {
namespace {

using Kind = ArrayProfile::Kind;

constexpr size_t kMostDistinct = 10'000;

/// Groups nest, and links can make them nest for ever.
void list_arrays(const ArraySource& source, const std::string& group, const std::string& prefix,
                 std::vector<std::string>& found) {
  constexpr long kDeepest = 6;
  for (const std::string& name : source.children(group)) {
    if (name.starts_with('#') || (group == "/" && name == "names")) continue;
    const std::string child = (group == "/" ? group : group + "/") + name;
    try {
      if (source.is_group(child)) {
        if (std::ranges::count(prefix, '/') < kDeepest) list_arrays(source, child, prefix + name + "/", found);
        continue;
      }
    } catch (const InputError&) {  // Reading it gives the reason again.
    }
    if (std::ranges::count(found, prefix + name) == 0) found.push_back(prefix + name);
  }
}

std::string replaced(std::string text, const std::string& word, const std::string& by) {
  const size_t at = text.find(word);
  return at == std::string::npos ? text : text.replace(at, word.size(), by);
}

/// If there are pairs such as x_train and x_test, keeps only the training arrays, as x_{split}.
bool pair_by_split(const ArraySource& source, std::vector<std::string>& names) {
  const auto is_training = [](const std::string& name) { return name.find("train") != std::string::npos; };
  if (std::ranges::none_of(names, [&](const std::string& name) {
        return is_training(name) && source.has("/" + replaced(name, "train", "test"));
      }))
    return false;
  std::erase_if(names, std::not_fn(is_training));
  for (std::string& name : names) name = replaced(name, "train", "{split}");
  return true;
}

class Scan {
 public:
  explicit Scan(const std::string& name) { profile_.name = name; }

  void add(const std::string& split, const Array& reader) {
    if (!profile_.rows.empty() && reader.columns() != profile_.columns) {
      refuse("{} has {} columns, and {} in another split.", reader.where(), reader.columns(), profile_.columns);
    }
    profile_.rows[split] = reader.rows();
    profile_.columns = reader.columns();
    profile_.is_sparse = reader.is_sparse();
    profile_.is_text = reader.holds_text();
    has_picture_shape_ = reader.shape().size() > 2;
    const size_t block_rows = reader.is_sparse() ? 1024 : std::clamp<size_t>((1 << 20) / reader.columns(), 1, 1 << 14);
    for (size_t first = 0; first < reader.rows(); first += block_rows) {
      const size_t count = std::min(block_rows, reader.rows() - first);
      rows_ += count;
      if ((profile_.is_text || profile_.columns == 1) && distinct_.size() < kMostDistinct) {
        for (std::string& text : reader.read_texts(first, count)) distinct_.insert(std::move(text));
      }
      if (profile_.is_text) continue;
      const RowStore block = reader.read(first, count);
      for (size_t r = 0; r < count; ++r) add_row(block.window().values(r), reader, first + r);
    }
  }

  ArrayProfile finish() {
    const auto values = static_cast<double>(std::max<size_t>(1, rows_ * profile_.columns));
    profile_.nonzero_share = nonzeros_ / values;
    profile_.lowest = nonzeros_ < values ? std::min(lowest_, 0.0F) : lowest_;
    profile_.highest = nonzeros_ < values ? std::max(highest_, 0.0F) : highest_;
    profile_.distinct = distinct_.size();
    profile_.kind = kind();
    profile_.is_one_hot = profile_.kind == Kind::kBinary && one_hot_;
    if (profile_.kind == Kind::kUnusable) profile_.problem = "Its texts hardly repeat, so they are no classes.";
    return profile_;
  }

  ArrayProfile fail(const std::string& problem) {
    profile_.problem = problem;
    return profile_;
  }

 private:
  void add_row(std::span<const float> row, const Array& reader, size_t number) {
    double count = 0;
    double total = 0;
    float last_place = 0;
    for (const float value : row) {
      if (value == 0) continue;
      if (!std::isfinite(value))
        refuse("{} row {} has the value {}. Put 0 there, and mark missing rows with a mask.", reader.where(), number,
               value);
      lowest_ = std::min(lowest_, value);
      highest_ = std::max(highest_, value);
      last_place = std::max(last_place, value);
      whole_ = whole_ && value == std::floor(value);
      total += value;
      ++count;
    }
    nonzeros_ += count;
    one_hot_ = one_hot_ && count == 1;
    // Places 1 to n. A few rows may have ties.
    if (count > 0 && last_place == count && total == count * (count + 1) / 2) ++ranked_rows_;
  }

  Kind kind() const {
    const std::string last = profile_.name.substr(profile_.name.rfind('/') + 1);
    const bool binary = whole_ && profile_.lowest >= 0 && profile_.highest <= 1;
    const bool repeats = profile_.distinct < kMostDistinct && 2 * profile_.distinct <= rows_ * profile_.columns;
    if (last == "ids" || (is_id_name(last) && profile_.columns == 1 && !repeats)) return Kind::kIds;
    if (profile_.is_text) return repeats ? Kind::kClasses : Kind::kUnusable;
    if (last == "thumbnails" && has_picture_shape_) return Kind::kPictures;
    if (profile_.columns == 1 && binary && last.ends_with("mask")) return Kind::kMask;
    if (profile_.columns == 1) return whole_ && repeats ? Kind::kClasses : Kind::kReal;
    if (binary) return Kind::kBinary;
    if (!whole_ || profile_.lowest < 0) return Kind::kReal;
    if (profile_.highest <= static_cast<double>(profile_.columns) &&
        (2 * ranked_rows_ > rows_ || last.starts_with("rank")) && profile_.nonzero_share > 0.1)
      return Kind::kRanking;
    // Measurements are often whole numbers too, but they have few columns or few zeros.
    return profile_.columns >= 20 && profile_.nonzero_share < 0.9 ? Kind::kCount : Kind::kReal;
  }

  ArrayProfile profile_;
  size_t rows_ = 0;
  size_t ranked_rows_ = 0;
  double nonzeros_ = 0;
  float lowest_ = std::numeric_limits<float>::max();
  float highest_ = std::numeric_limits<float>::lowest();
  bool whole_ = true;
  bool one_hot_ = true;
  bool has_picture_shape_ = false;
  std::set<std::string> distinct_;
};

}  // namespace

std::string ArrayProfile::description() const {
  const std::string range = fmt::format("{:.4g} to {:.4g}", lowest, highest);
  const std::string filled = fmt::format("{:.2g}% not zero", 100 * nonzero_share);
  switch (kind) {
    case Kind::kReal:
      return "real values, " + range;
    case Kind::kCount:
      return fmt::format("counts, {}, {}", range, filled);
    case Kind::kBinary:
      return is_one_hot ? "one-hot" : "0 or 1, " + filled;
    case Kind::kClasses:
      return fmt::format("{} classes, {}", distinct, is_text ? "as text" : range);
    case Kind::kRanking:
      return "rankings";
    case Kind::kIds:
      return "the rows' ids";
    case Kind::kMask:
      return fmt::format("a mask, {:.3g}% present", 100 * nonzero_share);
    case Kind::kPictures:
      return "pictures for the report";
    default:
      return "not usable. " + problem;
  }
}

const ArrayProfile* FileProfile::find(const std::string& name) const {
  const auto found = std::ranges::find(arrays, name, &ArrayProfile::name);
  return found == arrays.end() ? nullptr : &*found;
}

FileProfile profile_data(const Dataset& data) {
  const ArraySource& source = data.source();
  FileProfile profile;
  profile.is_synthetic = source.is_synthetic();
  for (const char* split : {"train", "validation", "test"}) {
    if (data.has(split)) profile.splits.emplace_back(split);
  }
  for (const std::string& other : profile.splits.empty() ? std::vector<std::string>() : source.children("/")) {
    if (other != "names" && std::ranges::count(profile.splits, other) == 0 && data.has(other))
      profile.splits.push_back(other);
  }
  std::vector<std::string> names;
  for (const std::string& split : profile.splits) list_arrays(source, "/" + split, "", names);
  const bool has_groups = !profile.splits.empty();
  if (!has_groups) {
    list_arrays(source, "/", "", names);
    profile.splits =
        pair_by_split(source, names) ? std::vector<std::string>{"train", "test"} : std::vector<std::string>{"all"};
  }
  for (const std::string& name : names) {
    Scan scan(name);
    try {
      for (const std::string& split : profile.splits) {
        const std::string path = "/" + (has_groups ? split + "/" + name : for_split(name, split));
        if (source.has(path)) scan.add(split, *source.open(path));
      }
      profile.arrays.push_back(scan.finish());
    } catch (const InputError& error) {
      profile.arrays.push_back(scan.fail(error.what()));
    }
  }
  return profile;
}

}  // namespace manywing
