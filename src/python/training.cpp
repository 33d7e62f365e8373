// Proposing a config, and training while Python looks on.
#include "advice/advice.h"
#include "bindings.h"
#include "forks.h"
#include "parallel/cores.h"
#include "run/train.h"
#include "storage/files.h"

namespace manywing {
namespace {

/// Calls into Python from training, which runs without the GIL. An exception there, such as KeyboardInterrupt, becomes
/// a request to stop, so that all ranks end together and a run folder gets its checkpoint.
class Interpreter {
 public:
  /// `display` is a manywing._messages.Display, and must outlive this.
  explicit Interpreter(nb::handle display) : display_(display), width_(nb::cast<size_t>(display.attr("width"))) {}

  Screen screen() { return {width_, method("print"), method("warn"), method("redraw")}; }

  bool wants_stop() {
    // Another Python thread can make the GIL take 5 ms to get.
    constexpr double kSecondsBetweenLooks = 0.2;
    if (since_look_.seconds() >= kSecondsBetweenLooks) {
      call([] {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      });
      since_look_ = Stopwatch();
    }
    return error_ != nullptr;
  }

  void raise_any_error() const {
    if (error_) std::rethrow_exception(error_);
  }

 private:
  void call(const std::function<void()>& work) {
    with_gil([&] {
      try {
        work();
      } catch (const std::exception&) {
        if (!error_) error_ = std::current_exception();
      }
    });
  }

  Screen::Write method(const char* name) {
    return [this, name](const std::string& text) { call([&] { display_.attr(name)(text); }); };
  }

  nb::handle display_;
  size_t width_;
  Stopwatch since_look_;
  std::exception_ptr error_;
};

std::optional<TrainedModel> train_on(Collective& collective, Training training, const std::optional<fs::path>& run) {
  TrainingTurn turn(run || !read_draft(training.config).settings.init_from.empty());
  training.should_stop = [&turn, should_stop = training.should_stop] {
    turn.let_fork_pass();
    return should_stop();
  };
  if (!run) return train_in_memory(training, collective);
  std::optional<FinishedRun> finished = train_in_folder(training, *run, collective);
  return finished ? std::optional(std::move(finished->model)) : std::nullopt;
}

/// Nothing if another rank has asked to stop.
std::optional<TrainedModel> train(const Config& config, const std::shared_ptr<MemorySource>& data,
                                  const std::optional<fs::path>& run, Collective* ranks, nb::handle display,
                                  size_t dimensions) {
  Interpreter python(display);
  const Training training{config,
                          Dataset(data),
                          nb::cast<bool>(display.attr("shows_progress")),
                          [&] { return python.wants_stop(); },
                          python.screen(),
                          true,
                          dimensions};
  std::optional<TrainedModel> model = [&] {
    const GilRelease release;
    SingleProcess alone(usable_cores());
    return train_on(ranks != nullptr ? *ranks : alone, training, run);
  }();
  python.raise_any_error();
  return model;
}

/// Without the keys that the config has for a task which `resolve` is yet to add.
Settings read_typed(const Config& config) {
  Draft draft = read_draft(config);
  std::erase_if(draft.settings.tasks,
                [&](const TaskSettings& task) { return !draft.given.contains("tasks." + task.name + ".type"); });
  return draft.settings;
}

/// Also gives what `init` would tell the user.
std::pair<Config, Words> propose(const std::shared_ptr<MemorySource>& data, const Words& labels,
                                 const std::string& groups, const std::string& weights, const std::string& batch_key,
                                 Wishes::Target target, bool paper, const Words& overrides) {
  Words remarks;
  const Wishes wishes{.labels = labels,
                      .relevance = "",
                      .groups = groups,
                      .weights = weights,
                      .batch_key = batch_key,
                      .paper = paper,
                      .target = target,
                      .overrides = overrides,
                      .has_roles = true};
  Config config;
  config.overrides = overrides;
  config.toml = propose_config(Dataset(data), wishes, [&](const std::string& text) { remarks.push_back(text); });
  return {config, remarks};
}

}  // namespace

void bind_training(nb::module_& module) {
  nb::class_<Collective>(module, "Ranks");  // NOLINT(bugprone-unused-raii): it only makes the type known
  nb::enum_<Wishes::Target>(module, "Target")
      .value("GUESSED", Wishes::Target::kGuessed)
      .value("CLASSES", Wishes::Target::kClasses)
      .value("NUMBERS", Wishes::Target::kNumbers);
  nb::class_<Config>(module, "Config")
      .def_static("from_file", &Config::from_file)
      .def_rw("overrides", &Config::overrides)
      .def("read", read_typed);
  module.def("propose", propose, WithoutGil());
  module.def("train", train, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

}  // namespace manywing
