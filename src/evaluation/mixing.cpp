#include "evaluation/mixing.h"

#include <numeric>

#include "data/schema/block_reader.h"

namespace manywing {
namespace {

constexpr size_t kMixedNeighbours = 30;
constexpr std::uint32_t kNoClass = -1;

/// Empty unless the relevance labels are classes.
Groups classes_of(const Split& rows, const std::string& array) {
  if (!rows.has(array)) return {};
  const OwnedInput labels = read_field(rows, relevance_encoding(array, {rows}));
  Groups classes(rows.rows(), kNoClass);
  bool has_sets = false;
  for (size_t r = 0; r < rows.rows(); ++r) {
    labels.values.window().for_each_nonzero(
        r, [&](size_t label, float /*one*/) { has_sets = std::exchange(classes[r], label) != kNoClass || has_sets; });
  }
  return has_sets ? Groups() : classes;
}

class MixingMeter {
 public:
  MixingMeter(const Split& rows, const std::string& batch_key, Groups classes) : classes_(std::move(classes)) {
    const RowBatches all(rows, batch_key);
    std::map<std::uint32_t, double> in_class;
    std::map<std::pair<std::uint32_t, std::uint32_t>, double> in_both;
    for (size_t r = 0; r < rows.rows(); ++r) {
      ++in_class[classes_[r]];
      ++in_both[{classes_[r], batches_.emplace_back(all.of_row[rows.file_row(r)])}];
    }
    for (std::uint32_t r = 0; r < rows.rows(); ++r) {
      const double others = in_class[classes_[r]] - 1;
      const double strangers = in_class[classes_[r]] - in_both[{classes_[r], batches_[r]}];
      if (classes_[r] == kNoClass || others <= kMixedNeighbours || strangers == 0) continue;
      measured_.push_back(r);
      by_chance_.push_back(strangers / others);
    }
  }

  size_t rows() const { return measured_.size(); }

  double of(const Vectors& vectors) const {
    std::vector<double> ratios(rows());
    Similarity(vectors).for_each_query(vectors, measured_, [&](size_t /*worker*/, size_t i, std::span<float> cosines) {
      const size_t row = measured_[i];
      for (size_t other = 0; other < cosines.size(); ++other) {
        if (other == row || classes_[other] != classes_[row]) cosines[other] = -2;
      }
      std::vector<Match> nearest;
      top_k(cosines, kMixedNeighbours, nearest);
      const auto is_stranger = [&](Match match) { return batches_[match.index] != batches_[row]; };
      ratios[i] = static_cast<double>(std::ranges::count_if(nearest, is_stranger)) / kMixedNeighbours / by_chance_[i];
    });
    return std::accumulate(ratios.begin(), ratios.end(), 0.0) / static_cast<double>(rows());
  }

 private:
  Groups classes_;
  Groups batches_;
  Groups measured_;
  std::vector<double> by_chance_;
};

}  // namespace

std::optional<Mixing> measure_mixing(const TrainedModel& model, const Split& rows, const SharedWork& work) {
  constexpr size_t kMostRows = 5000;
  const Settings& settings = model.settings;
  if (settings.data.batch_key.empty()) return std::nullopt;
  std::optional<Mixing> result;
  work.collective().on_root("measuring how the batches mix", [&] {
    if (!rows.has(settings.data.batch_key)) return;  // The views that are in use need none.
    const Split sample = rows.select(draw_rows(Key(settings.data.split_seed).with("mixing"), rows.rows(), kMostRows));
    const Groups classes = classes_of(sample, settings.evaluate.relevance);
    const MixingMeter meter(sample, settings.data.batch_key, classes.empty() ? Groups(sample.rows()) : classes);
    if (meter.rows() == 0) return;
    result = {meter.rows(), !classes.empty(), meter.of(embedded_vectors(model, sample)),
              meter.of(raw_vectors(model, sample, {}))};
  });
  return result;
}

}  // namespace manywing
