#include "cli/command.h"
#include "cli/synthetic_data.h"
#include "core/limits.h"

namespace manywing {
namespace {

struct GenerateArguments {
  std::string out;
  size_t train_rows = 10'000;
  size_t test_rows = 10'000;
  size_t seed = 1;
  bool force = false;
};

int run_generate(const GenerateArguments& given) {
  if (given.train_rows == 0 || std::max(given.train_rows, given.test_rows) > limits::kRows) {
    refuse("--train-rows must be 1 to {0}, and --test-rows 0 to {0}.", limits::kRows);
  }
  require_replaceable(given.out, kSyntheticFile, given.force);
  generate_synthetic(given.out, given.train_rows, given.test_rows, given.seed);
  tell(fmt::format("Wrote {}: {} training and {} test rows of synthetic data", given.out, given.train_rows,
                   given.test_rows));
  return 0;
}

}  // namespace

Command generate_command() {
  const auto given = std::make_shared<GenerateArguments>();
  const std::vector<Option> options{
      {"--out", "FILE.h5", "Gets the arrays ch, corr, edh, wt, cm, bow, tags and concepts", &given->out, true},
      {"--train-rows", "N", "Rows of /train", &given->train_rows},
      {"--test-rows", "N", "Rows of /test", &given->test_rows},
      {"--seed", "N", "The same seed gives the same data", &given->seed},
      force_option(given->force)};
  return {"generate", "Write synthetic data in the shape of NUS-WIDE.", options,
          [given] { return run_generate(*given); }};
}

}  // namespace manywing
