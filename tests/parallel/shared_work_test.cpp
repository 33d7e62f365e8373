#include "parallel/shared_work.h"

#include "parallel/mpi/collective.h"
#include "support/helpers.h"

namespace manywing {
namespace {

/// The rank that made each of ten items, as this rank was told.
std::string makers(const SharedWork& work) {
  const auto make = [&](size_t /*first*/, size_t count) {
    const Bytes own(count, static_cast<char>('0' + work.collective().rank()));
    return Parcel{own, own};
  };
  std::string all;
  work.in_blocks("a test", 10, 3, make, [&](size_t first, size_t /*count*/, const Parcel& parcel) {
    EXPECT_EQ(first, all.size());
    EXPECT_EQ(parcel.for_root, work.is_root() ? parcel.for_all : "");
    all += parcel.for_all;
  });
  return all;
}

TEST(SharedWork, RanksTakeTurnsAtTheBlocksAndAllGetThemInOrder) {
  MpiCollective ranks(MPI_COMM_WORLD);
  std::string expected;
  for (size_t item = 0; item < 10; ++item) expected += static_cast<char>('0' + item / 3 % ranks.size());
  EXPECT_EQ(makers(SharedWork(ranks)), expected);
}

TEST(SharedWork, WithoutRoomForMoreTheRootWorksAlone) {
  MpiCollective ranks(MPI_COMM_WORLD);
  EXPECT_EQ(makers(SharedWork(ranks).with_room_for(1e18)), ranks.is_root() ? "0000000000" : "");
}

TEST(SharedWork, AnErrorInAnyBlockIsThrownOnAllRanks) {
  MpiCollective ranks(MPI_COMM_WORLD);
  const auto make = [](size_t first, size_t /*count*/) {
    if (first == 5) refuse("bad block");
    return Parcel();
  };
  const auto ignore = [](size_t /*first*/, size_t /*count*/, const Parcel& /*parcel*/) {};
  EXPECT_EQ(refusal_of([&] { SharedWork(ranks).in_blocks("a test", 9, 1, make, ignore); }), "bad block");
}

}  // namespace
}  // namespace manywing
