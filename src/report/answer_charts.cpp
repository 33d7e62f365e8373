// The section that holds each task's answers against the truth.
#include <cmath>
#include <numeric>

#include "answers/predictor.h"
#include "data/schema/block_reader.h"
#include "kernels/cpu/vectors.h"
#include "report/sections.h"

namespace manywing {
namespace {

/// Those of the rows that have a task's target. Both are [rows x outputs], and the truth has NaN where it is missing.
struct Answered {
  Answered(const TrainedModel& model, size_t task, const HeldOutRows& held_out) : predictor(model, task) {
    const OwnedInput target = read_field(held_out.rows, predictor.target_encoding());
    scores = truth = Matrix(0, target.values.columns());
    std::vector<float> cells(truth.columns());
    for (size_t first = 0; first < held_out.rows.rows(); first += kEmbeddingBlock) {
      const size_t count = std::min(kEmbeddingBlock, held_out.rows.rows() - first);
      const ConstWindow own = predictor.predict(held_out.embedding.window().slice_rows(first, count)).scores;
      for (size_t r = 0; r < count; ++r) {
        target.window().copy_cells(first + r, cells);
        // A class that training never saw has no column.
        if (!target.window().has(first + r) || (predictor.outcome() == Outcome::kClass && !(sum(cells) > 0))) continue;
        scores.append_row(own.row(r));
        truth.append_row(cells);
      }
    }
  }

  Predictor predictor;
  Matrix scores;
  Matrix truth;
};

Html confusion_matrix(const std::string& task, const Answered& all) {
  constexpr size_t kMostClasses = 30;
  const Words& names = all.predictor.names();
  std::map<std::pair<size_t, size_t>, size_t> counts;
  std::vector<size_t> sizes(names.size());
  for (size_t r = 0; r < all.truth.rows(); ++r) {
    ++sizes[index_of_largest(all.truth.row(r))];
    ++counts[{index_of_largest(all.truth.row(r)), index_of_largest(all.scores.row(r))}];
  }
  std::vector<size_t> shown(names.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, std::greater(), [&](size_t c) { return sizes[c]; });
  shown.resize(std::min(shown.size(), kMostClasses));
  std::ranges::sort(shown);
  Html lines = tag("th", {});
  for (const size_t c : shown) lines += tag("th", tag("span", names[c]));
  lines = tag("tr", lines);
  for (const size_t truth : shown) {
    Html cells = tag("td", names[truth]);
    for (const size_t given : shown) {
      const size_t count = counts[{truth, given}];
      const double share = static_cast<double>(count) / static_cast<double>(std::max<size_t>(1, sizes[truth]));
      cells += count == 0 ? tag("td", {})
                          : tag(fmt::format("td style='background:rgba({},{:.2f})'",
                                            truth == given ? "46,153,80" : "212,61,61", 0.08 + 0.55 * share),
                                std::to_string(count));
    }
    lines += tag("tr", cells);
  }
  const std::string title =
      fmt::format("{}: true classes down, predicted across{}", task,
                  shown.size() < names.size() ? fmt::format(", of the {} commonest", shown.size()) : "");
  return tag("figure class='fit'",
             tag("figcaption", title) + tag("div class='scroll'", tag("table class='confusion'", lines)));
}

/// Of the predicted class, or of every label, in bins of equal width.
Html reliability_curve(const std::string& task, const Answered& all) {
  constexpr size_t kBins = 10;
  constexpr double kFewestCases = 5;
  struct Bin {
    double cases = 0;
    double chances = 0;
    double hits = 0;
  };
  std::array<Bin, kBins> bins;
  const bool is_class = all.predictor.outcome() == Outcome::kClass;
  for (size_t r = 0; r < all.truth.rows(); ++r) {
    const size_t first = is_class ? index_of_largest(all.scores.row(r)) : 0;
    for (size_t c = first; c < (is_class ? first + 1 : all.truth.columns()); ++c) {
      if (std::isnan(all.truth(r, c) + all.scores(r, c))) continue;
      Bin& bin = bins.at(std::min(kBins - 1, static_cast<size_t>(all.scores(r, c) * kBins)));
      bin = {bin.cases + 1, bin.chances + all.scores(r, c), bin.hits + all.truth(r, c)};
    }
  }
  Series curve{"how often it came true", {}, colour(0)};
  for (const Bin& bin : bins) {
    if (bin.cases >= kFewestCases) curve.points.emplace_back(bin.chances / bin.cases, bin.hits / bin.cases);
  }
  if (curve.points.empty()) return {};
  return line_chart({task + ": reliability", "predicted probability"},
                    {{"as often as predicted", {{0, 0}, {1, 1}}, kGrey, Series::Style::kDashes}, curve});
}

Html predicted_against_true(const std::string& task, const Answered& all) {
  constexpr size_t kMostColumns = 3;
  Html charts;
  for (size_t c = 0; c < std::min(kMostColumns, all.truth.columns()); ++c) {
    const double offset = all.predictor.offsets().empty() ? 0 : all.predictor.offsets()[c];
    Series cloud{"predicted", {}, colour(0), Series::Style::kDots};
    for (size_t r = 0; r < all.truth.rows(); ++r) {
      if (std::isfinite(all.truth(r, c) + all.scores(r, c)))
        cloud.points.emplace_back(all.truth(r, c) + offset, all.scores(r, c) + offset);
    }
    if (cloud.points.empty()) continue;
    const double low = std::ranges::min(cloud.points).first;
    const double high = std::ranges::max(cloud.points).first;
    const std::string name = all.truth.columns() == 1 ? task : task + ", " + all.predictor.names()[c];
    charts += line_chart({name + ": predicted against true", "true value"},
                         {cloud, {"exact", {{low, low}, {high, high}}, kGrey, Series::Style::kDashes}});
  }
  return charts;
}

}  // namespace

Html answer_section(const TrainedModel& model, const HeldOutRows& held_out) {
  constexpr size_t kMostCells = 4'000'000;
  Html charts;
  for (size_t t = 0; t < model.settings.tasks.size() && held_out.kind != "training"; ++t) {
    const TaskSettings& task = model.settings.tasks[t];
    // A target that is also a view would only be copied.
    const bool is_input = std::ranges::count(model.settings.views, task.array, &ViewSettings::array) > 0;
    const bool is_too_large = model.schema.tasks[t].width() * held_out.rows.rows() > kMostCells;
    if (!task.has_head() || task.outcome() == Outcome::kRanking || is_input || is_too_large ||
        !held_out.rows.has(task.array))
      continue;
    const Answered all(model, t, held_out);
    if (all.predictor.gives_numbers()) charts += predicted_against_true(task.name, all);
    if (task.outcome() == Outcome::kClass) charts += confusion_matrix(task.name, all);
    const bool has_chances =
        task.outcome() == Outcome::kClass || task.outcome() == Outcome::kFlags || model.has_label_sigmoids(t);
    if (has_chances) charts += reliability_curve(task.name, all);
  }
  return section("Answers against the truth", fmt::format("On {} {} rows.", held_out.rows.rows(), held_out.kind),
                 charts.empty() ? Html() : tag("div class='charts'", charts));
}

}  // namespace manywing
