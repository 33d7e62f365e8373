#include <fstream>

#include "run/checkpoint.h"
#include "run/run_folder.h"
#include "support/small_job.h"
#include "trained/model_file.h"

namespace manywing {
namespace {

TEST(RunFolder, EveryTruncationAndByteFlipOfACheckpointFallsBackToTheOneBefore) {
  const SmallJob job("views.count = {type = 'count', hidden = [2]}\njoint.hidden = [2]", 1);
  const TemporaryFolder folder;
  SealedWriter(folder / "sound.h5", kCheckpointFormat, [&](const Node& root) {
    write_checkpoint({job.model, {}, {}, {}, "views0", 1}, "", root);
  }).commit();
  const Bytes sound = read_file(folder / "sound.h5");
  size_t warnings = 0;
  const auto newest_sound = [&] {
    RunFolder run(folder.path(), [&](const std::string& /*text*/) { ++warnings; });
    return run.find_checkpoint([](const Node& /*any*/) { return true; }).value().file();
  };
  make_folder(folder / "checkpoints");
  const fs::path older = folder / "checkpoints/000001-views0-step1.h5";
  const fs::path newer = folder / "checkpoints/000002-views0-step2.h5";
  replace_file(older, sound);
  replace_file(newer, sound);
  ASSERT_EQ(newest_sound(), newer);

  std::fstream file(newer, std::ios::in | std::ios::out | std::ios::binary);
  const auto put = [&](size_t place, int byte) {
    file.seekp(static_cast<long>(place)).put(static_cast<char>(byte)).flush();
  };
  for (size_t place = 0; place < sound.size(); ++place) {
    put(place, sound[place] ^ (1 + place % 255));
    ASSERT_EQ(newest_sound(), older) << place;
    put(place, sound[place]);
  }
  for (size_t size = sound.size(); size-- > 0;) {
    fs::resize_file(newer, size);
    ASSERT_EQ(newest_sound(), older) << size;
  }
  EXPECT_EQ(warnings, 2 * sound.size());
}

}  // namespace
}  // namespace manywing
