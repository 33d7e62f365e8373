#include "storage/sealed_file.h"

#include <fcntl.h>
#include <zlib.h>

#include "storage/library.h"

namespace manywing {
namespace {

constexpr size_t kUserBlockSize = 512;
constexpr std::string_view kSealMark = "manywing seal 1\n";

class Seal {
 public:
  Seal& add(std::string_view content) {
    checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(content.data()), content.size());
    length_ += content.size();
    return *this;
  }

  Bytes user_block() const {
    Bytes block = fmt::format("{}length {}\ncrc32 {:08x}\n", kSealMark, length_, checksum_);
    block.resize(kUserBlockSize);
    return block;
  }

 private:
  size_t length_ = 0;
  uLong checksum_ = 0;
};

Seal seal_of(const Descriptor& file) {
  Seal seal;
  std::vector<char> part(1 << 16);
  for (size_t offset = kUserBlockSize;;) {
    const size_t count = file.read_at(offset, part);
    if (count == 0) return seal;
    seal.add({part.data(), count});
    offset += count;
  }
}

void verify(std::string_view start, const std::function<Seal()>& find_seal, const std::string& name) {
  if (!start.starts_with(kSealMark))
    throw DamagedFile(fmt::format("{} is not a manywing model or checkpoint, or its start is damaged.", name));
  if (!start.starts_with(find_seal().user_block()))
    throw DamagedFile(fmt::format("{} is damaged: its length or checksum is not what was written.", name));
}

}  // namespace

SealedWriter::SealedWriter(const fs::path& path, Format format, const std::function<void(const Node&)>& fill)
    : replacement_(path), file_(hdf5::write_file(replacement_.temporary(), path, kUserBlockSize, format, fill), path) {}

void SealedWriter::commit() {
  file_.write_at(0, seal_of(file_).user_block());
  file_.sync();
  file_.close();
  replacement_.commit();
}

bool is_sealed(const fs::path& path) { return file_starts_with(path, kSealMark); }

Node open_sealed(const fs::path& path) {
  const Descriptor file(path, O_RDONLY, "read", path);
  verify(
      file.read(kUserBlockSize), [&] { return seal_of(file); }, path);
  const Node root = open_hdf5(path);
  return file.is_at(path) ? root : open_sealed(path);  // A run may have replaced it meanwhile.
}

Bytes seal_hdf5(Format format, const std::function<void(const Node&)>& fill) {
  // HDF5 looks for its superblock at 512 too, and then takes what precedes it for a user block.
  const Bytes content = hdf5::make_image(format, fill);
  return Seal().add(content).user_block() + content;
}

Node unseal_hdf5(const Bytes& bytes, const std::string& name) {
  const auto content = std::string_view(bytes).substr(std::min(kUserBlockSize, bytes.size()));
  verify(
      bytes, [&] { return Seal().add(content); }, name);
  return hdf5::open_image(content, name);
}

}  // namespace manywing
