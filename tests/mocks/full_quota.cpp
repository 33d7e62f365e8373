// For LD_PRELOAD. As on NFS and Lustre with a full quota, writes to some files seem to succeed, and only the descriptor
// that wrote hears otherwise. $QUOTA_FILES is a part of those files' paths, and $QUOTA_CALL is "close" or "fsync".
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace {

bool is_over_quota(int descriptor, const std::string& call) {
  const char* const files = std::getenv("QUOTA_FILES");
  const char* const failing_call = std::getenv("QUOTA_CALL");
  if (files == nullptr || failing_call == nullptr || call != failing_call) return false;
  std::error_code unknown;
  const std::string path = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(descriptor), unknown);
  return path.find(files) != std::string::npos && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY &&
         lseek(descriptor, 0, SEEK_END) > 0;
}

int perform(long call, int descriptor, bool fails) {
  const auto result = static_cast<int>(syscall(call, descriptor));
  if (fails) errno = EDQUOT;
  return fails ? -1 : result;
}

}  // namespace

extern "C" int close(int fd) { return perform(SYS_close, fd, is_over_quota(fd, "close")); }
extern "C" int fsync(int fd) { return perform(SYS_fsync, fd, is_over_quota(fd, "fsync")); }
