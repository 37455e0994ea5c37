/* What each Hugging Face model_type implies that its config.json does not say. */
#pragma once

#include <glib.h>

typedef enum {
    RY_HF_PLAIN_MLP = 1 << 0,
    RY_HF_TIED = 1 << 1,   /* unless the file says otherwise */
    RY_HF_BIASED = 1 << 2, /* likewise */
    RY_HF_LEARNED_POSITIONS = 1 << 3,
    RY_HF_QK_NORM = 1 << 4,
    RY_HF_WINDOW_IS_OPT_IN = 1 << 5, /* sliding_window counts only with use_sliding_window */
    RY_HF_GATED_ATTENTION = 1 << 6,  /* unless the file says otherwise */
    RY_HF_MAMBA_2 = 1 << 7,          /* its state-space layers are those, in place of attention */
    RY_HF_HALF_LAYERS = 1 << 8,      /* a layer is a mixer or an MLP, and not both */
    RY_HF_ENDS_IN_FULL_ATTENTION = 1 << 9,
    RY_HF_WEIGHTLESS_QK_NORM = 1 << 10, /* use_qk_norm adds no weights */
    RY_HF_CLAMPED_EXPERTS = 1 << 11,    /* swiglu_limit is a quick GEGLU's */
    RY_HF_NOT_MODELLED = 1 << 12,       /* because of what `left_out` says */
} RyHfTraits;

typedef struct {
    const char *types; /* separated by | */
    RyHfTraits traits;
    const char *defaults; /* a JSON object of keys that a file may leave out */
    const char *left_out; /* weights that a model's settings cannot express, or NULL */
} RyHfFamily;

/* NULL for an unknown type. */
const RyHfFamily *ry_hf_family_find(const char *type);
