#include "answers/view_file.h"

#include "answers/table_outputs.h"
#include "core/text.h"

namespace manywing {
namespace {

/// A column keeps its own name where that tells it from all others, so that a model can read the table.
Words header_of(const ViewFile& file, const ViewRows& rows) {
  std::multiset<std::string> all;
  for (const ViewRows::Output& output : rows.outputs())
    std::ranges::copy(output.decoder.headings(), std::inserter(all, all.end()));
  Words header{std::string(file.id_heading)};
  for (const ViewRows::Output& output : rows.outputs()) {
    const Words headings = output.decoder.headings();
    for (size_t c = 0; c < output.decoder.columns(); ++c) {
      const std::string name = headings.empty() ? fmt::format("#{}", c) : headings[c];
      header.push_back(csv_cell(all.count(name) == 1 && !name.starts_with('#') ? name : output.name + ":" + name));
    }
  }
  return header;
}

/// The shortest text that gives the number back.
std::string text_of(double number) {
  if (std::isnan(number)) return "";
  if (fits_integer(number)) return std::to_string(std::llround(number));
  const auto rounded = static_cast<float>(number);
  return rounded == number ? fmt::format("{}", rounded) : fmt::format("{}", number);
}

void add_cells(const Cells& cells, size_t r, Words& line) {
  for (size_t i = r * cells.columns; i < (r + 1) * cells.columns; ++i)
    line.push_back(cells.texts.empty() ? text_of(cells.numbers[i]) : csv_cell(cells.texts[i]));
}

void write_table(const ViewFile& file, const ViewRows& rows, const SharedWork& work, const fs::path& out) {
  const std::string_view separator = separator_for(out);
  const Words ids = rows.given() ? rows.given()->ids() : Words();
  replace_file(out, [&](const Append& append) {
    append(join(header_of(file, rows), separator) + "\n");
    rows.run(work, [&](size_t first, const std::vector<Cells>& views) {
      std::string text;
      for (size_t r = 0; r < views.front().rows(); ++r) {
        Words line{ids.empty() ? std::to_string(first + r) : csv_cell(ids[first + r])};
        for (const Cells& cells : views) add_cells(cells, r, line);
        text += join(line, separator) + "\n";
      }
      append(text);
    });
  });
}

void write_arrays(const ViewFile& file, const ViewRows& rows, const SharedWork& work, const Node& root) {
  std::vector<Node> arrays;
  for (const ViewRows::Output& output : rows.outputs()) {
    const Decoder& decoder = output.decoder;
    // Class numbers must stay exact, and may be missing.
    const Stored numbers = decoder.gives_classes() ? Stored::kFloat64 : file.numbers;
    arrays.push_back(
        root.create(output.name, {rows.rows(), decoder.columns()}, decoder.gives_texts() ? Stored::kText : numbers));
  }
  // A view may have taken either name.
  if (rows.given() && !root.has("ids")) root.write_texts("ids", rows.given()->ids());
  const bool takes_names = !root.has("names");
  for (const ViewRows::Output& output : rows.outputs()) {
    const Words headings = output.decoder.headings();
    if (takes_names && !headings.empty()) root.write_texts("names/" + output.name, headings);
  }
  rows.run(work, [&](size_t first, const std::vector<Cells>& views) {
    for (size_t i = 0; i < views.size(); ++i)
      views[i].texts.empty() ? arrays[i].write_rows<double>(first, views[i].numbers)
                             : arrays[i].write_text_rows(first, views[i].texts);
  });
}

}  // namespace

const FileKind kSampleFile{"a file of samples", [](const fs::path& path) { return kSamples.is_kind_of(path); }};
const FileKind kFilledViewsFile{"a file of imputed views",
                                [](const fs::path& path) { return kFilledViews.is_kind_of(path); }};

void ViewFile::write(const ViewRows& rows, const SharedWork& work, const fs::path& out) const {
  if (!work.is_root()) return rows.run(work, {});
  if (names_table(out)) return write_table(*this, rows, work, out);
  write_hdf5(out, format, [&](const Node& root) { write_arrays(*this, rows, work, root); });
}

}  // namespace manywing
