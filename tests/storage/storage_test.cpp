#include <thread>

#include "storage/array_reader.h"
#include "storage/array_writer.h"
#include "storage/sealed_file.h"
#include "support/helpers.h"

namespace manywing {
namespace {

constexpr Format kFormat{"test", 1};

TEST(SealedFile, EqualContentGivesEqualBytesASecondLater) {
  const auto fill = [](const Node& root) { root.create_group("a/b").write_text("c/d", "text"); };
  const Bytes first = seal_hdf5(kFormat, fill);
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  EXPECT_TRUE(seal_hdf5(kFormat, fill) == first);
}

TEST(SealedFile, EveryTruncationAndEveryChangedByteIsCaughtBeforeHdf5SeesIt) {
  const Bytes sealed = seal_hdf5(kFormat, [](const Node& root) { root.write_text("a/b", "text"); });
  EXPECT_EQ(unseal_hdf5(sealed, "x").open("a/b").read_text(), "text");
  for (size_t i = 0; i < sealed.size(); ++i) {
    Bytes changed = sealed;
    changed[i] = static_cast<char>(changed[i] ^ (1 << i % 8));
    ASSERT_THROW(unseal_hdf5(changed, "x"), DamagedFile) << i;
    ASSERT_THROW(unseal_hdf5(sealed.substr(0, i), "x"), DamagedFile) << i;
  }
  EXPECT_THROW(unseal_hdf5(sealed + '\0', "x"), DamagedFile);
}

TEST(Hdf5File, AFailedWriteLeavesTheOldFileAndNoTemporary) {
  const TemporaryFolder folder;
  replace_file(folder / "out.h5", "old");
  EXPECT_EQ(refusal_of([&] { write_hdf5(folder / "out.h5", kFormat, [](const Node&) { refuse("no"); }); }), "no");
  EXPECT_EQ(read_file(folder / "out.h5"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 1);
}

TEST(Hdf5File, ANewerVersionIsRefused) {
  const Node root = unseal_hdf5(seal_hdf5({"test", 2}, [](const Node&) {}), "x.h5");
  EXPECT_THAT(refusal_of([&] { require_readable_version(root, kFormat); }), HasSubstr("x.h5 has format version 2"));
}

TEST(ArrayWriter, ItsRowsReadBackAcrossFlushes) {
  const TemporaryFolder folder;
  const Matrix values = random_counts(3000, 400, 1, 9);
  for (const auto layout : {ArrayWriter::Layout::kDense, ArrayWriter::Layout::kSparse}) {
    write_hdf5(folder / "a.h5", kFormat, [&](const Node& root) {
      ArrayWriter writer(root, "x", 400, layout, Stored::kUint8);
      for (size_t r = 0; r < values.rows(); ++r) writer.append(values.row(r));
      writer.finish();
    });
    const ArrayReader reader(open_hdf5(folder / "a.h5").open("x"));
    Matrix tail(2990, 400);
    reader.read(10, 2990).window().copy_to(tail.window());
    EXPECT_EQ(reader.rows(), 3000);
    EXPECT_TRUE(tail == Matrix(values.window().slice_rows(10, 2990)));
  }
}

TEST(FileLock, ExcludesASecondHolderUntilItIsDropped) {
  const TemporaryFolder folder;
  const FileLock second(folder / "lock");
  {
    const FileLock first(folder / "lock");
    EXPECT_EQ(first.try_lock(), FileLock::State::kHeld);
    EXPECT_EQ(second.try_lock(), FileLock::State::kHeldByAnother);
  }
  EXPECT_EQ(second.try_lock(), FileLock::State::kHeld);
}

}  // namespace
}  // namespace manywing
