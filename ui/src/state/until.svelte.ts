/** Resolves once `condition` holds. It is tested again whenever the state that it reads changes. */
export function until(condition: () => boolean): Promise<void> {
  if (condition()) return Promise.resolve();
  let stop: () => void;
  return new Promise<void>((resolve) => {
    stop = $effect.root(() => {
      $effect(() => {
        if (condition()) resolve();
      });
    });
  }).then(() => stop());
}
