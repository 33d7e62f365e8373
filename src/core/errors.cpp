#include "core/errors.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace manywing {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      const std::size_t cost = std::min({costs[j] + 1, costs[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = costs[j];
      costs[j] = cost;
    }
  }
  return costs.back();
}

}  // namespace

std::string join(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) text.append(i == 0 ? "" : separator).append(words[i]);
  return text;
}

std::string suggest(std::string_view word, const std::vector<std::string>& choices) {
  if (choices.empty()) return "There is nothing to choose from.";
  const auto distance = [&](const std::string& choice) { return edit_distance(word, choice); };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  if (2 * distance(nearest) <= word.size()) {
    const std::string question = fmt::format("Did you mean \"{}\"?", nearest);
    if (choices.size() != 2) return question;
    // Whoever types "gpu" does not mean "cpu".
    return fmt::format("{} The other choice is \"{}\".", question, choices[nearest == choices[0] ? 1 : 0]);
  }
  constexpr std::size_t kMostListed = 24;
  if (choices.size() <= kMostListed) return fmt::format("The choices are: {}.", join(choices));
  return fmt::format("The choices include: {}.", join({choices.begin(), choices.begin() + kMostListed}));
}

void require_one_of(const std::string& flag, const std::string& value, const std::vector<std::string>& choices) {
  if (!value.empty() && std::ranges::count(choices, value) == 0)
    refuse("{} cannot be \"{}\". {}", flag, value, suggest(value, choices));
}

}  // namespace manywing
