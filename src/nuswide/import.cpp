#include <strings.h>

#include <cmath>
#include <deque>
#include <limits>
#include <unordered_map>

#include "core/random.h"
#include "nuswide/import.h"
#include "nuswide/text_table.h"
#include "storage/array_writer.h"
#include "storage/hdf5_file.h"

namespace manywing {
namespace {

using Layout = ArrayWriter::Layout;

struct ArrayFiles {
  std::string array;
  size_t columns;
  float most;  ///< of whole numbers from 0; 0 for real values
  Layout layout;
  Stored stored;
  NuswideFiles files;
};

/// The release's one defect: line 78,373 of this file. Read as 0, the totals agree with AllLabels.
bool is_known_defect(const TextTable& table, float value) {
  return value == -1130179 && ::strcasecmp(fs::path(table.name()).filename().c_str(), "Labels_lake_Train.txt") == 0;
}

/// Numbers the images: Train and then Test, or in the order of the unsplit files if the split is unknown.
class Images {
 public:
  /// `counted` are the files that give the numbers of rows.
  explicit Images(const NuswideFiles& counted) {
    for (const fs::path& path : counted.paths) parts_.emplace_back(path, TextTable(path).rows());
  }

  bool is_split() const { return parts_.size() == 2; }
  size_t count() const { return train_count() + (is_split() ? parts_[1].second : 0); }
  size_t train_count() const { return parts_[0].second; }

  /// The unsplit files are not Train followed by Test: only the image lists tell where an image is in them.
  void match_unsplit(const NuswideFiles& lists, const fs::path& all) {
    std::deque<TextTable> tables = open(lists);
    TextTable all_table = std::move(open({{all}}).front());
    std::unordered_multimap<std::string, std::uint32_t> rows;
    for (std::uint32_t row = 0; row < all_table.rows(); ++row) rows.emplace(all_table.text(row), row);
    for (TextTable& table : tables) {
      for (size_t row = 0; row < table.rows(); ++row) {
        const auto [first, end] = rows.equal_range(std::string(table.text(row)));
        if (first == end)
          refuse("{} names an image that {} lacks, or names it twice.", table.where(row), all_table.name());
        const auto earliest = std::min_element(first, end);
        unsplit_rows_.push_back(earliest->second);
        rows.erase(earliest);
      }
    }
  }

  /// Refuses files with other numbers of rows.
  std::deque<TextTable> open(const NuswideFiles& files) const {
    std::deque<TextTable> tables;
    for (const fs::path& path : files.paths) {
      const auto [witness, rows] = files.is_split() == is_split()
                                       ? parts_[tables.size()]
                                       : std::pair(parts_[0].first + " with its Test file", count());
      const TextTable& table = tables.emplace_back(path);
      if (table.rows() == rows) continue;
      const std::string place = table.rows() == 0     ? table.name() + " is empty"
                                : table.rows() < rows ? table.where(table.rows() - 1) + " is the last"
                                                      : table.where(rows) + " is one too many";
      refuse("{}: the file has {} rows, but {} has {}. Unpack both again.", place, table.rows(), witness, rows);
    }
    return tables;
  }

  /// The table and the row in it.
  std::pair<TextTable*, size_t> locate(std::deque<TextTable>& tables, size_t image) const {
    if (tables.size() == 1) return {&tables[0], is_split() ? unsplit_rows_[image] : image};
    return image < train_count() ? std::pair(&tables[0], image) : std::pair(&tables[1], image - train_count());
  }

 private:
  std::vector<std::pair<std::string, size_t>> parts_;
  std::vector<std::uint32_t> unsplit_rows_;
};

class Importer {
 public:
  Importer(const NuswideImport& request, Console& console)
      : tree_(request.folders, request.edition), console_(&console) {
    find_sources(request);
    number_images();
    choose_rows(request);
  }

  void write(const Node& root) {
    const std::array groups{root.create_group("train"), root.create_group("test")};
    if (!concepts_.empty()) write_concepts(root, groups);
    if (!lists_.empty()) write_ids(groups);
    if (const auto names = tree_.find("TagList1k.txt"); names && !tree_.tags().empty()) {
      TextTable table(*names);
      if (table.rows() != kTags) refuse("{} has {} tags, where {} are needed.", table.name(), table.rows(), kTags);
      root.write_texts("names/tags", table.texts());
    }
    for (const ArrayFiles& source : sources_) {
      std::deque<TextTable> tables = images_->open(source.files);
      std::vector<float> row(source.columns);
      write_array(source, groups, [&](size_t image) {
        read(tables, image, source.most, row);
        return std::span<const float>(row);
      });
    }
  }

  std::string summary() const {
    return fmt::format("{} training and {} test rows of {}: {}", rows_in(0), rows_in(1),
                       tree_.edition() == NuswideEdition::kLite ? "NUS-WIDE-Lite" : "NUS-WIDE", join(written_));
  }

 private:
  static constexpr size_t kTags = 1000;
  static constexpr std::uint8_t kLeftOut = 2;

  size_t rows_in(std::uint8_t split) const { return static_cast<size_t>(std::ranges::count(split_of_, split)); }

  void find_sources(const NuswideImport& request) {
    const auto real = [&](const char* array, const char* stem, size_t columns) {
      return ArrayFiles{array, columns, 0, Layout::kDense, Stored::kFloat32, tree_.features(stem)};
    };
    sources_ = {real("ch", "CH", 64),
                real("corr", "CORR", 144),
                real("edh", "EDH", 73),
                real("wt", "WT", 128),
                real("cm", "CM55", 225),
                {"bow", 500, std::numeric_limits<std::uint16_t>::max(), Layout::kDense, Stored::kUint16, tree_.words()},
                {"tags", kTags, 1, Layout::kSparse, Stored::kUint8, tree_.tags()}};
    concepts_ = tree_.concepts();
    lists_ = tree_.image_lists();
    std::vector<std::string> missing;
    for (const ArrayFiles& source : sources_) {
      if (source.files.empty()) missing.push_back(source.array);
    }
    std::erase_if(sources_, [](const ArrayFiles& source) { return source.files.empty(); });
    if (sources_.empty() && concepts_.empty()) {
      refuse(
          "{} holds no NUS-WIDE files, such as Train_Normalized_CH.dat or Labels_sky_Train.txt. Unpack the archives "
          "first.",
          request.folders.front().string());
    }
    if (concepts_.empty()) missing.emplace_back("concepts");
    if (!missing.empty())
      console_->warn(fmt::format("No files were found for: {}. The output will lack them.", join(missing)));
  }

  void number_images() {
    std::vector<NuswideFiles> all;
    for (const std::string& name : concepts_) all.push_back(tree_.labels(name));
    for (const ArrayFiles& source : sources_) all.push_back(source.files);
    const auto split = std::ranges::find_if(all, &NuswideFiles::is_split);
    const auto unsplit = std::ranges::find_if_not(all, &NuswideFiles::is_split);
    const auto whole_list = tree_.find("Imagelist.txt");
    if (unsplit != all.end() && lists_.is_split() && whole_list) {
      images_.emplace(split == all.end() ? lists_ : *split);
      return images_->match_unsplit(lists_, *whole_list);
    }
    if (unsplit != all.end() && split != all.end()) {
      refuse(
          "{} has all images in one file, while {} is split. Matching them takes Imagelist.txt, TrainImagelist.txt and "
          "TestImagelist.txt from ImageList.zip.",
          unsplit->paths[0].string(), split->paths[0].string());
    }
    images_.emplace(all.front());
    if (lists_.is_split() != images_->is_split()) lists_ = {};
  }

  void choose_rows(const NuswideImport& request) {
    const size_t wanted = request.train_rows + request.test_rows;
    if (wanted > images_->count())
      refuse("--train-rows and --test-rows ask for {} images, but there are {}.", wanted, images_->count());
    if (wanted == 0 && !images_->is_split()) {
      refuse(
          "These files have all images together, and the official split takes the three lists of ImageList.zip. Add "
          "them, or draw a split with --train-rows and --test-rows.");
    }
    const Permutation order(Key(request.seed).with("nuswide"), images_->count());
    for (size_t image = 0; image < images_->count(); ++image) {
      const size_t place = wanted == 0 ? image : order(image);
      const bool is_train = place < (wanted == 0 ? images_->train_count() : request.train_rows);
      split_of_.push_back(is_train ? 0 : wanted == 0 || place < wanted ? 1 : kLeftOut);
    }
  }

  void read(std::deque<TextTable>& tables, size_t image, float most, std::span<float> values) {
    const auto [table, row] = images_->locate(tables, image);
    table->read_numbers(row, values);
    for (size_t c = 0; most > 0 && c < values.size(); ++c) {
      if (values[c] == 0 || (values[c] > 0 && values[c] <= most && values[c] == std::floor(values[c]))) continue;
      if (!is_known_defect(*table, values[c])) {
        refuse("{}, value {} is {}, but must be {}.", table->where(row), c + 1, values[c],
               most == 1 ? "0 or 1" : fmt::format("a whole number from 0 to {}", most));
      }
      console_->warn(fmt::format("{} is -1130179, a known defect of the release. It is read as 0.", table->where(row)));
      values[c] = 0;
    }
  }

  void write_array(const ArrayFiles& source, const std::array<Node, 2>& groups,
                   const std::function<std::span<const float>(size_t)>& row_of) {
    std::vector<ArrayWriter> writers;
    for (const Node& group : groups)
      writers.emplace_back(group, source.array, source.columns, source.layout, source.stored);
    const Stopwatch watch;
    for (size_t image = 0; image < split_of_.size(); ++image) {
      const std::span<const float> row = row_of(image);
      if (split_of_[image] != kLeftOut) writers[split_of_[image]].append(row);
      if (image % 1024 != 1023 || !console_->is_due()) continue;
      console_->show(source.array, static_cast<double>(image) / static_cast<double>(split_of_.size()),
                     fmt::format("{:.0f} rows/s", static_cast<double>(image) / watch.seconds()));
    }
    for (ArrayWriter& writer : writers) writer.finish();
    console_->say(fmt::format("{:<9}{} rows of {} columns", source.array, split_of_.size(), source.columns));
    written_.push_back(source.array);
  }

  /// Each concept is a file, and so a column. As bits they all fit in memory.
  void write_concepts(const Node& root, const std::array<Node, 2>& groups) {
    std::vector<std::vector<bool>> columns;
    for (const std::string& name : concepts_) {
      if (console_->is_due())
        console_->show("concepts", static_cast<double>(columns.size()) / static_cast<double>(concepts_.size()), name);
      std::deque<TextTable> tables = images_->open(tree_.labels(name));
      std::vector<bool>& column = columns.emplace_back();
      for (size_t image = 0; image < images_->count(); ++image) {
        float value = 0;
        read(tables, image, 1, {&value, 1});
        column.push_back(value != 0);
      }
    }
    std::vector<float> row(columns.size());
    write_array({"concepts", row.size(), 1, Layout::kDense, Stored::kUint8, {}}, groups, [&](size_t image) {
      for (size_t c = 0; c < row.size(); ++c) row[c] = columns[c][image] ? 1 : 0;
      return std::span<const float>(row);
    });
    root.write_texts("names/concepts", concepts_);
  }

  void write_ids(const std::array<Node, 2>& groups) {
    std::array<std::vector<std::string>, 3> ids;
    size_t image = 0;
    for (TextTable& table : images_->open(lists_)) {
      for (std::string& id : table.texts()) ids[split_of_[image++]].push_back(std::move(id));
    }
    for (size_t split = 0; split < groups.size(); ++split) groups[split].write_texts("ids", ids[split]);
    written_.emplace_back("ids");
  }

  NuswideTree tree_;
  Console* console_;
  std::vector<ArrayFiles> sources_;
  std::vector<std::string> concepts_;
  NuswideFiles lists_;
  std::optional<Images> images_;
  std::vector<std::uint8_t> split_of_;  ///< for each image: 0 train, 1 test, or kLeftOut
  std::vector<std::string> written_;
};

}  // namespace

std::string import_nuswide(const NuswideImport& request, const fs::path& out, Console& console) {
  const WriteTurn turn(out);
  if (fs::exists(out))
    refuse("{} exists, and import replaces no data. Remove it, or give another --out.", out.string());
  Importer importer(request, console);
  write_hdf5(out, kDataFormat, [&](const Node& root) { importer.write(root); });
  return importer.summary();
}

}  // namespace manywing
