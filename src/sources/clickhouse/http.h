// The only user of libcurl, which is loaded on the first request.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "base/result.h"

namespace scorch::clickhouse {

struct HttpOptions {
  std::string user;
  std::string password;
  /// Takes the place of the system's certificate authorities.
  std::string ca_file;
  /// A request fails after this long without a byte in either direction.
  long patience_seconds = 60;
  /// Another thread may set it to end a request early.
  const std::atomic<bool>* cancelled = nullptr;
};

struct HttpReply {
  long status = 0;
  std::string body;
};

/// Sends the request at most once, on a connection of its own, and follows no redirect. Certificates are checked.
Result<HttpReply> http_post(const std::string& url, const std::vector<std::string>& headers, std::string_view body,
                            const HttpOptions& options);

std::string percent_encoded(std::string_view text);

}  // namespace scorch::clickhouse
