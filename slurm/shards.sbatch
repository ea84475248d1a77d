#!/bin/bash
#SBATCH --job-name=tidelight-shards
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --mem=4G
#SBATCH --requeue
#SBATCH --open-mode=append
#
# Each task renders one shard of an image to DIRECTORY/I-of-N.checkpoint. A task that is requeued, or submitted again,
# resumes its checkpoint. TIDELIGHT is the path of the executable if it is not on the PATH.
# 4G holds a 3840x2160 film with layers and the default --memory. If `tidelight check` reports more, pass sbatch --mem.
#
#   sbatch --array=1-8 --cpus-per-task=16 slurm/shards.sbatch 8 pool scenes/pool.ron --spp 4096
#   tidelight merge pool/*-of-8.checkpoint -o pool.exr
set -euo pipefail

if (($# < 3)) || [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    echo "usage: sbatch --array=1-N shards.sbatch N DIRECTORY SCENE [FLAG]..." >&2
    exit 2
fi
shard_count=$1
output_directory=$2
shift 2

mkdir -p -- "$output_directory"
checkpoint=$output_directory/$SLURM_ARRAY_TASK_ID-of-$shard_count.checkpoint
checkpoint_flag=--checkpoint
if [[ -e $checkpoint ]]; then
    checkpoint_flag=--resume
fi

# With exec, Slurm waits for the renderer to write its checkpoint after a SIGTERM, not just for this shell.
exec "${TIDELIGHT:-tidelight}" render "$@" --threads "$SLURM_CPUS_ON_NODE" \
    --shard "$SLURM_ARRAY_TASK_ID/$shard_count" "$checkpoint_flag=$checkpoint"
