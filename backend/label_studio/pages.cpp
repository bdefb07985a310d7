#include "label_studio/pages.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "formats/text.h"
#include "label_studio/regions.h"

namespace herdmask::label_studio {
namespace {

using http::JsonView;

/// A prediction that is waiting for the rest of its pages.
struct Draft {
  std::string data;
  std::size_t pages_left = 0;
  std::function<void(Json)> store;
  Json result = Json::array();
  float doubt = 0;

  void add(const Findings& findings, const Page& page, const Config& config) {
    const JsonView view = JsonView::of(data);
    const ContentKey place = ContentKey::of(page.address).then(fmt::format("{}", pages_left));
    for (int number = 0; const auto& [mask, label, score] : findings.animals) {
      const Placement placement{
          fmt::format("{:.6}-{}", place.hex(), ++number), page.object, page.index, {label}};
      for (Json& entry : to_region({mask, score}, *page.output, placement, config, view)) {
        result.push_back(std::move(entry));
      }
    }
    doubt = std::clamp(findings.doubt, doubt, 1.0F);
    // Label Studio's uncertainty sampling offers the tasks with the lowest score first.
    if (--pages_left == 0) store({{"score", 1 - doubt}, {"result", std::move(result)}});
  }
};

}  // namespace

const Control* output_on(const Object& object, const Config& config) {
  if (object.type != "image") return nullptr;
  try {
    const Control& output = config.output_for(object.name);
    return output.smart_only ? nullptr : &output;
  } catch (const InputError&) {
    return nullptr;
  }
}

bool labels_images(const Config& config) {
  return std::ranges::any_of(config.objects,
                             [&](const Object& one) { return output_on(one, config) != nullptr; });
}

std::vector<Page> pages_of(const Config& config, const JsonView& data) {
  std::vector<Page> pages;
  for (const Object& object : config.objects) {
    const Control* output = output_on(object, config);
    if (!output) continue;
    if (!object.is_list) {
      pages.push_back({output, object.name, {}, address_of(object, 0, data)});
      continue;
    }
    for (int index = 0; const JsonView& address : look_up(object.value, data).elements()) {
      pages.push_back({output, object.name, index++, address.string()});
    }
  }
  return pages;
}

Media Downloader::media(std::string_view address, int task) const {
  Media media(address, task, api, reach);
  media.set_login(login, password);
  return media;
}

std::string Downloader::bytes(std::string_view address, int task) const {
  if (address.starts_with("data:")) {
    return from_base64(address.substr(address.find(',') + 1), "The image");
  }
  std::string bytes;
  try {
    std::ignore = media(address, task)
                      .fetch({.sink = [&](std::string_view piece) { bytes += piece; },
                              .heartbeat = heartbeat});
  } catch (const http::StatusError& error) {
    throw InputError("{}", error.what());
  }
  return bytes;
}

LazyImage Downloader::image(std::string address, int task) const {
  const ContentKey key = ContentKey::of(address);
  return {key, [*this, address = std::move(address), task] {
            return decode_image(bytes(address, task));
          }};
}

std::vector<ImageToLabel> images_of(int task, std::string data, const Config& config,
                                    const Downloader& downloader, std::function<void(Json)> store) {
  std::vector<Page> pages = pages_of(config, JsonView::of(data));
  const auto draft = std::make_shared<Draft>(std::move(data), pages.size(), std::move(store));
  std::vector<ImageToLabel> images;
  for (Page& page : pages) {
    std::string name = fmt::format("task {}", task);
    if (pages.size() > 1) name += fmt::format(" picture {}", images.size() + 1);
    const auto held = std::make_shared<const Page>(std::move(page));
    images.push_back({std::move(name),
                      [held, &downloader, task] { return downloader.image(held->address, task); },
                      [draft, held, &config](cv::Size, const Findings& findings) {
                        draft->add(findings, *held, config);
                      }});
  }
  return images;
}

std::string version_of(const std::string& model, const std::optional<Finder>& finder) {
  return fmt::format("herdmask{}{}", model.empty() ? "" : "-" + model,
                     finder ? "-" + finder->version() : "");
}

}  // namespace herdmask::label_studio
