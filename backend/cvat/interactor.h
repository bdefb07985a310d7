#pragma once

#include "cvat/interactor_reply.h"
#include "http/json_view.h"
#include "http/message.h"
#include "inference/inference.h"

namespace herdmask::cvat {

/// Answers one call of the function herdmask-click.
http::Response interact(Inference& inference, const http::JsonView& call, ReplyForm form);

}  // namespace herdmask::cvat
