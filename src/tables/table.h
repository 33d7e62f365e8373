#pragma once

#include <algorithm>
#include <optional>

#include "core/errors.h"
#include "core/names.h"
#include "tables/records.h"

namespace manywing {

/// Takes a table's cells, row by row and in rising columns. A number that is left out is 0.
class CellSink {
 public:
  virtual ~CellSink() = default;
  /// A cell as it is written. These throw InputError without a place in the file, which the table adds.
  virtual void put_text(size_t column, std::string_view text) = 0;
  virtual void put_number(size_t column, double value) = 0;
  virtual void end_row() = 0;
  /// All that for a whole row, which saves a call for each cell.
  virtual void put_row(RowCells cells) = 0;
};

/// What all the values of a column have shown.
struct Column {
  /// Text may be categories, dates, tags or sentences. It stays as it is written, and `advice` tells which it is.
  enum class Kind : std::uint8_t { kNumber, kText, kRanking };
  /// The smallest form that keeps its numbers.
  enum class Size : std::uint8_t { kByte, kFloat, kDouble };

  Kind kind = Kind::kNumber;
  bool has_fixed_kind = false;  ///< by the file, the user, or the training rows
  Size size = Size::kFloat;
  bool is_whole = false;  ///< whether its numbers are whole, and exact in a double
  bool has_fractions = true;
  bool is_plain = true;  ///< whether each cell is a whole number that gives its own spelling back
  bool has_missing = true;
  bool is_empty = false;
  bool has_words_among_numbers = false;
  Words spellings;  ///< of its few whole numbers, if any is not plain, such as "True" or "1.0"

  size_t longest = 0;  ///< bytes of a cell
  size_t bytes = 0;
  bool never_repeats = false;  ///< known only if `may_be_ids`
  bool has_sentences = false;
  bool has_dates = false;
  bool keeps_marks = false;  ///< whether only an empty text is missing
  Words kept_marks;          ///< texts such as "NA" that are categories here
  bool needs_composing = false;
  Words case_clash;  ///< two categories that differ only in letter case
};

/// One matrix of a source: all of a text file, one variable of a MAT file, or a DataFrame.
struct Table {
  /// Columns that make one array.
  struct Part {
    std::string name;  ///< empty to name it after the file
    std::vector<size_t> columns;
    Words headings = {};                 ///< of the array's columns, which for a ranking are its labels
    Words synonyms = {};                 ///< second names of those, such as the ids of genes
    bool is_named_after_source = false;  ///< and not after its columns
    bool is_named_by_user = false;
  };

  std::string file;
  std::string variable;  ///< such as "X{2}"
  size_t rows = 0;
  size_t width = 0;
  /// Of the last columns. The first also stands for all before it, so that a matrix needs only one.
  std::vector<Column> columns;
  Words names;  ///< of each column, or none
  std::optional<size_t> id_column;
  std::vector<Part> parts;  ///< the arrays to make unless the user names some
  bool is_sparse = false;
  char decimal_mark = '.';
  std::function<void(CellSink&)> read;

  size_t description_of(size_t c) const { return std::max(c + columns.size(), width) - width; }
  const Column& column(size_t c) const { return columns[description_of(c)]; }
  std::string where() const { return variable.empty() ? file : file + ":" + variable; }
  /// Such as `3 (height)`, for messages.
  std::string title(size_t c) const;
  /// Makes it a matrix of numbers, which all make one array.
  void set_matrix(size_t row_count, size_t column_count);
  /// With the names of these columns as its headings.
  Part part(std::string name, std::vector<size_t> chosen) const;
};

/// What the user says of the files, and what is known of them before they are opened.
struct ReadOptions {
  std::string header;     ///< "yes", "no", or empty to tell from the file
  std::string delimiter;  ///< empty to tell from the file, as is the next
  std::string decimal;
  std::string encoding;
  RecordRules records;
  Words missing_marks;  ///< beside the usual ones
  Words text_columns;
  Words id_headings;
  std::string letter_case;  ///< "fold", "keep", or empty to refuse categories that differ only in case
  std::string empty_rows;   ///< "skip", "mask", or empty
  std::string label_list;   ///< Mulan's XML file
  Warn note;                ///< is told what was concluded about a file

  bool has_company = false;      ///< whether the rows must stay in step with those of another file
  bool is_for_model = false;     ///< and so may have any columns beside those that are known
  std::vector<ArrayForm> known;  ///< the arrays of the training rows, which other rows follow
};

/// For each column, the known array that has it. Without names, a column is known as "column3".
std::vector<const ArrayForm*> known_columns(const Table& table, const ReadOptions& options);

/// Fit for a path in HDF5 and a bare key in TOML.
std::string plain_name(const std::string& text);

/// The columns that a list such as "0-9,12,class" names.
std::vector<size_t> select_columns(const Table& table, const std::string& list);

/// A part, and the table that has it.
using PartOf = std::pair<const Table*, const Table::Part*>;

}  // namespace manywing
