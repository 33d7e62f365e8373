#include "evaluation/baselines.h"

#include "core/random.h"
#include "evaluation/tally.h"

namespace manywing {

Baselines::Baselines(const Vectors& vectors, Input targets, Outcome outcome, size_t seed, const SharedWork& work)
    : targets_(targets), outcome_(outcome), similarity_(vectors, Cosines::kClose) {
  constexpr size_t kFittingRows = 2000;
  const std::string what = "fitting the nearest neighbours";
  const auto rows = draw_rows(Key(seed).with("neighbour threshold"), targets.values.rows(), kFittingRows);
  const auto make = [&](size_t first, size_t count) {
    Parcel parcel;
    for (const auto& list : similarity_.nearest(vectors, std::span(rows).subspan(first, count), neighbours_, true))
      pack(parcel.for_all, list);
    return parcel;
  };
  Lists lists;
  const auto take = [&](size_t /*first*/, size_t /*count*/, const Parcel& parcel) {
    for (Unpacker unpacker(parcel.for_all); !unpacker.done();) lists.push_back(unpacker.take<std::vector<Match>>());
  };
  work.in_blocks(what, rows.size(), work.even_block(rows.size(), kFittingRows), make, take);
  work.on_helpers(what, [&] { fit(lists, rows); });
}

void Baselines::fit(const Lists& lists, std::span<const std::uint32_t> rows) {
  Lists everyone(1);
  for (std::uint32_t row = 0; row < targets_.values.rows(); ++row) everyone[0].push_back({.score = 0, .index = row});
  mean_scores_ = Matrix(1, targets_.values.columns());  // For the columns that no row has.
  mean_scores_ = average(everyone, everyone[0].size());

  if (outcome_ == Outcome::kLabelSet) {
    RowStore truth(targets_.values.columns(), true);
    for (const std::uint32_t row : rows) truth.append(targets_.values, row);
    threshold_ = fit_threshold(average(lists, neighbours_).window(), truth.window());
    return;
  }
  double best = merit(average(lists, neighbours_), rows);
  for (const size_t count : {10, 5, 3, 1}) {
    const double own = merit(average(lists, count), rows);
    if (own > best) std::tie(best, neighbours_) = std::pair(own, count);
  }
}

Matrix Baselines::nearest_scores(const Vectors& queries) const {
  return average(similarity_.nearest(queries, draw_rows(Key(0), queries.rows(), 0), neighbours_, false), neighbours_);
}

Matrix Baselines::average(const Lists& lists, size_t count) const {
  const size_t outputs = targets_.values.columns();
  Matrix result(lists.size(), outputs);
  for (size_t q = 0; q < lists.size(); ++q) {
    const auto rows = std::span(lists[q]).first(std::min(count, lists[q].size()));
    std::vector<double> sums(outputs);
    std::vector<size_t> known(outputs, rows.size());
    for (const Match match : rows) {
      // In a ranking, the first place scores most and no place nothing.
      targets_.values.for_each_nonzero(match.index, [&](size_t c, float value) {
        sums[c] += outcome_ == Outcome::kRanking ? static_cast<float>(outputs + 1) - value : value;
      });
      for (const std::uint32_t c : targets_.gaps_in(match.index)) --known[c];
    }
    for (size_t c = 0; c < outputs; ++c) {
      result(q, c) = known[c] > 0 ? static_cast<float>(sums[c] / static_cast<double>(known[c])) : mean_scores_(0, c);
    }
  }
  return result;
}

double Baselines::merit(const Matrix& scores, std::span<const std::uint32_t> rows) const {
  const auto tally = make_tally({outcome_, scores.columns()});
  std::vector<float> prediction(scores.columns());
  std::vector<float> target(scores.columns());
  for (size_t r = 0; r < scores.rows(); ++r) {
    decide(outcome_, scores.row(r), threshold_, prediction);
    targets_.copy_cells(rows[r], target);
    tally->add(scores.row(r), prediction, target);
  }
  for (const char* name : {"accuracy", "r2", "kendall_tau"}) {
    if (const auto figure = find_figure(tally->figures(), name)) return *figure;
  }
  return 0;
}

}  // namespace manywing
