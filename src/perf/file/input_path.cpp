#include "perf/file/input_path.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace scorch::perfdata {

Failure cannot_read(const std::string& path, const Error& error) {
  const std::string name = path == "-" ? "standard input" : path;
  return Failure(Error{fmt::format("cannot read {}: {}", name, error.message), error.system_code});
}

Result<FileDescriptor> open_input(const std::string& path) {
  FileDescriptor input(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                   : ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!input) {
    const int code = errno;
    const std::string cause =
        code == ENOENT ? "no such file. Make one with `scorch record`, or check the name" : system_message(code);
    return cannot_read(path, {cause, code});
  }
  if (isatty(input.get()) != 0) {
    return cannot_read(path, {"it is a terminal. Pipe a recording in, or name one with -i"});
  }
  return input;
}

}  // namespace scorch::perfdata
