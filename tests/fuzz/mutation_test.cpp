#include <random>

#include "fuzz/targets.h"
#include "support/helpers.h"

namespace manywing {
namespace {

std::string mutated(std::string bytes, std::mt19937& random) {
  for (size_t edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const size_t place = random() % bytes.size();
    const char byte = random() % 2 == 0 ? bytes[random() % bytes.size()] : static_cast<char>(random());
    const size_t kind = random() % 4;
    bytes.replace(place, kind == 0 ? 0 : 1, kind == 1 ? 0 : 1, byte);
  }
  return bytes;
}

TEST(Readers, AcceptOrRefuseSeededMutationsOfAGoodInput) {
  for (const FuzzTarget& target : fuzz_targets()) {
    SCOPED_TRACE(target.name);
    target.read(target.example);
    std::mt19937 random(1);
    size_t refused = 0;
    for (int trial = 0; trial < 500; ++trial) {
      const std::string bytes = mutated(target.example, random);
      ASSERT_NO_THROW(refused += refusal_of([&] { target.read(bytes); }) == "(nothing was refused)" ? 0 : 1)
          << ::testing::PrintToString(bytes);
    }
    EXPECT_THAT(refused, ::testing::AllOf(::testing::Gt(0), ::testing::Lt(500)));
  }
}

}  // namespace
}  // namespace manywing
