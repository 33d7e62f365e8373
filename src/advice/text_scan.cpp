#include "advice/text_scan.h"

#include "core/dates.h"
#include "core/errors.h"
#include "core/limits.h"

namespace manywing {

void TextScan::add(const std::string& cell) {
  ++cells_;
  blanks_ += std::ranges::count(cell, ' ');
  if (distinct() <= limits::kClasses) ++counts_[cell];
}

bool TextScan::repeat() const { return distinct() <= limits::kClasses && 2 * distinct() <= cells_; }

/// A few cells that are none must not turn dates into classes. They are refused when they are read.
bool TextScan::are_dates() const {
  size_t full = 0;
  size_t terse = 0;
  size_t others = 0;
  for (const auto& [cell, count] : counts_) {
    if (const auto date = parse_date(cell)) {
      (date->is_terse ? terse : full) += count;
    } else if (!marks_missing_date(cell)) {
      others += count;
    }
  }
  return others == 0 ? full + terse > 0 : full > others;
}

ArrayProfile::Kind TextScan::kind(size_t columns) const {
  if (columns == 1 && are_dates()) return ArrayProfile::Kind::kDates;
  if (columns == 1 && find_tag_separator(counts_) != 0) return ArrayProfile::Kind::kTags;
  // Sentences may come several times each, but a category's name is shorter, or one of few.
  const bool is_prose = blanks_ >= 2 * cells_ && (!repeat() || (blanks_ >= 4 * cells_ && distinct() > 50));
  if (is_prose) return ArrayProfile::Kind::kFreeText;
  return repeat() ? ArrayProfile::Kind::kClasses : ArrayProfile::Kind::kUnusable;
}

std::string TextScan::problem() const {
  if (distinct() <= limits::kClasses) return "Its texts hardly repeat, so they are no classes.";
  return fmt::format("It has more than {} different texts, which is the limit of classes.", limits::kClasses);
}

}  // namespace manywing
