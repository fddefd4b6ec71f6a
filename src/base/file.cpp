#include "base/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace scorch {

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

Result<FileDescriptor> open_file(const std::string& path, int flags, unsigned mode) {
  FileDescriptor file(open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) return fail_system(errno, "cannot open {}", path);
  return file;
}

Result<FileDescriptor> open_regular_file(const std::string& path) {
  SCORCH_ASSIGN(const FileDescriptor handle, open_file(path, O_PATH));
  struct stat status {};
  if (fstat(handle.get(), &status) != 0) return fail_system(errno, "cannot examine {}", path);
  if (!S_ISREG(status.st_mode)) return fail("{} is not a regular file", path);

  // Reopening through /proc gives the very file that was checked, even if the path has been replaced since.
  // Without /proc the path is opened again, and O_NONBLOCK at least keeps a FIFO from blocking.
  constexpr int flags = O_RDONLY | O_NONBLOCK | O_NOCTTY;
  if (auto file = open_file(fmt::format("/proc/thread-self/fd/{}", handle.get()), flags)) return file;
  return open_file(path, flags);
}

Result<size_t> read_some(int descriptor, std::span<uint8_t> into) {
  for (;;) {
    const ssize_t count = read(descriptor, into.data(), into.size());
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR) return fail_system(errno, "cannot read");
  }
}

Result<std::string> read_all(int descriptor) {
  std::string text(4096, '\0');
  for (size_t size = 0;;) {
    if (size == text.size()) text.resize(size * 2);
    SCORCH_ASSIGN(const size_t count,
                  read_some(descriptor, {reinterpret_cast<uint8_t*>(text.data()) + size, text.size() - size}));
    if (count == 0) {
      text.resize(size);
      return text;
    }
    size += count;
  }
}

Result<std::string> read_file(const std::string& path) {
  SCORCH_ASSIGN(const FileDescriptor file, open_file(path, O_RDONLY));
  auto text = read_all(file.get());
  if (!text) return fail_system(text.error().system_code, "cannot read {}", path);
  return text;
}

Result<> write_all(int descriptor, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return fail_system(errno, "cannot write");
    if (count > 0) bytes = bytes.subspan(static_cast<size_t>(count));
  }
  return {};
}

}  // namespace scorch
