#include "importers/import.h"

#include "cli/command.h"
#include "core/text.h"
#include "importers/nuswide.h"

namespace manywing {
namespace {

class Import final : public Command {
 public:
  std::string name() const override { return "import"; }
  std::string summary() const override {
    return "Make or extend a data file from CSV, ARFF, LIBSVM, MAT or .npy files, or from NUS-WIDE.";
  }

  std::vector<Option> options() override {
    ReadOptions& text = files_.options;
    return {
        {"SOURCE", "[NAME=]FILE[:PART]",
         "PART is columns such as 0-9,12,class (from 0), or a MAT variable such as X{2}. Or the folders of NUS-WIDE",
         &files_.sources, true},
        {"--out", "FILE.h5", "The data file to make or add to; no array is ever replaced", &out_, true},
        {"--split", "NAME", "Where the arrays go. By default train, unless the files are named for several splits",
         &files_.split},
        {"--format", "NAME",
         "csv, tsv, text, arff, libsvm, mat, npy, nuswide or nuswide-lite; by default, as the file says",
         &files_.format},
        {"--transpose", "NAME", "This array's source has an object in each column; may be repeated",
         &files_.transposed},
        {"--header", "yes|no", "Whether a text table has a row of names", &text.header},
        {"--delimiter", "MARK", "One character, or tab, blank, comma or semicolon", &text.delimiter},
        {"--decimal", "MARK", "The decimal mark: . or ,", &text.decimal},
        {"--text", "COLUMNS", "These columns hold categories or names, even if they look like numbers",
         &text.text_columns},
        {"--case", "fold|keep", "Whether categories that differ only in letter case are one, in lower case",
         &text.letter_case},
        {"--empty-rows", "skip|mask", "Whether a row of empty cells is a spacer, or an object without values",
         &text.empty_rows},
        {"--label-list", "FILE.xml", "Mulan's list of an ARFF file's labels; by default, the one beside it",
         &text.label_list},
        {"--train-rows", "N",
         "NUS-WIDE: draw this many images for /train, in place of the official split; the paper has 10000",
         &release_.train_rows},
        {"--test-rows", "N", "And this many others for /test; the paper has 10000", &release_.test_rows},
        {"--seed", "N", "Of the draw", &release_.seed}};
  }

  int run() override {
    require_one_of("--format", files_.format,
                   {"csv", "tsv", "text", "arff", "libsvm", "mat", "npy", "nuswide", "nuswide-lite"});
    require_one_of("--header", files_.options.header, {"yes", "no"});
    require_one_of("--case", files_.options.letter_case, {"fold", "keep"});
    require_one_of("--empty-rows", files_.options.empty_rows, {"skip", "mask"});
    require_one_of("--decimal", files_.options.decimal, {".", ","});
    if (files_.split == "names" || files_.split == "." || files_.split.find('/') != std::string::npos)
      refuse("--split cannot be \"{}\".", files_.split);
    std::error_code unusable;
    if (files_.format.starts_with("nuswide") || fs::is_directory(files_.sources.front(), unusable))
      return run_nuswide();
    if (release_.train_rows + release_.test_rows > 0)
      refuse("--train-rows and --test-rows are for NUS-WIDE. For other data, set data.test_fraction in the config.");
    require_distinct(out_, files_.sources);
    files_.options.note = [&](const std::string& text) { console_.say(printable(text)); };
    const char* verb = fs::exists(out_) ? "Added to" : "Wrote";
    const std::string summary = import_files(files_, out_);
    fmt::print("{} {}:\n{}", verb, out_, summary);
    return 0;
  }

 private:
  int run_nuswide() {
    if (!files_.format.empty())
      release_.edition = files_.format == "nuswide-lite" ? NuswideEdition::kLite : NuswideEdition::kFull;
    if ((release_.train_rows == 0) != (release_.test_rows == 0)) {
      refuse("Give both --train-rows and --test-rows for a random draw, or neither for the official split.");
    }
    if (fs::exists(out_)) refuse("{} exists, and import replaces no data. Remove it, or give another --out.", out_);
    release_.folders.assign(files_.sources.begin(), files_.sources.end());
    const std::string summary = import_nuswide(release_, out_, console_);
    fmt::print("Wrote {} with {}\n", out_, summary);
    return 0;
  }

  std::string out_;
  ImportRequest files_;
  NuswideImport release_;
  Console console_{Console::Level::kProgress};
};

}  // namespace

std::unique_ptr<Command> import_command() { return std::make_unique<Import>(); }

}  // namespace manywing
