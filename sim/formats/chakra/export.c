#include "formats/chakra/export.h"

#include <math.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/numbers.h"
#include "chakra.pb-c.h"
#include "formats/chakra/export_groups.h"
#include "formats/chakra/words.h"
#include "plan/schedule.h"

#define VERSION "0.0.4"
#define NORM_BYTES 4 /* a step's barrier is the all-reduce of the gradients' norm */

enum { MOST_ATTRIBUTES = 6 };

/* A transfer's nodes: one, or its sends and receives. */
typedef struct {
    guint64 first, count;
    gboolean is_awaited;
} Nodes;

typedef struct {
    GArray *posts; /* Nodes; NULL until the lane is used */
    RyChakraGroup group;
    guint *ranks; /* of the group, once a send has needed them */
} Lane;

typedef struct {
    const RyStep *step;
    const RyChakraJob *job;
    RyChakraSlowdown slowdown;
    guint index; /* of the rank */
    GString *out;
    guint64 next_id;
    GArray *follows; /* guint64: the last kernel, and the transfers awaited since */
    Lane *lanes;     /* by channel */
    Nodes before;    /* the transfer on its lane that the next nodes follow, one each */
    double stall_s;  /* of the GPU since the last transfer, yet to be written */
    double owed_us;  /* what rounding to whole microseconds has left out so far */
    double owed_flops, owed_bytes; /* of kernels that it has left out altogether */
    RyChakra__Attribute attributes[MOST_ATTRIBUTES]; /* of the next node */
    guint attribute_count;
} Exporter;

/* A length is written as a protobuf varint: seven bits a byte, the lowest first. */
static void append_delimited(const ProtobufCMessage *message, GString *out)
{
    gsize size = protobuf_c_message_get_packed_size(message);
    gsize left = size;
    for (; left > 0x7f; left >>= 7)
        g_string_append_c(out, (char)(0x80 | (left & 0x7f)));
    g_string_append_c(out, (char)left);
    g_string_set_size(out, out->len + size);
    protobuf_c_message_pack(message, (guint8 *)out->str + out->len - size);
}

static RyChakra__Attribute *add_attribute(Exporter *exporter, const char *name,
                                          RyChakra__Attribute__ValueCase type)
{
    g_assert(exporter->attribute_count < MOST_ATTRIBUTES);
    RyChakra__Attribute *attribute = &exporter->attributes[exporter->attribute_count++];
    ry_chakra__attribute__init(attribute);
    attribute->name = (char *)name;
    attribute->value_case = type;
    return attribute;
}

#define ADD(exporter, name, TYPE) \
    add_attribute(exporter, name, RY_CHAKRA__ATTRIBUTE__VALUE_##TYPE##_VALUE)

/* A recording may hold any number. */
static gint64 whole(double value)
{
    return value < (double)G_MAXINT64 ? (gint64)value : G_MAXINT64;
}

/* Chakra has whole microseconds, so each time makes up for the rounding of those before it. */
static double round_micros(Exporter *exporter, double seconds)
{
    double micros = fmax(round(exporter->owed_us += seconds * 1e6), 0);
    exporter->owed_us -= micros;
    return micros;
}

/* It takes the attributes added since the last node. */
static guint64 add_node(Exporter *exporter, RyChakra__Node__Type type, const char *name,
                        double micros)
{
    ADD(exporter, "is_cpu_op", BOOL)->bool_value = FALSE;
    RyChakra__Attribute *attributes[MOST_ATTRIBUTES];
    for (guint i = 0; i < exporter->attribute_count; i++)
        attributes[i] = &exporter->attributes[i];
    guint followed = exporter->follows->len;
    if (exporter->before.count > 0) {
        g_array_append_val(exporter->follows, exporter->before.first);
        exporter->before = (Nodes){exporter->before.first + 1, .count = exporter->before.count - 1};
    }
    RyChakra__Node node;
    ry_chakra__node__init(&node);
    node.id = exporter->next_id++;
    node.name = (char *)name;
    node.type = type;
    node.n_data_deps = exporter->follows->len;
    node.data_deps = (guint64 *)(gpointer)exporter->follows->data;
    node.duration_micros = (guint64)whole(micros);
    node.n_attributes = exporter->attribute_count;
    node.attributes = attributes;
    append_delimited(&node.base, exporter->out);
    exporter->attribute_count = 0;
    g_array_set_size(exporter->follows, followed);
    return node.id;
}

/* Work that rounds to no time joins the next, since a reader would work out its time afresh. */
static void add_work(Exporter *exporter, const char *name, RyKernel work, double scale)
{
    exporter->owed_flops += scale * (double)work.flops;
    exporter->owed_bytes += scale * (double)work.bytes;
    double micros = round_micros(exporter, scale * work.seconds);
    if (micros == 0) {
        exporter->attribute_count = 0;
        return;
    }
    ADD(exporter, "num_ops", INT64)->int64_value = whole(exporter->owed_flops);
    ADD(exporter, "tensor_size", UINT64)->uint64_value = (guint64)whole(exporter->owed_bytes);
    exporter->owed_flops = exporter->owed_bytes = 0;
    guint64 id = add_node(exporter, RY_CHAKRA__NODE__TYPE__COMPUTE, name, micros);
    g_array_append_val(g_array_set_size(exporter->follows, 0), id);
}

/* Stalls between two transfers are one node, since their place among the kernels changes nothing.
 */
static void add_stall(Exporter *exporter)
{
    if (exporter->stall_s == 0)
        return;
    ADD(exporter, RY_CHAKRA_STANDS_FOR, STRING)->string_value = (char *)RY_CHAKRA_FOR_HOST;
    add_work(exporter, "host", (RyKernel){.seconds = exporter->stall_s}, 1);
    exporter->stall_s = 0;
}

static void add_kernel(Exporter *exporter, const RyAction *action, const char *pass)
{
    const RyKernel *kernel = &action->kernel;
    exporter->stall_s += ry_chakra_slowdown_stall_s(exporter->slowdown, action);
    if (ry_chakra_is_on_host(action) || kernel->seconds == 0)
        return;
    double load = action->part == RY_EXPERTS ? ry_step_load(exporter->step, exporter->index) : 1;
    g_autofree char *name = g_strconcat(pass, kernel->name,
                                        action->account == RY_TIME_RECOMPUTE ? " (recompute)"
                                        : action->is_weight_gradient         ? " (weight gradient)"
                                                                             : "",
                                        NULL);
    RyKernel slowed = *kernel;
    slowed.seconds *= exporter->slowdown.slowing;
    add_work(exporter, name, slowed, load);
}

/* ASTRA-sim aborts on an empty message. */
static gint64 whole_bytes(double bytes)
{
    return whole(fmax(ceil(bytes), 1));
}

/* The bytes that the rank puts in. */
static double input_bytes(const Exporter *exporter, const RyAction *post, guint members)
{
    const RyStep *step = exporter->step;
    double bytes =
        post->message.bytes * (post->slot == RY_SLOT_ETP ? ry_step_load(step, exporter->index) : 1);
    switch (post->message.operation) {
    case RY_BARRIER:
        return NORM_BYTES;
    case RY_DEEP_DISPATCH:
    case RY_DEEP_COMBINE:
    case RY_HYBRID_DISPATCH:
    case RY_HYBRID_COMBINE:
        return bytes * step->router.etp * MIN(step->router.top_k, step->router.ep);
    default:
        return bytes / ry_chakra_inputs_in_buffer(post->message.operation, members);
    }
}

static Lane *lane_of(const Exporter *exporter, const RyAction *action)
{
    return &exporter->lanes[ry_channel_of(action->slot, action->lane)];
}

/* `peer` is a position in the lane's group. */
static void add_send(Exporter *exporter, const RyAction *post, const char *pass, gboolean sends,
                     guint peer)
{
    Lane *lane = lane_of(exporter, post);
    lane->ranks = lane->ranks ? lane->ranks : ry_chakra_group_ranks(exporter->step, lane->group);
    guint own = lane->group.position;
    gboolean is_shard =
        post->message.operation == RY_GATHER || post->message.operation == RY_SCATTER;
    g_autofree char *name =
        g_strconcat(pass, sends ? "send " : "receive ", RY_SLOT_NAMES[post->slot], NULL);
    ADD(exporter, "comm_size", INT64)->int64_value =
        whole_bytes(post->message.bytes / (is_shard ? lane->group.size : 1));
    ADD(exporter, "comm_src", INT32)->int32_value = (gint32)lane->ranks[sends ? own : peer];
    ADD(exporter, "comm_dst", INT32)->int32_value = (gint32)lane->ranks[sends ? peer : own];
    ADD(exporter, "comm_tag", INT32)->int32_value =
        (gint32)(exporter->step->listed ? lane->group.name
                                        : ry_channel_of(lane->group.kind, post->lane));
    add_node(exporter, sends ? RY_CHAKRA__NODE__TYPE__SEND : RY_CHAKRA__NODE__TYPE__RECEIVE, name,
             0);
}

/* All but a shift are between the group's first member and each of the others. */
static void add_sends(Exporter *exporter, const RyAction *post, const char *pass)
{
    RyChakraGroup group = lane_of(exporter, post)->group;
    RyOperation operation = post->message.operation;
    gboolean first_sends = operation == RY_SEND || operation == RY_SCATTER;
    if (operation == RY_SHIFT) {
        add_send(exporter, post, pass, FALSE, (group.position + group.size - 1) % group.size);
        add_send(exporter, post, pass, TRUE, (group.position + 1) % group.size);
    } else if (group.position > 0) {
        add_send(exporter, post, pass, !first_sends, 0);
    } else {
        for (guint peer = 1; peer < group.size; peer++)
            add_send(exporter, post, pass, first_sends, peer);
    }
}

static void add_collective_node(Exporter *exporter, const RyAction *post, const char *pass,
                                RyOperation written, double seconds)
{
    g_autofree char *name = g_strconcat(pass, ry_operation_name(post->message.operation), " ",
                                        RY_SLOT_NAMES[post->slot], NULL);
    RyChakraGroup group = lane_of(exporter, post)->group;
    ADD(exporter, "comm_type", INT64)->int64_value = ry_chakra_collective_of(written);
    ADD(exporter, "comm_size", INT64)->int64_value =
        post->message.operation == RY_DELAY ? 0
                                            : whole_bytes(input_bytes(exporter, post, group.size));
    ADD(exporter, "comm_tag", INT32)->int32_value =
        exporter->step->listed && post->slot != RY_SLOT_HOST ? 0 : post->lane;
    add_node(exporter, RY_CHAKRA__NODE__TYPE__COLLECTIVE, name, round(seconds * 1e6));
}

/* A copy and a recorded delay are written as broadcasts, whose time ASTRA-sim replays. */
static void add_copy(Exporter *exporter, const RyAction *post, const char *pass)
{
    ADD(exporter, RY_CHAKRA_STANDS_FOR, STRING)->string_value =
        (char *)(post->message.operation == RY_TO_HOST ? RY_CHAKRA_FOR_STORE : RY_CHAKRA_FOR_LOAD);
    add_collective_node(exporter, post, pass, RY_BROADCAST,
                        post->message.bytes / exporter->job->host_rate);
}

static void add_collective(Exporter *exporter, const RyAction *post, const char *pass)
{
    RyOperation operation = post->message.operation;
    g_autofree char *group = g_strdup_printf("%u", lane_of(exporter, post)->group.name);
    ADD(exporter, "pg_name", STRING)->string_value = group;
    if (operation == RY_BARRIER)
        ADD(exporter, RY_CHAKRA_STANDS_FOR, STRING)->string_value = (char *)RY_CHAKRA_FOR_BARRIER;
    if (operation == RY_DELAY)
        add_collective_node(exporter, post, pass, RY_BROADCAST, ry_message_delay_s(post->message));
    else
        add_collective_node(exporter, post, pass,
                            operation == RY_BARRIER ? RY_ALL_REDUCE : operation, 0);
}

/* NULL if there is none, or if all that comes next already follows it. */
static Nodes *unawaited(const Lane *lane, guint lag)
{
    if (!lane->posts || lag >= lane->posts->len)
        return NULL;
    Nodes *nodes = &g_array_index(lane->posts, Nodes, lane->posts->len - 1 - lag);
    return nodes->is_awaited ? NULL : nodes;
}

static void add_wait(Exporter *exporter, const RyAction *wait)
{
    Nodes *nodes = unawaited(lane_of(exporter, wait), wait->lag);
    if (!nodes)
        return;
    add_stall(exporter);
    for (guint64 id = nodes->first; id < nodes->first + nodes->count; id++)
        g_array_append_val(exporter->follows, id);
    nodes->is_awaited = TRUE;
}

static void add_post(Exporter *exporter, const RyAction *post, const char *pass)
{
    Lane *lane = lane_of(exporter, post);
    RyOperation operation = post->message.operation;
    add_stall(exporter);
    if (!lane->posts) {
        lane->posts = g_array_new(FALSE, FALSE, sizeof(Nodes));
        lane->group = ry_chakra_group_of(exporter->step, exporter->index, post);
    }
    const Nodes *before = unawaited(lane, 0);
    exporter->before = before ? *before : (Nodes){0};
    Nodes nodes = {.first = exporter->next_id};
    if (post->slot == RY_SLOT_HOST)
        add_copy(exporter, post, pass);
    else if (ry_chakra_is_sends(operation))
        add_sends(exporter, post, pass);
    else
        add_collective(exporter, post, pass);
    nodes.count = exporter->next_id - nodes.first;
    g_array_append_val(lane->posts, nodes);
    exporter->before = (Nodes){0};
}

/* `call` is the stage's own that led here, or NULL. */
static void add_segment(Exporter *exporter, const RySegment *segment, const RyAction *call)
{
    RY_FOR_ACTIONS (action, segment) {
        if (action->kind == RY_DO_CALL)
            add_segment(exporter, action->segment, call ? call : action);
        if (action->kind > RY_DO_WAIT)
            continue;
        guint32 label = !call ? action->label : action->label ? call->other_label : call->label;
        g_autofree char *pass =
            label ? g_strconcat(ry_pass_name(exporter->job->plan, ry_pass_from_label(label)).text,
                                " ", NULL)
                  : g_strdup("");
        if (action->kind == RY_DO_KERNEL)
            add_kernel(exporter, action, pass);
        else if (action->kind == RY_DO_POST)
            add_post(exporter, action, pass);
        else
            add_wait(exporter, action);
    }
}

void ry_chakra_write(const RyChakraJob *job, guint rank, GString *out)
{
    const RyStep *step = job->step;
    guint index = ry_groups_index(&step->groups, rank);
    guint stage_index = index / ry_groups_stage_size(&step->groups);
    const RySegment *stage = ry_step_stage(step, stage_index);
    RyChakra__Metadata metadata;
    ry_chakra__metadata__init(&metadata);
    metadata.version = (char *)VERSION;
    append_delimited(&metadata.base, out);
    g_autoptr(GArray) follows = g_array_new(FALSE, FALSE, sizeof(guint64));
    g_autofree Lane *lanes = g_new0(Lane, stage->channels);
    Exporter exporter = {
        step, job, job->slowdowns[stage_index], index, out, .follows = follows, .lanes = lanes};
    add_segment(&exporter, stage, NULL);
    add_stall(&exporter);
    for (guint channel = 0; channel < stage->channels; channel++) {
        g_clear_pointer(&lanes[channel].posts, g_array_unref);
        g_free(lanes[channel].ranks);
    }
}

static gboolean check_size(const RyStep *step, GError **error)
{
    g_autofree double *nodes = g_new0(double, step->segments->len); /* by a segment's id */
    for (guint id = 0; id < step->segments->len; id++)
        RY_FOR_ACTIONS (action, (const RySegment *)step->segments->pdata[id])
            nodes[id] += action->kind == RY_DO_CALL ? nodes[action->segment->id]
                                                    : action->kind <= RY_DO_POST;
    double total = 0;
    for (guint stage = 0; stage < step->stages->len; stage++)
        total += nodes[ry_step_stage(step, stage)->id] * ry_groups_stage_size(&step->groups);
    return (total <= RY_MAX_CHAKRA_NODES && step->groups.ranks <= RY_MAX_CHAKRA_RANKS) ||
           ry_refuse(error,
                     "Chakra traces of %s ranks and %s nodes are past the limit of %s ranks and %s "
                     "nodes; export a step with fewer GPUs or microbatches",
                     RY_COUNT_TEXT(step->groups.ranks), RY_COUNT_TEXT(total),
                     RY_COUNT_TEXT(RY_MAX_CHAKRA_RANKS), RY_COUNT_TEXT(RY_MAX_CHAKRA_NODES));
}

/* Of a recording: a rank that lacks its transfers in some group, or RY_NONE. */
static guint absent_rank(const RyStep *step)
{
    for (guint rank = 0; rank < step->stages->len; rank++)
        if (ry_step_stage(step, rank)->count == 0)
            return rank;
    for (guint g = 0; g < step->listed->len; g++) {
        const RyListedGroup *group = &g_array_index(step->listed, RyListedGroup, g);
        for (guint i = 1; i < group->size; i++)
            if ((group->channels[i] == RY_NONE) != (group->channels[0] == RY_NONE))
                return group->members[group->channels[i] == RY_NONE ? i : 0];
    }
    return RY_NONE;
}

gboolean ry_chakra_check(const RyStep *step, GError **error)
{
    guint absent = step->listed ? absent_rank(step) : RY_NONE;
    if (absent != RY_NONE)
        return ry_refuse(error,
                         "the recording lacks all or part of rank %u, which others would wait for "
                         "in Chakra traces; export one with a whole trace of every rank",
                         absent);
    return check_size(step, error);
}
