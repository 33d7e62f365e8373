#include "answers/filled_rows.h"

#include <numeric>
#include "core/cells.h"

#include "core/text.h"
#include "data/schema/matching.h"
#include "imputation/cells.h"

namespace manywing {
namespace {

bool is_missing(double number) { return std::isnan(number); }
bool is_missing(const std::string& text) { return text.empty(); }

/// The selected rows as the file has them, with `missing` in those that are not `present`.
template <class Cell, class Read>
std::vector<Cell> read_known(const Split& rows, std::span<const float> present, size_t columns, const Cell& missing,
                             const Read& read) {
  std::vector<Cell> cells;
  for (size_t index = 0; index < rows.rows();) {
    const size_t first = rows.file_row(index);
    size_t end = index;
    while (end < rows.rows() && rows.file_row(end) < first + rows.rows()) ++end;
    const std::vector<Cell> stored = read(first, rows.file_row(end - 1) + 1 - first);
    for (; index < end; ++index) {
      for (size_t c = 0; c < columns; ++c)
        cells.push_back(present[index] != 0 ? stored[(rows.file_row(index) - first) * columns + c] : missing);
    }
  }
  return cells;
}

Cells known_cells(const Encoding& view, const Decoder& decoder, const Split& rows, std::span<const float> present) {
  Cells cells{decoder.columns()};
  const size_t size = rows.rows() * cells.columns;
  if (view.is_withheld) {
    decoder.gives_texts() ? cells.texts.resize(size) : cells.numbers.assign(size, std::nan(""));
    return cells;
  }
  const SharedArray array = view.text.has_way_back() ? open_matched(rows, view.as_written()) : open_matched(rows, view);
  if (decoder.gives_texts()) {
    cells.texts = read_known(rows, present, cells.columns, std::string(), std::bind_front(&Array::read_texts, array));
  } else {
    cells.numbers = read_known(rows, present, cells.columns, std::nan(""), std::bind_front(&Array::read_exact, array));
    cells.are_doubles = array->holds_doubles();
  }
  return cells;
}

/// The missing items take the free places, by their expected `scores`. Where training rows leave items unranked, no
/// more are ranked than the scores add up to.
void give_places(std::span<const double> known, std::span<const float> lowest, std::span<float> scores) {
  std::vector<size_t> waiting;
  double left = 0;
  for (size_t c = 0; c < known.size(); ++c) {
    if (!std::isnan(known[c]) || std::isnan(scores[c])) continue;
    waiting.push_back(c);
    left += scores[c];
  }
  std::ranges::stable_sort(waiting, std::greater(), [&](size_t c) { return scores[c]; });
  double place = 0;
  for (const size_t c : waiting) {
    ++place;
    while (std::ranges::count(known, place) > 0) ++place;
    const double score = static_cast<double>(known.size() + 1) - place;
    scores[c] = lowest[c] > 0 || left > score / 2 ? static_cast<float>(place) : 0;
    left -= score;
  }
}

/// An expected bound gives way to the other one of its pair.
void order_bounds(std::span<const double> known, std::span<double> bounds) {
  for (size_t lower = 0; lower < bounds.size(); lower += 2) {
    if (!(bounds[lower] > bounds[lower + 1])) continue;
    std::isnan(known[lower]) ? bounds[lower] = bounds[lower + 1] : bounds[lower + 1] = bounds[lower];
  }
}

void choose_likeliest(Domain domain, std::span<float> row) {
  const size_t likeliest = index_of_largest(row);
  for (size_t c = 0; c < row.size(); ++c) {
    if (!std::isnan(row[c])) row[c] = (domain == Domain::kBinary ? row[c] > 0.5F : c == likeliest) ? 1 : 0;
  }
}

/// Returns how many cells were missing, and how many still are.
template <class Cell>
std::pair<size_t, size_t> keep_known(const std::vector<Cell>& known, std::vector<Cell>& cells) {
  size_t missing = 0;
  size_t left = 0;
  for (size_t i = 0; i < known.size(); ++i) {
    if (!is_missing(known[i])) cells[i] = known[i];
    missing += is_missing(known[i]) ? 1 : 0;
    left += is_missing(cells[i]) ? 1 : 0;
  }
  return {missing, left};
}

}  // namespace

TrainedModel as_imputer_reads(const TrainedModel& model) {
  TrainedModel reader(model.settings);
  reader.schema = model.schema;
  reader.allows_shift = model.allows_shift;
  reader.schema.views = plain_views(model.schema);
  return reader;
}

FilledRows::FilledRows(const TrainedModel& model, const Arrays& imputer, const FillRequest& request, Split rows)
    : views_(plain_views(model.schema)),
      imputer_(views_, imputer),
      rows_(std::move(rows)),
      gives_means_(request.means) {
  TrainedModel chosen(model.settings);
  chosen.use_views(request.only, "--only");
  for (size_t v = 0; v < views_.size(); ++v) {
    if (!chosen.schema.views[v].is_withheld) outputs_.push_back({v, model.settings.views[v].name, Decoder(views_[v])});
  }
}

Cells FilledRows::fill(const Output& output, const Split& block, std::span<const float> present,
                       Matrix expected) const {
  const Encoding& view = views_[output.view];
  const Cells known = known_cells(view, output.decoder, block, present);
  const auto known_in = [&](size_t r) { return std::span(known.numbers).subspan(r * view.columns, view.columns); };
  const bool has_flags = view.domain == Domain::kBinary || (view.domain == Domain::kCategories && view.classes.empty());
  for (size_t r = 0; r < expected.rows(); ++r) {
    if (view.domain == Domain::kPlaces) give_places(known_in(r), imputer_.space(output.view).lowest(), expected.row(r));
    if (has_flags && !gives_means_ && !view.is_coded_text()) choose_likeliest(view.domain, expected.row(r));
  }
  Cells cells = output.decoder.decode(expected.window(), true);
  // An estimate has no more digits than a float.
  for (double& number : known.are_doubles && !cells.are_doubles ? std::span(cells.numbers) : std::span<double>())
    number = with_digits_of_float(static_cast<float>(number));
  cells.are_doubles = cells.are_doubles || known.are_doubles;
  const auto [missing, left] =
      cells.texts.empty() ? keep_known(known.numbers, cells.numbers) : keep_known(known.texts, cells.texts);
  for (size_t r = 0; r < expected.rows() && view.domain == Domain::kBounds; ++r)
    order_bounds(known_in(r), std::span(cells.numbers).subspan(r * view.columns, view.columns));
  filled_cells_ += missing - left;
  if (left > 0) cells_left_[output.name] += left;
  return cells;
}

void FilledRows::run(const SharedWork& work, const Visit& visit) const {
  std::optional<BlockReader> reader;
  work.on_all("opening the views", [&] { reader.emplace(*rows_, pointers_to(views_)); });
  const auto make = [&](size_t first, size_t count) {
    const std::vector<OwnedInput> fields = reader->read(first, count);
    const std::vector<Matrix> expected = imputer_.filled(cells_of(views_, inputs_of(fields)));
    Parcel parcel;
    for (const Output& output : outputs_) {
      pack(parcel.for_root, fields[output.view].present);
      pack(parcel.for_root, expected[output.view]);
    }
    return parcel;
  };
  const auto take = [&](size_t first, size_t count, const Parcel& parcel) {
    if (!work.is_root()) return;
    Unpacker unpacker(parcel.for_root);
    std::vector<Cells> cells;
    for (const Output& output : outputs_) {
      const auto present = unpacker.take<std::vector<float>>();
      cells.push_back(fill(output, rows_->slice(first, count), present, unpacker.take<Matrix>()));
    }
    visit(first, cells);
  };
  work.in_blocks("imputing", rows(), cell_block_rows(views_), make, take);
}

Words FilledRows::warnings() const {
  Words all;
  for (const auto& [view, cells] : cells_left_) {
    all.push_back(fmt::format("The view {} still lacks {}, in columns that none of the imputer's training rows had.",
                              shown(view), counted(cells, "cell")));
  }
  return all;
}

}  // namespace manywing
