#include "cli/command.h"
#include "cli/texts.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

struct InspectArguments {
  std::string path;
  size_t top = 6;
  Words views;
};

int run_inspect(const InspectArguments& given) {
  const bool is_run = fs::is_directory(given.path);
  if (is_run) print(describe_run(given.path));
  if (is_run && !fs::exists(model_path(given.path))) return 0;
  if (!is_run && !is_sealed(given.path)) {
    print(describe_data(given.path));
    return 0;
  }
  const TrainedModel model = load_model(given.path);
  print(describe_model(model) + describe_topics(model, given.views, given.top));
  return 0;
}

}  // namespace

Command inspect_command() {
  const auto given = std::make_shared<InspectArguments>();
  const std::vector<Option> options{
      {"PATH", "PATH", "A data file, a run folder, a model or a checkpoint", &given->path, true},
      {"--top", "N", "Columns to show at each end of a topic; 0 for no topics", &given->top},
      {"--view", "NAME",
       "Show this view's columns; may be repeated. By default, the views that have names, or else all", &given->views}};
  return {"inspect", "Describe a data file, a run, or a model with each topic's strongest columns.", options,
          [given] { return run_inspect(*given); }};
}

}  // namespace manywing
