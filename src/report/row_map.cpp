#include "report/row_map.h"

#include <cmath>

#include "answers/passes.h"
#include "core/text.h"
#include "data/schema/block_reader.h"
#include "kernels/cpu/vectors.h"
#include "report/labels.h"
#include "similarity/clustering.h"
#include "similarity/layout.h"

namespace manywing {
namespace {

/// Each row's group by its name, which is empty if it has none. The largest group comes first.
Colouring by_names(std::string title, const Words& of_rows) {
  std::map<std::string, std::uint32_t> sizes;
  for (const std::string& name : of_rows) ++sizes[name];
  sizes.erase("");
  Colouring colouring{std::move(title)};
  for (const auto& [name, size] : sizes) colouring.names.push_back(name);
  std::ranges::stable_sort(colouring.names, std::greater(), [&](const std::string& name) { return sizes[name]; });
  std::map<std::string, std::uint32_t> numbers{{"", Colouring::kNone}};
  for (const std::string& name : colouring.names) numbers.emplace(name, numbers.size() - 1);
  for (const std::string& name : of_rows) colouring.of_row.push_back(numbers[name]);
  return colouring;
}

/// Of several labels, the rarest among the common ones says most about a row.
Colouring by_label(const TrainedModel& model, std::span<const Split> parts) {
  constexpr size_t kCommonLabels = 20;
  std::vector<Words> of_rows;
  Words all;
  for (const Split& part : parts) {
    const NamedColumns labels(part, labels_for(model, part));
    for (const std::vector<size_t>& own : labels.rows) {
      Words& names = of_rows.emplace_back();
      for (const size_t label : own) all.push_back(names.emplace_back(labels.names[label]));
    }
  }
  Words common = by_names("", all).names;
  common.resize(std::min(common.size(), kCommonLabels));
  Words chosen;
  for (const Words& own : of_rows) {
    const auto rarest = std::find_first_of(common.rbegin(), common.rend(), own.begin(), own.end());
    chosen.push_back(rarest != common.rend() ? *rarest : own.empty() ? "" : own.front());
  }
  return by_names("label", chosen);
}

/// By the first number that a task predicts, in ranges with equally many rows.
Colouring by_number(const TrainedModel& model, size_t task, std::span<const Split> parts) {
  constexpr size_t kRanges = 6;
  const Predictor predictor(model, task, 1);
  const Encoding target = predictor.target_encoding();
  std::vector<double> numbers;
  std::vector<float> cells(target.width());
  for (const Split& part : parts) {
    const OwnedInput field =
        part.has(target.array) ? read_field(part, target) : absent_field(part.rows(), cells.size());
    for (size_t r = 0; r < part.rows(); ++r) {
      field.window().copy_cells(r, cells);
      numbers.push_back(cells.front() + (predictor.offsets().empty() ? 0 : predictor.offsets().front()));
    }
  }
  std::vector<double> sorted = numbers;
  std::erase_if(sorted, [](double number) { return std::isnan(number); });
  std::ranges::sort(sorted);
  std::vector<double> starts;
  for (size_t i = 0; i < kRanges && !sorted.empty(); ++i) starts.push_back(sorted[i * sorted.size() / kRanges]);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  Colouring colouring{.title = model.settings.tasks[task].name, .is_ordered = true};
  for (const double start : starts) colouring.names.push_back(fmt::format("from {:.6g}", start));
  for (const double number : numbers)
    colouring.of_row.push_back(std::isnan(number) ? Colouring::kNone
                                                  : std::ranges::upper_bound(starts, number) - starts.begin() - 1);
  return colouring;
}

Colouring by_batch(const std::string& array, std::span<const Split> parts) {
  Words names;
  for (const Split& part : parts) {
    const RowBatches batches(part, array);
    for (size_t r = 0; r < part.rows(); ++r) names.push_back(batches.names[batches.of_row[part.file_row(r)]]);
  }
  return by_names("batch", names);
}

Colouring by_split(const TrainingSplits& splits, std::span<const Split> parts) {
  const Words uses{"train", "validation", "test"};
  Words names;
  for (size_t r = 0; r < parts.front().rows(); ++r)
    names.push_back(uses.at(static_cast<size_t>(splits.assignment.of(parts.front().file_row(r)).use)));
  for (const Split& part : parts.subspan(1)) names.insert(names.end(), part.rows(), part.name());
  return by_names("split", names);
}

}  // namespace

RowMap::RowMap(const TrainedModel& model, const TrainingSplits& splits)
    : parts{splits.whole}, embedding(0, model.dimensions()) {
  for (const char* name : {"validation", "test"}) {
    if (splits.data.has(name)) parts.push_back(splits.data.split(name));
  }
  for (const Split& part : parts) all_rows += part.rows();
  for (Split& part : parts) {
    part = part.select(
        draw_rows(Key(0).with("map"), part.rows(), std::max<size_t>(1, part.rows() * kMostRows / all_rows)));
    embedding.append_rows(embedding_of(model, part).window());
  }
  points = lay_out(embedding.window());
  Matrix units = embedding;
  for (size_t r = 0; r < units.rows(); ++r) normalize(units.row(r));
  clusters = find_any_clusters(units.window(), std::nullopt, 0);

  colourings.push_back(by_label(model, parts));
  for (size_t t = 0; t < model.settings.tasks.size() && colourings.size() == 1; ++t) {
    const Outcome outcome = model.settings.tasks[t].outcome();
    if (outcome == Outcome::kValues || outcome == Outcome::kCounts) colourings.push_back(by_number(model, t, parts));
  }
  Colouring& of_clusters = colourings.emplace_back(Colouring{"cluster", {}, clusters});
  for (size_t c = 0; c <= std::ranges::max(clusters); ++c) of_clusters.names.push_back(std::to_string(c));
  if (!model.settings.data.batch_key.empty()) colourings.push_back(by_batch(model.settings.data.batch_key, parts));
  colourings.push_back(by_split(splits, parts));
  std::erase_if(colourings, [](const Colouring& one) { return one.names.size() < (one.title == "split" ? 2U : 1U); });
}

constexpr std::string_view kMapStart = "id,map:x,map:y";
const FileKind kMapFile{"a map's coordinates", [](const fs::path& path) { return file_starts_with(path, kMapStart); }};

std::string RowMap::csv() const {
  std::string text(kMapStart);
  for (const Colouring& colouring : colourings) text += "," + csv_cell(colouring.title);
  size_t row = 0;
  for (const Split& part : parts) {
    for (const std::string& id : part.ids()) {
      text += fmt::format("\n{},{:.4f},{:.4f}", csv_cell(id), points(row, 0), points(row, 1));
      for (const Colouring& own : colourings)
        text += "," + (own.of_row[row] == Colouring::kNone ? "" : csv_cell(own.names[own.of_row[row]]));
      ++row;
    }
  }
  return text + "\n";
}

}  // namespace manywing
