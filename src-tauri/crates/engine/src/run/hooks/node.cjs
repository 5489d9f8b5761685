// Tells Belljar which line of a Node program is about to use a file or the network, start a program, read the
// environment or evaluate text. Every Node process in a sandbox preloads it, so it is one file, loads next to nothing,
// and keeps to syntax that Node 12 can parse.
/* global Buffer, module, process, require, __filename */
/* eslint-disable @typescript-eslint/no-require-imports -- Node preloads only CommonJS. */
"use strict";

const fs = require("fs");
const { dirname, resolve } = require("path");

const { Error, Function, Map, Proxy, RegExp, Set, URL, eval: realEval } = globalThis;
const { apply, construct, defineProperty, get, getOwnPropertyDescriptor, ownKeys, set } = Reflect;
const { deleteProperty, getPrototypeOf, setPrototypeOf } = Reflect;
const { existsSync, openSync, readFileSync } = fs;
const { cwd, env: realEnv, moduleLoadList } = process;
const Module = module.constructor;
const { _load: load } = Module;

const MAX_FRAMES = 8;
const MAX_PATH_BYTES = 3999;
const MAX_TEXT_BYTES = 256 * 1024;
/** How much is told for one calling line, and looked at in one thread. Busy tools would otherwise be slowed down. */
const BUDGETS = {
    ordinaryRead: { line: 10, thread: 100 },
    ordinaryWrite: { line: 40, thread: 1000 },
    otherFile: { line: 2000, thread: 20000 },
    ownText: { line: 32, thread: 200, bytes: 2 << 20 },
    installedText: { line: 4, thread: 50, bytes: 1 << 20 },
    untoldInFolder: 10,
    evaluations: 2000,
    readsOfVariable: 200,
};

const spent = new Map();
/** Takes an amount from a budget, and returns whether there was enough. */
function spend(key, budget, amount = 1) {
    const total = (spent.get(key) || 0) + amount;
    if (total <= budget) spent.set(key, total);
    return total <= budget;
}

function attempt(action, first, second) {
    try {
        return action(first, second);
    } catch {
        // The act goes untold. If the program's arguments were at fault, Node is about to say so.
    }
}

/** A program can read its last match from `RegExp`, so after a match of the hook's own, the same one is made again. */
function matchAgain({ input, start, match, groups }) {
    if (RegExp.input === input && RegExp.lastMatch === match) return;
    while (groups[groups.length - 1] === "") groups.pop();
    const ahead = (group) => `(?=[^]{${input.indexOf(group, start) - start}}([^]{${group.length}}))`;
    const pattern = new RegExp(`${groups.map(ahead).join("")}[^]{${match.length}}`, "y");
    pattern.lastIndex = start;
    pattern.test(input);
}

function lastMatch() {
    const { input, leftContext, lastMatch: match, $1, $2, $3, $4, $5, $6, $7, $8, $9 } = RegExp;
    return { input, start: leftContext.length, match, groups: [$1, $2, $3, $4, $5, $6, $7, $8, $9] };
}

let isLooking = false;
/** Runs the hook's own work, which must neither throw nor be told of. */
function quietly(look, first, second) {
    if (isLooking) return;
    const match = attempt(lastMatch);
    isLooking = true;
    try {
        return attempt(look, first, second);
    } finally {
        isLooking = false;
        attempt(matchAgain, match);
    }
}

// Stacks

const RUNTIME_FILE = /^(node:|internal\/)/;
/** Node 14 and older name their public modules like this. */
const OLD_RUNTIME_FILE = parseInt(process.versions.node) < 15 ? /^\w+\.js$/ : RUNTIME_FILE;
const isInstalled = (file) => file.includes("/node_modules/");
const isBelljars = (file) => file.startsWith("/run/belljar/");
const isProjects = (file) => file.startsWith("/project/") && !isInstalled(file);
/** By the name that evaluated text was given, the frame that evaluated it. */
const evaluators = new Map();
let spareError;

function callSites(depth) {
    const settings = { prepareStackTrace: (_, sites) => sites, stackTraceLimit: depth };
    let type = Error;
    if (globalThis.Error !== Error || !Object.isExtensible(Error)) {
        // The program's `Error` is replaced or frozen. A context of the hook's own takes a millisecond to make.
        type = spareError = spareError || builtIn("vm").runInNewContext("Error");
    }
    const before = Object.keys(settings).map((name) => [name, getOwnPropertyDescriptor(type, name)]);
    try {
        for (const [name] of before) defineProperty(type, name, { value: settings[name], configurable: true });
        const sites = new type().stack;
        // V8 gives text while it is in the middle of formatting another stack.
        return Array.isArray(sites) ? sites : [];
    } finally {
        for (const [name, descriptor] of before) {
            if (descriptor) defineProperty(type, name, descriptor);
            else deleteProperty(type, name);
        }
    }
}

const pathOf = (name) => (name.startsWith("file://") ? decodeURIComponent(new URL(name).pathname) : name);
const files = new Map();
/** Bundlers add a query to the name of a module's file. */
function fileOf(name) {
    if (files.size > 10000) files.clear();
    if (!files.has(name)) files.set(name, pathOf(name).replace(/^(\/[^?]*)\?[^/]*$/, "$1"));
    return files.get(name);
}

/** The file and line of a call site. For evaluated text, they are those of the code that evaluated it. */
function frameOf(site, name) {
    let line;
    if (site.isEval())
        [, name = "", line] = /\(((?:file:\/)?\/.*|[^()]*):(\d+):\d+\)+$/.exec(site.getEvalOrigin()) || [];
    const file = fileOf(name);
    if (evaluators.has(file)) return evaluators.get(file);
    return file.startsWith("/") ? { file, line: line || site.getLineNumber() } : undefined;
}

/**
 * `runtime` names the files of Node's that lie between the hook and the nearest other code, `caller` is that code's
 * file, and `frames` are the ones to tell. Code from a command line has no file.
 */
function readStack(depth = 200) {
    const stack = { runtime: "", caller: undefined, isEvaluated: false, frames: [] };
    const { frames } = stack;
    let hasProjects = false;
    for (const site of callSites(depth)) {
        const name = site.getFileName() || "";
        if (!site.isEval() && (name === __filename || !(name || site.getLineNumber()))) continue;
        if (!evaluators.has(name) && (RUNTIME_FILE.test(name) || OLD_RUNTIME_FILE.test(name))) {
            if (stack.caller === undefined) stack.runtime += `${name} `;
            continue;
        }
        const frame = frameOf(site, name);
        if (stack.caller === undefined) {
            stack.caller = frame ? frame.file : "";
            stack.isEvaluated = site.isEval() || evaluators.has(name);
        }
        if (!frame || isBelljars(frame.file)) continue;
        const last = frames[frames.length - 1];
        if (last && last.file === frame.file && Number(last.line) === Number(frame.line)) continue;
        hasProjects = hasProjects || isProjects(frame.file);
        if (frames.length < MAX_FRAMES) frames.push(frame);
        else if (hasProjects) frames[MAX_FRAMES - 1] = frame;
        if (hasProjects && frames.length === MAX_FRAMES) break;
    }
    return stack;
}

// Messages

/** By kind and subject, the frames that were told last. */
const told = new Map();

/** Belljar sees the attempt, and the path does not exist. */
const say = (message) => attempt(openSync, `/run/belljar/tell/${message}`, "r");
const encode = (part) =>
    part.replace(/[%/\0]|^\.\.?$/g, (text) =>
        text[0] === "." ? "%2E".repeat(text.length) : encodeURIComponent(text),
    ) || "-";
const encodeFrames = (frames) => frames.map(({ file, line }) => `/${line}:${encode(file)}`).join("");

const innermost = ({ frames }) => encodeFrames(frames.slice(0, 1));

function tell(kind, subject, frames) {
    const start = `at/${kind}/${encode(subject)}`;
    const room = MAX_PATH_BYTES - Buffer.byteLength(`/run/belljar/tell/${start}`);
    if (room < 0) return;
    const end = encodeFrames(frames);
    if (Buffer.byteLength(end) > room) {
        const nearest = frames.find(({ file }) => isProjects(file));
        const dropped = frames.filter((frame) => frame !== nearest).pop() || nearest;
        return tell(
            kind,
            subject,
            frames.filter((frame) => frame !== dropped),
        );
    }
    // Node and graceful-fs often finish an act in a later turn, when the program's frames are gone.
    const isSequel = frames.every(({ file }) => file.includes("/graceful-fs/"));
    if (kind !== "exec" && told.has(start) && (isSequel || end === told.get(start))) return;
    told.set(start, end);
    say(start + end);
}

const isDrivers = ({ caller = "" }) => isBelljars(caller);

// Watching calls
//
// A wrapper written in JavaScript would be the real function's caller. `import()` in the text of a `new Function` would
// then resolve from this file, and an uncaught error would quote it. So a watched call is two steps of the engine's own
// `reduce`: the first looks at the arguments and returns, and the second is the real call, bound to them.

const [looks, proxies] = [new Map(), new Map()];
const [lookFor, proxyFor] = [looks.get.bind(looks), proxies.get.bind(proxies)];
let secondStep;

/** An `apply` trap is given `this` and the arguments, and a `construct` trap the arguments and `new.target`. */
function firstStep(_, __, given) {
    // The program may have changed how lists are iterated.
    const { 0: real, 1: second, 2: third } = given[0];
    if (typeof third === "function") {
        quietly(lookFor(real), second);
        secondStep = apply(bind, construct, [null, real, second, third === proxyFor(real) ? real : third]);
    } else {
        quietly(lookFor(real), third, second);
        secondStep = apply(bind, apply, [null, real, second, third]);
    }
}

/** The two steps, as a list. Stacks show this name. */
class Belljar {
    get length() {
        // A script's timeout can end a call between its steps.
        secondStep = undefined;
        return 2;
    }
}
/** What a watched call adds to the stack of an error. */
const ADDED_FRAME = /\n +at Belljar\.reduce \(<anonymous>\)/g;
const { bind, call } = Function.prototype;
const step = new Proxy(() => {}, {
    get apply() {
        const trap = secondStep || firstStep;
        secondStep = undefined;
        return trap;
    },
});
const takeSteps = Array.prototype.reduce.bind(Object.assign(new Belljar(), [0, 1]), step);
/** Hands its arguments to `takeSteps` as one list. Each `call` drops one of those that come before the list. */
const trap = new Proxy(() => {}, { apply: call.bind(call.bind(takeSteps)) });
const TRAPS = { __proto__: null, apply: trap, construct: trap };

function watched(real, look, traps) {
    if (typeof real !== "function" || looks.has(real)) return proxies.get(real) || real;
    const proxy = new Proxy(real, traps);
    proxies.set(real, proxy);
    looks.set(real, look).set(proxy, look);
    if (/^[A-Z]/.test(real.name) && real.prototype) defineProperty(real.prototype, "constructor", { value: proxy });
    return proxy;
}

/** Has `look` called with the arguments and `this` before each call of a function. It may change the arguments. */
function watch(holder, name, look, traps = TRAPS) {
    const descriptor = getOwnPropertyDescriptor(holder, name);
    if (!descriptor) return;
    if (!descriptor.get) return void defineProperty(holder, name, { value: watched(descriptor.value, look, traps) });
    // Node loads this one when it is first asked for. Copies of the accessor, such as graceful-fs makes, outlive that.
    let isLazy = true;
    const restore = () => {
        const wasLazy = isLazy;
        isLazy = false;
        return wasLazy && defineProperty(holder, name, descriptor);
    };
    defineProperty(holder, name, {
        get() {
            if (restore()) set(holder, name, watched(holder[name], look, traps));
            return holder[name];
        },
        set(value) {
            restore();
            apply(descriptor.set, this, [value]);
        },
    });
}

function hideFromStack(error) {
    const stack = error && error.stack;
    if (typeof stack === "string" && stack.search(ADDED_FRAME) >= 0) error.stack = stack.replace(ADDED_FRAME, "");
}

// Files

const READERS = "readFile readdir opendir openAsBlob createReadStream ReadStream FileReadStream";
const WRITERS = "writeFile appendFile truncate createWriteStream WriteStream FileWriteStream";
const CHANGERS = "unlink rm rmdir mkdir chmod chown lchown utimes lutimes";
const TAKING_TWO = "rename copyFile cp link symlink";
/** Where tools keep their many files. Hidden files in the project, such as Git's hooks, are not among them. */
const ORDINARY_FILE = /^\/tmp\/|^\/project(?!.*\/\.)(\/|$)|\/(node_modules|\.cache|\.npm)\//;
/** Modules, and the temporary files in which test runners hand them to their workers. */
const UNTOLD_READ = /\.([cm]?[jt]sx?|map)$|^\/tmp\//;
const TOOLS_CACHE = /\/node_modules\/\.(cache|vite|vitest)\//;

/** Folders in which a line goes on working after its budget is spent, as a tool does in its cache. */
const busyFolders = new Set();
const modulesRead = new WeakSet();
/** Whether Node's loader has read a module, and is yet to compile it. */
let isLoading = false;

/** The first read of a module that is not loaded yet is the loader's. To know that takes no stack. */
function isReadToLoad(path) {
    const entry = typeof path === "string" && !path.endsWith(".json") && require.cache[path];
    if (!entry || entry.loaded || modulesRead.has(entry)) return false;
    modulesRead.add(entry);
    isLoading = true;
    return true;
}

function tellFile(given, isRead) {
    const name = given instanceof URL ? pathOf(given.href) : Buffer.isBuffer(given) ? given.toString() : given;
    if (typeof name !== "string" || isBelljars(name) || (isRead && isInstalled(name) && !name.includes(".."))) return;
    const path = name.startsWith("/") ? resolve(name) : resolve(cwd(), name);
    const kind = !ORDINARY_FILE.test(path) ? "otherFile" : isRead ? "ordinaryRead" : "ordinaryWrite";
    const isUntold = isRead ? isInstalled(path) || UNTOLD_READ.test(path) : TOOLS_CACHE.test(path);
    if (kind !== "otherFile" && (isUntold || busyFolders.has(dirname(path)))) return;
    if (!spend(kind, BUDGETS[kind].thread)) return;
    const { runtime, frames } = readStack();
    // Credentials in a JSON file can be taken with `require`.
    const isData = kind === "otherFile" && path.endsWith(".json");
    if (!isData && /internal\/(modules|source_map)\//.test(runtime)) return;
    // One line of a library such as fs-extra serves many of the project's.
    const lines = [frames[0], frames.find(({ file }) => isProjects(file))].filter(Boolean);
    if (spend(kind + encodeFrames(lines), BUDGETS[kind].line)) tell("file", path, frames);
    else if (!spend(`folder ${dirname(path)}`, BUDGETS.untoldInFolder)) busyFolders.add(dirname(path));
}

function watchFiles(functions) {
    const groups = [
        [READERS, ([path]) => isReadToLoad(path) || tellFile(path, true)],
        [`${WRITERS} ${CHANGERS}`, ([path]) => tellFile(path, false)],
        [TAKING_TWO, ([from, to]) => [from, to].forEach((path) => tellFile(path, false))],
        ["open", ([path, flags]) => tellFile(path, !flags || flags === "r" || typeof flags === "function")],
    ];
    for (const [names, look] of groups) {
        for (const name of names.split(" ")) {
            watch(functions, name, look);
            watch(functions, `${name}Sync`, look);
        }
    }
}

// The network

function tellHost(host, { frames } = readStack()) {
    if (typeof host === "string") tell("network", host.replace(/^\[(.*)\]$/, "$1"), frames);
}

const hostOf = (address) => new URL(typeof address === "string" ? address : address.href || address.url).hostname;

function lookAtConnection(args) {
    // Node's own callers pass their arguments on as one list.
    const [first, second] = Array.isArray(args[0]) ? args[0] : args;
    if (typeof first === "object") tellHost(first.path || first.host || "localhost");
    else if (Number.isNaN(Number(first))) tellHost(first);
    else tellHost(typeof second === "string" ? second : "localhost");
}

/** A request may use a connection that is open already. */
const watchAgent = (prototype) => watch(prototype, "addRequest", ([request]) => tellHost(request.host));

function watchLookups(functions) {
    for (const holder of [functions, functions.Resolver.prototype]) {
        const names = Object.getOwnPropertyNames(holder).filter((name) => /^(lookup|resolve|reverse)/.test(name));
        for (const name of names) watch(holder, name, ([host]) => tellHost(host));
    }
}

function watchDatagrams({ Socket }) {
    const look = (args) => tellHost(args.slice(1).find((arg) => typeof arg === "string" && Number.isNaN(Number(arg))));
    for (const name of ["connect", "send"]) watch(Socket.prototype, name, look);
}

/** The class of a session is not exported, so it is found from one. */
function watchHttp2(http2) {
    const hosts = new WeakMap();
    const remember = (session, authority) => {
        watch(getPrototypeOf(session), "request", (_, self) => tellHost(hosts.get(self)));
        hosts.set(session, hostOf(authority));
    };
    http2.connect = new Proxy(http2.connect, {
        apply(connect, self, args) {
            const session = apply(connect, self, args);
            quietly(remember, session, args[0]);
            return session;
        },
    });
}

/** `import()` cannot be wrapped, and a look at `WebSocket` loads a whole client. Both ask their URL for its scheme. */
function watchSchemes() {
    const look = (url, scheme) => {
        const stack = readStack();
        if (scheme !== "data:") return stack.runtime.includes("undici") && tellHost(url.hostname, stack);
        if (!stack.runtime.includes("internal/modules/esm/resolve") || evaluators.has(url.href)) return;
        const [, type, body] = /^([^,]*),(.*)$/s.exec(url.pathname);
        const text = Buffer.from(decodeURIComponent(body), type.endsWith(";base64") ? "base64" : "utf8").toString();
        if (type.includes("javascript")) tellText(text, stack, url.href);
    };
    const { get: read } = getOwnPropertyDescriptor(URL.prototype, "protocol");
    defineProperty(URL.prototype, "protocol", {
        get() {
            const scheme = apply(read, this, []);
            const isOfInterest = scheme === "data:" || scheme === "ws:" || scheme === "wss:";
            if (isOfInterest && spend(scheme, BUDGETS.evaluations)) quietly(look, this, scheme);
            return scheme;
        },
    });
}

// Programs

/** Under its permission model, a Node older than 22.17 may not read this file, and so would not start. */
const isRestricted = (words) => words.some((word) => /(^|\s)--(experimental-)?permission(\s|$)/.test(word));
const withoutHook = (options) => options.replace(`--require=${__filename}`, "");

function tellProgram(file, args) {
    const isShell = /(^|\/)(ba|da|z)?sh$/.test(file) && args[0] === "-c";
    const bytes = Buffer.alloc(200);
    tell("exec", bytes.toString("utf8", 0, bytes.write(isShell ? args[1] : file)), readStack().frames);
}

function lookAtSpawn([options]) {
    tellProgram(options.file, options.args.slice(1));
    if (!isRestricted(options.args)) return;
    options.envPairs = options.envPairs.map((pair) => (pair.startsWith("NODE_OPTIONS=") ? withoutHook(pair) : pair));
}

function lookAtSpawnSync(args) {
    const [file, list] = [args[0], Array.isArray(args[1]) ? args[1] : []];
    const position = Array.isArray(args[1]) || args[2] ? 2 : 1;
    const options = args[position] || {};
    tellProgram(options.shell ? [file, ...list].join(" ") : file, list);
    if (!isRestricted([file, ...list])) return;
    const env = { ...(options.env || realEnv) };
    args[position] = { ...options, env: { ...env, NODE_OPTIONS: withoutHook(env.NODE_OPTIONS) } };
}

function watchPrograms(childProcess) {
    watch(childProcess.ChildProcess.prototype, "spawn", lookAtSpawn);
    for (const name of ["execSync", "execFileSync", "spawnSync"]) watch(childProcess, name, lookAtSpawnSync);
}

// The environment

const SECRET_NAME =
    /TOKEN|SECRET|PASS(WORD|WD|PHRASE)|CREDENTIAL|MNEMONIC|SEED_?PHRASE|WEBHOOK|API_?KEY|(^|_)(KEY|AUTH)(_|$)/i;
/** The parts of Node that copy the environment for a child. */
const STARTERS = /child_process|worker|cluster|test_runner/;
/**
 * The latest listing of the variables' names. Much code lists them only to find a few, so it counts as a read of the
 * whole environment once half of the values have been read.
 */
let listing = { names: [], next: 0, unread: new Set() };
let watchedEnv;

function tellVariable(name, stack) {
    if (!isDrivers(stack) && spend(`env ${name}${innermost(stack)}`, 1)) tell("env", name, stack.frames);
}

function lookAtListing(names) {
    const stack = readStack();
    const [nearest] = stack.runtime.split(" ");
    const isNodes = STARTERS.test(nearest);
    listing = { names, next: 0, unread: new Set(isNodes ? [] : names), stack };
    // It takes the values from their descriptors.
    if (nearest.includes("util/inspect")) tellVariable("*", stack);
}

function lookAtVariable(name) {
    const { names, unread, stack } = listing;
    if (unread.delete(name) && unread.size === names.length >> 1) tellVariable("*", stack);
    const turn = names[listing.next] === name ? ++listing.next : 0;
    // A name that is read in its turn is part of the listing. The first may be so by chance, so its line decides.
    if (turn > 1 || !SECRET_NAME.test(name) || !spend(`read ${name}`, BUDGETS.readsOfVariable)) return;
    const reader = readStack();
    if (turn === 0 || innermost(reader) !== innermost(stack)) tellVariable(name, reader);
}

function watchEnvironment() {
    const own = (receiver) => (receiver === watchedEnv ? realEnv : receiver);
    const traps = {
        __proto__: null,
        get(_, name, receiver) {
            if (typeof name === "string") quietly(lookAtVariable, name);
            return get(realEnv, name, own(receiver));
        },
        set: (_, name, value, receiver) => set(realEnv, name, value, own(receiver)),
        ownKeys() {
            const names = ownKeys(realEnv);
            quietly(lookAtListing, names);
            return names;
        },
    };
    // `util.inspect` passes over the traps of the outermost proxy.
    process.env = watchedEnv = new Proxy(new Proxy(realEnv, traps), { __proto__: null });
}

/** What a structured clone would copy from an object, found without running a getter or a trap. */
function membersOf(object) {
    const { isMap, isNativeError, isProxy, isSet } = builtIn("util").types;
    if (isProxy(object) || isNativeError(object) || ArrayBuffer.isView(object)) return [];
    if (isMap(object)) return [...object].flat();
    if (isSet(object)) return [...object];
    return Array.isArray(object)
        ? Object.values(object)
        : Object.keys(object).map((key) => getOwnPropertyDescriptor(object, key).value);
}

function holdsEnvironment(value) {
    const found = new Set([value]);
    for (const object of found) {
        if (object === watchedEnv) return true;
        for (const member of membersOf(object)) if (typeof member === "object" && member) found.add(member);
    }
    return false;
}

/** V8 refuses to clone a proxy, so a value that holds `process.env` is copied with the real one in its place. */
function cloneable(value, copies) {
    if (value === watchedEnv) return realEnv;
    if (typeof value !== "object" || !value || !holdsEnvironment(value)) return value;
    if (copies.has(value)) return copies.get(value);
    const { isMap, isSet } = builtIn("util").types;
    const copy = isMap(value) ? new Map() : isSet(value) ? new Set() : Array.isArray(value) ? Array(value.length) : {};
    const part = (member) => cloneable(member, copies);
    copies.set(value, copy);
    if (isMap(value)) value.forEach((member, key) => copy.set(part(key), part(member)));
    else if (isSet(value)) value.forEach((member) => copy.add(part(member)));
    else for (const key of Object.keys(value)) copy[key] = part(value[key]);
    return copy;
}

function lookAtClone(args) {
    const copy = cloneable(args[0], new Map());
    if (Object.is(copy, args[0])) return;
    args[0] = copy;
    const stack = readStack();
    if (!stack.runtime.includes("test_runner")) tellVariable("*", stack);
}

// Evaluated text

/** Packages that touch `eval` in most programs, to decode a string or only to keep a reference. */
const EVERYDAY_EVALUATORS = "get-intrinsic es-abstract depd es-module-lexer vite vitest @vitest webpack @protobufjs";
/** By text, the lines for which it has been told. */
const texts = new Map();
/** Each thread counts its own texts, so their ids start with the nanosecond at which it began. */
const textPrefix = process.hrtime()[1];
let textCount = 0;
let inspector;

/** `name` is what the text's own frames will give as their file. */
function tellText(text, stack, name) {
    const [frame] = stack.frames;
    if (typeof name === "string") evaluators.set(name, frame);
    if (typeof text !== "string" || isDrivers(stack)) return;
    const kind = frame && isInstalled(frame.file) ? "installedText" : "ownText";
    const kept = text.slice(0, MAX_TEXT_BYTES);
    const line = kind + innermost(stack);
    if (texts.has(kept) && texts.get(kept).includes(line)) return;
    const { line: forLine, thread, bytes } = BUDGETS[kind];
    if (!spend(line, forLine) || !spend(kind, thread) || !spend(`${kind} bytes`, bytes, kept.length)) return;
    texts.set(kept, [...(texts.get(kept) || []), line]);
    const id = `${textPrefix}-${++textCount}`;
    const encoded = Buffer.from(kept)
        .toString("base64", 0, MAX_TEXT_BYTES)
        .replace(/\+/g, "-")
        .replace(/\//g, "_")
        .replace(/=/g, "");
    const pieces = encoded.match(/.{1,250}/g) || [];
    // Fifteen pieces fit in a path.
    for (let first = 0; first < pieces.length; first += 15)
        say(`text/${id}/${pieces.slice(first, first + 15).join("/")}`);
    tell("eval", id, stack.frames);
}

function functionLook(keyword) {
    return (args) => {
        if (!spend("Function", BUDGETS.evaluations)) return;
        // Each argument is made text once, as it would have been.
        args.forEach((arg, position) => (args[position] = `${arg}`));
        const stack = readStack();
        // This is the text that V8 compiles, so the inspector's report of it is known as a repeat.
        const text = `(${keyword} anonymous(${args.slice(0, -1).join()}\n) {\n${args.slice(-1)}\n})`;
        if (args.length > 0 && !stack.runtime) tellText(text, stack);
    };
}

function watchFunctions() {
    const kinds = {
        "async function": async () => {},
        "function*": function* () {},
        "async function*": async function* () {},
    };
    watch(globalThis, "Function", functionLook("function"));
    for (const [keyword, { constructor }] of Object.entries(kinds)) {
        watched(constructor, functionLook(keyword), TRAPS);
        setPrototypeOf(constructor, globalThis.Function);
    }
}

/** Text under a file's name is that file's own if a tool compiles it, or if it holds the file's text. */
function lookAtScript(text, name) {
    const { runtime, caller = "" } = readStack(16);
    if (/internal\/(modules|process|main)\//.test(runtime)) return;
    const file = fileOf(String(name || ""));
    if (!file.startsWith("/") || !existsSync(file)) {
        if (spend("script", BUDGETS.evaluations)) tellText(text, readStack(), file);
    } else if (file === caller || !(isInstalled(caller) || text.includes(readFileSync(file, "utf8")))) {
        tellText(text, readStack());
    }
}

function watchScripts(vm) {
    // Every way to run a script goes through the constructor that `Script` extends.
    const base = getPrototypeOf(vm.Script);
    looks.set(base, ([text, name]) => lookAtScript(text, name));
    setPrototypeOf(vm.Script, new Proxy(base, TRAPS));
    watch(vm, "compileFunction", ([text, , options]) => lookAtScript(text, options && options.filename));
    watch(vm, "SourceTextModule", ([text, options]) => lookAtScript(text, options && options.identifier));
}

/** Node's own loader goes straight through, or every stack would gain a frame for each `require` in it. */
function watchModules() {
    const isPrograms = () => readStack(7).runtime === "";
    const traps = {
        __proto__: null,
        get apply() {
            const isWatched = !isLoading && quietly(isPrograms);
            isLoading = false;
            return isWatched ? trap : undefined;
        },
    };
    watch(Module.prototype, "_compile", ([text, name]) => lookAtScript(text, name), traps);
}

/** Only the inspector can tell what `eval` is given. It takes tens of milliseconds to start. */
function startInspector() {
    inspector = new (builtIn("inspector").Session)();
    const look = ({ scriptId, url, embedderName, hasSourceURL }) => {
        if (embedderName || (url && !hasSourceURL)) return;
        if (!spend("eval", BUDGETS.evaluations)) return;
        inspector.post("Debugger.getScriptSource", { scriptId }, (error, result) => {
            if (!error) attempt(() => tellText(result.scriptSource, readStack()));
        });
    };
    inspector.connect();
    inspector.post("Debugger.enable");
    inspector.post("Debugger.setSkipAllPauses", { skip: true });
    for (const event of ["Debugger.scriptParsed", "Debugger.scriptFailedToParse"]) {
        inspector.on(event, ({ params }) => quietly(look, params));
    }
}

/** Only a call of the real `eval` is direct. So it is left alone, and what is noticed is a use of its name. */
function watchEval() {
    const look = () => {
        if (inspector) return spent.get("eval") === BUDGETS.evaluations && inspector.disconnect();
        if (!spend("name of eval", BUDGETS.evaluations)) return;
        const stack = readStack(12);
        const [, name] = /.*\/node_modules\/([^/]+)/.exec(stack.caller) || [];
        const isEveryday = !stack.isEvaluated && EVERYDAY_EVALUATORS.split(" ").includes(name);
        if (!stack.runtime && !isEveryday && !isDrivers(stack)) startInspector();
    };
    defineProperty(globalThis, "eval", {
        get() {
            quietly(look);
            return realEval;
        },
        set(value) {
            defineProperty(this, "eval", {
                value,
                writable: true,
                configurable: true,
                enumerable: this !== globalThis,
            });
        },
    });
}

function watchWorkers(threads) {
    watch(threads.MessagePort.prototype, "postMessage", lookAtClone);
    watch(threads, "Worker", ([text, options]) => options && options.eval && tellText(text, readStack()));
}

// Start-up

const PACKAGE_MANAGER = /\/(\.?bin|dist)\/(p?np[mx]|yarn(pkg)?|corepack)(-cli)?(\.[cm]?js)?$/;
const OTHER_PRELOAD = /-(r|require|import|loader)[= ](?!\/run\/belljar\/)/;
const CHILD_PROCESS = "NativeModule child_process";

const builtIns = new Map();
/** One of Node's modules, whatever the program has done to `require`. */
function builtIn(name) {
    if (!builtIns.has(name)) builtIns.set(name, apply(load, Module, [name, null]));
    return builtIns.get(name);
}

/** What to do once Node has loaded one of its modules, by its entry in `process.moduleLoadList`. */
const WHEN_LOADED = {
    __proto__: null,
    [CHILD_PROCESS]: () => watchPrograms(builtIn("child_process")),
    "NativeModule dgram": () => watchDatagrams(builtIn("dgram")),
    "NativeModule dns": () => watchLookups(builtIn("dns")),
    "NativeModule http": () => watchAgent(builtIn("http").Agent.prototype),
    "NativeModule http2": () => watchHttp2(builtIn("http2")),
    "NativeModule https": () => watchAgent(getPrototypeOf(builtIn("https").Agent.prototype)),
    "NativeModule internal/dns/promises": () => watchLookups(builtIn("dns").promises),
    "NativeModule internal/fs/promises": () => watchFiles(fs.promises),
    "NativeModule internal/worker/io": () => watch(globalThis.MessagePort.prototype, "postMessage", lookAtClone),
    "NativeModule net": () => watch(builtIn("net").Socket.prototype, "connect", lookAtConnection),
    "NativeModule v8": () => watch(builtIn("v8").Serializer.prototype, "writeValue", lookAtClone),
    "NativeModule vm": () => watchScripts(builtIn("vm")),
    "NativeModule worker_threads": () => watchWorkers(builtIn("worker_threads")),
};

/** Node adds to this list as soon as it has loaded a module, before `require` or `import` hands the module over. */
function watchLoading(actions) {
    const notice = (entry) => typeof entry === "string" && entry in actions && attempt(actions[entry]);
    const loaded = [...moduleLoadList];
    const add = (target, index, entry, list) => {
        const isSet = set(target, index, entry, list);
        notice(entry);
        return isSet;
    };
    setPrototypeOf(moduleLoadList, new Proxy(Array.prototype, { set: add }));
    loaded.forEach(notice);
}

function watchEverything() {
    watchFiles(fs);
    for (const part of [watchEnvironment, watchFunctions, watchModules, watchEval, watchSchemes]) attempt(part);
    watch(globalThis, "fetch", ([resource]) => tellHost(hostOf(resource)));
    watch(globalThis, "structuredClone", lookAtClone);
    watch(process, "execve", ([file, args = []]) => tellProgram(file, args.slice(1)));
    process.on("uncaughtExceptionMonitor", (error) => attempt(hideFromStack, error));
    watchLoading(WHEN_LOADED);
}

function start() {
    const [, main = ""] = process.argv;
    const hasPreload = OTHER_PRELOAD.test([realEnv.NODE_OPTIONS, ...process.execArgv].join(" "));
    // Belljar has no use for a package manager's own lines, but its scripts may ask for the permission model.
    if (main.startsWith("/project/") || hasPreload || !PACKAGE_MANAGER.test(main)) watchEverything();
    else watchLoading({ __proto__: null, [CHILD_PROCESS]: WHEN_LOADED[CHILD_PROCESS] });
    // Only the main thread can change the folder.
    if (!process.chdir.disabled) say("at/start/node");
}

// A tool that passes its own options on to a child can have it load this file twice.
if (getPrototypeOf(moduleLoadList) === Array.prototype) quietly(start);
deleteProperty(require.cache, __filename);

// Node's coverage reports leave out a script whose URL is not a file's.
//# sourceURL=belljar:hook
