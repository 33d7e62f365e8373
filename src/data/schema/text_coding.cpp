#include "data/schema/text_coding.h"

#include <complex>
#include <numbers>

#include "core/errors.h"
#include "core/tags.h"
#include "core/text.h"
#include "data/schema/schema.h"
#include "kernels/cpu/vectors.h"

namespace manywing {
namespace {

struct Cycle {
  const char* name;
  double days;
  int waves;
};
/// The longest first.
constexpr std::array<Cycle, 3> kCycles{{{"year", 365.2425, 4}, {"week", 7, 2}, {"day", 1, 2}}};

std::complex<double> phase_of(double days, double period) {
  return std::polar(1.0, 2 * std::numbers::pi * std::fmod(period > 1 ? std::floor(days) : days, period) / period);
}

/// If they do not, a later date would bring a phase that training has never seen.
bool go_round(std::span<const double> rising, double period) {
  constexpr double kMostOfIt = 0.85;
  constexpr double kAllInPhase = 0.99;
  std::complex<double> total;
  for (const double days : rising) total += phase_of(days, period);
  return rising.back() - rising.front() >= kMostOfIt * period &&
         std::abs(total) < kAllInPhase * static_cast<double>(rising.size());
}

class DateValues final : public DerivedArray {
 public:
  DateValues(SharedArray cells, const Encoding& encoding)
      : DerivedArray(std::move(cells)),
        dates_(base(), encoding.text.order, encoding.key),
        scale_(encoding.text.dates) {}

  size_t columns() const override { return scale_.width(); }
  bool is_sparse() const override { return false; }
  bool holds_text() const override { return false; }

  RowStore read(size_t first, size_t count) const override {
    const std::vector<double> days = dates_.read(first, count);
    Matrix values(count, columns());
    for (size_t r = 0; r < count; ++r) scale_.apply(days[r], values.row(r));
    return RowStore(std::move(values));
  }

 private:
  DateColumn dates_;
  DateScale scale_;
};

/// The rule that made the vocabularies of kAsciiWords: only A to Z lose their case, and nearly all else is a letter.
Words ascii_words_in(std::string_view text) {
  Words words(1);
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text[0]);
    // In UTF-8: the signs of Latin-1, and the blocks of general and of CJK punctuation.
    const bool is_long_mark = text.starts_with("\xE2\x80") || text.starts_with("\xE3\x80");
    const size_t length = is_long_mark ? 3 : byte == 0xC2 ? 2 : 1;
    if (length == 1 && (byte >= 0x80 || std::isalnum(byte) != 0)) {
      words.back() += text[0];
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
    text.remove_prefix(std::min(length, text.size()));
  }
  if (words.back().empty()) words.pop_back();
  for (std::string& word : words) word = lower(word);
  return words;
}

/// The counts of words, or the flags of tags.
class TermValues final : public DerivedArray {
 public:
  TermValues(SharedArray cells, const Encoding& encoding)
      : DerivedArray(std::move(cells)),
        text_(encoding.text),
        vocabulary_(encoding.vocabulary),
        empty_is_blank_(encoding.allows_gaps()) {}

  size_t columns() const override { return vocabulary_.size(); }
  bool is_sparse() const override { return true; }
  bool holds_text() const override { return false; }

  RowStore read(size_t first, size_t count) const override {
    Words cells = base().read_texts(first, count);
    // A few rows whose tags are single numbers, or all missing, pass for numbers.
    if (!base().holds_text()) std::ranges::replace(cells, "nan", "");
    RowStore values(columns(), true);
    for (size_t r = 0; r < count; ++r) {
      const auto row = std::span(cells).subspan(r * base().columns(), base().columns());
      if (empty_is_blank_ && std::ranges::all_of(row, &std::string::empty)) {
        values.append_blank();
        continue;
      }
      Terms terms;
      for (const std::string& cell : row)
        text_.kind == TextCoding::Kind::kTags ? add_tags(cell, text_.separator, terms) : add_words(cell, terms);
      values.append_unsorted(terms);
      if (text_.kind == TextCoding::Kind::kTags) std::ranges::fill(values.values(r), 1.0F);
    }
    return values;
  }

 private:
  using Terms = std::vector<std::pair<std::uint32_t, float>>;

  bool add_if_known(std::string_view term, Terms& terms) const {
    const auto found = std::lower_bound(vocabulary_.begin(), vocabulary_.end(), term);
    const bool is_known = found != vocabulary_.end() && *found == term;
    if (is_known) terms.emplace_back(found - vocabulary_.begin(), 1);
    return is_known;
  }

  void add_words(const std::string& cell, Terms& terms) const {
    for (const std::string& word : terms_in(cell, text_)) add_if_known(word, terms);
  }

  /// A cell that is one unknown tag may be a list with a weaker separator than training had.
  void add_tags(std::string_view cell, char separator, Terms& terms) const {
    const std::vector<std::string_view> tags = tags_in(cell, separator);
    for (const std::string_view tag : tags) {
      if (!add_if_known(tag, terms) && tags.size() == 1 && separator != kTagSeparators.back())
        add_tags(tag, kTagSeparators[kTagSeparators.find(separator) + 1], terms);
    }
  }

  TextCoding text_;
  Words vocabulary_;
  bool empty_is_blank_;
};

}  // namespace

DateScale DateScale::fit(std::vector<double> days) {
  constexpr size_t kSteps = 32;
  std::ranges::sort(days);
  DateScale scale;
  for (size_t step = 0; step <= kSteps; ++step) {
    const double knot = days[step * (days.size() - 1) / kSteps];
    if (scale.knots.empty() || knot > scale.knots.back()) scale.knots.push_back(knot);
  }
  for (const Cycle& cycle : kCycles) {
    if (!go_round(days, cycle.days)) continue;
    for (int wave = 1; wave <= cycle.waves; ++wave) scale.periods.push_back(cycle.days / wave);
  }
  return scale;
}

Words DateScale::names(const std::string& column) const {
  Words all{column + " trend"};
  for (const double period : periods) {
    const Cycle& cycle = *std::find_if(kCycles.rbegin(), kCycles.rend(), [&](Cycle one) { return one.days >= period; });
    const std::string part = period == cycle.days ? "" : fmt::format("/{:.0f}", cycle.days / period);
    for (const char* function : {"cos", "sin"})
      all.push_back(fmt::format("{} {}{} {}", column, cycle.name, part, function));
  }
  return all;
}

void DateScale::apply(double days, std::span<float> values) const {
  if (std::isnan(days)) {
    std::ranges::fill(values, static_cast<float>(days));
    return;
  }
  double trend = 0;
  for (size_t k = 1; k < knots.size(); ++k) {
    const double passed = std::clamp((days - knots[k - 1]) / (knots[k] - knots[k - 1]), 0.0, 1.0);
    trend += (2 * passed - 1) / static_cast<double>(knots.size() - 1);
  }
  values[0] = static_cast<float>(std::numbers::sqrt3 * trend);
  for (size_t wave = 0; wave < periods.size(); ++wave) {
    const std::complex<double> phase = std::numbers::sqrt2 * phase_of(days, periods[wave]);
    values[1 + 2 * wave] = static_cast<float>(phase.real());
    values[2 + 2 * wave] = static_cast<float>(phase.imag());
  }
}

std::string DateScale::text_at(float trend) const {
  const double share = std::clamp((trend / std::numbers::sqrt3 + 1) / 2, 0.0, 1.0);
  const double place = share * static_cast<double>(knots.size() - 1);
  const auto below = static_cast<size_t>(place);
  const double days =
      std::lerp(knots.at(below), knots.at(std::min(below + 1, knots.size() - 1)), place - std::floor(place));
  const bool has_times = std::ranges::any_of(knots, [](double knot) { return knot != std::floor(knot); });
  return date_text(has_times ? days : std::round(days), has_times);
}

Words terms_in(const std::string& cell, const TextCoding& text) {
  Words terms =
      text.kind == TextCoding::Kind::kWords ? words_in(cell, text.has_pairs ? "!?" : "") : ascii_words_in(cell);
  const size_t words = text.has_pairs ? terms.size() : 0;
  for (size_t i = 1; i < words; ++i) terms.push_back(terms[i - 1] + ' ' + terms[i]);
  return terms;
}

SharedArray code_texts(SharedArray cells, const Encoding& encoding) {
  if (encoding.text.has_way_back() && cells->columns() != 1)
    refuse("{} has {} columns, but {} takes one.", cells->where(), cells->columns(), encoding.key);
  if (encoding.text.kind == TextCoding::Kind::kDates) return std::make_shared<DateValues>(std::move(cells), encoding);
  if (encoding.text.kind != TextCoding::Kind::kTags && !cells->holds_text())
    refuse("{} holds numbers, but {} is free text.", cells->where(), encoding.key);
  return std::make_shared<TermValues>(std::move(cells), encoding);
}

std::string text_of_row(std::span<const float> values, const Encoding& encoding) {
  if (std::isnan(values.front())) return "";
  if (encoding.text.kind == TextCoding::Kind::kDates) return encoding.text.dates.text_at(values.front());
  // An empty list would be missing again, so the likeliest tag is always there.
  const size_t likeliest = index_of_largest(values);
  Words tags;
  for (size_t c = 0; c < values.size(); ++c) {
    if (values[c] > (c == likeliest ? 0 : 0.5F)) tags.push_back(encoding.vocabulary[c]);
  }
  return join(tags, {&encoding.text.separator, 1});
}

}  // namespace manywing
