#include "data/schema.h"

#include <numeric>

#include "core/limits.h"
#include "data/field_reader.h"

namespace manywing {
namespace {

using Effect = TransformType::Effect;

bool holds_labels(Domain domain) {
  return domain != Domain::kSide && domain != Domain::kReal && domain != Domain::kCount && domain != Domain::kBinary;
}

[[noreturn]] void refuse_without_classes(const Array& array) {
  refuse("{} has no row that is present, so its classes are unknown.", array.where());
}

/// The distinct values of each column. Sets `one_hot` to whether every row is a single 1 among zeros.
std::vector<std::set<std::int64_t>> distinct_values(const Encoding& encoding, const std::vector<Split>& splits,
                                                    bool& one_hot) {
  std::vector<std::set<std::int64_t>> seen(encoding.columns);
  one_hot = true;
  for (const Split& split : splits) {
    const FieldReader reader(split, encoding);
    for (size_t first = 0; first < split.file_rows(); first += reader.block_rows()) {
      const size_t count = std::min(reader.block_rows(), split.file_rows() - first);
      const std::vector<float> present = reader.read_mask(first, count);
      const std::vector<std::int64_t> numbers = reader.read_class_numbers(first, count, present);
      for (size_t r = 0; r < count; ++r) {
        if (!present.empty() && present[r] == 0) continue;
        const auto row = std::span(numbers).subspan(r * encoding.columns, encoding.columns);
        one_hot = one_hot && std::ranges::count(row, 1) == 1 && std::ranges::count(row, 0) + 1 == std::ssize(row);
        for (size_t c = 0; c < row.size(); ++c) {
          if (seen[c].insert(row[c]).second && seen[c].size() > limits::kClasses) {
            refuse("{} has more than {} different class numbers in one column, which is the limit. Check {}.",
                   reader.where(), limits::kClasses, encoding.key);
          }
        }
      }
    }
  }
  return seen;
}

void survey_texts(Encoding& encoding, const std::vector<Split>& splits) {
  constexpr size_t kBlockValues = 1 << 16;
  std::vector<std::set<std::string>> seen(encoding.columns);
  for (const Split& split : splits) {
    const auto array = split.open(encoding.array);
    const Array& reader = *array;
    const size_t block_rows = std::max<size_t>(1, kBlockValues / reader.columns());
    for (size_t first = 0; first < reader.rows() && reader.columns() == seen.size(); first += block_rows) {
      const size_t count = std::min(block_rows, reader.rows() - first);
      const auto present = split.has(encoding.mask) ? split.open(encoding.mask)->read_exact(first, count)
                                                    : std::vector<double>(count, 1);
      const std::vector<std::string> texts = reader.read_texts(first, count);
      for (size_t i = 0; i < texts.size(); ++i) {
        if (present[i / seen.size()] != 0) seen[i % seen.size()].insert(texts[i]);
        if (seen[i % seen.size()].size() > limits::kClasses)
          refuse("{} has more than {} different texts in one column, which is the limit. Check {}.", reader.where(),
                 limits::kClasses, encoding.key);
      }
    }
  }
  for (const auto& column : seen) {
    if (column.empty()) refuse_without_classes(*splits.front().open(encoding.array));
    encoding.class_texts.emplace_back(column.begin(), column.end());
    std::vector<std::int64_t>& numbers = encoding.classes.emplace_back(column.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    encoding.names.insert(encoding.names.end(), column.begin(), column.end());
  }
}

}  // namespace

std::vector<size_t> Encoding::groups() const {
  if (classes.empty()) return {columns};
  std::vector<size_t> widths;
  for (const auto& group : classes) widths.push_back(group.size());
  return widths;
}

size_t Encoding::width() const {
  size_t result = read_width();
  for (const Transform& step : transforms) result = step.columns > 0 ? step.columns : result;
  return result;
}

size_t Encoding::read_width() const {
  const std::vector<size_t> widths = groups();
  return std::accumulate(widths.begin(), widths.end(), size_t{0});
}

std::vector<std::string> Encoding::column_names() const {
  std::vector<std::string> all = names;
  for (size_t c = 0; is_projected() && c < width(); ++c) all.push_back(fmt::format("#{}", c));
  for (size_t c = 0; c < columns && names.empty() && !is_projected(); ++c) {
    if (classes.empty()) all.push_back(fmt::format("#{}", c));
    for (size_t i = 0; !classes.empty() && i < classes[c].size(); ++i)
      all.push_back(fmt::format("{}={}", columns == 1 ? array : fmt::format("#{}", c), classes[c][i]));
  }
  return all;
}

Domain Encoding::file_domain() const {
  for (const Transform& step : transforms) {
    if (step.type->effect != Effect::kKeepsSign) return Domain::kReal;
    if (step.type->needs_nonnegative && domain != Domain::kBinary) return Domain::kCount;
  }
  return domain;
}

bool Encoding::keeps_zeros() const {
  for (const Transform& step : transforms) {
    if (step.type->effect == Effect::kProjects) break;  // It takes sparse rows.
    if (step.type->effect == Effect::kMakesSigned) return false;
  }
  return true;
}

bool Encoding::reads_like(const Encoding& other) const {
  const auto same = [](const Transform& a, const Transform& b) {
    return a.type == b.type && a.columns == b.columns && a.statistics == b.statistics;
  };
  return array == other.array && mask == other.mask && domain == other.domain &&
         std::ranges::equal(transforms, other.transforms, same);
}

Encoding plan_encoding(const std::string& key, const ArraySettings& settings, const std::string& type_name,
                       Domain domain) {
  Encoding encoding;
  encoding.key = key;
  encoding.array = settings.array;
  encoding.mask = settings.mask;
  encoding.domain = domain;
  bool is_signed = false;
  for (const std::string& name : settings.transform) {
    const TransformType& type = *encoding.transforms.emplace_back(plan_transform(name, key + ".transform")).type;
    if (type.needs_nonnegative && is_signed) {
      refuse(
          "{}.transform: \"{}\" cannot take the negative values that \"standardize\" or a projection gives. Put it "
          "first.",
          key, name);
    }
    if (type.effect != Effect::kKeepsSign) is_signed = type.effect != Effect::kMakesBinary;
  }
  if (holds_labels(domain) && !encoding.transforms.empty()) {
    refuse("{}.transform must be empty: the type \"{}\" takes its labels as they are.", key, type_name);
  }
  if (is_signed && domain != Domain::kReal && domain != Domain::kSide) {
    refuse(
        "{}.transform gives negative values, which the type \"{}\" cannot hold. Remove \"standardize\" and any "
        "projection, or use the type \"real\".",
        key, type_name);
  }
  return encoding;
}

void survey(Encoding& encoding, const std::vector<Split>& splits) {
  const auto array = splits.front().open(encoding.array);
  encoding.columns = array->columns();
  if (!encoding.mask.empty()) splits.front().open(encoding.mask);  // Only later files may lack it.
  const bool is_class_vector =
      encoding.columns == 1 &&
      (encoding.domain == Domain::kLabels || encoding.domain == Domain::kClass || encoding.domain == Domain::kSide);
  const bool has_classes = is_class_vector || encoding.domain == Domain::kCategories;
  if (has_classes && array->holds_text()) {
    survey_texts(encoding, splits);
  } else if (has_classes) {
    bool one_hot = false;
    const auto seen = distinct_values(encoding, splits, one_hot);
    if (seen[0].empty()) refuse_without_classes(*array);
    if (encoding.columns == 1 || !one_hot) {
      for (const auto& column : seen) encoding.classes.emplace_back(column.begin(), column.end());
    }
  }
  if (encoding.width() > limits::kColumns) {
    refuse("{} has {} categories in all, and the limit is {}.", encoding.key, encoding.width(), limits::kColumns);
  }
  if (encoding.class_texts.empty()) encoding.names = splits.front().names(encoding.array);
  if (encoding.names.size() != encoding.width() || encoding.is_projected()) encoding.names.clear();
  size_t inputs = encoding.read_width();
  for (const Transform& step : encoding.transforms) {
    if (inputs * step.columns > limits::kParameters)
      refuse("{}.transform would keep {} x {} numbers, and the limit is {}.", encoding.key, inputs, step.columns,
             limits::kParameters);
    inputs = step.columns > 0 ? step.columns : inputs;
  }
}

Encoding relevance_encoding(const std::string& array, const std::vector<Split>& splits) {
  Encoding encoding;
  encoding.key = "evaluate.relevance";
  encoding.array = array;
  encoding.domain = Domain::kLabels;
  survey(encoding, splits);
  return encoding;
}

}  // namespace manywing
