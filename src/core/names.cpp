#include "core/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <set>
#include <unordered_set>

#include "core/errors.h"
#include "core/text.h"

namespace manywing {

bool is_id_name(std::string_view name) {
  return std::set<std::string>{"id", "ids", "index", "unnamed: 0", "name", "filename", "file"}.contains(lower(name));
}

bool is_unnamed(std::string_view name) { return name.empty() || lower(name) == "unnamed: 0"; }

std::optional<size_t> place_of_name(const std::vector<std::string>& names, std::string_view name) {
  const auto found = std::ranges::find(names, lower(name), lower);
  return found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

bool is_label_name(std::string_view name) {
  return std::set<std::string>{"class",    "classes",  "label", "labels", "target", "targets",
                               "category", "concepts", "y",     "gt",     "gnd",    "truth"}
      .contains(lower(name));
}

bool ends_in_id(std::string_view name) {
  if (name.size() < 3 || !lower(name).ends_with("id")) return false;
  const auto before = static_cast<unsigned char>(name[name.size() - 3]);
  return std::ispunct(before) != 0 || before == ' ' || (std::islower(before) != 0 && name[name.size() - 2] == 'I');
}

bool counts_up(const Words& names) {
  size_t first = 0;
  if (!names.empty()) std::from_chars(names[0].data(), names[0].data() + names[0].size(), first);
  for (size_t i = 0; i < names.size(); ++i) {
    const fmt::format_int number(first + i);
    if (names[i] != std::string_view(number.data(), number.size())) return false;
  }
  return !names.empty();
}

std::optional<std::string> shared_ids_warning(const Words& training, const Words& test) {
  const auto numbers_rows = [](const Words& ids) { return counts_up(ids) && (ids[0] == "0" || ids[0] == "1"); };
  if (numbers_rows(training) && numbers_rows(test)) return std::nullopt;
  std::unordered_set<std::string_view> unseen(test.begin(), test.end());
  for (const std::string& id : training) unseen.erase(id);
  const auto is_shared = [&](const std::string& id) { return !id.empty() && !unseen.contains(id); };
  const auto first = std::ranges::find_if(test, is_shared);
  if (first == test.end()) return std::nullopt;
  return fmt::format(
      "{} of the {} test rows share their ids with training rows, such as {}. If they are the same objects, the "
      "results are too good.",
      std::ranges::count_if(test, is_shared), test.size(), shown(*first));
}

}  // namespace manywing
