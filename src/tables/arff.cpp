// Weka's ARFF, dense and sparse, with the label list of Mulan or the label count of MEKA.
#include <charconv>
#include <pugixml.hpp>
#include <regex>

#include "core/cells.h"
#include "core/text.h"
#include "tables/formats.h"
#include "tables/survey.h"

namespace manywing {
namespace {

namespace fs = std::filesystem;

/// The words of a line: bare, or in either kind of quotes with backslashes.
class WordReader {
 public:
  explicit WordReader(std::string_view line) : rest_(line) { skip_blanks(); }

  bool done() const { return rest_.empty() || rest_.front() == '%'; }
  bool take(char mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_.remove_prefix(1);
    skip_blanks();
    return true;
  }
  /// Valid until the next call. A % within a word starts a comment only where the line may end.
  std::string_view next(bool may_end_line = false) {
    size_t end = 0;
    std::string_view word;
    was_quoted_ = rest_.starts_with('\'') || rest_.starts_with('"');
    if (was_quoted_) {
      unquoted_.clear();
      for (end = 1; end < rest_.size() && rest_[end] != rest_[0]; ++end) {
        const bool is_escape = rest_[end] == '\\' && end + 1 < rest_.size();
        const char letter = rest_[end += is_escape ? 1 : 0];
        unquoted_ += is_escape && letter == 'n' ? '\n' : is_escape && letter == 't' ? '\t' : letter;
      }
      if (end++ == rest_.size()) refuse("a quote is not closed.");
      word = unquoted_;
    } else {
      while (end < rest_.size() && !ends_word(rest_[end], may_end_line)) ++end;
      word = rest_.substr(0, end);
    }
    rest_.remove_prefix(end);
    skip_blanks();
    return word;
  }
  bool was_quoted() const { return was_quoted_; }

 private:
  static bool ends_word(char letter, bool may_end_line) {
    if (letter > ',' && letter < '{') return false;
    return letter == ',' || letter == ' ' || letter == '\t' || letter == '{' || letter == '}' ||
           (letter == '%' && may_end_line);
  }

  void skip_blanks() {
    while (rest_.starts_with(' ') || rest_.starts_with('\t')) rest_.remove_prefix(1);
  }

  std::string_view rest_;
  std::string unquoted_;
  bool was_quoted_ = false;
};

struct Header {
  std::string relation;
  std::vector<std::string> names;
  std::vector<Column::Kind> kinds;
  std::vector<bool> is_nominal;
  std::vector<std::set<std::string, std::less<>>> declared;  ///< the values of each nominal attribute
  /// What a sparse row means by leaving a column out, where that is not 0: a nominal attribute's first value.
  std::map<size_t, std::string> defaults;

  explicit Header(LineReader& lines) {
    lines.located([&] {
      for (std::string_view line; lines.next(line);) {
        WordReader words(line);
        if (words.done()) continue;
        const std::string keyword = lower(words.next(true));
        if (keyword == "@data" && !names.empty()) return;
        if (keyword == "@relation") relation = line;
        if (keyword == "@attribute") add_attribute(words);
      }
      refuse("an ARFF file has @attribute lines and then @data, and this has not.");
    });
  }

  void add_attribute(WordReader& words) {
    names.emplace_back(words.next());
    is_nominal.push_back(words.take('{'));
    declared.emplace_back();
    if (!is_nominal.back()) {
      const std::string type = lower(words.next(true));
      const bool is_number = type == "numeric" || type == "real" || type == "integer";
      if (!is_number && type != "string" && type != "date")
        refuse("the type {} is not one of numeric, string, date or {{a,b}}.", shown(type));
      kinds.push_back(is_number ? Column::Kind::kNumber : Column::Kind::kText);
      return;
    }
    std::vector<std::string> values;
    do values.emplace_back(words.next());
    while (words.take(','));
    declared.back().insert(values.begin(), values.end());
    // Flags are numbers. Other codes have no order, so they stay categories.
    const bool is_flag = std::ranges::all_of(
        values, [](const std::string& value) { return parse_number(value) == 0 || parse_number(value) == 1; });
    kinds.push_back(is_flag ? Column::Kind::kNumber : Column::Kind::kText);
    if (!is_flag || parse_number(values[0]) != 0) defaults[names.size() - 1] = values[0];
  }

  /// A % belongs to a string, to a value that is declared with it, and to a number that it ends.
  bool may_have_comment(std::string_view word, size_t column) const {
    if (is_nominal[column]) return !declared[column].contains(word);
    return kinds[column] == Column::Kind::kNumber && !word.ends_with('%');
  }

  void read_value(WordReader& words, size_t column, bool is_last, CellSink& sink) const {
    const std::string_view value = words.next(is_last && may_have_comment(WordReader(words).next(), column));
    if (value == "?" && !words.was_quoted()) return sink.put_text(column, "");
    if (is_nominal[column] && !is_declared(value, column))
      refuse("{} is not among the values that the attribute {} declares.", shown(value), shown(names[column]));
    sink.put_text(column, value);
  }

  bool is_declared(std::string_view value, size_t column) const {
    if (kinds[column] == Column::Kind::kText) return declared[column].contains(value);
    return value == "0" || value == "1" || parse_number(value) == 0 || parse_number(value) == 1;
  }

  void read_row(WordReader words, CellSink& sink) const {
    if (words.take('{')) {
      read_sparse(words, sink);
    } else {
      for (size_t c = 0; c < names.size(); ++c, words.take(',')) {
        if (words.done()) refuse("it has {} values, but there are {} attributes.", c, names.size());
        read_value(words, c, c + 1 == names.size(), sink);
      }
    }
    while (words.take(',')) continue;
    if (!words.done()) refuse("it goes on after the {} attributes. Rows cannot have weights.", names.size());
    sink.end_row();
  }

  void read_sparse(WordReader& words, CellSink& sink) const {
    auto fallback = defaults.begin();
    const auto fill_up_to = [&](size_t end) {
      for (; fallback != defaults.end() && fallback->first <= end; ++fallback) {
        if (fallback->first < end) sink.put_text(fallback->first, fallback->second);
      }
    };
    for (size_t least = 0, column = 0; !words.take('}'); least = column + 1, words.take(',')) {
      const std::string_view index = words.next();
      const auto [end, error] = std::from_chars(index.data(), index.data() + index.size(), column);
      if (error != std::errc() || end != index.data() + index.size() || column < least || column >= names.size()) {
        refuse("{} is not an attribute's number. They rise from 0 to {}, and }} ends them.", shown(index),
               names.size() - 1);
      }
      fill_up_to(column);
      read_value(words, column, false, sink);
    }
    fill_up_to(names.size());
  }
};

/// The XML file beside it whose name is the longest start of its own, as scene.xml is of scene-train.arff.
std::string label_list_beside(const fs::path& path) {
  fs::path best;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path(), unreadable)) {
    const std::string stem = lower(entry.path().stem().string());
    if (lower(entry.path().extension().string()) != ".xml" || !lower(path.stem().string()).starts_with(stem)) continue;
    if (stem.size() > best.stem().string().size()) best = path.parent_path() / entry.path().filename();
  }
  return best;
}

std::vector<size_t> listed_labels(const std::string& list, const Table& table) {
  pugi::xml_document document;
  if (const auto result = document.load_file(list.c_str()); !result)
    refuse("Cannot read the label list {}: {}.", list, result.description());
  std::set<size_t> columns;
  for (const pugi::xpath_node& label : document.select_nodes("//*[local-name()='label']/@name")) {
    const auto found = std::ranges::find(table.names, std::string_view(label.attribute().value()));
    if (found == table.names.end())
      refuse("{} lists the label {}, which {} lacks. Give the right list with --label-list.", list,
             shown(label.attribute().value()), table.file);
    columns.insert(found - table.names.begin());
  }
  if (columns.empty()) refuse("{} has no <label name=...>. Give Mulan's list with --label-list.", list);
  return {columns.begin(), columns.end()};
}

}  // namespace

Table open_arff(const std::string& path, const ReadOptions& options) {
  const TextFile file{path, options.encoding};
  LineReader lines(file);
  const Header header(lines);
  Table table;
  table.file = path;
  table.width = header.names.size();
  table.names = header.names;
  for (const Column::Kind kind : header.kinds) {
    Column& column = table.columns.emplace_back();
    column.kind = kind;
    column.has_fixed_kind = column.keeps_marks = true;
  }
  std::string_view line;
  lines.located([&] {
    while (lines.next(line) && WordReader(line).done()) line = {};
  });
  table.is_sparse = WordReader(line).take('{');

  const size_t last = table.names.size() - 1;
  const std::string list = options.label_list.empty() ? label_list_beside(path) : options.label_list;
  std::smatch meka;
  if (!list.empty()) {
    table.parts.push_back(table.part("labels", listed_labels(list, table)));
    options.note(fmt::format("{}: its labels are those of {}", path, list));
  } else if (std::regex_search(header.relation, meka, std::regex(R"(-C (-?)([1-9]\d{0,6}))"))) {
    const size_t count = std::min<size_t>(std::stoul(meka[2]), last + 1);
    const std::string range = meka[1] == "-" ? fmt::format("{}-", last + 1 - count) : fmt::format("0-{}", count - 1);
    table.parts.push_back(table.part("labels", select_columns(table, range)));
  } else if (last > 0 && header.is_nominal[last] && header.is_nominal[last - 1] &&
             header.kinds[last] == Column::Kind::kNumber && header.kinds[last - 1] == Column::Kind::kNumber &&
             !is_label_name(table.names[last])) {
    options.note(
        fmt::format("{}: no label list is beside it, so any labels are among the features (see --label-list)", path));
  } else if (header.is_nominal[last]) {
    // Weka's class is the last attribute.
    table.parts.push_back(table.part(is_label_name(table.names[last]) ? lower(table.names[last]) : "class", {last}));
  }
  table.read = [file](CellSink& sink) {
    LineReader rows(file);
    const Header own(rows);
    rows.for_each([&](std::string_view row) {
      if (!WordReader(row).done()) own.read_row(WordReader(row), sink);
    });
  };
  survey_table(table, options);
  // The categories that a file declares may differ only in case.
  for (Column& column : table.columns) column.case_clash.clear();
  return table;
}

}  // namespace manywing
