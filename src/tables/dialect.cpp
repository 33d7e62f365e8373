#include "tables/dialect.h"

#include <cmath>
#include <map>

#include "core/cells.h"
#include "core/text.h"
#include "tables/survey.h"

namespace manywing {
namespace {

bool starts_as_comment(std::string_view cell) {
  return cell == "#" || cell.starts_with("# ") || cell.starts_with("##");
}

size_t filled_cells(const Words& row) { return row.size() - static_cast<size_t>(std::ranges::count(row, "")); }

/// The first rows that have any cell.
struct Sample {
  Sample(const TextFile& file, char delimiter, const RecordRules& rules, size_t enough_cells) {
    constexpr size_t kMostRows = 1000;
    constexpr size_t kFewestRows = 30;
    constexpr size_t kMostBytes = 1 << 24;
    RecordReader reader(file, delimiter, rules);
    reader.lines().located([&] {
      size_t cells = 0;
      size_t bytes = 0;
      for (size_t record = 0; reader.next(); ++record) {
        Words row(reader.cells().begin(), reader.cells().end());
        if (filled_cells(row) == 0) continue;
        cells += row.size();
        for (const std::string& cell : row) bytes += cell.size() + 1;
        rows.push_back(std::move(row));
        records.push_back(record);
        lines.push_back(reader.lines().number());
        if (rows.size() >= (cells < enough_cells ? kMostRows : kFewestRows) || (bytes > kMostBytes && rows.size() > 2))
          return;
      }
      is_whole = true;
    });
  }

  /// The commonest `measure` of the rows; among equals the larger.
  size_t usual(size_t (*measure)(const Words&)) const {
    std::map<size_t, size_t> counts;
    for (const Words& row : rows) counts[measure(row)] += starts_as_comment(row[0]) ? 1 : rows.size();
    size_t best = 0;
    for (const auto& [value, count] : counts) best = best == 0 || count >= counts[best] ? value : best;
    return best;
  }
  size_t usual_width() const {
    return usual([](const Words& row) { return row.size(); });
  }

  std::vector<Words> rows;
  std::vector<size_t> records;  ///< the number of each row among all records
  std::vector<size_t> lines;
  bool is_whole = false;  ///< whether the file has no more
};

/// The share of the lines that a separator divides alike, plus the share of numbers among the cells that it gives.
double fitness_of(char delimiter, const TextFile& file, RecordRules rules) {
  if (rules.quotes.empty()) rules.quotes = "yes";
  const Sample sample(file, delimiter, rules, 200);
  const size_t width = sample.usual_width();
  double lines = 0;
  double regular = 0;
  double cells = 0;
  double numbers = 0;
  for (const Words& row : sample.rows) {
    if (starts_as_comment(row[0])) continue;
    lines += 1;
    regular += row.size() == width ? 1 : 0;
    cells += static_cast<double>(filled_cells(row));
    for (const std::string& cell : row) numbers += parse_number(cell) || parse_number(cell, ',') ? 1 : 0;
  }
  // Blanks also stand inside names and sentences.
  if (width < 2 || lines == 0 || (delimiter == kBlanks && (numbers == 0 || regular < 0.75 * lines))) return 0;
  const double fitness = regular / lines + numbers / cells;
  return delimiter == kBlanks && numbers <= cells / 2 ? fitness / 10 : fitness;
}

char choose_delimiter(const TextFile& file, const ReadOptions& options) {
  const std::string& given = options.delimiter;
  const std::map<std::string, char> words{
      {"tab", '\t'}, {"\\t", '\t'}, {"blank", kBlanks}, {"comma", ','}, {"semicolon", ';'}};
  if (words.contains(given)) return words.at(given);
  if (given.size() > 1 || given == "\"")
    refuse("--delimiter must be one character, or tab, blank, comma or semicolon.");
  if (!given.empty()) return given[0];
  char best = ',';
  double best_fitness = 0;
  for (const char candidate : {'\t', ';', ',', '|', kBlanks}) {
    double fitness = 0;
    try {
      fitness = fitness_of(candidate, file, options.records);
    } catch (const InputError&) {  // Quotes need not close under the wrong separator.
    }
    if (fitness > best_fitness) std::tie(best, best_fitness) = std::pair(candidate, fitness);
    // Tabs do not stand in the text of lines that something else divides.
    if (candidate == '\t' && fitness >= 0.75) break;
  }
  return best;
}

class Detector {
 public:
  Detector(const TextFile& file, const ReadOptions& options)
      : path_(file.path),
        options_(options),
        dialect_{.delimiter = choose_delimiter(file, options), .header = {}},
        sample_(file, dialect_.delimiter, options.records, 50'000) {
    if (sample_.rows.empty()) refuse("{} has no rows.", path_);
    // Separators at the end of every line make no columns.
    const size_t written = sample_.usual_width();
    for (const Words& row : sample_.rows) {
      for (size_t c = 0; c < row.size() && row.size() == written; ++c)
        dialect_.width = std::max(dialect_.width, row[c].empty() ? 0 : c + 1);
    }
  }

  Dialect run() {
    const size_t first = first_row();
    Words names = sample_.rows[first];
    const FirstRow verdict = judge(first);
    if (verdict == FirstRow::kUnclear) {
      refuse("{}: the first row, {}, could be data or a header. Give --header yes or --header no.", path_,
             shown(join(names, " ")));
    }
    for (size_t r = 0; r < first; ++r) {
      if (!starts_as_comment(sample_.rows[r][0]))
        options_.note(fmt::format("{}: passing over the title {}", path_, shown(join(sample_.rows[r], " "))));
    }
    dialect_.records_above = first == 0 ? 0 : sample_.records[first - 1] + 1;
    if (verdict == FirstRow::kHeader) {
      if (first + 1 == sample_.rows.size()) refuse("{} has a header but no rows.", path_);
      dialect_.records_above = sample_.records[first] + 1;
      dialect_.header = as_header(names);
      dialect_.width = dialect_.header.size();
    }
    dialect_.decimal_mark = options_.decimal.empty() ? decimal_mark(first) : options_.decimal[0];
    refuse_sums(dialect_.header.empty() ? first : first + 1);
    return dialect_;
  }

 private:
  /// A name for each column. NumPy's savetxt writes them as a comment, and R leaves out that of its row names.
  Words as_header(Words row) const {
    if (row[0] == "#" && row.size() > dialect_.width) row.erase(row.begin());
    if (row[0].starts_with("# ")) row[0] = trimmed(std::string_view(row[0]).substr(1));
    if (row.size() + 1 == dialect_.width) row.insert(row.begin(), "");
    while (row.size() > dialect_.width && row.back().empty()) row.pop_back();
    row.resize(std::max(row.size(), dialect_.width));
    return row;
  }

  FirstRow judge(size_t first) const {
    if (!options_.header.empty()) return options_.header == "yes" ? FirstRow::kHeader : FirstRow::kData;
    std::vector<Words> rows{as_header(sample_.rows[first])};
    for (size_t r = first + 1; r < sample_.rows.size(); ++r) {
      const Words& row = sample_.rows[r];
      const bool may_be_header = row == sample_.rows[first] && std::ranges::none_of(row, looks_numeric);
      if (!starts_as_comment(row[0]) && !may_be_header) rows.emplace_back(row).resize(rows[0].size());
    }
    return judge_first_row(rows, options_.known);
  }

  bool is_word_above_numbers(size_t r) const {
    const std::string& cell = sample_.rows[r][0];
    return !looks_numeric(cell) && !is_missing_number(cell) && looks_numeric(sample_.rows.back()[0]);
  }

  /// The row after the titles and comments. A line that fills fewer cells than the header below it is a title.
  /// Without a header, only a line of words above numbers is.
  size_t first_row() const {
    const std::vector<Words>& rows = sample_.rows;
    const size_t half = std::max<size_t>(1, sample_.usual(filled_cells) / 2);
    const auto is_sparse = [&](size_t r) {
      const auto starts_alike = [&](const Words& row) { return row[0] == rows[r][0] && filled_cells(row) > half; };
      return dialect_.width > 1 && filled_cells(rows[r]) <= half &&
             (rows[r][0].empty() || std::ranges::none_of(rows, starts_alike));
    };
    const auto is_heading = [&](size_t r) { return r + 1 < rows.size() && judge(r) == FirstRow::kHeader; };
    size_t full = 0;
    while (full + 1 < rows.size() && (is_sparse(full) || starts_as_comment(rows[full][0]))) ++full;
    const auto has_no_number = [&](size_t r) { return std::ranges::none_of(rows[r], looks_numeric); };
    while (options_.header.empty() && full + 1 < rows.size() &&
           filled_cells(rows[full]) < filled_cells(rows[full + 1]) && has_no_number(full + 1) && is_heading(full + 1))
      ++full;
    if (is_heading(full) &&
        (options_.header.empty() || full == 0 || filled_cells(rows[0]) == 1 || starts_as_comment(rows[0][0])))
      return full;

    size_t first = 0;
    while (first < full && (starts_as_comment(rows[first][0]) || is_word_above_numbers(first))) ++first;
    if (first == 0) return 0;
    const Words& last_title = rows[first - 1];
    if (last_title.size() == 1 && dialect_.width == 2 && dialect_.delimiter == ',' && options_.delimiter.empty() &&
        !starts_as_comment(last_title[0])) {
      refuse(
          "{} could be two columns under the title {}, or one column with decimal commas. Give --delimiter comma, or "
          "--delimiter semicolon.",
          path_, shown(last_title[0]));
    }
    const bool names_columns = starts_as_comment(last_title[0]) &&
                               filled_cells(as_header(last_title)) == dialect_.width &&
                               as_header(last_title).size() == dialect_.width;
    return names_columns && is_heading(first - 1) ? first - 1 : first;
  }

  /// The first or the last row of numbers is a total if they are the sums of the others, however it is labelled.
  void refuse_sums(size_t first) const {
    constexpr size_t kFewestTerms = 3;
    constexpr double kRounding = 1e-6;
    const auto number = [&](size_t r, size_t c) {
      return c < sample_.rows[r].size() ? parse_number(sample_.rows[r][c], dialect_.decimal_mark).value_or(0) : 0;
    };
    size_t last = sample_.rows.size() - 1;
    while (last > first && std::ranges::none_of(sample_.rows[last], looks_numeric)) --last;
    for (const size_t candidate : {first, last}) {
      size_t columns = 0;
      size_t sums = 0;
      for (size_t c = 0; c < dialect_.width && sample_.is_whole; ++c) {
        double total = 0;
        size_t terms = 0;
        for (size_t r = first; r <= last; ++r) {
          total += r == candidate ? 0 : number(r, c);
          terms += r != candidate && number(r, c) != 0 ? 1 : 0;
        }
        columns += terms >= kFewestTerms ? 1 : 0;
        sums += terms >= kFewestTerms && std::abs(total - number(candidate, c)) < kRounding * total ? 1 : 0;
      }
      if (sums >= 2 && 2 * sums > columns) {
        refuse("{0} line {1}: it has the sums of the other rows, so it is no object. Give --skip {1}.", path_,
               sample_.lines[candidate]);
      }
    }
  }

  char decimal_mark(size_t first) const {
    size_t commas = 0;
    size_t points = 0;
    std::string doubtful;  // A number whose mark could divide thousands, while no other's is surely decimal.
    bool is_sure = false;
    for (const Words& row : std::span(sample_.rows).subspan(dialect_.header.empty() ? first : first + 1)) {
      for (const std::string& cell : row) {
        const size_t mark = cell.find_first_of(".,");
        if (mark == std::string::npos || !parse_number(cell, cell[mark])) continue;
        ++(cell[mark] == ',' ? commas : points);
        const size_t sign = cell.starts_with('-') ? 1 : 0;
        is_sure = is_sure || cell.size() != mark + 4 || mark == sign || mark > sign + 3 || cell[sign] == '0';
        doubtful = cell;
      }
    }
    const char mark = commas > points ? ',' : '.';
    if (!is_sure && !doubtful.empty() && (mark == ',') != (dialect_.delimiter == ';')) {
      refuse("{0}: the mark in {1} could be decimal, or divide thousands. Give --decimal '{2}' or --strip '{2}'.",
             path_, shown(doubtful), mark);
    }
    return mark;
  }

  const std::string& path_;
  const ReadOptions& options_;
  Dialect dialect_;
  Sample sample_;
};

}  // namespace

Dialect detect_dialect(const std::string& path, const ReadOptions& options) {
  const TextFile file{path, options.encoding};
  return Detector(file, options).run();
}

bool is_comment(RowCells cells, const Dialect& dialect) {
  if (!starts_as_comment(cells[0])) return false;
  return dialect.delimiter == kBlanks || (cells.size() != dialect.width && std::ranges::none_of(cells, looks_numeric));
}

}  // namespace manywing
