// CSV, TSV and blank-separated text.

#include "core/names.h"
#include "core/text.h"
#include "importers/cells.h"
#include "importers/dialect.h"
#include "importers/formats.h"

namespace manywing {
namespace {

/// pandas numbers the columns of each frame from 0. Where several were joined, a last one of one column is the class.
void group_by_counting(Table& table) {
  std::vector<std::vector<size_t>> frames;
  for (size_t c = 0; c < table.names.size(); ++c) {
    if (parse_number(table.names[c]) == 0) frames.emplace_back();
    if (!frames.empty() && parse_number(table.names[c])) frames.back().push_back(c);
  }
  for (size_t i = 1; i < frames.size(); ++i) {
    const bool is_class = i + 1 == frames.size() && frames[i].size() == 1;
    table.parts.push_back({is_class ? "class" : fmt::format("columns{}", frames[i][0]), frames[i], is_class});
  }
}

bool never_repeats(const Dialect& dialect, size_t column) {
  std::set<std::string> seen;
  for (const auto& row : dialect.sample) seen.insert(column < row.size() ? row[column] : "");
  return seen.size() == dialect.sample.size();
}

bool starts_with_sentences(const Dialect& dialect) {
  constexpr long kFewestBlanks = 4;
  long blanks = 0;
  for (const auto& row : dialect.sample) blanks += std::ranges::count(row[0], ' ');
  return blanks >= kFewestBlanks * std::ssize(dialect.sample);
}

/// The column of ids, where it takes more than a usual name to tell: one that never repeats, and is either a first
/// column of text or has a name such as "sample_id".
std::optional<size_t> find_ids(const Dialect& dialect, const ReadOptions& options) {
  const Record& header = dialect.header;
  if (const auto known = place_of_name(header, options.id_heading); known && !options.id_heading.empty()) return known;
  if (std::ranges::count(header, "id", lower) + std::ranges::count(header, "ids", lower) > 0) return std::nullopt;
  if (dialect.kinds.size() == 1) return std::nullopt;
  const auto could_be_ids = [&](size_t c) {
    return (header.empty() || !options.not_ids.contains(header[c])) && never_repeats(dialect, c);
  };
  if (dialect.kinds[0] == Table::Kind::kText && could_be_ids(0) && !starts_with_sentences(dialect)) return 0;
  for (size_t c = 0; c < header.size(); ++c) {
    if (ends_in_id(header[c]) && could_be_ids(c)) return c;
    if (is_id_name(header[c]) && !is_unnamed(header[c])) break;
  }
  return std::nullopt;
}

/// Ids stay text unless a number gives each back exactly, which it would not for "007".
void keep_ids_as_written(Table& table, const Dialect& dialect) {
  const auto ids = std::ranges::find(table.parts, "ids", &Table::Part::name);
  if (ids == table.parts.end()) return;
  const size_t c = ids->columns[0];
  const auto is_plain = [&](const std::vector<std::string>& row) {
    return c < row.size() && row[c].size() < 16 && fmt::format("{:.0f}", parse_number(row[c]).value_or(0)) == row[c];
  };
  if (!std::ranges::all_of(dialect.sample, is_plain)) table.kinds[c] = Table::Kind::kText;
}

/// Such as EU, NA and AS.
bool has_codes_like_na(const Dialect& dialect, size_t column) {
  bool has_others = false;
  for (const Record& row : dialect.sample) {
    if (column >= row.size() || is_missing(row[column])) continue;
    const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    if (row[column].size() != 2 || !std::ranges::all_of(row[column], is_capital)) return false;
    has_others = true;
  }
  return has_others;
}

bool is_total(std::string_view cell) {
  constexpr std::array<std::string_view, 4> kWords{"total", "totals", "grand total", "sum"};
  return !cell.empty() && cell[0] > '9' && std::ranges::count(kWords, lower(cell)) > 0;
}

/// In the columns that `is_label` marks, NA means no label.
void read_rows(const std::string& path, const Dialect& dialect, const std::vector<bool>& is_label,
               const ReadOptions& options, CellSink& sink) {
  const size_t width = is_label.size();
  RecordReader reader(path, dialect.delimiter);
  size_t totals = 0;
  bool ends_in_total = false;
  size_t empty_line = 0;
  reader.lines().located([&] {
    for (size_t above = dialect.records_above; above > 0 && reader.next();) above -= reader.cells().empty() ? 0 : 1;
    const bool quotes_all_text = !dialect.header.empty() && reader.starts_quoted();
    if (quotes_all_text) reader.mark_bare_na();
    while (reader.next()) {
      const auto& cells = reader.cells();
      if (cells.empty() && options.empty_rows != "mask") {
        if (options.empty_rows.empty()) empty_line = reader.lines().number();
        continue;
      }
      if (empty_line > 0 && options.has_company) {
        refuse(
            "line {} above has only empty cells, which could be a spacer or an object without values. Give "
            "--empty-rows skip or --empty-rows mask.",
            empty_line);
      }
      if (!cells.empty() && (cells.size() > width || reader.written() < width)) {
        if (cells[0].starts_with('#')) continue;
        refuse("it has {}, but the table has {}. Mend the line, or see --delimiter.", counted(cells.size(), "value"),
               counted(width, "column"));
      }
      ends_in_total = !cells.empty() && is_total(cells[0]);
      totals += ends_in_total ? 1 : 0;
      for (size_t c = 0; c < width; ++c) {
        const std::string_view cell = c < cells.size() ? cells[c] : "";
        const bool is_unlabelled = cell == "NA" && !quotes_all_text && is_label[c];
        sink.put_text(c, is_unlabelled ? "" : cell);
      }
      sink.end_row();
    }
    if (ends_in_total && totals == 1) refuse("the last row is a total, which is no object. Remove it.");
  });
  if (empty_line > 0)
    options.note(
        fmt::format("{}: passing over rows of empty cells, such as line {} (see --empty-rows)", path, empty_line));
}

}  // namespace

Table open_delimited(const std::string& path, const ReadOptions& options) {
  const Dialect dialect = detect_dialect(path, options);
  Table table;
  table.file = path;
  table.kinds = dialect.kinds;
  table.names = dialect.header;
  table.has_decimal_comma = dialect.has_decimal_comma;
  std::vector<bool> is_label(table.kinds.size());
  for (size_t c = 0; c < table.names.size(); ++c)
    is_label[c] = is_label_name(table.names[c]) && !has_codes_like_na(dialect, c);
  for (const std::string& list : options.text_columns) {
    try {
      for (const size_t column : select_columns(table, list)) {
        table.kinds[column] = Table::Kind::kText;
        is_label[column] = false;
      }
    } catch (const InputError& error) {
      if (!options.has_company) throw;
      options.note(fmt::format("--text: {}", error.what()));
    }
  }
  if (dialect.header_counts && !table.names.empty()) {
    options.note(fmt::format("{}: the first row counts the columns, and is taken as a header (see --header)", path));
    group_by_counting(table);
  }
  for (size_t c = 0; c < table.kinds.size(); ++c) {
    if (table.kinds[c] == Table::Kind::kRanking)
      options.note(fmt::format("{}: column {} is taken as rankings (see --text)", path, c));
  }
  if (const auto column = find_ids(dialect, options)) table.parts.push_back({"ids", {*column}, true});
  table.group_by_names();
  keep_ids_as_written(table, dialect);

  table.read = [=](CellSink& sink) { read_rows(path, dialect, is_label, options, sink); };
  return table;
}

}  // namespace manywing
