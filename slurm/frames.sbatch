#!/bin/bash
#SBATCH --job-name=tidelight-frames
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --mem=4G
#SBATCH --requeue
#SBATCH --open-mode=append
#
# Each task renders the frame numbered by its task ID. A task that is requeued, or submitted again, skips its frame if
# that is finished, and otherwise resumes it. TIDELIGHT is the path of the executable if it is not on the PATH.
# 4G holds a 3840x2160 film with layers and the default --memory. If `tidelight check` reports more, pass sbatch --mem.
#
#   sbatch --array=0-47 --cpus-per-task=16 slurm/frames.sbatch scenes/pool.ron --fps 24 -o 'pool-####.png'
set -euo pipefail

if (($# < 1)) || [[ -z ${SLURM_ARRAY_TASK_ID:-} ]]; then
    echo "usage: sbatch --array=FIRST-LAST frames.sbatch SCENE [FLAG]..." >&2
    exit 2
fi

# With exec, Slurm waits for the renderer to write its checkpoint after a SIGTERM, not just for this shell.
exec "${TIDELIGHT:-tidelight}" render "$@" --threads "$SLURM_CPUS_ON_NODE" --frames "$SLURM_ARRAY_TASK_ID"
