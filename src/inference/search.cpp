#include "inference/search.h"

#include <unordered_map>

#include "core/text.h"

namespace manywing {
namespace {

std::vector<std::uint32_t> rows_of_ids(const Words& wanted, const EmbeddedRows& gallery) {
  const Words& all = gallery.ids;
  std::unordered_map<std::string_view, std::vector<std::uint32_t>> found;
  for (const std::string& id : wanted) found[id];
  for (std::uint32_t row = 0; row < all.size(); ++row) {
    if (const auto entry = found.find(all[row]); entry != found.end()) entry->second.push_back(row);
  }
  std::vector<std::uint32_t> rows;
  for (const std::string& id : wanted) {
    std::vector<std::uint32_t>& matches = found[id];
    for (std::uint32_t row = 0; gallery.takes_row_numbers && matches.empty() && row < all.size(); ++row) {
      if (std::to_string(gallery.file_rows[row]) == id) matches.push_back(row);
    }
    if (matches.empty()) {
      refuse("No row has the id \"{}\". The {} ids run from \"{}\" to \"{}\"; --split chooses other rows.",
             printable(id), all.size(), printable(all.front()), printable(all.back()));
    }
    if (matches.size() > 1)
      refuse("The rows {} and {} both have the id \"{}\".", matches[0], matches[1], printable(id));
    rows.push_back(matches[0]);
  }
  return rows;
}

}  // namespace

EmbeddedRows embed_rows(const TrainedModel& model, const Split& split) {
  if (split.rows() == 0) refuse("{} has no rows.", split.where());
  EmbeddedRows rows{embedded_vectors(model, split), split.ids(), {}, split.source().is_single_cell()};
  for (size_t r = 0; r < split.rows(); ++r) rows.file_rows.push_back(split.file_row(r));
  return rows;
}

EmbeddedRows saved_rows(SavedEmbedding saved, const std::optional<Split>& split) {
  if (split) saved.require_rows_of(*split);
  if (split && saved.ids.empty()) saved.ids = split->ids();
  EmbeddedRows rows{std::move(saved.vectors), std::move(saved.ids), {}, split && split->source().is_single_cell()};
  for (size_t r = 0; r < rows.vectors.rows(); ++r) {
    rows.file_rows.push_back(split ? split->file_row(r) : r);
    if (rows.ids.size() == r) rows.ids.push_back(std::to_string(r));
  }
  return rows;
}

Matches search_with_all(const EmbeddedRows& queries, const EmbeddedRows& gallery, size_t count) {
  const auto all = draw_rows(Key(0), queries.ids.size(), 0);
  return Similarity(gallery.vectors).nearest(queries.vectors, all, std::min(count, gallery.ids.size()), false);
}

Matches search_with_ids(const Words& ids, const EmbeddedRows& rows, const EmbeddedRows& gallery, size_t count) {
  const auto chosen = rows_of_ids(ids, gallery);
  return Similarity(gallery.vectors).nearest(rows.vectors, chosen, std::min(count, gallery.ids.size()), true);
}

Neighbour neighbour_of(Match match, const EmbeddedRows& gallery) {
  return {gallery.ids[match.index], gallery.file_rows[match.index], std::clamp(match.score, -1.0F, 1.0F)};
}

}  // namespace manywing
