#include "importers/import.h"
#include "cli/command.h"
#include "core/text.h"

namespace manywing {
namespace {

struct Arguments {
  std::string out;
  ImportRequest files;
  NuswideImport release;
};

int run_nuswide(const Arguments& given) {
  NuswideImport release = given.release;
  if (!given.files.format.empty())
    release.edition = given.files.format == "nuswide-lite" ? NuswideEdition::kLite : NuswideEdition::kFull;
  if ((release.train_rows == 0) != (release.test_rows == 0)) {
    refuse("Give both --train-rows and --test-rows for a random draw, or neither for the official split.");
  }
  release.folders.assign(given.files.sources.begin(), given.files.sources.end());
  Console console(Console::Level::kProgress);
  print(fmt::format("Wrote {} with {}\n", given.out, import_nuswide(release, given.out, console)));
  return 0;
}

int run(const Arguments& given) {
  ImportRequest files = given.files;
  require_one_of("--format", files.format,
                 {"csv", "tsv", "text", "arff", "libsvm", "mat", "npy", "nuswide", "nuswide-lite"});
  require_one_of("--header", files.options.header, {"yes", "no"});
  require_one_of("--case", files.options.letter_case, {"fold", "keep"});
  require_one_of("--empty-rows", files.options.empty_rows, {"skip", "mask"});
  require_one_of("--decimal", files.options.decimal, {".", ","});
  if (files.split == "names" || files.split == "." || files.split.find('/') != std::string::npos)
    refuse("--split cannot be \"{}\".", files.split);
  std::error_code unusable;
  if (files.format.starts_with("nuswide") || fs::is_directory(files.sources.front(), unusable))
    return run_nuswide(given);
  if (given.release.train_rows + given.release.test_rows > 0)
    refuse("--train-rows and --test-rows are for NUS-WIDE. For other data, set data.test_fraction in the config.");
  require_distinct(given.out, {files.sources.begin(), files.sources.end()});
  files.options.note = [](const std::string& text) { tell(printable(text)); };
  const char* verb = fs::exists(given.out) ? "Added to" : "Wrote";
  print(fmt::format("{} {}:\n{}", verb, given.out, import_files(files, given.out)));
  return 0;
}

}  // namespace

Command import_command() {
  const auto given = std::make_shared<Arguments>();
  ReadOptions& text = given->files.options;
  const std::vector<Option> options{
      {"SOURCE", "[NAME=]FILE[:PART]",
       "PART is columns such as 0-9,12,class (from 0), or a MAT variable such as X{2}. Or the folders of NUS-WIDE",
       &given->files.sources, true},
      {"--out", "FILE.h5", "The data file to make or add to; no array is ever replaced", &given->out, true},
      {"--split", "NAME", "Where the arrays go. By default train, unless the files are named for several splits",
       &given->files.split},
      {"--format", "NAME",
       "csv, tsv, text, arff, libsvm, mat, npy, nuswide or nuswide-lite; by default, as the file says",
       &given->files.format},
      {"--transpose", "NAME", "This array's source has an object in each column; may be repeated",
       &given->files.transposed},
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
       &given->release.train_rows},
      {"--test-rows", "N", "And this many others for /test; the paper has 10000", &given->release.test_rows},
      {"--seed", "N", "Of the draw", &given->release.seed}};
  return {"import", "Make or extend a data file from CSV, ARFF, LIBSVM, MAT or .npy files, or from NUS-WIDE.", options,
          [given] { return run(*given); }};
}

}  // namespace manywing
