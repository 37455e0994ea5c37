#include "scenario/defaults.h"

#include <math.h>
#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "scenario/catalogue.h"
#include "scenario/shape.h"
#include "scenario/tiers.h"

#define DEFAULT_SEQUENCE 4096
#define DEFAULT_MICROBATCHES_PER_STAGE 4
/* Megatron's: large enough that each rank's share of a ring step stays bandwidth-bound. */
#define LEAST_BUCKET_ELEMENTS 40e6
#define BUCKET_ELEMENTS_PER_RANK 1e6
/* DEFAULT_BUFFSIZE in NCCL 2.30's src/init.cc. A slot of it is reused only when its send ends. */
#define NCCL_BUFFER_BYTES (1 << 22)

#define FOR_EACH(element, scenario, kind) \
    for (guint index = 0; ((element) = ry_scenario_element(scenario, kind, index)); index++)

static void fill_from_table(RyScenario *scenario, RyElementKind kind)
{
    RyElement *element = NULL;
    FOR_EACH (element, scenario, kind) {
        for (RySetting s = element->first; s < ry_setting_first(kind + 1); s++) {
            const RySettingSpec *spec = ry_setting_spec(s);
            if (spec->fallback && !ry_setting_follows_others(spec))
                ry_element_default_text(element, s, spec->fallback);
        }
    }
}

static RyElement *ensure_filled(RyScenario *scenario, RyElementKind kind)
{
    RyElement *element = ry_scenario_ensure(scenario, kind, NULL);
    fill_from_table(scenario, kind);
    return element;
}

/* Fills in every element of the settings' kinds, and refuses one that lacks its setting. */
static gboolean require_all(RyScenario *scenario, const RySetting *settings, gsize count,
                            GError **error)
{
    for (gsize i = 0; i < count; i++) {
        RyElementKind kind = ry_setting_spec(settings[i])->element;
        fill_from_table(scenario, kind);
        const RyElement *element = NULL;
        FOR_EACH (element, scenario, kind)
            if (!ry_require(scenario, element, settings[i], error))
                return FALSE;
    }
    return TRUE;
}

static void default_nvlink(RyScenario *scenario)
{
    RyElement *nvlink = ensure_filled(scenario, RY_ELEMENT_NVLINK);
    guint node_gpus = ry_count(scenario, RY_NODE_GPUS);
    ry_element_default(nvlink, RY_NVLINK_DOMAIN, node_gpus);
    gboolean is_board = ry_count(scenario, RY_NVLINK_DOMAIN) <= MIN(node_gpus, RY_MAX_MESH_GPUS);
    ry_element_default_text(nvlink, RY_NVLINK_WIRING,
                            is_board ? ry_text(scenario, RY_GPU_NVLINK_WIRING) : "switch");
    /* A GPU that is made for PCIe gives that link's rate as its scale-up bandwidth. */
    gboolean lacks_own_links = ry_count(scenario, RY_NVLINK_WIRING) == RY_PCIE &&
                               ry_count(scenario, RY_GPU_NVLINK_WIRING) != RY_PCIE;
    ry_element_default(
        nvlink, RY_NVLINK_BANDWIDTH,
        ry_number(scenario, lacks_own_links ? RY_NODE_HOST_BANDWIDTH : RY_GPU_NVLINK_BANDWIDTH));
}

static void default_collectives(RyScenario *scenario)
{
    RyElement *collectives = ensure_filled(scenario, RY_ELEMENT_COLLECTIVES);
    ry_element_default(collectives, RY_COLLECTIVES_PXN, ry_number(scenario, RY_SOFTWARE_NCCL));
    if (ry_flag(scenario, RY_SOFTWARE_NCCL))
        ry_element_default(collectives, RY_COLLECTIVES_WINDOW, NCCL_BUFFER_BYTES);
}

static void default_fabric(RyScenario *scenario)
{
    ensure_filled(scenario, RY_ELEMENT_FABRIC);
    ry_tiers_ensure(scenario);
    double nic = ry_number(scenario, RY_NODE_NIC_BANDWIDTH);
    double latency = ry_number(scenario, RY_SOFTWARE_SWITCH_LATENCY);
    RyElement *element = NULL;
    FOR_EACH (element, scenario, RY_ELEMENT_TIER) {
        ry_element_default(element, RY_TIER_LATENCY, latency);
        if (index + 1 == ry_scenario_count(scenario, RY_ELEMENT_TIER))
            break;
        ry_element_default(element, RY_TIER_OVERSUBSCRIPTION, 1);
        ry_element_default(element, RY_TIER_LINK_BANDWIDTH, nic);
        ry_element_default(element, RY_TIER_LOAD, 0);
    }
    FOR_EACH (element, scenario, RY_ELEMENT_SWITCH)
        ry_element_default(element, RY_SWITCH_LATENCY, latency);
    FOR_EACH (element, scenario, RY_ELEMENT_CABLE)
        ry_element_default(element, RY_CABLE_BANDWIDTH, nic);
}

/* Illustrative prices are never added to the user's, which may include them or be in another
 * currency. */
static void default_prices(RyScenario *scenario)
{
    if (ry_scenario_count(scenario, RY_ELEMENT_PRICES) == 0)
        return;
    gboolean has_own = ry_is_set(scenario, RY_GPU_PRICE);
    for (RySetting s = RY_PRICES_GPU_HOUR; s <= RY_PRICES_KWH; s++)
        has_own |= ry_is_given(scenario, s);
    for (RySetting s = RY_PRICES_GPU_HOUR; has_own && s <= RY_PRICES_KWH; s++)
        ry_element_default(ry_scenario_element(scenario, RY_ELEMENT_PRICES, 0), s, 0);
    fill_from_table(scenario, RY_ELEMENT_PRICES);
}

gboolean ry_defaults_cluster(RyScenario *scenario, GError **error)
{
    static const RySetting REQUIRED[] = {
        RY_SWITCH_NAME,      RY_CABLE_FROM,     RY_CABLE_TO,         RY_SLOW_GPU_RANK,
        RY_SLOW_GPU_FACTOR,  RY_SLOW_NIC_RANK,  RY_SLOW_NIC_FACTOR,  RY_SLOW_LINK_FROM,
        RY_SLOW_LINK_FACTOR, RY_DEAD_LINK_FROM, RY_SLOW_SWITCH_NAME, RY_SLOW_SWITCH_FACTOR,
        RY_DEAD_SWITCH_NAME};
    if (!ry_catalogue_fill_gpu(scenario, error) || !ry_catalogue_fill_profile(scenario, error))
        return FALSE;
    const RyElementKind plain[] = {RY_ELEMENT_TOPOLOGY, RY_ELEMENT_SOFTWARE, RY_ELEMENT_FAULTS,
                                   RY_ELEMENT_ENGINE};
    for (gsize i = 0; i < G_N_ELEMENTS(plain); i++)
        ensure_filled(scenario, plain[i]);
    /* These bear on no step, so a run lists them only if it was given them. */
    fill_from_table(scenario, RY_ELEMENT_OPERATIONS);
    default_prices(scenario);
    ry_element_default(ensure_filled(scenario, RY_ELEMENT_GPU), RY_GPU_FP32,
                       ry_number(scenario, RY_GPU_BF16) / 2);
    if (ry_is_set(scenario, RY_GPU_POWER))
        ry_element_default(ensure_filled(scenario, RY_ELEMENT_GPU), RY_GPU_RATED_POWER,
                           ry_number(scenario, RY_GPU_POWER));
    RyElement *node = ensure_filled(scenario, RY_ELEMENT_NODE);
    ry_element_default(node, RY_NODE_NICS, ry_number(scenario, RY_NODE_GPUS));
    ry_element_default(node, RY_NODE_HOST_BANDWIDTH, ry_number(scenario, RY_GPU_HOST_BANDWIDTH));
    default_nvlink(scenario);
    default_collectives(scenario);
    default_fabric(scenario);
    return require_all(scenario, REQUIRED, G_N_ELEMENTS(REQUIRED), error);
}

static void default_layer_kinds(RyScenario *scenario)
{
    static const RySetting FOLLOWS[][2] = {{RY_FULL_ATTENTION_KV_HEADS, RY_MODEL_KV_HEADS},
                                           {RY_FULL_ATTENTION_HEAD_DIM, RY_MODEL_HEAD_DIM},
                                           {RY_DELTA_NET_KEY_HEADS, RY_DELTA_NET_VALUE_HEADS}};
    fill_from_table(scenario, RY_ELEMENT_FULL_ATTENTION);
    for (gsize i = 0; i < G_N_ELEMENTS(FOLLOWS); i++) {
        RyElement *element =
            ry_scenario_element(scenario, ry_setting_spec(FOLLOWS[i][0])->element, 0);
        if (element && ry_is_set(scenario, FOLLOWS[i][1]))
            ry_element_default(element, FOLLOWS[i][0], ry_number(scenario, FOLLOWS[i][1]));
    }
}

guint ry_defaults_ffn(guint hidden, gboolean is_gated)
{
    return is_gated ? 64 * MAX(hidden / 24, 1) : 4 * hidden;
}

static gboolean default_model(RyScenario *scenario, GError **error)
{
    static const RySetting REQUIRED[] = {
        RY_MODEL_LAYERS,          RY_MODEL_HIDDEN, RY_MODEL_HEADS, RY_MODEL_VOCAB,
        RY_MOE_EXPERTS,           RY_MOE_TOP_K,    RY_MLA_KV_RANK, RY_INDEXER_TOP_K,
        RY_DELTA_NET_VALUE_HEADS, RY_MAMBA_HEADS};
    RyElement *model = ensure_filled(scenario, RY_ELEMENT_MODEL);
    if (!ry_shape_pick(scenario, error) ||
        !require_all(scenario, REQUIRED, G_N_ELEMENTS(REQUIRED), error))
        return FALSE;
    guint hidden = ry_count(scenario, RY_MODEL_HIDDEN);
    guint heads = ry_count(scenario, RY_MODEL_HEADS);
    gboolean latent = ry_scenario_count(scenario, RY_ELEMENT_MLA) > 0;
    if (hidden % heads != 0 && !latent && !ry_is_set(scenario, RY_MODEL_HEAD_DIM))
        return ry_refuse_value(error, ry_value(scenario, RY_MODEL_HEADS),
                               "model.heads=%u does not divide model.hidden=%u; change one, or "
                               "give model.head-dim",
                               heads, hidden);
    if (!latent)
        ry_element_default(model, RY_MODEL_HEAD_DIM, (double)hidden / heads);
    ry_element_default(model, RY_MODEL_KV_HEADS, heads);
    gboolean gated = ry_count(scenario, RY_MODEL_MLP) == RY_MLP_GATED;
    ry_element_default(model, RY_MODEL_FFN, ry_defaults_ffn(hidden, gated));
    RyElement *moe = ry_scenario_element(scenario, RY_ELEMENT_MOE, 0);
    if (moe) {
        ry_element_default(moe, RY_MOE_FFN, ry_number(scenario, RY_MODEL_FFN));
        ry_element_default(moe, RY_MOE_GROUP_TOP_K, ry_number(scenario, RY_MOE_GROUPS));
    }
    default_layer_kinds(scenario);
    ry_element_default(ensure_filled(scenario, RY_ELEMENT_TRAINING), RY_TRAINING_SEQ,
                       DEFAULT_SEQUENCE);
    return TRUE;
}

static gboolean default_stages(RyScenario *scenario, GError **error)
{
    static const RySetting REQUIRED[] = {RY_STAGES_FORWARD, RY_STAGES_BACKWARD, RY_STAGE_INDEX};
    if (!require_all(scenario, REQUIRED, G_N_ELEMENTS(REQUIRED), error))
        return FALSE;
    double backward = ry_number(scenario, RY_STAGES_BACKWARD);
    ry_element_default(ensure_filled(scenario, RY_ELEMENT_STAGES), RY_STAGES_WEIGHT_BACKWARD,
                       backward / 2);
    double deferred =
        backward > 0 ? ry_number(scenario, RY_STAGES_WEIGHT_BACKWARD) / backward : 0.5;
    RyElement *stage = NULL;
    FOR_EACH (stage, scenario, RY_ELEMENT_STAGE) {
        ry_element_default(stage, RY_STAGE_FORWARD, ry_number(scenario, RY_STAGES_FORWARD));
        ry_element_default(stage, RY_STAGE_BACKWARD, backward);
        ry_element_default(stage, RY_STAGE_WEIGHT_BACKWARD,
                           deferred * ry_element_number(stage, RY_STAGE_BACKWARD));
        ry_element_default(stage, RY_STAGE_OPTIMIZER, ry_number(scenario, RY_STAGES_OPTIMIZER));
        ry_element_default(stage, RY_STAGE_GRADIENTS, ry_number(scenario, RY_STAGES_GRADIENTS));
    }
    return TRUE;
}

static gboolean default_recording(RyScenario *scenario, GError **error)
{
    static const RySetting REQUIRED[] = {RY_RECORDING_PATH};
    guint gpus = 0;
    if (!require_all(scenario, REQUIRED, G_N_ELEMENTS(REQUIRED), error) ||
        !ry_scenario_recording(scenario, &gpus, error))
        return FALSE;
    ry_element_default(ry_scenario_ensure(scenario, RY_ELEMENT_PLAN, NULL), RY_PLAN_GPUS, gpus);
    return TRUE;
}

static const char *gradient_precision(const RyScenario *scenario)
{
    RyPrecision precision = ry_count(scenario, RY_TRAINING_PRECISION);
    RyFp32GradientRule when = ry_count(scenario, RY_SOFTWARE_FP32_GRADIENTS);
    if (when == RY_FP32_ALWAYS || precision == RY_FP32)
        return "fp32";
    if (precision == RY_FP16)
        return "fp16";
    return when == RY_FP32_NEVER ? "bf16" : "fp32";
}

static const struct {
    RyElementKind element;
    const char *noun;
    gboolean (*fill)(RyScenario *scenario, GError **error);
} WORKLOADS[] = {{RY_ELEMENT_MODEL, "a model", default_model},
                 {RY_ELEMENT_STAGES, "timed stages", default_stages},
                 {RY_ELEMENT_RECORDING, "a recording", default_recording}};

/* The first from `kind` on that the scenario has, or one past the last. */
static gsize find_workload(const RyScenario *scenario, gsize kind)
{
    while (kind < G_N_ELEMENTS(WORKLOADS) &&
           ry_scenario_count(scenario, WORKLOADS[kind].element) == 0)
        kind++;
    return kind;
}

gboolean ry_defaults_has_workload(const RyScenario *scenario)
{
    return find_workload(scenario, 0) < G_N_ELEMENTS(WORKLOADS);
}

gboolean ry_defaults_workload(RyScenario *scenario, GError **error)
{
    gsize kind = find_workload(scenario, 0);
    if (kind == G_N_ELEMENTS(WORKLOADS))
        return ry_refuse(error, "there is no workload; give one, as in --workload llama3-70b "
                                "('railyard list' shows the bundled ones)");
    gsize other = find_workload(scenario, kind + 1);
    if (other < G_N_ELEMENTS(WORKLOADS))
        return ry_refuse_value(
            error,
            &(RyValue){.origin =
                           ry_scenario_element(scenario, WORKLOADS[other].element, 0)->origin},
            "a workload has %s or %s, not both; remove one", WORKLOADS[kind].noun,
            WORKLOADS[other].noun);
    if (!WORKLOADS[kind].fill(scenario, error))
        return FALSE;
    RyElement *training = ensure_filled(scenario, RY_ELEMENT_TRAINING);
    ry_element_default_text(training, RY_TRAINING_GRADIENT_PRECISION, gradient_precision(scenario));
    return TRUE;
}

/* plan.microbatches and training.global-batch say the same thing, so the later one holds. */
static void default_batch(RyScenario *scenario, RyElement *plan, double dp)
{
    RyElement *training = ensure_filled(scenario, RY_ELEMENT_TRAINING);
    RyValue *batch = ry_element_value(training, RY_TRAINING_GLOBAL_BATCH);
    RyValue *microbatches = ry_element_value(plan, RY_PLAN_MICROBATCHES);
    double sequences = dp * ry_number(scenario, RY_PLAN_MICRO_BATCH);
    if (microbatches->order > batch->order) {
        ry_value_clear(batch);
        *batch = ry_value_copy(microbatches);
        batch->number *= sequences;
        batch->is_implied = TRUE;
    }
    ry_value_clear(microbatches);
    double pp = ry_number(scenario, RY_PLAN_PP);
    ry_element_default(training, RY_TRAINING_GLOBAL_BATCH,
                       sequences * (pp > 1 ? DEFAULT_MICROBATCHES_PER_STAGE * pp : 1));
}

double ry_defaults_bucket_elements(double replicas)
{
    return MAX(LEAST_BUCKET_ELEMENTS, BUCKET_ELEMENTS_PER_RANK * replicas);
}

gboolean ry_defaults_plan(RyScenario *scenario, GError **error)
{
    RyElement *plan = ensure_filled(scenario, RY_ELEMENT_PLAN);
    ensure_filled(scenario, RY_ELEMENT_PLACEMENT);
    if (!ry_is_set(scenario, RY_PLAN_GPUS))
        return ry_refuse_value(error, &(RyValue){.origin = plan->origin},
                               "plan.gpus is missing; say how many GPUs, as in --gpus 1024");
    double tp = ry_number(scenario, RY_PLAN_TP);
    double pp = ry_number(scenario, RY_PLAN_PP);
    double replicas = ceil(ry_number(scenario, RY_PLAN_GPUS) / (tp * pp));
    const char *schedule = ry_text(scenario, RY_PLAN_SCHEDULE);
    gboolean is_v = schedule && g_str_has_suffix(schedule, "-v");
    gboolean has_server = ry_count(scenario, RY_PLAN_GRADIENT_SYNC) == RY_SYNC_PARAMETER_SERVER;
    ry_element_default(plan, RY_PLAN_ETP, tp);
    ry_element_default(plan, RY_PLAN_CHUNKS, is_v ? 2 : 1);
    ry_element_default_text(plan, RY_PLAN_SCHEDULE,
                            ry_count(scenario, RY_PLAN_CHUNKS) > 1 ? "interleaved" : "1f1b");
    if (strcmp(ry_text(scenario, RY_PLAN_SCHEDULE), "interleaved") == 0)
        ry_element_default(plan, RY_PLAN_MICROBATCH_GROUP, pp);
    ry_element_default_text(plan, RY_PLAN_RECOMPUTE,
                            ry_is_set(scenario, RY_PLAN_RECOMPUTE_MODULES) ? "modules" : "none");
    if (ry_count(scenario, RY_PLAN_RECOMPUTE) == RY_RECOMPUTE_MODULES)
        ry_element_default_text(plan, RY_PLAN_RECOMPUTE_MODULES, "core_attn");
    ry_element_default(plan, RY_PLAN_SEQUENCE_PARALLEL, tp > 1);
    ry_element_default(plan, RY_PLAN_ZERO, has_server ? 0 : 1);
    if (ry_count(scenario, RY_PLAN_ZERO) > 0)
        ry_element_default(plan, RY_PLAN_SHARD_SIZE, replicas);
    ry_element_default(plan, RY_PLAN_BUCKET_SIZE, ry_defaults_bucket_elements(replicas));
    default_batch(scenario, plan, ceil(replicas / ry_number(scenario, RY_PLAN_CP)));
    return TRUE;
}
