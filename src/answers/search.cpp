#include "answers/search.h"

#include <numeric>
#include <unordered_map>

#include "core/text.h"

namespace manywing {
namespace {

using Indices = std::vector<std::uint32_t>;

void for_each_range(size_t rows, size_t block, const std::function<void(const Indices&)>& visit) {
  for (size_t first = 0; first < rows; first += block) {
    Indices indices(std::min(block, rows - first));
    std::iota(indices.begin(), indices.end(), first);
    visit(indices);
  }
}

/// In rising order, each once.
Indices distinct(Indices indices) {
  std::ranges::sort(indices);
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

size_t place_in(const Indices& rising, std::uint32_t index) {
  return std::ranges::lower_bound(rising, index) - rising.begin();
}

std::vector<std::vector<Match>> nearest(const Vectors& queries, const Indices& which, const SearchRows& gallery,
                                        size_t count) {
  std::vector<BestMatches> best(which.size(), BestMatches(std::min(count, gallery.rows())));
  gallery.for_each_block([&](size_t first, const Vectors& block) {
    Similarity(block, Cosines::kExact, queries.gpu).offer(queries, which, first, best);
  });
  std::vector<std::vector<Match>> all;
  for (BestMatches& one : best) all.push_back(std::move(one).sorted());
  return all;
}

Matches with_ids(const std::vector<std::vector<Match>>& all, const SearchRows& gallery) {
  Indices found;
  for (const std::vector<Match>& matches : all)
    std::ranges::transform(matches, std::back_inserter(found), &Match::index);
  found = distinct(std::move(found));
  const Words ids = gallery.ids(found);
  Matches result(all.size());
  for (size_t q = 0; q < all.size(); ++q) {
    for (const auto [cosine, index] : all[q])
      result[q].push_back({ids[place_in(found, index)], gallery.file_row(index), std::clamp(cosine, -1.0F, 1.0F)});
  }
  return result;
}

}  // namespace

SearchRows::SearchRows(const TrainedModel& model, const Split& split, Side side)
    : rows_(split.rows()),
      dimensions_(model.dimensions()),
      model_(&model),
      side_(side),
      split_(split),
      with_ids_(split) {
  if (rows_ == 0) refuse("{} has no rows.", split.where());
  vectors_ = [&model, split, side](const Indices& indices) {
    return embedded_vectors(model, split.select(indices), {}, side);
  };
}

SearchRows::SearchRows(const SavedEmbedding& saved, std::optional<Split> split)
    : rows_(saved.rows()),
      dimensions_(saved.dimensions()),
      split_(std::move(split)),
      with_ids_(saved.with_ids() ? saved.with_ids() : split_),
      vectors_([saved](const Indices& indices) { return saved.read(indices); }) {
  if (split_) saved.require_rows_of(*split_);
}

void SearchRows::for_each_block(const Visit& visit) const {
  constexpr size_t kBlockValues = 1 << 21;
  constexpr size_t kLeastRows = 1024;
  const size_t block_rows = std::max(kLeastRows, kBlockValues / dimensions_);
  if (model_ == nullptr)
    return for_each_range(rows_, block_rows, [&](const Indices& rows) { visit(rows.front(), vectors(rows)); });
  // Opened anew for each block, an array that is stored by column would be read whole each time.
  Vectors block;
  for_each_embedded(*model_, split_.value(), SharedWork(), [&](size_t first, ConstWindow embedding) {
    block.append(search_points(*model_, embedding, side_).window(), std::min(rows_, block_rows + kEmbeddingBlock));
    const size_t end = first + embedding.rows;
    if (block.rows() < block_rows && end < rows_) return;
    visit(end - block.rows(), block);
    block = Vectors();
  });
}

Words SearchRows::ids(const Indices& indices) const {
  if (with_ids_) return with_ids_->select(indices).ids();
  Words numbers;
  for (const std::uint32_t index : indices) numbers.push_back(std::to_string(index));
  return numbers;
}

Indices SearchRows::find(const Words& wanted) const {
  // The number of a cell in a single-cell file may stand for its id.
  const bool takes_numbers = split_ && split_->source().is_single_cell();
  std::unordered_map<std::string, Indices> by_id;
  for (const std::string& id : wanted) by_id[id];
  auto by_number = by_id;
  for_each_range(rows_, Split::kIdBlock, [&](const Indices& indices) {
    const Words block = ids(indices);
    for (size_t i = 0; i < block.size(); ++i) {
      if (const auto entry = by_id.find(block[i]); entry != by_id.end()) entry->second.push_back(indices[i]);
      const auto numbered = takes_numbers ? by_number.find(std::to_string(file_row(indices[i]))) : by_number.end();
      if (numbered != by_number.end()) numbered->second.push_back(indices[i]);
    }
  });

  Indices found;
  for (const std::string& id : wanted) {
    const Indices& matches = by_id[id].empty() ? by_number[id] : by_id[id];
    if (matches.empty()) {
      refuse("No row has the id \"{}\". The {} ids run from \"{}\" to \"{}\"; --split chooses other rows.",
             printable(id), rows_, printable(ids({0})[0]), printable(ids({static_cast<std::uint32_t>(rows_ - 1)})[0]));
    }
    if (matches.size() > 1)
      refuse("The rows {} and {} both have the id \"{}\".", matches[0], matches[1], printable(id));
    found.push_back(matches[0]);
  }
  return found;
}

bool SearchRows::has_ids_of(const SearchRows& other) const {
  bool are_same = rows_ == other.rows_;
  for_each_range(rows_, Split::kIdBlock,
                 [&](const Indices& indices) { are_same = are_same && ids(indices) == other.ids(indices); });
  return are_same;
}

Matches search_with_all(const Vectors& queries, const SearchRows& gallery, size_t count) {
  return with_ids(nearest(queries, draw_rows(Key(0), queries.rows(), 0), gallery, count), gallery);
}

Matches search_with_ids(const Words& ids, const SearchRows& rows, const SearchRows& gallery, size_t count) {
  const Indices chosen = gallery.find(ids);
  const Indices rising = distinct(chosen);
  Indices which;
  for (const std::uint32_t row : chosen) which.push_back(place_in(rising, row));
  auto all = nearest(rows.vectors(rising), which, gallery, count + 1);
  for (size_t q = 0; q < all.size(); ++q) leave_out(chosen[q], count, all[q]);
  return with_ids(all, gallery);
}

}  // namespace manywing
