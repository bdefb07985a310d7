#include "http/url.h"

#include <algorithm>
#include <array>
#include <memory>

#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <curl/curl.h>

#include "formats/text.h"
#include "http/message.h"

namespace herdmask::http {
namespace {

namespace ip = boost::asio::ip;

std::string part(CURLU* url, CURLUPart which, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, which, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
  return text ? text : "";
}

/// Escapes what a browser would, and leaves escapes that are already there.
std::string escaped(std::string_view text) {
  std::string result;
  for (const unsigned char c : text) {
    result += c > ' ' && c < 0x7F ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return result;
}

bool within(const ip::address_v4& address, const char* range) {
  const ip::network_v4 network = ip::make_network_v4(range);
  return ip::network_v4(address, network.prefix_length()).canonical() == network;
}

bool within(const ip::address_v6& address, const char* range) {
  const ip::network_v6 network = ip::make_network_v6(range);
  return ip::network_v6(address, network.prefix_length()).canonical() == network;
}

bool is_public(const ip::address_v4& address) {
  static constexpr std::array special{
      "0.0.0.0/8",     "10.0.0.0/8",      "100.64.0.0/10",  "127.0.0.0/8",   "169.254.0.0/16",
      "172.16.0.0/12", "192.0.0.0/24",    "192.0.2.0/24",   "224.0.0.0/3",   "192.168.0.0/16",
      "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "192.88.99.0/24"};
  return std::ranges::none_of(special, [&](const char* range) { return within(address, range); });
}

bool is_public(const ip::address_v6& address) {
  if (address.is_v4_mapped() || within(address, "64:ff9b::/96")) {
    const auto bytes = address.to_bytes();
    return is_public(ip::address_v4({bytes[12], bytes[13], bytes[14], bytes[15]}));
  }
  // Global unicast, less the tunnels that can carry any IPv4 address.
  return within(address, "2000::/3") && !within(address, "2001::/23") &&
         !within(address, "2001:db8::/32") && !within(address, "2002::/16");
}

}  // namespace

Url::Url(std::string_view text) : Url({}, text) {}

Url::Url(std::string_view base, std::string_view reference) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  if (!base.empty()) curl_url_set(url.get(), CURLUPART_URL, std::string(base).c_str(), 0);
  const CURLUcode code = curl_url_set(url.get(), CURLUPART_URL, escaped(reference).c_str(), 0);
  const std::string scheme = part(url.get(), CURLUPART_SCHEME);
  if (code != CURLUE_OK || (scheme != "http" && scheme != "https")) {
    // What comes before an @ may be a password, and a query may be a signature.
    reference = reference.substr(0, reference.find('?'));
    throw InputError("'{}' is not an http:// or https:// address",
                     reference.substr(reference.rfind('@') + 1, 100));
  }
  text_ = part(url.get(), CURLUPART_URL);
  host_ = lower_case(part(url.get(), CURLUPART_HOST));
  origin_ =
      fmt::format("{}://{}:{}", scheme, host_, part(url.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT));
  target_ = path_ = part(url.get(), CURLUPART_PATH);
  while (path_.ends_with('/')) path_.pop_back();
  if (const std::string query = part(url.get(), CURLUPART_QUERY); !query.empty()) {
    target_ += '?' + query;
  }
}

Url Url::resolve(std::string_view reference) const { return {text_, reference}; }

Url Url::below(std::string_view path) const { return resolve(path_ + std::string(path)); }

bool is_public_address(const std::string& address) {
  boost::system::error_code error;
  if (const auto v4 = ip::make_address_v4(address, error); !error) return is_public(v4);
  const auto v6 = ip::make_address_v6(address, error);
  return !error && is_public(v6);
}

}  // namespace herdmask::http
