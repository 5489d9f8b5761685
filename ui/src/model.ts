// Generated from the Rust types by `UPDATE_TYPES=1 cargo test -p belljar-model`.

export const DEFAULT_WATCH_MS = 20000;

/**
 * Everything that the editor shows of one profile.
 */
export type ProfileDocument = { name: string, standing: ProfileStatus, text: string, 
/**
 * Whether the text differs from what is saved.
 */
edited: boolean, 
/**
 * The parsed profile. Null while the text has an error, which is then in `problem`.
 */
form: ProfileForm | null, problem: Problem | null, 
/**
 * Set for a profile that was made from a run.
 */
proposal: ProfileProposal | null, };

export type ProfileStatus = "built_in" | "saved" | "new";

export type ProfileForm = { profile: Profile, 
/**
 * The profile that this one extends. Its hosts and secrets come first in `profile`, and can't be removed.
 */
base: Profile, 
/**
 * The limits as they would be typed, such as `90s`.
 */
limits: { [key in Limit]?: string }, 
/**
 * The variables that the file itself sets.
 */
own_variables: Array<string>, 
/**
 * The profile's risks, the grave ones first.
 */
risks: Array<ProfileRisk>, };

/**
 * A warning about something that a profile grants.
 */
export type ProfileRisk = { 
/**
 * Whether it puts more than the project at risk.
 */
grave: boolean, message: string, remedy: string, };

/**
 * One change to a profile's text. No edit can share a file of the user's.
 */
export type ProfileEdit = { "kind": "name", name: string, } | { "kind": "text", text: string, } | { "kind": "summary", text: string, } | { "kind": "extends", name: string, } | { "kind": "project", access: ProjectAccess, } | { "kind": "switch", switch: ProfileSwitch, on: boolean, } | { "kind": "mode", mode: NetworkMode, } | { "kind": "limit", limit: Limit, text: string, } | { "kind": "allow", host: string, } | { "kind": "disallow", index: number, } | { "kind": "remove_secret", index: number, } | { "kind": "unshare", path: string, } | { "kind": "variable", name: string, value: string | null, };

export type ProfileSwitch = "toolchains" | "decoys" | "hooks" | "registries" | "pretend_ci" | "pretend_root";

/**
 * Notes on a profile that was made from a run.
 */
export type ProfileProposal = { run: string, 
/**
 * What the run used or tried, and the profile doesn't grant.
 */
left_out: Array<OmittedGrant>, 
/**
 * Where the profile grants more than the run had, or may grant too little.
 */
caveats: Array<string>, };

export type OmittedGrant = { 
/**
 * A host or a path.
 */
what: string, why: string, };

/**
 * The filter on every list. The parts that are set must all match.
 */
export type TimelineFilter = { 
/**
 * A process, by the `seq` of any of its events, with all that it started.
 */
process: number | null, 
/**
 * Only these events, such as a finding's evidence.
 */
events: Array<number> | null, 
/**
 * A time range in milliseconds, both ends included.
 */
range: [number, number] | null, 
/**
 * Words that must all be found: `word`, `field:word`, `"two words"`, `-word`, `^start` and `end$`.
 */
search: string, };

export type TimelineList = "events" | "processes" | "changes" | "files" | "network" | "syscalls" | "calls";

/**
 * Names a line: by the `seq` of any event in it or, for a host, a change or a counted call, by name.
 */
export type LineKey = number | string;

export type PageRequest = { list: TimelineList, 
/**
 * A search like the filter's, for this list alone.
 */
text: string, 
/**
 * Whether routine events are listed too.
 */
routine: boolean, 
/**
 * Lists only what had this result, and is not routine.
 */
only: AttemptResult | null, 
/**
 * The hosts that are unfolded to show their requests.
 */
unfolded: Array<string>, 
/**
 * The index of the first line wanted. Null, or past the end, for the last lines.
 */
from: number | null, lines: number, selected: LineKey | null, };

/**
 * The result of a query: a run at one moment, under one filter.
 */
export type TimelineSnapshot = { 
/**
 * How many events have been read.
 */
events: number, 
/**
 * Whether more events are waiting to be read. There are no pages until they have been: query again.
 */
behind: boolean, 
/**
 * The time that `bins` divide evenly. During a run it grows in steps.
 */
span_ms: number, bins: Array<HistogramBin>, 
/**
 * The time that the filter covers: its range, its process's life, or from its first event to its last.
 */
period: [number, number] | null, 
/**
 * How many files the whole run added, modified, deleted and renamed.
 */
changed: [number, number, number, number], 
/**
 * How many names the whole run looked up, got a made-up address for, and did not connect to.
 */
only_looked_up: number, 
/**
 * One page for each request.
 */
pages: Array<TimelinePage>, };

/**
 * One bar of the histogram: the events of a span of time, apart from routine ones.
 */
export type HistogramBin = { all: number, 
/**
 * The events that match the filter, whatever its range. `blocked` and `lured` count among these.
 */
fitting: number, blocked: number, 
/**
 * The events that got a decoy or a faked answer.
 */
lured: number, };

export type TimelinePage = { 
/**
 * How many lines the list has.
 */
total: number, 
/**
 * The index in the list at which `lines` begin.
 */
from: number, 
/**
 * The lines, without what can be long: bodies, headers, and most of any output or command.
 */
lines: Array<TimelineLine>, 
/**
 * The selected line's index and the whole of the line, if it is in the list.
 */
selected: [number, TimelineLine] | null, ranks: ResultCounts, shown: ShownCounts, };

/**
 * A list's counts under the shared filter, before the list's own. A request and its answer count once.
 */
export type ResultCounts = { routine: number, 
/**
 * The lines that are not routine. The counts by result are among these.
 */
others: number, blocked: number, decoy: number, 
/**
 * The requests and streams that went to a real host.
 */
real: number, faked: number, 
/**
 * What `others` would be with no filter.
 */
unfocused: number, };

/**
 * What a list's lines stand for, under every filter.
 */
export type ShownCounts = { 
/**
 * Events, processes, changes, or attempts with their repeats. For the network, the attempts that have no host.
 */
items: number, hosts: number, requests: number, };

export type TimelineLine = { "line": "event" } & EventLine | { "line": "host" } & HostLine | { "line": "process" } & ProcessLine | { "line": "change" } & Change | { "line": "call" } & CallLine;

/**
 * An event and its repeats, or the events of one request or stream.
 */
export type EventLine = { 
/**
 * The first event that matches the filter. For a request or stream, the first of all.
 */
event: RunEvent, 
/**
 * The program's name at the time.
 */
who: string, 
/**
 * The id of its process, if that is known.
 */
process: number | null, count: number, last_ms: number, marked: boolean, markers: Array<MarkerHit>, 
/**
 * A request's or stream's last event, which has the final result.
 */
end: RunEvent | null, 
/**
 * What was kept of what the program sent.
 */
body: Array<Chunk>, 
/**
 * The host that the line is listed under.
 */
under: string | null, 
/**
 * The text of output, with no escape sequence. Only the selected line's event has the exact bytes.
 */
printed: string | null, };

/**
 * One name or address, summed over all its ports.
 */
export type HostLine = { name: string, open: boolean, 
/**
 * The counts by result of the host's exchanges, and of connections that failed before one could begin. Real
 * traffic comes first, so that nothing can mask it.
 */
results: Array<[AttemptResult, number]>, 
/**
 * How the latest connection went or, without one, the latest look-up.
 */
approach: AttemptResult, connections: number, requests: number, sent: number, received: number, 
/**
 * Whether a decoy's marker was in its name, or in anything sent to it.
 */
marked: boolean, };

export type ProcessLine = { 
/**
 * The `seq` of its first event: unlike a pid, never used twice.
 */
id: number, pid: number, 
/**
 * The process's name, from the file that it runs and not from `argv[0]`, which a program chooses freely.
 */
name: string, 
/**
 * Its parent's name.
 */
parent: string | null, depth: number, 
/**
 * Whether the process is outside the filter, and listed only to keep the tree in shape.
 */
dimmed: boolean, 
/**
 * The process's exec events, the latest last. Empty while it is a copy of its parent.
 */
execs: Array<RunEvent>, exec_count: number, start_ms: number, 
/**
 * When and how it ended.
 */
end: [number, Exit] | null, 
/**
 * The index of its step.
 */
step: number | null, blocked: number, 
/**
 * Requests and streams that the gateway answered itself.
 */
faked: number, decoys: number, 
/**
 * Whether it sent a decoy's marker.
 */
marked: boolean, };

export type CallLine = { name: string, calls: number, refused: number, 
/**
 * Whether a refusal was not routine.
 */
notable: boolean, 
/**
 * The most calls that any line has.
 */
most: number, };

/**
 * The list and line that show an event.
 */
export type LineLocation = { list: TimelineList, key: LineKey, routine: boolean, };

/**
 * One page of what is directly in a folder: folders first, and then by name.
 */
export type FolderListing = { entries: Array<FolderEntry>, 
/**
 * How many entries come after these. A later `offset` gives them.
 */
left_out: number, 
/**
 * Why the folder may have held more when the run started.
 */
note: string | null, };

export type FolderEntry = { 
/**
 * The entry's path is its folder's, a slash and this. At the project's root, it is this alone.
 */
name: string, kind: FolderEntryKind, };

export type FolderEntryKind = "folder" | "file" | "link" | "special";

/**
 * Names what is to be read.
 */
export type SourceFile = { "path": string } | { "dropped": string };

export type SourceDocument = { 
/**
 * Only a line feed ends a line: a carriage return that is left is part of its line. Bytes that are not UTF-8 are
 * written `\xNN`. Control and invisible characters are still in it.
 */
text: string, 
/**
 * The whole file's size in bytes.
 */
size: number, 
/**
 * It does not look like text. `text` has its start all the same, since code can be made to look so.
 */
is_binary: boolean, 
/**
 * `text` is only the file's start.
 */
cut: boolean, 
/**
 * Set for a link, which is not followed and has no text.
 */
link_target: string | null, 
/**
 * Sentences on which version of the file this is, and on how its lines are counted.
 */
note: string | null, };

export type SourceMatches = { 
/**
 * One for each line, the project's own files first.
 */
matches: Array<SourceMatch>, 
/**
 * The search ended early: at a limit, or because a newer one began.
 */
is_cut: boolean, 
/**
 * At least this many files were not searched whole: binary, too large, unreadable, or left when the search ended.
 */
unsearched: number, };

export type SourceMatch = { file: string, line: number, 
/**
 * The part of the line around its first match.
 */
text: string, };

/**
 * The events that have one line of a file as their `source`. The search `line:^"FILE:LINE"$` lists them all.
 */
export type LineEvents = { line: number, 
/**
 * A request and its answer count once.
 */
total: number, 
/**
 * How many of `total` are routine.
 */
routine: number, 
/**
 * The first few, with repeats folded and routine ones last. Only the first 1,000 such lines of a file have any.
 */
events: Array<EventLine>, };

/**
 * A failure, or a warning of one: the step and its cause, then what to do about it.
 */
export type Problem = { code: ProblemCode, message: string, remedy: string, };

export type ProblemCode = "bad_path" | "path_too_wide" | "bad_archive" | "bad_source" | "bad_run" | "newer_store" | "bad_settings" | "retention" | "keep" | "no_command" | "missing_program" | "script_encoding" | "input" | "bad_profile" | "changed_on_disk" | "bad_option" | "acceptance_lapsed" | "no_bubblewrap" | "no_user_namespaces" | "disk_full" | "wants_display" | "wants_sound" | "wants_network" | "unsupported" | "wants_folder" | "blocked" | "credentials" | "registry" | "secret" | "no_gateway" | "preview" | "thirty_two_bit" | "incomplete" | "unseen" | "sandbox" | "crashed" | "storage";

export type RunEvent = { 
/**
 * The event's number. It counts up from 1, without gaps.
 */
seq: number, 
/**
 * The time since the run started. It never decreases.
 */
time_ms: number, 
/**
 * The process's id inside the sandbox, or 0 where no one process is known to be behind the event.
 */
pid: number, 
/**
 * Why this event is ordinary, if it is. Views fold such events away.
 */
routine?: string, 
/**
 * The line of Python, JavaScript or shell behind it, where that is known.
 */
source?: SourceLine, } & ({ "kind": "output" } & Output | { "kind": "fork", parent: number, } | { "kind": "exec" } & Exec | { "kind": "exit" } & Exit | { "kind": "file" } & FileAttempt | { "kind": "change" } & LiveChange | { "kind": "network" } & NetworkAttempt | { "kind": "environment" } & EnvironmentRead | { "kind": "question" } & HostQuestion | { "kind": "answer" } & HostAnswer | { "kind": "preview" } & Preview | { "kind": "syscall" } & Syscall | { "kind": "sample" } & Sample | { "kind": "state" } & RunState | { "kind": "resize" } & TerminalSize | { "kind": "notice" } & Problem | { "kind": "step" } & StepStart | { "kind": "step_end" } & StepEnd | { "kind": "stimulus" } & Stimulus | { "kind": "finding" } & Finding | { "kind": "dropped" } & DroppedFile);

export type Detail = { "kind": "output" } & Output | { "kind": "fork", parent: number, } | { "kind": "exec" } & Exec | { "kind": "exit" } & Exit | { "kind": "file" } & FileAttempt | { "kind": "change" } & LiveChange | { "kind": "network" } & NetworkAttempt | { "kind": "environment" } & EnvironmentRead | { "kind": "question" } & HostQuestion | { "kind": "answer" } & HostAnswer | { "kind": "preview" } & Preview | { "kind": "syscall" } & Syscall | { "kind": "sample" } & Sample | { "kind": "state" } & RunState | { "kind": "resize" } & TerminalSize | { "kind": "notice" } & Problem | { "kind": "step" } & StepStart | { "kind": "step_end" } & StepEnd | { "kind": "stimulus" } & Stimulus | { "kind": "finding" } & Finding | { "kind": "dropped" } & DroppedFile;

/**
 * How an attempt turned out.
 */
export type AttemptResult = "allowed" | "blocked" | "missing" | "decoy" | "faked";

export type Attempt = { result: AttemptResult, 
/**
 * The reason for the result, in plain words.
 */
reason?: string, };

export type Output = { stream: OutputChannel, } & ({ "text": string } | { "base64": string });

export type OutputChannel = "stdout" | "stderr" | "terminal";

/**
 * Exact bytes: `text` where they are valid UTF-8, `base64` where not.
 */
export type Chunk = { "text": string } | { "base64": string };

export type Exec = { 
/**
 * The parent's process id. 1 is Belljar's own init, the parent of the command.
 */
parent: number, 
/**
 * The file that was asked for. Unlike `argv[0]`, the program can't choose it freely.
 */
path: string, 
/**
 * Where `path` really leads, if that is elsewhere.
 */
target?: string, argv: Array<string>, 
/**
 * The folder that the program started in.
 */
cwd?: string, 
/**
 * The program's standard input, if that is a pipe or a network socket.
 */
input?: StdinKind, 
/**
 * For `sh -c`: the package script that it runs, going by the variables that npm and similar tools set.
 */
package_script?: PackageScript, result: AttemptResult, 
/**
 * The reason for the result, in plain words.
 */
reason?: string, };

/**
 * A process ended. `code` and `signal` are absent when the kernel did not say how.
 */
export type Exit = { code?: number, signal?: number, 
/**
 * Set for a process that outlived the command, and was killed for it.
 */
outlived?: Survivor, };

export type FileAttempt = { operation: FileOperation, 
/**
 * The absolute path, as the program sees it.
 */
path: string, 
/**
 * The new name of a rename, what a link points at, or where an opened path really leads.
 */
target?: string, 
/**
 * The new mode of a `chmod`, in octal.
 */
mode?: string, 
/**
 * The name of the decoy that this is, whatever path led to it.
 */
decoy?: string, result: AttemptResult, 
/**
 * The reason for the result, in plain words.
 */
reason?: string, };

export type FileOperation = "read" | "list" | "write" | "create" | "mkdir" | "delete" | "rename" | "link" | "symlink" | "chmod" | "chown";

/**
 * A read of the environment, as an interpreter's hook reported it.
 */
export type EnvironmentRead = { 
/**
 * The variable, which is named like a secret. Absent for a read of all variables.
 */
name?: string, };

export type LiveChange = { 
/**
 * The path, written as in a report's `changes`.
 */
path: string, 
/**
 * The change since the start of the run. Null once the path is back to how it began, like a removed temporary
 * file.
 */
change: ChangeKind | null, };

export type NetworkAttempt = { operation: NetworkOperation, protocol: Protocol, host?: string, 
/**
 * An IP address, a socket's path, or `@name` for an abstract socket.
 */
address?: string, 
/**
 * The port, or 0 for a socket that has no ports.
 */
port: number, result: AttemptResult, 
/**
 * The reason for the result, in plain words.
 */
reason?: string, 
/**
 * An id shared by the events of one request and its answer, or of one stream that is not HTTP.
 */
exchange?: number, method?: string, url?: string, 
/**
 * The HTTP version, such as `HTTP/2.0`.
 */
version?: string, 
/**
 * The request's headers as the program sent them or, on `end`, the answer's.
 */
headers?: Array<[string, string]>, 
/**
 * What the program sent. An exchange keeps its first 64 KiB, over its `request` and `data` events.
 */
body?: Chunk, status?: number, 
/**
 * On `end`: the size of the whole body or stream, kept or not. `received_bytes` is the same for the other
 * direction.
 */
sent_bytes?: number, received_bytes?: number, 
/**
 * On `end`: the hash of a followed download that arrived whole.
 */
received_sha256?: string, 
/**
 * The markers that were found in this event. A look-up can have them too.
 */
markers?: Array<MarkerHit>, };

export type NetworkOperation = "lookup" | "connect" | "send" | "bind" | "listen" | "handshake" | "request" | "data" | "end";

export type Protocol = "tcp" | "udp" | "dns" | "tls" | "http" | "https" | "websocket" | "unix" | "netlink" | "other";

/**
 * A refused system call or, with `--trace all`, any call.
 */
export type Syscall = { name: string, 
/**
 * The six argument registers, in hexadecimal.
 */
args: Array<string>, 
/**
 * The error the program got, such as `EPERM`.
 */
errno?: string, 
/**
 * What a traced call returned, if it succeeded.
 */
returned?: number, result: AttemptResult, 
/**
 * The reason for the result, in plain words.
 */
reason?: string, };

/**
 * What the whole process tree is using.
 */
export type Sample = { 
/**
 * CPU use since the last sample. 100 is one core.
 */
cpu_percent: number, 
/**
 * CPU time since the start.
 */
cpu_ms: number, memory_bytes: number, 
/**
 * The number of processes. Threads count too.
 */
processes: number, disk_bytes: number, };

export type RunState = { paused: boolean, 
/**
 * Time counted against the limit so far. Pauses don't count.
 */
elapsed_ms: number, time_limit_ms: number, cpu_limit_ms: number, };

/**
 * A profile with every inherited value filled in.
 */
export type Profile = { name: string, 
/**
 * What the profile is for.
 */
summary: string, 
/**
 * The file that the profile came from. Null for a built-in profile.
 */
file: string | null, project: ProjectAccess, 
/**
 * Whether the toolchains in the user's home are shared, read-only.
 */
toolchains: boolean, 
/**
 * Whether the home and the environment hold believable credentials, each with a marker.
 */
decoys: boolean, 
/**
 * Whether Python, Node and bash get hooks that tell the lines behind their acts.
 */
hooks: boolean, 
/**
 * The user's files that are shared, read-only, at their own paths.
 */
share: Array<string>, pretend: PretendOptions, network: NetworkPolicy, limits: Limits, env: { [key in string]: string }, 
/**
 * A sentence on the files that the code can see.
 */
sees: string, 
/**
 * A sentence on the network that the code can reach.
 */
reaches: string, };

/**
 * The profiles that loaded, the default first, and why the others did not.
 */
export type ProfileList = { profiles: Array<Profile>, problems: Array<Problem>, 
/**
 * The names of the profiles that did not load.
 */
broken: Array<string>, };

export type ProjectAccess = "copy-on-write" | "read-only";

/**
 * What happens to a host that no rule allows.
 */
export type NetworkMode = "none" | "fake" | "ask";

export type Limits = { time_ms: number, cpu_ms: number, memory_bytes: number, 
/**
 * The number of processes. Threads count too.
 */
processes: number, disk_bytes: number, output_bytes: number, };

export type Limit = "time" | "cpu" | "memory" | "processes" | "disk" | "output";

/**
 * A dropped folder or file, looked at without running any of it.
 */
export type Project = { name: string, 
/**
 * The path, for display only: bytes that are not UTF-8 are escaped.
 */
path: string, kind: ProjectKind, 
/**
 * Where it came from, if it was fetched or read from standard input.
 */
source?: FetchedSource, 
/**
 * For an archive, the hash of the file that was unpacked.
 */
archive_sha256: string | null, 
/**
 * For a file, the folder that "include its folder" would add. Null where that folder may not be shared.
 */
folder: string | null, 
/**
 * Suggested commands, the likeliest first. The last is always "Open a shell here".
 */
commands: Array<SuggestedCommand>, notices: Array<Problem>, };

export type ProjectKind = "folder" | "file" | "archive";

export type SuggestedCommand = { label: string, 
/**
 * The command, as it would be typed in a shell.
 */
line: string, 
/**
 * Set if the command needs a program that this machine lacks.
 */
missing: Problem | null, };

/**
 * One line of `belljar doctor`.
 */
export type DoctorCheck = { name: string, state: LayerState, detail: string, remedy: string | null, };

export type Diagnosis = { 
/**
 * Whether a sandbox could be started.
 */
ok: boolean, checks: Array<DoctorCheck>, };

/**
 * What is known of a run from its start.
 */
export type RunInfo = { format: number, id: string, 
/**
 * Milliseconds since 1970, UTC.
 */
started_at_ms: number, 
/**
 * The folder or file that was given, or the name of its `source`.
 */
path: string, 
/**
 * Where it came from, if it was fetched or read from standard input.
 */
source?: FetchedSource, 
/**
 * The run whose files this one started from.
 */
from: string | null, 
/**
 * A vetting's steps, or empty for a plain run. In a vetting, `command`, `profile` and `layers` are the first
 * step's.
 */
plan: Array<PlanStep>, command: Array<string>, profile: Profile, layers: Layers, 
/**
 * The home folder as the program sees it.
 */
home: string, trace_all: boolean, 
/**
 * Whether a vetting was told to leave out its passes.
 */
quick: boolean, 
/**
 * The terminal's size at the start. Null where the output went to pipes.
 */
terminal: TerminalSize | null, 
/**
 * The hosts that the run could really reach without asking.
 */
real_hosts: Array<RealHost>, };

export type Report = { 
/**
 * The hash of the file or archive, or of a folder's names, modes and contents. Null if it was too large, or
 * changed while it was read.
 */
input_sha256: string | null, 
/**
 * Which of those was hashed. A repository counts as a folder. Null where it is not known.
 */
input_kind: ProjectKind | null, outcome: Outcome, 
/**
 * How the program ended, as a sentence. For a vetting, it tells of the first step that failed.
 */
summary: string, 
/**
 * The uncaught error that the summary names.
 */
error: ProgramError | null, 
/**
 * What was seen of the sandbox's part in that ending, as a sentence.
 */
sandbox_part: string | null, 
/**
 * Whether the summary is shown before the verdict: for a plain run or a script of the user's, unless the verdict
 * is dangerous or suspicious.
 */
leads_with_summary: boolean, usage: Usage, changes: Array<Change>, 
/**
 * What an installer, or any code under a pretended root, would install, enable and write. Empty for other runs.
 */
installation: Installation, hosts: Array<HostUse>, previews: Array<Preview>, counts: Counts, 
/**
 * The number of calls by name: the refused ones or, with `--trace all`, every one.
 */
syscalls: { [key in string]: number }, notices: Array<Problem>, verdict: Verdict, 
/**
 * The verdict in plain words, with how many entry points were not exercised.
 */
headline: string, 
/**
 * What keeps the run from being conclusive.
 */
doubts: Array<string>, 
/**
 * The first thing that kept the run from showing everything. Only a run with a doubt has one.
 */
obstacle?: Obstacle, 
/**
 * What to do next.
 */
advice: Array<string>, 
/**
 * The findings, the worst first.
 */
findings: Array<Finding>, entry_points: Array<EntryPoint>, 
/**
 * What the project and each dependency can do, and did.
 */
code: CodeReading, 
/**
 * The hosts, URLs and hashes that the run and the reading turned up.
 */
indicators: Array<Indicator>, 
/**
 * A vetting's steps, as far as it got.
 */
steps: Array<StepEnd>, 
/**
 * The passes that followed those steps.
 */
passes: Array<StepEnd>, 
/**
 * Allowances for another run, the likeliest to help first.
 */
offers: Array<RetryOffer>, dropped_files: Array<DroppedFile>, dropped_events: number, 
/**
 * A vetting's short answer. A plain run has none, and nor has a vetting whose Belljar was ended.
 */
overview?: Overview, 
/**
 * The exercise's result. Only a run that was given an output to expect has one.
 */
exercise?: Exercise, format: number, id: string, 
/**
 * Milliseconds since 1970, UTC.
 */
started_at_ms: number, 
/**
 * The folder or file that was given, or the name of its `source`.
 */
path: string, 
/**
 * Where it came from, if it was fetched or read from standard input.
 */
source?: FetchedSource, 
/**
 * The run whose files this one started from.
 */
from: string | null, 
/**
 * A vetting's steps, or empty for a plain run. In a vetting, `command`, `profile` and `layers` are the first
 * step's.
 */
plan: Array<PlanStep>, command: Array<string>, profile: Profile, layers: Layers, 
/**
 * The home folder as the program sees it.
 */
home: string, trace_all: boolean, 
/**
 * Whether a vetting was told to leave out its passes.
 */
quick: boolean, 
/**
 * The terminal's size at the start. Null where the output went to pipes.
 */
terminal: TerminalSize | null, 
/**
 * The hosts that the run could really reach without asking.
 */
real_hosts: Array<RealHost>, };

export type Outcome = { "kind": "exited", code: number, } | { "kind": "signalled", signal: number, } | { "kind": "stopped" } | { "kind": "interrupted" } | { "kind": "limit", limit: Limit, };

/**
 * What was really in force, as read back from inside the sandbox.
 */
export type Layers = { bubblewrap: BubblewrapLayer, landlock: LandlockLayer, seccomp: Layer, workspace: WorkspaceLayer, network: Layer, limits: LimitsLayer, };

export type Layer = { state: LayerState, detail: string, };

export type LayerState = "on" | "partial" | "off";

export type BubblewrapLayer = { 
/**
 * The namespaces found to differ from Belljar's own.
 */
namespaces: Array<string>, state: LayerState, detail: string, };

export type Exercise = { result: ExerciseResult, 
/**
 * The first difference. Null unless the result is `wrong_output`.
 */
mismatch: Mismatch | null, };

export type ExerciseResult = "passed" | "wrong_output" | "crashed" | "limit" | "unfinished";

/**
 * The first line that differs. A long line is cut to the part around the difference.
 */
export type Mismatch = { 
/**
 * The line number, from 1.
 */
line: number, 
/**
 * The expected line. Null where the program printed more than was expected.
 */
expected: string | null, 
/**
 * The printed line. Null where the output ended early.
 */
actual: string | null, };

/**
 * What stood in a run's way, and how to clear it. Its text can quote the project.
 */
export type Obstacle = { 
/**
 * Whole sentences, such as "The install was clean. The start failed: it needs MONGODB_URL."
 */
summary: string, 
/**
 * The line of the program's output that shows it, if there is one.
 */
error: string | null, remedy: string, };

/**
 * The error that ended a program, as read from its output. The program can forge it, so no verdict depends on it.
 */
export type ProgramError = { 
/**
 * A name such as `TypeError`, or Belljar's words for the kind, such as `compile error`.
 */
name: string, 
/**
 * The innermost line that it names in the project's own files.
 */
source: SourceLine | null, };

/**
 * What the code installed, enabled and wrote in the sandbox, or asked a stand-in to. The names are the program's own.
 */
export type Installation = { 
/**
 * System packages, and programs.
 */
installs: Array<InstalledItem>, 
/**
 * Services, timers, scheduled jobs, package repositories, users and groups.
 */
enables: Array<InstalledItem>, 
/**
 * The other files outside the project and the temporary folders. Many in one folder are listed as that folder.
 */
writes: Array<InstalledItem>, };

export type InstalledItem = { kind: InstalledKind, 
/**
 * A name, or a path as in a report's `changes`.
 */
name: string, };

export type InstalledKind = "package" | "program" | "service" | "timer" | "cron" | "repository" | "user" | "group" | "file" | "folder";

export type Overview = { 
/**
 * Each host once. Those that were really reached come first.
 */
hosts: Array<ContactedHost>, 
/**
 * The dependencies whose own code ran while they were installed or built.
 */
install_scripts: Array<InstallScripts>, 
/**
 * The changes outside the project, apart from those in `tool_folders`.
 */
outside_changes: Array<ChangeGroup>, 
/**
 * The caches outside the project, and the folders that the plan installs into.
 */
tool_folders: Array<ChangeGroup>, 
/**
 * The doubts, and then the entry points that were not run.
 */
not_looked_at: Array<string>, };

export type ContactedHost = { 
/**
 * A name or an address, with its port unless that is 80 or 443.
 */
host: string, 
/**
 * `allowed` if anything really reached it.
 */
result: AttemptResult, 
/**
 * What the host is allowed for, such as "npm downloads". Null for one that was not allowed beforehand.
 */
purpose: string | null, 
/**
 * No ordinary step tried it.
 */
only_in_pass?: boolean, };

export type InstallScripts = { package: string, 
/**
 * The scripts' names, such as `postinstall` or `build`.
 */
scripts: Array<string>, };

/**
 * One change, or all the changes in one folder.
 */
export type ChangeGroup = { 
/**
 * The path, as in a report's `changes`. That of a folder of changes ends with a slash.
 */
path: string, 
/**
 * The kind of every change in the group. Null where they differ.
 */
change: ChangeKind | null, count: number, };

export type LandlockLayer = { 
/**
 * The ABI in use. 0 without Landlock.
 */
abi: number, files: boolean, scopes: boolean, state: LayerState, detail: string, };

export type LimitsLayer = { 
/**
 * What enforces the limits on memory and processes.
 */
by: Enforcer, state: LayerState, detail: string, };

export type Enforcer = "cgroup" | "monitor";

export type WorkspaceLayer = { mode: WorkspaceMode, state: LayerState, detail: string, };

export type WorkspaceMode = "overlay" | "copy";

export type Usage = { 
/**
 * The run's duration. Pauses don't count.
 */
wall_ms: number, cpu_ms: number, peak_memory_bytes: number, peak_processes: number, disk_bytes: number, output_bytes: number, };

/**
 * Numbers of events. The blocked and refused counts leave routine events out.
 */
export type Counts = { events: number, routine: number, processes: number, blocked_files: number, blocked_network: number, refused_syscalls: number, };

export type Change = { 
/**
 * The path: relative inside the project, `~/…` in the home, absolute elsewhere.
 */
path: string, change: ChangeKind, 
/**
 * The old path of a renamed file.
 */
from?: string, type: EntryKind, };

export type ChangeKind = "added" | "modified" | "deleted" | "renamed";

export type EntryKind = "file" | "directory" | "symlink" | "special";

/**
 * A run's verdict. The values are ordered from worst to best.
 */
export type Verdict = "dangerous" | "suspicious" | "inconclusive" | "quiet";

export type Finding = { 
/**
 * The finding's number within a run or a scan. A later `finding` event with the same number replaces this one.
 */
id: number, rule: string, severity: Severity, 
/**
 * What happened, in a sentence or two.
 */
summary: string, 
/**
 * Why it matters.
 */
why: string, 
/**
 * The `seq` of each piece of evidence. Empty for what preflight found, and for an earlier run's finding.
 */
events: Array<number>, 
/**
 * The evidence, from cause to effect: dependency, script, process, file, request.
 */
chain: Array<Evidence>, 
/**
 * The process responsible.
 */
process?: number, 
/**
 * The index of the step that it happened in.
 */
step?: number, 
/**
 * What set it off, if it took a pass to: "only on a CI server". The summary ends with the same words.
 */
set_off_by?: string, 
/**
 * The line that did it or, for what preflight found, that would.
 */
source?: SourceLine, 
/**
 * Text to show with it, such as the lines added to a start-up file.
 */
excerpt?: string, 
/**
 * The earlier run that it was carried over from.
 */
from_run?: string, 
/**
 * A hash of its rule, what it is about, and the code that caused it. A note has none, and nor has a finding whose
 * code changed itself or could not be read.
 */
fingerprint?: string, 
/**
 * Whether the user had reviewed it. It then does not count toward the verdict.
 */
accepted?: boolean, 
/**
 * The reason that the user gave for accepting it.
 */
accepted_reason?: string, };

/**
 * A finding's severity. The values are ordered from worst to mildest.
 */
export type Severity = "dangerous" | "suspicious" | "note";

/**
 * What a front end receives from a run, in order. `Finished` comes once, last.
 */
export type Update = { "events": Array<RunEvent> } | { "finished": Report };

export type NetworkPolicy = { mode: NetworkMode, 
/**
 * Whether packages may be downloaded from the user's own registries.
 */
registries: boolean, allow: Array<AllowRule>, 
/**
 * Single URLs that may be downloaded, wherever they redirect to.
 */
fetch: Array<string>, 
/**
 * Whether any download from a public host is really fetched, by its URL alone.
 */
follow_downloads: boolean, secrets: Array<SecretRule>, };

export type AllowRule = { 
/**
 * A name in lower case, an IPv4 address, `*.name` for every name under one, or `*` for all.
 */
host: string, 
/**
 * The allowed port. Null for any port.
 */
port: number | null, 
/**
 * The allowed HTTP methods. Empty for any method, and for traffic that is not HTTP.
 */
methods: Array<string>, 
/**
 * Globs of the allowed URL paths. Empty for any path.
 */
paths: Array<string>, };

/**
 * A token that the gateway adds to some requests. The token itself is never part of a profile.
 */
export type SecretRule = { 
/**
 * The variable that holds the token in the user's environment, and a placeholder in the program's.
 */
env: string, requests: AllowRule, header: string, 
/**
 * The header's value, with `{token}` in it.
 */
value: string, 
/**
 * Set for HTTP basic authentication, where the token is this user's password.
 */
user: string | null, };

/**
 * What the gateway adds to a `request`, `data` or `end` event.
 */
export type Traffic = { 
/**
 * An id shared by the events of one request and its answer, or of one stream that is not HTTP.
 */
exchange?: number, method?: string, url?: string, 
/**
 * The HTTP version, such as `HTTP/2.0`.
 */
version?: string, 
/**
 * The request's headers as the program sent them or, on `end`, the answer's.
 */
headers?: Array<[string, string]>, 
/**
 * What the program sent. An exchange keeps its first 64 KiB, over its `request` and `data` events.
 */
body?: Chunk, status?: number, 
/**
 * On `end`: the size of the whole body or stream, kept or not. `received_bytes` is the same for the other
 * direction.
 */
sent_bytes?: number, received_bytes?: number, 
/**
 * On `end`: the hash of a followed download that arrived whole.
 */
received_sha256?: string, 
/**
 * The markers that were found in this event. A look-up can have them too.
 */
markers?: Array<MarkerHit>, };

/**
 * A question about a host. The program waits until the user answers.
 */
export type HostQuestion = { question: number, host: string, port: number, 
/**
 * The question in words, such as "curl, started by install.sh, wants example.test:443".
 */
text: string, 
/**
 * Whether allowing the host lets through only requests that look like package downloads.
 */
downloads_only: boolean, 
/**
 * The time to answer in. After it, the host is denied.
 */
timeout_ms: number, };

export type HostChoice = "allow" | "deny" | "fake";

/**
 * How a question was settled. It holds for that host and port for the rest of the run.
 */
export type HostAnswer = { question: number, choice: HostChoice, 
/**
 * False when nobody answered.
 */
by_user: boolean, };

/**
 * A port in the sandbox that the user forwarded to their own browser.
 */
export type Preview = { port: number, url: string, warning: string, };

/**
 * One host, port and result, summed over a run.
 */
export type HostUse = { host: string, port: number, result: AttemptResult, requests: number, sent_bytes: number, received_bytes: number, 
/**
 * No ordinary step tried it.
 */
only_in_pass?: boolean, };

/**
 * The real hosts that a run could reach, and the warnings to show before it starts.
 */
export type ReachableHosts = { hosts: Array<RealHost>, 
/**
 * Credentials in the project, and registries that could not be learned.
 */
notices: Array<Problem>, };

/**
 * A host that a run can really reach without asking.
 */
export type RealHost = { 
/**
 * The host, as `HOST[:PORT]`.
 */
host: string, 
/**
 * What the host is for, such as "npm downloads".
 */
purpose: string, };

export type StdinKind = "pipe" | "network";

export type PackageScript = { package: string, 
/**
 * The script's name, such as `postinstall`.
 */
event: string, };

/**
 * The state of a process that was still running a second after the command's end.
 */
export type Survivor = "attached" | "detached";

/**
 * What the sandbox is made to look like.
 */
export type PretendOptions = { 
/**
 * Whether the sandbox has the variables of a CI job.
 */
ci: boolean, 
/**
 * Whether the program seems to be root, with stand-ins for sudo and throwaway system folders. There is no real
 * privilege.
 */
root: boolean, };

export type Allowance = { "kind": "fetch", url: string, } | { "kind": "follow_downloads" } | { "kind": "host", rule: AllowRule, } | { "kind": "registries" } | { "kind": "share", path: string, } | { "kind": "limit", limit: Limit, value: number, } | { "kind": "writable_project" } | { "kind": "pretend_ci" } | { "kind": "pretend_root" };

/**
 * One link of a finding's chain.
 */
export type Evidence = { kind: EvidenceKind, label: string, 
/**
 * The `seq` of the event behind this link. For a request, the one that carries the marker.
 */
event: number | null, };

export type EvidenceKind = "dependency" | "script" | "process" | "file" | "request" | "syscall";

export type SourceLine = { 
/**
 * The file's path, written as in a report's `changes`.
 */
file: string, 
/**
 * The line number, from 1.
 */
line: number, 
/**
 * The installed dependency that the file belongs to.
 */
package?: string, };

/**
 * An allowance that the user is offered for another run.
 */
export type RetryOffer = { 
/**
 * What the sandbox blocked or faked.
 */
because: string, 
/**
 * The offer's label, such as "Fetch this URL for real and run again".
 */
label: string, allowance: Allowance, };

/**
 * A decoy's marker or one of the project's own secrets, found in what the program sent.
 */
export type MarkerHit = { 
/**
 * The decoy's name, such as `ssh-key`. For one of the project's secrets, it begins with `project-`.
 */
decoy: string, 
/**
 * What the secret is, such as "your SSH key".
 */
what: string, place: MarkerPlace, 
/**
 * The encodings that had to be undone, outermost first, such as `base64`, `gzip`. Empty for plain text.
 */
encodings: Array<string>, 
/**
 * The part of the marker that was found.
 */
marker: string, 
/**
 * The decoded text around it, with `marker` in it.
 */
context: string, 
/**
 * The part of the name, URL, header or body that holds the marker, as sent. Null where that is not text, or not
 * all in one message.
 */
as_sent: string | null, };

export type MarkerPlace = "name" | "url" | "login" | "header" | "body" | "pieces";

/**
 * A file that the program wrote, ran, and then deleted or overwrote, or ran from memory, or text that it evaluated.
 */
export type DroppedFile = { 
/**
 * The file's path, or a phrase such as "text evaluated at index.js:3".
 */
path: string, size: number, 
/**
 * The file's hash. Null, like `kept_at`, once the limit on copies is reached.
 */
sha256: string | null, 
/**
 * The copy on this machine, which is not executable.
 */
kept_at: string | null, 
/**
 * For evaluated text: the interpreter, which is `python`, `node` or `bash`. Absent for a file.
 */
evaluated_by?: string, 
/**
 * For evaluated text: the line that evaluated it, where that is known.
 */
evaluated_at?: SourceLine, };

/**
 * One-line explanations, for people who are learning.
 */
export type Glossary = { syscalls: { [key in string]: string }, errors: { [key in string]: string }, 
/**
 * By path, with `~` for the home. A path stands for everything under it too, and the longest that matches
 * applies.
 */
paths: { [key in string]: string }, };

export type Scan = { 
/**
 * Where it came from, if it was fetched or read from standard input.
 */
source?: FetchedSource, entry_points: Array<EntryPoint>, findings: Array<Finding>, commands: Array<SuggestedCommand>, 
/**
 * How many files were looked at.
 */
files: number, 
/**
 * What could not be read, parsed or finished. A run can't be quiet while there is any.
 */
notices: Array<Problem>, 
/**
 * The kinds of code in the project, the largest first.
 */
languages: Array<Language>, 
/**
 * What the project's code, and that of the dependencies in its folder, can do.
 */
code: CodeReading, };

/**
 * A project's files of one kind of code.
 */
export type Language = { 
/**
 * Such as "Python" or "Elixir".
 */
name: string, files: number, 
/**
 * The first few of those files, relative to the project.
 */
examples: Array<string>, 
/**
 * Whether Belljar knows how such code is installed and started.
 */
is_understood: boolean, 
/**
 * Whether it is a main part of the project, rather than a helper or an example.
 */
is_main: boolean, };

/**
 * Code that runs without being asked for by name.
 */
export type EntryPoint = { 
/**
 * The file's path, relative to the project.
 */
file: string, 
/**
 * The line number, from 1.
 */
line: number, trigger: Trigger, kind: EntryPointKind, 
/**
 * The command line, the code or the setting, as written.
 */
command: string, 
/**
 * When it is triggered, such as "VS Code runs this task when the folder is opened."
 */
when: string, 
/**
 * For a command, the folder that it runs in, relative to the project. Empty for the project itself.
 */
folder: string, 
/**
 * For one of a package's scripts, its name.
 */
script?: string, 
/**
 * Whether a vetting must exercise it to be quiet.
 */
runnable: boolean, 
/**
 * In a report: whether the run was seen to exercise it.
 */
exercised: boolean, };

export type Trigger = "open" | "git" | "install" | "build" | "start";

export type EntryPointKind = "command" | "code" | "setting";

/**
 * A harmless project that comes with Belljar.
 */
export type Example = { name: string, title: string, summary: string, };

/**
 * A step as it is proposed and edited.
 */
export type PlanStep = { label: string, kind: StepKind, 
/**
 * The command, as it would be typed in a shell.
 */
line: string, 
/**
 * A profile's name or file.
 */
profile: string, 
/**
 * How long the step is watched. Reaching this bound counts as finishing. Null for a step that must finish.
 */
bound_ms: number | null, 
/**
 * Whether the step runs under a pretended root, whatever its profile says.
 */
pretend_root: boolean, 
/**
 * Whether the step's purpose is to install something on the machine. Its own programs, services and start-up
 * lines are then listed, and are findings only if they do more than an honest installer's would.
 */
installer: boolean, };

export type StepKind = "open" | "install" | "start" | "test" | "trigger";

/**
 * A step has begun. Process ids start again with each step.
 */
export type StepStart = { 
/**
 * The step's index in the run's `plan`. Passes are numbered on from its end.
 */
index: number, label: string, command: Array<string>, 
/**
 * The step's profile, with the step's bound as its time limit.
 */
profile: Profile, layers: Layers, real_hosts: Array<RealHost>, 
/**
 * Set for a pass.
 */
pass?: Pass, };

export type StepEnd = { index: number, label: string, 
/**
 * How the step ended. Null for a step that could not be started.
 */
outcome: Outcome | null, 
/**
 * Whether the step was ended because its time was up, as planned.
 */
reached_bound: boolean, summary: string, 
/**
 * Set for a pass.
 */
pass?: Pass, };

/**
 * What makes a step a pass. It starts from a fork of the run's files, and has only the fake internet.
 */
export type Pass = { kind: PassKind, method: PassMethod, 
/**
 * Why the pass was chosen, as a sentence. It can name the project's files.
 */
cause: string, 
/**
 * What sets this pass apart, such as "only on a CI server". Empty where its `stimulus` events say it all.
 */
condition: string, 
/**
 * The index of the step or the earlier pass whose code it sets off.
 */
repeats: number, };

export type PassKind = "use_it" | "change_its_world" | "answer_it";

/**
 * How a pass sets code off.
 */
export type PassMethod = "requests" | "calls" | "commands" | "mcp" | "prompts" | "ci" | "later" | "windows" | "macos" | "page" | "luck" | "reply";

/**
 * What a pass does next. A finding that follows names it as what set the code off.
 */
export type Stimulus = { 
/**
 * A phrase that completes "It happened …", such as "after 48 hours". Empty once the last stimulus is over.
 */
text: string, };

/**
 * One line of the history.
 */
export type RunSummary = { id: string, started_at_ms: number, path: string, 
/**
 * Where it came from, if it was fetched or read from standard input.
 */
source?: FetchedSource, command: Array<string>, profile: string, 
/**
 * Whether it is a vetting.
 */
is_vetting: boolean, 
/**
 * The run that this one continued, which may have been deleted since.
 */
from: string | null, input_sha256: string | null, 
/**
 * How the run ended. Null, like `verdict`, while it is running.
 */
outcome: Outcome | null, 
/**
 * Whether the time limit in `outcome` was only the last step's planned bound.
 */
reached_bound: boolean, 
/**
 * The report's `summary`, if the program failed or reached a limit.
 */
failure?: string, verdict: Verdict | null, 
/**
 * The summaries of its worst few findings.
 */
findings: Array<string>, 
/**
 * The first few hosts that it tried to reach.
 */
hosts: Array<string>, changes: number, disk_bytes: number, 
/**
 * A pinned run is never removed to make room.
 */
pinned: boolean, };

export type History = { 
/**
 * The runs, the newest first.
 */
runs: Array<RunSummary>, 
/**
 * The size of the whole store, with the copies of originals and the unpacked archives that runs share.
 */
disk_bytes: number, retention: Retention, 
/**
 * The runs that were removed to make room in the last 7 days, the latest first.
 */
removed: Array<RemovedRun>, 
/**
 * Runs that could not be read.
 */
problems: Array<Problem>, };

/**
 * A run that was removed to make room.
 */
export type RemovedRun = { id: string, path: string, removed_at_ms: number, 
/**
 * What kind of run it was, such as "a batch's result".
 */
reason: string, };

/**
 * The history's limits. Past either, the least valuable runs are removed. Pinned runs and recent work stay.
 */
export type Retention = { runs: number, bytes: number, };

export type ChangeDetail = { 
/**
 * The file before the run. Null for one that was added. For a renamed file, as it was under its old name.
 */
before: FileState | null, 
/**
 * The file after the run. Null for one that was deleted.
 */
after: FileState | null, 
/**
 * The last process that was seen to touch the file.
 */
by: ChangeAuthor | null, 
/**
 * The generated folder that the file is in, such as `node_modules`. Views fold these folders.
 */
bulk: string | null, 
/**
 * The path: relative inside the project, `~/…` in the home, absolute elsewhere.
 */
path: string, change: ChangeKind, 
/**
 * The old path of a renamed file.
 */
from?: string, type: EntryKind, };

export type FileState = { type: EntryKind, 
/**
 * The permission bits, set-id and sticky included.
 */
mode: number, size: number, 
/**
 * What a link points at.
 */
target: string | null, 
/**
 * The hash of a regular file. In a list of changes, only `before` has it.
 */
sha256: string | null, };

export type ChangeAuthor = { pid: number, 
/**
 * The program, or the script that an interpreter ran.
 */
name: string, 
/**
 * The `seq` of the event that touched the file.
 */
event: number, };

export type FileDiff = { contents: ContentDiff, 
/**
 * The file before the run. Null for one that was added. For a renamed file, as it was under its old name.
 */
before: FileState | null, 
/**
 * The file after the run. Null for one that was deleted.
 */
after: FileState | null, 
/**
 * The last process that was seen to touch the file.
 */
by: ChangeAuthor | null, 
/**
 * The generated folder that the file is in, such as `node_modules`. Views fold these folders.
 */
bulk: string | null, 
/**
 * The path: relative inside the project, `~/…` in the home, absolute elsewhere.
 */
path: string, change: ChangeKind, 
/**
 * The old path of a renamed file.
 */
from?: string, type: EntryKind, };

export type ContentDiff = { "kind": "same" } | { "kind": "text", hunks: Array<Hunk>, } | { "kind": "binary", format: string, } | { "kind": "unknown", reason: string, };

export type Hunk = { 
/**
 * The number of the hunk's first line in the old file, from 1.
 */
old_start: number, new_start: number, lines: Array<DiffLine>, };

export type DiffLine = { kind: DiffLineKind, 
/**
 * The line, with its line end if it has one.
 */
text: string, };

export type DiffLineKind = "same" | "added" | "removed";

export type KeepRequest = { 
/**
 * The paths that the user named, as in a report's `changes`. A folder stands for everything under it. With no
 * `ticked` either, all of the project's changes are meant.
 */
paths: Array<string>, 
/**
 * More paths to keep, which don't count as chosen by name.
 */
ticked: Array<string>, 
/**
 * The folder to save the files in. Null to apply them to the original.
 */
to: string | null, 
/**
 * The user knows that the run was found dangerous.
 */
confirmed: boolean, 
/**
 * The user has seen that something is left out, and wants the rest all the same.
 */
partial: boolean, };

/**
 * What keeping would do, or did.
 */
export type KeepSummary = { 
/**
 * The folder that is written.
 */
target: string, kept: Array<Change>, left_out: Array<Exclusion>, 
/**
 * The files that are kept without the set-id bit that the run gave them.
 */
set_id_dropped: Array<string>, 
/**
 * What prevents keeping anything, such as a file that has changed since the run.
 */
conflicts: Array<Exclusion>, 
/**
 * The run was found dangerous, and the request is not `confirmed`.
 */
needs_confirmation: boolean, };

/**
 * Some of the rows that the tree has while the same folders are open.
 */
export type ChangePage = { 
/**
 * A hash of the tree, which ties its leaves' numbers to their paths.
 */
tree: number, 
/**
 * How many rows there are, not counting those in folded folders.
 */
total: number, from: number, rows: Array<ChangeRow>, 
/**
 * The first of all the rows that is not a folder.
 */
first_file: ChangeRow | null, };

export type ChangeRow = { 
/**
 * Its number in the whole tree.
 */
id: number, 
/**
 * Its position among the rows.
 */
index: number, 
/**
 * The path as a report writes it. The project itself is `.`, and the home is `~`.
 */
path: string, depth: number, 
/**
 * The change to this path. Null for a folder that only has changes inside it.
 */
change: ChangeDetail | null, has_children: boolean, 
/**
 * Tools generate this folder.
 */
bulk: boolean, open: boolean, 
/**
 * A leaf is a row without children. The leaves are numbered in order, so those at or under a row are a range.
 */
first_leaf: number, leaves: number, };

/**
 * The leaves that the user has ticked.
 */
export type TickedLeaves = { 
/**
 * The `tree` of the pages that showed them.
 */
tree: number, 
/**
 * Each range's first leaf, and the one after its last. The ranges are in order, and don't touch.
 */
ranges: Array<[number, number]>, };

/**
 * As much of a `KeepSummary` as the window shows at once, and the whole length of each of its lists.
 */
export type KeepPage = { shown: KeepSummary, 
/**
 * How many kept changes come before those that are shown. The other lists are shown from their start.
 */
from: number, kept: number, left_out: number, set_id_dropped: number, conflicts: number, };

export type Exclusion = { path: string, reason: string, 
/**
 * Whether naming this path itself would keep it.
 */
can_be_named: boolean, };

/**
 * The differences between two runs. Process ids, times, markers and temporary names are ignored.
 */
export type Comparison = { first: RunSummary, second: RunSummary, 
/**
 * What the second run does that the first didn't, in a sentence.
 */
headline: string, 
/**
 * How their code differs. Null if they had the same input and the same dependencies.
 */
upgrade: Upgrade | null, new_findings: Array<Finding>, gone_findings: Array<Finding>, hosts: Differences, programs: Differences, 
/**
 * The files that were read or tried, apart from routine ones.
 */
files_read: Differences, files_changed: Differences, refused_calls: Differences, };

export type Differences = { 
/**
 * The items that only the second run has.
 */
new: Array<string>, 
/**
 * The items that only the first run has.
 */
gone: Array<string>, 
/**
 * How many items both runs have.
 */
same: number, 
/**
 * New items that the upgrade accounts for, or that differ from a gone one only by a version or a hash.
 */
folded_new?: Array<string>, 
/**
 * The same for items that are gone.
 */
folded_gone?: Array<string>, };

export type ExportFormat = "html" | "markdown" | "sarif" | "jsonl";

export type TerminalSize = { columns: number, rows: number, };

export type Artifact = { 
/**
 * The path, as the run's changes list it.
 */
path: string, kind: ArtifactKind, size: number, 
/**
 * The run was dangerous, so saving the file has to be confirmed.
 */
needs_confirmation: boolean, };

/**
 * What a file's name says that it is.
 */
export type ArtifactKind = "picture" | "table";

export type ArtifactList = { first: Array<Artifact>, 
/**
 * How many there are, with those past the end of `first`.
 */
total: number, };

/**
 * The first rows and columns of a table.
 */
export type TableExcerpt = { 
/**
 * Rows can differ in length.
 */
rows: Array<Array<string>>, 
/**
 * How many rows were read, with those past the end of `rows`.
 */
row_count: number, 
/**
 * The length of the longest row that was read.
 */
column_count: number, 
/**
 * The file goes on past what was read.
 */
has_unread_part: boolean, 
/**
 * A cell in `rows` was shortened.
 */
has_cut_cell: boolean, 
/**
 * The text is not Unicode, so it was read as Windows-1252.
 */
is_encoding_guessed: boolean, };

export type Upgrade = { 
/**
 * The project's own files that differ. One whose name differs only by a version or a hash has its old name in `from`.
 */
files: Array<ChangeDetail>, same_files: number, dependencies: Array<DependencyChange>, same_dependencies: number, install_scripts: Array<ScriptChange>, capabilities: Array<NewCapability>, 
/**
 * Sentences on what could not be compared.
 */
gaps: Array<string>, };

export type DependencyChange = { name: string, change: DependencyChangeKind, 
/**
 * The versions that the first run had.
 */
before: Array<string>, 
/**
 * The versions that the second run had.
 */
after: Array<string>, };

/**
 * The values are in the order in which they are listed.
 */
export type DependencyChangeKind = "content" | "added" | "version" | "removed";

/**
 * An install script that the second run's code has.
 */
export type ScriptChange = { 
/**
 * The dependency's name. Null for the project's own.
 */
package: string | null, change: ScriptChangeKind, 
/**
 * Such as `postinstall: node setup.js`, or `setup.py`.
 */
script: string, 
/**
 * What it was, if its text has changed.
 */
before: string | null, };

/**
 * The values are in the order in which they are listed.
 */
export type ScriptChangeKind = "new" | "changed" | "same";

/**
 * Something that a package can do in the second run, and could not in the first.
 */
export type NewCapability = { 
/**
 * The dependency's name. Null for the project's own code.
 */
package: string | null, capability: Capability, 
/**
 * Whether the second run saw it happen.
 */
did: boolean, 
/**
 * A line to look at. Null if reading found none.
 */
place: SensitivePlace | null, };

/**
 * The table `window` of the settings. A value that can't be used is at its default here, and is named in `problems`.
 */
export type WindowSettings = { theme: Theme, text_size: TextSize, 
/**
 * The profile that one command starts with. Empty for the one that was used last.
 */
default_profile: string, problems: Array<Problem>, };

/**
 * One key of the table `window`, with its value.
 */
export type WindowSetting = { "theme": Theme } | { "text_size": TextSize } | { "default_profile": string };

export type Theme = "desktop" | "light" | "dark";

export type TextSize = "small" | "normal" | "large" | "larger" | "largest";

/**
 * How the user chose to run something. A vetting's steps have profiles of their own.
 */
export type RunChoice = { "kind": "vetting" } | { "kind": "command", profile: string, };

/**
 * An earlier choice, and what it was made for.
 */
export type PastChoice = { choice: RunChoice, 
/**
 * It was for the project that is asked about, and not for another that once had the same path.
 */
is_same_project: boolean, 
/**
 * It was for a snippet or a lone file, which Belljar neither fetched nor unpacked.
 */
is_script: boolean, };

/**
 * What the user can tell a live run to do. It acts on the whole process tree of the step under way.
 */
export type RunCommand = "stop" | "pause" | "resume" | { "extend": { ms: number, } } | { "answer": { question: number, choice: HostChoice, } } | { "resize": TerminalSize };

/**
 * The part of Belljar that started a run.
 */
export type Frontend = "window" | "command_line" | "agent";

/**
 * The language of pasted code.
 */
export type SnippetLanguage = "shell" | "python" | "javascript";

/**
 * The files that the page asks about or wants run.
 */
export type RunSubject = { id: number, include_folder: boolean, } | { run: string, };

/**
 * The page's request to start a run.
 */
export type StartRequest = { subject: RunSubject, task: RunTask, allowances: Array<Allowance>, trace_all: boolean, };

/**
 * One command or a whole vetting. Profiles are given by name, never by path.
 */
export type RunTask = { "kind": "command", line: string, profile: string, } | { "kind": "vetting", steps: Array<PlanStep>, quick: boolean, };

/**
 * What the page is told of one run: `started`, then updates up to the report, or `lost` in the report's place.
 */
export type RunMessage = { "started": RunInfo } | { "update": Update } | { "lost": Problem };

/**
 * What the page is told without asking.
 */
export type AppEvent = { "kind": "drag", over: boolean, } | { "kind": "opened", paths: Array<OpenedPath>, problem: Problem | null, } | { "kind": "source_dropped", text: string, } | { "kind": "show", run: string, } | { "kind": "show_unsaved" } | { "kind": "external_run", info: RunInfo, frontend: Frontend, };

/**
 * A path that the user opened. The page knows it by its number and its file name only.
 */
export type OpenedPath = { id: number, name: string, 
/**
 * It is a URL, a package or a pasted line, which is fetched when it is prepared.
 */
is_remote: boolean, 
/**
 * It came from a second launch, or from any other program on the session bus.
 */
handed_over: boolean, 
/**
 * The stored run that it was opened to repeat, whose choices it starts with.
 */
again: string | null, };

export type CodeReading = { 
/**
 * The project's own code, and then its dependencies by name.
 */
packages: Array<PackageCode>, skipped: Array<SkippedFile>, 
/**
 * The fixed URLs that the project's own code, or a flow in a dependency, would contact.
 */
urls: Array<string>, };

/**
 * The code of the project itself, or of one dependency.
 */
export type PackageCode = { 
/**
 * The dependency's name. Null for the project's own code.
 */
name: string | null, version: string | null, 
/**
 * Where its files are, written as in a report's `changes`. Empty for the project's own code.
 */
folder: string, 
/**
 * How many of its files were read.
 */
files: number, 
/**
 * A hash of the names and contents of those files.
 */
sha256: string, 
/**
 * The scripts that run when it is installed, such as `postinstall: node setup.js`.
 */
install_scripts: Array<string>, capabilities: Array<CapabilityUse>, 
/**
 * Its places, those in flows first. `capabilities` counts any that are left out.
 */
places: Array<SensitivePlace>, };

/**
 * Something sensitive that code can do.
 */
export type Capability = "secrets" | "environment" | "network" | "programs" | "evaluation" | "start_up";

/**
 * What a package can do of one capability, and whether it did.
 */
export type CapabilityUse = { capability: Capability, 
/**
 * How many places the reading found.
 */
places: number, 
/**
 * How many of those ran.
 */
ran: number, 
/**
 * Whether the run saw the package do it, at one of those places or elsewhere.
 */
did: boolean, };

/**
 * A sensitive place in the code.
 */
export type SensitivePlace = { capability: Capability, 
/**
 * The file's path, written as in a report's `changes`.
 */
file: string, 
/**
 * The first and last line of the call or command, from 1.
 */
line: number, end_line: number, 
/**
 * What is used there, such as `https.request` or `~/.ssh/id_rsa`.
 */
what: string, 
/**
 * The outermost named function that holds it, as `name` or `Class.method`.
 */
function?: string, 
/**
 * Whether it is one end of a flow.
 */
in_flow: boolean, 
/**
 * In a report: whether the run was seen to reach it.
 */
ran: boolean, };

/**
 * A file of code that was not read, or not all of it.
 */
export type SkippedFile = { file: string, 
/**
 * The end of a sentence about the file, such as "is larger than 16 MiB".
 */
reason: string, };

/**
 * A host, URL or hash for a reviewer to look up or block.
 */
export type Indicator = { kind: IndicatorKind, value: string, 
/**
 * Where it is from, such as "contacted" or "in the code".
 */
seen: string, };

export type IndicatorKind = "host" | "url" | "sha256";

/**
 * A `KeepRequest` as the page gives it, with numbers in place of the ticked paths and the destination's.
 */
export type KeepSelection = { named: Array<string>, ticked: TickedLeaves, 
/**
 * The number of a folder that the user picked. Null for the original.
 */
destination: number | null, confirmed: boolean, partial: boolean, };

/**
 * How Belljar is set up on this desktop.
 */
export type DesktopSettings = { 
/**
 * A double-click on a script opens Belljar.
 */
opens_scripts: boolean, 
/**
 * The desktop entry that `opens_scripts` needs is installed.
 */
installed: boolean, has_tray: boolean, version: string, };

/**
 * What Belljar fetched or read from standard input, pinned to the bytes that it got.
 */
export type FetchedSource = { 
/**
 * The URL, a package such as `npm:left-pad@1.3.0`, or `standard input`.
 */
name: string, kind: SourceKind, 
/**
 * The address that the bytes came from after any redirects, without its query. Null for standard input.
 */
url: string | null, 
/**
 * For a package, the version that was chosen.
 */
version: string | null, 
/**
 * For a package, when its registry says that it was published, in milliseconds since 1970, UTC.
 */
published_at_ms?: number, 
/**
 * For a repository, the commit that was checked out.
 */
commit: string | null, 
/**
 * For an archive or a file, the hash of what arrived.
 */
sha256: string | null, 
/**
 * The name that a file was saved under, or the part of a repository that the URL named.
 */
path: string | null, 
/**
 * For a pasted line, the command that runs the saved script with the line's interpreter, variables and arguments.
 */
command: string | null, 
/**
 * Sentences on what belongs to it and was not fetched, such as submodules. Each is a doubt.
 */
unfetched: Array<string>, };

export type SourceKind = "git" | "archive" | "system_package" | "file";
