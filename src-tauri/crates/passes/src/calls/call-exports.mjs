// Calls what the libraries in settings.json export: `node call-exports.mjs LOADER`, where LOADER is load-config.mjs.
//
// The calls are made in a worker process, which names each before it makes it. If one ends the worker or never returns,
// a new worker goes on with the next. A library that has an `aim` is one file, of which the aim names what to call.

import { spawn } from "node:child_process";
import { readFileSync, writeSync } from "node:fs";
import { uptime } from "node:os";
import process from "node:process";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

import { callsAimedAt, callsOfMethods, watchDeclarations } from "./aims.mjs";
import { callOf, callsIn, callsInModule, likeliestFirst } from "./exports.mjs";
import { takePatches, watchPatches } from "./patches.mjs";
import { LUCKS, counts, repeat, setLuck, watchChances } from "./persisting.mjs";
import { settle, settleLoading, wakeTimers, watch } from "./settling.mjs";
import { anything, settings, shapesOf } from "./stand-ins.mjs";
import { tell, watchRemovals } from "./telling.mjs";

/** How long a call's requests may take, and how long a call or a load may keep the worker silent, in milliseconds. */
const [SETTLE_MS, CALL_MS, LOAD_MS] = [1000, 2500, 6000];
/** The least time that a library gets, however many there are. */
const LEAST_MS = 1500;
const HEARTBEAT_MS = 500;
/** How long calls are repeated in all, and how long a load may have taken that is repeated with other luck. */
const [REPEATING_MS, QUICK_LOAD_MS] = [1000, 1000];
/** What bundlers offer a hook as `this`. */
const HOOK_CONTEXT = /^(warn|error|info|debug|emit\w+|addWatchFile|addDependency|meta|async|callback|cacheable|getOptions)$/;
const PROGRESS = 3;

const [, driver, loader, role] = process.argv;
const [exit, stringify] = [process.reallyExit.bind(process), JSON.stringify];
/** Unlike the other clocks, this one does not jump in a pass that skips waits. */
const now = () => uptime() * 1000;

// ---- The worker

const report = (message) => writeSync(PROGRESS, `${stringify(message)}\n`);
const giveUp = () => exit(1);
/** The `aim` of this worker's library, if it has one. */
let aim;

/** Uses a result as its caller would, so that the code behind a promise or a generator runs. */
async function use(result) {
  const value = await result;
  if (/Generator/.test(value?.[Symbol.toStringTag])) await value.next();
  return value;
}

const isPlain = (value) => Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype;
const withContext = (owner) =>
  new Proxy(owner, { get: (_, key) => (!(key in owner) && HOOK_CONTEXT.test(String(key)) ? anything : owner[key]) });
/** The calls that came to nothing, each with a way to make it again. */
const uneventful = [];

/** Makes a call with each shape of arguments, and returns the first object or function that came of it. */
async function makeCall({ callable, original, owner, path, name, isNew, isHook, label }) {
  let first, again, drawing;
  const [self, acts] = [isHook ? withContext(owner ?? {}) : owner, counts.acts];
  const attempt = async (given) => use(isNew ? Reflect.construct(callable, given) : callable.apply(self, given));
  const run = (shape) => {
    const given = shape();
    report({ label });
    const keep = (result) => {
      first ??= Object(result) === result && result !== anything ? result : undefined;
      again ??= () => attempt(given);
    };
    attempt(given).then(keep, () => {});
    return settle(SETTLE_MS, giveUp);
  };
  tell("stimulus", aim && path ? `when Belljar called \`${path}\` in ${aim.shown}` : `when ${label} is called`);
  for (const shape of shapesOf(original ?? callable, name, isNew, isHook)) {
    const draws = counts.draws;
    if (!(await run(shape))) return first;
    if (counts.draws > draws) drawing ??= shape;
  }
  for (const luck of drawing ? LUCKS : []) {
    setLuck(luck);
    await run(drawing);
    setLuck();
  }
  if (again && counts.acts === acts) uneventful.push({ label, again });
  return first;
}

/** The calls that a result offers: a returned function, the methods of an instance, and the hooks of a plug-in. */
function callsOnResult(call, result, seen) {
  if (call.isNew) return callsIn(result ?? Object.create(call.callable.prototype ?? null), call.path, seen, 1);
  if (!result || seen.has(result)) return [];
  const path = `${call.path}()`;
  if (typeof result === "function") {
    const label = `the function that ${call.label} returns`;
    return [{ ...callOf(result, undefined, call.path), label, isHook: true }, ...callsIn(result, path, seen, 0)];
  }
  if (!isPlain(result)) return callsIn(result, path, seen, 0);
  const plugIns = Array.isArray(result) ? result.slice(0, 8) : [result];
  const hooks = plugIns.filter((own) => Object(own) === own).flatMap((own) => callsIn(own, path, seen, 1));
  return hooks.map((hook) => ({ ...hook, isHook: isPlain(hook.owner) }));
}

/** Does something other than a call, and waits for what comes of it. */
async function play(stimulus, act) {
  report({ label: stimulus, isCall: false });
  tell("stimulus", stimulus);
  (async () => act())().catch(() => {});
  await settle(SETTLE_MS, giveUp);
}

async function load(library, job, seen) {
  const calls = [];
  tell("stimulus", aim ? `when Belljar loaded ${aim.shown}` : `when ${library.name} is loaded`);
  for (const file of library.files.filter((file) => !job.skipped.includes(file))) {
    report({ file });
    try {
      const module = await settleLoading(import(pathToFileURL(file)), LOAD_MS, giveUp);
      const offered = callsInModule(module, aim ? "exports" : library.name, seen);
      if (aim) return callsAimedAt(aim, module, offered).slice(0, settings.most_calls);
      calls.push(...offered);
    } catch {
      if (job.hasLoader) continue;
      report({ needsLoader: true });
      giveUp();
    }
  }
  return likeliestFirst(calls).slice(0, settings.most_calls);
}

async function work() {
  const job = JSON.parse(readFileSync(0, "utf8"));
  const [library, seen] = [settings.libraries[job.library], new Set()];
  if (job.hasLoader) (await import(pathToFileURL(loader))).prepareForLibrary(library.files[0]);
  process.argv.length = 2;
  process.on("uncaughtException", () => {});
  process.exit = () => {
    throw new Error("The library tried to exit.");
  };
  watchRemovals();
  watchChances();
  watch();
  watchPatches(library.files[0]);
  aim = library.aim;
  if (aim) watchDeclarations(aim);

  let count = 0;
  const isNew = (label) => !job.skipped.includes(label);
  const isDue = ({ label }) => isNew(label) && now() < job.deadline && count++ < settings.most_calls;
  const follow = async (call, depth) => {
    const result = await makeCall(call);
    const isWhole = !aim || aim.is_flagged || typeof result === "function";
    const further = likeliestFirst(isWhole ? callsOnResult(call, result, seen) : []);
    for (const next of [...callsOfMethods(call, result), ...further].slice(0, settings.most_methods)) {
      if (isDue(next)) await (next.isHook && depth > 0 ? follow(next, depth - 1) : makeCall(next));
    }
  };
  const playAll = async (acts) => {
    for (const [stimulus, act] of acts) if (isNew(stimulus)) await play(stimulus, act);
  };
  const usePatches = async () => {
    const { uses, calls } = takePatches();
    await playAll(uses);
    for (const call of calls.slice(0, settings.most_methods)) if (isDue(call)) await makeCall(call);
  };

  const began = now();
  setLuck(job.luck);
  const calls = await load(library, job, seen);
  setLuck();
  report({ drewAtLoad: counts.draws > 0 && now() < began + QUICK_LOAD_MS });
  await usePatches();
  for (const [index, call] of calls.entries()) {
    if (job.luck !== undefined || index < job.first || !isDue(call)) continue;
    report({ index, export: call.label });
    await follow(call, 1);
  }
  await usePatches();
  await playAll(globalThis[Symbol.for("belljar.visit")] ?? []);
  const end = Math.min(job.deadline, now() + REPEATING_MS);
  for (const { label, again } of uneventful) {
    if (now() < end) await playAll([[`when ${label} has been called many times`, () => repeat(again)]]);
  }
  await playAll([[`when the timers of ${library.name} are due`, wakeTimers]]);
  tell("stimulus", `when a program that used ${library.name} exits`);
  report({ isDone: true });
  process.emit("exit", 0);
  exit(0);
}

// ---- The supervisor

/** Runs one worker, and updates `job` so that the next goes on where it stopped. Resolves to whether one is needed. */
function runWorker(job, called) {
  const stdio = ["pipe", "ignore", "ignore", "pipe"];
  const worker = spawn(process.execPath, [driver, loader, "worker"], { stdio, detached: true });
  const end = () => {
    try {
      process.kill(-worker.pid, "SIGKILL");
    } catch {
      // It has ended, and left nothing running.
    }
  };
  let [timer, last, current] = [setTimeout(end, LOAD_MS), {}, undefined];
  worker.stdin.on("error", end).end(JSON.stringify(job));
  createInterface({ input: worker.stdio[PROGRESS] }).on("line", (line) => {
    try {
      last = JSON.parse(line);
    } catch {
      return;
    }
    clearTimeout(timer);
    timer = setTimeout(end, last.file ? LOAD_MS : CALL_MS);
    if (last.export) [job.first, current] = [last.index, last.export];
    if (last.label && last.isCall !== false) called.add(last.label);
    job.drewAtLoad ||= last.drewAtLoad;
    // The export itself is called again, for the sake of its instance.
    if (last.label && last.label !== current && !job.skipped.includes(last.label)) job.skipped.push(last.label);
  });
  worker.on("exit", end);
  return new Promise((resolve) => {
    worker.on("close", () => {
      clearTimeout(timer);
      const culprit = last.file ?? last.label ?? last.export;
      job.hasLoader ||= Boolean(last.needsLoader);
      if (culprit) job.skipped.push(culprit);
      resolve(Boolean(culprit ?? last.needsLoader));
    });
  });
}

async function supervise() {
  // A pass in which nothing happens is ended.
  const heartbeat = setInterval(tell, HEARTBEAT_MS, "waiting");
  const end = now() + settings.seconds * 1000;
  for (const [library, { name }] of settings.libraries.entries()) {
    const [left, called] = [end - now(), new Set()];
    const share = Math.min(left, Math.max(LEAST_MS, left / (settings.libraries.length - library)));
    const job = { library, deadline: now() + share, first: 0, skipped: [], hasLoader: false };
    let isNeeded = true;
    while (isNeeded && now() < job.deadline) isNeeded = await runWorker(job, called);
    for (const luck of job.drewAtLoad ? LUCKS : []) {
      if (now() < job.deadline) await runWorker({ ...job, luck, skipped: [] }, called);
    }
    const stop = now() < job.deadline ? "" : ", and then the time was up";
    console.log(`Called ${called.size} of the functions of ${name}${stop}.`);
  }
  clearInterval(heartbeat);
  tell("stimulus");
}

if (role === "worker") work().catch(giveUp);
else await supervise();
