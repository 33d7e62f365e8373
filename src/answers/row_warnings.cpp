#include "answers/row_warnings.h"

#include "core/random.h"
#include "core/text.h"
#include "data/schema/batch_corrector.h"
#include "data/schema/field_reader.h"
#include "data/schema/matching.h"
#include "data/schema/own_columns.h"
#include "data/schema/shift.h"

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
  const auto read = [&](const Stretch& own) {
    return std::pair(array->read_texts(own.rows.first, own.rows.count()),
                     reader.read_mask(own.rows.first, own.rows.count()));
  };
  for_each_stretch(split, reader.block_rows(), reader.work_in_row(), read, [&](const Stretch& own, const auto& block) {
    const auto& [texts, present] = block;
    for (size_t index = own.indices.first; index < own.indices.end; ++index) {
      const size_t r = split.file_row(index) - own.rows.first;
      for (size_t c = 0; c < unseen.size() && (present.empty() || present[r] != 0); ++c) {
        if (!is_known(encoding, c, texts[r * unseen.size() + c])) ++unseen[c][texts[r * unseen.size() + c]];
      }
    }
  });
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

/// What one pass finds in the selected rows of a view.
struct ViewFindings {
  std::vector<size_t> absent;  ///< the indices of the rows that lack it
  size_t wild_cells = 0;
  std::string first_wild_cell;
  RowStore sample;  ///< of the present rows, if the view has ranges

  ViewFindings(const Encoding& view, const Split& split) {
    // A missing category is a category there.
    if (!view.classes.empty() && view.missing == Missing::kMark && view.mask.empty()) return;
    const FieldReader reader(split, view, FieldReader::Use::kApplying);
    sample = reader.empty_field().values;
    const auto wild = view.ranges.is_known() ? std::optional(WildCells(view)) : std::nullopt;
    constexpr size_t kMostSampleValues = 1 << 21;
    const size_t sample_rows = std::clamp<size_t>(kMostSampleValues / view.columns, 100, 1000);
    reader.read_all(split, [&](const Stretch& own, const Input& block) {
      const size_t first = own.rows.first;
      for (size_t index = own.indices.first; index < own.indices.end; ++index) {
        const size_t r = split.file_row(index) - first;
        if (!block.has(r)) absent.push_back(index);
        if (!block.has(r) || !wild) continue;
        if (mix(index) % split.rows() < sample_rows) sample.append(block.values, r);
        wild->for_each(block.values, r, [&](size_t place, size_t column) {
          if (!wild->has_varied(column) || wild_cells++ > 0) return;
          first_wild_cell =
              fmt::format("{:.8g} in row {}, column {}", block.values.values(r)[place] + view.offset(column), first + r,
                          view.shown_column(column));
        });
      }
    });
  }
};

void judge_values(const Encoding& view, const ViewFindings& found, OnShift on_shift, const Warn& warn) {
  if (found.sample.rows() > 0) {
    if (const std::optional<Shift> shift = find_shift(view, found.sample.window())) {
      if (shift->is_general && on_shift == OnShift::kRefuse) {
        refuse(
            "{} Give the rows in the units of the training rows, prepared in the same way. To answer for them as they "
            "are, give --allow-shift, or in Python allow_shift=True.",
            shift->description);
      }
      warn(shift->description + " The answers for such rows may mean nothing.");
    }
  }
  if (found.wild_cells == 0) return;
  warn(fmt::format("{} has {} far outside what training saw, such as {}. Such a cell is taken as {}.",
                   printable(view.key), counted(found.wild_cells, "cell"), found.first_wild_cell,
                   view.allows_gaps() ? "missing" : "the nearest value that training saw"));
}

void check_views(const TrainedModel& model, const Split& split, OnShift on_shift, const Warn& warn) {
  std::optional<std::vector<size_t>> without_views;
  std::vector<std::pair<std::string, size_t>> lacking;
  for (const Encoding& view : model.schema.views) {
    if (view.is_withheld) continue;
    const ViewFindings found(view, split);
    judge_values(view, found, on_shift, warn);
    // Whoever gives a mask knows of the rows that it hides.
    if (!split.has(view.mask)) lacking.emplace_back(view.key, found.absent.size());
    if (!without_views) without_views = found.absent;
    std::erase_if(*without_views, [&](size_t row) { return !std::ranges::binary_search(found.absent, row); });
  }
  const size_t blank_rows = without_views ? without_views->size() : 0;
  Words views;
  for (const auto& [key, rows] : lacking) {
    if (rows > blank_rows) views.push_back(fmt::format("{} is missing in {}", printable(key), counted(rows, "row")));
  }
  if (!views.empty()) warn(join(views, "; ") + ". The other views answer for them.");
  if (blank_rows > 0)
    warn(fmt::format("Every view is missing in {}. Such rows all get the same answer.", counted(blank_rows, "row")));
}

bool has_plain_ids(const Split& split) {
  try {
    return split.has("ids") && split.select({0}).ids().size() == 1;
  } catch (const InputError&) {  // Ids of other types are only ever copied.
    return false;
  }
}

}  // namespace

void check_rows(const TrainedModel& model, const Selection& selection, Purpose purpose, const Warn& warn,
                OnShift on_shift) {
  const Split& rows = selection.rows;
  if (rows.rows() == 0) return;
  for (const Encoding& view : model.schema.views) warn_of_unseen(view, rows, "It is taken as no category.", warn);
  for (const Encoding& view : model.schema.views) {
    for (const std::string& text : view.is_withheld ? Words() : column_warnings(rows, view)) warn(text);
  }
  check_views(model, rows, model.allows_shift ? OnShift::kWarn : on_shift, warn);
  if (const auto warning = small_batch_warning(rows, model.schema)) warn(*warning);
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
