/* Reads back a document that this program made, so every member asked for is of the right type. */
#pragma once

#include "report/json.h"

/* 0 if there is none. */
static inline double ry_member_number(JsonObject *object, const char *path)
{
    JsonNode *node = ry_json_find(object, path);
    return node && JSON_NODE_HOLDS_VALUE(node) ? json_node_get_double(node) : 0;
}

/* NULL if there is none. */
static inline const char *ry_member_text(JsonObject *object, const char *path)
{
    JsonNode *node = ry_json_find(object, path);
    return node ? json_node_get_string(node) : NULL;
}

static inline JsonArray *ry_member_array(JsonObject *object, const char *path)
{
    return json_node_get_array(ry_json_find(object, path));
}
