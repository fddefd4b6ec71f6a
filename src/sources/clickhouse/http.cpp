#include "sources/clickhouse/http.h"

#include <curl/curl.h>

#include <array>
#include <cctype>
#include <chrono>
#include <memory>
#include <optional>

#include "base/shared_library.h"

namespace scorch::clickhouse {
namespace {

struct CurlLibrary {
  decltype(&curl_easy_init) init = nullptr;
  decltype(&curl_easy_cleanup) cleanup = nullptr;
  decltype(&curl_easy_setopt) set = nullptr;
  decltype(&curl_easy_perform) perform = nullptr;
  decltype(&curl_easy_getinfo) get = nullptr;
  decltype(&curl_easy_strerror) describe = nullptr;
  decltype(&curl_slist_append) append = nullptr;
  decltype(&curl_slist_free_all) free_list = nullptr;
};

std::optional<CurlLibrary> load_curl() {
  const SharedLibrary shared("libcurl.so.4");
  CurlLibrary curl;
  const bool whole = shared.bind(curl.init, "curl_easy_init") && shared.bind(curl.cleanup, "curl_easy_cleanup") &&
                     shared.bind(curl.set, "curl_easy_setopt") && shared.bind(curl.perform, "curl_easy_perform") &&
                     shared.bind(curl.get, "curl_easy_getinfo") && shared.bind(curl.describe, "curl_easy_strerror") &&
                     shared.bind(curl.append, "curl_slist_append") &&
                     shared.bind(curl.free_list, "curl_slist_free_all");
  return whole ? std::optional(curl) : std::nullopt;
}

struct Transfer {
  using Clock = std::chrono::steady_clock;

  const HttpOptions& options;
  HttpReply reply;
  curl_off_t bytes_moved = 0;
  Clock::time_point last_moved = Clock::now();
  bool stalled = false;

  static size_t receive(char* data, size_t /*item_size*/, size_t size, void* self) {
    static_cast<Transfer*>(self)->reply.body.append(data, size);
    return size;
  }

  static int watch(void* self, curl_off_t /*to_receive*/, curl_off_t received, curl_off_t /*to_send*/,
                   curl_off_t sent) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    if (std::exchange(transfer.bytes_moved, received + sent) != received + sent) transfer.last_moved = Clock::now();
    transfer.stalled = Clock::now() - transfer.last_moved > std::chrono::seconds(transfer.options.patience_seconds);
    const bool cancelled = transfer.options.cancelled != nullptr && *transfer.options.cancelled;
    return transfer.stalled || cancelled ? 1 : 0;
  }
};

void set_transfer_options(const CurlLibrary& curl, CURL* handle, Transfer& transfer) {
  const HttpOptions& options = transfer.options;
  curl.set(handle, CURLOPT_NOSIGNAL, 1L);
  curl.set(handle, CURLOPT_ACCEPT_ENCODING, "gzip");
  curl.set(handle, CURLOPT_WRITEFUNCTION, &Transfer::receive);
  curl.set(handle, CURLOPT_WRITEDATA, &transfer);
  curl.set(handle, CURLOPT_XFERINFOFUNCTION, &Transfer::watch);
  curl.set(handle, CURLOPT_XFERINFODATA, &transfer);
  curl.set(handle, CURLOPT_NOPROGRESS, 0L);
  if (!options.ca_file.empty()) curl.set(handle, CURLOPT_CAINFO, options.ca_file.c_str());
  if (!options.user.empty()) {
    curl.set(handle, CURLOPT_USERNAME, options.user.c_str());
    curl.set(handle, CURLOPT_PASSWORD, options.password.c_str());
  }
}

}  // namespace

Result<HttpReply> http_post(const std::string& url, const std::vector<std::string>& headers, std::string_view body,
                            const HttpOptions& options) {
  static const std::optional<CurlLibrary> curl = load_curl();
  if (!curl) return fail("libcurl.so.4 cannot be loaded. Install libcurl4");

  // Each request gets a new handle. If the server had closed a reused connection, libcurl would send the request again,
  // and rows could be inserted twice.
  const std::unique_ptr<CURL, decltype(curl->cleanup)> handle(curl->init(), curl->cleanup);
  const std::unique_ptr<curl_slist, decltype(curl->free_list)> list(curl->append(nullptr, "Expect:"), curl->free_list);
  if (!handle || !list) return fail("libcurl cannot start");
  for (const std::string& header : headers) {
    curl->append(list.get(), header.c_str());
  }

  Transfer transfer{.options = options};
  std::array<char, CURL_ERROR_SIZE> reason{};
  set_transfer_options(*curl, handle.get(), transfer);
  curl->set(handle.get(), CURLOPT_URL, url.c_str());
  curl->set(handle.get(), CURLOPT_HTTPHEADER, list.get());
  curl->set(handle.get(), CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());
  curl->set(handle.get(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  curl->set(handle.get(), CURLOPT_ERRORBUFFER, reason.data());

  const CURLcode code = curl->perform(handle.get());
  if (code == CURLE_OK) {
    curl->get(handle.get(), CURLINFO_RESPONSE_CODE, &transfer.reply.status);
    return std::move(transfer.reply);
  }
  if (transfer.stalled) return fail("no answer in {} s. To wait longer, set SCORCH_TIMEOUT", options.patience_seconds);
  const bool untrusted = code == CURLE_PEER_FAILED_VERIFICATION;
  return fail("{}. {}", reason[0] != 0 ? reason.data() : curl->describe(code),
              untrusted ? "To trust a private authority, set SCORCH_CA_FILE" : "Check the address and the server");
}

std::string percent_encoded(std::string_view text) {
  std::string encoded;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    encoded += byte < 0x80 && std::isalnum(byte) != 0 ? std::string(1, character) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace scorch::clickhouse
