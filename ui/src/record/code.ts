/** Orders and words what a project's code can do and did. */
import type { Capability, CodeReading, Indicator, PackageCode, SensitivePlace, SourceLine } from "../model";
import { count } from "../text";

/** Honest code has the first ones least often. */
export const CAPABILITIES: { capability: Capability; column: string; phrase: string }[] = [
  { capability: "secrets", column: "Secrets", phrase: "Read secrets" },
  { capability: "start_up", column: "Start-up", phrase: "Write start-up files" },
  { capability: "environment", column: "Environment", phrase: "Read the whole environment" },
  { capability: "evaluation", column: "Eval", phrase: "Evaluate text" },
  { capability: "programs", column: "Programs", phrase: "Start programs" },
  { capability: "network", column: "Network", phrase: "Use the network" },
];

/** The capabilities whose every place in the project's own code is risky. */
const RISKY: Capability[] = ["secrets", "start_up", "environment"];

export type CapabilityState = "did" | "can" | null;

/** A place, with the dependency that it belongs to. */
export type Place = SensitivePlace & SourceLine;

export const phraseOf = (wanted: Capability) =>
  CAPABILITIES.find(({ capability }) => capability === wanted)?.phrase ?? "";

export const nameOf = ({ name, version }: PackageCode) =>
  name === null ? "The project" : version === null ? name : `${name} ${version}`;

export function stateOf({ capabilities }: PackageCode, wanted: Capability): CapabilityState {
  const use = capabilities.find(({ capability }) => capability === wanted);
  return use?.did ? "did" : use?.places ? "can" : null;
}

export const hasFlow = ({ places }: PackageCode) => places.some(({ in_flow }) => in_flow);

export const hasCode = ({ packages, skipped }: CodeReading) =>
  skipped.length > 0 || packages.some(({ name, files }) => name !== null || files > 0);

/** The packages, without the project's own code as a vetting installed it, unless that did something more. */
function distinct({ packages }: CodeReading): PackageCode[] {
  const own = packages.find(({ name }) => name === null);
  const onlyRepeats = ({ name, files, sha256, capabilities }: PackageCode) =>
    name !== null &&
    files > 0 &&
    sha256 === own?.sha256 &&
    capabilities.every(({ capability, did }) => !did || stateOf(own, capability) === "did");
  return packages.filter((each) => !onlyRepeats(each));
}

/** The project, then the dependencies that have flows or did something, then those with the rarer capabilities. */
export function tableRows(reading: CodeReading): PackageCode[] {
  function rank(code: PackageCode): number {
    const states = CAPABILITIES.map(({ capability }) => stateOf(code, capability));
    const isProject = code.name === null;
    if (!states.some(Boolean) && !(isProject && code.files > 0)) return 0;
    const did = states.map((state) => state === "did");
    const flags = [isProject, hasFlow(code), ...did, ...states.map((state) => state === "can")];
    return flags.reduce((sum, flag) => 2 * sum + Number(flag), 0);
  }
  return distinct(reading)
    .map((code) => ({ code, rank: rank(code) }))
    .filter(({ rank }) => rank > 0)
    .sort((a, b) => b.rank - a.rank)
    .map(({ code }) => code);
}

/** A sentence or two on the dependencies that have no row. */
export function withoutRow(code: CodeReading): string {
  const rows = new Set(tableRows(code));
  const rest = distinct(code).filter((each) => each.name !== null && !rows.has(each));
  const unread = rest.filter(({ files }) => files === 0).length;
  const sentence = (start: string, number: number) =>
    number > 0 ? `${start} ${count(number, "dependency", "dependencies")}.` : "";
  const none = sentence("None of these was found in", rest.length - unread);
  return `${none} ${sentence("No code was read in", unread)}`.trim();
}

export const placesOf = ({ name, places }: PackageCode): Place[] =>
  places.map((place) => (name === null ? place : { ...place, package: name }));

/** How many of a package's places the reading only counted. */
export const unlistedPlaces = ({ capabilities, places }: PackageCode) =>
  Math.max(0, capabilities.reduce((sum, use) => sum + use.places, 0) - places.length);

/** The risky places that were not seen to run, those in flows first. */
export const riskyPlaces = (code: CodeReading): Place[] =>
  distinct(code)
    .flatMap(placesOf)
    .filter((place) => !place.ran && (place.in_flow || (!place.package && RISKY.includes(place.capability))))
    .sort((a, b) => Number(b.in_flow) - Number(a.in_flow));

/** The indicators' values, under headings such as "Hosts (contacted)". */
export function indicatorGroups(indicators: Indicator[]): [string, string[]][] {
  const NOUNS = { host: "Hosts", url: "URLs", sha256: "SHA-256" };
  const groups = new Map<string, string[]>();
  for (const { kind, seen, value } of indicators) {
    const heading = `${NOUNS[kind]} (${seen})`;
    groups.set(heading, [...(groups.get(heading) ?? []), value]);
  }
  return [...groups];
}

export const describeLine = (at: SourceLine) =>
  `${at.file}:${at.line}${at.package ? `, in ${at.package}` : ""}`;
