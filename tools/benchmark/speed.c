/* Times the real program on large runs, and says of each target whether it is met. A missed target
 * does not fail the benchmark, since times depend on the machine. */
#include <glib.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* Each case keeps its best run. The cases take turns, so that a machine whose speed drifts does not
 * favour one side of a ratio. In its turn a case is repeated, to warm the caches, until it has had
 * this many runs or this long. */
enum { ROUNDS = 4, MOST_RUNS = 10, ENOUGH_SECONDS = 3 };

#define DENSE_RUN                                                        \
    "run --workload llama3-405b --gpus 16384 --tp 8 --pp 16 --chunks 8 " \
    "--set training.global-batch=2048"
#define SCALED(gpus, batch)                                                                 \
    "run --workload llama3-405b --tp 8 --pp 16 --chunks 8 --set leaf.oversubscription=2:1 " \
    "--gpus " #gpus " --set training.global-batch=" #batch
#define ROUGH " --set fabric.routing=ecmp --set faults.jitter=2%"
#define GPT3 " --workload gpt3-175b --topology dgx-a100 --gpus 1024"
#define SWEEP                                                                          \
    "sweep --vary plan.pp=4,8,16,32 --vary plan.micro-batch=1,2 --vary plan.zero=0,1 " \
    "--vary plan.recompute=none,selective,full --tp 8" GPT3
#define SEARCH(workload, gpus, batch)                          \
    "search --threads 1 --workload " workload " --gpus " #gpus \
    " --set training.global-batch=" #batch
#define FREE_FILE "benchmark-free.txt"
#define PLACE(job) "place --free " FREE_FILE " --workload " job
#define TRACE_FILE "benchmark-trace.json"
#define TRACE_BYTES 200e6
#define ALL_TO_ALL "collective alltoall -b 1G -e 1G --gpus "

typedef enum {
    SMALL,
    DENSE,
    UNFOLDED,
    EXPERTS,
    EXCHANGE_4K,
    EXCHANGE_16K,
    EXCHANGE_64K,
    GPT3_STEP,
    STRAGGLER,
    GPUS_128K,
    GPUS_1M,
    ROUGH_2K,
    ROUGH_16K,
    GPT3_PLAN,
    SEARCH_1,
    SEARCH_2,
    SEARCH_DEEPSEEK,
    SEARCH_QWEN,
    SEARCH_QWEN_NVL72,
    SEARCH_405B,
    SEARCH_STRAGGLER,
    SWEEP_1,
    SWEEP_2,
    PLACE_405B,
    PLACE_ISLANDS,
    PLACE_NVL72,
    TRACE,
    DESIGN,
    CASE_COUNT
} Case;

static const struct {
    const char *name, *arguments;
} CASES[CASE_COUNT] = {
    [SMALL] = {"Llama 3 70B, 1,024 GPUs", "run scenarios/llama3-70b.xml"},
    [DENSE] = {"Llama 3 405B, 16,384 GPUs", DENSE_RUN},
    [UNFOLDED] = {"Llama 3 405B, 16,384 GPUs, unfolded", DENSE_RUN " --set engine.fold=false"},
    [EXPERTS] = {"DeepSeek-V3, 2,048 GPUs",
                 "run --workload deepseek-v3 --gpus 2048 --ep 64 --pp 16 --schedule dualpipe "
                 "--set training.global-batch=15360"},
    [EXCHANGE_4K] = {"All-to-all, 4,096 ranks", ALL_TO_ALL "4096"},
    [EXCHANGE_16K] = {"All-to-all, 16,384 ranks", ALL_TO_ALL "16384"},
    [EXCHANGE_64K] = {"All-to-all, 65,536 ranks", ALL_TO_ALL "65536"},
    [GPT3_STEP] = {"GPT-3, 1,024 GPUs, 16 microbatches",
                   "run" GPT3 " --tp 8 --pp 16 --set plan.microbatches=16"},
    [STRAGGLER] = {"405B, 16,384 GPUs, one straggler", DENSE_RUN " --set slow-gpu[777].factor=1.2"},
    [GPUS_128K] = {"405B, 131,072 GPUs", SCALED(131072, 16384)},
    [GPUS_1M] = {"405B, 1,048,576 GPUs", SCALED(1048576, 131072)},
    [ROUGH_2K] = {"405B, 2,048 GPUs, ECMP and jitter", SCALED(2048, 256) ROUGH},
    [ROUGH_16K] = {"405B, 16,384 GPUs, ECMP and jitter", SCALED(16384, 2048) ROUGH},
    [GPT3_PLAN] = {"GPT-3, 1,024 GPUs, full batch", "run" GPT3 " --tp 8 --pp 8"},
    [SEARCH_1] = {"Exact search for that job, one thread", "search --gap 0%" GPT3 " --threads 1"},
    [SEARCH_2] = {"Exact search for that job, two threads", "search --gap 0%" GPT3 " --threads 2"},
    [SEARCH_DEEPSEEK] = {"Search, DeepSeek-V3, 2,048 GPUs", SEARCH("deepseek-v3", 2048, 16384)},
    [SEARCH_QWEN] = {"Search, Qwen3-235B, 1,024 H100s", SEARCH("qwen3-235b-a22b", 1024, 8192)},
    [SEARCH_QWEN_NVL72] = {"Search, Qwen3-235B, 256 GB200s",
                           SEARCH("qwen3-235b-a22b", 256, 8192) " --topology gb200-nvl72"},
    [SEARCH_405B] = {"Search, Llama 3 405B, 16,384 GPUs", SEARCH("llama3-405b", 16384, 2048)},
    [SEARCH_STRAGGLER] = {"Search, Llama 3 8B, 64 GPUs, one slow",
                          SEARCH("llama3-8b", 64, 256) " --set slow-gpu[13].factor=1.5"},
    [SWEEP_1] = {"Sweep of 48 plans, one thread", SWEEP " --threads 1"},
    [SWEEP_2] = {"Sweep of 48 plans, two threads", SWEEP " --threads 2"},
    [PLACE_405B] = {"Place, 405B, 512 of 2,000 nodes",
                    PLACE("llama3-405b --topology h100-pods-24k --gpus 4096 --tp 8 --pp 16 "
                          "--chunks 8 --set training.global-batch=512")},
    [PLACE_ISLANDS] = {"Place, Qwen3, 512 of 2,000, 8:1 islands",
                       PLACE(
                           "qwen3-235b-a22b --gpus 4096 --ep 64 --pp 8 --set plan.microbatches=16 "
                           "--set leaf.nodes=32 --set leaf.oversubscription=8")},
    [PLACE_NVL72] = {"Place, Qwen3, 512 of 2,000, NVL72",
                     PLACE("qwen3-235b-a22b --topology gb200-nvl72 --gpus 2048 --ep 64 --pp 8 "
                           "--set plan.microbatches=16")},
    [DESIGN] = {"Design, Qwen3-235B, 16,384 GPUs",
                "design --workload qwen3-235b-a22b --gpus 16384 --pp 8 --ep 32 --set "
                "plan.microbatches=16 --set plan.recompute=full --budget 40M"},
    [TRACE] = {"Diagnosis of a 200 MB profiler trace", "diagnose " TRACE_FILE},
};

typedef enum { CPU_S, WALL_S, PEAK_MB, MEASURES } Measure;

typedef struct {
    const char *name;
    Measure measure;
    Case of, over; /* `over` is CASE_COUNT unless the target is a ratio */
    enum { AT_MOST, AT_LEAST } side;
    double bound;
} Target;

/* Four times the ranks cost 4 times as much if the cost is linear, and 16 if it is quadratic. */
#define LINEAR 6
#define SEARCH_MB 500

static const Target TARGETS[] = {
    {"405B: CPU seconds", CPU_S, DENSE, CASE_COUNT, AT_MOST, 0.15},
    {"405B: peak MB", PEAK_MB, DENSE, CASE_COUNT, AT_MOST, 100},
    {"405B: CPU, unfolded over folded", CPU_S, UNFOLDED, DENSE, AT_LEAST, 30},
    {"DeepSeek-V3: CPU seconds", CPU_S, EXPERTS, CASE_COUNT, AT_MOST, 0.5},
    {"DeepSeek-V3: peak MB", PEAK_MB, EXPERTS, CASE_COUNT, AT_MOST, 300},
    {"DeepSeek-V3: CPU over 405B's", CPU_S, EXPERTS, DENSE, AT_MOST, 5},
    {"All-to-all: CPU, 16,384 over 4,096", CPU_S, EXCHANGE_16K, EXCHANGE_4K, AT_MOST, LINEAR},
    {"All-to-all: memory, 16,384 over 4,096", PEAK_MB, EXCHANGE_16K, EXCHANGE_4K, AT_MOST, LINEAR},
    {"All-to-all: CPU, 65,536 over 16,384", CPU_S, EXCHANGE_64K, EXCHANGE_16K, AT_MOST, LINEAR},
    {"All-to-all: memory, 65,536 over 16,384", PEAK_MB, EXCHANGE_64K, EXCHANGE_16K, AT_MOST,
     LINEAR},
    {"GPT-3 step: CPU seconds", CPU_S, GPT3_STEP, CASE_COUNT, AT_MOST, 0.03},
    {"GPT-3 step: peak MB", PEAK_MB, GPT3_STEP, CASE_COUNT, AT_MOST, 30},
    {"405B: CPU, with a straggler over without", CPU_S, STRAGGLER, DENSE, AT_MOST, 8},
    {"1,048,576 GPUs: CPU over 131,072's", CPU_S, GPUS_1M, GPUS_128K, AT_MOST, 11},
    {"1,048,576 GPUs: CPU seconds", CPU_S, GPUS_1M, CASE_COUNT, AT_MOST, 10},
    {"1,048,576 GPUs: peak MB", PEAK_MB, GPUS_1M, CASE_COUNT, AT_MOST, 3000},
    {"ECMP and jitter: CPU, 16,384 over 2,048", CPU_S, ROUGH_16K, ROUGH_2K, AT_MOST, 16},
    {"ECMP and jitter: CPU seconds", CPU_S, ROUGH_16K, CASE_COUNT, AT_MOST, 30},
    {"ECMP and jitter: peak MB", PEAK_MB, ROUGH_16K, CASE_COUNT, AT_MOST, 1000},
    {"Design: CPU seconds", CPU_S, DESIGN, CASE_COUNT, AT_MOST, 20},
    {"Design: peak MB", PEAK_MB, DESIGN, CASE_COUNT, AT_MOST, 1000},
    {"Search: CPU over one run's", CPU_S, SEARCH_1, GPT3_PLAN, AT_MOST, 300},
    {"Search, GPT-3: CPU seconds", CPU_S, SEARCH_1, CASE_COUNT, AT_MOST, 2},
    {"Search, GPT-3: peak MB", PEAK_MB, SEARCH_1, CASE_COUNT, AT_MOST, SEARCH_MB},
    {"Search, DeepSeek-V3: CPU seconds", CPU_S, SEARCH_DEEPSEEK, CASE_COUNT, AT_MOST, 12},
    {"Search, DeepSeek-V3: peak MB", PEAK_MB, SEARCH_DEEPSEEK, CASE_COUNT, AT_MOST, SEARCH_MB},
    {"Search, Qwen3, H100: CPU seconds", CPU_S, SEARCH_QWEN, CASE_COUNT, AT_MOST, 12},
    {"Search, Qwen3, H100: peak MB", PEAK_MB, SEARCH_QWEN, CASE_COUNT, AT_MOST, SEARCH_MB},
    {"Search, Qwen3, GB200: CPU seconds", CPU_S, SEARCH_QWEN_NVL72, CASE_COUNT, AT_MOST, 12},
    {"Search, Qwen3, GB200: peak MB", PEAK_MB, SEARCH_QWEN_NVL72, CASE_COUNT, AT_MOST, SEARCH_MB},
    {"Search, 405B: CPU seconds", CPU_S, SEARCH_405B, CASE_COUNT, AT_MOST, 4},
    {"Search, 405B: peak MB", PEAK_MB, SEARCH_405B, CASE_COUNT, AT_MOST, SEARCH_MB},
    {"Search, straggler: CPU seconds", CPU_S, SEARCH_STRAGGLER, CASE_COUNT, AT_MOST, 2},
    {"Search, straggler: peak MB", PEAK_MB, SEARCH_STRAGGLER, CASE_COUNT, AT_MOST, SEARCH_MB},
    {"Search: wall, one thread over two", WALL_S, SEARCH_1, SEARCH_2, AT_LEAST, 1.7},
    {"Sweep: wall, one thread over two", WALL_S, SWEEP_1, SWEEP_2, AT_LEAST, 1.7},
    {"Place, 405B: CPU seconds", CPU_S, PLACE_405B, CASE_COUNT, AT_MOST, 10},
    {"Place, 405B: peak MB", PEAK_MB, PLACE_405B, CASE_COUNT, AT_MOST, 1000},
    {"Place, islands: CPU seconds", CPU_S, PLACE_ISLANDS, CASE_COUNT, AT_MOST, 10},
    {"Place, islands: peak MB", PEAK_MB, PLACE_ISLANDS, CASE_COUNT, AT_MOST, 1000},
    {"Place, NVL72: CPU seconds", CPU_S, PLACE_NVL72, CASE_COUNT, AT_MOST, 10},
    {"Place, NVL72: peak MB", PEAK_MB, PLACE_NVL72, CASE_COUNT, AT_MOST, 1000},
    {"Trace: CPU seconds", CPU_S, TRACE, CASE_COUNT, AT_MOST, TRACE_BYTES / 100e6},
    {"Trace: peak MB", PEAK_MB, TRACE, CASE_COUNT, AT_MOST, 100},
};

/* An operator, a launch and a kernel at a time, with the members that real ones have. */
static gboolean write_trace(void)
{
    FILE *file = fopen(TRACE_FILE, "w");
    if (!file)
        return FALSE;
    fputs("{\"traceEvents\": [{}", file);
    for (guint i = 1; (double)ftell(file) < TRACE_BYTES; i++)
        fprintf(file,
                ",\n{\"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"aten::mm\", \"pid\": 9, "
                "\"tid\": 9, \"ts\": %u00.125, \"dur\": 30.5, \"args\": {\"External id\": %u, "
                "\"Input Dims\": [[8192, 4096], [4096, 1024]], "
                "\"Input type\": [\"c10::BFloat16\", \"c10::BFloat16\"]}},\n"
                "{\"ph\": \"X\", \"cat\": \"cuda_runtime\", \"name\": \"cudaLaunchKernel\", "
                "\"pid\": 9, \"tid\": 9, \"ts\": %u10.25, \"dur\": 5.5, "
                "\"args\": {\"cbid\": 211, \"correlation\": %u}},\n"
                "{\"ph\": \"X\", \"cat\": \"kernel\", "
                "\"name\": \"sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n\", \"pid\": 0, \"tid\": 7, "
                "\"ts\": %u20.5, \"dur\": 95.75, \"args\": {\"device\": 0, \"stream\": 7, "
                "\"correlation\": %u, \"registers per thread\": 168, \"grid\": [132, 1, 1], "
                "\"block\": [384, 1, 1]}}",
                i, i, i, i, i, i);
    fputs("]}\n", file);
    return fclose(file) == 0;
}

/* 2,000 of 3,072 nodes, each as likely as any other. */
static gboolean write_free_nodes(void)
{
    enum { NODES = 3072, FREE = 2000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GString) list = g_string_new(NULL);
    for (int node = 0, left = FREE; node < NODES; node++) {
        if (g_rand_int_range(random, 0, NODES - node) < left) {
            g_string_append_printf(list, "node%d\n", node);
            left--;
        }
    }
    return g_file_set_contents(FREE_FILE, list->str, -1, NULL);
}

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static gboolean run_once(char **words, double *cost)
{
    gint64 start_us = g_get_monotonic_time();
    GPid child = 0;
    int status = 0;
    struct rusage usage;
    if (!g_spawn_async(NULL, words, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
                       NULL, NULL, &child, NULL) ||
        wait4(child, &status, 0, &usage) != child)
        return FALSE;
    cost[CPU_S] = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    cost[WALL_S] = (double)(g_get_monotonic_time() - start_us) / G_USEC_PER_SEC;
    cost[PEAK_MB] = (double)usage.ru_maxrss * 1024 / 1e6;
    return status == 0;
}

static gboolean measure(const char *program, const char *arguments, double *best)
{
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *line = g_strconcat(quoted, " ", arguments, " --format json", NULL);
    g_auto(GStrv) words = NULL;
    g_shell_parse_argv(line, NULL, &words, NULL);
    double spent_s = 0;
    for (guint run = 0; run < MOST_RUNS && spent_s < ENOUGH_SECONDS; run++) {
        double cost[MEASURES];
        if (!run_once(words, cost))
            return FALSE;
        for (Measure m = 0; m < MEASURES; m++)
            best[m] = best[m] == 0 ? cost[m] : MIN(best[m], cost[m]);
        spent_s += cost[WALL_S];
    }
    return TRUE;
}

static void judge(const Target *target, double costs[CASE_COUNT][MEASURES])
{
    double value = costs[target->of][target->measure];
    if (target->over != CASE_COUNT)
        value /= costs[target->over][target->measure];
    gboolean is_most = target->side == AT_MOST;
    gboolean met = is_most ? value <= target->bound : value >= target->bound;
    printf("%-40s %8.2f  %-8s %-5g %s\n", target->name, value, is_most ? "at most" : "at least",
           target->bound, met ? "met" : "MISSED");
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: speed PATH-TO-RAILYARD\n", stderr);
        return 2;
    }
    if (!write_trace() || !write_free_nodes()) {
        perror("benchmark: " TRACE_FILE " or " FREE_FILE);
        return 1;
    }
    double costs[CASE_COUNT][MEASURES] = {{0}};
    for (guint round = 1; round <= ROUNDS; round++) {
        fprintf(stderr, "round %u of %d\n", round, ROUNDS);
        for (Case c = 0; c < CASE_COUNT; c++) {
            if (!measure(argv[1], CASES[c].arguments, costs[c])) {
                fprintf(stderr, "benchmark: this failed: %s %s\n", argv[1], CASES[c].arguments);
                return 1;
            }
        }
    }
    remove(TRACE_FILE);
    remove(FREE_FILE);
    printf("%-40s %8s %8s %8s\n", "Case", "CPU s", "wall s", "peak MB");
    for (Case c = 0; c < CASE_COUNT; c++)
        printf("%-40s %8.3f %8.3f %8.1f\n", CASES[c].name, costs[c][CPU_S], costs[c][WALL_S],
               costs[c][PEAK_MB]);
    printf("\n%-40s %8s\n", "Target", "measured");
    for (gsize i = 0; i < G_N_ELEMENTS(TARGETS); i++)
        judge(&TARGETS[i], costs);
    return 0;
}
