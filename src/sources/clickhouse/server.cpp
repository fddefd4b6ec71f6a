#include "sources/clickhouse/server.h"

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "base/gzip.h"
#include "base/shared_library.h"
#include "base/text.h"

namespace scorch::clickhouse {
namespace {

// The server buffers its whole answer. A query that fails halfway then gives an error status, and not a truncated
// answer with status 200.
constexpr std::string_view strict_settings =
    "wait_end_of_query=1&skip_unavailable_shards=0&insert_distributed_sync=1&default_format=RowBinary";
constexpr std::string_view plain_body = "Content-Type: application/octet-stream";

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Result<HttpOptions> http_options_from_environment() {
  HttpOptions options{.user = from_environment("SCORCH_USER"),
                      .password = from_environment("SCORCH_PASSWORD"),
                      .ca_file = from_environment("SCORCH_CA_FILE")};
  if (const std::string path = from_environment("SCORCH_PASSWORD_FILE"); !path.empty()) {
    const Result<std::string> text = read_file(path);
    if (!text) return fail_system(text.error().system_code, "cannot read the file that SCORCH_PASSWORD_FILE names");
    options.password = text->substr(0, text->find_first_of("\r\n"));
  }
  if (options.user.empty() && !options.password.empty()) options.user = "default";
  if (const std::string text = from_environment("SCORCH_TIMEOUT"); !text.empty()) {
    options.patience_seconds = parse_integer<int32_t>(text).value_or(0);
    if (options.patience_seconds <= 0) return fail("SCORCH_TIMEOUT must be a number of seconds, such as 60");
  }
  return options;
}

Result<std::string> gzipped(Bytes bytes) {
  Output compressed;
  GzipWriter gzip(compressed);
  gzip.write(as_text(bytes));
  SCORCH_TRY(gzip.finish());
  return compressed.text();
}

/// An error's own words, on one line, without the server's version.
std::string gist_of(std::string_view error) {
  constexpr size_t longest = 400;
  std::string gist(error.substr(0, std::min({error.find(", e.what()"), error.find(" (version "), longest})));
  std::ranges::replace(gist, '\n', ' ');
  constexpr std::string_view old_preamble = "e.displayText() = ";
  if (const size_t at = gist.find(old_preamble); at != std::string::npos) gist.erase(at, old_preamble.size());
  return std::string(trimmed(gist));
}

/// Chooses advice by ClickHouse's error code.
std::string_view advice_for(const HttpReply& reply) {
  const auto has_code = [&](int code) {
    return reply.body.starts_with(fmt::format("Code: {},", code)) ||
           reply.body.starts_with(fmt::format("Code: {}.", code));
  };
  // ClickHouse reports a shard that lacks the table with the code for a failed connection.
  const bool lacks_table = has_code(60) || has_code(81) || reply.body.find("There is no table") != std::string::npos;
  if (lacks_table) return "Run 'scorch fleet init' on every server of the cluster";
  if (has_code(209) || has_code(210) || has_code(279)) return "A shard is down: try again when it is back";
  return "See the server's log";
}

}  // namespace

Result<Server> Server::at(const std::string& url) {
  // These messages do not repeat the address, which may hold a password.
  if (url.find_first_of("@?#") != std::string::npos) {
    return fail_usage("the address must hold no credentials or parameters. Set SCORCH_USER and SCORCH_PASSWORD_FILE");
  }
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    return fail_usage("the address must start with http:// or https://, as in http://localhost:8123");
  }
  if (!SharedLibrary::is_supported()) {
    return fail(
        "the portable build has no libcurl, and cannot reach a server. Copy the recordings to a machine with "
        "the ordinary build, or install that here.");
  }
  Server server;
  server.url_ = url;
  SCORCH_ASSIGN(server.http_, http_options_from_environment());
  return server;
}

Result<std::string> Server::post(std::string_view parameters, const std::string& header, std::string_view body) const {
  const std::string address = fmt::format("{}?{}{}", url_, strict_settings, parameters);
  Result<HttpReply> reply = http_post(address, {header}, body, http_);
  if (!reply) return fail("cannot reach {}: {}.", url_, reply.error().message);
  if (reply->status == 200) return std::move(reply->body);
  if (reply->status == 401 || reply->body.starts_with("Code: 516")) {
    return fail("{} refuses the credentials. Check SCORCH_USER, and SCORCH_PASSWORD or SCORCH_PASSWORD_FILE.", url_);
  }
  // A proxy's error page may repeat the request with its credentials, so only ClickHouse's own words are shown.
  const bool from_clickhouse = reply->body.starts_with("Code: ") &&
                               (http_.password.empty() || reply->body.find(http_.password) == std::string::npos);
  if (!from_clickhouse) {
    return fail("{} answered with status {}. Check that it is ClickHouse's HTTP port.", url_, reply->status);
  }
  const std::string shown = gist_of(reply->body);
  return fail("{} answered: {}{} {}.", url_, shown, shown.ends_with('.') ? "" : ".", advice_for(*reply));
}

Result<> Server::execute(std::string_view statement) const {
  SCORCH_ASSIGN(const std::string answer, select(statement));
  if (!answer.empty()) return fail("{} does not answer as ClickHouse does. Check the address.", url_);
  return {};
}

Result<std::string> Server::select(std::string_view query) const {
  return post("", std::string(plain_body), query);
}

Result<std::string> Server::select(std::string_view query, std::span<const uint64_t> ids) const {
  // As text, so that no id can look like the boundary.
  std::string body = "--part\r\nContent-Disposition: form-data; name=\"wanted\"; filename=\"wanted\"\r\n\r\n";
  for (const uint64_t id : ids) {
    body += std::to_string(id) + '\n';
  }
  body += "\r\n--part--\r\n";
  return post("&wanted_structure=id+UInt64&query=" + percent_encoded(query),
              "Content-Type: multipart/form-data; boundary=part", body);
}

Result<> Server::insert(std::string_view table, Bytes rows) const {
  if (rows.empty()) return {};
  SCORCH_ASSIGN(const std::string body, gzipped(rows));
  const std::string statement = percent_encoded(fmt::format("INSERT INTO {} FORMAT RowBinary", table));
  SCORCH_ASSIGN(const std::string answer, post("&query=" + statement, "Content-Encoding: gzip", body));
  if (!answer.empty()) return fail("{} does not answer as ClickHouse does. Check the address.", url_);
  return {};
}

std::string sql_text(std::string_view text) {
  std::string literal = "'";
  for (const char character : text) {
    literal += fmt::format("\\x{:02x}", static_cast<unsigned char>(character));
  }
  return literal + "'";
}

}  // namespace scorch::clickhouse
