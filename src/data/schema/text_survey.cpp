#include "data/schema/text_survey.h"

#include <unordered_map>

#include "core/limits.h"
#include "core/tags.h"
#include "core/text.h"
#include "data/schema/matching.h"

namespace manywing {
namespace {

/// Calls `visit` with the cells of each selected row. `read` gives those of a run of the file's rows.
template <class Read, class Visit>
void for_each_selected(const Split& split, size_t columns, const Read& read, const Visit& visit) {
  constexpr size_t kBlockRows = 1024;
  for (size_t index = 0; index < split.rows();) {
    const size_t first = split.file_row(index);
    const size_t count = std::min(kBlockRows, split.file_rows() - first);
    const auto cells = read(first, count);
    for (; index < split.rows() && split.file_row(index) < first + count; ++index)
      visit(std::span(cells).subspan((split.file_row(index) - first) * columns, columns));
  }
}

/// The words that the most rows have, and at least two.
Words survey_words(const Encoding& encoding, const Array& texts, const Split& split) {
  if (!texts.holds_text()) refuse("{}.words is for free text, but {} holds numbers.", encoding.key, texts.where());
  std::unordered_map<std::string, size_t> rows_with;
  for_each_selected(split, texts.columns(), std::bind_front(&Array::read_texts, &texts), [&](auto row) {
    std::set<std::string> terms;
    for (const std::string& cell : row)
      std::ranges::move(terms_in(cell, encoding.text), std::inserter(terms, terms.end()));
    for (const std::string& term : terms) ++rows_with[term];
  });
  std::vector<std::pair<size_t, std::string>> common;
  for (const auto& [word, rows] : rows_with) {
    if (rows > 1) common.emplace_back(rows, word);
  }
  if (common.empty()) refuse("{} has no word that is in two training rows. Remove {}.", texts.where(), encoding.key);
  std::ranges::sort(
      common, [](const auto& a, const auto& b) { return std::tie(b.first, a.second) < std::tie(a.first, b.second); });
  common.resize(std::min(common.size(), encoding.most_words));
  Words vocabulary;
  for (auto& [rows, word] : common) vocabulary.push_back(std::move(word));
  std::ranges::sort(vocabulary);
  return vocabulary;
}

void survey_dates(Encoding& encoding, const Array& cells, const Split& split) {
  constexpr size_t kMostKept = 1'000'000;
  const DateColumn column(cells, encoding.text.order, encoding.key);
  encoding.text.order = column.order();
  const size_t stride = 1 + split.rows() / kMostKept;
  size_t known = 0;
  std::vector<double> days;
  for_each_selected(split, 1, std::bind_front(&DateColumn::read, &column), [&](auto row) {
    if (!std::isnan(row[0]) && known++ % stride == 0) days.push_back(row[0]);
  });
  if (days.empty()) refuse("{} has no date in any training row. Remove {}.", cells.where(), encoding.key);
  encoding.text.dates = DateScale::fit(std::move(days));
  encoding.names = encoding.text.dates.names(encoding.headings.empty() ? encoding.array : encoding.headings[0]);
}

/// Calls `visit` with each cell that is not empty.
template <class Visit>
void for_each_text(const Encoding& encoding, const std::vector<Split>& splits, const Visit& visit) {
  for (const Split& split : splits) {
    const SharedArray cells = open_matched(split, encoding.as_written());
    cells->in_blocks(0, cells->rows(), [&](size_t first, size_t count) {
      for (const std::string& cell : cells->read_texts(first, count)) {
        if (!cell.empty()) visit(cell);
      }
    });
  }
}

/// The values may be too few to show one. If the config says that they are tags, the commonest is taken.
char separator_of(const Encoding& encoding, const std::vector<Split>& splits) {
  TextCounts cells;
  std::array<size_t, kTagSeparators.size()> rows_with{};
  for_each_text(encoding, splits, [&](const std::string& cell) {
    if (cells.size() <= limits::kClasses) ++cells[cell];
    for (size_t s = 0; s < rows_with.size(); ++s) rows_with[s] += cell.find(kTagSeparators[s]) < cell.size() ? 1 : 0;
  });
  const char found = find_tag_separator(cells);
  if (found != 0 || encoding.text.kind != TextCoding::Kind::kTags) return found;
  return kTagSeparators[std::ranges::max_element(rows_with) - rows_with.begin()];
}

Words survey_tags(const Encoding& encoding, const Array& cells, const std::vector<Split>& splits) {
  if (!cells.holds_text())
    refuse("{} holds numbers, but {} takes lists of tags. Use type = \"binary\" for flags.", cells.where(),
           encoding.key);
  std::set<std::string> tags;
  for_each_text(encoding, splits, [&](const std::string& cell) {
    for (const std::string_view tag : tags_in(cell, encoding.text.separator)) tags.emplace(tag);
    if (tags.size() > limits::kClasses)
      refuse("{} has more than {} tags, which is the limit. Check {}.", cells.where(), limits::kClasses, encoding.key);
  });
  if (tags.empty()) refuse("{} has no tag. Remove {}.", cells.where(), encoding.key);
  return {tags.begin(), tags.end()};
}

}  // namespace

void survey_text_coding(Encoding& encoding, const std::vector<Split>& splits, const std::vector<size_t>& places) {
  using Kind = TextCoding::Kind;
  TextCoding& text = encoding.text;
  const SharedArray cells = pick_columns(splits.front().open(encoding.array), places);
  if (text.has_way_back() && places.size() != 1)
    refuse("{} has {} columns, but {} takes one.", cells->where(), places.size(), encoding.key);
  const bool takes_label_sets = encoding.domain == Domain::kLabels || encoding.domain == Domain::kSide;
  const bool may_be_tags = text.kind == Kind::kNone && takes_label_sets && cells->holds_text() && places.size() == 1;
  if (const char separator = text.kind == Kind::kTags || may_be_tags ? separator_of(encoding, splits) : '\0')
    text = {Kind::kTags, separator};
  if (text.kind == Kind::kWords) encoding.names = encoding.vocabulary = survey_words(encoding, *cells, splits.front());
  if (text.kind == Kind::kTags) encoding.names = encoding.vocabulary = survey_tags(encoding, *cells, splits);
  if (text.kind == Kind::kDates) survey_dates(encoding, *cells, splits.front());
  if (encoding.is_coded_text()) encoding.columns = encoding.names.size();
}

}  // namespace manywing
