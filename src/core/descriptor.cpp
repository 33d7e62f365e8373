#include "core/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace manywing {

namespace fs = std::filesystem;

void fail_on_file(std::string_view verb, const fs::path& path, int error) {
  const std::string message = fmt::format("Cannot {} {}: {}.", verb, path.string(), std::strerror(error));
  if (error == ENOSPC || error == EDQUOT || error == EIO || error == EFBIG) throw std::runtime_error(message);
  throw InputError(message);
}

Descriptor::Descriptor(const fs::path& path, int flags, std::string_view verb, fs::path shown)
    : number_(::open(path.c_str(), flags | O_CLOEXEC, 0666)), verb_(verb), shown_(std::move(shown)) {
  if (number_ < 0) fail_on_file(verb_, shown_);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

bool Descriptor::is_at(const fs::path& path) const {
  struct stat own {};
  struct stat named {};
  return ::fstat(number_, &own) == 0 && ::stat(path.c_str(), &named) == 0 && own.st_ino == named.st_ino;
}

size_t Descriptor::moved(ssize_t count) const {
  if (count < 0 && errno != EINTR) fail_on_file(verb_, shown_);
  return count < 0 ? 0 : static_cast<size_t>(count);
}

void Descriptor::write(std::string_view content) const {
  while (!content.empty()) content.remove_prefix(moved(::write(number_, content.data(), content.size())));
}

void Descriptor::write_at(size_t offset, std::string_view content) const {
  for (size_t done = 0; done < content.size();)
    done += moved(::pwrite(number_, &content[done], content.size() - done, static_cast<off_t>(offset + done)));
}

Bytes Descriptor::read(size_t enough) const {
  Bytes content;
  std::array<char, 1 << 16> buffer{};
  while (const ssize_t count = ::read(number_, buffer.data(), buffer.size())) {
    content.append(buffer.data(), moved(count));
    if (content.size() >= enough) break;
  }
  return content;
}

size_t Descriptor::read_at(size_t offset, std::span<char> space) const {
  size_t done = 0;
  while (done < space.size()) {
    const ssize_t count = ::pread(number_, &space[done], space.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    done += moved(count);
  }
  return done;
}

void Descriptor::sync() const {
  // Some file systems cannot sync a folder, and say so with EINVAL.
  if (::fsync(number_) != 0 && errno != EINVAL) fail_on_file(verb_, shown_);
}

void Descriptor::close() {
  if (::close(std::exchange(number_, -1)) != 0 && errno != EINTR) fail_on_file(verb_, shown_);
}

}  // namespace manywing
