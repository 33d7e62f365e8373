#include "training/stage_display.h"

namespace manywing {

StageDisplay::StageDisplay(Console& console, const StagePlan& plan, size_t rows, double epochs_done)
    : console_(&console), plan_(&plan), rows_(rows), epochs_at_start_(epochs_done) {}

std::string StageDisplay::title(size_t epoch) const {
  std::string name = plan_->layer == 0 ? plan_->name : fmt::format("{} {}", plan_->name, plan_->layer);
  for (const auto& [setting, value] : plan_->candidate) name += fmt::format(" {}={}", setting, value);
  return fmt::format("{:<8} epoch {:>{}}/{}", name, epoch, std::to_string(plan_->epochs).size(), plan_->epochs);
}

std::string StageDisplay::time_left(double epochs_done) const {
  const double per_epoch = since_start_.seconds() / (epochs_done - epochs_at_start_);
  return format_duration(per_epoch * (static_cast<double>(plan_->epochs) - epochs_done)) + " left";
}

void StageDisplay::after_step(double epochs_done) {
  if (!console_->is_due()) return;
  const double rate = (epochs_done - epochs_at_start_) * static_cast<double>(rows_) / since_start_.seconds();
  console_->show(title(std::min(plan_->epochs, static_cast<size_t>(epochs_done) + 1)),
                 epochs_done / static_cast<double>(plan_->epochs),
                 fmt::format("{:.0f} rows/s  {}{}", rate, time_left(epochs_done), last_loss_));
}

void StageDisplay::after_epoch(const EpochResult& result) {
  // A small data set has hundreds of epochs a second, and log.jsonl has them all.
  constexpr double kSecondsBetweenLines = 1;
  last_loss_ = fmt::format("  loss {:.5g}", result.loss());
  const bool is_last = result.epoch == plan_->epochs;
  if (!is_last && (console_->has_bar() || (since_line_ && since_line_->seconds() < kSecondsBetweenLines))) return;
  since_line_.emplace();

  std::string line = title(result.epoch) + last_loss_;
  Words validation;
  for (const char* name : {"loss", "accuracy", "mean_precision@100"}) {
    if (const auto value = find_figure(result.validation, name))
      validation.push_back(fmt::format("{} {:.4g}", name, *value));
  }
  line += fmt::format("  {:.0f} rows/s  ", static_cast<double>(result.rows) / result.seconds);
  line += is_last ? "took " + format_duration(since_start_.seconds()) : time_left(static_cast<double>(result.epoch));
  console_->say(validation.empty() ? line : line + "  validation: " + join(validation));
}

}  // namespace manywing
