#include <deque>

#include "data/schema/block_reader.h"
#include "training/memory/check.h"
#include "training/network/member_rows.h"
#include "training/network/merging.h"
#include "training/network/stages.h"
#include "training/resources.h"
#include "training/validator.h"

namespace manywing {
namespace {

TrainedModel lone_network(const TrainedModel& whole, size_t member) {
  Settings settings = whole.settings;
  settings.members = 1;
  settings.seed = Key(settings.seed).with("member").with(member).bits();
  TrainedModel model(settings);
  model.gpu = whole.gpu;
  model.schema.views = whole.schema.views;
  model.schema.tasks = whole.schema.tasks;
  model.reset_parameters();
  for (const ParameterShape& shape : model.shapes()) {
    if (shape.role == Role::kBins)
      model.parameters.set(shape.path(),
                           Matrix(whole.parameters.at(shape.layer.in_member(member), shape.role).values()));
  }
  return model;
}

/// One network with its own rows, which trains as if it were alone.
struct Member {
  Member(const Context& whole, const MemberRows& rows, size_t index, size_t threads)
      : model(lone_network(whole.model, index)),
        best(model),
        data(rows.data_of(index)),
        context{model,        *data,         alone, whole.on_gpu() ? 1 : std::min(threads, data->stream.lanes()),
                whole.engine, whole.steps_on},
        stage(make_finetune_stage(context)),
        validator(context, nullptr),
        losses(model.settings.tasks.size()) {}

  /// All that it takes to go on.
  std::map<std::string, Window> state() {
    std::map<std::string, Window> arrays = stage->state().replicated;
    for (auto& [path, parameter] : model.parameters) arrays["weights/" + path] = parameter.values();
    for (auto& [path, parameter] : best.parameters) arrays["best/" + path] = parameter.values();
    return arrays;
  }

  TrainedModel model;
  TrainedModel best;
  std::unique_ptr<TrainingData> data;
  SingleProcess alone;
  Context context;
  std::unique_ptr<Stage> stage;
  Validator validator;
  std::vector<ExactSum> losses;
  Figures figures;                      ///< of its last epoch
  std::atomic<size_t> turns_taken = 0;  ///< in this round
};

/// Trains the members side by side, each on one rank. Ranks send each other no weights but for a checkpoint.
class MembersStage final : public Stage {
 public:
  explicit MembersStage(const Context& context)
      : context_(context),
        rows_(context),
        crew_(std::clamp<size_t>(own_members(context.settings(), context.collective), 1, context.threads)) {
    for (size_t m = 0; m < context.settings().members; ++m) {
      const bool is_own = owner_of(m) == context.collective.rank();
      Member& member = members_.emplace_back(context, rows_, m, is_own ? context.threads / crew_.size() : 1);
      if (is_own) own_.push_back(&member);
      epoch_.steps = std::max(epoch_.steps, member.data->stream.steps());
      epoch_.rows += member.data->stream.assignment().training_rows();
    }
    // A round takes about a tenth of a second.
    constexpr double kRoundWork = 8e9;
    const double work = parameter_bytes(context.model) * static_cast<double>(context.settings().batch_size);
    const size_t every = context.settings().checkpoint.every_steps;
    epoch_.round_steps = static_cast<size_t>(std::max(1.0, kRoundWork / work));
    if (every > 0) epoch_.round_steps = std::min(epoch_.round_steps, every);
  }

  Words loss_names() const override { return names_in(context_.settings().tasks); }
  std::optional<OwnEpoch> own_epoch() const override { return epoch_; }

  void begin() override {
    for (Member& member : members_) member.stage->begin();
  }

  /// The steps of a round are put off until its last, so that a thread can stay with one member.
  void step(const Step& step, std::span<ExactSum> losses) override {
    ++waiting_steps_;
    if (!step.ends_round) return;
    const size_t first = step.number + 1 - std::exchange(waiting_steps_, 0);
    const bool ends_epoch = (step.number + 1) % epoch_.steps == 0;
    const BlasThreads one(1, 1);
    share_out(step.number + 1 - first + (ends_epoch ? 1 : 0), [&](Member& member, size_t turn) {
      const size_t number = first + turn;
      if (number > step.number) {
        member.stage->settle(member.losses);
        member.figures = member.validator.measure(true);
      } else if (number % epoch_.steps < member.data->stream.steps()) {
        const Key key(member.model.settings.seed);
        member.stage->step(step_of(member.context, key, number / epoch_.steps, number % epoch_.steps, true),
                           member.losses);
      }
    });
    move_losses_to(losses);
  }

  void settle(std::span<ExactSum> losses) override {
    for (Member* member : own_) member->stage->settle(member->losses);
    move_losses_to(losses);
  }

  /// The mean over the rows of all members.
  std::optional<Figures> validation() override {
    const Words names{"loss", Validator::kPredictionLoss, "accuracy"};
    std::vector<ExactSum> sums(2 * names.size());  // of each figure, and of the rows that have it
    for (const Member* member : own_) {
      const auto rows = static_cast<double>(member->validator.rows());
      for (size_t i = 0; i < names.size(); ++i) {
        const std::optional<double> value = find_figure(member->figures, names[i]);
        sums[2 * i].add(rows * value.value_or(0));
        sums[2 * i + 1].add(value ? rows : 0);
      }
    }
    context_.collective.sum(std::span(sums));
    Figures figures;
    for (size_t i = 0; i < names.size(); ++i) {
      if (const double rows = sums[2 * i + 1].value(); rows > 0)
        figures.emplace_back(names[i], sums[2 * i].value() / rows);
    }
    return figures;
  }

  bool keep_as_best() override {
    share_out(1, [](Member& member, size_t /*turn*/) {
      for (auto& [path, parameter] : member.best.parameters)
        copy(member.model.parameters.at(path).values(), parameter.values());
    });
    has_best_ = 1;
    return true;
  }

  void publish() override {
    Collective& collective = context_.collective;
    std::vector<const TrainedModel*> networks;
    for (size_t m = 0; m < members_.size(); ++m) {
      networks.push_back(has_best_ != 0 ? &members_[m].best : &members_[m].model);
      if (owner_of(m) == 0) continue;
      for (const auto& [name, values] : members_[m].state()) {
        Bytes bytes;
        pack_values<float>(bytes, values.flat());
        collective.broadcast_bytes(bytes, owner_of(m));
        Unpacker(bytes).take_values(values.flat());
      }
    }
    constexpr size_t kSampleRows = 2000;
    collective.on_root("merging the members",
                       [&] { merge_members(networks, inputs_of(rows_.sample(kSampleRows)), context_.model); });
    for (auto& [path, parameter] : context_.model.parameters) collective.broadcast_values(parameter.flat());
  }

  State state() override {
    State all{{}, {}, {{"members_have_best", &has_best_}}};
    for (size_t m = 0; m < members_.size(); ++m) {
      for (const auto& [name, values] : members_[m].state())
        all.replicated[fmt::format("members/{}/{}", m, name)] = values;
    }
    return all;
  }

  std::optional<std::string> divergence(std::span<const ExactSum> losses) const override {
    return members_.front().stage->divergence(losses);
  }

 private:
  size_t owner_of(size_t member) const { return member % context_.collective.size(); }

  void move_losses_to(std::span<ExactSum> losses) {
    for (Member* member : own_) {
      for (size_t t = 0; t < losses.size(); ++t) losses[t].add(std::exchange(member->losses[t], {}));
    }
  }

  /// Gives each of this rank's members its `turns`, in order. All those turns form one line, of which each thread takes
  /// an equal stretch (McNaughton's rule). A member that lies across a border starts on the later thread, at once, and
  /// ends on the earlier one, last.
  void share_out(size_t turns, const std::function<void(Member&, size_t turn)>& take) {
    for (Member* member : own_) member->turns_taken = 0;
    crew_.run([&](size_t thread) {
      const size_t start = thread * own_.size() * turns / crew_.size();
      const size_t end = (thread + 1) * own_.size() * turns / crew_.size();
      for (size_t i = start / turns; i * turns < end; ++i) {
        Member& member = *own_[i];
        const size_t first = (i + 1) * turns - std::min(end, (i + 1) * turns);
        const size_t last = (i + 1) * turns - std::max(start, i * turns);
        for (size_t round = 0; member.turns_taken < first; ++round) crew_.pause(round);
        for (size_t turn = first; turn < last; ++turn) take(member, turn);
        member.turns_taken = last;
      }
    });
  }

  Context context_;
  MemberRows rows_;
  std::deque<Member> members_;  ///< Those of other ranks are only a place for their state.
  std::vector<Member*> own_;
  ThreadCrew crew_;
  OwnEpoch epoch_{};
  size_t waiting_steps_ = 0;
  double has_best_ = 0;
};

}  // namespace

std::unique_ptr<Stage> make_members_stage(const Context& context) { return std::make_unique<MembersStage>(context); }

}  // namespace manywing
