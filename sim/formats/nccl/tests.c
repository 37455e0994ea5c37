#include "formats/nccl/tests.h"

#include "base/error.h"
#include "base/names.h"
#include "formats/examples.h"
#include "formats/nccl/columns.h"

/* One test being read. */
typedef struct {
    RyNcclTable table;
    RyNcclLine fastest; /* the row whose bandwidths have the most digits */
    char *first_host;
    guint listed_ranks, rank_lines;
    guint line;     /* on which it starts; 0 if nothing of it has been read */
    char *unusable; /* why it is left out, or NULL */
} Test;

typedef struct {
    const char *name;
    RyOperation operation;
    guint ranks;
    GArray *tables;
    Test test;
    GString *notes;
    char *first_unusable; /* the refusal, should no table be left */
    guint bad_row;        /* the line of the last row, if that may yet be finished; or 0 */
    RyExamples unknown, bad_rows, wrong_rows, other_devices;
} Reader;

static void clear_table(gpointer table)
{
    g_free(((RyNcclTable *)table)->device);
    g_clear_pointer(&((RyNcclTable *)table)->rows, g_array_unref);
}

static Test new_test(void)
{
    return (Test){.table = {.operation = RY_OPERATIONS,
                            .groups = 1,
                            .rows = g_array_new(FALSE, FALSE, sizeof(RyNcclRow))}};
}

static void clear_test(Test *test)
{
    clear_table(&test->table);
    g_free(test->first_host);
    g_free(test->unusable);
}

static G_GNUC_PRINTF(3, 4) void note(const Reader *reader, guint line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (reader->notes)
        g_string_append_printf(reader->notes, "%s:%u: note: %s\n", reader->name, line, text);
}

static void note_examples(const Reader *reader, const RyExamples *examples, const char *heading)
{
    g_autofree char *list = ry_examples_list(examples);
    if (reader->notes && examples->count > 0)
        g_string_append_printf(reader->notes, "%s: note: %s %s\n", reader->name, heading, list);
}

static gboolean settle_operation(const Reader *reader, Test *test, GError **error)
{
    RyNcclTable *table = &test->table;
    const char *names[RY_SHIFT + 2] = {0};
    guint count = 0;
    if (table->operation != RY_OPERATIONS)
        return TRUE;
    for (RyOperation operation = 0; operation <= RY_SHIFT; operation++) {
        if (ry_nccl_row_could_be(&test->fastest, operation, table->ranks)) {
            names[count++] = ry_operation_name(operation);
            table->operation = table->operation == RY_OPERATIONS || operation == reader->operation
                                   ? operation
                                   : table->operation;
        }
    }
    g_autofree char *candidates = ry_names_join(names, "or");
    if (reader->operation != RY_OPERATIONS && count > 0 && table->operation != reader->operation)
        return ry_refuse(error, "this table has the columns of %s, not of %s", candidates,
                         ry_operation_name(reader->operation));
    if (reader->operation != RY_OPERATIONS && count == 0)
        note(reader, test->line, "this table's columns fit no collective, but it is read as %s",
             ry_operation_name(reader->operation));
    if (reader->operation != RY_OPERATIONS)
        table->operation = reader->operation;
    else if (count == 0)
        test->unusable = g_strdup("the log does not name this test, and its columns fit no "
                                  "collective; if it is one, say which with --op");
    else if (count > 1)
        return ry_refuse(
            error, "the log does not name this test, which could be %s; say which it is with --op",
            candidates);
    return TRUE;
}

static gboolean refuse_lone_ranks(GError **error)
{
    return ry_refuse(error, "this test ran on one rank, so it measured no link; if several "
                            "processes were started, each ran alone: build nccl-tests with MPI=1, "
                            "and launch it with that MPI");
}

static gboolean settle_ranks(const Reader *reader, Test *test, GError **error)
{
    RyNcclTable *table = &test->table;
    /* The list of ranks may have been cut short, so the count that the columns imply wins. */
    guint implied = ry_nccl_row_ranks(&test->fastest, table->operation);
    if (implied &&
        !(table->ranks && ry_nccl_row_fits(&test->fastest, table->operation, table->ranks)))
        table->ranks = implied;
    if (table->ranks == 0)
        table->ranks = reader->ranks;
    if (table->ranks == 0)
        return ry_refuse(error,
                         "the log does not show how many ranks ran this test; say so with --gpus");
    if (table->ranks == 1)
        return refuse_lone_ranks(error);
    if (reader->ranks && reader->ranks != table->ranks * table->groups)
        note(reader, test->line,
             "this test ran on %u ranks, so the %u that were given are not used",
             table->ranks * table->groups, reader->ranks);
    if (test->rank_lines > test->listed_ranks) {
        note(reader, test->line,
             "ranks are listed more than once, so several processes each ran this test by "
             "themselves, as in a build without MPI");
        table->ranks_per_node = MIN(table->ranks_per_node, test->listed_ranks);
    }
    /* Where lines are missing, a node's last GPU may be among them. */
    if (test->rank_lines < test->listed_ranks && test->rank_lines <= 2 * table->ranks_per_node)
        table->ranks_per_node = 0;
    return TRUE;
}

static gboolean settle(const Reader *reader, Test *test, GError **error)
{
    test->table.ranks = test->listed_ranks / test->table.groups;
    if (ry_nccl_row_ran_alone(&test->fastest) || (test->listed_ranks == 1 && test->rank_lines > 1))
        return refuse_lone_ranks(error);
    return settle_operation(reader, test, error) &&
           (test->unusable || settle_ranks(reader, test, error));
}

static gboolean end_test(Reader *reader, GError **error)
{
    Test *test = &reader->test;
    const GArray *rows = test->table.rows;
    if (rows->len > 0 && !test->unusable && !settle(reader, test, error)) {
        g_prefix_error(error, "%s:%u: ", reader->name, g_array_index(rows, RyNcclRow, 0).line);
        return FALSE;
    }
    if (test->unusable) {
        note(reader, test->line, "a table is left out: %s", test->unusable);
        if (!reader->first_unusable)
            reader->first_unusable =
                g_strdup_printf("%s:%u: %s", reader->name, test->line, test->unusable);
    } else if (rows->len > 0) {
        g_array_append_val(reader->tables, test->table);
        test->table = (RyNcclTable){0};
    } else if (test->line) {
        note(reader, test->line, "this test has no rows, so it is left out");
    }
    clear_test(test);
    *test = new_test();
    return TRUE;
}

static void add_rank(Reader *reader, RyNcclLine *line)
{
    Test *test = &reader->test;
    if (!test->first_host) {
        test->first_host = g_strdup(line->name);
        test->table.device = g_steal_pointer(&line->device);
    } else if (!g_str_equal(line->device, test->table.device)) {
        ry_examples_add(&reader->other_devices, "%.60s on line %u", line->device, line->number);
    }
    test->rank_lines++;
    test->listed_ranks = MAX(test->listed_ranks, line->rank + 1);
    test->table.groups = MAX(test->table.groups, line->group + 1);
    test->table.ranks_per_node += g_str_equal(line->name, test->first_host) ? 1 : 0;
}

static void add_row(Reader *reader, const RyNcclLine *line)
{
    Test *test = &reader->test;
    RyNcclRow row = {line->bytes, line->time_us * 1e-6, line->number};
    g_array_append_val(test->table.rows, row);
    if (line->algbw >= test->fastest.algbw)
        test->fastest = *line;
    if (line->has_wrong_values)
        ry_examples_add(&reader->wrong_rows, "line %u", line->number);
}

static void name_test(Test *test, const char *name)
{
    g_autoptr(GError) error = NULL;
    if (!ry_nccl_tests_find_operation(name, &test->table.operation, &error) && !test->unusable)
        test->unusable = g_strdup(error->message);
}

static gboolean starts_test(const Test *test, const RyNcclLine *line)
{
    const GArray *rows = test->table.rows;
    /* Sizes that start again under the same header are another type or redop of the same test. */
    if (line->kind == RY_NCCL_ROW)
        return rows->len > 0 && test->listed_ranks == 0 && !test->unusable &&
               line->bytes < g_array_index(rows, RyNcclRow, rows->len - 1).bytes;
    /* A test that failed before its first row must not lend its ranks to the next. */
    return rows->len > 0 || (line->kind == RY_NCCL_TEST && test->unusable) ||
           ((line->kind == RY_NCCL_TEST || line->kind == RY_NCCL_START) && test->rank_lines > 0);
}

/* Counts the last bad row as lost, unless `number` is the line that it started on. */
static void settle_bad_row(Reader *reader, guint number)
{
    if (reader->bad_row && reader->bad_row != number && !reader->test.unusable)
        ry_examples_add(&reader->bad_rows, "line %u", reader->bad_row);
    reader->bad_row = 0;
}

static gboolean take_line(Reader *reader, RyNcclLine *line, GError **error)
{
    Test *test = &reader->test;
    if (line->kind == RY_NCCL_UNKNOWN)
        ry_examples_add(&reader->unknown, "line %u", line->number);
    if (line->kind == RY_NCCL_UNKNOWN || line->kind == RY_NCCL_HARMLESS)
        return TRUE;
    settle_bad_row(reader, line->number);
    if (line->kind == RY_NCCL_BAD_ROW) {
        reader->bad_row = line->number;
        return TRUE;
    }
    if (starts_test(test, line) && !end_test(reader, error))
        return FALSE;
    test->line = test->line ? test->line : line->number;
    if (line->kind == RY_NCCL_TEST)
        name_test(test, line->name);
    else if (line->kind == RY_NCCL_RANK)
        add_rank(reader, line);
    else if (line->kind == RY_NCCL_ROW)
        add_row(reader, line);
    else if (line->kind == RY_NCCL_CPU_TIMES && !test->unusable)
        test->unusable =
            g_strdup("its times are the host's, not the collective's; run it without -C");
    return TRUE;
}

static gboolean finish(Reader *reader, GError **error)
{
    settle_bad_row(reader, 0);
    if (!end_test(reader, error))
        return FALSE;
    if (reader->tables->len == 0 && reader->first_unusable)
        return ry_refuse(error, "%s", reader->first_unusable);
    if (reader->tables->len == 0)
        return ry_refuse(error,
                         "%s:1: there is no table of nccl-tests here; expected rows of size, "
                         "count, type, time, algbw and busbw, in which algbw is size over time",
                         reader->name);
    note_examples(reader, &reader->bad_rows,
                  "rows that are cut short, or whose algbw is not size over time, are left out");
    note_examples(reader, &reader->wrong_rows, "rows whose data came out wrong are kept");
    note_examples(reader, &reader->other_devices, "GPUs that differ from the first count as it");
    note_examples(reader, &reader->unknown, "warnings and lines of no known kind are passed over");
    return TRUE;
}

GArray *ry_nccl_tests_parse(const char *name, const char *text, RyOperation operation, guint ranks,
                            GString *notes, GError **error)
{
    g_autoptr(GArray) tables = g_array_new(FALSE, FALSE, sizeof(RyNcclTable));
    g_array_set_clear_func(tables, clear_table);
    Reader reader = {name, operation, ranks, tables, new_test(), .notes = notes};
    g_autoptr(RyNcclLines) lines = ry_nccl_lines_new(text);
    g_auto(RyNcclLine) line = {0};
    gboolean sound = TRUE;
    while (sound && ry_nccl_lines_next(lines, &line))
        sound = take_line(&reader, &line, error);
    sound = sound && finish(&reader, error);
    clear_test(&reader.test);
    g_free(reader.first_unusable);
    return sound ? g_steal_pointer(&tables) : NULL;
}

gboolean ry_nccl_tests_recognise(const char *text)
{
    g_autoptr(RyNcclLines) lines = ry_nccl_lines_new(text);
    g_auto(RyNcclLine) line = {0};
    while (ry_nccl_lines_next(lines, &line))
        if (line.kind == RY_NCCL_ROW)
            return TRUE;
    return FALSE;
}
