#include "formats/chakra/node.h"

#include <math.h>
#include <string.h>

#include "chakra.pb-c.h"
#include "formats/chakra/words.h"
#include "step/groups.h"

typedef RyChakra__Node Message;

static const RyChakra__Attribute *find(const Message *message, const char *name)
{
    for (gsize i = 0; i < message->n_attributes; i++)
        if (g_str_equal(message->attributes[i]->name, name))
            return message->attributes[i];
    return NULL;
}

#define HOLDS(TYPE) RY_CHAKRA__ATTRIBUTE__VALUE_##TYPE##_VALUE

/* Writers differ on the type of each number. */
static double value_of(const RyChakra__Attribute *attribute)
{
    switch (attribute->value_case) {
    case HOLDS(DOUBLE):
        return attribute->double_value;
    case HOLDS(FLOAT):
        return attribute->float_value;
    case HOLDS(BOOL):
        return attribute->bool_value != 0;
    case HOLDS(INT32):
    case HOLDS(SINT32):
    case HOLDS(SFIXED32):
        return attribute->int32_value;
    case HOLDS(UINT32):
    case HOLDS(FIXED32):
        return attribute->uint32_value;
    case HOLDS(INT64):
    case HOLDS(SINT64):
    case HOLDS(SFIXED64):
        return (double)attribute->int64_value;
    case HOLDS(UINT64):
    case HOLDS(FIXED64):
        return (double)attribute->uint64_value;
    default:
        return NAN;
    }
}

/* `absent` unless it is a number that 64 unsigned bits hold. */
static double number(const Message *message, const char *name, double absent)
{
    const RyChakra__Attribute *attribute = find(message, name);
    double value = attribute ? value_of(attribute) : NAN;
    return value >= 0 && value <= (double)G_MAXUINT64 ? value : absent;
}

static guint32 small_number(const Message *message, const char *name)
{
    return (guint32)fmin(number(message, name, 0), G_MAXUINT32);
}

static gboolean stands_for(const Message *message, const char *what)
{
    const RyChakra__Attribute *given = find(message, RY_CHAKRA_STANDS_FOR);
    return given && given->value_case == HOLDS(STRING) && g_str_equal(given->string_value, what);
}

static const char *group_of(const Message *message, GStringChunk *names)
{
    const RyChakra__Attribute *given = find(message, "pg_name");
    given = given ? given : find(message, "pg_id");
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    const char *name = "";
    if (given && given->value_case == HOLDS(STRING))
        name = given->string_value;
    else if (given && isfinite(value_of(given)))
        name = g_ascii_dtostr(digits, sizeof digits, value_of(given));
    g_autofree char *valid = g_utf8_make_valid(*name ? name : RY_CHAKRA_WORLD, -1);
    return g_string_chunk_insert_const(names, valid);
}

static gboolean is_some_axes(const Message *message)
{
    const RyChakra__Attribute *axes = find(message, "involved_dim");
    if (!axes || axes->value_case != HOLDS(FLAGS) || !axes->flags_value)
        return FALSE;
    for (gsize i = 0; i < axes->flags_value->n_values; i++)
        if (!axes->flags_value->values[i])
            return TRUE;
    return FALSE;
}

/* An export ends a transfer's name with its kind of group. Other traces do not say. */
static RyAccount dimension_of(const Message *message)
{
    const char *last_word = strrchr(message->name, ' ');
    for (RySlot slot = 0; last_word && slot < RY_SLOTS; slot++)
        if (slot != RY_SLOT_HOST && g_str_equal(last_word + 1, RY_SLOT_NAMES[slot]))
            return ry_slot_dimension(slot);
    return RY_ACCOUNTS;
}

/* Each of these three says whether the node gives all that the transfer needs but a size. */
static gboolean read_collective(const Message *message, RyChakraNode *node)
{
    node->kind = RY_CHAKRA_COLLECTIVE;
    node->operation = (guint8)ry_chakra_operation_of(number(message, "comm_type", NAN));
    if (stands_for(message, RY_CHAKRA_FOR_BARRIER))
        node->operation = RY_BARRIER;
    node->bytes = node->operation == RY_BARRIER ? 0 : node->bytes;
    node->is_some_axes = (guint8)is_some_axes(message);
    return node->operation != RY_OPERATIONS;
}

static gboolean read_send(const Message *message, gboolean sends, RyChakraNode *node)
{
    const char *peer = sends ? "comm_dst" : "comm_src";
    node->kind = sends ? RY_CHAKRA_SEND : RY_CHAKRA_RECEIVE;
    node->operation = RY_SEND;
    node->peer = small_number(message, peer);
    return !isnan(number(message, peer, NAN));
}

static gboolean read_copy(const Message *message, gboolean stores, RyChakraNode *node)
{
    node->kind = RY_CHAKRA_COPY;
    node->operation = stores ? RY_TO_HOST : RY_FROM_HOST;
    node->bytes = number(message, "tensor_size", node->bytes);
    node->tag = find(message, "comm_tag") ? node->tag : node->operation;
    return TRUE;
}

#define IS(message, TYPE) ((message)->type == RY_CHAKRA__NODE__TYPE__##TYPE)

static void read_transfer(const Message *message, GStringChunk *names, RyChakraNode *node)
{
    node->bytes = number(message, "comm_size", NAN);
    node->group = group_of(message, names);
    node->tag = small_number(message, "comm_tag");
    gboolean stores = IS(message, STORE) || stands_for(message, RY_CHAKRA_FOR_STORE);
    gboolean loads = IS(message, LOAD) || stands_for(message, RY_CHAKRA_FOR_LOAD);
    gboolean is_known = stores || loads           ? read_copy(message, stores, node)
                        : IS(message, COLLECTIVE) ? read_collective(message, node)
                                                  : read_send(message, IS(message, SEND), node);
    if (!is_known || isnan(node->bytes))
        node->kind = RY_CHAKRA_OPAQUE;
    node->dimension =
        (guint8)(node->kind == RY_CHAKRA_COPY ? RY_TIME_OFFLOAD : dimension_of(message));
}

RyChakraNode ry_chakra_node_of(const Message *message, GStringChunk *names)
{
    RyChakraNode node = {message->id, .kind = RY_CHAKRA_HOST};
    if (message->type < RY_CHAKRA__NODE__TYPE__LOAD ||
        message->type > RY_CHAKRA__NODE__TYPE__COLLECTIVE)
        return node;
    node.seconds = (double)message->duration_micros / 1e6;
    /* Old converters give the operator that launches a collective the collective's type. */
    if (number(message, "is_cpu_op", 0) > 0 || stands_for(message, RY_CHAKRA_FOR_HOST))
        return node;
    node.stream = small_number(message, "stream");
    if (IS(message, COMPUTE)) {
        node.kind = RY_CHAKRA_KERNEL;
        node.flops = number(message, "num_ops", 0);
        node.bytes = number(message, "tensor_size", 0);
    } else {
        read_transfer(message, names, &node);
    }
    return node;
}
