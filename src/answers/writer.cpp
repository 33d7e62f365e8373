#include "answers/writer.h"

#include "core/text.h"
#include "storage/file_marks.h"
#include "storage/foreign_formats.h"

namespace manywing {
namespace {

/// The shortest text that gives the number back.
std::string text_of(double number, bool is_double) {
  if (std::isnan(number)) return "";
  if (fits_integer(number)) return std::to_string(std::llround(number));
  const auto rounded = static_cast<float>(number);
  return rounded == number && !is_double ? fmt::format("{}", rounded) : fmt::format("{}", number);
}

void add_cells(const Cells& cells, size_t r, Words& line) {
  for (size_t i = r * cells.columns; i < (r + 1) * cells.columns; ++i)
    line.push_back(cells.texts.empty() ? text_of(cells.numbers[i], cells.are_doubles) : csv_cell(cells.texts[i]));
}

std::string extension_of(const fs::path& out) { return lower(out.extension().string()); }

std::string_view separator_of(const fs::path& out) { return extension_of(out) == ".tsv" ? "\t" : ","; }

void write_table(const Answers& answers, const fs::path& out, const Append& append) {
  const std::string_view separator = separator_of(out);
  append(header_of(answers.id_heading, answers.arrays, out));
  const Words ids = answers.given ? answers.given->ids() : Words();
  answers.run([&](size_t first, const std::vector<Cells>& block) {
    std::string text;
    for (size_t r = 0; r < block.front().rows(); ++r) {
      Words line{ids.empty() ? std::to_string(first + r) : csv_cell(ids[first + r])};
      for (const Cells& cells : block) add_cells(cells, r, line);
      text += join(line, separator) + "\n";
    }
    append(text);
  });
}

void write_cells(const Cells& cells, size_t first, Stored type, const Node& array) {
  if (type == Stored::kText) return array.write_text_rows(first, cells.texts);
  if (type != Stored::kFloat32) return array.write_rows<double>(first, cells.numbers);
  // HDF5 would convert them one at a time.
  array.write_rows<float>(first, std::vector<float>(cells.numbers.begin(), cells.numbers.end()));
}

void write_arrays(const Answers& answers, const Node& root) {
  std::vector<Node> nodes;
  for (const AnswerArray& array : answers.arrays) {
    const Shape shape = array.is_vector ? Shape{answers.rows} : Shape{answers.rows, array.headings.size()};
    nodes.push_back(root.create(array.path, shape, array.type));
  }
  answers.describe(root);
  answers.run([&](size_t first, const std::vector<Cells>& block) {
    for (size_t i = 0; i < block.size(); ++i) write_cells(block[i], first, answers.arrays[i].type, nodes[i]);
  });
}

}  // namespace

bool names_table(const fs::path& out) { return extension_of(out) == ".csv" || extension_of(out) == ".tsv"; }

void require_fitting_name(const fs::path& out) {
  if (!names_table(out)) refuse_foreign_name(out);
}

std::string header_of(std::string_view id_heading, const std::vector<AnswerArray>& arrays, const fs::path& out) {
  Words header{std::string(id_heading)};
  for (const AnswerArray& array : arrays) std::ranges::transform(array.headings, std::back_inserter(header), csv_cell);
  return join(header, separator_of(out)) + "\n";
}

void write_answers(const Answers& answers, const SharedWork& work, const fs::path& out) {
  if (!work.is_root()) return answers.run({});
  if (!names_table(out)) return write_hdf5(out, answers.format, [&](const Node& root) { write_arrays(answers, root); });
  replace_file(out, [&](const Append& append) { write_table(answers, out, append); });
  mark_file(out, answers.format.name);
}

}  // namespace manywing
