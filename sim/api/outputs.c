#include "api/outputs.h"

#include <glib/gstdio.h>

#include "api/settings.h"
#include "base/bounds.h"
#include "base/error.h"
#include "base/output.h"
#include "scenario/xml.h"

/* A file's device and inode, or its folder's and its name if it is yet to be made. */
static char *identity_of(const char *path)
{
    GStatBuf status;
    gboolean exists = g_stat(path, &status) == 0;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    if (exists ? !S_ISREG(status.st_mode) : g_stat(folder, &status) != 0)
        return NULL;
    return g_strdup_printf("%" G_GUINT64_FORMAT ":%" G_GUINT64_FORMAT "/%s", (guint64)status.st_dev,
                           (guint64)status.st_ino, exists ? "" : name);
}

static const RyOutput *find(const RyCall *call, const char *identity)
{
    for (guint i = 0; identity && i < call->outputs->len; i++)
        if (g_strcmp0(g_array_index(call->outputs, RyOutput, i).identity, identity) == 0)
            return &g_array_index(call->outputs, RyOutput, i);
    return NULL;
}

static gboolean check_inputs(const RyCall *call, GError **error)
{
    for (guint i = 0; call->outputs->len > 0 && i < call->inputs->len; i++) {
        const char *path = call->inputs->pdata[i];
        g_autofree char *identity =
            g_file_test(path, G_FILE_TEST_EXISTS) ? identity_of(path) : NULL;
        const RyOutput *output = find(call, identity);
        if (output)
            return ry_refuse(error, "%s %s would replace the input %s; name another file",
                             output->option, output->path, path);
    }
    return TRUE;
}

/* A piped profile cannot be read ahead, so any profile about to be replaced may be its base. */
static void add_possible_bases(RyCall *call)
{
    for (guint i = 0; i < call->outputs->len; i++) {
        const char *path = g_array_index(call->outputs, RyOutput, i).path;
        g_autoptr(RyScenario) profile = ry_loader_scenario_new(NULL, 0, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            ry_xml_load(profile, RY_BUNDLE_PROFILES, path, NULL, NULL))
            g_ptr_array_add(call->inputs, g_strdup(path));
    }
}

/* Adds the files that a scenario came from, and those that set-up will read for it. A profile may
 * name another as its base; one that cannot be loaded is left for set-up to refuse. */
static void add_scenario(RyCall *call, const RyScenario *scenario, guint depth)
{
    const GPtrArray *files = ry_loader_files(scenario);
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(call->inputs, g_strdup(files->pdata[i]));
    ry_settings_add_files(scenario, call->inputs);
    const char *name = ry_settings_profile(scenario);
    if (name && g_file_test(name, G_FILE_TEST_EXISTS) && !g_file_test(name, G_FILE_TEST_IS_REGULAR))
        add_possible_bases(call);
    if (!name || depth > RY_MAX_REFERENCE_DEPTH || !g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return;
    g_autoptr(RyScenario) profile = ry_loader_scenario_new(NULL, 0, NULL);
    ry_xml_load(profile, RY_BUNDLE_PROFILES, name, NULL, NULL);
    add_scenario(call, profile, depth + 1);
}

gboolean ry_outputs_check_scenario(RyCall *call, const RyScenario *scenario, GError **error)
{
    add_scenario(call, scenario, 0);
    return check_inputs(call, error);
}

/* Only an output that exists can be an input. */
static gboolean replaces_a_file(const RyCall *call)
{
    for (guint i = 0; i < call->outputs->len; i++)
        if (g_file_test(g_array_index(call->outputs, RyOutput, i).path, G_FILE_TEST_IS_REGULAR))
            return TRUE;
    return FALSE;
}

/* Makes each assignment that is not among those `tried` on a scenario of its own, to see what it
 * reads. A pipe can be read only once, so it is left for the command. */
static void add_assignments(RyCall *call, const GArray *assignments, GHashTable *tried)
{
    for (guint i = 0; i < assignments->len; i++) {
        const RyAssignment *one = &g_array_index(assignments, RyAssignment, i);
        if (!g_hash_table_add(tried, g_strconcat(one->path, "=", one->value, NULL)) ||
            (g_file_test(one->value, G_FILE_TEST_EXISTS) &&
             !g_file_test(one->value, G_FILE_TEST_IS_REGULAR)))
            continue;
        g_autoptr(RyScenario) scenario = ry_loader_scenario_new(NULL, 0, NULL);
        ry_path_set(scenario, one->path, one->value, "", NULL);
        add_scenario(call, scenario, 0);
    }
}

gboolean ry_outputs_check_cases(RyCall *call, const RyCases *cases, GError **error)
{
    if (!replaces_a_file(call))
        return TRUE;
    g_autoptr(GHashTable) tried = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_assignments(call, call->request->assignments, tried);
    for (guint i = 0; cases && i < cases->cases->len; i++)
        add_assignments(call, ry_cases_at(cases, i)->settings, tried);
    return check_inputs(call, error);
}

static gboolean add_output(RyCall *call, const char *option, const char *path, GError **error)
{
    RyOutput output = {option, g_strdup(path), identity_of(path), NULL};
    const RyOutput *other = find(call, output.identity);
    gboolean is_own = !other || ry_refuse(error, "%s %s and %s %s are one file; name two",
                                          other->option, other->path, option, path);
    g_array_append_val(call->outputs, output);
    return is_own;
}

gboolean ry_outputs_claim(RyCall *call, const char *option, const char *const *paths,
                          GError **error)
{
    for (; *paths; paths++)
        if (!add_output(call, option, *paths, error) || !ry_output_check(*paths, error))
            return FALSE;
    return ry_outputs_check_cases(call, NULL, error);
}

/* In "compare --html a.xml b.xml c.xml" the name of the page was forgotten. */
static gboolean check_report(const RyGivenOption *given, GError **error)
{
    g_autofree char *target = realpath(given->text, NULL);
    g_autofree char *names = g_strconcat(given->text, "\n", target, NULL);
    return !target ||
           !g_regex_match_simple("\\.(xml|csv)$", names,
                                 G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0) ||
           ry_refuse(error, "%s %s would replace an XML or CSV file; name a file for %s to write",
                     given->spec->name, given->text, given->spec->name);
}

gboolean ry_outputs_claim_options(RyCall *call, GError **error)
{
    for (guint i = call->request->command->keywords; i < call->request->operands->len; i++)
        g_ptr_array_add(call->inputs, g_strdup(call->operands[i]));
    for (guint i = 0; i < call->request->options->len; i++) {
        const RyGivenOption *given = &g_array_index(call->request->options, RyGivenOption, i);
        RyOptionKind kind = given->spec->kind;
        if (kind == RY_OPTION_INPUT)
            g_ptr_array_add(call->inputs, g_strdup(given->text));
        if ((kind == RY_OPTION_REPORT && !check_report(given, error)) ||
            (kind > RY_OPTION_INPUT && !add_output(call, given->spec->name, given->text, error)) ||
            (kind > RY_OPTION_JOURNAL && !ry_output_check(given->text, error)))
            return FALSE;
    }
    return ry_outputs_check_cases(call, NULL, error);
}

GString *ry_outputs_content(RyCall *call, const char *path)
{
    for (guint i = 0; path && i < call->outputs->len; i++) {
        RyOutput *output = &g_array_index(call->outputs, RyOutput, i);
        if (!output->content && g_str_equal(output->path, path))
            return output->content = g_string_new(NULL);
    }
    g_assert(!path);
    return call->reply->out;
}

gboolean ry_outputs_write(const RyCall *call, GError **error)
{
    for (guint i = 0; i < call->outputs->len; i++) {
        const RyOutput *output = &g_array_index(call->outputs, RyOutput, i);
        if (output->content &&
            !ry_output_set_add(call->drafts, output->path, output->content, error))
            return FALSE;
    }
    return ry_output_set_commit(call->drafts, error);
}

RyPage ry_call_blank_page(RyCall *call)
{
    return (RyPage){call->request->command->name, call->command_line,
                    ry_outputs_content(call, ry_call_option(call, "--html")), call->assignments};
}

void ry_call_page(RyCall *call, JsonObject *document, const RyRun *run)
{
    if (!ry_call_option(call, "--html"))
        return;
    RyPage page = ry_call_blank_page(call);
    ry_page_write(&page, document, run);
}
