# shellcheck shell=bash
# What a script of --emit megatron-script adds where Megatron-LM's program would spoil the batches
# that a graph of the step keeps, from the first empty line on.

# The graph keeps each batch from step to step, but since 21 May 2026 get_batch changes the one
# that it is given, and so fails in the second step. Then run a program that copies the batch.
FOLDER=.
if grep -qs 'batch = next(data_iterator)' pretrain_gpt.py; then
    FOLDER=$(mktemp -d)
    trap 'rm -r "$FOLDER"' EXIT
    sed 's/batch = next(data_iterator)/batch = dict(next(data_iterator))/' pretrain_gpt.py \
        > "$FOLDER/pretrain_gpt.py"
    export PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH}
fi
