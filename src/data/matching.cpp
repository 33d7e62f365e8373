#include "data/matching.h"

#include "core/errors.h"
#include "core/text.h"

namespace manywing {
namespace {

SharedArray with_own_columns(const Split& split, const Encoding& encoding) {
  SharedArray array = split.open(encoding.array);
  const Words offered = split.headings(encoding.array);
  if (encoding.headings.empty()) return pick_columns(array, columns_kept(encoding, *array, {}));
  if (offered.empty() || offered == encoding.headings || offered.size() + encoding.headings.size() == 2) return array;
  const ColumnMatch match = match_columns(encoding.headings, offered);
  // A LIBSVM file ends at the last column that it uses.
  const bool ends_early = array->is_sparse() && counts_up(offered) && counts_up(encoding.headings) &&
                          offered.front() == encoding.headings.front();
  if (!ends_early) match.require_all(array->where(), encoding.key);
  return pick_columns(array, match.places);
}

ArrayForm form_of(const Encoding& encoding, bool is_view) {
  const bool is_free_text = !encoding.vocabulary.empty();
  const size_t columns = is_free_text ? 1 : encoding.columns + encoding.exclude.size();
  return {encoding.array, encoding.headings, encoding.headings.empty() ? columns : encoding.headings.size(),
          is_free_text || !encoding.class_texts.empty(), is_view};
}

std::vector<ArrayForm> offers_of(const Dataset& data, const std::string& split) {
  std::vector<ArrayForm> offers;
  for (const std::string& name : arrays_under(data.source(), split == "all" ? "/" : "/" + split)) {
    try {
      offers.push_back({name, Split(data.anchored_at(name), split).headings(name)});
    } catch (const InputError&) {  // An array that cannot be read offers nothing.
    }
  }
  return offers;
}

}  // namespace

std::vector<size_t> columns_kept(const Encoding& encoding, const Array& array, const Words& headings) {
  Words names = headings;
  for (size_t c = names.size(); c < array.columns() && !encoding.exclude.empty(); ++c)
    names.push_back(fmt::format("#{}", c));
  for (const std::string& name : encoding.exclude) {
    if (std::ranges::count(names, name) == 0)
      refuse("{}.exclude: {} has no column {}. It has {}.", encoding.key, array.where(), shown(name), shown(names));
  }
  std::vector<size_t> kept;
  for (size_t c = 0; c < array.columns(); ++c) {
    if (encoding.exclude.empty() || std::ranges::count(encoding.exclude, names[c]) == 0) kept.push_back(c);
  }
  if (kept.empty()) refuse("{}.exclude leaves no column of {}.", encoding.key, array.where());
  return kept;
}

SharedArray open_matched(const Split& split, const Encoding& encoding) {
  SharedArray array = with_own_columns(split, encoding);
  if (encoding.vocabulary.empty()) return array;
  if (!array->holds_text()) refuse("{} holds numbers, but {} is free text.", array->where(), encoding.key);
  return count_words(array, encoding.vocabulary);
}

std::vector<ArrayForm> wanted_arrays(const Schema& schema, const std::string& relevance, bool to_measure) {
  std::vector<ArrayForm> wanted;
  const auto add = [&](const ArrayForm& form) {
    const auto twin = std::ranges::find(wanted, form.name, &ArrayForm::name);
    if (twin == wanted.end()) return wanted.push_back(form);
    // Two views may each read some columns of one array.
    for (const std::string& heading : match_columns(form.headings, twin->headings).lacking) {
      twin->headings.push_back(heading);
      ++twin->columns;
    }
  };
  for (const Encoding& view : schema.views) {
    if (!view.is_withheld) add(form_of(view, true));
  }
  if (!to_measure) return wanted;
  for (const Encoding& task : schema.tasks) add(form_of(task, false));
  const size_t bracket = relevance.find('[');
  if (bracket != std::string::npos && relevance.ends_with(']')) {
    add({relevance, {relevance.substr(bracket + 1, relevance.size() - bracket - 2)}});
  } else if (!relevance.empty()) {
    add({relevance, {}});
  }
  return wanted;
}

Dataset find_renamed(const Dataset& data, const std::vector<ArrayForm>& wanted) {
  std::string split = "all";
  for (const char* name : {"validation", "train", "test"}) split = data.has(name) ? name : split;
  const auto is_lacking = [&](const ArrayForm& form) {
    if (!form.has_telling_headings()) return false;
    if (!data.has_array(split, form.name)) return !data.has_anywhere(form.name);
    const ArrayForm namesake{form.name, Split(data.anchored_at(form.name), split).headings(form.name)};
    return namesake.has_telling_headings() && !match_columns(form.headings, namesake.headings).lacking.empty();
  };
  if (std::ranges::none_of(wanted, is_lacking)) return data;
  const std::vector<ArrayForm> offers = offers_of(data, split);
  const auto chosen = match_by_headings(wanted, offers);
  Dataset renamed = data;
  for (size_t w = 0; w < wanted.size(); ++w) {
    if (!is_lacking(wanted[w]) || !chosen[w]) continue;
    const std::string& found = offers[chosen[w].value()].name;
    renamed = renamed.with_alias(wanted[w].name, found).with_alias(wanted[w].name + "_mask", found + "_mask");
  }
  return renamed;
}

}  // namespace manywing
