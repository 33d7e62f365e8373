#include "nuswide/text_table.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>

#include "core/text.h"

namespace manywing {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }

std::string_view content_of(std::string_view line) {
  return trimmed(line.substr(line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
}

/// A word of the file, short and printable.
std::string excerpt(const char* first, const char* end) {
  constexpr std::size_t kLongest = 24;
  std::string shown;
  for (; first != end && !is_blank(*first) && shown.size() < kLongest; ++first) {
    shown += *first >= ' ' && *first <= '~' ? std::string(1, *first)
                                            : fmt::format("\\x{:02x}", static_cast<unsigned char>(*first));
  }
  return shown;
}

}  // namespace

TextTable::TextTable(const std::filesystem::path& path) : name_(path), file_(path, std::ios::binary) {
  std::uint64_t offset = 0;
  for (std::uint64_t number = 1; std::getline(file_, line_); ++number, offset += line_.size() + 1) {
    if (!content_of(line_).empty()) lines_.push_back({offset, number});
  }
  if (!file_.eof()) refuse("Cannot read {}: {}.", name_, std::strerror(errno));
}

std::string TextTable::where(std::size_t row) const { return fmt::format("{} line {}", name_, lines_[row].number); }

std::string_view TextTable::text(std::size_t row) {
  const std::uint64_t offset = lines_[row].offset;
  if (position_ != offset) {
    file_.clear();
    file_.seekg(static_cast<std::streamoff>(offset));
  }
  if (!std::getline(file_, line_)) refuse("Cannot read {}: the file has changed, or its disk fails.", where(row));
  position_ = offset + line_.size() + 1;
  return content_of(line_);
}

std::vector<std::string> TextTable::texts() {
  std::vector<std::string> all;
  for (std::size_t row = 0; row < rows(); ++row) {
    all.emplace_back(text(row));
    if (std::ranges::any_of(all.back(), [](unsigned char letter) { return letter < ' '; })) {
      refuse("{} is not one name in plain text: it holds a tab or a control character.", where(row));
    }
  }
  return all;
}

void TextTable::read_numbers(std::size_t row, std::span<float> values) {
  const std::string_view line = text(row);
  const char* const end = line.data() + line.size();
  std::size_t count = 0;
  for (const char* next = line.data(); next != end; ++count) {
    const char* const word = next;
    double value = *next - '0';
    bool is_number = true;
    // Most values of tags, labels and counts are one digit.
    if (*next >= '0' && *next <= '9' && (next + 1 == end || is_blank(next[1]))) {
      ++next;
    } else {
      const auto parsed = std::from_chars(*next == '+' ? next + 1 : next, end, value);
      next = parsed.ptr;
      is_number =
          parsed.ec == std::errc() && (next == end || is_blank(*next)) && std::isfinite(static_cast<float>(value));
    }
    if (!is_number) refuse("{}, value {}: \"{}\" is not a finite number.", where(row), count + 1, excerpt(word, end));
    if (count < values.size()) values[count] = static_cast<float>(value);
    while (next != end && is_blank(*next)) ++next;
  }
  if (count != values.size()) refuse("{} has {} values, where {} are needed.", where(row), count, values.size());
}

}  // namespace manywing
