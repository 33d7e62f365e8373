#include "data/schema/matching.h"

#include "core/cells.h"
#include "core/errors.h"
#include "core/text.h"
#include "data/schema/own_columns.h"
#include "data/sources/converted_arrays.h"

namespace manywing {
namespace {

ArrayForm form_of(const Encoding& encoding, bool is_view) {
  const bool is_coded = encoding.is_coded_text();
  const size_t columns = is_coded ? 1 : encoding.columns + encoding.exclude.size();
  ArrayForm form{encoding.array, encoding.headings, encoding.headings.empty() ? columns : encoding.headings.size(),
                 is_coded || !encoding.class_texts.empty(), is_view};
  form.synonyms = encoding.synonyms;
  form.takes_numbers = is_coded;
  for (const Words& categories : encoding.class_texts) {
    for (const std::string& text : categories) {
      if (!text.empty() && is_missing_text(text)) form.kept_marks.push_back(text);
      form.takes_numbers = form.takes_numbers || parse_number(text);
    }
  }
  return form;
}

/// Of a mask, of batches or of relevance labels, whose columns the model has not stored.
ArrayForm form_of(const std::string& array) {
  const size_t bracket = array.find('[');
  if (bracket == std::string::npos || !array.ends_with(']')) return {array, {}};
  return {array, {array.substr(bracket + 1, array.size() - bracket - 2)}};
}

void add_form(ArrayForm form, std::vector<ArrayForm>& forms) {
  const auto twin = std::ranges::find(forms, form.name, &ArrayForm::name);
  if (twin == forms.end()) return forms.push_back(std::move(form));
  if (!form.is_wanted) return;
  if (!twin->is_wanted) *twin = form;
  // Two views may each read some columns of one array.
  for (const std::string& heading : match_columns(form.headings, twin->headings).lacking) {
    twin->headings.push_back(heading);
    twin->synonyms.clear();
    ++twin->columns;
  }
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
  return encoding.is_coded_text() ? code_texts(array, encoding) : in_known_spelling(array, encoding.class_texts);
}

SharedArray open_mask(const Split& split, const Encoding& encoding) {
  if (split.has(encoding.mask)) return split.open(encoding.mask);
  if (encoding.mask != encoding.array + "_mask" || encoding.allows_gaps()) return nullptr;
  return mask_of_complete_rows(with_own_columns(split, encoding));
}

std::vector<ArrayForm> arrays_of_model(const Schema& schema, const std::string& relevance, bool to_measure) {
  std::vector<ArrayForm> arrays;
  Words beside;
  const auto add = [&](const Encoding& encoding, bool is_view, bool is_wanted) {
    ArrayForm form = form_of(encoding, is_view);
    form.is_wanted = is_wanted;
    add_form(std::move(form), arrays);
    if (is_wanted && !encoding.mask.empty()) beside.push_back(encoding.mask);
    if (is_wanted && !encoding.batches.array.empty()) beside.push_back(encoding.batches.array);
  };
  for (const Encoding& view : schema.views) add(view, true, !view.is_withheld);
  for (const Encoding& task : schema.tasks) {
    if (task.reads_array) add(task, false, to_measure);
  }
  if (to_measure && !relevance.empty()) add_form(form_of(relevance), arrays);
  for (const std::string& array : beside) add_form(form_of(array), arrays);
  return arrays;
}

}  // namespace manywing
