#include "tables/stored_splits.h"

#include "core/text.h"
#include "data/sources/array_source.h"
#include "data/sources/derived_arrays.h"
#include "storage/array_reader.h"

namespace manywing {
namespace {

Words stored_names(const Node& root, const std::string& array) {
  const std::string path = "names/" + array;
  return root.has(path) && !root.open(path).is_group() ? root.open(path).read_texts() : Words();
}

std::vector<ArrayForm> arrays_of(const Node& root, const std::string& split) {
  std::vector<ArrayForm> forms;
  if (!split.empty() && !root.has(split)) return forms;
  const Node group = root.open(split.empty() ? "/" : split);
  for (const std::string& name : group.children()) {
    const Node node = group.open(name);
    if (node.is_group() ? !node.has("indptr") : node.shape().empty()) continue;
    const ArrayReader array(node);
    Words headings = array.columns() == 1 ? array.headings() : stored_names(root, name);
    if (headings.size() != array.columns()) headings.clear();
    forms.push_back({name, std::move(headings), array.columns(), array.holds_text()});
  }
  return forms;
}

void keep_places(Table::Part& part, const std::vector<size_t>& places) {
  Table::Part kept = part;
  kept.columns.clear();
  kept.headings.clear();
  kept.synonyms.clear();
  for (const size_t place : places) {
    kept.columns.push_back(part.columns[place]);
    kept.headings.push_back(part.headings[place]);
    if (!part.synonyms.empty()) kept.synonyms.push_back(part.synonyms[place]);
  }
  part = std::move(kept);
}

/// Only columns with names, because by those other rows can be matched to the rest.
void leave_out_empty_columns(const Table& table, Table::Part& part, const Warn& note) {
  std::vector<size_t> kept;
  Words lost;
  for (size_t place = 0; place < part.columns.size(); ++place) {
    const size_t c = part.columns[place];
    table.column(c).is_empty ? lost.push_back(table.names.empty() ? "" : table.names[c]) : kept.push_back(place);
  }
  if (lost.empty() || table.names.empty()) return;
  keep_places(part, kept);
  const bool is_one = lost.size() == 1;
  note(fmt::format("{}: the {} {} {} empty, and {} left out", table.where(), is_one ? "column" : "columns", shown(lost),
                   is_one ? "is" : "are", is_one ? "is" : "are"));
}

void follow_headings(const Table& table, Table::Part& part, const Words& stored, const Warn& note) {
  if (part.headings == stored || part.columns.size() < 2 || part.headings.empty() || stored.empty()) return;
  const ColumnMatch match = match_columns(stored, part.headings);
  if (!match.lacking.empty()) {
    refuse(
        "{} lacks {}, which `{}` has in another split. Rows without labels need no import: give them to `manywing "
        "predict --data`.",
        table.where(), shown(match.lacking), part.name);
  }
  match.require_all(table.where(), "`" + part.name + "`");
  if (const Words surplus = match_columns(part.headings, stored).lacking; !surplus.empty())
    note(fmt::format("{}: leaving out {}, which `{}` has not elsewhere", table.where(), shown(surplus), part.name));
  keep_places(part, match.places);
}

}  // namespace

Words filled_splits(const Node& root) {
  Words splits = root.children();
  std::erase(splits, "names");
  if (splits.empty()) return {};
  std::erase_if(splits,
                [&](const std::string& name) { return !root.open(name).is_group() || root.has(name + "/indptr"); });
  return splits.empty() ? Words{""} : splits;
}

std::vector<ArrayForm> known_arrays(const Node& root, bool with_values) {
  std::vector<ArrayForm> known = arrays_of(root, root.has("train") ? "train" : "");
  std::erase_if(known, [&](const ArrayForm& form) { return !with_values && form.name != "ids"; });
  return known;
}

std::optional<RowList> stored_rows(const Node& root, const std::string& split, const Table& table) {
  const std::vector<ArrayForm> arrays = arrays_of(root, split);
  if (arrays.empty()) return std::nullopt;
  const auto open = [&](const ArrayForm& form) {
    return std::make_shared<ArrayReader>(root.open(path_of(split, form.name)));
  };
  RowList list{root.file() + ":/" + split, open(arrays[0])->rows(), {}, ""};
  const auto take = [&](const ArrayForm& form, size_t column) {
    const SharedArray ids = pick_columns(open(form), {column});
    list.ids = ids->read_texts(0, ids->rows());
    list.heading = form.headings.empty() ? "" : form.headings[column];
    list.rows = list.ids.size();
    return list;
  };
  const std::string heading = table.id_column && !table.names.empty() ? table.names[*table.id_column] : "";
  for (const ArrayForm& form : heading.empty() ? std::vector<ArrayForm>() : arrays) {
    if (const auto column = place_of_name(form.headings, heading)) return take(form, *column);
  }
  const auto ids = std::ranges::find(arrays, "ids", &ArrayForm::name);
  return ids == arrays.end() ? list : take(*ids, 0);
}

void fit_to_other_splits(Source& source, bool is_alone, const Node& root, const Warn& note) {
  Table& table = source.table;
  const bool is_training = source.split == "train" || source.split.empty();
  const std::vector<ArrayForm> training = is_training ? std::vector<ArrayForm>() : arrays_of(root, "train");
  for (Table::Part& part : table.parts) {
    const auto is_as_wide = [&](const ArrayForm& form) {
      return form.columns == part.columns.size() && form.columns > 1;
    };
    const auto has_its_columns = [&](const ArrayForm& form) {
      return form.name != "ids" && !form.holds_text && form.has_telling_headings() &&
             match_columns(form.headings, part.headings).lacking.empty();
    };
    auto known = std::ranges::find(training, part.name, &ArrayForm::name);
    if (known == training.end() && is_alone && part.is_named_after_source && !part.is_named_by_user &&
        !root.has(source.split)) {
      if (std::ranges::count_if(training, is_as_wide) == 1) known = std::ranges::find_if(training, is_as_wide);
      if (std::ranges::count_if(training, has_its_columns) == 1)
        known = std::ranges::find_if(training, has_its_columns);
      if (known != training.end()) part.name = known->name;
    }
    const Words stored = known != training.end() ? known->headings : stored_names(root, part.name);
    const bool is_input = known != training.end() && !is_label_name(part.name) && part.name != "ids";
    follow_headings(table, part, stored, note);
    if (!is_input && (part.columns.size() == 1 || (stored.empty() && is_training)))
      leave_out_empty_columns(table, part, note);
    if (known == training.end() && !training.empty() && !part.columns.empty()) {
      note(fmt::format("/train has no `{}`, so a model cannot use /{}. NAME={} gives it another name", part.name,
                       path_of(source.split, part.name), table.where()));
    }
  }
  std::erase_if(table.parts, [](const Table::Part& part) { return part.columns.empty(); });
}

void write_names(const Table& table, const Table::Part& part, const Node& root) {
  const auto write_once = [&](const std::string& name, const Words& texts) {
    if (!texts.empty() && !root.has("names/" + name)) root.write_texts("names/" + name, texts);
  };

  if (part.headings.size() > 1) write_once(part.name, part.headings);
  if (!part.synonyms.empty() && !root.has(kSynonymsGroup + part.name))
    root.write_texts(kSynonymsGroup + part.name, part.synonyms);
  if (part.name == "ids") return;
  for (size_t place = 0; place < part.columns.size() && (part.columns.size() == 1 || !part.headings.empty()); ++place) {
    const Words& spellings = table.column(part.columns[place]).spellings;
    if (spellings.size() < 2) continue;
    if (part.columns.size() == 1) {
      write_once(part.name, spellings);
    } else if (part.headings[place].find('/') == std::string::npos) {
      write_once(fmt::format("{}[{}]", part.name, part.headings[place]), spellings);
    }
  }
}

void require_form_of_split(const Array& array, const Node& root, const std::string& split, const std::string& name) {
  if (name == "ids" || !root.has(path_of(split, name))) return;
  const ArrayReader other(root.open(path_of(split, name)));
  if (other.form() == array.form()) return;
  refuse(
      "{} gives `{}` {}, but it has {} in /{}. Name the columns as in NAME=FILE:0-9, or see --text. Sparse files "
      "must come in one command.",
      array.where(), name, array.form(), other.form(), split);
}

void warn_of_shared_ids(const Node& root, const Warn& note) {
  const auto ids_of = [&](const std::string& split) {
    const ArrayReader ids(root.open(split + "/ids"));
    return ids.read_texts(0, ids.rows());
  };
  if (!root.has("train/ids") || !root.has("test/ids")) return;
  if (const auto warning = shared_ids_warning(ids_of("train"), ids_of("test"))) note("warning: " + *warning);
}

}  // namespace manywing
