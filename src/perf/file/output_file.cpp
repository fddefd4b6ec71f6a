#include "perf/file/output_file.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace scorch::perfdata {

OutputFile::OutputFile(FileDescriptor file, bool is_stream) : file_(std::move(file)), is_stream_(is_stream) {
  struct stat status {};
  if (fstat(file_.get(), &status) != 0) return;
  is_socket_ = S_ISSOCK(status.st_mode);
  rlimit limit{};
  if (S_ISREG(status.st_mode) && getrlimit(RLIMIT_FSIZE, &limit) == 0) size_limit_ = limit.rlim_cur;
}

Result<> OutputFile::append(Bytes bytes) {
  if (size_ + bytes.size() > size_limit_) return fail_system(EFBIG, "cannot write the recording");
  SCORCH_TRY(is_stream_ ? send(bytes) : overwrite(size_, bytes));
  size_ += bytes.size();
  return {};
}

Result<> OutputFile::overwrite(uint64_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return fail_system(count < 0 ? errno : ENOSPC, "cannot write the recording");
    bytes = bytes.subspan(count);
    offset += count;
  }
  return {};
}

Result<> OutputFile::send(Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t count = is_socket_ ? ::send(file_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL)
                                     : write(file_.get(), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes = bytes.subspan(count);
    } else if (errno == EAGAIN) {
      pollfd writable{.fd = file_.get(), .events = POLLOUT};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return fail_system(errno, "cannot write the recording");
    }
  }
  return {};
}

void OutputFile::cut_to(uint64_t size) {
  if (is_stream_) return;
  size_ = size;
  // Readers ignore what lies past the committed size, so a failure does no harm.
  [[maybe_unused]] const int status = ftruncate(file_.get(), static_cast<off_t>(size));
}

}  // namespace scorch::perfdata
