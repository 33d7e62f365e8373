#include "training/fit.h"

#include "support/small_job.h"

namespace manywing {
namespace {

/// One of several ranks, whose every step takes 5 seconds in messages and 1 at meetings. The quickest takes 2 in
/// messages.
class ScriptedRank final : public Collective {
 public:
  using Collective::sum;

  size_t rank() const override { return 0; }
  size_t size() const override { return 2; }
  size_t cores() const override { return 1; }
  size_t ranks_on_host() const override { return 1; }
  void sum(std::span<float> /*gradient*/) override { clock() = {.in_messages = 5, .at_meetings = 1}; }
  void sum(std::span<std::int64_t> /*values*/) override {}
  void maximum(std::span<float> values) override {
    if (values.back() == -5) values.back() = -2;
  }
  void broadcast_bytes(Bytes& /*bytes*/, size_t /*from*/) override {}
  void exchange(std::span<Bytes> outgoing, std::span<Bytes> incoming) override { incoming[0].swap(outgoing[0]); }
  void share_slices(std::span<float> /*values*/, std::span<const size_t> /*starts*/) override {}
  void gather(std::span<const float> /*own*/, Floats& /*all*/) override {}

 private:
  void run_and_wait(std::string_view /*what*/, const std::function<void()>& work) override { work(); }
};

class Listener final : public Observer {
 public:
  void on_epoch(const StagePlan& /*stage*/, const EpochResult& result) override { epochs.push_back(result); }
  void on_snapshot(const Snapshot& snapshot) override {
    snapshots.push_back(fmt::format("{} {}", snapshot.stage, snapshot.steps.value_or(0)));
  }
  bool wants_stop() override { return when_asked && when_asked(); }

  std::function<bool()> when_asked;
  std::vector<EpochResult> epochs;
  Words snapshots;
};

/// Two stages, of two epochs of two steps.
std::optional<TrainedModel> fit_small(Collective& collective, Listener& listener) {
  const SmallJob job("views.real = {type = 'real', hidden = [3]}\njoint.hidden = [2]\npretrain.epochs = 2", 0.1F);
  return fit(job.model, {}, job.start.data, collective, {&listener});
}

TEST(Fit, WhatARankSpendsInMessagesBeyondTheQuickestRankCountsAsWaiting) {
  ScriptedRank rank;
  Listener listener;
  ASSERT_TRUE(fit_small(rank, listener));
  ASSERT_EQ(listener.epochs.size(), 4);
  for (const EpochResult& epoch : listener.epochs) {
    EXPECT_EQ(find_figure(epoch.time, "communication"), 2 * 2);
    EXPECT_EQ(find_figure(epoch.time, "waiting"), 2 * (5 - 2 + 1));
  }
  EXPECT_THAT(listener.snapshots, ElementsAre("views0 0", "joint0 0"));
}

TEST(Fit, AnObserverThatStopsItOrThrowsGetsASnapshotFirst) {
  Listener stopping;
  stopping.when_asked = [asked = 0]() mutable { return ++asked == 3; };
  EXPECT_FALSE(fit_small(alone(), stopping));
  EXPECT_THAT(stopping.snapshots, ElementsAre("views0 3"));

  Listener throwing;
  throwing.when_asked = []() -> bool { throw std::domain_error("mine"); };
  SingleProcess collective;
  EXPECT_THROW(fit_small(collective, throwing), std::domain_error);
  EXPECT_THAT(throwing.snapshots, ElementsAre("views0 1"));
}

}  // namespace
}  // namespace manywing
