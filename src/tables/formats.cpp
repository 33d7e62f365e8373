#include "tables/formats.h"

#include "core/text.h"
#include "storage/array_reader.h"
#include "storage/foreign_formats.h"
#include "storage/hdf5_file.h"
#include "tables/survey.h"

namespace manywing {

bool is_data_file(const std::string& path) { return plain_extension(path) != ".mat" && is_hdf5(path); }

std::string format_of(const TextFile& file) {
  const std::string& path = file.path;
  if (fs::is_directory(path)) return "mtx";
  const std::map<std::string, std::string> known{{".csv", "text"},   {".tsv", "text"},      {".arff", "arff"},
                                                 {".svm", "libsvm"}, {".libsvm", "libsvm"}, {".svmlight", "libsvm"},
                                                 {".mat", "mat"},    {".npy", "npy"},       {".mtx", "mtx"}};
  const std::string extension = plain_extension(path);
  if (is_data_file(path)) {
    const Node root = open_hdf5(path);
    refuse_foreign_layout(root);
    refuse("{} is {} file, and needs no import: give it by itself to `manywing train` or `manywing init`.", path,
           root.has("mod")   ? "a MuData"
           : root.has("obs") ? "an AnnData"
                             : "an HDF5");
  }
  refuse_foreign_format(path);
  if (known.contains(extension)) return known.at(extension);
  if (file_starts_with(path, "\x93NUMPY")) return "npy";
  if (file_starts_with(path, "MATLAB ")) return "mat";
  LineReader lines(file);
  std::string format = "text";
  lines.located([&] {
    for (std::string_view line; format == "text" && lines.number() < 50 && lines.next(line);) {
      if (lower(trimmed(line).substr(0, 9)) == "@relation") format = "arff";
      if (lower(line.substr(0, 14)) == "%%matrixmarket") format = "mtx";
      // A blank, an index, a colon and a value, after nothing but labels.
      const size_t colon = line.find(':');
      const size_t blank = line.find_last_not_of("0123456789", colon - 1);
      if (colon == std::string_view::npos || blank == std::string_view::npos ||
          line.find_first_not_of("0123456789+-.,e \t") < blank)
        continue;
      if ((line[blank] == ' ' || line[blank] == '\t') && blank + 1 < colon &&
          line.find(',', colon) == std::string_view::npos)
        format = "libsvm";
    }
  });
  return format;
}

Table open_npy_table(const std::string& path, const ReadOptions& options) {
  const ArrayReader reader(open_npy(path));
  Table table;
  table.file = path;
  table.set_matrix(reader.rows(), reader.columns());
  table.read = [reader](CellSink& sink) {
    const size_t block_rows = std::max<size_t>(1, (1 << 19) / reader.columns());
    for (size_t first = 0; first < reader.rows(); first += block_rows) {
      size_t column = 0;
      for (const double value : reader.read_exact(first, std::min(block_rows, reader.rows() - first))) {
        sink.put_number(column, value);
        if (++column < reader.columns()) continue;
        sink.end_row();
        column = 0;
      }
    }
  };
  survey_table(table, options);
  return table;
}

}  // namespace manywing
