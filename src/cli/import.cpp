#include "tables/import.h"
#include "cli/table_options.h"
#include "nuswide/import.h"
#include "tables/formats.h"

namespace manywing {
namespace {

struct ImportArguments {
  std::string out;
  ImportRequest files;
  NuswideImport release;
};

int run_nuswide(const ImportArguments& given) {
  NuswideImport release = given.release;
  require_one_of("--format", given.files.format, {"nuswide", "nuswide-lite"});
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

int run_import(const ImportArguments& given) {
  std::error_code unusable;
  const fs::path first = given.files.sources.front();
  if (given.files.format.starts_with("nuswide") || (fs::is_directory(first, unusable) && !is_tenx_folder(first)))
    return run_nuswide(given);
  const ImportRequest files = checked(given.files);
  if (given.release.train_rows + given.release.test_rows > 0)
    refuse("--train-rows and --test-rows are for NUS-WIDE. For other data, set data.test_fraction in the config.");
  require_distinct(given.out, {files.sources.begin(), files.sources.end()});
  const char* verb = fs::exists(given.out) ? "Added to" : "Wrote";
  print(fmt::format("{} {}:\n{}", verb, given.out, import_files(files, given.out)));
  return 0;
}

}  // namespace

Command import_command() {
  const auto given = std::make_shared<ImportArguments>();
  std::vector<Option> options{
      {"SOURCE", "[NAME=]FILE[:PART]",
       "PART is columns such as 0-9,12,class (from 0), or a MAT variable such as X{2}. Or the folders of NUS-WIDE, "
       "whose --format is nuswide or nuswide-lite",
       &given->files.sources, true},
      {"--out", "FILE.h5", "The data file to make or add to; no array is ever replaced", &given->out, true},
      {"--train-rows", "N",
       "NUS-WIDE: draw this many images for /train, in place of the official split; the paper has 10000",
       &given->release.train_rows},
      {"--test-rows", "N", "And this many others for /test; the paper has 10000", &given->release.test_rows},
      {"--seed", "N", "Of the draw", &given->release.seed}};
  std::ranges::copy(import_options(given->files), std::inserter(options, options.begin() + 2));
  return {"import",
          "Make or extend a data file from CSV, ARFF, LIBSVM, Matrix Market, MAT or .npy files, or from NUS-WIDE.",
          options, [given] { return run_import(*given); }};
}

}  // namespace manywing
