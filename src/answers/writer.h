#pragma once

#include "answers/view_rows.h"
#include "storage/hdf5_file.h"

namespace manywing {

/// One array of an HDF5 file, or some columns of a table.
struct AnswerArray {
  std::string path;
  Stored type;
  Words headings;          ///< one for each column
  bool is_vector = false;  ///< whether its one column is stored without that axis
};

/// Something for each of some rows, made a block at a time.
struct Answers {
  Format format;
  std::string_view id_heading;  ///< with which a table starts
  size_t rows;
  std::optional<Split> given;  ///< the rows that they go with. Without any, a table numbers its lines
  std::vector<AnswerArray> arrays;
  /// Adds the ids, and whatever else an HDF5 file has beside the arrays.
  std::function<void(const Node& root)> describe;
  /// On the root, its argument gets the blocks in order, with cells for each array. Other ranks give it none.
  std::function<void(const ViewRows::Visit&)> run;
};

/// Whether its name ends in .csv or .tsv.
bool names_table(const fs::path& out);

/// Refuses a name that promises any other format than those and HDF5.
void require_fitting_name(const fs::path& out);
/// The first line of the table, with its end.
std::string header_of(std::string_view id_heading, const std::vector<AnswerArray>& arrays, const fs::path& out);

/// Writes HDF5, or a table with a header and a line for each row, which gets the mark of its format. Where ranks
/// share the work, the root writes.
void write_answers(const Answers& answers, const SharedWork& work, const fs::path& out);

}  // namespace manywing
