#include "base/output.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/sudo_user.h"

namespace scorch {
namespace {

bool holds_recording(const std::string& path) {
  const Result<FileDescriptor> file = open_regular_file(path);
  std::array<uint8_t, 8> start{};
  if (!file || !read_some(file->get(), start)) return false;
  const std::string_view magic = as_text(start);
  return magic == "PERFILE2" || magic == "2ELIFREP" || magic == "PERFFILE" || magic == "ELIFFREP";
}

}  // namespace

Result<Output> Output::create(const std::string& path, unsigned mode) {
  if (path.empty() || path == "-") return Output(STDOUT_FILENO);
  // Typing -o for -i is an easy slip, and a recording cannot be made again.
  if (holds_recording(path)) {
    return fail("will not write over {}, which is a recording. Read it with -i, or give -o another name.", path);
  }

  Output output;
  output.path_ = path;
  // Renaming would destroy a device, a FIFO or a link such as /dev/stdout, so those are written in place.
  struct stat status {};
  const bool in_place = lstat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode);
  const std::string target = in_place ? path : fmt::format("{}.{}.partial", path, getpid());
  auto file = open_file(target, O_WRONLY | O_CREAT | (in_place ? O_TRUNC : O_EXCL), mode);
  if (!file) return fail_system(file.error().system_code, "cannot write {}", path);

  if (!in_place) output.temporary_path_ = target;
  if (const auto user = in_place ? std::nullopt : SudoUser::for_new_file(path)) user->give(file->get());
  output.owned_ = std::move(*file);
  output.descriptor_ = output.owned_.get();
  return output;
}

Output::Output(Output&& other) noexcept
    : buffer_(std::move(other.buffer_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      error_(other.error_),
      owned_(std::move(other.owned_)),
      path_(std::move(other.path_)),
      temporary_path_(std::exchange(other.temporary_path_, {})) {}

Output::~Output() {
  if (temporary_path_.empty()) {
    flush();
  } else {
    unlink(temporary_path_.c_str());
  }
}

bool Output::is_terminal() const {
  return descriptor_ >= 0 && isatty(descriptor_) == 1;
}

void Output::vprint(fmt::string_view format, fmt::format_args args) {
  fmt::memory_buffer text;
  fmt::vformat_to(fmt::appender(text), format, args);
  write(std::string_view(text.data(), text.size()));
}

void Output::flush() {
  if (descriptor_ < 0) return;
  if (ok()) {
    if (const auto written = write_all(descriptor_, as_bytes(buffer_)); !written) error_ = written.error().system_code;
  }
  buffer_.clear();
}

Result<> Output::finish() {
  flush();
  if (ok() && !temporary_path_.empty()) {
    if (rename(temporary_path_.c_str(), path_.c_str()) == 0) {
      temporary_path_.clear();
    } else {
      error_ = errno;
    }
  }
  if (ok() || error_ == EPIPE) return {};
  return fail_system(error_, "cannot write {}", path_.empty() ? "the output" : path_);
}

}  // namespace scorch
