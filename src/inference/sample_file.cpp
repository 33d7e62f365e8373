#include "inference/sample_file.h"

#include "core/text.h"
#include "inference/table_outputs.h"
#include "storage/hdf5_file.h"

namespace manywing {
namespace {

constexpr Format kSampleFormat{"manywing-samples", 1};
constexpr std::string_view kTableStart = "sample:id";

/// A column keeps its own name where that tells it from all others, so that a model can read the table.
Words header_of(const Sampler& sampler) {
  std::multiset<std::string> all;
  for (const Sampler::Output& output : sampler.outputs())
    std::ranges::copy(output.decoder.headings(), std::inserter(all, all.end()));
  Words header{std::string(kTableStart)};
  for (const Sampler::Output& output : sampler.outputs()) {
    const Words headings = output.decoder.headings();
    for (size_t c = 0; c < output.decoder.columns(); ++c) {
      const std::string name = headings.empty() ? fmt::format("#{}", c) : headings[c];
      header.push_back(csv_cell(all.count(name) == 1 && !name.starts_with('#') ? name : output.name + ":" + name));
    }
  }
  return header;
}

void add_cells(const Cells& cells, size_t r, Words& line) {
  for (size_t i = r * cells.columns; i < (r + 1) * cells.columns; ++i) {
    if (!cells.texts.empty()) {
      line.push_back(csv_cell(cells.texts[i]));
    } else if (fits_integer(cells.numbers[i])) {
      line.push_back(std::to_string(std::llround(cells.numbers[i])));
    } else {
      line.push_back(std::isnan(cells.numbers[i]) ? "" : fmt::format("{}", static_cast<float>(cells.numbers[i])));
    }
  }
}

void write_table(const Sampler& sampler, const SharedWork& work, const fs::path& out) {
  const std::string_view separator = separator_for(out);
  const Words ids = sampler.given() ? sampler.given()->ids() : Words();
  replace_file(out, [&](const Append& append) {
    append(join(header_of(sampler), separator) + "\n");
    sampler.run(work, [&](size_t first, const std::vector<Cells>& views) {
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

void write_arrays(const Sampler& sampler, const SharedWork& work, const Node& root) {
  std::vector<Node> arrays;
  for (const Sampler::Output& output : sampler.outputs()) {
    const Decoder& decoder = output.decoder;
    // Class numbers must stay exact, and may be missing.
    const Stored numbers = decoder.gives_classes() ? Stored::kFloat64 : Stored::kFloat32;
    arrays.push_back(
        root.create(output.name, {sampler.rows(), decoder.columns()}, decoder.gives_texts() ? Stored::kText : numbers));
  }
  // A view may have taken either name.
  if (sampler.given() && !root.has("ids")) root.write_texts("ids", sampler.given()->ids());
  const bool takes_names = !root.has("names");
  for (const Sampler::Output& output : sampler.outputs()) {
    const Words headings = output.decoder.headings();
    if (takes_names && !headings.empty()) root.write_texts("names/" + output.name, headings);
  }
  sampler.run(work, [&](size_t first, const std::vector<Cells>& views) {
    for (size_t i = 0; i < views.size(); ++i)
      views[i].texts.empty() ? arrays[i].write_rows<double>(first, views[i].numbers)
                             : arrays[i].write_text_rows(first, views[i].texts);
  });
}

}  // namespace

const FileKind kSampleFile{"a file of samples", [](const fs::path& path) {
                             return has_format(path, kSampleFormat) || file_starts_with(path, kTableStart);
                           }};

void write_samples(const Sampler& sampler, const SharedWork& work, const fs::path& out) {
  if (!work.is_root()) return sampler.run(work, {});
  if (names_table(out)) return write_table(sampler, work, out);
  write_hdf5(out, kSampleFormat, [&](const Node& root) { write_arrays(sampler, work, root); });
}

}  // namespace manywing
