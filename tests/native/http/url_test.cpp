#include "http/url.h"

#include <gmock/gmock.h>

#include "common/error.h"

namespace herdmask::http {
namespace {

TEST(Url, OriginIsSchemeHostAndPort) {
  EXPECT_EQ(Url("HTTP://Farm.example/a").origin(), Url("http://farm.example:80").origin());
  EXPECT_NE(Url("https://farm.example").origin(), Url("http://farm.example:443").origin());
  EXPECT_EQ(Url("http://farm.example@other.example/").host(), "other.example");
}

TEST(Url, KeepsAPrefixAndResolvesDots) {
  const Url base("http://farm.example/tools/");
  EXPECT_EQ(base.below("/data/pen 3%20.jpg?d=é").target(), "/tools/data/pen%203%20.jpg?d=%C3%A9");
  EXPECT_EQ(base.below("/data/../api").path(), "/tools/api");
}

TEST(Url, ShowsNoSecrets) {
  EXPECT_EQ(Url("https://ann:secret@farm.example/a?signature=secret").shown(),
            "https://farm.example:443/a");
  EXPECT_THAT([] { Url("ftp://ann:secret@farm.example/a?secret"); },
              testing::ThrowsMessage<InputError>(Not(testing::HasSubstr("secret"))));
}

TEST(Url, IsOnlyEverHttp) {
  for (const char* text : {"file:///pen.jpg", "ftp://farm.example", "/pen.jpg", "farm:8080", ""}) {
    EXPECT_THROW(Url{text}, InputError) << text;
  }
  EXPECT_THROW(std::ignore = Url("http://farm.example").resolve("file:///pen.jpg"), InputError);
}

// Only text is classified here: nothing is connected to.
TEST(Address, IsPublicOnlyOutsideTheSpecialRanges) {
  for (const char* address :
       {"127.0.0.1", "0.0.0.0", "10.1.2.3", "172.31.0.1", "192.168.1.1", "169.254.1.1",
        "100.64.0.1", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fd00::1",
        "::ffff:10.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::", "farm", ""}) {
    EXPECT_FALSE(is_public_address(address)) << address;
  }
  for (const char* address : {"172.32.0.1", "11.0.0.1", "2a00::1", "::ffff:11.0.0.1"}) {
    EXPECT_TRUE(is_public_address(address)) << address;
  }
}

}  // namespace
}  // namespace herdmask::http
