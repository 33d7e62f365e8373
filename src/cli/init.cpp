#include "cli/table_options.h"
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
  std::vector<Option> options = role_options(given->wishes);
  options.insert(options.begin(),
                 {"FILE", "FILE.h5", "The data file: HDF5, AnnData, MuData or 10x", &given->file, true});
  return {"init", "Print a config for a data file, with each array's role and likely type.", options,
          [given] { return run_init(*given); }};
}

}  // namespace manywing
