#include "advice/advice.h"
#include "cli/command.h"
#include "core/text.h"

namespace manywing {
namespace {

struct InitArguments {
  std::string file;
  Wishes wishes;
};

int run_init(const InitArguments& given) {
  print(
      propose_config(Dataset::open(given.file), given.wishes, [](const std::string& text) { tell(printable(text)); }));
  return 0;
}

}  // namespace

Command init_command() {
  const auto given = std::make_shared<InitArguments>();
  const std::vector<Option> options{
      {"FILE", "FILE.h5", "The data file: HDF5, AnnData, MuData or 10x", &given->file, true},
      {"--labels", "NAME",
       "An array or a column to predict and measure by; may be repeated. By default, those named like labels",
       &given->wishes.labels},
      {"--relevance", "NAME", "An array or a column of labels that only measure, and teach the model nothing",
       &given->wishes.relevance},
      {"--paper", "", "The method of Tran et al.: pretrained RBMs with sigmoid units", &given->wishes.paper}};
  return {"init", "Print a config for a data file, with each array's likely type.", options,
          [given] { return run_init(*given); }};
}

}  // namespace manywing
