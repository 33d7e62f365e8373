#include "support/small_job.h"
#include "training/network/task_loss.h"

namespace manywing {
namespace {

const std::string kViews = R"(
views.real = {type = "real", hidden = [4, 3], dropout = 0.2}
views.count = {type = "count", hidden = [3], mask = "mask"}
views.tags = {type = "binary", hidden = [3], dropout = 0.2}
views.words = {type = "replicated_softmax", array = "count", hidden = [2]}
views.codes = {type = "categorical", hidden = [2]}
joint.hidden = [5, 4]
finetune.dropout = 0.25
)";

const Words kTasks{"tasks.real = {type = 'regression', weight = 0.5}\n",
                   "tasks.flags = {type = 'logistic', mask = 'mask'}\n",
                   "tasks.count = {type = 'poisson'}\n",
                   "tasks.class = {type = 'multiclass', weight = 2}\n",
                   "tasks.places = {type = 'ranking'}\n",
                   "tasks.tags = {type = 'multilabel'}\n"};

/// Returns the names of the arrays that are trained.
Words expect_gradients(const std::string& toml, bool with_dropout) {
  SmallJob job(toml, 0.9F);
  const FreeLayers layers(job.context());
  const auto make_pass = [&] { return make_whole_pass(layers, job.context(), job.data.stream.lanes()); };
  TaskLoss objective(job.context(), make_pass, job.context().compute(), {});
  Learner learner(finetuned_arrays(job.context()), Optimizer::sgd(0), job.context().cooperation(), job.collective);
  std::optional<Gradient> gradient;
  const auto loss = [&] {
    std::vector<ExactSum> losses(job.model.settings.tasks.size());
    for (size_t number = 0; number < job.data.stream.steps(); ++number) {
      const Step step = job.step(number);
      learner.add_batch([&](size_t /*thread*/, GradientSum& sum) {
        objective.add_batch(step.batch, with_dropout ? std::optional(step.noise) : std::nullopt, sum, losses);
      });
    }
    gradient = learner.end_sum();
    double total = 0;
    for (const ExactSum& one : losses) total += one.value();
    return total;
  };
  Words names;
  for (const Trainable& array : learner.layout().arrays()) {
    SCOPED_TRACE(array.parameter->path());
    loss();
    expect_gradient(array.parameter->flat(), gradient->of(*array.parameter), loss);
    names.push_back(array.parameter->path());
  }
  return names;
}

TEST(Backprop, EveryGradientOfEachTaskMatchesFiniteDifferences) {
  for (const std::string& task : kTasks) {
    SCOPED_TRACE(task);
    expect_gradients("views.real = {type = 'real', hidden = [4]}\njoint.hidden = [4]\n" + task, false);
  }
}

TEST(Backprop, EveryGradientOfAllSixTasksOverDeepMaskedViewsMatchesFiniteDifferences) {
  for (const bool with_dropout : {false, true})
    EXPECT_EQ(expect_gradients(kViews + join(kTasks, ""), with_dropout).size(), 28);
}

const std::string kRetrievalTasks = R"(
tasks.class.type = "max_margin"
tasks.alike = {type = "neighbours", array = "flags", mask = "mask", weight = 2, temperature = 0.5}
tasks.same = {type = "neighbours", array = "class"}
views.real = {type = "real", transform = ["rbf:4"], hidden = [6], drop_view = 0.3}
views.flags = {type = "binary", hidden = [5], drop_view = 0.3}
joint.hidden = [4]
)";

TEST(Backprop, NeighboursAndTheHingeMatchFiniteDifferencesWithEitherActivationAndDroppedViews) {
  for (const std::string activation : {"sigmoid", "relu"}) {
    for (const bool with_dropout : {false, true}) {
      SCOPED_TRACE(activation);
      EXPECT_EQ(expect_gradients(kRetrievalTasks + "finetune.activation = '" + activation + "'", with_dropout).size(),
                8);
    }
  }
}

const std::string kAgreement = "tasks.agree = {type = 'agreement', weight = 2, temperature = 0.5}\n";

TEST(Backprop, AgreementMatchesFiniteDifferencesAloneBesideOtherTasksAndOverFrozenViews) {
  const std::string views = R"(
views.real = {type = "real", hidden = [6]}
views.count = {type = "count", hidden = [5], mask = "mask"}
views.tags = {type = "binary", hidden = [5]}
joint.hidden = [4]
)";
  for (const std::string& more : {std::string(), kTasks[3], std::string("finetune.freeze = ['views']")}) {
    SCOPED_TRACE(more);
    for (const bool with_dropout : {false, true}) expect_gradients(join({views, kAgreement, more}, ""), with_dropout);
  }
}

const std::string kGaps = R"(
views.real = {type = "real", array = "real_with_gaps", missing = "mark", hidden = [4]}
views.count = {type = "count", array = "count_with_gaps", missing = "ignore", hidden = [3]}
joint.hidden = [4]
tasks.real = {type = "regression", array = "real_with_gaps"}
tasks.count = {type = "poisson", array = "count_with_gaps"}
tasks.flags = {type = "logistic", array = "flags_with_gaps", missing = "ignore"}
)";

TEST(Backprop, GradientsWithGapsInViewsAndTargetsMatchFiniteDifferences) { expect_gradients(kGaps, true); }

TEST(Backprop, BinsAndWeightsMatchFiniteDifferences) {
  expect_gradients(R"(
model = "network"
members = 1
data.weights = "class"
views.real = {type = "real", hidden = [4], bins = 7}
joint.hidden = [4]
tasks.mask = {type = "multiclass", class_weight = "balanced"}
tasks.real.type = "regression"
)",
                   true);
}

TEST(Backprop, FrozenLayersAreLeftOutAndTheRestStillMatches) {
  const auto trained = [](const std::string& freeze) {
    return expect_gradients(kViews + join(kTasks, "") + "finetune.freeze = " + freeze, true);
  };
  EXPECT_THAT(trained("['views/real/0', 'views/count', 'joint/1']"),
              ::testing::AllOf(::testing::SizeIs(22), ::testing::Contains("views/real/1/weight"),
                               ::testing::Contains("joint/0/bias")));
  EXPECT_EQ(trained("['views', 'joint/0']").size(), 14);
  EXPECT_EQ(trained("['views', 'joint']").size(), 12);
}

TEST(Stages, NoStepAllocates) {
  const std::string dbn = kViews + join(kTasks, "");
  for (const std::string& more :
       {kRetrievalTasks + "model = 'network'\nmembers = 1", dbn, dbn + kAgreement, kGaps,
        dbn + "finetune.optimizer = 'sgd'\npretrain.persistent = true", dbn + "finetune.optimizer = 'cg'",
        dbn + "pretrain.temperatures = 3",
        std::string("views.tags.type = 'beta'\nviews.count.type = 'ordinal'\ntasks.class.type = 'ordinal'"),
        kTasks[3] + "model = 'mmtwh'\nviews.real.type = 'real'\nviews.tags.type = 'binary'"}) {
    SCOPED_TRACE(more);
    SmallJob(more, 0.1F).expect_steps_allocate_nothing();
    SmallJob("reproducible = true\n" + more, 0.1F).expect_steps_allocate_nothing();
  }
}

}  // namespace
}  // namespace manywing
