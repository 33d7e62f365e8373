#include <algorithm>
#include <map>

#include "importers/cells.h"
#include "importers/dialect.h"

namespace manywing {

Records read_sample(const std::string& path, char delimiter, size_t enough_cells, bool padded) {
  constexpr size_t kMostRecords = 1000;
  constexpr size_t kFewestRecords = 20;
  Records sample;
  RecordReader reader(path, delimiter);
  reader.lines().located([&] {
    for (size_t cells = 0; sample.size() < (cells < enough_cells ? kMostRecords : kFewestRecords) && reader.next();) {
      if (reader.cells().empty()) continue;
      cells += sample.emplace_back(reader.cells().begin(), reader.cells().end()).size();
      if (padded) sample.back().resize(reader.written());
    }
  });
  return sample;
}

size_t usual_width(const Records& records) {
  std::map<size_t, size_t> counts;
  for (const Record& record : records) counts[record.size()] += record[0].starts_with('#') ? 1 : 1000;
  size_t usual = 0;
  for (const auto& [width, count] : counts) usual = usual == 0 || count >= counts[usual] ? width : usual;
  return usual;
}

char choose_delimiter(const std::string& path, const std::vector<ArrayForm>& wanted) {
  char best = ',';
  double best_share = -1;
  for (const char candidate : {'\t', ',', ';', '|', kBlanks}) {
    Records sample;
    try {
      sample = read_sample(path, candidate, 200);
    } catch (const InputError&) {
      continue;  // Quotes need not close under the wrong separator.
    }
    if (usual_width(sample) < 2) continue;
    const auto heads_it = [&](const ArrayForm& form) {
      return form.has_telling_headings() && match_columns(form.headings, sample[0]).lacking.empty();
    };
    if (candidate != kBlanks && sample[0].size() > 1 && std::ranges::any_of(wanted, heads_it)) return candidate;
    double cells = 0;
    double numbers = 0;
    double with_tabs = 0;
    for (const Record& record : sample) {
      for (const std::string& cell : record) {
        cells += cell.empty() ? 0 : 1;
        with_tabs += cell.find('\t') == std::string::npos ? 0 : 1;
        numbers += parse_number(cell) || parse_number(cell, true) ? 1 : 0;
      }
    }
    if (2 * with_tabs > static_cast<double>(sample.size())) continue;
    // Blanks also stand inside names, so they count only where nothing else divides the lines, or between numbers.
    const auto regular = std::ranges::count(sample, usual_width(sample), &Record::size);
    const bool is_plausible = candidate != kBlanks || numbers > cells / 2 ||
                              (best_share < 0 && numbers > 0 && 4 * regular >= 3 * std::ssize(sample));
    if (is_plausible && numbers / cells > best_share)
      std::tie(best, best_share) = std::pair(candidate, numbers / cells);
  }
  return best;
}

char given_delimiter(const std::string& name) {
  const std::map<std::string, char> words{
      {"tab", '\t'}, {"\\t", '\t'}, {"blank", kBlanks}, {"comma", ','}, {"semicolon", ';'}};
  if (words.contains(name)) return words.at(name);
  if (name.size() != 1 || name == "\"") refuse("--delimiter must be one character, or tab, blank, comma or semicolon.");
  return name[0];
}

}  // namespace manywing
