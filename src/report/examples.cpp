// The sections that need the model itself: the map, example queries, and topics.
#include <numeric>

#include "answers/passes.h"
#include "answers/topics.h"
#include "data/schema/block_reader.h"
#include "report/sections.h"
#include "similarity/similarity.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

constexpr size_t kMostRows = 10'000;
constexpr size_t kMostPoints = 1000;
constexpr size_t kQueries = 6;
constexpr size_t kNeighbours = 8;

/// The names of the columns that are set in each row of an array.
struct NamedColumns {
  Words names;
  std::vector<std::vector<size_t>> rows;

  NamedColumns(const Split& split, const std::optional<Encoding>& encoding) : rows(split.rows()) {
    if (!encoding) return;
    names = encoding->column_names();
    const OwnedInput field = read_field(split, *encoding);
    for (size_t r = 0; r < rows.size(); ++r)
      field.values.window().for_each_nonzero(r, [&](size_t column, float /*value*/) { rows[r].push_back(column); });
  }

  std::string text(size_t row, size_t most) const {
    Words shown;
    for (size_t i = 0; i < std::min(most, rows[row].size()); ++i) shown.push_back(names[rows[row][i]]);
    return join(shown) + (rows[row].size() > most ? ", ..." : "");
  }
};

std::optional<Encoding> labels_for(const TrainedModel& model, const Split& split) {
  if (split.has(model.settings.evaluate.relevance))
    return relevance_encoding(model.settings.evaluate.relevance, {split});
  for (const Encoding& task : model.schema.tasks) {
    if ((task.domain == Domain::kClass || task.domain == Domain::kLabels) && split.has(task.array)) return task;
  }
  return std::nullopt;
}

/// An array of named flags other than the labels, which says something about a row that has no picture.
std::optional<Encoding> tags_for(const TrainedModel& model, const Split& split, const std::optional<Encoding>& labels) {
  for (const auto* list : {&model.schema.views, &model.schema.tasks}) {
    for (const Encoding& array : *list) {
      const bool is_flags =
          (array.domain == Domain::kBinary || array.domain == Domain::kLabels) && !array.names.empty();
      if (is_flags && split.has(array.array) && (!labels || labels->array != array.array)) return array;
    }
  }
  return std::nullopt;
}

class Sample {
 public:
  Sample(const TrainedModel& model, const Selection& all)
      : kind_(all.name),
        rows_(all.rows.select(draw_rows(Key(0).with("report"), all.rows.rows(), kMostRows))),
        ids_(rows_.ids()),
        labels_(rows_, labels_for(model, rows_)),
        tags_(rows_, tags_for(model, rows_, labels_for(model, rows_))),
        embedding_(0, model.dimensions()) {
    for_each_embedded(model, rows_, {}, [&](size_t /*first*/, ConstWindow block) { embedding_.append_rows(block); });
  }

  Html map() const {
    const auto chosen = draw_rows(Key(0).with("map"), rows_.rows(), kMostPoints);
    Matrix vectors(0, embedding_.columns());
    for (const size_t row : chosen) vectors.append_row(embedding_.row(row));
    const Matrix points = tsne(vectors.window());
    const std::vector<size_t> coloured = commonest_labels();
    Html dots;
    bool has_grey = false;
    for (size_t i = 0; i < chosen.size(); ++i) {
      // The rarest of its labels says most about a row.
      const auto own = std::find_first_of(coloured.rbegin(), coloured.rend(), labels_.rows[chosen[i]].begin(),
                                          labels_.rows[chosen[i]].end());
      has_grey = has_grey || own == coloured.rend();
      dots += tag(fmt::format("circle cx='{:.1f}' cy='{:.1f}' r='3.6' fill='{}'", 10 + 780 * share(points, i, 0),
                              10 + 500 * share(points, i, 1),
                              coloured.empty()         ? colour(0)
                              : own == coloured.rend() ? kGrey
                                                       : colour(coloured.rend() - own - 1)),
                  tag("title", ids_[chosen[i]] + " " + labels_.text(chosen[i], 5)));
    }
    Html legend;
    for (size_t i = 0; i < coloured.size(); ++i) legend += legend_entry(labels_.names[coloured[i]], colour(i));
    if (has_grey && !coloured.empty()) legend += legend_entry("other", kGrey);
    return section("Map of the embedding",
                   fmt::format("t-SNE of {} {} rows. Points that are close are neighbours; distances between groups "
                               "mean little. Hover for an id.",
                               chosen.size(), kind_),
                   tag("figure class='map'", tag("svg viewBox='0 0 800 520' role='img'", dots) + tag("div", legend)));
  }

  Html queries() const {
    Vectors vectors;
    vectors.append(embedding_.window());
    const auto chosen = draw_rows(Key(0).with("examples"), rows_.rows(), kQueries);
    const auto nearest = Similarity(vectors).nearest(vectors, chosen, kNeighbours, true);
    const Pictures pictures(rows_);
    const auto card = [&](size_t row, const char* kind, const std::string& foot) {
      return tag(
          fmt::format("div class='card {}'", kind),
          pictures.of(rows_.file_row(row)) + tag("strong", labels_.text(row, 3)) + tag("small", tags_.text(row, 5)) +
              tag("small class='foot'", (rows_.has("ids") ? "" : "row ") + ids_[row] + Html::raw("<br>") + foot));
    };
    Html lines;
    for (size_t q = 0; q < chosen.size(); ++q) {
      Html cards = card(chosen[q], "query", "query");
      for (const auto [cosine, row] : nearest[q]) {
        const bool shares =
            std::ranges::find_first_of(labels_.rows[row], labels_.rows[chosen[q]]) != labels_.rows[row].end();
        cards += card(row,
                      labels_.names.empty() ? ""
                      : shares              ? "hit"
                                            : "miss",
                      fmt::format("{}{:.3f}",
                                  labels_.names.empty() ? ""
                                  : shares              ? "\u2713 "
                                                        : "\u2717 ",
                                  cosine));
      }
      lines += tag("div class='cards'", cards);
    }
    return section(
        "Example queries",
        fmt::format("Drawn at random, each with its nearest among {} {} rows and their cosines.{}", rows_.rows(), kind_,
                    labels_.names.empty() ? "" : " Green shares a label with the query."),
        tag("div class='scroll'", lines));
  }

 private:
  /// Where a point lies between the lowest and the highest on an axis.
  static float share(const Matrix& points, size_t row, size_t axis) {
    float low = points(row, axis);
    float high = low;
    for (size_t r = 0; r < points.rows(); ++r) {
      low = std::min(low, points(r, axis));
      high = std::max(high, points(r, axis));
    }
    return high > low ? (points(row, axis) - low) / (high - low) : 0.5F;
  }

  std::vector<size_t> commonest_labels() const {
    std::vector<size_t> counts(labels_.names.size());
    for (const auto& row : labels_.rows) {
      for (const size_t label : row) ++counts[label];
    }
    std::vector<size_t> order(counts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](size_t label) { return counts[label]; });
    order.resize(std::min(order.size(), kColours));
    return order;
  }

  std::string kind_;
  Split rows_;
  Words ids_;
  NamedColumns labels_;
  NamedColumns tags_;
  Matrix embedding_;
};

Selection rows_to_show(const TrainingSplits& partition, const TrainedModel& model) {
  if (const std::optional<Selection> test = partition.test()) return *test;
  if (const auto validation = validation_of(partition, model.settings, model.schema)) return *validation;
  return {"training", partition.whole};
}

Html topic_section(const TrainedModel& model) {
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
  return section(
      "Topics",
      fmt::format(
          "The {} of the embedding's {} dimensions that the view \"{}\" moves most, with its strongest columns.",
          rows.size() - 1, topics.size(), model.settings.views[index].name),
      table_of(rows));
}

}  // namespace

Html example_sections(const Run& run) {
  if (run.model.empty()) return {};
  const TrainedModel model = load_model(run.model);
  Html html;
  try {
    const Dataset data = run.data ? *run.data : Dataset::open(run.settings.data.file);
    const TrainingSplits partition(data.anchored_at(model.schema.first_view().array), model.settings,
                                   model.schema.row_uses);
    const Sample sample(model, rows_to_show(partition, model));
    html = sample.map();
    html += sample.queries();
  } catch (const InputError& error) {
    html += tag(
        "p class='warning'",
        fmt::format("The map and the examples need the data. {} If it has moved, give --data to the report command.",
                    error.what()));
  }
  return html + topic_section(model);
}

}  // namespace manywing
