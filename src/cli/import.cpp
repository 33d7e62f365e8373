#include "cli/command.h"
#include "importers/nuswide.h"

namespace manywing {
namespace {

class Import final : public Command {
 public:
  std::string name() const override { return "import"; }
  std::string summary() const override {
    return "Convert an unpacked download of NUS-WIDE or NUS-WIDE-Lite to a data file.";
  }

  std::vector<Option> options() override {
    return {{"SOURCE", "FOLDER", "Folders that hold the files, at any depth", &sources_, true},
            {"--out", "FILE.h5", "The data file to make; it must not exist", &out_, true},
            {"--format", "NAME", "nuswide or nuswide-lite, where the folders hold both", &format_},
            {"--train-rows", "N",
             "Draw this many images at random for /train, in place of the official split; the paper has 10000",
             &request_.train_rows},
            {"--test-rows", "N", "And this many others for /test; the paper has 10000", &request_.test_rows},
            {"--seed", "N", "Of the draw", &request_.seed}};
  }

  int run() override {
    const std::vector<std::string> formats{"nuswide", "nuswide-lite"};
    if (!format_.empty()) {
      if (std::ranges::count(formats, format_) == 0)
        refuse("--format cannot be \"{}\". {}", format_, suggest(format_, formats));
      request_.edition = format_ == formats[0] ? NuswideEdition::kFull : NuswideEdition::kLite;
    }
    if ((request_.train_rows == 0) != (request_.test_rows == 0)) {
      refuse("Give both --train-rows and --test-rows for a random draw, or neither for the official split.");
    }
    if (fs::exists(out_)) refuse("{} exists, and import replaces no data. Remove it, or give another --out.", out_);
    request_.folders.assign(sources_.begin(), sources_.end());
    Console console(Console::Level::kProgress);
    const std::string summary = import_nuswide(request_, out_, console);
    fmt::print("Wrote {} with {}\n", out_, summary);
    return 0;
  }

 private:
  std::vector<std::string> sources_;
  std::string out_;
  std::string format_;
  NuswideImport request_;
};

}  // namespace

std::unique_ptr<Command> import_command() { return std::make_unique<Import>(); }

}  // namespace manywing
