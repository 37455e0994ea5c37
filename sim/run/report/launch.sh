# shellcheck shell=bash disable=SC2154
# How a script of --emit megatron-script ends, from the first empty line on.

TRAINING_ARGS=(
    --train-iters "${TRAIN_ITERS:-20}"
    --lr "${LR:-1e-4}"
    --eval-iters 0
    --eval-interval 1000
    --log-interval 1
    --log-throughput
)

# For real data, set DATA_PATH to its prefix and TOKENIZER_MODEL to a Hugging Face tokenizer.
if [[ -z "${DATA_PATH:-}" ]]; then
    DATA_ARGS=("${MOCK_ARGS[@]}")
else
    DATA_ARGS=(--data-path "$DATA_PATH" --split "99,1,0")
    DATA_ARGS+=(--tokenizer-type HuggingFaceTokenizer --tokenizer-model "${TOKENIZER_MODEL:?}")
fi

torchrun --nnodes "$NODES" --nproc-per-node "$GPUS_PER_NODE" --node-rank "$NODE_RANK" \
    --master-addr "$MASTER_ADDR" --master-port "${MASTER_PORT:-29500}" \
    pretrain_gpt.py "${MODEL_ARGS[@]}" "${PLAN_ARGS[@]}" "${TRAINING_ARGS[@]}" "${DATA_ARGS[@]}"
