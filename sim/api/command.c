#include "api/command.h"

#include <string.h>

#include "base/error.h"
#include "base/names.h"
#include "base/units.h"
#include "scenario/settings.h"

#define COMMAND(name) extern const RyCommand RY_COMMAND_##name;
#include "api/commands.def"
#undef COMMAND

static const RyCommand *const COMMANDS[] = {
#define COMMAND(name) &RY_COMMAND_##name,
#include "api/commands.def"
#undef COMMAND
};

#define SHORTHAND(name, setting, argument, help)                       \
    {                                                                  \
        RY_TAKES_SETTINGS,                                             \
        {                                                              \
            name, RY_OPTION_SETTING, argument, help, .path = (setting) \
        }                                                              \
    }

static const struct {
    RyTakes needs;
    RyOptionSpec option;
} COMMON[] = {
    SHORTHAND("--topology", "topology", "NAME|FILE",
              "The cluster ('railyard list' shows the bundled ones)"),
    SHORTHAND("--workload", "workload", "NAME|FILE",
              "The model and its batch, or a folder of traces to replay"),
    SHORTHAND("--gpus", "plan.gpus", "N", "GPUs in the job"),
    SHORTHAND("--tp", "plan.tp", "N", "Tensor parallelism"),
    SHORTHAND("--pp", "plan.pp", "N", "Pipeline parallelism"),
    SHORTHAND("--cp", "plan.cp", "N", "Context parallelism"),
    SHORTHAND("--ep", "plan.ep", "N", "Expert parallelism"),
    SHORTHAND("--chunks", "plan.chunks", "N", "Stages on each pipeline rank"),
    SHORTHAND("--micro-batch", "plan.micro-batch", "N", "Sequences in a microbatch"),
    SHORTHAND("--schedule", "plan.schedule", "NAME", NULL),
    SHORTHAND("--seed", "engine.seed", "N", "For ECMP, random placement and jitter"),
    SHORTHAND("--set", NULL, "PATH=VALUE", "Any setting ('railyard list settings' shows them all)"),
    {RY_TAKES_FORMAT, {"--format", RY_OPTION_CHOICE, "FORMAT", .choices = "text|json|csv"}},
    {RY_TAKES_HTML,
     {"--html", RY_OPTION_REPORT, "FILE",
      .help = "Also write a report, as one page that works offline"}},
    {0,
     {"--threads", RY_OPTION_COUNT, "N", "Threads for work that is many runs [every core]",
      .least = 1, .most = 1024}},
    {0, {"--help", RY_OPTION_FLAG, NULL, "Show this", .short_name = "-h"}},
};

const RyCommand *ry_command_at(guint index)
{
    return index < G_N_ELEMENTS(COMMANDS) ? COMMANDS[index] : NULL;
}

const RyCommand *ry_command_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(COMMANDS) + 1] = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        names[i] = COMMANDS[i]->name;
        if (g_ascii_strcasecmp(name, names[i]) == 0)
            return COMMANDS[i];
    }
    g_autofree char *hint = ry_names_hint(name, names);
    ry_refuse(error, "there is no command '%s'; %s", name, hint);
    return NULL;
}

GPtrArray *ry_command_options(const RyCommand *command)
{
    GPtrArray *options = g_ptr_array_new();
    for (const RyOptionSpec *own = command->options; own && own->name; own++)
        g_ptr_array_add(options, (gpointer)own);
    for (gsize i = 0; i < G_N_ELEMENTS(COMMON); i++)
        if ((command->takes & COMMON[i].needs) == COMMON[i].needs)
            g_ptr_array_add(options, (gpointer)&COMMON[i].option);
    return options;
}

/* For options that people expect from other tools. NULL if `word` is not one. */
static char *other_way(const char *word)
{
    static const char *const WAYS[][2] = {
        {"dp", "it is gpus / (tp x cp x pp), so give --gpus"},
        {"nodes", "give the job's size with --gpus"},
        {"model", "did you mean --workload?"},
        {"json", "did you mean --format json?"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(WAYS); i++)
        if (g_str_equal(word, WAYS[i][0]))
            return g_strdup(WAYS[i][1]);
    /* The cluster's names are too like other options: --gpu is a typing mistake for --gpus. */
    RyElementKind home = ry_setting_home(word);
    if (ry_element_is_per_job(home))
        return g_strdup_printf("write --set %s.%s=VALUE", ry_element_spec(home)->name, word);
    return NULL;
}

const RyOptionSpec *ry_command_option(const RyCommand *command, const char *name, GError **error)
{
    g_autoptr(GPtrArray) options = ry_command_options(command);
    g_autofree const char **words = g_new0(const char *, options->len + 1);
    for (guint i = 0; i < options->len; i++) {
        const RyOptionSpec *option = options->pdata[i];
        if (g_str_equal(name, option->name) || g_strcmp0(name, option->short_name) == 0)
            return option;
        words[i] = option->name + strlen("--");
    }
    const char *start = name + strspn(name, "-");
    g_autofree char *word = g_strndup(start, strcspn(start, "="));
    const char *nearest = ry_names_nearest(word, words);
    g_autofree char *way = command->takes & RY_TAKES_SETTINGS && g_strcmp0(nearest, word) != 0
                               ? other_way(word)
                               : NULL;
    if (!way)
        way = nearest ? g_strdup_printf("did you mean --%s?", nearest)
                      : g_strdup_printf("see 'railyard %s --help'", command->name);
    ry_refuse(error, "%s has no option %s; %s", command->name, name, way);
    return NULL;
}

const char *ry_option_shorthand(const char *path)
{
    for (gsize i = 0; i < G_N_ELEMENTS(COMMON); i++)
        if (g_strcmp0(COMMON[i].option.path, path) == 0)
            return COMMON[i].option.name;
    return NULL;
}

gboolean ry_option_is_common(const RyOptionSpec *option)
{
    for (gsize i = 0; i < G_N_ELEMENTS(COMMON); i++)
        if (option == &COMMON[i].option)
            return TRUE;
    return FALSE;
}

GStrv ry_option_choices(const RyOptionSpec *option)
{
    if (option->kind == RY_OPTION_CHOICE)
        return g_strsplit(option->choices ? option->choices : option->argument, "|", -1);
    if (!option->path || option->help)
        return NULL;
    g_auto(GStrv) names = g_strsplit(option->path, ".", 2);
    return ry_setting_choices(ry_setting_spec(ry_setting_find(ry_element_find(*names), names[1])));
}

char *ry_option_help(const RyOptionSpec *option)
{
    g_auto(GStrv) choices = ry_option_choices(option);
    return option->help ? g_strdup(option->help)
                        : ry_names_join((const char *const *)choices, "or");
}

gboolean ry_read_count(const char *name, const char *text, guint least, guint most, guint *count,
                       GError **error)
{
    double number = 0;
    if (!ry_units_parse(RY_UNIT_COUNT, text, &number, NULL) || number < least || number > most)
        return ry_refuse(error, "%s takes a whole number from %u up to the limit of %u, not '%s'",
                         name, least, most, text);
    *count = (guint)number;
    return TRUE;
}

gboolean ry_read_choice(const char *name, const char *text, const char *const *choices,
                        guint *choice, GError **error)
{
    for (*choice = 0; choices[*choice]; ++*choice)
        if (g_ascii_strcasecmp(text, choices[*choice]) == 0)
            return TRUE;
    g_autofree char *all = ry_names_join(choices, "or");
    return ry_refuse(error, "%s takes %s, not '%s'", name, all, text);
}
