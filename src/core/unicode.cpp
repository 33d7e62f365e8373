#include "core/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "core/text.h"

namespace manywing {
namespace {

/// Without a branch, so that it is vectorised. Most text is ASCII, and utf8proc takes a call for each letter.
bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char letter : text) bits |= static_cast<unsigned char>(letter);
  return bits < 0x80;
}

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* letters = nullptr;
  const auto length = utf8proc_map(bytes_of(text), std::ssize(text), &letters, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(letters, std::free);
  return length < 0 ? std::string(text) : std::string(letters, letters + length);
}

enum class PartOfWord { kLetter, kAccent, kSymbol, kInvisible, kNone };

PartOfWord part_of_word(utf8proc_int32_t letter) {
  constexpr utf8proc_int32_t kZeroWidthSpace = 0x200b;
  const std::string_view category = utf8proc_category_string(letter);
  const bool is_invisible = utf8proc_get_property(letter)->ignorable != 0;
  if (is_invisible) return letter == kZeroWidthSpace ? PartOfWord::kNone : PartOfWord::kInvisible;
  if (category[0] == 'L' || category[0] == 'N') return PartOfWord::kLetter;
  if (category[0] == 'M') return PartOfWord::kAccent;
  // Emoji that are newer than the library are not yet assigned.
  return category == "So" || category == "Cn" ? PartOfWord::kSymbol : PartOfWord::kNone;
}

}  // namespace

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    utf8proc_int32_t letter = 0;
    const auto length = utf8proc_iterate(bytes_of(text), std::ssize(text), &letter);
    if (length < 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string folded(std::string_view text) {
  return is_ascii(text) ? lower(text) : mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD);
}

std::vector<std::string> words_in(std::string_view text, std::string_view marks) {
  constexpr int kPlainly = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD;
  const std::string plain = is_ascii(text) ? lower(text) : lower(mapped(text, kPlainly));
  std::vector<std::string> words;
  bool is_in_word = false;
  for (std::string_view rest = plain; !rest.empty();) {
    utf8proc_int32_t letter = 0;
    const auto length = utf8proc_iterate(bytes_of(rest), std::ssize(rest), &letter);
    const PartOfWord part = length < 0 ? PartOfWord::kLetter : part_of_word(letter);
    const std::string_view bytes = rest.substr(0, length < 0 ? 1 : length);
    rest.remove_prefix(bytes.size());
    if (part == PartOfWord::kInvisible) continue;
    const bool goes_on = is_in_word && (part == PartOfWord::kLetter || part == PartOfWord::kAccent);
    if (goes_on) {
      words.back() += bytes;
    } else if (part == PartOfWord::kLetter || part == PartOfWord::kSymbol || marks.find(bytes) < marks.size()) {
      words.emplace_back(bytes);
    }
    is_in_word = goes_on || part == PartOfWord::kLetter;
  }
  return words;
}

}  // namespace manywing
