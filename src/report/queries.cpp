// The section of example queries.
#include "report/labels.h"
#include "report/sections.h"
#include "similarity/similarity.h"

namespace manywing {
namespace {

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

}  // namespace

Html query_section(const TrainedModel& model, const HeldOutRows& held_out) {
  constexpr size_t kQueries = 6;
  constexpr size_t kMatches = 8;
  const Split& rows = held_out.rows;
  const Words ids = rows.ids();
  const NamedColumns labels(rows, labels_for(model, rows));
  const NamedColumns tags(rows, tags_for(model, rows, labels_for(model, rows)));
  const Pictures pictures(rows);
  const auto card = [&](size_t row, const char* kind, const std::string& foot) {
    return tag(fmt::format("div class='card {}'", kind),
               pictures.of(rows.file_row(row)) + tag("strong", labels.text(row, 3)) + tag("small", tags.text(row, 5)) +
                   tag("small class='foot'", (rows.has("ids") ? "" : "row ") + ids[row] + Html::raw("<br>") + foot));
  };
  const auto match_card = [&](size_t query, Match match) {
    const std::string cosine = fmt::format("{:.3f}", match.score);
    if (labels.names.empty()) return card(match.index, "", cosine);
    const std::vector<size_t>& own = labels.rows[match.index];
    const bool is_hit = std::ranges::find_first_of(own, labels.rows[query]) != own.end();
    return is_hit ? card(match.index, "hit", "\u2713 " + cosine) : card(match.index, "miss", "\u2717 " + cosine);
  };

  Vectors vectors;
  vectors.append(held_out.embedding.window());
  const auto chosen = draw_rows(Key(0).with("examples"), rows.rows(), kQueries);
  const auto nearest = Similarity(vectors).nearest(vectors, chosen, kMatches, true);
  Html lines;
  for (size_t q = 0; q < chosen.size(); ++q) {
    Html cards = card(chosen[q], "query", "query");
    for (const Match match : nearest[q]) cards += match_card(chosen[q], match);
    lines += tag("div class='cards'", cards);
  }
  return section(
      "Example queries",
      fmt::format("Drawn at random, each with its nearest among {} {} rows and their cosines.{}", rows.rows(),
                  held_out.kind, labels.names.empty() ? "" : " Green shares a label with the query."),
      tag("div class='scroll'", lines));
}

}  // namespace manywing
