#pragma once

#include "core/dates.h"
#include "data/sources/derived_arrays.h"

namespace manywing {

/// Turns a date into a trend, and then a cosine and a sine for each wave. All have about the variance 1, and no date
/// can take them beyond their bounds.
struct DateScale {
  /// Rising quantiles of the training dates. The trend rises evenly from each to the next, and is level beyond them.
  std::vector<double> knots;
  /// Of the waves, in days. Those longer than a day ignore the time.
  std::vector<double> periods;

  /// It has waves for each of the year, the week and the day that the dates go round.
  static DateScale fit(std::vector<double> days);

  size_t width() const { return 1 + 2 * periods.size(); }
  Words names(const std::string& column) const;
  void apply(double days, std::span<float> values) const;
  /// The date that has this trend.
  std::string text_at(float trend) const;

  bool operator==(const DateScale&) const = default;
};

/// How text that is no category becomes columns of numbers.
struct TextCoding {
  /// Models before format version 5 have kAsciiWords.
  enum class Kind { kNone, kWords, kAsciiWords, kTags, kDates };

  Kind kind = Kind::kNone;
  char separator = '|';                   ///< that the training rows' tags had
  DateOrder order = DateOrder::kUnknown;  ///< that their dates had, or that the config gave
  DateScale dates{};
  bool has_pairs = false;  ///< whether two words in a row count too, as a term with a blank in it

  /// Whether a row's numbers can be written as one cell again.
  bool has_way_back() const { return kind == Kind::kTags || kind == Kind::kDates; }

  bool operator==(const TextCoding&) const = default;
};

inline Words names_of(TextCoding::Kind /*any*/) { return {"none", "words", "ascii_words", "tags", "dates"}; }

/// The words of a cell, and then any pairs of them.
Words terms_in(const std::string& cell, const TextCoding& text);

struct Encoding;

/// The counts of the encoding's words, the flags of its tags, or the values of its dates, for each row of `cells`.
SharedArray code_texts(SharedArray cells, const Encoding& encoding);

/// The cell for one such row, of a coding that has a way back. Empty if the row is missing.
std::string text_of_row(std::span<const float> values, const Encoding& encoding);

}  // namespace manywing
