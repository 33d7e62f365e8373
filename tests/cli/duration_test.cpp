#include "cli/stop_request.h"
#include "support/helpers.h"

namespace manywing {
namespace {

TEST(Duration, TakesSecondsUnitsAndSlurmsForms) {
  for (const auto& [text, seconds] : {std::pair("90", 90.0),
                                      {"0.5s", 0.5},
                                      {"2m", 120},
                                      {"1.5h", 5400},
                                      {"05:30", 330},
                                      {"2:00:01", 7201},
                                      {"1-01:00:00", 90'000}}) {
    EXPECT_EQ(parse_duration(text, "--limit"), seconds) << text;
  }
  for (const char* text : {"-1", "1-00:30", "1 h", "h", "1:2"})
    EXPECT_THROW(parse_duration(text, "--limit"), InputError) << text;
}

}  // namespace
}  // namespace manywing
