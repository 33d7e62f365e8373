#include "data/schema/matching.h"

#include "core/errors.h"
#include "core/text.h"
#include "data/schema/own_columns.h"

namespace manywing {
namespace {

ArrayForm form_of(const Encoding& encoding, bool is_view) {
  const size_t columns = encoding.is_coded_text() ? 1 : encoding.columns + encoding.exclude.size();
  return {encoding.array,
          encoding.headings,
          encoding.headings.empty() ? columns : encoding.headings.size(),
          encoding.is_coded_text() || !encoding.class_texts.empty(),
          is_view,
          {},
          encoding.synonyms};
}

/// Of a mask or of relevance labels, whose columns the model has not stored.
ArrayForm form_of(const std::string& array) {
  const size_t bracket = array.find('[');
  if (bracket == std::string::npos || !array.ends_with(']')) return {array, {}};
  return {array, {array.substr(bracket + 1, array.size() - bracket - 2)}};
}

void add_form(const ArrayForm& form, std::vector<ArrayForm>& forms) {
  const auto twin = std::ranges::find(forms, form.name, &ArrayForm::name);
  if (twin == forms.end()) return forms.push_back(form);
  // Two views may each read some columns of one array.
  for (const std::string& heading : match_columns(form.headings, twin->headings).lacking) {
    twin->headings.push_back(heading);
    twin->synonyms.clear();
    ++twin->columns;
  }
}

bool could_pass_for(const ArrayForm& other, const ArrayForm& form) {
  if (other.name == form.name || form.name.starts_with(other.name + "[")) return false;
  if (form.has_telling_headings()) return match_columns(form.headings, other.headings).lacking.empty();
  return other.columns == form.columns;
}

/// AnnData's raw/X and layers have the columns of its X, but other values. Empty for any other array.
std::string layer_of(const std::string& path) {
  const std::string whole = "/" + path;
  return whole.substr(std::min({whole.find("/raw/"), whole.find("/layers/"), whole.size()}));
}

std::vector<ArrayForm> offers_of(const Dataset& data, const std::string& split) {
  std::vector<ArrayForm> offers;
  for (const std::string& name : arrays_under(data.source(), split == "all" ? "/" : "/" + split)) {
    try {
      const Split rows(data.anchored_at(name), split);
      offers.push_back({.name = name, .headings = rows.headings(name), .synonyms = rows.synonyms(name)});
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
  return encoding.is_coded_text() ? code_texts(array, encoding) : array;
}

SharedArray open_mask(const Split& split, const Encoding& encoding) {
  if (split.has(encoding.mask)) return split.open(encoding.mask);
  if (encoding.mask != encoding.array + "_mask" || encoding.allows_gaps()) return nullptr;
  return mask_of_complete_rows(with_own_columns(split, encoding));
}

std::vector<ArrayForm> wanted_arrays(const Schema& schema, const std::string& relevance, bool to_measure) {
  std::vector<ArrayForm> wanted;
  std::vector<ArrayForm> all;
  Words masks;
  const auto add = [&](const Encoding& encoding, bool is_view, bool is_wanted) {
    add_form(form_of(encoding, is_view), all);
    if (is_wanted) add_form(form_of(encoding, is_view), wanted);
    if (is_wanted && !encoding.mask.empty()) masks.push_back(encoding.mask);
  };
  for (const Encoding& view : schema.views) add(view, true, !view.is_withheld);
  for (const Encoding& task : schema.tasks) {
    if (task.reads_array) add(task, false, to_measure);
  }
  for (ArrayForm& form : wanted) {
    for (const ArrayForm& other : all) {
      if (could_pass_for(other, form)) form.lookalikes.push_back(other.name);
    }
  }
  if (to_measure && !relevance.empty()) add_form(form_of(relevance), wanted);
  for (const std::string& mask : masks)
    add_form(form_of(mask).headings.empty() ? ArrayForm{mask, {mask}} : form_of(mask), wanted);
  return wanted;
}

Dataset find_renamed(const Dataset& data, const std::vector<ArrayForm>& wanted) {
  std::string split = "all";
  for (const char* name : {"validation", "train", "test"}) split = data.has(name) ? name : split;
  const auto is_lacking = [&](const ArrayForm& form) {
    if (!form.has_telling_headings()) return false;
    if (!data.has_array(split, form.name)) return !data.has_anywhere(form.name);
    const ArrayForm namesake{form.name, Split(data.anchored_at(form.name), split).headings(form.name)};
    return namesake.has_telling_headings() && match_columns(form.headings, namesake.headings).lacking == form.headings;
  };
  if (std::ranges::none_of(wanted, is_lacking)) return data;
  std::vector<ArrayForm> offers = offers_of(data, split);
  std::erase_if(offers, [&](const ArrayForm& offer) {
    return std::ranges::none_of(wanted,
                                [&](const ArrayForm& form) { return layer_of(form.name) == layer_of(offer.name); });
  });
  const auto chosen = match_by_headings(wanted, offers);
  Dataset renamed = data;
  for (size_t w = 0; w < wanted.size(); ++w) {
    if (!is_lacking(wanted[w]) || !chosen[w]) continue;
    const std::string& found = offers[chosen[w].value()].name;
    if (layer_of(found) != layer_of(wanted[w].name)) continue;
    const bool is_one_of_several = wanted[w].headings.size() == 1 && offers[chosen[w].value()].headings.size() > 1;
    renamed = renamed.with_alias(wanted[w].name, is_one_of_several ? found + "[" + wanted[w].headings[0] + "]" : found)
                  .with_alias(wanted[w].name + "_mask", found + "_mask");
  }
  return renamed;
}

}  // namespace manywing
