#include "core/dates.h"

#include <charconv>
#include <chrono>
#include <map>

#include "core/errors.h"
#include "core/text.h"

namespace manywing {
namespace {

constexpr double kNoDate = std::numeric_limits<double>::quiet_NaN();
constexpr int kMinute = 60;
constexpr int kHour = 60 * kMinute;
constexpr int kDay = 24 * kHour;

/// Counts from 1. A name may be cut short after three letters.
std::optional<int> number_of_name(std::string_view word, std::span<const std::string_view> names) {
  const auto found = std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  if (word.size() < 3 || found == names.end()) return std::nullopt;
  return static_cast<int>(found - names.begin()) + 1;
}

std::optional<int> month_named(std::string_view word) {
  static constexpr std::array<std::string_view, 12> kNames{"january",   "february", "march",    "april",
                                                           "may",       "june",     "july",     "august",
                                                           "september", "october",  "november", "december"};
  return number_of_name(word, kNames);
}

bool adds_nothing_to_date(std::string_view word) {
  static constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                             "friday", "saturday", "sunday"};
  static constexpr std::array<std::string_view, 6> kFillers{"st", "nd", "rd", "th", "of", "at"};
  return number_of_name(word, kWeekdays) || std::ranges::count(kFillers, word) > 0;
}

/// The zones of RFC 822, and those of central Europe.
std::optional<int> hours_ahead_in(std::string_view zone) {
  static const std::map<std::string_view, int> hours{{"z", 0},    {"utc", 0},  {"gmt", 0},  {"cet", 1},  {"cest", 2},
                                                     {"edt", -4}, {"est", -5}, {"cdt", -5}, {"cst", -6}, {"mdt", -6},
                                                     {"mst", -7}, {"pdt", -7}, {"pst", -8}};
  return hours.contains(zone) ? std::optional(hours.at(zone)) : std::nullopt;
}

/// Takes one cell apart into the numbers of its date, a month's name, a time and a zone.
class DateParser {
 public:
  /// The cell is in lower case.
  explicit DateParser(std::string_view cell) : rest_(cell) {}

  std::optional<WrittenDate> parse() {
    while (!rest_.empty()) {
      if (!take_part()) return std::nullopt;
    }
    const WrittenDate date = month_ ? with_named_month(*month_) : in_numbers();
    const bool is_date = std::ranges::any_of(date.readings, [](double days) { return !std::isnan(days); });
    return is_date ? std::optional(date) : std::nullopt;
  }

 private:
  struct Number {
    int value = 0;
    size_t digits = 0;
    char next = 0;  ///< the letter after it
  };
  static constexpr Number kFirstDay{1, 1, 0};

  bool take(std::string_view start) {
    const bool is_there = rest_.starts_with(start);
    if (is_there) rest_.remove_prefix(start.size());
    return is_there;
  }

  bool take_blank() { return take(" ") || take("\u00a0") || take("\u202f"); }

  std::string_view take_run(char lowest, char highest) {
    const auto end = std::ranges::find_if(rest_, [&](char letter) { return letter < lowest || letter > highest; });
    const std::string_view run(rest_.begin(), end);
    rest_.remove_prefix(run.size());
    return run;
  }

  Number take_number() {
    const std::string_view digits = take_run('0', '9');
    Number number{0, digits.size(), rest_.empty() ? '\0' : rest_.front()};
    std::from_chars(digits.data(), digits.data() + digits.size(), number.value);
    return number;
  }

  /// The hours that AM or PM adds.
  std::optional<int> take_half_of_day() {
    const std::string_view before = rest_;
    take_blank();
    if (take("am") || take("a.m.")) return 0;
    if (take("pm") || take("p.m.")) return 12;
    rest_ = before;
    return std::nullopt;
  }

  bool take_part() {
    if (take_blank() || take(",") || take("-") || take("/") || take(".")) return true;
    if (const std::string_view word = take_run('a', 'z'); !word.empty()) return use_word(word);
    const Number number = take_number();
    if (number.digits == 0) return false;
    if (number.digits <= 2 && (number.next == ':' || DateParser(rest_).take_half_of_day())) return take_time(number);
    take(":");
    if (count_ == numbers_.size()) return false;
    numbers_[count_++] = number;
    return true;
  }

  bool use_word(std::string_view word) {
    if (word == "t") return take_time(take_number());
    if (const auto month = month_named(word)) return !std::exchange(month_, month);
    const auto hours = hours_ahead_in(word);
    if (!hours) return adds_nothing_to_date(word);
    if (!seconds_ahead_) seconds_ahead_ = *hours * kHour;
    return take_offset();
  }

  /// Hours, minutes and seconds, with colons or without.
  std::optional<std::array<int, 3>> take_clock(const Number& start) {
    if (start.digits == 6) return std::array{start.value / 10'000, start.value / 100 % 100, start.value % 100};
    if (start.digits == 4) return std::array{start.value / 100, start.value % 100, 0};
    if (start.digits == 0 || start.digits > 2) return std::nullopt;
    std::array clock{start.value, 0, 0};
    for (size_t i = 1; i < clock.size() && take(":"); ++i) {
      const Number part = take_number();
      if (part.digits != 2) return std::nullopt;
      clock[i] = part.value;
    }
    return clock;
  }

  bool take_time(const Number& start) {
    const auto clock = take_clock(start);
    if (!clock || seconds_) return false;
    auto [hour, minute, second] = *clock;
    if (take(".") || take(",")) take_number();  // Parts of a second say nothing of any cycle.
    if (const auto half = take_half_of_day()) {
      if (hour > 12) return false;
      hour = hour % 12 + *half;
    }
    seconds_ = hour * kHour + minute * kMinute + second;
    take_blank();
    return *seconds_ <= kDay && minute < 60 && second <= 60 && take_offset();
  }

  /// False if there is one that is malformed.
  bool take_offset() {
    const int sign = take("+") ? 1 : take("-") ? -1 : 0;
    if (sign == 0) return true;
    const auto clock = take_clock(take_number());
    if (clock) seconds_ahead_ = sign * ((*clock)[0] * kHour + (*clock)[1] * kMinute);
    return clock && (*clock)[0] < 24 && (*clock)[1] < 60;
  }

  double days_of(const Number& year, const Number& month, const Number& day) const {
    constexpr int kFirstOfLastCentury = 69;  // As in POSIX.
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits > 2) return kNoDate;
    const int century = year.digits == 4 ? 0 : year.value < kFirstOfLastCentury ? 2000 : 1900;
    const auto date = std::chrono::year(century + year.value) / month.value / day.value;
    if (!date.ok()) return kNoDate;
    const auto days = static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
    return (days * kDay + seconds_.value_or(0) - seconds_ahead_.value_or(0)) / kDay;
  }

  static WrittenDate in_any_order(double days, bool is_terse = false) { return {{days, days, days}, false, is_terse}; }

  WrittenDate with_named_month(int number) const {
    const Number month{number, 2};
    const auto& [first, second, third] = numbers_;
    if (count_ == 1 && first.digits == 4) return in_any_order(days_of(first, month, kFirstDay), true);
    if (count_ != 2) return in_any_order(kNoDate);
    return in_any_order(first.digits == 4 ? days_of(first, month, second) : days_of(second, month, first));
  }

  WrittenDate in_numbers() const {
    const auto& [first, second, third] = numbers_;
    if (count_ == 1 && first.digits == 8) {
      return in_any_order(days_of({first.value / 10'000, 4}, {first.value / 100 % 100, 2}, {first.value % 100, 2}),
                          true);
    }
    const bool has_lines = first.next == '-' || first.next == '/';
    if (count_ == 2 && has_lines && first.digits == 4) return in_any_order(days_of(first, second, kFirstDay), true);
    if (count_ == 2 && has_lines && second.digits == 4) return in_any_order(days_of(second, first, kFirstDay), true);
    if (count_ != 3 || first.next != second.next || !(has_lines || first.next == '.')) return in_any_order(kNoDate);
    if (first.digits == 4) return in_any_order(days_of(first, second, third));
    return {{days_of(third, second, first), days_of(third, first, second), days_of(first, second, third)}, !has_lines};
  }

  std::string_view rest_;
  std::array<Number, 3> numbers_{};
  size_t count_ = 0;  ///< of those
  std::optional<int> month_;
  std::optional<int> seconds_;
  std::optional<int> seconds_ahead_;  ///< of UTC
};

/// The orders that give a date in every cell so far.
class OpenOrders {
 public:
  /// A cell that fits none of them is passed over, to be refused when it is read.
  void add(const WrittenDate& date) {
    const auto misfits = [&](const Open& open) { return std::isnan(date.in(open.order)); };
    if (std::ranges::all_of(open_, misfits)) return;
    std::erase_if(open_, misfits);
    for (Open& open : open_) {
      open.earliest = std::fmin(open.earliest, date.in(open.order));
      open.latest = std::fmax(open.latest, date.in(open.order));
    }
    have_dots_ = have_dots_ && date.has_dots;
  }

  bool is_settled() const { return open_.size() == 1; }

  DateOrder choose(DateOrder usual) const {
    if (std::ranges::count(open_, usual, &Open::order) > 0) return usual;
    // Nearly any date with a short year could start with it. That is a doubt only if it brings the dates closer.
    const bool drops_last =
        open_.size() > 1 && open_.back().order == DateOrder::kYearFirst && open_.back().span() >= open_.front().span();
    const size_t count = open_.size() - (drops_last ? 1 : 0);
    const bool is_day_first = have_dots_ && open_[count - 1].order == DateOrder::kMonthFirst;
    return count == 1 || is_day_first ? open_.front().order : DateOrder::kUnknown;
  }

 private:
  struct Open {
    DateOrder order;
    double earliest = kNoDate;
    double latest = kNoDate;

    double span() const { return latest - earliest; }
  };

  std::vector<Open> open_{{DateOrder::kDayFirst}, {DateOrder::kMonthFirst}, {DateOrder::kYearFirst}};
  bool have_dots_ = true;
};

}  // namespace

bool WrittenDate::needs_order() const {
  return readings[0] != readings[1] || (!std::isnan(readings[2]) && readings[2] != readings[0]);
}

std::optional<WrittenDate> parse_date(std::string_view cell) {
  constexpr size_t kLongest = 64;
  return cell.size() > kLongest ? std::nullopt : DateParser(lower(trimmed(cell))).parse();
}

bool marks_missing_date(std::string_view cell) {
  static constexpr std::array<std::string_view, 11> kMarks{"?",   "na",   "n/a",  "#n/a",    "<na>",   "nan",
                                                           "nat", "null", "none", "missing", "unknown"};
  // Databases write 0000-00-00, and people a dash.
  return cell.find_first_not_of("0-/.: ") == std::string_view::npos ||
         std::ranges::count(kMarks, lower(trimmed(cell))) > 0;
}

std::string date_text(double days, bool with_time) {
  using std::chrono::seconds;
  const std::chrono::sys_seconds moment(seconds(std::llround(days * kDay)));
  const auto midnight = std::chrono::floor<std::chrono::days>(moment);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss<seconds> time(moment - midnight);
  const std::string day = fmt::format("{:04}-{:02}-{:02}", static_cast<int>(date.year()),
                                      static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  if (!with_time) return day;
  return fmt::format("{}T{:02}:{:02}:{:02}", day, time.hours().count(), time.minutes().count(), time.seconds().count());
}

DateOrder DateColumn::order() const {
  return order_.get([&] { return find_order(); });
}

DateOrder DateColumn::find_order() const {
  constexpr size_t kBlockRows = 4096;
  OpenOrders orders;
  std::string example;
  for (size_t first = 0; first < cells_->rows() && !orders.is_settled(); first += kBlockRows) {
    for (const std::string& cell : cells_->read_texts(first, std::min(kBlockRows, cells_->rows() - first))) {
      const auto date = parse_date(cell);
      if (!date || !date->needs_order()) continue;
      orders.add(*date);
      if (example.empty()) example = cell;
    }
  }
  const DateOrder chosen = example.empty() ? usual_ : orders.choose(usual_);
  if (!example.empty() && chosen == DateOrder::kUnknown) {
    refuse(
        "{} has dates such as {}, and none shows whether the day, the month or the year comes first. Give --dates "
        "dmy, mdy or ymd, train with that as {}.dates, or write them as 2024-03-15.",
        cells_->where(), shown(example), key_);
  }
  return chosen;
}

std::vector<double> DateColumn::read(size_t first, size_t count) const {
  std::vector<double> all;
  for (const std::string& cell : cells_->read_texts(first, count)) {
    const size_t row = first + all.size();
    const auto date = parse_date(cell);
    if (!date && !marks_missing_date(cell)) {
      refuse("{} row {} is {}, which is no date. Mend it or leave it empty, or train with another {}.type.",
             cells_->where(), row, shown(cell), key_);
    }
    all.push_back(date ? date->in(date->needs_order() ? order() : DateOrder::kDayFirst) : kNoDate);
    if (date && std::isnan(all.back())) {
      refuse("{} row {} is {}, but other dates of the column have the day and the month in another order.",
             cells_->where(), row, shown(cell));
    }
  }
  return all;
}

}  // namespace manywing
