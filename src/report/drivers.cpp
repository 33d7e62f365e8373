// The sections that say which views and columns drive the model.
#include <numeric>

#include "answers/predictor.h"
#include "answers/topics.h"
#include "core/limits.h"
#include "core/text.h"
#include "explanation/explanation.h"
#include "report/sections.h"

namespace manywing {
namespace {

constexpr size_t kMostBars = 12;

Html bar_list(const std::string& title, const std::vector<std::pair<Html, double>>& items, size_t colour_number) {
  Html lines;
  for (const auto& [name, value] : items) {
    lines +=
        tag("div class='label'",
            tag("span", name) +
                tag("div class='track'", bar(value / std::max(items.front().second, 1e-30), colour(colour_number))) +
                tag("span", fmt::format("{:.1f}%", 100 * value)));
  }
  return items.empty() ? Html() : tag("figure", tag("figcaption", title) + lines);
}

Html view_bars(const std::string& title, const TrainedModel& model, std::span<const float> values,
               size_t colour_number) {
  std::vector<std::pair<Html, double>> items;
  for (const size_t v : Importances::ranked(values, kMostBars))
    items.emplace_back(model.settings.views[v].name, values[v]);
  return values.size() > 1 ? bar_list(title, items, colour_number) : Html();
}

/// A column's view is named where there are several, unless it is named like the column.
Html column_title(const TrainedModel& model, const ExplainedColumn& column) {
  const std::string& view = model.settings.views[column.view].name;
  const bool is_plain = model.settings.views.size() == 1 || lower(column.name) == lower(view);
  return column.name + (is_plain ? Html() : " " + tag("small", view));
}

Html group_table(const TrainedModel& model, const Attributor& attributor, const Outputs& outputs,
                 const Importances& found, const char* kind) {
  constexpr size_t kMostGroups = 40;
  constexpr size_t kMostChips = 8;
  Html lines;
  for (const size_t g : Importances::ranked(found.group_sizes, kMostGroups)) {
    const std::span own = found.attributions.row(g);
    const std::vector<size_t> strongest = Importances::ranked(own, kMostChips);
    Html chips;
    for (const size_t c : strongest) {
      if (own[c] < own[strongest.front()] / 10) break;
      const float level = found.differences(g, c);
      const Html arrow = level == 0 ? "" : level > 0 ? "\u2191 " : "\u2193 ";
      chips += tag(level < 0 ? "span class='chip low'" : "span class='chip'",
                   arrow + column_title(model, attributor.columns()[c])) +
               " ";
    }
    lines += tag("div class='group'", tag("strong", kind + outputs.names[g]) + tag("div", chips));
  }
  return lines;
}

/// So many rows that explaining them takes well under a second.
size_t rows_to_explain(const TrainedModel& model) {
  constexpr size_t kWork = 4'000'000'000;
  constexpr size_t kForEachColumn = 200;
  size_t for_each_row = 0;
  for (const auto& [path, parameter] : model.parameters) for_each_row += parameter.size();
  for (const Encoding& view : model.schema.views) for_each_row += kForEachColumn * view.read_width();
  return std::min<size_t>(kWork / for_each_row, 3000);
}

}  // namespace

Html topic_section(const TrainedModel& model) {
  if (model.settings.is_layered()) return {};
  constexpr size_t kMostTopics = 12;
  constexpr size_t kMostColumns = 50'000;
  // The view that says most to a reader: one with names, and among those the widest.
  const auto view = std::ranges::max_element(model.schema.views, {}, [](const Encoding& one) {
    return std::pair(one.width() <= kMostColumns && !one.names.empty(), one.width() <= kMostColumns ? one.width() : 0);
  });
  if (view->width() > kMostColumns) return {};
  const auto index = static_cast<size_t>(view - model.schema.views.begin());
  const std::vector<TopicColumns> topics = strongest_columns(model, index, 6);
  std::vector<size_t> order(topics.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t k) { return topics[k].raising.empty() ? 0 : topics[k].raising.back().effect; });
  const auto chips = [](const std::vector<ColumnEffect>& columns) {
    Html html;
    for (const ColumnEffect& column : columns) html += tag("span class='chip'", column.name) + " ";
    return tag("div class='left'", html);
  };
  std::vector<std::vector<Html>> rows{
      {"topic", tag("div class='left'", "raised by"), tag("div class='left'", "lowered by")}};
  for (const size_t k : std::span(order).first(std::min(order.size(), kMostTopics)))
    rows.push_back({std::to_string(k), chips(topics[k].raising), chips(topics[k].lowering)});
  return section("Topics",
                 fmt::format("The {} of the {} topics that the view \"{}\" moves most, with its strongest columns.",
                             rows.size() - 1, topics.size(), model.settings.views[index].name),
                 table_of(rows));
}

Html driver_section(const TrainedModel& model, const RowMap& map) {
  constexpr size_t kFewestRows = 10;
  const Groups drawn =
      draw_rows(Key(0).with("explained"), map.parts.front().rows(), std::max<size_t>(1, rows_to_explain(model)));
  if (model.settings.is_topic_model() || drawn.size() < kFewestRows) return {};
  const Split rows = map.parts.front().select(drawn);
  const Attributor attributor(model, rows);
  const bool has_task = model.settings.has_heads();
  const size_t task = has_task ? predicting_tasks(model).front() : 0;
  Outputs outputs = has_task ? Outputs::of_task(model, task, "", rows.rows())
                             : Outputs::of_clusters(map.embedding.window(), map.clusters);
  for (size_t i = 0; i < drawn.size() && !has_task; ++i) outputs.rows[i] = outputs.rows[drawn[i]];
  const Importances found = measure_importances(attributor, rows, outputs, outputs.names.size() <= limits::kClusters);

  std::vector<std::pair<Html, double>> columns;
  for (const size_t c : Importances::ranked(found.of_columns, kMostBars))
    columns.emplace_back(column_title(model, attributor.columns()[c]), found.of_columns[c]);
  std::vector<float> weights;
  for (const auto& [view, weight] : model.view_weights()) weights.push_back(static_cast<float>(weight));
  const Html charts = bar_list("Columns", columns, 0) + view_bars("Views", model, found.of_views, 0) +
                      view_bars("Weights that the views were given", model, weights, 2);
  const Html groups = group_table(model, attributor, outputs, found, has_task ? "" : "cluster ");
  return section(has_task ? "What drives " + model.settings.tasks[task].name : "What sets the clusters apart",
                 fmt::format("Each one's share in how the model's answers differ among {} rows. That says what "
                             "the model uses, and not what causes what.",
                             rows.rows()),
                 tag("div class='charts'", charts)) +
         section(has_task ? "The strongest columns of each class" : "The strongest columns of each cluster",
                 "\u2191 marks a value above that of the mean row, and \u2193 one below it.", groups);
}

}  // namespace manywing
