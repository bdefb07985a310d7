#include "annotator/guard.h"

#include <algorithm>

#include <arpa/inet.h>

#include "formats/text.h"
#include "http/password.h"

namespace herdmask::annotator {
namespace {

using http::StatusError;

/// A Host header without its port and brackets.
std::string name_in(std::string_view host) {
  const bool bracketed = host.starts_with('[');
  host.remove_prefix(bracketed ? 1 : 0);
  return lower_case(host.substr(0, host.find(bracketed ? ']' : ':')));
}

bool is_address(const std::string& name) {
  in6_addr address{};
  return inet_pton(AF_INET, name.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, name.c_str(), &address) == 1;
}

bool is_loopback(const std::string& name) {
  return name == "localhost" || name == "::1" || (name.starts_with("127.") && is_address(name));
}

void check_site(const http::Request& request, bool linkable) {
  const std::string host = lower_case(http::header(request.headers, "host"));
  const std::string origin = lower_case(http::header(request.headers, "origin"));
  const bool own_origin = !request.headers.contains("origin") || origin == "http://" + host ||
                          origin == "https://" + host;
  // Pictures and scripts are fetched with no Origin header.
  const std::string_view site = http::header(request.headers, "sec-fetch-site");
  const bool own_site = site.empty() || site == "same-origin" || site == "none";
  const bool link = linkable && http::header(request.headers, "sec-fetch-dest") == "document";
  if (!own_origin || !(own_site || link)) {
    throw StatusError(403, "Requests from other web pages are refused");
  }
}

}  // namespace

bool Guard::listens_on_loopback() const { return is_loopback(lower_case(host)); }

void Guard::check(const http::Request& request, bool linkable) const {
  // Any site can point a name of its own at this machine, but not an address.
  const std::string name = name_in(http::header(request.headers, "host"));
  const auto same = [&](const std::string& known) { return lower_case(known) == name; };
  if (!is_loopback(name) && !is_address(name) && !same(host) && std::ranges::none_of(names, same)) {
    throw StatusError(403,
                      "The name '{}' is not known here. If it is yours, give it as --page-host",
                      http::printable(name));
  }
  check_site(request, linkable);
  if (password.empty()) {
    if (listens_on_loopback() && is_loopback(name)) return;
    throw StatusError(
        403,
        "Beyond loopback the page needs a password: start herdmask with HERDMASK_PASSWORD set");
  }
  if (!http::gives_password(request, password)) {
    throw StatusError(401, "Give HERDMASK_PASSWORD, with any user name");
  }
}

}  // namespace herdmask::annotator
