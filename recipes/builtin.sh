#!/usr/bin/env bash
# Trains the built-in model, in the checkout. DATA is the directory of public datasets. WORK is the work directory of
# `recipes.base_encoders --device cuda`, which has the teacher's labels. It receives the checkpoints.
set -euo pipefail
data=${1:?usage: builtin.sh DATA WORK} work=${2:?usage: builtin.sh DATA WORK}

# The first stage also learns the teacher's parses of recombined utterances, in batches that suit a GPU.
python -m recipes.builtin_data "$data" "$work/teacher-labels.jsonl" "$work/first-extra.jsonl"
deixis train "$data/topv2" "$work/first-extra.jsonl" recipes/builtin-types.jsonl --out "$work/first-stage" \
    --epochs 6 --set batch_size=384 --set encoder_rate=7e-4 --set decoder_rate=4e-3 --set vocabulary=30522 \
    --set context=0.14 --set speech=0.16 --set disfluency=0.18 --set negatives=0.08

# The second has smaller batches and less augmentation.
python -m recipes.builtin_data "$data" "$work/first-stage" "$work/extra.jsonl"
deixis train "$data/topv2" "$work/extra.jsonl" recipes/builtin-types.jsonl --out "$work/second-stage" --paraphrasers lm \
    --init "$work/first-stage.checkpoint" --set fine_tune=true --epochs 1.8 --set batch_size=64 --set dropout=0.05 \
    --set encoder_rate=2e-4 --set decoder_rate=8e-4 --set swap=0.2 --set noise=0.12 \
    --set context=0.14 --set speech=0.12 --set disfluency=0.14 --set negatives=0.06
python -m recipes.interpolate "$work"/{first-stage,second-stage,builtin}.checkpoint
deixis export "$work/builtin.checkpoint" --out "$work/builtin"
rm -rf runtime/src/deixis/builtin
cp -r "$work/builtin" runtime/src/deixis/builtin
