#include "formats/infiniband/subnet.h"

#include <string.h>

#include "base/bounds.h"
#include "base/error.h"
#include "base/numbers.h"
#include "base/units.h"
#include "formats/examples.h"

enum { PORTS = 256, MOST_DEVICES = 1 << 20, MOST_LANES = 12, LONGEST_DESCRIPTION = 128 };

/* A lane's data rate, after its line code. */
static const struct {
    const char *name;
    double gbps;
} GENERATIONS[] = {{"SDR", 2},  {"DDR", 4},  {"QDR", 8},   {"FDR10", 10}, {"FDR", 13.625},
                   {"EDR", 25}, {"HDR", 50}, {"NDR", 100}, {"XDR", 200}};

typedef struct {
    RySubnet *subnet;
    GHashTable *numbers; /* an ID to its device's number + 1 */
    GHashTable *plugged; /* a device's port to its cable's number + 1 */
    guint current;       /* the device whose ports are being listed, or RY_NONE */
    guint switches;
    guint line;
    RyExamples unread;
} Reader;

void ry_subnet_free(RySubnet *subnet)
{
    g_array_unref(subnet->devices);
    g_array_unref(subnet->cables);
    g_string_chunk_free(subnet->texts);
    g_free(subnet);
}

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

/* Moves past the word that names a kind of device, if a number follows it. */
static gboolean read_kind(const char **at, RyDeviceKind *kind)
{
    static const struct {
        const char *word;
        RyDeviceKind kind;
    } WORDS[] = {{"Switch", RY_DEVICE_SWITCH},
                 {"SW", RY_DEVICE_SWITCH},
                 {"Ca", RY_DEVICE_ADAPTER},
                 {"Hca", RY_DEVICE_ADAPTER},
                 {"Rt", RY_DEVICE_ROUTER}};
    gsize length = strcspn(*at, " \t\n");
    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        if (length == strlen(WORDS[i].word) &&
            g_ascii_strncasecmp(*at, WORDS[i].word, length) == 0 &&
            g_ascii_isdigit(*skip_spaces(*at + length))) {
            *kind = WORDS[i].kind;
            *at = skip_spaces(*at + length);
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean read_number(const char **at, guint64 *number)
{
    gsize digits = strspn(*at, "0123456789");
    *number = digits > 0 ? g_ascii_strtoull(*at, NULL, 10) : 0;
    *at = skip_spaces(*at + digits);
    return digits > 0;
}

gboolean ry_subnet_recognises(const char *text)
{
    for (const char *at = text; *at; at += strcspn(at, "\n")) {
        at += strspn(at, " \t\n");
        RyDeviceKind kind = 0;
        guint64 number = 0;
        if (read_kind(&at, &kind) && read_number(&at, &number) &&
            (*at == '"' || (read_number(&at, &number) && at[0] == '0' && at[1] == 'x')))
            return TRUE;
    }
    return FALSE;
}

/* The first "4xHDR" or "4x HDR" in `text`; 0 if there is none. */
static double find_rate(const char *text)
{
    for (const char *at = text; *at; at = skip_spaces(at + strcspn(at, " \t"))) {
        const char *rest = at;
        guint64 lanes = 0;
        if (!read_number(&rest, &lanes) || lanes > MOST_LANES || g_ascii_tolower(*rest) != 'x')
            continue;
        for (gsize i = 0; i < G_N_ELEMENTS(GENERATIONS); i++)
            if (g_ascii_strncasecmp(skip_spaces(rest + 1), GENERATIONS[i].name,
                                    strlen(GENERATIONS[i].name)) == 0)
                return (double)lanes * GENERATIONS[i].gbps * RY_GBPS;
    }
    return 0;
}

/* From the first quotation mark to the last, since a description may hold more. */
static char *description_in(const char *comment)
{
    const char *open = comment ? strchr(comment, '"') : NULL;
    const char *close = open ? strrchr(open + 1, '"') : NULL;
    return close ? g_strndup(open + 1, (gsize)(close - open - 1)) : NULL;
}

static gboolean find_device(Reader *reader, const char *id, RyDeviceKind kind,
                            const char *description, guint *number, GError **error)
{
    RySubnet *subnet = reader->subnet;
    *number = GPOINTER_TO_UINT(g_hash_table_lookup(reader->numbers, id)) - 1;
    if (*number == RY_NONE) {
        if (subnet->devices->len == MOST_DEVICES)
            return ry_refuse(error, "the subnet is past the limit of %d devices", MOST_DEVICES);
        RyDevice added = {g_string_chunk_insert(subnet->texts, id), "", RY_DEVICE_ADAPTER, 0};
        *number = subnet->devices->len;
        g_array_append_val(subnet->devices, added);
        g_hash_table_insert(reader->numbers, (char *)added.id, GUINT_TO_POINTER(*number + 1));
    }
    RyDevice *device = ry_subnet_device(subnet, *number);
    if (device->kind == RY_DEVICE_ADAPTER) { /* which is what a bare ID is taken for */
        device->kind = kind;
        reader->switches += kind == RY_DEVICE_SWITCH;
    }
    if (description && !*device->description) {
        g_autofree char *text =
            g_utf8_make_valid(description, (gssize)strnlen(description, LONGEST_DESCRIPTION));
        device->description = g_string_chunk_insert(subnet->texts, g_strstrip(text));
    }
    return reader->switches <= RY_MAX_SWITCHES ||
           ry_refuse(error, "the subnet is past the limit of %d switches", RY_MAX_SWITCHES);
}

static gboolean add_cable(Reader *reader, RySubnetCable cable, GError **error)
{
    gpointer keys[2];
    guint known[2];
    for (guint end = 0; end < 2; end++) {
        keys[end] = GUINT_TO_POINTER(cable.devices[end] * PORTS + cable.ports[end]);
        known[end] = GPOINTER_TO_UINT(g_hash_table_lookup(reader->plugged, keys[end])) - 1;
    }
    if (known[0] != known[1]) {
        guint end = known[0] == RY_NONE;
        return ry_refuse(error,
                         "port %u of %.60s already has another cable; expected the output of one "
                         "run of ibnetdiscover",
                         cable.ports[end],
                         ry_subnet_device(reader->subnet, cable.devices[end])->id);
    }
    if (known[0] == RY_NONE) {
        g_array_append_val(reader->subnet->cables, cable);
        for (guint end = 0; end < 2; end++)
            g_hash_table_insert(reader->plugged, keys[end],
                                GUINT_TO_POINTER(reader->subnet->cables->len));
        return TRUE;
    }
    RySubnetCable *same = ry_subnet_cable(reader->subnet, known[0]);
    same->sightings++;
    if (cable.bandwidth > 0 && (same->bandwidth == 0 || cable.bandwidth < same->bandwidth))
        same->bandwidth = cable.bandwidth;
    return TRUE;
}

static gboolean read_port(const char **at, guint *port)
{
    guint64 number = 0;
    gboolean is_port = read_number(at, &number) && number < PORTS;
    *port = (guint)number;
    return is_port;
}

static gboolean read_bracketed_port(const char **at, guint *port)
{
    *at = skip_spaces(*at);
    if (**at != '[')
        return FALSE;
    ++*at;
    return read_port(at, port) && **at == ']';
}

/* Moves past the next quoted text and returns it, or NULL. */
static char *read_id(const char **at)
{
    const char *open = strchr(*at, '"');
    const char *close = open ? strchr(open + 1, '"') : NULL;
    if (!close)
        return NULL;
    *at = close + 1;
    return g_ascii_strup(open + 1, close - open - 1);
}

/* [3] "S-0002"[1] # "leaf" lid 19 4xFDR */
static gboolean read_port_line(Reader *reader, const char *at, GError **error)
{
    if (reader->current == RY_NONE)
        return ry_refuse(error,
                         "this port belongs to no device; expected a Switch or Ca line before it");
    RySubnetCable cable = {.devices = {reader->current}, .sightings = 1};
    g_autofree char *id = read_bracketed_port(&at, &cable.ports[0]) ? read_id(&at) : NULL;
    if (!id || !read_bracketed_port(&at, &cable.ports[1]))
        return ry_refuse(
            error, "expected a port such as [1] \"S-0002c903007b78b0\"[3], with numbers below %d",
            PORTS);
    g_autofree char *description = description_in(at);
    cable.bandwidth = find_rate(description ? strrchr(at, '"') : at);
    RyDeviceKind kind = g_str_has_prefix(id, "S-")   ? RY_DEVICE_SWITCH
                        : g_str_has_prefix(id, "R-") ? RY_DEVICE_ROUTER
                                                     : RY_DEVICE_ADAPTER;
    return find_device(reader, id, kind, description, &cable.devices[1], error) &&
           add_cable(reader, cable, error);
}

/* "LID PORT GUID", of which it returns the GUID; or NULL. */
static char *read_report_end(const char **at, guint *port)
{
    guint64 lid = 0;
    if (!read_number(at, &lid) || !read_port(at, port) || !g_str_has_prefix(*at, "0x"))
        return NULL;
    const char *guid = *at;
    *at += strcspn(*at, " \t");
    return g_ascii_strup(guid, *at - guid);
}

/* CA 134 1 0x7cfe 4x EDR - SW 1719 10 0x7cff ( 'o0001 HCA-1' - 'leaf' ) */
static gboolean read_report_line(Reader *reader, RyDeviceKind kind, const char *at, GError **error)
{
    RySubnetCable cable = {.sightings = 1};
    g_autofree char *id = read_report_end(&at, &cable.ports[0]);
    cable.bandwidth = find_rate(at);
    at += strcspn(at, "-'");
    if (id && *at != '-')
        return TRUE; /* an empty port */
    at = skip_spaces(at + (*at == '-'));
    RyDeviceKind peer_kind = 0;
    g_autofree char *peer =
        read_kind(&at, &peer_kind) ? read_report_end(&at, &cable.ports[1]) : NULL;
    if (!id || !peer)
        return ry_refuse(error, "expected a device such as Switch 36 \"S-0002c903007b78b0\", or a "
                                "line of ibnetdiscover -p");
    g_auto(GStrv) parts = g_strsplit(at, "'", 5);
    gboolean has_names = g_strv_length(parts) == 5;
    return find_device(reader, id, kind, has_names ? parts[1] : NULL, &cable.devices[0], error) &&
           find_device(reader, peer, peer_kind, has_names ? parts[3] : NULL, &cable.devices[1],
                       error) &&
           add_cable(reader, cable, error);
}

/* Comments, a device's identifiers, and the headings of chassis. */
static gboolean is_harmless(const char *line)
{
    static const char *const STARTS[] = {"#",          "vendid",      "devid",    "sysimgguid",
                                         "switchguid", "caguid",      "rtguid",   "routerguid",
                                         "Chassis ",   "Non-Chassis", "Hostname:"};
    for (gsize i = 0; i < G_N_ELEMENTS(STARTS); i++)
        if (g_ascii_strncasecmp(line, STARTS[i], strlen(STARTS[i])) == 0)
            return TRUE;
    return !*line;
}

static gboolean read_line(Reader *reader, const char *at, GError **error)
{
    if (at[0] == '[' && g_ascii_isdigit(at[1]))
        return read_port_line(reader, at, error);
    RyDeviceKind kind = 0;
    if (!read_kind(&at, &kind)) {
        if (!is_harmless(at))
            ry_examples_add(&reader->unread, "line %u", reader->line);
        return TRUE;
    }
    g_autofree char *id = *skip_spaces(at + strspn(at, "0123456789")) == '"' ? read_id(&at) : NULL;
    if (!id)
        return read_report_line(reader, kind, at, error);
    g_autofree char *description = description_in(at);
    return find_device(reader, id, kind, description, &reader->current, error);
}

static void count_copies(const RySubnet *subnet)
{
    g_autoptr(GHashTable) copies = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < subnet->devices->len; i++) {
        char *text = (char *)ry_subnet_device(subnet, i)->description;
        guint before = GPOINTER_TO_UINT(g_hash_table_lookup(copies, text));
        g_hash_table_insert(copies, text, GUINT_TO_POINTER(before + 1));
    }
    for (guint i = 0; i < subnet->devices->len; i++) {
        RyDevice *device = ry_subnet_device(subnet, i);
        device->copies = GPOINTER_TO_UINT(g_hash_table_lookup(copies, device->description));
    }
}

RySubnet *ry_subnet_read(RyImport *import, GError **error)
{
    g_autoptr(RySubnet) subnet = g_new(RySubnet, 1);
    *subnet =
        (RySubnet){g_array_new(FALSE, FALSE, sizeof(RyDevice)),
                   g_array_new(FALSE, FALSE, sizeof(RySubnetCable)), g_string_chunk_new(4096)};
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) plugged = g_hash_table_new(NULL, NULL);
    Reader reader = {subnet, numbers, plugged, RY_NONE, .line = 1};
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *at = import->text; *at; at += *at == '\n', reader.line++) {
        gsize length = strcspn(at, "\n");
        g_string_append_len(g_string_truncate(text, 0), at, (gssize)length);
        at += length;
        if (!read_line(&reader, skip_spaces(text->str), error)) {
            g_prefix_error(error, "%s:%u: ", import->name, reader.line);
            return NULL;
        }
    }
    if (reader.switches == 0) {
        ry_refuse(error,
                  "%s:1: there is no switch here; expected ibnetdiscover's output, with lines such "
                  "as Switch 36 \"S-0002c903007b78b0\"",
                  import->name);
        return NULL;
    }
    ry_examples_note(&reader.unread, import,
                     "warnings and lines of no known kind are passed over, so parts of the fabric "
                     "may be missing");
    count_copies(subnet);
    return g_steal_pointer(&subnet);
}
