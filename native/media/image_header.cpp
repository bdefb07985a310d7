#include "media/image_header.h"

#include <charconv>
#include <cstdlib>
#include <utility>

#include "common/error.h"

namespace herdmask {
namespace {

using namespace std::string_view_literals;

InputError cut_short() { return InputError("The image is truncated or damaged in its header"); }

std::uint32_t number(std::string_view bytes, std::size_t at, int width, bool big_endian) {
  if (at + width > bytes.size()) throw cut_short();
  std::uint32_t value = 0;
  for (int i = 0; i < width; ++i) {
    value = value << 8 | static_cast<std::uint8_t>(bytes[at + (big_endian ? i : width - 1 - i)]);
  }
  return value;
}
std::uint32_t big(std::string_view bytes, std::size_t at, int n) {
  return number(bytes, at, n, true);
}
std::uint32_t little(std::string_view bytes, std::size_t at, int n) {
  return number(bytes, at, n, false);
}

/// A number from the first directory of a TIFF structure, which EXIF uses too; 0 if it is absent.
std::uint32_t tiff_tag(std::string_view tiff, std::uint32_t tag) {
  const auto read = [&](std::size_t at, int n) { return number(tiff, at, n, tiff[0] == 'M'); };
  if (tiff.empty()) return 0;
  constexpr std::uint32_t short_type = 3;
  const std::size_t directory = read(4, 4);
  for (std::size_t i = 0, count = read(directory, 2); i < count; ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (read(entry, 2) == tag) return read(entry + 8, read(entry + 2, 2) == short_type ? 2 : 4);
  }
  return 0;
}

int exif_orientation(std::string_view exif) {
  try {
    const std::uint32_t value = tiff_tag(exif, 0x112);
    return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
  } catch (const InputError&) {
    return 1;  // Browsers show a picture with damaged EXIF as it is stored.
  }
}

ImageHeader jpeg(std::string_view bytes) {
  ImageHeader header{"JPEG"};
  std::string_view exif;
  for (std::size_t at = 2;;) {
    at = bytes.find_first_not_of('\xFF', bytes.find('\xFF', at));
    if (at == std::string_view::npos) throw cut_short();
    const std::uint32_t marker = big(bytes, at++, 1);
    if (marker == 0xDA) break;                                          // The pixels start.
    if (marker < 0xC0 || (marker >= 0xD0 && marker <= 0xD9)) continue;  // These have no length.
    const std::string_view segment = bytes.substr(at, big(bytes, at, 2));
    if (marker == 0xE1 && exif.empty() && segment.size() > 8 &&
        segment.substr(2, 5) == "Exif\0"sv) {
      exif = segment.substr(8);
    } else if (marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC &&
               header.width == 0) {
      header.height = big(segment, 3, 2);
      header.width = big(segment, 5, 2);
    }
    at += segment.size();
  }
  header.orientation = exif_orientation(exif);
  return header;
}

ImageHeader png(std::string_view bytes) {
  ImageHeader header{"PNG", big(bytes, 16, 4), big(bytes, 20, 4)};
  bool before_pixels = true;
  for (std::size_t at = 8; at + 8 <= bytes.size() && bytes.substr(at + 4, 4) != "IEND";) {
    const std::size_t length = big(bytes, at, 4);
    before_pixels &= bytes.substr(at + 4, 4) != "IDAT";
    if (before_pixels && bytes.substr(at + 4, 4) == "eXIf") {
      header.orientation = exif_orientation(bytes.substr(at + 8, length));
    }
    at += length + 12;
    header.overruns = at > bytes.size();
  }
  return header;
}

ImageHeader tiff(std::string_view bytes) {
  ImageHeader header{"TIFF", tiff_tag(bytes, 0x100), tiff_tag(bytes, 0x101)};
  // The TIFF decoder makes the turn itself.
  if (exif_orientation(bytes) >= 5) std::swap(header.width, header.height);
  return header;
}

// Chromium ignores a WebP's orientation, and clicks come in the browser's coordinates.
ImageHeader webp(std::string_view bytes) {
  switch (little(bytes, 15, 1)) {
    case 'X':
      return {"WebP", little(bytes, 24, 3) + 1, little(bytes, 27, 3) + 1};
    case 'L':
      return {"WebP", (little(bytes, 21, 4) & 0x3FFF) + 1,
              (little(bytes, 21, 4) >> 14 & 0x3FFF) + 1};
    default:
      return {"WebP", little(bytes, 26, 2) & 0x3FFF, little(bytes, 28, 2) & 0x3FFF};
  }
}

ImageHeader bmp(std::string_view bytes) {
  if (little(bytes, 14, 4) == 12) return {"BMP", little(bytes, 18, 2), little(bytes, 20, 2)};
  const std::int64_t height = static_cast<std::int32_t>(little(bytes, 22, 4));
  return {"BMP", little(bytes, 18, 4), std::abs(height)};
}

ImageHeader pnm(std::string_view bytes) {
  ImageHeader header{"PNM"};
  std::size_t at = 2;
  for (std::int64_t* side : {&header.width, &header.height}) {
    while ((at = bytes.find_first_not_of(" \t\r\n", at)) < bytes.size() && bytes[at] == '#') {
      at = bytes.find_first_of("\r\n", at);
    }
    if (at >= bytes.size()) throw cut_short();
    at = std::from_chars(&bytes[at], bytes.data() + bytes.size(), *side).ptr - bytes.data();
  }
  return header;
}

}  // namespace

ImageHeader parse_image_header(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xD8\xFF")) return jpeg(bytes);
  if (bytes.starts_with("\x89PNG")) return png(bytes);
  if (bytes.starts_with("II*\0"sv) || bytes.starts_with("MM\0*"sv)) return tiff(bytes);
  if (bytes.size() >= 12 && bytes.starts_with("RIFF") && bytes.substr(8, 4) == "WEBP") {
    return webp(bytes);
  }
  if (bytes.starts_with("BM")) return bmp(bytes);
  if (bytes.starts_with("GIF8")) return {"GIF", little(bytes, 6, 2), little(bytes, 8, 2)};
  if (bytes.size() > 2 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6') return pnm(bytes);
  if (bytes.empty()) throw InputError("The image is empty");
  throw InputError("Not an image: expected JPEG, PNG, TIFF, WebP, BMP, GIF or PNM");
}

}  // namespace herdmask
