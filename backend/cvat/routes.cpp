#include "cvat/routes.h"

#include <algorithm>
#include <map>

#include <nlohmann/json.hpp>

#include "cvat/box_tracker.h"
#include "cvat/detector.h"
#include "cvat/interactor.h"
#include "cvat/nuclio.h"

namespace herdmask::cvat {
namespace {

using http::JsonView;
using http::Request;
using http::Response;

constexpr std::string_view functions_path = "/api/functions/";

struct Function {
  std::string name;
  std::string description;
  /// All are strings, and CVAT takes any that is not empty as true, even "false".
  std::map<std::string, std::string> annotations;
  /// A key that only this kind of function is sent: a direct call does not name the function.
  std::string telltale;
  std::function<Response(const Request&, const JsonView&)> invoke;
  /// The labels that it gives, where those are known only once the model has loaded.
  std::function<std::string()> spec;

  [[nodiscard]] Json descriptor(const Request& request) const {
    Json notes = annotations;
    if (spec) notes["spec"] = spec();
    return {{"metadata", {{"name", name}, {"annotations", std::move(notes)}}},
            {"spec", {{"description", description}}},
            {"status", {{"state", "ready"}, {"httpPort", request.port}}}};
  }
};

Function click_function(Inference& inference, std::optional<ReplyForm> form) {
  return {.name = "herdmask-click",
          .description = "Outlines one animal from clicks or a box",
          .annotations = {{"name", "herdmask click"},
                          {"type", "interactor"},
                          {"version", "2"},
                          {"spec", ""},
                          {"min_pos_points", "0"},
                          {"min_neg_points", "0"},
                          {"startswith_box_optional", "true"},
                          {"help_message",
                           "Left-click the animal. Right-click anything wrongly included."}},
          .telltale = "pos_points",
          .invoke = [&inference, form](const Request& request, const JsonView& call) {
            const std::string_view agent = http::header(request.headers, "user-agent");
            return interact(inference, call, form.value_or(reply_form_for(agent)));
          }};
}

/// Without supported_shape_types, a shape is a flat box both ways in every version.
Function track_function(Inference& inference) {
  return {.name = "herdmask-track",
          .description = "Follows a box round an animal from frame to frame",
          .annotations = {{"name", "herdmask track"}, {"type", "tracker"}, {"spec", ""}},
          .telltale = "shapes",
          .invoke = [tracker = std::make_shared<BoxTracker>(inference)](
                        const Request&, const JsonView& call) { return tracker->track(call); }};
}

/// It comes last, as the other functions are sent an image too.
Function label_function(Inference& inference) {
  return {.name = "herdmask-label",
          .description = "Finds and outlines every animal",
          .annotations = {{"name", "herdmask label"}, {"type", "detector"}},
          .telltale = "image",
          .invoke = [&inference](const Request&,
                                 const JsonView& call) { return detect(inference, call); },
          .spec = [&inference] { return detector_spec(inference); }};
}

class Dashboard {
 public:
  Dashboard(Inference& inference, const Options& options)
      : functions_{click_function(inference, options.reply_form), track_function(inference),
                   label_function(inference)},
        nuclio_(options.nuclio) {}

  [[nodiscard]] Response list(const Request& request) const {
    Json all = nuclio_ ? nuclio_->list(request) : Json::object();
    for (const Function& function : functions_) all[function.name] = function.descriptor(request);
    return http::json_response(all.dump());
  }

  [[nodiscard]] Response describe(const Request& request) const {
    const std::string name = request.path.substr(functions_path.size());
    const Function* ours = find(name);
    return ours ? http::json_response(ours->descriptor(request).dump())
                : nuclio_->describe(request, name);
  }

  [[nodiscard]] Response invoke(const Request& request) const {
    const Function* ours = find(http::header(request.headers, "x-nuclio-function-name"));
    return ours ? ours->invoke(request, JsonView::of(request.body)) : nuclio_->invoke(request);
  }

  [[nodiscard]] Response invoke_directly(const Request& request) const {
    const JsonView call = JsonView::of(request.body);
    for (const Function& function : functions_) {
      if (!call[function.telltale].is_null()) return function.invoke(request, call);
    }
    call["image"].expected("an image in base64");
  }

 private:
  /// Null if the name is for nuclio to know.
  [[nodiscard]] const Function* find(std::string_view name) const {
    const auto found = std::ranges::find(functions_, name, &Function::name);
    if (found != functions_.end()) return &*found;
    if (!nuclio_) throw http::StatusError(404, "No function is named '{}'", name);
    return nullptr;
  }

  std::vector<Function> functions_;
  std::optional<Nuclio> nuclio_;
};

}  // namespace

void add_routes(http::Router& router, Inference& inference, const Options& options) {
  const auto dashboard = std::make_shared<const Dashboard>(inference, options);
  router.add("GET", "/api/functions", std::bind_front(&Dashboard::list, dashboard));
  router.add("GET", fmt::format("{}*", functions_path),
             std::bind_front(&Dashboard::describe, dashboard));
  router.add("POST", "/api/function_invocations", std::bind_front(&Dashboard::invoke, dashboard));
  router.add("POST", "/", std::bind_front(&Dashboard::invoke_directly, dashboard));
}

}  // namespace herdmask::cvat
