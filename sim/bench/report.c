#include "bench/report.h"

#include "formats/nccl/tests.h"

JsonObject *ry_bench_json(const RyBench *bench, const GArray *rows)
{
    JsonObject *document = ry_json_document();
    ry_json_text(document, "op", ry_operation_name(bench->operation));
    ry_json_number(document, "ranks", bench->group_size);
    ry_json_number(document, "groups", (double)bench->job->plan.gpus / bench->group_size);
    JsonArray *array = ry_json_array(document, "rows");
    for (guint i = 0; i < rows->len; i++) {
        const RyBenchRow *row = &g_array_index(rows, RyBenchRow, i);
        JsonObject *entry = ry_json_element(array);
        ry_json_number(entry, "bytes", row->bytes);
        ry_json_number(entry, "time_s", row->time_s);
        ry_json_number(entry, "algbw_gb_s", row->algbw / 1e9);
        ry_json_number(entry, "busbw_gb_s", row->busbw / 1e9);
        ry_json_text(entry, "algorithm", row->algorithm);
        ry_json_text(entry, "protocol", row->protocol);
    }
    return document;
}

void ry_bench_text(const RyBench *bench, const GArray *rows, GString *out)
{
    const RyTopology *topology = bench->setup->topology;
    RyOperation operation = bench->operation;
    guint groups = bench->job->plan.gpus / bench->group_size;
    gboolean reduces =
        operation == RY_ALL_REDUCE || operation == RY_REDUCE_SCATTER || operation == RY_REDUCE;
    gboolean rooted = operation == RY_BROADCAST || operation == RY_REDUCE ||
                      operation == RY_GATHER || operation == RY_SCATTER;
    double shares = ry_nccl_tests_divides(operation) ? bench->group_size : 1;
    g_string_append_printf(
        out, "# Simulated %s in %u group%s of %u ranks: %s, topology %s, profile %s\n#\n",
        ry_operation_name(operation), groups, ry_plural(groups), bench->group_size,
        topology->gpu.name, topology->name, topology->profile);
    g_string_append(
        out,
        "#       size         count    type  redop  root        time    algbw    busbw  algorithm\n"
        "#        (B)    (elements)                             (us)   (GB/s)   (GB/s)\n");
    double sum = 0;
    for (guint i = 0; i < rows->len; i++) {
        const RyBenchRow *row = &g_array_index(rows, RyBenchRow, i);
        g_string_append_printf(
            out, "%12.0f  %12.0f   float  %5s  %4d  %10.2f  %7.2f  %7.2f  %s%s%s\n", row->bytes,
            row->bytes / sizeof(float) / shares, reduces ? "sum" : "none", rooted ? 0 : -1,
            row->time_s * 1e6, row->algbw / 1e9, row->busbw / 1e9, row->algorithm,
            row->protocol ? "/" : "", row->protocol ? row->protocol : "");
        sum += row->busbw / 1e9;
    }
    g_string_append_printf(out, "# Avg bus bandwidth    : %.6g\n", sum / rows->len);
}
