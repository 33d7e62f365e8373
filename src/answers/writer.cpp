#include "answers/writer.h"

#include "core/text.h"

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

void write_table(const Answers& answers, std::string_view separator, const Append& append) {
  Words header{std::string(answers.id_heading)};
  for (const AnswerArray& array : answers.arrays)
    std::ranges::transform(array.headings, std::back_inserter(header), csv_cell);
  append(join(header, separator) + "\n");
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

std::string extension_of(const fs::path& out) { return lower(out.extension().string()); }

}  // namespace

bool names_table(const fs::path& out) { return extension_of(out) == ".csv" || extension_of(out) == ".tsv"; }

void write_answers(const Answers& answers, const SharedWork& work, const fs::path& out) {
  if (!work.is_root()) return answers.run({});
  if (!names_table(out)) return write_hdf5(out, answers.format, [&](const Node& root) { write_arrays(answers, root); });
  replace_file(out,
               [&](const Append& append) { write_table(answers, extension_of(out) == ".tsv" ? "\t" : ",", append); });
}

}  // namespace manywing
