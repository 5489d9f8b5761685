"""Honest work, so that the charts have something to show."""

import colorsys
import time

for hue, name in [(0.03, "ember"), (0.3, "meadow"), (0.55, "harbour")]:
    shades = [colorsys.hls_to_rgb(hue, 0.2 + 0.65 * n / 150_000, 0.6) for n in range(150_000)]
    with open(f"build/{name}.txt", "w") as file:
        file.writelines(f"{red:.3f} {green:.3f} {blue:.3f}\n" for red, green, blue in shades)
    swatches = ("\033[48;2;%d;%d;%dm  " % tuple(255 * part for part in shade) for shade in shades[::10_000])
    print(f"    {name:8} {''.join(swatches)}\033[0m {len(shades):,} shades")
    del shades
    time.sleep(1.2)
