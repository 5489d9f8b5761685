import type { Layer, Layers } from "../model";

const NAMES: Record<keyof Layers, string> = {
  bubblewrap: "bubblewrap",
  landlock: "Landlock",
  seccomp: "seccomp",
  workspace: "Workspace",
  network: "Network",
  limits: "Limits",
};

export const namedLayers = (layers: Layers): (Layer & { name: string })[] =>
  (Object.keys(NAMES) as (keyof Layers)[]).map((key) => ({ ...layers[key], name: NAMES[key] }));

export const weakLayers = (layers: Layers) => namedLayers(layers).filter(({ state }) => state !== "on");
