#pragma once

#include <memory>
#include <string_view>

#include "base/output.h"

struct z_stream_s;

namespace scorch {

/// Compresses into an output as it goes. The same text always gives the same bytes.
class GzipWriter {
 public:
  explicit GzipWriter(Output& output);
  GzipWriter(const GzipWriter&) = delete;
  GzipWriter& operator=(const GzipWriter&) = delete;
  ~GzipWriter();

  void write(std::string_view text);
  Result<> finish();

 private:
  void compress(int flush);

  Output& output_;
  std::unique_ptr<z_stream_s> stream_;
  int status_;
};

}  // namespace scorch
