import type { Layer, LayerState, Layers } from "../model";

/** `name` says what a layer is for, where the engine's name for it would mislead or mean nothing. */
type LayerWords = { name: string; purpose?: string };

const LAYERS: Record<keyof Layers, LayerWords> = {
  bubblewrap: {
    name: "Isolation",
    purpose: "Hides your files and your other programs from the code (bubblewrap).",
  },
  landlock: {
    name: "Second barrier",
    purpose: "Guards your files and programs again, should the first fail (Landlock).",
  },
  seccomp: {
    name: "System call filter",
    purpose: "Refuses risky requests to the kernel, and records what the code tries (seccomp).",
  },
  workspace: { name: "Private copy", purpose: "Lets the code change only its own copy of the project." },
  network: {
    name: "Internet barrier",
    purpose: "Keeps the code off the internet, except for what its profile or you allow.",
  },
  limits: { name: "Resource guard", purpose: "Stops code that takes too much time, memory or disk." },
};
const CHECKS: Record<string, LayerWords> = {
  ...LAYERS,
  sandbox: { name: "Sandbox" },
  toolchains: { name: "Your toolchains" },
  profiles: { name: "Your profiles" },
};

/** "On" beside a layer's name could be read as something that the code is given. */
export const STATE_WORDS: Record<LayerState, string> = {
  on: "working",
  partial: "weaker",
  off: "not working",
};

/** The words for a layer, or for any other of the system's checks, by the engine's name for it. */
export const layerWords = (name: string): LayerWords => CHECKS[name.toLowerCase()] ?? { name };

const namedLayers = (layers: Layers): (Layer & LayerWords)[] =>
  (Object.keys(LAYERS) as (keyof Layers)[]).map((key) => ({ ...layers[key], ...LAYERS[key] }));

export const weakLayers = (layers: Layers) => namedLayers(layers).filter(({ state }) => state !== "on");

/** The layers of several steps. One that differed between them is listed once for each of its states. */
export function layersOf(steps: Layers[]) {
  const all = steps.flatMap(namedLayers);
  const distinct = new Map(all.map((layer) => [`${layer.name} ${layer.state} ${layer.detail}`, layer]));
  return Object.values(LAYERS).flatMap(({ name }) =>
    [...distinct.values()].filter((layer) => layer.name === name),
  );
}
