#include "answers/row_warnings.h"

#include "core/text.h"
#include "data/schema/field_reader.h"
#include "data/schema/matching.h"
#include "data/schema/own_columns.h"

namespace manywing {
namespace {

bool is_known(const Encoding& encoding, size_t column, const std::string& text) {
  if (text.empty() || (text == "nan" && encoding.class_texts.empty())) return true;
  if (!encoding.class_texts.empty()) return std::ranges::binary_search(encoding.class_texts[column], text);
  return std::ranges::binary_search(encoding.classes[column], std::strtoll(text.c_str(), nullptr, 10));
}

void warn_of_unseen(const Encoding& encoding, const Split& split, const char* consequence, const Warn& warn) {
  if (encoding.classes.empty() || encoding.is_withheld || !split.has(encoding.array)) return;
  const FieldReader reader(split, encoding);
  const SharedArray array = open_matched(split, encoding);
  std::vector<std::map<std::string, size_t>> unseen(encoding.columns);
  for (size_t index = 0; index < split.rows();) {
    const size_t first = split.file_row(index);
    const size_t count = std::min(reader.block_rows(), split.file_rows() - first);
    const Words texts = array->read_texts(first, count);
    const std::vector<float> present = reader.read_mask(first, count);
    for (; index < split.rows() && split.file_row(index) < first + count; ++index) {
      const size_t r = split.file_row(index) - first;
      for (size_t c = 0; c < unseen.size() && (present.empty() || present[r] != 0); ++c) {
        if (!is_known(encoding, c, texts[r * unseen.size() + c])) ++unseen[c][texts[r * unseen.size() + c]];
      }
    }
  }
  for (size_t c = 0; c < unseen.size(); ++c) {
    Words values;
    size_t rows = 0;
    for (const auto& [value, count] : unseen[c]) {
      values.push_back(value);
      rows += count;
    }
    if (rows == 0) continue;
    const std::string column = encoding.headings.empty() ? encoding.array : encoding.headings[c];
    warn(fmt::format("The column {} has {} with a value that training never saw: {}. {}", shown(column),
                     counted(rows, "row"), shown(values), consequence));
  }
}

/// The indices of the selected rows that lack the view.
std::vector<size_t> absent_rows(const Encoding& view, const Split& split) {
  const FieldReader reader(split, view, FieldReader::Use::kApplying);
  std::vector<size_t> absent;
  for (size_t index = 0; index < split.rows();) {
    const size_t first = split.file_row(index);
    const size_t end = std::min(first + reader.block_rows(), split.file_row(split.rows() - 1) + 1);
    const OwnedInput block = reader.read(first, end - first);
    for (; index < split.rows() && split.file_row(index) < end; ++index) {
      if (!block.window().has(split.file_row(index) - first)) absent.push_back(index);
    }
  }
  return absent;
}

void warn_of_absent(const TrainedModel& model, const Split& split, const Warn& warn) {
  std::optional<std::vector<size_t>> without_views;
  for (const Encoding& view : model.schema.views) {
    const bool all_have_a_view = without_views && without_views->empty();
    if (view.is_withheld || (view.may_lack_rows() && all_have_a_view)) continue;
    const std::vector<size_t> absent = absent_rows(view, split);
    if (!absent.empty() && !view.may_lack_rows()) {
      warn(fmt::format("{} is missing in {}, though no training row lacked it. The other views answer for them.",
                       printable(view.key), counted(absent.size(), "row")));
    }
    if (!without_views) without_views = absent;
    std::erase_if(*without_views, [&](size_t row) { return !std::ranges::binary_search(absent, row); });
  }
  if (without_views && !without_views->empty()) {
    warn(fmt::format("Every view is missing in {}. Such rows all get the same answer.",
                     counted(without_views->size(), "row")));
  }
}

bool has_plain_ids(const Split& split) {
  try {
    return split.has("ids") && split.select({0}).ids().size() == 1;
  } catch (const InputError&) {  // Ids of other types are only ever copied.
    return false;
  }
}

}  // namespace

void warn_of_rows(const TrainedModel& model, const Selection& selection, Purpose purpose, const Warn& warn) {
  const Split& rows = selection.rows;
  if (rows.rows() == 0) return;
  for (const Encoding& view : model.schema.views) warn_of_unseen(view, rows, "It is taken as no category.", warn);
  for (const Encoding& view : model.schema.views) {
    for (const std::string& text : view.is_withheld ? Words() : column_warnings(rows, view)) warn(text);
  }
  warn_of_absent(model, rows, warn);
  if (purpose == Purpose::kApply) return;
  for (size_t t = 0; t < model.schema.tasks.size(); ++t) {
    if (model.settings.tasks[t].has_head())
      warn_of_unseen(model.schema.tasks[t], rows, "The model cannot predict it.", warn);
  }
  if (!selection.training || selection.training->rows() == 0 || !has_plain_ids(rows) ||
      !has_plain_ids(*selection.training))
    return;
  if (const auto warning = shared_ids_warning(selection.training->ids(), rows.ids())) warn(*warning);
}

}  // namespace manywing
