#include "perf/file/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/mapped_file.h"

namespace scorch::perfdata {
namespace {

uint64_t present_size(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? status.st_size : 0;
}

Result<size_t> read_at(int descriptor, uint64_t offset, std::span<uint8_t> into) {
  for (;;) {
    const ssize_t count = pread(descriptor, into.data(), into.size(), static_cast<off_t>(offset));
    if (count >= 0) return static_cast<size_t>(count);
    if (errno != EINTR) return fail_system(errno, "cannot read");
  }
}

/// Under `ulimit -v`, a mapping must leave room for the work.
bool address_space_has_room_for(uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) != 0 || size < limit.rlim_cur / 4;
}

class MemorySource final : public ByteSource {
 public:
  MemorySource(Bytes bytes, Section section) : ByteSource(section.offset), whole_(bytes.first(section.end())) {
    available_ = bytes.subspan(section.offset, section.size);
  }
  std::shared_ptr<const void> keep(Bytes /*part*/) override { return nullptr; }
  std::optional<uint64_t> end_offset() const override { return whole_.size(); }
  WholeSource whole() const override { return {whole_}; }

 private:
  Result<> read_more(size_t /*wanted*/) override { return {}; }

  Bytes whole_;
};

class UnmappedSource final : public BufferedSource {
 public:
  UnmappedSource(int descriptor, Section section)
      : BufferedSource(section.offset), descriptor_(descriptor), end_(section.end()) {}
  std::optional<uint64_t> end_offset() const override { return end_; }

 private:
  Result<size_t> produce(std::span<uint8_t> into) override {
    const uint64_t start = produced_offset();
    return read_at(descriptor_, start, into.first(std::min<uint64_t>(into.size(), end_ - start)));
  }

  int descriptor_;
  uint64_t end_;
};

/// A part of a mapping, whose pages are in memory for as long as this lives.
class PageWindow {
 public:
  PageWindow(std::shared_ptr<const MappedFile> file, Bytes bytes) : file_(std::move(file)), bytes_(bytes) {
    touch_pages(bytes);
  }
  PageWindow(const PageWindow&) = delete;
  PageWindow& operator=(const PageWindow&) = delete;
  ~PageWindow() { file_->release(bytes_); }

  Bytes bytes() const { return bytes_; }

 private:
  std::shared_ptr<const MappedFile> file_;
  Bytes bytes_;
};

/// Moves through a mapping window by window. The available bytes lie in the last two.
class MappedSource final : public ByteSource {
 public:
  MappedSource(int descriptor, MappedFile file, Section section)
      : ByteSource(section.offset),
        descriptor_(descriptor),
        file_(std::make_shared<MappedFile>(std::move(file))),
        end_(std::min<uint64_t>(section.end(), file_->bytes().size())) {}

  std::optional<uint64_t> end_offset() const override { return end_; }
  WholeSource whole() const override { return {file_->bytes().first(end_), file_}; }

  Result<uint64_t> skip(uint64_t count) override {
    if (count <= available_.size()) return ByteSource::skip(count);
    const uint64_t skipped = std::min(count, std::max(end_, offset_) - offset_);
    offset_ += skipped;
    available_ = {};
    return skipped;
  }

  std::shared_ptr<const void> keep(Bytes part) override {
    const uint8_t* border = last_->bytes().data();
    if (part.data() >= border) return last_;
    if (part.data() + part.size() <= border) return previous_;
    return std::make_shared<std::pair<Window, Window>>(previous_, last_);
  }

 private:
  using Window = std::shared_ptr<const PageWindow>;
  /// A multiple of what the kernel maps around a fault, so that released pages do not come back with a neighbour.
  static constexpr uint64_t window_size = 2 << 20;
  static_assert(window_size >= max_lookahead);

  Result<> read_more(size_t wanted) override {
    end_ = std::min(end_, present_size(descriptor_));
    const Bytes whole = file_->bytes();
    while (available_.size() < wanted && offset_ + available_.size() < end_) {
      const uint64_t start = (offset_ + available_.size()) / window_size * window_size;
      const uint64_t end = std::min(start + window_size, end_);
      previous_ = std::exchange(last_, std::make_shared<PageWindow>(file_, whole.subspan(start, end - start)));
      available_ = whole.subspan(offset_, end - offset_);
    }
    return {};
  }

  int descriptor_;
  std::shared_ptr<const MappedFile> file_;
  uint64_t end_;
  Window previous_;
  Window last_;
};

}  // namespace

Result<InputFile> InputFile::adopt(FileDescriptor file) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) return fail_system(errno, "cannot examine the file");
  InputFile input;
  input.file_ = std::make_shared<FileDescriptor>(std::move(file));
  input.size_ = status.st_size;
  input.modified_at_ = static_cast<Nanoseconds>(status.st_mtim.tv_sec) * 1'000'000'000 +
                       static_cast<Nanoseconds>(status.st_mtim.tv_nsec);
  return input;
}

Result<InputFile> InputFile::spool(ByteSource& stream, const std::function<void(uint64_t)>& on_copied) {
  const char* chosen = getenv("TMPDIR");
  const std::string folder = chosen && *chosen ? chosen : "/tmp";
  std::string path = folder + "/scorch-XXXXXX";
  FileDescriptor file(mkostemp(path.data(), O_CLOEXEC));
  if (!file) return fail_system(errno, "cannot make a temporary copy in {} (set TMPDIR)", folder);
  unlink(path.c_str());
  for (;;) {
    SCORCH_TRY(stream.fill(1));
    if (stream.available().empty()) return adopt(std::move(file));
    if (const auto written = write_all(file.get(), stream.available()); !written) {
      return fail_system(written.error().system_code, "cannot make a temporary copy in {} (set TMPDIR)", folder);
    }
    stream.consume(stream.available().size());
    if (on_copied) on_copied(stream.offset());
  }
}

bool InputFile::has_shrunk() const {
  return file_ && present_size(file_->get()) < size_;
}

Result<ByteBuffer> InputFile::read(Section section) const {
  SCORCH_ASSIGN(ByteBuffer bytes, read_as_stored(section));
  for (const auto& [offset, value] : corrections_) {
    if (offset >= section.offset && offset - section.offset < bytes.size()) bytes[offset - section.offset] = value;
  }
  return bytes;
}

Result<ByteBuffer> InputFile::read_as_stored(Section section) const {
  if (section.offset >= size_) return ByteBuffer();
  const size_t size = std::min(section.size, size_ - section.offset);
  if (!file_) return ByteBuffer(memory_.data() + section.offset, memory_.data() + section.offset + size);

  ByteBuffer bytes(size);
  for (size_t done = 0; done < bytes.size();) {
    SCORCH_ASSIGN(const size_t count, read_at(file_->get(), section.offset + done, std::span(bytes).subspan(done)));
    if (count == 0) bytes.resize(done);
    done += count;
  }
  return bytes;
}

std::unique_ptr<ByteSource> InputFile::source(Section section) const {
  if (!file_) return std::make_unique<MemorySource>(memory_, section);
  if (address_space_has_room_for(size_)) {
    if (auto mapped = MappedFile::map(file_->get())) {
      return std::make_unique<MappedSource>(file_->get(), std::move(*mapped), section);
    }
  }
  return std::make_unique<UnmappedSource>(file_->get(), section);
}

}  // namespace scorch::perfdata
