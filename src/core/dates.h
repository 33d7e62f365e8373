#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "core/array.h"
#include "core/lazy.h"

namespace manywing {

// A date is held as its days since the start of 1970 in UTC, with the time as a fraction.

/// How to read a date such as 01/02/03.
enum class DateOrder { kUnknown, kDayFirst, kMonthFirst, kYearFirst };

/// What one cell may mean.
struct WrittenDate {
  /// With the day, the month and the year first. NaN where that gives no date.
  std::array<double, 3> readings{};
  bool has_dots = false;
  /// Such as 2011-12 or 20111201, which codes of other things may look like.
  bool is_terse = false;

  double in(DateOrder order) const { return readings.at(static_cast<size_t>(order) - 1); }
  bool needs_order() const;
};

std::optional<WrittenDate> parse_date(std::string_view cell);
/// Whether it is one of the usual ways to leave a date out.
bool marks_missing_date(std::string_view cell);
/// In ISO 8601.
std::string date_text(double days, bool with_time);

/// Reads the one column of an array as dates. The array must outlive it.
class DateColumn {
 public:
  /// `usual` counts where the column's own values leave the order open. `key` is the table of the config.
  DateColumn(const Array& cells, DateOrder usual, std::string key)
      : cells_(&cells), usual_(usual), key_(std::move(key)) {}

  /// NaN for a missing date. Refuses a cell that is no date.
  std::vector<double> read(size_t first, size_t count) const;
  /// `usual` if no cell needs one. Refuses a column that needs one which nothing settles.
  DateOrder order() const;

 private:
  DateOrder find_order() const;

  const Array* cells_;
  DateOrder usual_;
  std::string key_;
  Lazy<DateOrder> order_;
};

}  // namespace manywing
