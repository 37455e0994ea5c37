#include "describe/describe.h"

#include <math.h>

#include "hardware/cabling.h"
#include "run/report/run_json.h"

static double oversubscription(const RyTopology *topology, guint tier)
{
    return topology->cabling ? topology->cabling->oversubscription[tier]
                             : topology->tiers[tier].oversubscription;
}

/* In a fabric of cables, the length of the longest that leads into the tier or lies within it. */
static double distance_m(const RyTopology *topology, guint tier)
{
    const RyCabling *cabling = topology->cabling;
    double longest_m = topology->tiers[tier].distance_m;
    for (guint p = 0; cabling && tier == 0 && p < cabling->ports->len; p++)
        longest_m = MAX(longest_m, ry_cabling_port(cabling, p)->length_m);
    for (guint t = 0; cabling && t < cabling->trunks->len; t++)
        if (ry_cabling_upper_tier(cabling, ry_cabling_trunk(cabling, t)) == tier)
            longest_m = MAX(longest_m, ry_cabling_trunk(cabling, t)->length_m);
    return longest_m;
}

static double shortfall(const RyTopology *topology)
{
    return topology->cabling ? topology->cabling->shortfall : 0;
}

static guint domain_count(const RyTopology *topology, const RyInventory *inventory)
{
    return ry_topology_domain_count(topology, (guint)inventory->nodes);
}

void ry_inventory_json(JsonObject *parent, const RySetup *setup)
{
    const RyTopology *topology = setup->topology;
    RyInventory inventory = ry_setup_inventory(setup);
    JsonObject *object = ry_json_object(parent, "topology");
    ry_json_text(object, "name", topology->name);
    const char *const names[] = {"gpus",    "nodes",          "switches", "cables",
                                 "islands", "nvlink_domains", "optics"};
    const guint64 counts[] = {inventory.gpus,     inventory.nodes,
                              inventory.switches, inventory.cables,
                              inventory.islands,  domain_count(topology, &inventory),
                              inventory.optics};
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        ry_json_number(object, names[i], (double)counts[i]);
    ry_json_number(object, "planes", topology->planes);
    ry_json_text(object, "nvlink_wiring",
                 ry_choice_word(RY_NVLINK_WIRING, topology->nvlink_wiring).text);
    if (shortfall(topology) > 0)
        ry_json_number(object, "shortfall", shortfall(topology));
    JsonArray *tiers = ry_json_array(object, "tiers");
    for (guint t = 0; t < topology->tier_count; t++) {
        JsonObject *tier = ry_json_element(tiers);
        ry_json_text(tier, "name", topology->level_names[t + 1]);
        ry_json_number(tier, "switches", (double)inventory.tiers[t].switches);
        ry_json_number(tier, "cables", (double)inventory.tiers[t].cables);
        ry_json_number(tier, "optics", (double)inventory.tiers[t].optics);
        ry_json_number(tier, "ports", inventory.tiers[t].ports);
        ry_json_number(tier, "layers", 1 + inventory.tiers[t].extra_layers);
        ry_json_number(tier, "distance_m", distance_m(topology, t));
        if (t + 1 < topology->tier_count)
            ry_json_number(tier, "oversubscription", oversubscription(topology, t));
    }
}

JsonObject *ry_describe_json(const RySetup *setup)
{
    JsonObject *document = ry_json_document();
    ry_inventory_json(document, setup);
    if (setup->jobs->model.cut)
        ry_model_json(document, setup->jobs);
    return document;
}

static void append_tiers(const RyTopology *topology, const RyInventory *inventory, GString *out)
{
    g_auto(RyTable) table = ry_table_new("lrrrrrrr");
    ry_table_add(&table, "tier\tnodes in a group\tswitches\tports used\tcables "
                         "down\tuplinks\tothers' load\tdistance");
    for (guint t = 0; t < topology->tier_count; t++) {
        const RyTier *tier = &topology->tiers[t];
        gboolean is_top = t + 1 == topology->tier_count;
        double distance = distance_m(topology, t);
        ry_table_add(
            &table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", topology->level_names[t + 1],
            tier->nodes ? RY_COUNT_TEXT(tier->nodes)
            : is_top    ? "all"
                        : "-",
            RY_COUNT_TEXT(inventory->tiers[t].switches), RY_COUNT_TEXT(inventory->tiers[t].ports),
            RY_COUNT_TEXT(inventory->tiers[t].cables),
            is_top ? "-" : ry_units_show(RY_UNIT_RATIO, oversubscription(topology, t)).text,
            tier->load > 0 ? RY_PERCENT_TEXT(tier->load) : "-",
            distance > 0 ? ry_units_show(RY_UNIT_DISTANCE, distance).text : "-");
    }
    ry_table_append(&table, 2, g_string_append_c(out, '\n'));
}

static void add_scale_up(const RyTopology *topology, const RyInventory *inventory, RyTable *table)
{
    guint domains = domain_count(topology, inventory);
    guint least = G_MAXUINT;
    guint most = 0;
    for (guint d = 0; d < (topology->racks ? domains : 1); d++) {
        guint gpus = ry_topology_domain_first_gpu(topology, d + 1) -
                     ry_topology_domain_first_gpu(topology, d);
        least = MIN(least, gpus);
        most = MAX(most, gpus);
    }
    g_autofree char *size =
        least < most ? g_strdup_printf("%u to %u", least, most) : g_strdup_printf("%u", most);
    guint links = MAX(topology->domain_gpus - 1, 1);
    g_autofree char *mesh = g_strdup_printf("a mesh of %u link%s of %s", links, ry_plural(links),
                                            RY_RATE_TEXT(topology->nvlink_bandwidth / links));
    const char *const wirings[] = {[RY_NVSWITCH] = "switched",
                                   [RY_MESH] = mesh,
                                   [RY_PCIE] = "over PCIe, shared with network traffic"};
    ry_table_add(table, "NVLink\t%s domain%s of %s, %s per GPU and direction; %s",
                 RY_COUNT_TEXT(domains), ry_plural(domains), size,
                 RY_RATE_TEXT(topology->nvlink_bandwidth), wirings[topology->nvlink_wiring]);
}

static void add_fabric_traits(const RyTopology *topology, RyTable *table)
{
    if (topology->planes > 1)
        ry_table_add(table, "planes\t%u, each with %g Gb/s of every NIC", topology->planes,
                     topology->nic_bandwidth / RY_GBPS / topology->planes);
    if (topology->has_distance)
        ry_table_add(table, "window\t%s",
                     isfinite(topology->window_bytes) ? RY_BYTES_TEXT(topology->window_bytes)
                                                      : "no limit");
    if (shortfall(topology) > 0)
        ry_table_add(
            table,
            "blocking\tit is no tree, and its shortest paths can load a cable %.3g times over",
            shortfall(topology));
}

static void append_topology(const RySetup *setup, const RyTerminal *terminal, GString *out)
{
    const RyTopology *topology = setup->topology;
    const RyGpu *gpu = &topology->gpu;
    RyInventory inventory = ry_setup_inventory(setup);
    ry_text_ink(out, terminal, RY_BOLD, "Topology");
    g_string_append_printf(out, "  %s\n", topology->name);
    g_auto(RyTable) table = ry_table_new("ll");
    ry_table_add(&table, "size\t%s GPUs in %s node%s and %s island%s%s",
                 RY_COUNT_TEXT(inventory.gpus), RY_COUNT_TEXT(inventory.nodes),
                 ry_plural((double)inventory.nodes), RY_COUNT_TEXT(inventory.islands),
                 ry_plural((double)inventory.islands),
                 topology->node_count ? "" : "; it grows with the job");
    ry_table_add(&table, "GPU\t%s: %s bf16, %.1f GiB at %s", gpu->name,
                 ry_units_show(RY_UNIT_FLOPS, gpu->bf16).text, gpu->memory_bytes / RY_GIB,
                 RY_RATE_TEXT(gpu->memory_bandwidth));
    ry_table_add(&table, "node\t%u GPU%s, %u NIC%s of %g Gb/s", topology->gpus_per_node,
                 ry_plural(topology->gpus_per_node), topology->nics_per_node,
                 ry_plural(topology->nics_per_node), topology->nic_bandwidth / RY_GBPS);
    add_scale_up(topology, &inventory, &table);
    ry_table_add(&table, "fabric\t%s wiring, %s routing; %s switches, %s cables",
                 topology->cabling ? "explicit"
                                   : ry_choice_word(RY_FABRIC_WIRING, topology->wiring).text,
                 ry_choice_word(RY_FABRIC_ROUTING, topology->routing).text,
                 RY_COUNT_TEXT(inventory.switches), RY_COUNT_TEXT(inventory.cables));
    add_fabric_traits(topology, &table);
    ry_table_append(&table, 2, out);
    append_tiers(topology, &inventory, out);
}

static void add_patterns(const RyModel *model, RyTable *table)
{
    if (!model->attention_pattern && !model->mlp_pattern &&
        model->traits == 1U << RY_WITH_TRANSFORMER)
        return;
    g_autofree char *attentions = ry_model_attention_letters(model);
    g_autofree char *mlps = ry_model_mlp_letters(model);
    g_autofree char *attention_pattern = ry_pattern_shorten(attentions);
    g_autofree char *mlp_pattern = ry_pattern_shorten(mlps);
    ry_table_add(table, "attention pattern\t%s", attention_pattern);
    ry_table_add(table, "MLP pattern\t%s", mlp_pattern);
}

static void add_mixers(const RyModel *model, RyTable *table)
{
    const RyDeltaNet *net = &model->delta_net;
    const RyMamba *mamba = &model->mamba;
    if (model->mla.kv_rank > 0)
        ry_table_add(table, "attention\t%u latent heads, ranks %u and %u", model->heads,
                     model->mla.q_rank, model->mla.kv_rank);
    else if (ry_model_has_dense_attention(model))
        ry_table_add(table, "attention\t%u heads of %u, %u for keys and values%s", model->heads,
                     model->head_dim, model->kv_heads, model->attention_gate ? "; gated" : "");
    if (ry_model_has(model, RY_WITH_UNLIKE_HEADS))
        ry_table_add(table, "full attention\theads of %u, %u for keys%s",
                     model->full_heads.head_dim, model->full_heads.kv_heads,
                     model->full_heads.has_keys_as_values ? ", which are also the values"
                                                          : " and values");
    if (model->window > 0)
        ry_table_add(table, "window\t%s keys", RY_COUNT_TEXT(model->window));
    if (ry_model_has(model, RY_WITH_SPARSE_ATTENTION))
        ry_table_add(table, "indexer\t%u heads of %u choose %s keys", model->indexer.heads,
                     model->indexer.head_dim, RY_COUNT_TEXT(model->indexer.top_k));
    if (ry_model_has(model, RY_WITH_DELTA_NET))
        ry_table_add(table, "delta-net\t%u value heads of %u, %u key heads of %u", net->value_heads,
                     net->value_dim, net->key_heads, net->key_dim);
    if (ry_model_has(model, RY_WITH_MAMBA))
        ry_table_add(table, "Mamba-2\t%u heads of %u in %u group%s, state %u", mamba->heads,
                     mamba->head_dim, mamba->groups, ry_plural(mamba->groups), mamba->state_dim);
}

static void add_experts(const RyModel *model, RyTable *table)
{
    const RyMoe *moe = &model->moe;
    g_autofree char *leading = g_strdup_printf("; %u leading dense layers", moe->dense_layers);
    ry_table_add(table, "experts\ttop %u of %u, each %u wide; shared width %u%s", moe->top_k,
                 moe->experts, moe->ffn, moe->shared_ffn, model->mlp_pattern ? "" : leading);
    if (moe->is_latent)
        ry_table_add(table, "latent width\t%u, for the routed experts", moe->width);
}

static void add_shape(const RyJob *job, RyTable *table)
{
    const RyModel *model = &job->model;
    ry_table_add(table, "parameters\t%s", RY_COUNT_TEXT(ry_model_parameters(model)));
    if (model->moe.experts > 0)
        ry_table_add(table, "active\t%s", RY_COUNT_TEXT(ry_model_active_parameters(model)));
    ry_table_add(table, "shape\t%u layers, hidden %u, %s MLP of %u, vocabulary %u%s%s",
                 model->layers, model->hidden, model->gated ? "gated" : "plain", model->ffn,
                 model->vocab, model->tied ? " (tied)" : "",
                 model->has_usual_shape ? "; a usual shape, picked for this size" : "");
    add_patterns(model, table);
    add_mixers(model, table);
    if (model->moe.experts > 0)
        add_experts(model, table);
    if (ry_job_tokens_per_step(job) > 0)
        ry_table_add(table, "step\t%s sequences of %s tokens in %s: %.4g FLOPs",
                     RY_COUNT_TEXT(job->global_batch), RY_COUNT_TEXT(model->seq),
                     ry_choice_word(RY_TRAINING_PRECISION, model->precision).text,
                     ry_job_flops_per_step(job));
}

void ry_describe_text(const RySetup *setup, const RyTerminal *terminal, GString *out)
{
    append_topology(setup, terminal, out);
    for (const RyJob *job = setup->jobs; job < setup->jobs + setup->job_count && job->model.cut;
         job++) {
        ry_text_heading(out, terminal, "Model", job->model.name);
        g_auto(RyTable) table = ry_table_new("ll");
        if (job->model.recording)
            ry_table_add(&table, "recorded\tone step of %s GPU%s",
                         RY_COUNT_TEXT(job->model.recording->gpus),
                         ry_plural(job->model.recording->gpus));
        else if (job->model.layers == 0)
            ry_table_add(&table, "each stage\tforward %s, backward %s",
                         RY_TIME_TEXT(job->model.timed.usual.forward_s),
                         RY_TIME_TEXT(job->model.timed.usual.backward_s));
        else
            add_shape(job, &table);
        ry_table_append(&table, 2, out);
    }
}
