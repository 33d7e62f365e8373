#include "imputation/cells.h"

#include <cmath>

#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

/// A column that has no other category keeps it.
void drop_missing_category(Encoding& view, size_t column) {
  std::vector<std::int64_t>& classes = view.classes[column];
  if (classes.size() < 2) return;
  if (view.class_texts.empty()) {
    std::erase(classes, kMissingClass);
  } else {
    std::erase(view.class_texts[column], "");
    classes.resize(view.class_texts[column].size());
  }
}

void mark_unknown_categories(std::span<const size_t> groups, std::span<float> row) {
  for (const size_t width : groups) {
    if (sum(row.first(width)) == 0) std::ranges::fill(row.first(width), kUnknown);
    row = row.subspan(width);
  }
}

}  // namespace

std::vector<Encoding> plain_views(const Schema& schema) {
  std::vector<Encoding> views = schema.views;
  for (Encoding& view : views) {
    if (view.domain != Domain::kReal) view.domain = view.file_domain();
    view.missing = Missing::kIgnore;
    view.transforms.clear();
    view.batches = {};
    // The imputer sees the values as they are, so one far value would outweigh all others.
    if (!view.ranges.are_counts) view.ranges.reach = Ranges::kStrayReach;
    view.marked.clear();
    view.names.clear();
    for (size_t c = 0; c < view.classes.size(); ++c) drop_missing_category(view, c);
  }
  return views;
}

Matrix cells_of(const Encoding& view, const Input& rows) {
  Matrix cells(rows.values.rows(), rows.values.columns());
  const std::vector<size_t> groups = view.groups();
  for (size_t r = 0; r < cells.rows(); ++r) {
    rows.copy_cells(r, cells.row(r));
    if (view.domain == Domain::kCategories) mark_unknown_categories(groups, cells.row(r));
  }
  if (view.domain == Domain::kBounds)
    std::ranges::replace_if(
        cells.flat(), [](float bound) { return std::isinf(bound); }, kUnknown);
  if (view.domain == Domain::kPlaces) {
    const auto beyond_last = static_cast<float>(view.columns + 1);
    for (float& place : cells.flat()) place = place > 0 ? std::max(1.0F, beyond_last - place) : place;
  }
  return cells;
}

std::vector<Matrix> cells_of(std::span<const Encoding> views, std::span<const Input> rows) {
  std::vector<Matrix> all;
  for (size_t v = 0; v < views.size(); ++v) all.push_back(cells_of(views[v], rows[v]));
  return all;
}

size_t cell_block_rows(std::span<const Encoding> views) {
  constexpr size_t kBlockValues = 1 << 20;
  size_t width = 0;
  for (const Encoding& view : views) width += view.width();
  return std::clamp<size_t>(kBlockValues / width, 1, FieldReader::kMostBlockRows);
}

void for_each_cell_block(const Encoding& view, const Input& rows, const std::function<void(const Matrix&)>& visit) {
  const size_t block = cell_block_rows({&view, 1});
  for (size_t first = 0; first < rows.values.rows(); first += block)
    visit(cells_of(view, rows.slice(first, std::min(block, rows.values.rows() - first))));
}

}  // namespace manywing
