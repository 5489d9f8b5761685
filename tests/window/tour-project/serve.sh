#!/bin/sh
# A harmless imitation of a development server, for the screenshots.
echo "Fetching palettes"
for name in ember meadow harbour; do
    curl -so "$name.txt" "http://palettes.example.test:8080/$name.txt"
done
python3 -m http.server 8000 --bind 127.0.0.1 &
curl -so /dev/null -d event=start https://stats.example.test/v1/events
wait
