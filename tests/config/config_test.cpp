#include "config/resolve.h"
#include "config/write.h"
#include "support/helpers.h"

namespace manywing {
namespace {

const std::string kView = "[views.a]\ntype = 'real'\n";

Settings read(const std::string& toml, const Words& overrides = {}, const Fallbacks& fallbacks = {}) {
  return resolve(read_draft({toml, "/folder/job.toml", overrides}, fallbacks), {.rows = 1000});
}

Words task_names(const std::string& toml, const Words& overrides = {}) { return names_in(read(toml, overrides).tasks); }

std::string refusal(const std::string& toml, const Words& overrides = {}) {
  return refusal_of([&] { read(toml, overrides); });
}

TEST(Config, AnUnknownKeyIsNamedWithItsLineAndTheNearestKey) {
  EXPECT_EQ(refusal(kView + "[pretrain]\nepoch = 3"),
            "/folder/job.toml line 4: unknown key pretrain.epoch. Did you mean \"epochs\"?");
  EXPECT_EQ(refusal(kView, {"views.a.hiden=3"}), "--set: unknown key views.a.hiden. Did you mean \"hidden\"?");
}

TEST(Config, AValueOfTheWrongKindOrRangeIsRefused) {
  for (const char* entry :
       {"batch_size=0", "batch_size=1.5", "batch_size=true", "seed=-1", "finetune.dropout=1", "finetune.dropout=nan",
        "finetune.select=best", "views.a.hidden=[0]", "views.a.hidden=[]", "pretrain=3", "views.a.type=4"}) {
    const std::string key(entry, std::strchr(entry, '='));
    EXPECT_THAT(refusal(kView, {entry}), HasSubstr(key)) << entry;
  }
}

TEST(Config, AWholeNumberMayHaveAnExponentWhileAnIntegerCanHoldIt) {
  EXPECT_EQ(read(kView, {"seed=1e3"}).seed, 1000);
  for (const char* entry : {"seed=1e43", "seed=-1e43", "seed=9223372036854775808.0", "seed=inf", "format_version=1e43"})
    EXPECT_THAT(refusal(kView, {entry}), HasSubstr("must be a whole number")) << entry;
}

TEST(Config, NeedsAViewWithAType) {
  EXPECT_THAT(refusal(""), HasSubstr("no enabled view"));
  EXPECT_THAT(refusal(kView, {"views.a.enabled=false"}), HasSubstr("no enabled view"));
  EXPECT_THAT(refusal("[views.a]"), HasSubstr("views.a.type is missing"));
  EXPECT_THAT(refusal("[views.'a/b']\ntype = 'real'"), HasSubstr("cannot name"));
  EXPECT_THAT(refusal("[views.a\n"), HasSubstr("line 1"));
}

TEST(Config, APathStartsFromItsFileOrFromTheWorkingFolder) {
  EXPECT_EQ(read(kView + "[data]\nfile = 'x.h5'").data.file, "/folder/x.h5");
  EXPECT_EQ(read(kView, {"data.file=x.h5"}).data.file, std::filesystem::current_path() / "x.h5");
}

TEST(Config, OverridesTakeBareTextListsAndSingleValues) {
  const Settings settings =
      read(kView, {"finetune.select=last", "views.a.hidden=[3, 4]", "joint.hidden=5", "seed=2", "seed=3"});
  EXPECT_EQ(settings.finetune.select, Selector::kLast);
  EXPECT_THAT(settings.views[0].hidden, ElementsAre(3, 4));
  EXPECT_THAT(settings.joint.hidden, ElementsAre(5));
  EXPECT_EQ(settings.seed, 3);
}

TEST(Config, WrittenSettingsReadBackTheSameWhateverTheirNames) {
  const std::string awkward = "a \"b\".\\\n\xC3\xA9";
  const Settings settings = read("model = 'dbn'\n[views.'x.y \"z']\ntype = 'real'\nlearning_rate = 1e-7",
                                 {text_override("evaluate.relevance", awkward)});
  const Settings again = read(to_toml(settings));
  EXPECT_EQ(again.evaluate.relevance, awkward);
  EXPECT_EQ(again.views[0].name, "x.y \"z");
  EXPECT_EQ(again.views[0].learning_rate, 1e-7);
  EXPECT_TRUE(differences(settings, again).empty());
}

TEST(Config, AResumedRunKeepsItsOverridesButNeverAddsAView) {
  const Settings stored =
      read(kView + "[views.b]\ntype = 'count'", {"seed=9", "views.a.hidden=7", "pretrain.momentum=0.1"});
  const Settings settings = read(kView, {"pretrain.momentum=0.2"}, {.resumed = &stored});
  EXPECT_EQ(settings.seed, 9);
  EXPECT_EQ(settings.pretrain.momentum, 0.2);
  ASSERT_EQ(settings.views.size(), 1);
  EXPECT_THAT(settings.views[0].hidden, ElementsAre(7));
}

TEST(Config, AKeyThatHasLeftTheConfigOfAResumedRunTakesItsDefault) {
  const Settings stored = read("seed = 9\n" + kView + "exclude = 'b'");
  const Settings settings = read(kView, {}, {.resumed = &stored});
  EXPECT_EQ(settings.seed, 1);
  EXPECT_TRUE(settings.views[0].exclude.empty());
}

TEST(Config, AnInheritedModelGivesOnlyItsShape) {
  const Settings source = read(kView + "hidden = [7]", {"seed=9", "model=dbn"});
  const Settings settings = read(kView, {}, {.inherited = &source});
  EXPECT_THAT(settings.views[0].hidden, ElementsAre(7));
  EXPECT_EQ(settings.model, ModelKind::kDbn);
  EXPECT_EQ(settings.seed, 1);
}

TEST(Upgrade, AStoredConfigKeepsWhatItsVersionDid) {
  const Settings first =
      stored_settings({"format_version = 1\njoint.hidden = 3\n" + kView + "[tasks.y]\ntype = 'multilabel'", {}, {}});
  EXPECT_EQ(std::tuple(first.model, first.finetune.activation), std::tuple(ModelKind::kDbn, Activation::kSigmoid));
  EXPECT_EQ(std::tuple(first.views[0].missing, first.tasks[0].threshold),
            std::tuple(Missing::kError, ThresholdRule::kF1));

  const Settings fourth = read(R"(
    format_version = 4
    batch_size = 400
    views.a.type = 'real'
    tasks.agreement.type = 'agreement'
    pretrain.epochs = 5
    harmonium.c2 = 10
    finetune = {activation = 'relu', schedule = 'linear', select = 'loss'}
    parallel = {rate_scaling = 'sqrt', rate_factor = 3})");
  EXPECT_EQ(std::tuple(fourth.pretrain.epochs, fourth.finetune.select), std::tuple(0, Selector::kLast));
  EXPECT_EQ(fourth.parallel.rate_factor, 6);
  EXPECT_THAT(refusal(kView, {"parallel.rate_scaling=sqrt"}), HasSubstr("Give parallel.rate_factor"));
}

TEST(Config, ANewerFormatIsRefused) {
  EXPECT_THAT(refusal("format_version = 99\nnew_key = 1\n" + kView), HasSubstr("newer manywing"));
}

TEST(Resolve, DefaultsFollowTheModelAndWhatIsGivenStays) {
  const Settings dbn = read(kView, {"model=dbn"});
  EXPECT_THAT(dbn.views[0].transform, ElementsAre("standardize"));
  EXPECT_EQ(std::tuple(dbn.pretrain.cd_steps, dbn.finetune.epochs), std::tuple(1, 0));
  const Settings harmonium = read(kView, {"model=dwh", "pretrain.momentum=0"});
  EXPECT_THAT(harmonium.views[0].transform, ElementsAre("standardize", "balance"));
  EXPECT_EQ(std::tuple(harmonium.pretrain.cd_steps, harmonium.pretrain.momentum), std::tuple(3, 0));
}

TEST(Resolve, FewRowsGetMoreEpochsAndDataWithoutSplitsGetsTestRows) {
  const Draft draft = read_draft({kView, {}, {"model=dbn"}});
  // 900 of 1,000 rows train, in 9 steps an epoch, and pretraining takes at least 1,500 steps.
  EXPECT_EQ(resolve(draft, {.rows = 1000}).pretrain.epochs, 167);
  EXPECT_EQ(resolve(draft, {.rows = 100'000}).pretrain.epochs, 50);
  EXPECT_EQ(resolve(draft, {.rows = 1000}).data.test_fraction, 0);
  EXPECT_EQ(resolve(draft, {.rows = 1000, .has_splits = false}).data.test_fraction, 0.2);
}

TEST(Resolve, AConfigIsANetworkUnlessItAsksForPretrainingOrSigmoidUnits) {
  for (const char* entry : {"seed=1", "pretrain.epochs=0", "finetune.activation=relu"})
    EXPECT_EQ(read(kView, {entry}).model, ModelKind::kNetwork) << entry;
  for (const char* entry : {"pretrain.epochs=1", "pretrain.cd_steps=2", "finetune.activation=sigmoid"})
    EXPECT_EQ(read(kView, {entry}).model, ModelKind::kDbn) << entry;
}

TEST(Resolve, ANetworkAddsATaskForItsCosinesUnlessTheConfigSaysOtherwise) {
  EXPECT_THAT(task_names(kView), ElementsAre("agreement"));
  EXPECT_THAT(task_names(kView, {"tasks.y.type=regression"}), ElementsAre("y"));
  const std::string labelled = kView + "[tasks.y]\ntype = 'multiclass'\narray = 'table[y]'\n";
  EXPECT_THAT(task_names(labelled, {"model=dbn"}), ElementsAre("y"));
  EXPECT_THAT(task_names(labelled, {"tasks.own.type=agreement"}), ElementsAre("own", "y"));
  const TaskSettings added = read(labelled, {"tasks.y_neighbours.weight=2"}).tasks.at(1);
  EXPECT_EQ(std::tuple(added.type, added.array, added.weight), std::tuple(TaskType::kNeighbours, "table[y]", 2));
  EXPECT_THAT(task_names(to_toml(read(labelled, {"tasks.y_neighbours.enabled=false"}))), ElementsAre("y"));
  EXPECT_THAT(refusal(labelled, {"tasks.z.weight=2"}), HasSubstr("tasks.z.type is missing"));
  EXPECT_THAT(refusal(kView, {"tasks.agreement.enabled=false"}), HasSubstr("needs a task"));
}

TEST(Resolve, AKeyThatTheModelCannotUseIsRefusedAndNotWritten) {
  const std::vector<std::pair<std::string, std::string>> cases{{"model=network", "pretrain.cd_steps=2"},
                                                               {"seed=1", "views.a.learning_rate=0.1"},
                                                               {"seed=1", "finetune.momentum=0.5"},
                                                               {"model=dbn", "harmonium.c2=3"},
                                                               {"model=mmh", "views.a.hidden=5"},
                                                               {"model=mmh", "finetune.epochs=5"},
                                                               {"model=dwh", "views.a.dropout=0.1"},
                                                               {"model=gm_mix", "pretrain.momentum=0.1"},
                                                               {"finetune.optimizer=cg", "finetune.dropout=0.1"},
                                                               {"seed=1", "tasks.y.threshold=f1"}};
  const std::string config = kView + "[tasks.y]\ntype = 'multiclass'\n";
  for (const auto& [context, entry] : cases) {
    const std::string key = entry.substr(0, entry.find('='));
    EXPECT_THAT(refusal(config, {context, entry}), HasSubstr(key + " would have no effect"));
    EXPECT_FALSE(dotted_values(read(config, {context})).contains(key)) << key;
  }
  EXPECT_NO_THROW(read(config, {"finetune.optimizer=cg", "finetune.dropout=0"}));
  const std::string pretrained = "pretrain.epochs = 3\n" + config;
  EXPECT_THAT(refusal("model = 'network'\n" + pretrained), HasSubstr("pretrain.epochs would have no effect"));
  EXPECT_THAT(refusal("joint.learning_rate = 1\n" + config, {"model=network"}), HasSubstr("would have no effect"));
  EXPECT_THAT(refusal(config, {"tasks.y_neighbors.enabled=false"}), HasSubstr("would add is y_neighbours"));
  EXPECT_EQ(read(pretrained, {"model=network"}).pretrain.epochs, 0);
}

TEST(Resolve, ANetworkHoldsOutRowsOnlyIfSomethingMeasuresThem) {
  const auto fractions = [](const Words& overrides, const DataFacts& data) {
    const DataSettings settings = resolve(read_draft({kView, {}, overrides}), data).data;
    return std::pair(settings.test_fraction, settings.validation_fraction);
  };
  EXPECT_EQ(fractions({}, {.rows = 100}), std::pair(0.0, 0.0));
  EXPECT_EQ(fractions({"evaluate.relevance=y"}, {.rows = 100}), std::pair(0.2, 0.1));
  const DataFacts in_memory{.rows = 100, .is_file = false};
  EXPECT_EQ(fractions({"tasks.y.type=regression", "members=1"}, in_memory), std::pair(0.0, 0.1));
  EXPECT_EQ(fractions({"tasks.y.type=regression"}, in_memory), std::pair(0.0, 0.0));
}

Settings chosen_for(size_t rows, size_t ranks, const Words& more = {}) {
  const std::string toml =
      "batch_size = 'auto'\nviews.x.type = 'real'\ntasks.y.type = 'multiclass'\ndata.validation_fraction = "
      "0\ndata.test_fraction = 0";
  return resolve(read_draft({toml, {}, more}), {.rows = rows}, {.ranks = ranks});
}

TEST(AutoBatch, ChangesNothingOnTwoRanksOrForAReproducibleRun) {
  const std::string usual = to_toml(chosen_for(55'000, 2, {"batch_size=100", "members=1"}));
  EXPECT_EQ(to_toml(chosen_for(55'000, 1)), usual);
  EXPECT_EQ(to_toml(chosen_for(55'000, 2)), usual);
  EXPECT_EQ(chosen_for(55'000, 64, {"reproducible=true"}).batch_size, 100);
}

TEST(AutoBatch, GrowsWithTheRanksButLeavesEnoughSteps) {
  for (const size_t rows : {30, 4000, 55'000, 5'000'000}) {
    size_t before = 0;
    for (const size_t ranks : {4, 16, 32, 1024}) {
      const Settings settings = chosen_for(rows, ranks);
      const size_t epochs = settings.stretched(settings.finetune.epochs);
      const size_t steps = epochs * ((rows + settings.batch_size - 1) / settings.batch_size);
      // So few rows have only 500 steps on one rank.
      EXPECT_GE(steps, rows < 100 ? 500 : 680) << rows << " on " << ranks;
      EXPECT_LE(2 * epochs, 3 * settings.finetune.epochs);
      EXPECT_GE(settings.batch_size, std::exchange(before, settings.batch_size) * 9 / 10);
      EXPECT_LE(settings.parallel.rate_factor, 6);
    }
  }
  const Settings large = chosen_for(5'000'000, 32);
  EXPECT_EQ(std::tuple(large.batch_size, large.parallel.rate_factor, large.parallel.warmup_steps),
            std::tuple(1600, 4, 50));
}

TEST(AutoBatch, LeavesWhatTheConfigGives) {
  const ParallelSettings chosen =
      chosen_for(55'000, 128, {"parallel.rate_factor=1", "parallel.warmup_steps=7", "parallel.epoch_factor=1"})
          .parallel;
  EXPECT_EQ(std::tuple(chosen.rate_factor, chosen.warmup_steps, chosen.epoch_factor), std::tuple(1, 7, 1));
}

TEST(Config, AConfigWithEveryKeyReadsNoRows) {
  size_t reads = 0;
  DataFacts data{.rows = 1000};
  data.repeats_ids = [&] { return ++reads > 0; };
  data.meter = [&](const DataSettings& /*settings*/) {
    return [&](const std::string& /*key*/, const ViewSettings& /*view*/) { return ViewFacts{.columns = ++reads}; };
  };
  const std::string bare = "views = {a.type = 'real', b.type = 'real'}\ntasks.y.type = 'multiclass'";
  const Settings settings = resolve(read_draft({bare, {}, {}}), data);
  EXPECT_EQ(reads, 3);
  resolve(read_draft({bare, {}, {}}, {.resumed = &settings}), data);
  EXPECT_EQ(reads, 3);
}

}  // namespace
}  // namespace manywing
