#pragma once

#include <string_view>

#include "annotator/monitor.h"
#include "annotator/routes.h"
#include "annotator/suggester.h"
#include "annotator/workspace.h"

namespace herdmask::annotator {

/// What the page asks of the server.
class Api {
 public:
  Api(Inference& inference, Monitor& monitor, Options options);

  [[nodiscard]] const Options& options() const { return options_; }

  /// `path` is VERB, VERB/KEY or VERB/KEY/FRAME, where the key is an Item's.
  http::Response answer(const http::Request& request, std::string_view path);

 private:
  struct Call;
  using Response = http::Response;

  Subject subject_of(const Call& call);

  Response list(const Call& call);
  Response details(const Call& call);
  Response status(const Call& call);
  Response add_file(const Call& call);
  Response add_labels(const Call& call);
  Response remove_file(const Call& call);
  Response image(const Call& call);
  Response open_sheet(const Call& call);
  Response save_sheet(const Call& call);
  Response prepare(const Call& call);
  Response outline(const Call& call);
  Response learn(const Call& call);
  Response find(const Call& call);
  Response timeline(const Call& call);
  Response download(const Call& call);

  Inference& inference_;
  Monitor& monitor_;
  Options options_;
  Folder folder_{options_.opened, options_.takes_drops};
  Workspace workspace_{folder_, inference_};
  Suggester suggester_{workspace_, inference_};
};

}  // namespace herdmask::annotator
