#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "inference/inference.h"
#include "label_studio/media.h"

namespace herdmask::label_studio {

/// Remembers what each address held, so that a later click need not download its image again.
/// Unless the address can never change, its server is asked each time whether it has.
class Pictures {
 public:
  explicit Pictures(Inference& inference) : inference_(inference) {}

  Picture fetch(const Media& media);

 private:
  struct Seen {
    ContentKey address;
    ContentKey content;
    std::string etag;
  };

  std::optional<Seen> recall(ContentKey address);
  void remember(Seen seen);

  Inference& inference_;
  std::mutex mutex_;
  std::list<Seen> seen_;  ///< The latest first.
  std::atomic<std::size_t> bytes_held_ = 0;
};

}  // namespace herdmask::label_studio
