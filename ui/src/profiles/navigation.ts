/** Opens the profile editor, and remembers how to go back. */
import type { AppState } from "../state/app.svelte";
import { editor, type ReturnPoint } from "../state/profile-editor.svelte";
import type { UnsavedWork } from "../state/unsaved.svelte";

export function editProfiles(app: AppState, name?: string) {
  goToEditor(app);
  editor.open(name);
}

export function proposeProfile(app: AppState, run: string) {
  goToEditor(app);
  editor.propose(run);
}

export function unsavedProfile(app: AppState): UnsavedWork | null {
  if (!editor.doc || !editor.edited) return null;
  return { name: `the profile “${editor.doc.name}”`, show: () => goToEditor(app) };
}

function goToEditor(app: AppState) {
  if (app.current || app.page !== "profiles") editor.returnPoint = returnPointOf(app);
  app.go("profiles");
}

function returnPointOf(app: AppState): ReturnPoint {
  const { current: item, storedRunId, page, draft } = app;
  const { selected } = app.storedRuns;
  function back() {
    if (page === "history") app.browse(selected);
    else app.go(page === "profiles" ? "start" : page);
    if (storedRunId) app.reopen(storedRunId);
    else if (item && app.openItems.includes(item)) app.show(item);
  }
  if (!item || !draft || item.live) return { back };
  const take = async (name: string) => {
    await draft.useProfile(name);
    if (item.run) item.edit();
    back();
  };
  return { back, use: { label: draft.vetting ? "Use for every step" : "Use this profile", take } };
}
