#include "storage/foreign_formats.h"

#include <set>

#include "core/text.h"

namespace manywing {
namespace {

struct ForeignFormat {
  const char* name;
  std::set<std::string> extensions;
  std::string_view signature;  ///< empty if it has none that text could not have
  std::string remedy;
  bool (*confirms)(std::string_view start) = nullptr;  ///< for an extension that plain tables also have
};

bool is_binary(std::string_view start) { return start.find('\0') != std::string_view::npos; }

/// The first line of word vectors has two numbers: their count and their length.
bool starts_with_sizes(std::string_view start) {
  const std::vector<std::string> lines = split_at(start, '\n');
  const auto cells = [&](size_t line) { return split_at(trimmed(lines[line]), ' ').size(); };
  return is_binary(start) || (lines.size() > 1 && cells(0) == 2 && cells(1) > 2);
}

std::string through_pandas(const std::string& reader, const std::string& more = "") {
  return fmt::format("Save it as CSV, as with pandas.{}(FILE{}).to_csv(\"table.csv\", index=False).", reader, more);
}

const std::vector<ForeignFormat>& foreign_formats() {
  static const std::vector<ForeignFormat> table{
      {"a Parquet file", {".parquet", ".pq"}, "PAR1\x15", through_pandas("read_parquet")},
      {"an Arrow or Feather file", {".feather", ".arrow"}, {"ARROW1\0", 7}, through_pandas("read_feather")},
      {"an Excel or OpenDocument spreadsheet",
       {".xlsx", ".xlsm", ".xls", ".ods"},
       "\xD0\xCF\x11\xE0",
       "Save the sheet as CSV."},
      {"a NumPy .npz archive",
       {".npz"},
       "",
       "Unzip it and give its .npy files. Save a sparse matrix with scipy.io.mmwrite."},
      {"a zip archive", {".zip"}, "PK\x03\x04", "Unpack it first."},
      {"a tar archive", {".tar", ".tgz"}, "", "Unpack it first."},
      {"compressed with bzip2", {".bz2"}, "BZh91AY", "Unpack it first, or use gzip."},
      {"compressed with xz",
       {".xz"},
       "\xFD"
       "7zXZ",
       "Unpack it first, or use gzip."},
      {"compressed with Zstandard", {".zst"}, "\x28\xB5\x2F\xFD", "Unpack it first, or use gzip."},
      {"JSON", {".json"}, "", through_pandas("read_json")},
      {"JSON Lines", {".jsonl", ".ndjson"}, "", through_pandas("read_json", ", lines=True")},
      {"a Python pickle", {".pkl", ".pickle"}, "", through_pandas("read_pickle")},
      {"an SQLite database", {".sqlite"}, {"SQLite format 3\0", 16}, "Export a table with sqlite3 -header -csv."},
      {"a data file of R", {".rds", ".rdata", ".rda"}, "", "Save a table with write.csv, or cells as .h5ad."},
      {"a Stata file", {".dta"}, "<stata_dta>", through_pandas("read_stata"), is_binary},
      {"an SPSS file", {".sav"}, "$FL2@(#)", through_pandas("read_spss"), is_binary},
      {"a SAS file", {".sas7bdat", ".xpt"}, "", through_pandas("read_sas")},
      {"a file of word2vec or fastText vectors",
       {".vec"},
       "",
       "Drop its first line, as with `tail -n +2 FILE > words.txt`, and import that.",
       starts_with_sizes}};
  return table;
}

}  // namespace

bool is_hdf5(const fs::path& path) {
  constexpr std::string_view kSignature = "\x89HDF\r\n\x1a\n";
  constexpr size_t kSmallestUserBlock = 512;
  if (std::set<std::string>{".h5", ".hdf5", ".h5ad", ".h5mu"}.contains(lower(path.extension().string()))) return true;
  std::error_code unusable;
  if (!fs::is_regular_file(path, unusable)) return false;
  const Bytes start = read_file(path, 1 << 16);
  for (size_t offset = 0; offset < start.size(); offset = std::max(kSmallestUserBlock, 2 * offset)) {
    if (start.compare(offset, kSignature.size(), kSignature) == 0) return true;
  }
  return false;
}

std::string plain_extension(const fs::path& path) {
  const std::string last = lower(path.extension().string());
  return last == ".gz" ? lower(path.stem().extension().string()) : last;
}

void refuse_foreign_format(const fs::path& path) {
  const std::vector<ForeignFormat>& table = foreign_formats();
  auto found = std::ranges::find_if(table, [&](const ForeignFormat& one) {
    return one.extensions.contains(plain_extension(path)) &&
           (one.confirms == nullptr || one.confirms(read_file(path, 4096)));
  });
  if (found == table.end()) {
    found = std::ranges::find_if(
        table, [&](const auto& one) { return !one.signature.empty() && file_starts_with(path, one.signature); });
  }
  if (found != table.end())
    refuse("{} is {}, which manywing does not read. {}", path.string(), found->name, found->remedy);
}

void refuse_foreign_name(const fs::path& out) {
  const std::string extension = lower(out.extension().string());
  const std::set<std::string> others{".h5ad", ".h5mu", ".loom", ".nc", ".mat", ".npy", ".csv", ".tsv", ".txt", ".gz"};
  const auto has_extension = [&](const ForeignFormat& format) { return format.extensions.contains(extension); };
  if (!others.contains(extension) && std::ranges::none_of(foreign_formats(), has_extension)) return;
  refuse(
      "{} would be plain HDF5, which no reader of {} files could open. End its name in .h5, or in .csv or .tsv for a "
      "table of answers.",
      out.string(), extension);
}

void refuse_foreign_layout(const Node& root) {
  if (root.has("/row_attrs") && root.has("/col_attrs"))
    refuse("{} is a Loom file, which manywing does not read. Save it as .h5ad with anndata.", root.file());
  if (root.has("/X") && root.has("/obs") && root.has("/var") && !root.open("/obs").is_group())
    refuse("{} is AnnData from before version 0.7. Read it and write it again with a newer anndata.", root.file());
  for (const std::string& child :
       root.text_attribute("PYTABLES_FORMAT_VERSION") ? root.children() : std::vector<std::string>()) {
    if (!root.open(child).text_attribute("pandas_type")) continue;
    refuse(
        "{} is a pandas store (HDFStore), which manywing does not read. Save it as CSV, as with "
        "pandas.read_hdf(FILE).to_csv(\"table.csv\"), and import that.",
        root.file());
  }
}

}  // namespace manywing
