#include "config/write.h"
#include "run/start.h"

namespace manywing {
namespace {

bool is_free_to_change(const std::string& key, const Settings& stored) {
  if (key.starts_with("evaluate.")) {
    return !stored.selects_by_retrieval() || key == "evaluate.gallery" || key == "evaluate.baseline_rows";
  }
  // The data file may move: what it holds is checked by its fingerprints.
  return key.starts_with("checkpoint.") || key == "threads" || key == "device" || key == "parallel.shared_memory" ||
         key == "data.file" || key == "data.memory" || key == "impute.rows";
}

}  // namespace

void require_same_settings(const Settings& stored, const Settings& now, bool has_checkpoints, const std::string& run) {
  constexpr size_t kMostNamed = 6;
  Words changes;
  for (const auto& [key, before, after] : differences(stored, now)) {
    if (is_free_to_change(key, stored)) continue;
    // A view or task that came or went is named once, by its type.
    if ((before == "absent" || after == "absent") && !key.ends_with(".type")) continue;
    const bool is_epochs = key == "pretrain.epochs" || key == "finetune.epochs";
    const bool has_grown = is_epochs && std::stoull(after) > std::stoull(before);
    if (has_grown && has_checkpoints) continue;
    if (changes.size() < kMostNamed)
      changes.push_back(fmt::format("{} was {} and is now {}{}", key, before, after,
                                    has_grown ? ", which takes the checkpoints that the folder has lost" : ""));
  }
  if (changes.empty()) return;
  refuse("{} holds a run with other settings: {}. Restore them to resume it, or give another --out.", run,
         join(changes, "; "));
}

void require_same_data(const std::map<std::string, std::uint64_t>& stored, const TrainedModel& now,
                       const std::string& run) {
  for (const auto* side : {&now.schema.fingerprints, &stored}) {
    for (const auto& [array, fingerprint] : *side) {
      if (stored.contains(array) && now.schema.fingerprints.contains(array) &&
          stored.at(array) == now.schema.fingerprints.at(array))
        continue;
      refuse(
          "{} holds a run on other data: {}:{} is not what it was trained on. Restore the data to resume it, or give "
          "another --out.",
          run, now.settings.data.file.empty() ? "memory" : now.settings.data.file, array);
    }
  }
}

bool lies_on(const Record& record, const Plan& plan) {
  const size_t stage = record.finished_stages.size();
  if (stage >= plan.stages.size()) return false;
  for (size_t i = 0; i < stage; ++i) {
    if (record.finished_stages[i] != plan.stages[i].epochs) return false;
  }
  if (plan.stages[stage].anneals) return record.planned_epochs == plan.stages[stage].epochs;
  return record.epoch + (record.step > 0 ? 1 : 0) <= plan.stages[stage].epochs;
}

bool ends_plan(const Record& record, const Plan& plan) {
  const auto ahead = std::span(plan.stages).subspan(record.finished_stages.size());
  const auto is_empty = [](const StagePlan& stage) { return stage.epochs == 0; };
  return record.epoch == ahead.front().epochs && std::ranges::all_of(ahead.subspan(1), is_empty);
}

}  // namespace manywing
