#include "run/progress_display.h"

#include "core/text.h"

namespace manywing {
namespace {

std::string title(const StagePlan& stage, size_t epoch) {
  std::string name = stage.layer == 0 ? stage.name : fmt::format("{} {}", stage.name, stage.layer);
  for (const auto& [setting, value] : stage.candidate) name += fmt::format(" {}={}", setting, value);
  return fmt::format("{:<8} epoch {:>{}}/{}", name, epoch, std::to_string(stage.epochs).size(), stage.epochs);
}

}  // namespace

void ProgressDisplay::on_start(const TrainedModel& model, const Overview& overview) {
  rows_ = overview.training_rows;
  size_t parameters = 0;
  for (const auto& [path, parameter] : model.parameters) parameters += parameter.size();
  console_->say(fmt::format("{} with {}, {} and {}; {} training and {} validation rows{}; {} of {}; {}",
                            name_of(model.settings.model), counted(model.settings.views.size(), "view"),
                            counted(model.settings.tasks.size(), "task"), counted(parameters, "parameter"),
                            overview.training_rows, overview.validation_rows,
                            overview.is_synthetic ? " (synthetic)" : "", counted(overview.ranks, "rank"),
                            counted(overview.threads, "thread"), overview.kernels));
  if (model.settings.trains_members_apart()) {
    const size_t members = model.settings.members;
    const bool has_folds = !model.schema.row_folds.empty();
    console_->say(
        fmt::format("{} members{}", members, has_folds ? ", each validated on its own fold of the training rows" : ""));
    if (overview.ranks > members)
      console_->say(
          fmt::format("Only {} ranks have a member. With members = 1, all ranks would share one network", members));
  }
  if (const Figures weights = model.view_weights(); weights.size() > 1) {
    Words shown_weights;
    for (const auto& [view, weight] : weights)
      shown_weights.push_back(fmt::format("{} {:.2g}", printable(view), weight));
    console_->say("The weights of the views: " + join(shown_weights));
  }
  if (const std::string& groups = model.settings.data.groups; !groups.empty())
    console_->say(fmt::format("Rows with the same {} are held out together", shown(groups)));
  if (const ParallelSettings& own = model.settings.parallel; own.rate_factor != 1 || own.epoch_factor != 1) {
    console_->say(fmt::format("Batches of {} rows, with the rates times {} and the epochs times {}",
                              model.settings.batch_size, own.rate_factor, own.epoch_factor));
  }
  Words inherited = model.inherited;
  std::erase_if(inherited, [](const std::string& path) {
    return path.starts_with("members/") && !path.starts_with("members/0/");
  });
  if (!inherited.empty()) console_->say(fmt::format("From {}: {}", model.settings.init_from, join(inherited)));
}

void ProgressDisplay::on_stage(const StagePlan& /*stage*/, double epochs_done) {
  epochs_at_start_ = epochs_done;
  since_start_ = Stopwatch();
  since_line_.reset();
  last_loss_.clear();
}

std::string ProgressDisplay::time_left(const StagePlan& stage, double epochs_done) const {
  const double per_epoch = since_start_.seconds() / (epochs_done - epochs_at_start_);
  return format_duration(per_epoch * (static_cast<double>(stage.epochs) - epochs_done)) + " left";
}

void ProgressDisplay::on_step(const StagePlan& stage, double epochs_done) {
  if (!console_->is_due()) return;
  const double rate = (epochs_done - epochs_at_start_) * static_cast<double>(rows_) / since_start_.seconds();
  console_->show(title(stage, std::min(stage.epochs, static_cast<size_t>(epochs_done) + 1)),
                 epochs_done / static_cast<double>(stage.epochs),
                 fmt::format("{:.0f} rows/s  {}{}", rate, time_left(stage, epochs_done), last_loss_));
}

void ProgressDisplay::on_epoch(const StagePlan& stage, const EpochResult& result) {
  // A small data set has hundreds of epochs a second, and log.jsonl has them all.
  constexpr double kSecondsBetweenLines = 1;
  last_loss_ = fmt::format("  loss {:.5g}", result.loss);
  const bool is_last = result.epoch == stage.epochs || result.ends_early;
  if (!is_last && (console_->has_bar() || (since_line_ && since_line_->seconds() < kSecondsBetweenLines))) return;
  since_line_.emplace();

  std::string line = title(stage, result.epoch) + last_loss_;
  Words validation;
  for (const char* name : {"loss", "accuracy", "mean_precision@100"}) {
    if (const auto value = find_figure(result.validation, name))
      validation.push_back(fmt::format("{} {:.4g}", name, *value));
  }
  line += fmt::format("  {:.0f} rows/s  ", static_cast<double>(result.rows) / result.seconds);
  line +=
      is_last ? "took " + format_duration(since_start_.seconds()) : time_left(stage, static_cast<double>(result.epoch));
  console_->say(validation.empty() ? line : line + "  validation: " + join(validation));
  if (result.ends_early) console_->say("The validation rows have stopped improving, so training ends here");
}

}  // namespace manywing
