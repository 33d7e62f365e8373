// CSV, TSV and blank-separated text.
#include "core/cells.h"
#include "core/text.h"
#include "tables/dialect.h"
#include "tables/formats.h"
#include "tables/survey.h"

namespace manywing {
namespace {

bool is_total(std::string_view cell) {
  constexpr std::array<std::string_view, 4> kWords{"total", "totals", "grand total", "sum"};
  const auto is_it = [&](std::string_view word) { return word.size() == cell.size() && word == lower(cell); };
  return !cell.empty() && cell[0] > '9' && std::ranges::any_of(kWords, is_it);
}

/// The line that SQL's tools draw under the header.
bool is_ruler(RowCells cells) {
  return std::ranges::all_of(cells, [](std::string_view cell) {
    return cell.starts_with("--") && cell.find_first_not_of("-+") == std::string_view::npos;
  });
}

class RowReader {
 public:
  RowReader(const std::string& path, const Dialect& dialect, const ReadOptions& options)
      : reader_({path, options.encoding}, dialect.delimiter, options.records), dialect_(dialect), options_(options) {}

  /// Returns the line of a row of empty cells that it has passed over without being told to, or 0.
  size_t read(CellSink& sink) {
    reader_.lines().located([&] {
      for (size_t above = 0; above < dialect_.records_above; ++above) reader_.next();
      if (!dialect_.header.empty()) reader_.note_header();
      while (reader_.next()) put_record(reader_.cells(), sink);
      if (footer_line_ > 0 && has_full_row_)
        refuse("from line {0} on, the table has only totals or notes, which are no objects. Give --skip {0}-.",
               footer_line_);
    });
    return empty_line_;
  }

 private:
  void put_record(RowCells cells, CellSink& sink) {
    const size_t width = dialect_.width;
    if (std::ranges::all_of(cells, &std::string_view::empty)) {
      if (options_.empty_rows == "mask") sink.put_row(std::vector<std::string_view>(width));
      if (options_.empty_rows.empty()) empty_line_ = reader_.lines().number();
      return;
    }
    if (cells[0].starts_with('#') && is_comment(cells, dialect_)) return;
    if ((rows_ == 0 && is_ruler(cells)) || is_header_again(cells)) return;
    if (empty_line_ > 0 && options_.has_company) {
      refuse(
          "line {} above has only empty cells, which could be a spacer or an object without values. Give "
          "--empty-rows skip or --empty-rows mask.",
          empty_line_);
    }
    while (cells.size() > width && cells.back().empty()) cells = cells.first(cells.size() - 1);
    if (cells.size() != width) {
      refuse("it has {}, but the table has {}. Mend the line, give --skip {} if it is no row, or see --delimiter.",
             counted(cells.size(), "value"), counted(width, "column"), reader_.lines().number());
    }
    ++rows_;
    follow_footer(cells);
    sink.put_row(options_.missing_marks.empty() ? cells : without_marks(cells));
  }

  /// As where several files were joined.
  bool is_header_again(RowCells cells) const {
    return std::ranges::equal(cells, dialect_.header) && std::ranges::none_of(cells, looks_numeric);
  }

  /// A footer is a total that comes only once, and notes. A note is some words in the first of three or more columns.
  void follow_footer(RowCells cells) {
    const bool is_note = cells.size() > 2 && std::ranges::all_of(cells.subspan(1), &std::string_view::empty) &&
                         cells[0].find(' ') < cells[0].size();
    if (is_note || (is_total(cells[0]) && ++totals_ == 1)) {
      if (footer_line_ == 0) footer_line_ = reader_.lines().number();
      return;
    }
    footer_line_ = 0;
    has_full_row_ = true;
  }

  RowCells without_marks(RowCells cells) {
    cleared_.assign(cells.begin(), cells.end());
    for (const std::string& mark : options_.missing_marks)
      std::ranges::replace(cleared_, std::string_view(mark), std::string_view());
    return cleared_;
  }

  RecordReader reader_;
  const Dialect& dialect_;
  const ReadOptions& options_;
  std::vector<std::string_view> cleared_;
  size_t empty_line_ = 0;
  size_t totals_ = 0;
  size_t rows_ = 0;
  size_t footer_line_ = 0;  ///< from which on there has been no full row
  bool has_full_row_ = false;
};

/// A few new rows could suggest another kind than the training rows had.
void follow_known_kinds(Table& table, const ReadOptions& options) {
  const std::vector<const ArrayForm*> known = known_columns(table, options);
  for (size_t c = 0; c < table.width; ++c) {
    if (known[c] == nullptr || known[c]->columns == 0) continue;
    Column& column = table.columns[c];
    column.has_fixed_kind = true;
    column.kind = known[c]->holds_text ? Column::Kind::kText : Column::Kind::kNumber;
    column.kept_marks = known[c]->kept_marks;
  }
}

void follow_text_flag(Table& table, const ReadOptions& options) {
  for (const std::string& list : options.text_columns) {
    try {
      for (const size_t c : select_columns(table, list)) {
        table.columns[c].kind = Column::Kind::kText;
        table.columns[c].has_fixed_kind = table.columns[c].keeps_marks = true;
      }
    } catch (const InputError& error) {
      if (!options.has_company) throw;
      options.note(fmt::format("--text: {}", error.what()));
    }
  }
}

/// pandas numbers the columns of each frame from 0. Where several were joined, a last one of one column is the class.
void group_by_counting(Table& table) {
  std::vector<std::vector<size_t>> frames;
  for (size_t c = 0; c < table.width; ++c) {
    if (parse_number(table.names[c]) == 0) frames.emplace_back();
    if (!frames.empty() && parse_number(table.names[c])) frames.back().push_back(c);
  }
  for (size_t i = 1; i < frames.size(); ++i) {
    const bool is_class = i + 1 == frames.size() && frames[i].size() == 1;
    table.parts.push_back(table.part(is_class ? "class" : fmt::format("columns{}", frames[i][0]), frames[i]));
  }
}

}  // namespace

Table open_delimited(const std::string& path, const ReadOptions& options) {
  const Dialect dialect = detect_dialect(path, options);
  Table table;
  table.file = path;
  table.width = dialect.width;
  table.columns.resize(table.width);
  table.names = dialect.header;
  table.decimal_mark = dialect.decimal_mark;
  const bool header_counts = !table.names.empty() && counts_columns(table.names);
  if (!header_counts) follow_known_kinds(table, options);
  follow_text_flag(table, options);

  const auto empty_line = std::make_shared<size_t>();
  table.read = [=](CellSink& sink) { *empty_line = RowReader(path, dialect, options).read(sink); };
  survey_table(table, options);
  for (Column& column : table.columns) {
    if (options.is_for_model && column.has_words_among_numbers && !column.has_fixed_kind)
      column.kind = Column::Kind::kText;
  }
  if (*empty_line > 0)
    options.note(
        fmt::format("{}: passing over rows of empty cells, such as line {} (see --empty-rows)", path, *empty_line));
  if (options.header.empty() && std::ranges::any_of(table.names, looks_numeric))
    options.note(fmt::format("{}: the first row is taken as a header, although it has numbers (see --header)", path));
  if (header_counts) group_by_counting(table);
  return table;
}

}  // namespace manywing
