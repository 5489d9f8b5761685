#!/bin/sh
sed -i -e 's/150_000/90_000/' -e 's/sleep(1.2)/sleep(0.5)/' -e '/del shades/d' palettes.py
mkdir -p dist node_modules/tint/lib ~/.config/greeting
gzip -c index.js >dist/index.js.gz
ln -s index.js.gz dist/latest
for colour in red amber teal violet; do echo "exports.name = '$colour';" >"node_modules/tint/lib/$colour.js"; done
sed -i 's/mkdir -p build/mkdir -p build dist/' .vscode/tasks.json
chmod +x serve.sh
echo 'theme = "dusk"' >~/.config/greeting/settings.toml
date >/tmp/tidy.log
rm tidy.sh
