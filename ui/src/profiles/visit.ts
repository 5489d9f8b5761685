/** Going to the profile editor, and back to where the user was. */
import type { Desk } from "../state/desk.svelte";
import { workshop, type Origin } from "../state/workshop.svelte";

export function editProfiles(desk: Desk, name?: string) {
  arrive(desk);
  workshop.open(name);
}

export function proposeProfile(desk: Desk, run: string) {
  arrive(desk);
  workshop.propose(run);
}

function arrive(desk: Desk) {
  if (desk.shown || desk.page !== "profiles") workshop.origin = originOf(desk);
  desk.go("profiles");
}

function originOf(desk: Desk): Origin {
  const { shown: job, visited, page, draft } = desk;
  const { selected } = desk.library;
  function back() {
    if (page === "history") desk.browse(selected);
    else desk.go(page === "profiles" ? "start" : page);
    if (visited) desk.reopen(visited);
    else if (job && desk.jobs.includes(job)) desk.show(job);
  }
  if (!job || !draft || job.live) return { back };
  const take = async (name: string) => {
    await draft.useProfile(name);
    if (job.run) job.edit();
    back();
  };
  return { back, use: { label: draft.vetting ? "Use for every step" : "Use this profile", take } };
}
