#include "core/idioms/idiom_kind.h"

namespace graft {

IdiomLook lookOf(IdiomKind kind) {
    switch (kind) {
    case IdiomKind::LayerNorm:
        return {"LayerNorm", OpKind::Normalisation};
    case IdiomKind::RmsNorm:
        return {"RMSNorm", OpKind::Normalisation};
    case IdiomKind::GroupNorm:
        return {"GroupNorm", OpKind::Normalisation};
    case IdiomKind::Gelu:
    case IdiomKind::GeluTanh:
    case IdiomKind::QuickGelu:
        return {"GELU", OpKind::Activation};
    case IdiomKind::Silu:
        return {"SiLU", OpKind::Activation};
    case IdiomKind::GatedMlp:
        return {"Gated MLP", OpKind::Layer};
    case IdiomKind::SplitHeads:
        return {"Split heads", OpKind::Shape};
    case IdiomKind::RepeatHeads:
        return {"Repeat heads", OpKind::Shape};
    case IdiomKind::MergeHeads:
        return {"Merge heads", OpKind::Shape};
    case IdiomKind::Rotary:
        return {"RoPE", OpKind::Arithmetic};
    case IdiomKind::Attention:
        return {"Attention", OpKind::Layer};
    case IdiomKind::AttentionMask:
        return {"Attention mask", OpKind::Logic};
    case IdiomKind::PositionBias:
        return {"Position bias", OpKind::Data};
    case IdiomKind::SqueezeExcite:
        return {"Squeeze and excite", OpKind::Layer};
    case IdiomKind::QuantizedOp:
        return {"Quantized", OpKind::Quantisation};
    }
    return {};
}

} // namespace graft
