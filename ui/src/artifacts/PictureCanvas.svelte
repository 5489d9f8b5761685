<!-- A picture's pixels, on a checked mat that sets them apart from Belljar's own interface. -->
<script lang="ts">
  import { inert } from "../text";
  import type { Picture } from "./picture";

  let { picture, path }: { picture: Picture; path: string } = $props();
  const { pixels } = $derived(picture);
  /** A tiny picture is magnified to about this many pixels. */
  const LEAST_SIDE = 128;
  const zoom = $derived(Math.max(1, Math.floor(LEAST_SIDE / Math.max(picture.width, picture.height))));
</script>

<div class="mat" role="img" aria-label="The picture in {inert(path)}">
  <canvas
    {@attach (canvas) => canvas.getContext("2d")?.putImageData(pixels, 0, 0)}
    width={pixels.width}
    height={pixels.height}
    class={{ magnified: zoom > 1 }}
    style:--width="{picture.width * zoom}px"
    style:--ratio={pixels.width / pixels.height}
  ></canvas>
</div>

<style>
  .mat {
    display: grid;
    flex: 1;
    grid-template-columns: minmax(0, 1fr);
    place-items: center;
    padding: 12px;
    background: repeating-conic-gradient(var(--line) 0 25%, var(--sunken) 0 50%) 0 0 / 16px 16px;
  }
  /* Most drawings that leave their background clear are meant for white paper, in either theme. */
  canvas {
    width: max(1px, min(100%, var(--width), var(--most-height) * var(--ratio)));
    min-height: 1px;
    outline: 1px solid var(--edge);
    background: white;
    /* WebKit's default way of shrinking a canvas makes thin lines jagged. */
    image-rendering: optimizeQuality;
  }
  .magnified {
    image-rendering: pixelated;
  }
</style>
