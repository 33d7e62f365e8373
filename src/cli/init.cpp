#include "advice/advice.h"
#include "cli/command.h"

namespace manywing {
namespace {

struct Arguments {
  std::string file;
  Words labels;
};

int run(const Arguments& given) {
  print(propose_config(Dataset::open(given.file), given.labels));
  return 0;
}

}  // namespace

Command init_command() {
  const auto given = std::make_shared<Arguments>();
  const std::vector<Option> options{
      {"FILE", "FILE.h5", "The data file", &given->file, true},
      {"--labels", "ARRAY", "An array to predict and measure by; may be repeated. By default, those named like labels",
       &given->labels}};
  return {"init", "Print a config for a data file, with each array's likely type.", options,
          [given] { return run(*given); }};
}

}  // namespace manywing
