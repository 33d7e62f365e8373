#include <cmath>

#include "cli/command.h"
#include "cli/descriptions.h"
#include "core/text.h"
#include "inference/model_file.h"
#include "inference/topics.h"

namespace manywing {
namespace {

class Inspect final : public Command {
 public:
  std::string name() const override { return "inspect"; }
  std::string summary() const override {
    return "Describe a data file, a run, or a model with each topic's strongest columns.";
  }

  std::vector<Option> options() override {
    return {{"PATH", "PATH", "A data file, a run folder, a model or a checkpoint", &model_, true},
            {"--top", "N", "Columns to show at each end of a topic; 0 for no topics", &top_},
            {"--view", "NAME",
             "Show this view's columns; may be repeated. By default, the views that have names, or else all", &views_}};
  }

  int run() override {
    if (fs::is_directory(model_)) {
      fmt::print("{}", describe_run(model_));
      if (!fs::exists(model_path(model_))) return 0;
    } else if (!is_sealed(model_)) {
      fmt::print("{}", describe_data(model_));
      return 0;
    }
    const TrainedModel model = load_model(model_);
    const Settings& settings = model.settings;
    const std::vector<size_t> shown = choose_views(model);
    fmt::print("{} with {} topics\n", settings.model, model.encoder()->dimensions());
    const auto describe = [](const char* kind, const ArraySettings& array, const Encoding& encoding) {
      const std::string steps = join(array.transform.value_or(Words()));
      fmt::print("  {} {}: {}, {} columns{}\n", kind, printable(array.name), array.type, encoding.width(),
                 steps.empty() ? "" : "; " + steps);
    };
    for (size_t v = 0; v < model.views.size(); ++v) describe("view", settings.views[v], model.views[v]);
    for (size_t t = 0; t < model.tasks.size(); ++t) describe("task", settings.tasks[t], model.tasks[t]);
    for (const auto& [setting, value] : model.chosen)
      fmt::print("  chosen on the validation rows: {} = {}\n", setting, value);
    if (top_ == 0) return 0;

    std::vector<std::vector<TopicColumns>> topics;
    for (const size_t view : shown) topics.push_back(strongest_columns(model, view, top_));
    for (size_t k = 0; k < topics.front().size(); ++k) {
      fmt::print("\ntopic {}\n", k);
      for (size_t i = 0; i < shown.size(); ++i) {
        print_end(settings.views[shown[i]].name, '+', topics[i][k].raising);
        print_end(settings.views[shown[i]].name, '-', topics[i][k].lowering);
      }
    }
    return 0;
  }

 private:
  std::vector<size_t> choose_views(const TrainedModel& model) const {
    Words names;
    for (const ViewSettings& view : model.settings.views) names.push_back(view.name);
    for (const std::string& view : views_) {
      if (std::ranges::count(names, view) == 0)
        refuse("--view: the model has no view \"{}\". {}", view, suggest(view, names));
    }
    const bool any_named = std::ranges::any_of(model.views, [](const Encoding& view) { return !view.names.empty(); });
    std::vector<size_t> shown;
    for (size_t v = 0; v < names.size(); ++v) {
      if (views_.empty() ? !any_named || !model.views[v].names.empty() : std::ranges::count(views_, names[v]) > 0)
        shown.push_back(v);
    }
    return shown;
  }

  static void print_end(const std::string& view, char sign, const std::vector<ColumnEffect>& columns) {
    Words items;
    for (const auto& [column, effect] : columns) items.push_back(fmt::format("{} {:.2g}", column, std::abs(effect)));
    if (!items.empty()) fmt::print("  {}\n", printable(fmt::format("{} {}  {}", view, sign, join(items))));
  }

  std::string model_;
  size_t top_ = 6;
  std::vector<std::string> views_;
};

}  // namespace

std::unique_ptr<Command> inspect_command() { return std::make_unique<Inspect>(); }

}  // namespace manywing
