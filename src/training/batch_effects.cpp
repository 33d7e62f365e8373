#include "training/batch_effects.h"

#include "data/schema/batch_corrector.h"
#include "parallel/row_exchange.h"

namespace manywing {
namespace {

/// Some training rows of every batch, rising. Their number does not grow with the data.
Groups draw_from_batches(const RowBatches& batches, const RowAssignment& assignment) {
  constexpr size_t kMostRows = 15'000;
  constexpr size_t kLeastForEach = 100;
  Groups rows;
  const size_t for_each = std::max(kLeastForEach, kMostRows / batches.names.size());
  for (const Groups& own : batches.draw(assignment.rows_for(RowUse::kTraining), for_each))
    rows.insert(rows.end(), own.begin(), own.end());
  std::ranges::sort(rows);
  return rows;
}

/// `sample` has the `rows` of the file. Of each batch, so many of those that are present.
std::vector<size_t> sizes_in(const Input& sample, const Groups& rows, const RowBatches& batches) {
  std::vector<size_t> sizes(batches.names.size());
  for (size_t r = 0; r < rows.size(); ++r) sizes[batches.of_row[rows[r]]] += sample.has(r) ? 1 : 0;
  return sizes;
}

Arrays fit_to_sample(const Encoding& view, const Input& sample, const Groups& rows, const RowBatches& batches) {
  const Words& known = view.batches.names;
  if (known.empty())
    refuse("data.batch_key: no batch has {} training rows with {}. Join some batches.", kFewestBatchRows, view.key);
  Matrix points(0, view.width() - view.marked.size());
  Groups of_points;
  for (size_t r = 0; r < rows.size(); ++r) {
    const auto [first, end] = std::equal_range(known.begin(), known.end(), batches.names[batches.of_row[rows[r]]]);
    if (!sample.has(r) || first == end) continue;
    points.append_row(sample.values.values(r));
    of_points.push_back(first - known.begin());
  }
  return fit_batch_effects(points.window(), of_points);
}

void learn_effects(Encoding& view, const ShardRows& own, const TrainingSplits& splits, const Stream& stream,
                   Collective& collective) {
  std::optional<RowBatches> batches;
  collective.together("reading the batches", [&] { batches.emplace(splits.whole, view.batches.array); });
  const Groups drawn = draw_from_batches(*batches, splits.assignment);
  Groups places;
  Groups numbers;
  for (std::uint32_t place = 0; place < stream.shard_rows().size(); ++place) {
    if (!std::ranges::binary_search(drawn, stream.shard_rows()[place])) continue;
    places.push_back(place);
    numbers.push_back(stream.shard_rows()[place]);
  }
  const OwnedInput sample = gather_input(own.pick(places).window(), numbers, collective);
  const std::vector<size_t> sizes =
      collective.from_root("counting the batches", [&] { return sizes_in(sample.window(), drawn, *batches); });
  for (size_t b = 0; b < sizes.size(); ++b) {
    if (sizes[b] >= kFewestBatchRows) view.batches.names.push_back(batches->names[b]);
  }
  view.batches.statistics = collective.from_root("learning the batches' effects",
                                                 [&] { return fit_to_sample(view, sample.window(), drawn, *batches); });
}

}  // namespace

void correct_batches(Encoding& view, Shard& shard, const TrainingSplits& splits, const Stream& stream,
                     const Split& validation, std::span<const std::uint32_t> validation_rows, Collective& collective) {
  if (view.batches.statistics.empty()) learn_effects(view, shard.training, splits, stream, collective);
  collective.together("taking out the batches' effects", [&] {
    const BatchCorrector corrector(splits.whole, view);
    shard.training.change([&](size_t block, OwnedInput& rows) {
      corrector.apply(rows, [numbers = stream.rows_in(block)](size_t r) { return numbers[r]; });
    });
    if (validation_rows.empty()) return;
    BatchCorrector(validation, view).apply(shard.validation, [&](size_t r) { return validation_rows[r]; });
  });
}

std::uint64_t fingerprint_of_batches(const Split& split, const std::string& array) {
  const RowBatches batches(split, array);
  std::uint64_t total = 0;
  for (const std::string& name : batches.names) total = Key(total).with(name).bits();
  for (const std::uint32_t batch : batches.of_row) total = mix(total + batch);
  return total;
}

}  // namespace manywing
