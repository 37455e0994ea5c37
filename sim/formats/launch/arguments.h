/* Tables of a command's arguments, by name. Names have dashes between words and none in front;
 * values may hold the marks of shell.h. */
#pragma once

#include <glib.h>

/* Starts a value that is an unknown word after its flag. After a switch, that is no value at all.
 */
#define RY_LAUNCH_APART "\004"

typedef struct {
    char *name;
    char *value; /* its words with spaces between; empty for a switch that is on */
    guint line;  /* 0 if it has to be looked for */
} RyArgument;

GHashTable *ry_arguments_new(void);

/* Replaces any argument of that name, in which _ stands for -. */
RyArgument *ry_arguments_add(GHashTable *arguments, const char *name, const char *value);
void ry_arguments_add_flags(GHashTable *arguments, const char *command);

/* The first that is there of `names`, which are separated by |, or NULL. */
const RyArgument *ry_arguments_find(GHashTable *arguments, const char *names);

gboolean ry_is_flag_word(const char *word);
