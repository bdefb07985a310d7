#include "label_studio/pictures.h"

#include <algorithm>

namespace herdmask::label_studio {
namespace {

/// More than the embeddings that any likely cache holds.
constexpr std::size_t most_addresses = 1024;

}  // namespace

Picture Pictures::fetch(const Media& media) {
  const ContentKey address = ContentKey::of(media.name());
  const std::optional<Seen> seen = recall(address);
  const auto embedding = seen ? inference_.cached(seen->content) : nullptr;
  if (embedding && media.never_changes()) return {.key = seen->content, .embedding = embedding};

  // All the downloads that are in memory at once share one limit.
  const std::shared_ptr<std::string> bytes(new std::string, [this](const std::string* held) {
    bytes_held_ -= held->size();
    delete held;
  });
  const auto keep = [&](std::string_view piece) {
    bytes->append(piece);
    bytes_held_ += piece.size();
    if (bytes_held_ > limits::request_bytes) {
      throw http::StatusError(429, "Too many large images at once: try again");
    }
  };
  const auto etag = media.fetch({.etag = embedding ? seen->etag : "", .sink = keep});
  if (!etag) return {.key = seen->content, .embedding = embedding};

  const ContentKey content = ContentKey::of(*bytes);
  remember({address, content, *etag});
  return {.key = content, .decode = [bytes] { return decode_image(*bytes); }};
}

std::optional<Pictures::Seen> Pictures::recall(ContentKey address) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(seen_, address, &Seen::address);
  return found == seen_.end() ? std::nullopt : std::optional(*found);
}

void Pictures::remember(Seen seen) {
  const std::lock_guard lock(mutex_);
  seen_.remove_if([&](const Seen& old) { return old.address == seen.address; });
  seen_.push_front(std::move(seen));
  if (seen_.size() > most_addresses) seen_.pop_back();
}

}  // namespace herdmask::label_studio
