#pragma once

#include <filesystem>
#include <optional>
#include <set>

#include "core/errors.h"
#include "core/names.h"

namespace manywing {

using std::size_t;

/// Takes a table's cells, row by row and in rising columns. A number that is left out is 0.
class CellSink {
 public:
  virtual ~CellSink() = default;
  /// A cell as it is written. These throw InputError without a place, which the table adds.
  virtual void put_text(size_t column, std::string_view text) = 0;
  virtual void put_number(size_t column, double value) = 0;
  virtual void end_row() = 0;
};

/// One matrix of a source file: all of a text file, or one variable of a MAT file.
struct Table {
  enum class Kind : std::uint8_t { kNumber, kText, kRanking };
  /// Columns that make one array.
  struct Part {
    std::string name;  ///< empty to name it after the file
    std::vector<size_t> columns;
    /// Several files may each have a copy of the labels or the ids.
    bool may_repeat = false;
  };

  std::string file;
  std::string variable;            ///< such as "X{2}"
  std::vector<Kind> kinds;         ///< of each column
  std::vector<std::string> names;  ///< of each column, or none
  std::vector<Part> parts;         ///< the arrays to make unless the user names some
  std::optional<size_t> rows;      ///< if known before reading
  std::optional<size_t> id_column;
  bool is_sparse = false;
  /// Whether the file declares its categories. Then they may differ only in case, and "?" may be one.
  bool is_declared = false;
  bool has_decimal_comma = false;
  std::function<void(CellSink&)> read;

  std::string where() const { return variable.empty() ? file : file + ":" + variable; }
  /// Gives it `columns` of numbers, which all make one array.
  void set_numbers(size_t columns);
  /// Makes an array of the ids, of each column of labels, text or rankings, and of all other columns together.
  void group_by_names();
};

/// What the user says of the files.
struct ReadOptions {
  std::string header;     ///< "yes", "no", or empty to tell from the file
  std::string delimiter;  ///< empty to tell from the file, as is the next
  std::string decimal;
  std::vector<std::string> text_columns;
  std::string letter_case;        ///< "fold", "keep", or empty to refuse categories that differ only in case
  std::string empty_rows;         ///< "skip", "mask", or empty
  bool has_company = false;       ///< whether the rows must stay in step with those of another file
  std::vector<ArrayForm> wanted;  ///< by a model, if the files are read for one
  std::string id_heading;         ///< the name of the column of ids, if the user or that model gives it
  std::set<std::string> not_ids;  ///< columns that training had as values, even if they never repeat here
  std::string label_list;         ///< Mulan's XML file
  Warn note;                      ///< is told what was concluded about a file
};

/// Fit for a path in HDF5 and a bare key in TOML.
std::string plain_name(const std::string& text);

/// Rows and columns exchanged. It holds all values in memory while it is read.
Table transposed(const Table& table);

/// The columns that a list such as "0-9,12,class" names.
std::vector<size_t> select_columns(const Table& table, const std::string& list);

}  // namespace manywing
