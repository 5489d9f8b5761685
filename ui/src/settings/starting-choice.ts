/** The mode and profile that Ready starts with. What suited one project must not be a risk for the next. */
import type { PastChoice, Problem, Profile, ProfileList, Project } from "../model";
import { hasRealHosts } from "../state/network-check.svelte";

/** `note` says where the choice came from. It is empty if nothing was remembered. */
export type StartingChoice = { isVetting: boolean; profile: string; note: string };

/** Whether a profile gives the code anything real: hosts, or the user's files or variables. */
export const grantsAccess = ({ network, share, env }: Profile) =>
  hasRealHosts(network) || share.length + Object.keys(env).length > 0;

const watchesFully = ({ decoys, hooks, network }: Profile) => decoys && hooks && network.mode === "fake";

/** Set if the default profile is gone, or can't be read. */
export function defaultProfileProblem(name: string, { profiles, broken }: ProfileList): Problem | null {
  if (!name || profiles.some((profile) => profile.name === name)) return null;
  const cause = broken.includes(name) ? "has an error" : "does not exist";
  return {
    code: "bad_settings",
    message: `Your default profile, \`${name}\`, ${cause}, so \`${profiles[0]?.name}\` takes its place.`,
    remedy: "Choose another default in Settings.",
  };
}

/**
 * A project starts as it was last run. A new script starts as the last script did, and anything else that is new starts
 * on a vetting. A profile that grants access never passes to another project, unless it is the user's default.
 */
export function startingChoice(
  project: Pick<Project, "kind" | "source">,
  profiles: Profile[],
  defaultProfile: string,
  past: PastChoice[],
): StartingChoice {
  const isScript = project.kind === "file" && !project.source;
  const model = past.find((one) => one.is_same_project) ?? past.find((one) => isScript && one.is_script);
  const isVetting = model?.choice.kind !== "command";
  const last = isVetting ? past.find(({ choice }) => choice.kind === "command") : model;
  const wanted = defaultProfile || (last?.choice.kind === "command" ? last.choice.profile : "");
  const found = profiles.find(({ name }) => name === wanted);
  const isFirst = found === profiles[0];
  const mayPass = (profile: Profile) =>
    !grantsAccess(profile) && (watchesFully(profile) || (isScript && last?.is_script));
  const taken = found && (defaultProfile || last?.is_same_project || mayPass(found)) ? found : undefined;

  const sentences = [];
  if (!isVetting)
    sentences.push(
      `Remembered from ${model.is_same_project ? "its last run" : "your last script"}.`,
      "Not a vetting.",
    );
  if (taken && !isFirst) {
    if (defaultProfile) sentences.push(`Your default profile is ${wanted}.`);
    else if (isVetting) sentences.push(`The profile is remembered from your last command.`);
  } else if (wanted && !isFirst && !isVetting && !defaultProfile) {
    sentences.push(`The ${wanted} profile ${found ? "is not passed on to other code" : "is gone"}.`);
  }
  return { isVetting, profile: (taken ?? profiles[0])?.name ?? "", note: sentences.join(" ") };
}
