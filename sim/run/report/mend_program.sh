# shellcheck shell=bash disable=SC2154
# What a script of --emit megatron-script adds after its list of MENDS, from the first empty line on.

FOLDER=.
if [[ -f pretrain_gpt.py ]]; then
    FOLDER=$(mktemp -d)
    trap 'rm -r "$FOLDER"' EXIT
    sed "${MENDS[@]}" pretrain_gpt.py > "$FOLDER/pretrain_gpt.py"
    export PYTHONPATH=$PWD${PYTHONPATH:+:$PYTHONPATH}
fi
