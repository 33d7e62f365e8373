#include "cli/command.h"
#include "core/limits.h"
#include "data/synthetic.h"

namespace manywing {
namespace {

class Generate final : public Command {
 public:
  std::string name() const override { return "generate"; }
  std::string summary() const override { return "Write synthetic data in the shape of NUS-WIDE."; }

  std::vector<Option> options() override {
    return {{"--out", "FILE.h5", "Gets the arrays ch, corr, edh, wt, cm, bow, tags and concepts", &out_, true},
            {"--train-rows", "N", "Rows of /train", &train_rows_},
            {"--test-rows", "N", "Rows of /test", &test_rows_},
            {"--seed", "N", "The same seed gives the same data", &seed_}};
  }

  int run() override {
    if (train_rows_ == 0 || std::max(train_rows_, test_rows_) > limits::kRows) {
      refuse("--train-rows must be 1 to {0}, and --test-rows 0 to {0}.", limits::kRows);
    }
    generate_synthetic(out_, train_rows_, test_rows_, seed_);
    fmt::print(stderr, "Wrote {}: {} training and {} test rows of synthetic data\n", out_, train_rows_, test_rows_);
    return 0;
  }

 private:
  std::string out_;
  size_t train_rows_ = 10'000;
  size_t test_rows_ = 10'000;
  size_t seed_ = 1;
};

}  // namespace

std::unique_ptr<Command> generate_command() { return std::make_unique<Generate>(); }

}  // namespace manywing
