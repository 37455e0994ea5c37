#include "formats/loader.h"

#include <string.h>

#include "base/error.h"
#include "formats/importer.h"
#include "formats/recordings.h"
#include "scenario/lint.h"
#include "scenario/xml.h"

typedef struct Loader Loader;
struct Loader {
    RyFileReader reader;
    RyScenario *given;
    GPtrArray *stand_ins; /* RyScenario: `given` with the settings of each of some cases */
    GString *notes;
    GPtrArray *files;       /* the names of those that it has read */
    GHashTable *recordings; /* RyRecording, by its path */
    GMutex lock;            /* for those, since a table's rows load files on several threads */
    Loader *parent;         /* a reference to the template's, whose notes these are; or NULL */
    gboolean is_opening, has_imported, is_template;
    /* The scenario's own file, if opening it ran an importer. It is kept since it may be a pipe. */
    char *name, *text;
    RyAmendment amendment;
    guint script_choices;
};

/* An assignment that fails here may suit the imported file, as one to its own tiers does. If it
 * does not, it is refused when it is made in earnest. */
static RyScenario *given_by(const RyAssignment *assignments, guint count)
{
    RyScenario *given = ry_scenario_new();
    for (const RyAssignment *next = assignments; count-- > 0; next++) {
        g_autofree char *path = g_ascii_strdown(next->path, -1);
        /* Files are not read for this, since one may be a pipe. A topology brings some GPU. */
        if (g_str_equal(path, "topology") || g_str_equal(path, "topology.ref"))
            ry_scenario_ensure(given, RY_ELEMENT_GPU, next->origin);
        else if (strchr(path, '.') && !g_str_has_suffix(path, ".ref") &&
                 !g_str_has_prefix(path, "job"))
            ry_path_set(given, next->path, next->value, next->origin, NULL);
    }
    return given;
}

/* Each run of a sweep may read a file again, so lines that are there already are left out. */
static void pass_lines(Loader *loader, const char *lines)
{
    Loader *owner = loader->parent ? loader->parent : loader;
    g_mutex_lock(&owner->lock);
    if (owner->notes && !strstr(owner->notes->str, lines))
        g_string_append(owner->notes, lines);
    g_mutex_unlock(&owner->lock);
}

static void pass_notes(Loader *loader, const char *origin, const GPtrArray *notes)
{
    for (guint i = 0; i < notes->len; i++) {
        g_autofree char *line = g_strdup_printf("%s: note: %s\n", origin, (char *)notes->pdata[i]);
        pass_lines(loader, line);
    }
}

static Loader *loader_of(const RyScenario *scenario)
{
    return (Loader *)ry_scenario_reader(scenario);
}

const GPtrArray *ry_loader_files(const RyScenario *scenario)
{
    return loader_of(scenario)->files;
}

guint ry_loader_script_choices(const RyScenario *scenario)
{
    return loader_of(scenario) ? loader_of(scenario)->script_choices : 0;
}

gboolean ry_loader_assign(RyScenario *scenario, const RyAssignment *assignments, guint count,
                          GError **error)
{
    if (!ry_path_set_all(scenario, assignments, count, error))
        return FALSE;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    gboolean gpu_varies = FALSE;
    for (guint i = 0; i < count && loader_of(scenario)->parent; i++)
        gpu_varies |= ry_path_same(assignments[i].path, "node.gpu") ||
                      ry_path_same(assignments[i].path, "topology");
    ry_lint_scenario(scenario, gpu_varies, warnings);
    pass_notes(loader_of(scenario), "railyard", warnings);
    return TRUE;
}

RyScenario *ry_loader_import(const RyImporter *importer, const char *name, const char *text,
                             char *const *variables, const RyAssignment *assignments, guint count,
                             GString *notes, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_loader_scenario_new(assignments, count, notes);
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func(g_free);
    RyImport import = {.name = name,
                       .text = text,
                       .given = loader_of(scenario)->given,
                       .scenario = scenario,
                       .notes = own,
                       .wanted = importer->root,
                       .variables = variables,
                       .script_choices = &loader_of(scenario)->script_choices};
    if (!ry_importer_read(importer, &import, error))
        return NULL;
    pass_notes(loader_of(scenario), name, own);
    return ry_loader_assign(scenario, assignments, count, error) ? g_steal_pointer(&scenario)
                                                                 : NULL;
}

/* Replaces the import's scenario, which is the caller's to free. A file that lacks something is
 * tried with each stand-in, and refused for what it still lacks with the first. */
static gboolean read_with_stand_ins(const Loader *loader, const RyImporter *importer,
                                    RyImport *import, GError **error)
{
    for (guint i = 0; i <= loader->stand_ins->len; i++) {
        g_clear_pointer(&import->scenario, ry_scenario_free);
        import->scenario = ry_scenario_new();
        import->given = i ? loader->stand_ins->pdata[i - 1] : loader->given;
        g_ptr_array_set_size(import->notes, 0);
        if (ry_importer_read(importer, import,
                             i == MIN(loader->stand_ins->len, 1) ? error : NULL)) {
            g_clear_error(error);
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean import_if_recognised(RyFileReader *reader, RyScenario *scenario, RyElementKind root,
                                     const char *name, const char *text, gboolean *recognised,
                                     GError **error)
{
    Loader *loader = (Loader *)reader;
    g_mutex_lock(&loader->lock);
    if (!g_ptr_array_find_with_equal_func(loader->files, name, g_str_equal, NULL))
        g_ptr_array_add(loader->files, g_strdup(name));
    g_mutex_unlock(&loader->lock);
    const RyImporter *importer = ry_importer_recognise(text);
    *recognised = importer != NULL;
    if (loader->is_opening) {
        loader->has_imported |= *recognised;
        if (!loader->name) {
            loader->name = g_strdup(name);
            loader->text = g_strdup(text);
        }
    }
    if (!importer)
        return TRUE;
    RyElementKind part = root == RY_ELEMENT_SCENARIO ? importer->root : root;
    RyElementKind held =
        importer->root == RY_ELEMENT_SCENARIO ? RY_ELEMENT_WORKLOAD : importer->root;
    if (importer->read && root != RY_ELEMENT_SCENARIO && root != held)
        return ry_refuse(error, "%s: this %s file holds a %s, not a %s; give it with --%s", name,
                         importer->name, ry_element_spec(held)->name, ry_element_spec(root)->name,
                         ry_element_spec(held)->name);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    RyImport import = {.name = name,
                       .text = text,
                       .notes = notes,
                       .is_direct = TRUE,
                       .wanted = part,
                       .script_choices = &loader->script_choices};
    gboolean is_read = read_with_stand_ins(loader, importer, &import, error);
    g_autoptr(RyScenario) made = import.scenario;
    if (!is_read)
        return FALSE;
    if (part != importer->root)
        ry_import_note(&import, "only its workload is used; give it as the scenario for its plan");
    ry_scenario_remove_all(scenario, held);
    ry_scenario_overlay(scenario, made, part);
    pass_notes(loader, name, notes);
    return TRUE;
}

static const RyRecording *read_recording(RyFileReader *reader, const char *path, guint *gpus,
                                         GError **error)
{
    Loader *loader = ((Loader *)reader)->parent ? ((Loader *)reader)->parent : (Loader *)reader;
    g_mutex_lock(&loader->lock);
    RyRecording *recording = g_hash_table_lookup(loader->recordings, path);
    if (!recording && (recording = ry_recordings_read(path, error)))
        g_hash_table_insert(loader->recordings, g_strdup(path), recording);
    g_mutex_unlock(&loader->lock);
    *gpus = recording ? recording->gpus : 0;
    return recording;
}

static void clear_loader(gpointer data)
{
    Loader *loader = data;
    ry_scenario_free(loader->given);
    g_ptr_array_unref(loader->stand_ins);
    g_ptr_array_unref(loader->files);
    g_hash_table_unref(loader->recordings);
    g_mutex_clear(&loader->lock);
    g_free(loader->name);
    g_free(loader->text);
    if (loader->parent)
        g_atomic_rc_box_release_full(loader->parent, clear_loader);
}

RyScenario *ry_loader_scenario_new(const RyAssignment *later, guint count, GString *notes)
{
    Loader *loader = g_atomic_rc_box_new0(Loader);
    loader->reader =
        (RyFileReader){import_if_recognised, clear_loader, ry_recordings_has, read_recording};
    loader->recordings =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)ry_recording_free);
    loader->given = given_by(later, count);
    loader->stand_ins = g_ptr_array_new_with_free_func((GDestroyNotify)ry_scenario_free);
    loader->notes = notes;
    loader->files = g_ptr_array_new_with_free_func(g_free);
    g_mutex_init(&loader->lock);
    RyScenario *scenario = ry_scenario_new_with_reader(&loader->reader);
    g_atomic_rc_box_release_full(loader, clear_loader);
    return scenario;
}

static gboolean open_into(RyScenario *scenario, const char *name, GError **error)
{
    Loader *loader = loader_of(scenario);
    loader->is_opening = TRUE;
    if (name && !ry_xml_load(scenario, RY_BUNDLE_SCENARIOS, name, NULL, error))
        return FALSE;
    loader->is_opening = FALSE;
    if (!loader->has_imported)
        g_clear_pointer(&loader->text, g_free);
    return TRUE;
}

RyScenario *ry_loader_open(const char *name, const RyAssignment *later, guint count, GString *notes,
                           GError **error)
{
    g_autoptr(RyScenario) scenario = ry_loader_scenario_new(later, count, notes);
    return open_into(scenario, name, error) ? g_steal_pointer(&scenario) : NULL;
}

RyScenario *ry_loader_open_base(const char *name, const RyAssignment *later, guint count,
                                const RyCases *cases, GError **error)
{
    g_autoptr(RyScenario) scenario = ry_loader_scenario_new(later, count, NULL);
    for (guint i = 0; cases && i < MIN(cases->cases->len, RY_LOADER_STAND_INS); i++) {
        g_autoptr(GArray) all = g_array_copy(ry_cases_at(cases, i)->settings);
        g_array_append_vals(all, later, count);
        g_ptr_array_add(loader_of(scenario)->stand_ins,
                        given_by((const RyAssignment *)(gpointer)all->data, all->len));
    }
    return open_into(scenario, name, error) ? g_steal_pointer(&scenario) : NULL;
}

RyScenario *ry_loader_template(const RyScenario *opened, RyAmendment amendment, GString *notes)
{
    RyScenario *base = ry_loader_scenario_new(NULL, 0, notes);
    ry_scenario_overlay(base, opened, RY_ELEMENT_SCENARIO);
    Loader *loader = loader_of(base);
    loader->is_template = TRUE;
    loader->name = g_strdup(loader_of(opened)->name);
    loader->text = g_strdup(loader_of(opened)->text);
    loader->amendment = amendment;
    return base;
}

static RyScenario *start_from(const RyScenario *base, const RyAssignment *later, guint count,
                              GError **error)
{
    Loader *parent = loader_of(base);
    g_autoptr(RyScenario) scenario = ry_loader_scenario_new(later, count, NULL);
    loader_of(scenario)->parent = g_atomic_rc_box_acquire(parent);
    if (!parent->text)
        ry_scenario_overlay(scenario, base, RY_ELEMENT_SCENARIO);
    else if (!ry_xml_read(scenario, RY_BUNDLE_SCENARIOS, parent->name, parent->text, error))
        return NULL;
    if (parent->amendment.apply)
        parent->amendment.apply(scenario, parent->amendment.argument);
    return g_steal_pointer(&scenario);
}

RyScenario *ry_loader_derive(const RyScenario *base, const RyAssignment *assignments, guint count,
                             GError **error)
{
    gboolean is_template = loader_of(base) && loader_of(base)->is_template;
    g_autoptr(RyScenario) scenario =
        is_template ? start_from(base, assignments, count, error) : ry_scenario_copy(base);
    if (!scenario)
        return NULL;
    gboolean done = is_template ? ry_loader_assign(scenario, assignments, count, error)
                                : ry_path_set_all(scenario, assignments, count, error);
    return done ? g_steal_pointer(&scenario) : NULL;
}

RyScenario *ry_loader_derive_case(const RyScenario *base, const RyCase *one, const GArray *last,
                                  GError **error)
{
    if (one->notes && one->notes->len > 0 && loader_of(base))
        pass_lines(loader_of(base), one->notes->str);
    g_autoptr(GArray) all = g_array_copy(one->settings);
    if (last)
        g_array_append_vals(all, last->data, last->len);
    return ry_loader_derive(base, (const RyAssignment *)(gpointer)all->data, all->len, error);
}
