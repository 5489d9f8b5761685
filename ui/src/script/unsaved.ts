import type { AppState } from "../state/app.svelte";
import type { UnsavedWork } from "../state/unsaved.svelte";

/** The scripts whose last edits have been neither run nor saved. */
export function unsavedScripts(app: AppState): UnsavedWork | null {
  const items = app.openItems.filter(({ script }) => script?.isOnlyHere);
  const [first] = items;
  return first ? { name: items.map(({ name }) => name).join(", "), show: () => app.show(first) } : null;
}
