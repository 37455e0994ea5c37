/* A layer's forward pass against a profiler's trace of it, as docs/accuracy.md states it. */
#include "base/input.h"
#include "collective/timing.h"

#define JOB                                                                                        \
    "node.gpu=a100-80gb-sxm software.profile=megatron-2022 software.dropout=false plan.gpus=8 "    \
    "plan.tp=8 plan.sequence-parallel=false plan.micro-batch=4 model.layers=40 model.hidden=4096 " \
    "model.ffn=16384 model.heads=64 model.mlp=plain model.bias=true model.positions=2048 "         \
    "model.vocab=50257 training.seq=2048 training.global-batch=4 training.precision=fp16"

#define TRACED_S 4.43e-3

static double forward_s(const RyBlock *layer)
{
    double seconds = 0;
    RY_FOR_ACTIONS (action, &layer->forward) {
        if (action->kind == RY_DO_KERNEL)
            seconds += action->kernel.seconds;
        if (action->kind == RY_DO_POST)
            seconds += measure_all(action->message.operation, action->message.bytes, JOB).time_s;
    }
    return seconds;
}

TEST(a_layer_takes_as_long_as_in_a_trace)
{
    g_autoptr(RyRun) run = run_of(JOB);
    /* The embedding comes first. */
    double layer_s = forward_s(run->jobs->job->work->ranks->chunks->blocks[1]);
    assert_close(layer_s, TRACED_S, 0.03);
    g_autofree char *manual = ry_input_read("docs/accuracy.md", NULL);
    g_autofree char *stated =
        g_strdup_printf("| %.2f ms | The trace: %.2f ms |", layer_s * 1e3, TRACED_S * 1e3);
    assert_contains(manual, stated);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_layer_takes_as_long_as_in_a_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
