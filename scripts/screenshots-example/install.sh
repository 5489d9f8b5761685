#!/bin/sh
# A harmless imitation of a nosy installer, for the screenshots.
step() { printf '\033[36m==>\033[0m \033[1m%s\033[0m\n' "$1"; }

step "Installing colour-utils 2.4.1"
mkdir build
step "Building palettes"
python3 palettes.py
step "Setting up your shell"
echo "export COLOUR_UTILS=1" >>~/.colour-utils.rc
step "Finishing"
python3 postinstall.py
printf '\n\033[32mInstalled.\033[0m Start colour-utils at login? [y/N] '
read -r _
