#!/usr/bin/env bash
# Renders the gallery to the JPEG files beside this script, and prints the times.
#
# Usage: [TIDELIGHT=PROGRAM] docs/gallery/render.sh [IMAGE...]
set -euo pipefail
cd "$(dirname "$0")/../.."

requested_names=" $* "
TIMEFORMAT='%0R s'

# render_image NAME SCENE [OPTION...]
render_image() {
    local name=$1 scene=$2
    shift 2
    [[ $requested_names == "  " || $requested_names == *" $name "* ]] || return 0
    printf '%s: ' "$name" >&2
    time "${TIDELIGHT:-tidelight}" render "scenes/$scene.ron" --quiet -o "docs/gallery/$name.jpg" "$@"
    rm -f "docs/gallery/$name.checkpoint"
}

render_image pool pool --spp 48
for scene in underwater volume-caustic ring prism wine aircraft gloss island temple; do
    render_image "$scene" "$scene"
done
render_image temple-cel temple --set render.mode=Cel --set film.exposure=0.7
render_image temple-fisheye temple --set camera.projection=Fisheye --set camera.fov=175 \
    --set camera.position=3.6,1.7,6 --set camera.target=3,3.9,0
for scene in waterline pool-hall; do
    render_image "$scene" "$scene" --size 640x360 --spp 4 --denoise
done
