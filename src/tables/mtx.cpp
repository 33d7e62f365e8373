// Matrix Market's text, by itself or in a folder that Cell Ranger wrote.
#include <cmath>
#include <map>

#include "core/cells.h"
#include "core/limits.h"
#include "core/text.h"
#include "tables/entries.h"
#include "tables/formats.h"
#include "tables/survey.h"

namespace manywing {
namespace {

namespace fs = std::filesystem;

class MatrixFile {
 public:
  explicit MatrixFile(const std::string& path) : reader_({path}, kBlanks, {"no", {}, {}}) {
    reader_.lines().located([&] { read_header(); });
  }

  size_t rows() const { return rows_; }
  size_t columns() const { return columns_; }
  bool is_sparse() const { return is_sparse_; }

  /// In the file's order, with the other half of a symmetric matrix.
  std::vector<Entry> read_entries() {
    std::vector<Entry> entries;
    reader_.lines().located([&] {
      for (size_t done = 0; done < stored_; ++done) {
        const RowCells cells = next_line((is_sparse_ ? 2 : 0) + (is_pattern_ ? 0 : 1));
        Entry entry =
            is_sparse_ ? Entry{whole(cells[0], 1, rows_) - 1, whole(cells[1], 1, columns_) - 1, 1} : next_place();
        if (!is_pattern_) entry.value = value_of(cells.back());
        entries.push_back(entry);
        if (mirror_ != 0 && entry.row != entry.column)
          entries.push_back({entry.column, entry.row, mirror_ * entry.value});
      }
      if (skip_comments()) refuse("it goes on after the {} values that its header promises.", stored_);
    });
    return entries;
  }

 private:
  void read_header() {
    std::vector<std::string> banner;
    for (const std::string_view word : reader_.next() ? reader_.cells() : RowCells()) banner.push_back(lower(word));
    const std::map<std::string, double> mirrors{{"general", 0}, {"symmetric", 1}, {"skew-symmetric", -1}};
    if (banner.size() != 5 || banner[0] != "%%matrixmarket" || banner[1] != "matrix")
      refuse("a Matrix Market file starts with a line such as %%MatrixMarket matrix coordinate real general.");
    is_sparse_ = banner[2] == "coordinate";
    is_pattern_ = is_sparse_ && banner[3] == "pattern";
    if ((!is_sparse_ && banner[2] != "array") || banner[3] == "complex" || !mirrors.contains(banner[4]))
      refuse("only real matrices can be read, as coordinates or as an array.");
    mirror_ = mirrors.at(banner[4]);
    const RowCells sizes = next_line(is_sparse_ ? 3 : 2);
    rows_ = whole(sizes[0], 1, limits::kRows);
    columns_ = whole(sizes[1], 1, limits::kColumns);
    if (mirror_ != 0 && rows_ != columns_) refuse("a symmetric matrix must be square.");
    const size_t triangle = rows_ * (mirror_ > 0 ? rows_ + 1 : rows_ - 1) / 2;
    stored_ = is_sparse_ ? whole(sizes[2], 0, UINT32_MAX) : mirror_ == 0 ? rows_ * columns_ : triangle;
    // A few bytes could otherwise call for gigabytes of empty rows.
    constexpr size_t kFewRows = 100'000;
    if (rows_ > kFewRows + 100 * stored_)
      refuse("it has {} rows but only {}, so nearly all rows would be empty.", rows_, counted(stored_, "value"));
    place_.row = first_stored_row();
  }

  static double value_of(std::string_view text) {
    const auto value = parse_number(text);
    if (!value && !is_missing_number(text)) refuse("{} is not a number.", shown(text));
    return value.value_or(std::nan(""));
  }

  static std::uint32_t whole(std::string_view text, size_t least, size_t most) {
    const double value = parse_number(text).value_or(-1);
    if (!(value >= static_cast<double>(least) && value <= static_cast<double>(most)) || value != std::floor(value))
      refuse("{} is not a whole number from {} to {}.", shown(text), least, most);
    return static_cast<std::uint32_t>(value);
  }

  /// False at the end.
  bool skip_comments() {
    while (reader_.next()) {
      if (!reader_.cells().empty() && !reader_.cells()[0].starts_with('%')) return true;
    }
    return false;
  }

  RowCells next_line(size_t numbers) {
    if (!skip_comments()) refuse("the file ends before all that its header promises.");
    if (reader_.cells().size() != numbers)
      refuse("it has {}, where {} belong.", counted(reader_.cells().size(), "value"), numbers);
    return reader_.cells();
  }

  /// An array is stored by columns, and of a symmetric one only the lower triangle.
  Entry next_place() {
    const Entry now = place_;
    if (++place_.row < rows_) return now;
    ++place_.column;
    place_.row = first_stored_row();
    return now;
  }
  std::uint32_t first_stored_row() const { return mirror_ == 0 ? 0 : place_.column + (mirror_ < 0 ? 1 : 0); }

  RecordReader reader_;
  size_t rows_ = 0;
  size_t columns_ = 0;
  size_t stored_ = 0;
  bool is_sparse_ = false;
  bool is_pattern_ = false;
  double mirror_ = 0;  ///< the factor from an entry to its mirror image
  Entry place_{};
};

/// Empty if there is none.
fs::path first_existing(const fs::path& start, const std::vector<std::string>& endings) {
  for (const std::string& ending : endings) {
    for (const fs::path& path : {fs::path(start.string() + ending), fs::path(start.string() + ending + ".gz")}) {
      if (fs::is_regular_file(path)) return path;
    }
  }
  return {};
}

std::vector<std::vector<std::string>> read_list(const fs::path& path, size_t rows, const std::string& matrix) {
  std::vector<std::vector<std::string>> lines;
  LineReader({path}).for_each([&](std::string_view line) { lines.push_back(split_at(line, '\t')); });
  if (lines.size() != rows) refuse("{} has {} lines, but {} calls for {}.", path.string(), lines.size(), matrix, rows);
  return lines;
}

Table open_tenx(const std::string& path, const MatrixFile& matrix, const fs::path& barcodes, const fs::path& features) {
  Table table;
  table.file = path;
  table.is_sparse = true;
  table.set_matrix(matrix.columns(), matrix.rows());
  table.parts.clear();
  // A feature has an id, and then perhaps a name and a type. A peak has its chromosome, its start and its end.
  const bool has_peaks = features.filename().string().find("peaks.bed") != std::string::npos;
  for (const Words& line : read_list(features, matrix.rows(), path)) {
    const bool has_three = line.size() > 2;
    const std::string type = has_peaks ? "peaks" : has_three ? plain_name(lower(line[2])) : "gene_expression";
    const std::string id = has_peaks && has_three ? fmt::format("{}:{}-{}", line[0], line[1], line[2]) : line[0];
    auto part = std::ranges::find(table.parts, type, &Table::Part::name);
    if (part == table.parts.end()) part = table.parts.insert(part, {type, {}});
    part->columns.push_back(table.names.size());
    part->headings.push_back(table.names.emplace_back(has_peaks || line.size() == 1 ? id : line[1]));
    if (!has_peaks) part->synonyms.push_back(id);
  }
  Words ids;
  for (const Words& line : read_list(barcodes, matrix.columns(), path)) ids.push_back(line[0]);
  table.id_column = table.width++;
  table.columns.push_back(survey_cells(ids, Column::Kind::kText));
  table.names.emplace_back("barcode");
  table.parts.push_back(table.part("ids", {matrix.rows()}));
  table.read = [path, ids](CellSink& sink) {
    MatrixFile file(path);
    std::vector<Entry> entries = file.read_entries();
    for (Entry& entry : entries) std::swap(entry.row, entry.column);
    put_entries(std::move(entries), std::min(ids.size(), file.columns()), file.rows(), ids, sink);
  };
  return table;
}

}  // namespace

bool is_tenx_folder(const fs::path& path) {
  std::error_code unusable;
  return fs::is_directory(path, unusable) && !first_existing(path / "", {"matrix.mtx"}).empty();
}

Table open_mtx(const std::string& path, const ReadOptions& options) {
  if (is_tenx_folder(path)) return open_mtx(first_existing(fs::path(path) / "", {"matrix.mtx"}), options);
  const MatrixFile matrix(path);
  // Archives such as GEO put a sample's name before each of the three names.
  const std::string start = path.substr(0, path.rfind("matrix.mtx"));
  const fs::path barcodes = first_existing(start, {"barcodes.tsv"});
  const fs::path features = first_existing(start, {"features.tsv", "genes.tsv", "peaks.bed"});
  if (!barcodes.empty() && !features.empty()) {
    options.note(fmt::format("{}: its cells are those of {}, and its features those of {}", path, barcodes.string(),
                             features.string()));
    return open_tenx(path, matrix, barcodes, features);
  }
  if (!barcodes.empty() && start != path)
    refuse("{} lies beside it, but neither features.tsv, genes.tsv nor peaks.bed does. Add that list.",
           barcodes.string());
  Table table;
  table.file = path;
  table.is_sparse = matrix.is_sparse();
  table.set_matrix(matrix.rows(), matrix.columns());
  table.columns[0].size = Column::Size::kDouble;
  table.read = [path](CellSink& sink) {
    MatrixFile file(path);
    put_entries(file.read_entries(), file.rows(), file.columns(), {}, sink);
  };
  return table;
}

}  // namespace manywing
