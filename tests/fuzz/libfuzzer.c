/* libFuzzer's entry points. The first argument, --target=NAME, picks the target. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "targets.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static FuzzTarget chosen; /* libFuzzer passes no state */

/* With no target, lists them all. */
int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    for (guint i = 0; (chosen = fuzz_target_at(i)).name; i++) {
        g_autofree char *option = g_strconcat("--target=", chosen.name, NULL);
        if (*argc == 1)
            puts(chosen.name);
        else if (g_str_equal((*argv)[1], option))
            return 0;
    }
    if (*argc > 1)
        fprintf(stderr, "%s names no target; run with no arguments for a list\n", (*argv)[1]);
    exit(*argc > 1 ? EXIT_FAILURE : EXIT_SUCCESS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    fuzz_feed(&chosen, (const char *)data, size);
    return 0;
}

static guint below(GRand *random, guint end)
{
    return (guint)g_rand_int_range(random, 0, (gint32)end);
}

/* A choice, an end of the setting's range, or a small number. */
static char *draw_value(GRand *random, const RySettingSpec *spec)
{
    if (spec->choices) {
        g_auto(GStrv) choices = g_strsplit(spec->choices, "|", -1);
        return g_strdup(choices[below(random, g_strv_length(choices))]);
    }
    const double numbers[] = {spec->least, spec->most, below(random, 10), 1 << below(random, 8)};
    double number = numbers[below(random, G_N_ELEMENTS(numbers))];
    return g_strdup(ry_units_exact(spec->unit, CLAMP(number, spec->least, spec->most)).text);
}

/* Changing bytes seldom spells a setting and a legal value, so half of all mutations add one. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    if (!chosen.takes_settings || seed % 2)
        return LLVMFuzzerMutate(data, size, room);
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    RyElementKind kind = g_rand_boolean(random) ? below(random, RY_ELEMENT_KINDS) : RY_ELEMENT_PLAN;
    RySetting first = ry_setting_first(kind);
    const RySettingSpec *spec =
        ry_setting_spec(first + below(random, ry_setting_first(kind + 1) - first));
    g_autofree char *value = draw_value(random, spec);
    g_autofree char *line =
        g_strdup_printf("\n%s.%s=%s", ry_element_spec(kind)->name, spec->attribute, value);
    gsize length = strlen(line);
    if (size + length >= room)
        return LLVMFuzzerMutate(data, size, room);
    memcpy(data + size, line, length + 1);
    return size + length;
}
