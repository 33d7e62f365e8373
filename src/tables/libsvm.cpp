// LIBSVM's text, with one label or a list of them before each row's entries.
#include <charconv>

#include "core/array.h"
#include "core/cells.h"
#include "core/limits.h"
#include "core/text.h"
#include "tables/formats.h"
#include "tables/line_reader.h"

namespace manywing {
namespace {

struct Line {
  std::vector<double> labels;
  std::vector<std::pair<size_t, std::string_view>> entries;

  /// False for a comment, and for the sizes with which the Extreme Classification Repository's files start.
  bool parse(std::string_view text, bool is_first) {
    labels.clear();
    entries.clear();
    text = trimmed(text.substr(0, text.find('#')));
    if (text.empty() ||
        (is_first && std::ranges::count(text, ' ') == 2 && text.find_first_of(":,") == std::string_view::npos))
      return false;
    for (const char *word = text.data(), *const end = word + text.size(), *last = word; word != end;
         word = last == end ? end : last + 1) {
      size_t index = 0;
      const auto [colon, error] = std::from_chars(word, end, index);
      for (last = colon; last != end && *last != ' ' && *last != '\t';) ++last;
      const std::string_view whole(word, last);
      if (error == std::errc() && colon != last && *colon == ':' && colon + 1 != last) {
        if (index >= limits::kColumns)
          refuse("the index {} is beyond the limit of {} columns.", index, limits::kColumns);
        entries.emplace_back(index, std::string_view(colon + 1, last));
      } else if (!whole.empty() && !whole.starts_with("qid:")) {
        add_labels(whole);
      }
    }
    const auto index_of = &std::pair<size_t, std::string_view>::first;
    if (!std::ranges::is_sorted(entries, {}, index_of)) std::ranges::sort(entries, {}, index_of);
    const auto twice = std::ranges::adjacent_find(entries, {}, index_of);
    if (twice != entries.end()) refuse("the index {} comes twice.", twice->first);
    return true;
  }

  void add_labels(std::string_view list) {
    for (const std::string& label : split_at(list, ',')) {
      const auto value = parse_number(label);
      if (label.empty()) continue;
      if (!value || !entries.empty()) refuse("{} is neither a label nor INDEX:VALUE.", shown(list));
      labels.push_back(*value);
    }
    std::ranges::sort(labels);
    labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  }
};

void for_each_line(const TextFile& file, const std::function<void(const Line&)>& visit) {
  Line line;
  LineReader lines(file);
  lines.for_each([&](std::string_view text) {
    if (line.parse(text, lines.number() == 1)) visit(line);
  });
}

}  // namespace

void LibsvmShape::follow(const std::vector<ArrayForm>& known, const std::string& name) {
  const bool has_namesake = std::ranges::count(known, name, &ArrayForm::name) > 0;
  for (const ArrayForm& form : known) {
    if (form.name == "labels" && form.columns > 1) {
      for (const std::string& label : form.headings) labels.insert(parse_number(label).value_or(1));
      is_multilabel = true;
    } else if (counts_up(form.headings) && (form.name == name || !has_namesake)) {
      first_index = std::stoul(form.headings.front());
      last_index = std::stoul(form.headings.back());
      counts_from_one = first_index == 1;
    } else if (form.headings.empty() && form.columns > kMostNamedColumns && (form.name == name || !has_namesake)) {
      last_index = form.columns;
      counts_from_one = is_cut = true;
    }
  }
}

void LibsvmShape::widen_for(const TextFile& file) {
  size_t& count = rows[file.path] = 0;
  for_each_line(file, [&](const Line& line) {
    ++count;
    is_multilabel = is_multilabel || line.labels.size() != 1;
    if (labels.size() <= limits::kClasses) labels.insert(line.labels.begin(), line.labels.end());
    if (line.entries.empty()) return;
    first_index = std::min(first_index, line.entries.front().first);
    if (!is_cut) last_index = std::max(last_index, line.entries.back().first);
    if (counts_from_one && first_index == 0)
      refuse("it has the index 0, but the training data counts its columns from 1.");
  });
  if (count == 0) refuse("{} has no rows.", file.path);
  if (is_multilabel && labels.size() > limits::kClasses)
    refuse("{} has over {} labels, which is the limit.", file.path, limits::kClasses);
}

Table open_libsvm(const TextFile& file, const LibsvmShape& shape) {
  Table table;
  table.file = file.path;
  table.is_sparse = true;
  const size_t features = shape.last_index + 1 - shape.first_index;
  table.set_matrix(shape.rows.at(file.path), features);
  for (size_t c = 0; c < features && (features <= LibsvmShape::kMostNamedColumns || shape.first_index == 0); ++c)
    table.parts[0].headings.push_back(std::to_string(shape.first_index + c));

  const std::vector<double> labels(shape.labels.begin(), shape.labels.end());
  Column label;
  label.size = Column::Size::kDouble;
  label.has_missing = false;
  label.is_whole = labels.size() <= limits::kClasses && std::ranges::all_of(labels, fits_integer);
  Table::Part part{"labels", {}};
  for (size_t i = 0; i < (shape.is_multilabel ? labels.size() : 1); ++i) {
    part.columns.push_back(table.width++);
    part.headings.push_back(shape.is_multilabel ? fmt::format("{}", labels[i]) : "label");
    table.columns.push_back(label);
  }
  if (!part.columns.empty()) table.parts.push_back(part);
  table.read = [=](CellSink& sink) {
    for_each_line(file, [&](const Line& line) {
      for (const auto& [index, value] : line.entries) {
        if (index >= shape.first_index && index <= shape.last_index) sink.put_text(index - shape.first_index, value);
      }
      for (const double value : line.labels) {
        const auto place = static_cast<size_t>(std::ranges::lower_bound(labels, value) - labels.begin());
        shape.is_multilabel ? sink.put_number(features + place, 1) : sink.put_number(features, value);
      }
      sink.end_row();
    });
  };
  return table;
}

}  // namespace manywing
