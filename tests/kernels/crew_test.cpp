#include "kernels/crew.h"

#include <numeric>
#include <set>

#include "support/helpers.h"

namespace manywing {
namespace {

TEST(ThreadCrew, AfterAMeetingEachThreadSeesWhatTheOthersWrote) {
  ThreadCrew crew(3);
  std::array<size_t, 3> written{};
  std::array<size_t, 3> seen{};
  std::array<std::thread::id, 3> ids;
  for (size_t run = 0; run < 200; ++run) {
    // Long enough for the helpers to fall asleep.
    if (run == 100) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    crew.run([&](size_t thread) {
      ids.at(thread) = std::this_thread::get_id();
      written.at(thread) = run + thread;
      crew.meet();
      seen.at(thread) = std::accumulate(written.begin(), written.end(), size_t{0});
    });
    ASSERT_THAT(seen, ::testing::Each(3 * run + 3));
  }
  EXPECT_EQ(ids[0], std::this_thread::get_id());
  EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 3);
}

TEST(ThreadCrew, AnErrorOnAnyThreadFreesThoseThatWaitAndReachesTheCaller) {
  ThreadCrew crew(3);
  for (size_t failing = 0; failing < crew.size(); ++failing) {
    const auto work = [&](size_t thread) {
      if (thread == failing) refuse("thread {}", thread);
      crew.meet();
    };
    EXPECT_EQ(refusal_of([&] { crew.run(work); }), fmt::format("thread {}", failing));
  }
}

}  // namespace
}  // namespace manywing
