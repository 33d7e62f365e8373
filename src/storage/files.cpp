#include "storage/files.h"

#include <fstream>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <thread>

namespace manywing {
namespace {

constexpr std::string_view kTemporarySuffix = ".partial";

}  // namespace

Bytes read_file(const fs::path& path, size_t enough) { return Descriptor(path, O_RDONLY, "read", path).read(enough); }

bool have_same_content(const fs::path& first, const fs::path& second) {
  using Byte = std::istreambuf_iterator<char>;
  std::ifstream one(first, std::ios::binary);
  std::ifstream other(second, std::ios::binary);
  return one && other && std::equal(Byte(one), Byte(), Byte(other), Byte());
}

bool file_starts_with(const fs::path& path, std::string_view start) {
  return read_file(path, start.size()).starts_with(start);
}

void replace_file(const fs::path& path, std::string_view content) {
  replace_file(path, [&](const Append& append) { append(content); });
}

void replace_file(const fs::path& path, const std::function<void(const Append&)>& fill) {
  Replacement replacement(path);
  Descriptor file(replacement.temporary(), O_WRONLY, "write", path);
  fill([&](std::string_view part) { file.write(part); });
  file.sync();
  file.close();
  replacement.commit();
}

void replace_if_changed(const fs::path& path, std::string_view content) {
  if (!fs::exists(path) || read_file(path) != content) replace_file(path, content);
}

void append_to_file(const fs::path& path, std::string_view content) {
  Descriptor file(path, O_WRONLY | O_CREAT | O_APPEND, "write", path);
  file.write(content);
  file.close();
}

void make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) fail_on_file("make the folder", path, error.value());
}

Replacement::Replacement(const fs::path& target)
    : target_(fs::is_symlink(target) ? fs::weakly_canonical(target) : target) {
  if (fs::exists(target_) && !fs::is_regular_file(target_)) {
    refuse("Cannot write {}: it exists and is not an ordinary file.", target_.string());
  }
  if (target_.has_parent_path()) make_folder(target_.parent_path());
  const std::string name =
      fmt::format(".{}.{:08x}{}", target_.filename().string(), std::random_device()(), kTemporarySuffix);
  temporary_ = target_.parent_path() / name;
  const Descriptor created(temporary_, O_WRONLY | O_CREAT | O_EXCL, "write", target_);
}

Replacement::~Replacement() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void Replacement::commit() {
  if (::rename(temporary_.c_str(), target_.c_str()) != 0) fail_on_file("write", target_);
  Descriptor(fs::absolute(target_).parent_path(), O_RDONLY, "write", target_).sync();
}

void Replacement::remove_leftovers(const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') && name.ends_with(kTemporarySuffix)) fs::remove(entry.path());
  }
}

FileLock::FileLock(const fs::path& path) : file_(path, O_RDWR | O_CREAT, "write", path) {}

FileLock::State FileLock::try_lock() const {
  if (::flock(file_.number(), LOCK_EX | LOCK_NB) == 0) return State::kHeld;
  return errno == EWOULDBLOCK ? State::kHeldByAnother : State::kUnsupported;
}

WriteTurn::WriteTurn(const fs::path& target) {
  const fs::path file = fs::weakly_canonical(fs::absolute(target));
  make_folder(file.parent_path());
  path_ = file.parent_path() / fmt::format(".{}.lock", file.filename().string());
  // The holder before us removes the lock's file, and a lock on a removed file excludes nobody.
  while (lock_.emplace(path_).try_lock() == FileLock::State::kHeldByAnother || !lock_->is_at(path_)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

WriteTurn::~WriteTurn() { ::unlink(path_.c_str()); }

}  // namespace manywing
