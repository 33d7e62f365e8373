#include "run/start.h"

#include "config/write.h"
#include "run/checkpoint.h"
#include "run/stored_file.h"
#include "trained/model_file.h"
#include "training/memory/check.h"

namespace manywing {
namespace {

/// Resolves the config for the data, and opens that on every rank.
std::pair<Settings, TrainingSplits> settle(const Training& training, const Fallbacks& fallbacks,
                                           const std::vector<RowUse>& uses, Collective& collective) {
  const std::optional<Dataset>& given = training.data;
  const auto open = [&](const Settings& settings) {
    return (given ? *given : Dataset::open(settings.data.file)).anchored_at(settings.views.front().array);
  };
  const RankFacts job{collective.size(), collective.team_size()};
  std::set<std::string> config_keys;
  const std::string toml = collective.from_root("reading the config", [&] {
    Draft draft = read_draft(training.config, fallbacks);
    Settings& settings = draft.settings;
    config_keys = settings.config_keys;
    if (training.overrides_are_config) config_keys.insert(draft.overridden.begin(), draft.overridden.end());
    draft.dimensions = training.dimensions;
    if (draft.dimensions > 0) config_keys.insert("joint.hidden");
    // The run's own config.toml has every key, and says nothing of the user's.
    if (fallbacks.resumed != nullptr && config_keys.contains("format_version"))
      config_keys = fallbacks.resumed->config_keys;
    if (given) settings.data.file = given->source().file().empty() ? "" : fs::absolute(given->source().file());
    if (!settings.init_from.empty()) settings.init_from = model_path(settings.init_from);
    return to_toml(resolve(draft, facts_of(open(settings)), job));
  });
  std::optional<std::pair<Settings, TrainingSplits>> result;
  collective.together("opening the data", [&] {
    Settings settings = stored_settings({toml, {}, {}});
    settings.config_keys = config_keys;  // Only the root writes checkpoints.
    result.emplace(settings, TrainingSplits(open(settings), settings, uses, collective.size()));
  });
  return std::move(*result);
}

/// Merged members answer through one embedding, which must have room for all their scores.
void require_room_for_heads(const TrainedModel& model) {
  if (!model.settings.trains_members_apart()) return;
  size_t outputs = 0;
  for (const ParameterShape& shape : model.shapes())
    outputs += shape.role == Role::kBias && shape.layer.part().starts_with("tasks/") ? shape.columns : 0;
  if (outputs <= model.dimensions()) return;
  refuse(
      "members = {} needs an embedding of at least {} dimensions, one for each output of the tasks, and this has {}. "
      "Lengthen the last of joint.hidden, or set members = 1.",
      model.settings.members, outputs, model.dimensions());
}

/// The stored model under today's settings, which must not have changed in any way that matters.
Start continued_start(Start::Kind kind, const Training& training, TrainedModel stored, const RunFolder* folder,
                      Collective& collective) {
  const std::vector<RowUse>& uses = stored.schema.row_uses;
  const auto settled = settle(training, {.resumed = &stored.settings}, uses, collective);
  collective.on_root("comparing the settings", [&] {
    require_same_settings(stored.settings, settled.first, kind != Start::Kind::kModelOnly, folder->path());
    const std::string& groups = settled.first.data.groups;
    if (groups.empty()) return;
    const bool has_same_folds = draw_row_folds(settled.second, settled.first) == stored.schema.row_folds;
    if (has_same_folds && draw_row_uses(settled.second.data, settled.first) == uses) return;
    refuse(
        "{} holds a run on other data: the groups in {} now hold out other rows. Restore the data to resume it, or "
        "give another --out.",
        folder->path().string(), groups);
  });
  stored.settings = settled.first;
  return {kind, settled.second, std::move(stored)};
}

Start finished_start(const Training& training, const StoredFile& file, const RunFolder* folder,
                     Collective& collective) {
  Start start = continued_start(Start::Kind::kModelOnly, training, file.description(), folder, collective);
  start.model.parameters = file.parameters(start.model);
  for (const StagePlan& stage : plan_training(start.model).stages)
    start.progress.record.finished_stages.push_back(stage.epochs);
  return start;
}

/// From the newest checkpoint that an unbroken run with today's settings would have written, if there is one.
Start resumed_start(const Training& training, TrainedModel stored, RunFolder* folder, Collective& collective) {
  Start start = continued_start(Start::Kind::kUnfinished, training, std::move(stored), folder, collective);
  const Plan plan = plan_training(start.model);
  const auto is_on_plan = [&](const Node& file) { return lies_on(read_record(file), plan); };
  const auto file = StoredFile::share([&] { return folder->find_checkpoint(is_on_plan); }, collective);
  collective.together("checking the memory", [&] { require_room_for_model(start.model, start.data, collective); });
  if (!file) {
    collective.together("preparing the model", [&] { start.model.reset_parameters(); });
    return start;
  }
  start.model.parameters = file->parameters(start.model);
  start.progress = file->progress();
  start.log = file->log();
  start.checkpoint = file->name();
  if (ends_plan(start.progress.record, plan)) start.kind = Start::Kind::kTrained;
  return start;
}

}  // namespace

Start fresh_start(const Training& training, Collective& collective) {
  const auto find_source = [&]() -> std::optional<Node> {
    const std::string init_from = read_draft(training.config).settings.init_from;
    return init_from.empty() ? std::nullopt : std::optional(open_sealed(model_path(init_from)));
  };
  std::optional<TrainedModel> source;
  if (const auto file = StoredFile::share(find_source, collective)) {
    source = file->description();
    source->parameters = file->parameters(*source);
  }
  const auto settled = settle(training, {.inherited = source ? &source->settings : nullptr}, {}, collective);
  std::optional<Start> start;
  collective.together("checking the memory", [&] {
    start = Start{Start::Kind::kFresh, settled.second, TrainedModel(settled.first)};
    require_room_for_rows(start->model, start->data, collective);
  });
  TrainedModel& model = start->model;
  model.schema.row_uses = collective.from_root("drawing the held-out rows",
                                               [&] { return draw_row_uses(start->data.data, model.settings); });
  collective.together("surveying the data", [&] {
    start->data = TrainingSplits(start->data.data, model.settings, model.schema.row_uses, collective.size());
    const Split rows = start->data.training();
    for (Encoding& view : model.schema.views) survey(view, {rows});
    for (Encoding& task : model.schema.tasks) survey(task, {rows});
    model.schema.row_folds = draw_row_folds(start->data, model.settings);
    if (rows.has("ids")) model.schema.id_heading = join(rows.headings("ids"));
    if (source) inherit_encodings(*source, model);
    require_room_for_heads(model);
    require_room_for_model(model, start->data, collective);
  });
  // Not before all have checked: a rank would take another's parameters for memory that is lost to the job.
  collective.together("preparing the model", [&] {
    if (source) inherit_parameters(*source, start->model);
    start->model.reset_parameters();
  });
  return std::move(*start);
}

Start find_start(const Training& training, RunFolder* folder, Collective& collective) {
  const auto newest_checkpoint = [&] { return folder->find_checkpoint([](const Node& /*any*/) { return true; }); };
  if (const auto file = StoredFile::share(newest_checkpoint, collective))
    return resumed_start(training, file->description(), folder, collective);
  if (const auto file = StoredFile::share([&] { return folder->find_model(); }, collective))
    return finished_start(training, *file, folder, collective);
  collective.on_root("reading the run folder", [&] { folder->require_no_foreign_files(training.config.path); });
  return fresh_start(training, collective);
}

}  // namespace manywing
