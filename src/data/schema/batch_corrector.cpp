#include "data/schema/batch_corrector.h"

#include "core/limits.h"
#include "core/text.h"
#include "data/schema/block_reader.h"
#include "data/sources/converted_arrays.h"
#include "kernels/processor.h"
#include "kernels/threads.h"

namespace manywing {

RowBatches::RowBatches(const Split& split, const std::string& array) {
  if (!split.has(array)) {
    refuse("{} lacks {}, which data.batch_key names. Give each row its batch, and a new batch a new name.",
           split.where(), shown(array));
  }
  SharedArray cells = split.open(array);
  if (cells->columns() != 1)
    refuse("data.batch_key: {} has {} columns, but a row has one batch.", cells->where(), cells->columns());
  if (!cells->holds_text()) cells = as_texts(cells, true);
  std::map<std::string, std::uint32_t> numbers;
  cells->in_blocks(0, cells->rows(), [&](size_t first, size_t count) {
    for (const std::string& name : cells->read_texts(first, count))
      of_row.push_back(numbers.try_emplace(name, numbers.size()).first->second);
    if (numbers.size() > limits::kBatches)
      refuse("data.batch_key: {} has more than {} different values, which is the limit.", cells->where(),
             limits::kBatches);
  });
  Groups places(numbers.size());
  for (const auto& [name, number] : numbers) {
    places[number] = names.size();
    names.push_back(name);
  }
  for (std::uint32_t& number : of_row) number = places[number];
}

std::vector<Groups> RowBatches::draw(std::span<const std::uint32_t> rows, size_t most) const {
  std::vector<Groups> by_batch(names.size());
  for (const std::uint32_t row : rows) by_batch[of_row[row]].push_back(row);
  for (Groups& own : by_batch) {
    Groups drawn = draw_rows(Key(0).with("batch"), own.size(), most);
    for (std::uint32_t& place : drawn) place = own[place];
    own = std::move(drawn);
  }
  return by_batch;
}

BatchCorrector::BatchCorrector(const Split& split, const Encoding& view)
    : batches_(split, view.batches.array), effects_(batches_.names.size()) {
  const Words& known = view.batches.names;
  for (size_t b = 0; b < effects_.size(); ++b) {
    const auto place = std::ranges::lower_bound(known, batches_.names[b]);
    if (place != known.end() && *place == batches_.names[b])
      effects_[b].emplace(view.batches.statistics, place - known.begin());
  }
  if (!std::ranges::all_of(effects_, &std::optional<BatchEffect>::has_value)) fit_new_batches(split.whole(), view);
}

void BatchCorrector::fit_new_batches(const Split& split, const Encoding& view) {
  constexpr size_t kMostRows = 3000;
  const std::vector<Groups> drawn = batches_.draw(draw_rows(Key(0), split.rows(), 0), kMostRows);
  Groups rows;
  for (size_t b = 0; b < drawn.size(); ++b) {
    if (!effects_[b] && drawn[b].size() >= kFewestBatchRows) rows.insert(rows.end(), drawn[b].begin(), drawn[b].end());
  }
  if (rows.empty()) return;
  std::ranges::sort(rows);
  Encoding uncorrected = view;
  uncorrected.batches = {};
  const OwnedInput sample = read_field(split.select(rows), uncorrected);
  std::vector<Matrix> points(drawn.size(), Matrix(0, view.batches.statistics.at("centres").columns()));
  for (size_t r = 0; r < rows.size(); ++r) {
    if (sample.window().has(r)) points[batches_.of_row[rows[r]]].append_row(sample.values.window().values(r));
  }
  for (size_t b = 0; b < points.size(); ++b) {
    if (points[b].rows() >= kFewestBatchRows)
      effects_[b].emplace(fit_new_batch(view.batches.statistics, points[b].window()), 0);
  }
}

void BatchCorrector::apply(OwnedInput& rows, const std::function<size_t(size_t)>& file_row) const {
  constexpr size_t kBlockRows = 512;
  const Input given = rows.window();
  in_parallel_blocks(given.values.rows(), kBlockRows, [&](size_t first, size_t count) {
    const FlushSubnormals on_every_thread_alike;
    for (size_t r = first; r < first + count; ++r) {
      const std::optional<BatchEffect>& effect = effects_[batches_.of_row[file_row(r)]];
      // The marks of missing cells follow.
      if (effect && given.has(r)) effect->take_off(rows.values.values(r).first(effect->offsets.columns()));
    }
  });
}

std::optional<std::string> small_batch_warning(const Split& split, const Schema& schema) {
  const auto view = std::ranges::find_if(
      schema.views, [](const Encoding& one) { return !one.batches.array.empty() && !one.is_withheld; });
  if (view == schema.views.end()) return std::nullopt;
  const RowBatches batches(split, view->batches.array);
  std::vector<size_t> sizes(batches.names.size());
  for (const std::uint32_t batch : batches.of_row) ++sizes[batch];
  std::map<std::string, size_t> small;
  for (size_t r = 0; r < split.rows(); ++r) {
    const std::uint32_t batch = batches.of_row[split.file_row(r)];
    if (sizes[batch] < kFewestBatchRows && !std::ranges::binary_search(view->batches.names, batches.names[batch]))
      ++small[batches.names[batch]];
  }
  if (small.empty()) return std::nullopt;
  return fmt::format("The effect of {}, such as {}, is not taken out. That takes {} of its rows at once.",
                     small.size() == 1 ? "one new batch" : fmt::format("{} new batches", small.size()),
                     shown(small.begin()->first), kFewestBatchRows);
}

}  // namespace manywing
