// A ClickHouse server, through its HTTP interface.
#pragma once

#include <span>
#include <string>

#include "base/bytes.h"
#include "sources/clickhouse/http.h"

namespace scorch::clickhouse {

class Server {
 public:
  /// Checks the address, and takes credentials and settings from the environment. Sends nothing.
  static Result<Server> at(const std::string& url);

  const std::string& url() const { return url_; }
  void cancel_on(const std::atomic<bool>& flag) { http_.cancelled = &flag; }

  Result<> execute(std::string_view statement) const;
  /// The rows in RowBinary: all of them, from every shard, or an error.
  Result<std::string> select(std::string_view query) const;
  /// The same for a short query that reads `ids` as the table `wanted`.
  Result<std::string> select(std::string_view query, std::span<const uint64_t> ids) const;
  /// Returns once every shard has stored its rows, which are in RowBinary. After an error some may be stored.
  Result<> insert(std::string_view table, Bytes rows) const;

 private:
  Server() = default;

  Result<std::string> post(std::string_view parameters, const std::string& header, std::string_view body) const;

  std::string url_;
  HttpOptions http_;
};

/// A string literal that holds any bytes, spelled so that none of them can end it.
std::string sql_text(std::string_view text);

}  // namespace scorch::clickhouse
