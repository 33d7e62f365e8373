#include "core/names.h"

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

bool are_ids_of_other_things(std::string_view one, std::string_view other) {
  const auto letters = [](std::string_view name) { return join(words_in(name), ""); };
  return ends_in_id(one) && ends_in_id(other) && letters(one) != letters(other);
}

bool counts_up(const Words& names) {
  size_t first = 0;
  if (!names.empty()) std::from_chars(names[0].data(), names[0].data() + names[0].size(), first);
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] != std::to_string(first + i)) return false;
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

namespace {

/// Of several with the same headings, the last part of the path may decide.
size_t choose_among(std::vector<size_t> candidates, const ArrayForm& wanted, const std::vector<ArrayForm>& offered) {
  const auto last_part = [](const std::string& path) { return path.substr(path.rfind('/') + 1); };
  const auto has_other_end = [&](size_t o) { return last_part(offered[o].name) != last_part(wanted.name); };
  if (!std::ranges::all_of(candidates, has_other_end)) std::erase_if(candidates, has_other_end);
  if (candidates.size() == 1 || !wanted.is_view) return candidates.front();
  Words names;
  for (const size_t o : candidates) names.push_back(offered[o].name);
  refuse(
      "The columns of `{0}` are in each of {1}. Name the one that is meant, as in {0}=FILE. Files are joined side by "
      "side, so give each batch of rows a command of its own.",
      wanted.name, shown(names));
}

}  // namespace

std::vector<std::optional<size_t>> match_by_headings(const std::vector<ArrayForm>& wanted,
                                                     const std::vector<ArrayForm>& offered) {
  const auto covers = [](const ArrayForm& large, const ArrayForm& small) {
    return match_columns(small.headings, large.headings, small.synonyms, large.synonyms).suffices();
  };
  std::vector<std::optional<size_t>> chosen(wanted.size());
  std::vector<size_t> open;
  for (size_t w = 0; w < wanted.size(); ++w) {
    if (!wanted[w].has_telling_headings()) continue;
    const auto namesake = std::ranges::find(offered, wanted[w].name, &ArrayForm::name);
    if (namesake != offered.end() && covers(*namesake, wanted[w])) chosen[w] = namesake - offered.begin();
    if (!chosen[w]) open.push_back(w);
  }
  // Views often have the same headings, such as f0, f1, f2. The widest goes first, and keeps its offer to itself.
  std::ranges::stable_sort(open, std::greater(), [&](size_t w) { return wanted[w].headings.size(); });
  for (const size_t w : open) {
    const auto is_lookalike = [&](const ArrayForm& form) {
      return std::ranges::count(wanted[w].lookalikes, form.name) > 0;
    };
    std::vector<size_t> candidates;
    for (size_t o = 0; o < offered.size(); ++o) {
      bool is_free = covers(offered[o], wanted[w]) && !is_lookalike(offered[o]);
      for (size_t other = 0; other < wanted.size(); ++other)
        is_free = is_free && (chosen[other] != o || !is_lookalike(wanted[other]));
      if (is_free) candidates.push_back(o);
    }
    if (!candidates.empty()) chosen[w] = choose_among(candidates, wanted[w], offered);
  }
  return chosen;
}

}  // namespace manywing
