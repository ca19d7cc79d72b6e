# The diff of 100 nodes whose code needs no Ruby; the best of five runs.

# shellcheck source=bench/lib/local.sh
. "$BENCH/lib/local.sh"

enter resources 2500
mkdir "$scratch/fleet"
for node in $(seq 100); do cp "$scratch/facts.json" "$scratch/fleet/node$node.json"; done
cp -r "$scratch/production" "$scratch/changed"
sed -i 's/site.conf": content/site.conf": mode => "0600", content/' "$scratch/changed/manifests/site.pp"

for _ in 1 2 3 4 5; do
  measure 2 "$PROGRAM" diff --from "$scratch/production" --to "$scratch/changed" --facts "$scratch/fleet" \
    "${folders[@]}" >>results
done
sort -n results | awk 'NR == 1 { printf "diff of 100 nodes    %d ms %d MB\n", $1, $2 }'
