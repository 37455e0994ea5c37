/* A scenario: elements that hold values, each of which remembers where it was given.
 *
 * Files (xml.h) and paths (path.h) fill a scenario in; resolve.h then makes a copy for each job
 * with every default worked out, and the rest of the library reads only those. */
#pragma once

#include <math.h>

#include "scenario/settings.h"

typedef struct RyScenario RyScenario;
struct RyRecording;

typedef struct {
    RyElementKind kind;
    RySetting first; /* the setting of values[0] */
    char *origin;    /* a GRefString, or NULL */
    RyScenario *job; /* for a job element: its workload, plan and placement */
    RyValue values[];
} RyElement;

/* Reads files that are not Railyard's own (see formats/loader.h). It is the start of a GLib atomic
 * reference-counted box, shared by a scenario, its jobs and its copies, on any thread. */
typedef struct RyFileReader RyFileReader;
struct RyFileReader {
    /* Reads `text` as the element `root`. If the format is not one of its own, it only clears
     * `recognised`. */
    gboolean (*read)(RyFileReader *reader, RyScenario *scenario, RyElementKind root,
                     const char *name, const char *text, gboolean *recognised, GError **error);
    GDestroyNotify clear;
    gboolean (*is_recording)(const char *path);
    /* Reads it once for all who share the reader, which owns it. */
    const struct RyRecording *(*recording)(RyFileReader *reader, const char *path, guint *gpus,
                                           GError **error);
};

RyScenario *ry_scenario_new(void);

/* Takes a reference to `reader`, which may be NULL. */
RyScenario *ry_scenario_new_with_reader(RyFileReader *reader);
RyFileReader *ry_scenario_reader(const RyScenario *scenario);

/* What recording.path names, which lasts as long as the scenario. `gpus` receives its size. */
const struct RyRecording *ry_scenario_recording(const RyScenario *scenario, guint *gpus,
                                                GError **error);

RyScenario *ry_scenario_copy(const RyScenario *scenario);
void ry_scenario_free(RyScenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RyScenario, ry_scenario_free)

guint ry_scenario_count(const RyScenario *scenario, RyElementKind kind);

/* NULL past the last. */
RyElement *ry_scenario_element(const RyScenario *scenario, RyElementKind kind, guint index);

/* Whether it or its first job has a workload element, however incomplete. */
gboolean ry_scenario_has_workload(const RyScenario *scenario);

/* The index of the element whose key is `key`, or RY_NONE. */
guint ry_scenario_find(const RyScenario *scenario, RyElementKind kind, const RyValue *key);
guint ry_scenario_find_named(const RyScenario *scenario, RyElementKind kind, const char *name);

/* Both add any absent parents too. `origin` may be NULL. */
RyElement *ry_scenario_insert(RyScenario *scenario, RyElementKind kind, guint index,
                              const char *origin);
RyElement *ry_scenario_ensure(RyScenario *scenario, RyElementKind kind, const char *origin);

void ry_scenario_move(RyScenario *scenario, RyElementKind kind, guint from, guint to);

/* Removes every element of `kind`, and all that they hold. */
void ry_scenario_remove_all(RyScenario *scenario, RyElementKind kind);

/* Lays the elements of `kind` in `from`, and all that they hold, over those of `scenario`. */
void ry_scenario_overlay(RyScenario *scenario, const RyScenario *from, RyElementKind kind);

/* Parses `text` as a value that the user gave at `origin`. */
gboolean ry_scenario_assign(RyScenario *scenario, RyElement *element, RySetting setting,
                            const char *text, const char *origin, GError **error);

/* Gives `scenario` a value, as if the user had. */
void ry_scenario_set_number(RyScenario *scenario, RySetting setting, double value);

/* In the first element that could hold it, if there is one. */
void ry_scenario_unset(RyScenario *scenario, RySetting setting);

/* Unsets it, and also in whatever the scenario is later laid over, as a job is. */
void ry_scenario_withdraw(RyScenario *scenario, RySetting setting, const char *origin);

/* Give a setting that is unset a default. Text must parse. */
void ry_element_default(RyElement *element, RySetting setting, double number);
void ry_element_default_text(RyElement *element, RySetting setting, const char *text);

static inline RyValue *ry_element_value(const RyElement *element, RySetting setting)
{
    g_assert(ry_setting_spec(setting)->element == element->kind);
    return (RyValue *)&element->values[setting - element->first];
}

static inline double ry_element_number(const RyElement *element, RySetting setting)
{
    return ry_element_value(element, setting)->number;
}

/* As users type it: "plan.tp", "leaf.nodes", "stage[3].forward". */
char *ry_scenario_path(const RyScenario *scenario, const RyElement *element, RySetting setting);

/* The value in the first element of its kind. An unset one is zero and has no text. */
const RyValue *ry_value(const RyScenario *scenario, RySetting setting);

static inline double ry_number(const RyScenario *scenario, RySetting setting)
{
    return ry_value(scenario, setting)->number;
}

/* Also a choice's position in its list. */
static inline guint ry_count(const RyScenario *scenario, RySetting setting)
{
    return (guint)ry_number(scenario, setting);
}

static inline gboolean ry_flag(const RyScenario *scenario, RySetting setting)
{
    return ry_number(scenario, setting) != 0;
}

static inline const char *ry_text(const RyScenario *scenario, RySetting setting)
{
    return ry_value(scenario, setting)->text;
}

static inline gboolean ry_is_set(const RyScenario *scenario, RySetting setting)
{
    return ry_value(scenario, setting)->source != RY_UNSET;
}

/* A number that sets no limit unless it is set. */
static inline double ry_limit(const RyScenario *scenario, RySetting setting)
{
    return ry_is_set(scenario, setting) ? ry_number(scenario, setting) : (double)INFINITY;
}

static inline gboolean ry_is_given(const RyScenario *scenario, RySetting setting)
{
    return ry_value(scenario, setting)->source == RY_FROM_USER;
}

/* Refuses with a message that starts with where the value was given, if it was. */
gboolean ry_refuse_value(GError **error, const RyValue *value, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* The same for the setting in the first element of its kind. Code past set-up keeps the scenario
 * only for this, and reads no value from it. */
gboolean ry_refuse_setting(GError **error, const RyScenario *scenario, RySetting setting,
                           const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Starts the message in `error` with that place and the setting's path, and returns FALSE. */
gboolean ry_blame(GError **error, const RyScenario *scenario, const RyElement *element,
                  RySetting setting);
gboolean ry_blame_setting(GError **error, const RyScenario *scenario, RySetting setting);

/* Refuses unless the element has the setting. */
gboolean ry_require(const RyScenario *scenario, const RyElement *element, RySetting setting,
                    GError **error);
