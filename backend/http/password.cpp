#include "http/password.h"

#include "common/content_key.h"
#include "formats/text.h"

namespace herdmask::http {

bool gives_password(const Request& request, std::string_view password) {
  constexpr std::string_view scheme = "Basic ";
  const std::string_view given = header(request.headers, "authorization");
  if (!given.starts_with(scheme)) return false;
  const std::string login = from_base64(given.substr(scheme.size()), "The password");
  // Comparing hashes takes a time that says nothing of how much was right.
  return ContentKey::of(login.substr(login.find(':') + 1)) == ContentKey::of(password);
}

}  // namespace herdmask::http
