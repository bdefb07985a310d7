#include "kernels/tuned/convolution.h"

#include <ATen/ops/empty.h>
#include <omp.h>

#include "kernels/tuned/onednn.h"
#include "kernels/tuned/scratch.h"

namespace herdmask::tuned {

using dnnl::memory;
using Type = memory::data_type;
using Layout = memory::format_tag;

struct Convolution::Plan {
  int threads = 0;
  memory::dims input_size, output_size;
  memory::desc input, output, workspace;
  dnnl::convolution_forward convolution;
  memory weight, bias;
};

Convolution::Convolution(Tensor weight, Tensor bias, const ConvolutionShape& shape)
    : weight_(std::move(weight)), bias_(std::move(bias)), shape_(shape) {}

std::shared_ptr<const Convolution::Plan> Convolution::plan_for(at::IntArrayRef input_size) {
  const std::scoped_lock lock(mutex_);
  const int threads = omp_get_max_threads();
  if (plan_ && plan_->threads == threads && input_size == plan_->input_size) return plan_;

  const Type type = weight_.scalar_type() == at::kFloat ? Type::f32 : Type::bf16;
  const auto reduced = [&](std::int64_t side) { return (side - 1) / shape_.stride + 1; };
  const auto twice = [](std::int64_t value) { return memory::dims{value, value}; };
  auto plan = std::make_shared<Plan>();
  plan->threads = threads;
  plan->input_size = input_size.vec();
  plan->output_size = {input_size[0], shape_.out, reduced(input_size[2]), reduced(input_size[3])};
  plan->input = {plan->input_size, type, Layout::nhwc};
  plan->output = {plan->output_size, type, Layout::nhwc};
  plan->bias = memory({{shape_.out}, Type::f32, Layout::x}, engine(), bias_.data_ptr());
  const memory::dims grouped{shape_.groups, shape_.out / shape_.groups, shape_.in / shape_.groups,
                             shape_.kernel, shape_.kernel};
  const bool one_group = shape_.groups == 1;
  const memory::dims weight_size(grouped.begin() + (one_group ? 1 : 0), grouped.end());

  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  dnnl::post_ops then;
  if (shape_.relu) then.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  attributes.set_post_ops(then);
  const dnnl::convolution_forward::primitive_desc chosen(
      engine(), dnnl::prop_kind::forward_inference, dnnl::algorithm::convolution_direct,
      plan->input, {weight_size, type, Layout::any}, plan->bias.get_desc(), plan->output,
      twice(shape_.stride), twice(shape_.dilation - 1), twice(shape_.padding()),
      twice(shape_.padding()), attributes);
  plan->convolution = dnnl::convolution_forward(chosen);
  plan->workspace = chosen.scratchpad_desc();

  if (plan_ && plan_->weight.get_desc() == chosen.weights_desc()) {
    plan->weight = plan_->weight;
  } else {
    memory plain({weight_size, type, one_group ? Layout::oihw : Layout::goihw}, engine(),
                 weight_.data_ptr());
    plan->weight = memory(chosen.weights_desc(), engine());
    dnnl::reorder(plain, plan->weight).execute(stream(), plain, plan->weight);
  }
  plan_ = plan;
  return plan;
}

Tensor Convolution::apply(const Tensor& input) {
  const auto plan = plan_for(input.sizes());
  Tensor output = at::empty(plan->output_size, input.options(), at::MemoryFormat::ChannelsLast);
  thread_local Scratch scratch;
  void* workspace = scratch.room<char>(plan->workspace.get_size());
  plan->convolution.execute(stream(),
                            {{DNNL_ARG_SRC, memory(plan->input, engine(), input.data_ptr())},
                             {DNNL_ARG_WEIGHTS, plan->weight},
                             {DNNL_ARG_BIAS, plan->bias},
                             {DNNL_ARG_DST, memory(plan->output, engine(), output.data_ptr())},
                             {DNNL_ARG_SCRATCHPAD, memory(plan->workspace, engine(), workspace)}});
  return output;
}

}  // namespace herdmask::tuned
