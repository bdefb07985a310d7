// Usage: outline IMAGE X Y. Outlines the animal at that pixel, and counts all those in the image.

#include <iostream>
#include <string>

#include "engine/finder.h"
#include "jobs/load_model.h"

int main(int count, char** arguments) {
  if (count != 4) {
    std::cerr << "Usage: outline IMAGE X Y\n";
    return 2;
  }
  try {
    const auto model = herdmask::load_model({}, {});
    herdmask::Segmenter segmenter(model);
    const herdmask::Image image = herdmask::read_image(arguments[1]);

    const herdmask::Click click{{std::stof(arguments[2]), std::stof(arguments[3])}};
    const auto clicked = segmenter.segment(*segmenter.embed(image), {.clicks = {click}});
    std::cout << clicked.mask.area() << " pixels\n";

    const auto found = herdmask::Finder(model).find(segmenter, herdmask::LazyImage::of(image));
    std::cout << found.animals.size() << " animals\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
