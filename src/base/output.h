#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"

namespace scorch {

/// Buffered output to a descriptor, to a file that appears whole or not at all, or to memory. Used by one thread.
///
/// Writes do not report errors: the first one is kept, later writes are dropped, and `finish` returns it. A reader
/// that closes its pipe is no error, but it clears `ok()`, which tells a long loop to stop.
class Output {
 public:
  /// Collects everything for `text()`.
  Output() = default;
  /// Does not own the descriptor.
  explicit Output(int descriptor) : descriptor_(descriptor) {}
  /// "-" and "" mean standard output. A regular file replaces `path` in `finish`, and is removed without it.
  /// It refuses to replace a recording.
  static Result<Output> create(const std::string& path, unsigned mode = 0666);

  Output(Output&& other) noexcept;
  Output& operator=(Output&&) = delete;
  ~Output();

  void write(std::string_view text) {
    buffer_.append(text);
    flush_if_full();
  }
  void write(Bytes bytes) { write(as_text(bytes)); }
  void put(char character) {
    buffer_.push_back(character);
    flush_if_full();
  }
  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    vprint(format, fmt::make_format_args(args...));
  }

  bool ok() const { return error_ == 0; }
  bool is_terminal() const;
  /// What is not flushed yet: everything, when writing to memory.
  const std::string& text() const { return buffer_; }

  void flush();
  Result<> finish();

 private:
  static constexpr size_t flush_size = 64 << 10;

  void vprint(fmt::string_view format, fmt::format_args args);
  void flush_if_full() {
    if (buffer_.size() >= flush_size) flush();
  }

  std::string buffer_;
  int descriptor_ = -1;
  int error_ = 0;
  FileDescriptor owned_;
  std::string path_;
  std::string temporary_path_;
};

}  // namespace scorch
