/* A trace's JSON as a stream of flat records, with yajl. */
#pragma once

#include "base/parallel.h"

typedef enum {
#define FIELD(id, key) RY_KINETO_##id,
#define ALIAS(id, key)
#include "formats/kineto/fields.def"
#undef ALIAS
#undef FIELD
    RY_KINETO_FIELDS,
} RyKinetoField;

typedef enum {
    RY_RECORD_EVENT,  /* with its args */
    RY_RECORD_DEVICE, /* of deviceProperties */
    RY_RECORD_GROUP,  /* of pg_config */
    RY_RECORD_JOB,    /* the rest of distributedInfo */
    RY_RECORD_HEAD,   /* the host or the epoch, which stand at the top of the file */
} RyRecordKind;

/* Every value is text. A list is its values, each followed by a comma, and a list inside a list is
 * followed by a semicolon. Of an operator's inputs, only the first is kept. */
typedef struct {
    guint64 present; /* a bit for each field */
    GString *values[RY_KINETO_FIELDS];
} RyRecord;

/* "" if it is absent. */
static inline const char *ry_record_text(const RyRecord *record, RyKinetoField field)
{
    return record->present >> field & 1 ? record->values[field]->str : "";
}

/* -1 if it is absent, negative or not a number. */
gint64 ry_record_count(const RyRecord *record, RyKinetoField field);

/* The error need not say where. */
typedef gboolean (*RyRecordTaker)(RyRecordKind kind, const RyRecord *record, gpointer data,
                                  GError **error);

/* Sets `is_cut_off` if the file ends early. `progress` may be NULL. */
gboolean ry_records_read(const char *path, RyRecordTaker take, gpointer data,
                         const RyProgress *progress, gboolean *is_cut_off, GError **error);
