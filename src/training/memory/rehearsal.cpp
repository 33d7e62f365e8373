#include <limits>
#include <set>

#include "parallel/lone_team.h"
#include "training/memory/check.h"

namespace manywing {
namespace {

/// The root of a job whose other ranks send nothing. A stage that is built on it takes the memory of a real one, and
/// if it fails, no rank is left waiting for a message.
class SilentRanks final : public SingleProcess {
 public:
  explicit SilentRanks(const Collective& real)
      : SingleProcess(real.cores()), size_(real.size()), team_size_(real.team_size()) {}

  size_t size() const override { return size_; }
  size_t team_size() const override { return team_size_; }
  std::unique_ptr<HostTeam> form_team(size_t floats, size_t floats_for_each, bool of_all) override {
    if (team_size_ == 1 || (of_all && team_size_ < size_)) return nullptr;
    return std::make_unique<LoneTeam>(floats + team_size_ * floats_for_each, *this, team_size_);
  }

 private:
  size_t size_;
  size_t team_size_;
};

/// The copies that come and go while a stage runs.
Needs passing_copies(const Context& context, Stage& stage, bool keeps_best) {
  const Settings& settings = context.settings();
  const RowAssignment& rows = context.data.stream.assignment();
  const double parameters = parameter_bytes(context.model);
  const auto team = static_cast<double>(settings.parallel.shared_memory ? context.collective.team_size() : 1);
  const bool sends_gradient = team < static_cast<double>(context.collective.size());
  // A harmonium makes its starting values anew, and EM sums its statistics, which are wider, through a copy.
  const double copies = settings.is_topic_model() ? 3 : settings.is_harmonium() ? 1 : 0;
  Needs needs{{Need::Cause::kModel, keeps_best ? parameters : 0, Need::Holder::kRoot},
              {Need::Cause::kModel, (copies + (sends_gradient ? 1 / team : 0)) * parameters},
              // As the stage ends, each rank takes its weights back, while a team's memory is still mapped whole.
              {Need::Cause::kModel, team > 1 ? parameters : 0, Need::Holder::kEveryRank, Need::Ahead::kMapping},
              classifier_need(context.model, static_cast<double>(rows.training_rows()))};
  // A checkpoint gathers the state of all lanes, and sorts it.
  for (const auto& [name, parts] : stage.state().per_lane) {
    needs.push_back({settings.is_topic_model() ? Need::Cause::kTopics : Need::Cause::kBatch,
                     floats(static_cast<double>(3 * rows.lanes() * parts.front().columns))});
  }
  return needs;
}

/// A step that only rehearses takes the GPU's memory, and so is refused if there is too little.
void rehearse_step(const Context& context, Stage& stage) {
  std::vector<ExactSum> losses(stage.loss_names().size());
  stage.step(stage.own_epoch() ? Step{{}, {Key(0), {}}, 0} : step_of(context, Key(0), 0, 0, false), losses);
}

}  // namespace

void require_room_for_stages(const Context& context, const Plan& plan, const Record& record, const RowBudget& budget,
                             const Validator& validator) {
  const Settings& settings = context.settings();
  const bool calls_blas = context.engine == Engine::kBlas || validator.has_relevance();
  const Need::Ahead blocks = budget.buffer_bytes > 0 ? Need::Ahead::kBoth : Need::Ahead::kNothing;
  const Needs beside = standing_needs(context.model, context.collective, calls_blas) +
                       Needs{{Need::Cause::kRows, budget.loaded_bytes, Need::Holder::kEveryRank, blocks},
                             {Need::Cause::kValidation, validator.working_bytes(), Need::Holder::kRoot}};
  SilentRanks alone(context.collective);
  const Context rehearsal{context.model,   context.data,   alone,
                          context.threads, context.engine, {context.steps_on.gpu, context.steps_on.arithmetic, true}};
  std::set<std::pair<std::string, size_t>> built;  // Candidates differ only in their numbers.
  for (const StagePlan& own : std::span(plan.stages).subspan(record.finished_stages.size())) {
    if (own.epochs == 0 || !built.emplace(own.name, own.layer).second) continue;
    const bool keeps_best = own.validation == StagePlan::Validation::kSelection && plan.select != Selector::kLast &&
                            validator.rows() > 0 && (own.epochs > 1 || !own.candidate.empty());
    context.collective.together("checking the memory", [&] {
      if (context.collective.place_on_host() > 0) return;
      std::unique_ptr<Stage> stage;  // It allocates as it goes, which must not be refused.
      const auto make = [&] {
        stage = own.make(rehearsal);
        if (context.on_gpu()) rehearse_step(rehearsal, *stage);
      };
      MemoryLimits(context.collective)
          .watch(settings.is_topic_model() ? Need::Cause::kTopics : Need::Cause::kBatch, beside,
                 std::numeric_limits<double>::infinity(), make,
                 [&] { return passing_copies(rehearsal, *stage, keeps_best); });
    });
  }
}

}  // namespace manywing
