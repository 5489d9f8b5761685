/** Gets a picture's pixels from its sandboxed decoder. The page never sees the file itself. */
import { decodePicture } from "../shell";

export type Picture = {
  /** The size that the file gives, which `pixels` may not have. */
  width: number;
  height: number;
  /** A part of an SVG was not drawn. */
  isPartial: boolean;
  pixels: ImageData;
};

const HEADER_BYTES = 20;

/** `answer.rs` in the artifacts crate describes these bytes. */
function toPicture(bytes: ArrayBuffer): Picture {
  const header = new DataView(bytes);
  const field = (index: number) => header.getUint32(4 * index, true);
  const pixels = new ImageData(new Uint8ClampedArray(bytes, HEADER_BYTES), field(3), field(4));
  return { isPartial: field(0) === 1, width: field(1), height: field(2), pixels };
}

let last: Promise<unknown> = Promise.resolve();

/** Pictures take turns, so one that has left the page before its turn is never decoded, and gives null. */
export function loadPicture(run: string, path: string, signal: AbortSignal): Promise<Picture | null> {
  const loaded = last.then(async () => (signal.aborted ? null : toPicture(await decodePicture(run, path))));
  last = loaded.catch(() => null);
  return loaded;
}
