#include "config/resolve.h"
#include "config/write.h"
#include "support/helpers.h"

namespace manywing {
namespace {

const std::string kView = "[views.a]\ntype = 'real'\n";

Settings read(const std::string& toml, const Words& overrides = {}, const Fallbacks& fallbacks = {}) {
  return resolve(read_draft({toml, "/folder/job.toml", overrides}, fallbacks), {.rows = 1000});
}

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
  const Settings settings =
      read("[views.'x.y \"z']\ntype = 'real'\nlearning_rate = 1e-7", {text_override("evaluate.relevance", awkward)});
  const Settings again = read(to_toml(settings));
  EXPECT_EQ(again.evaluate.relevance, awkward);
  EXPECT_EQ(again.views[0].name, "x.y \"z");
  EXPECT_EQ(again.views[0].learning_rate, 1e-7);
  EXPECT_TRUE(differences(settings, again).empty());
}

TEST(Config, AResumedRunFillsInKeysButNeverAddsAView) {
  const std::string stored =
      to_toml(read(kView + "hidden = [7]\n[views.b]\ntype = 'count'", {"seed=9", "pretrain.momentum=0.1"}));
  const Settings settings = read(kView, {"pretrain.momentum=0.2"}, {stored, ""});
  EXPECT_EQ(settings.seed, 9);
  EXPECT_EQ(settings.pretrain.momentum, 0.2);
  ASSERT_EQ(settings.views.size(), 1);
  EXPECT_THAT(settings.views[0].hidden, ElementsAre(7));
}

TEST(Config, AnInheritedModelGivesOnlyItsShape) {
  const Settings settings = read(kView, {}, {"", to_toml(read(kView + "hidden = [7]", {"seed=9"}))});
  EXPECT_THAT(settings.views[0].hidden, ElementsAre(7));
  EXPECT_EQ(settings.seed, 1);
}

TEST(Config, ANewerFormatIsRefused) {
  EXPECT_THAT(refusal("format_version = 99\nnew_key = 1\n" + kView), HasSubstr("newer manywing"));
}

TEST(Resolve, DefaultsFollowTheModelAndWhatIsGivenStays) {
  const Settings dbn = read(kView);
  EXPECT_THAT(dbn.views[0].transform, ElementsAre("standardize"));
  EXPECT_EQ(std::tuple(dbn.pretrain.cd_steps, dbn.finetune.epochs), std::tuple(1, 0));
  const Settings harmonium = read(kView, {"model=dwh", "pretrain.momentum=0"});
  EXPECT_THAT(harmonium.views[0].transform, ElementsAre("standardize", "balance"));
  EXPECT_EQ(std::tuple(harmonium.pretrain.cd_steps, harmonium.pretrain.momentum), std::tuple(3, 0));
}

TEST(Resolve, FewRowsGetMoreEpochsAndDataWithoutSplitsGetsTestRows) {
  const Draft draft = read_draft({kView, {}, {}});
  // 900 of 1,000 rows train, in 9 steps an epoch, and pretraining takes at least 1,500 steps.
  EXPECT_EQ(resolve(draft, {.rows = 1000}).pretrain.epochs, 167);
  EXPECT_EQ(resolve(draft, {.rows = 100'000}).pretrain.epochs, 50);
  EXPECT_EQ(resolve(draft, {.rows = 1000}).data.test_fraction, 0);
  EXPECT_EQ(resolve(draft, {.rows = 1000, .has_splits = false}).data.test_fraction, 0.2);
}

Settings chosen_for(size_t rows, size_t ranks, const Words& more = {}) {
  const std::string toml =
      "batch_size = 'auto'\nviews.x.type = 'real'\ntasks.y.type = 'multiclass'\ndata.validation_fraction = 0";
  return resolve(read_draft({toml, {}, more}), {.rows = rows}, {.ranks = ranks});
}

TEST(AutoBatch, ChangesNothingOnTwoRanksOrForAReproducibleRun) {
  const std::string usual = to_toml(chosen_for(55'000, 2, {"batch_size=100"}));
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
      EXPECT_GE(epochs * ((rows + settings.batch_size - 1) / settings.batch_size), 680) << rows << " on " << ranks;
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
      chosen_for(55'000, 128, {"parallel.rate_scaling=linear", "parallel.warmup_steps=7", "parallel.epoch_factor=1"})
          .parallel;
  EXPECT_EQ(std::tuple(chosen.rate_factor, chosen.warmup_steps, chosen.epoch_factor), std::tuple(1, 7, 1));
}

}  // namespace
}  // namespace manywing
