// Finds the functions of one file by their names, even those that it does not export.

import Module from "node:module";
import { compileFunction } from "node:vm";

import { callOf } from "./exports.mjs";
import { sourceOf } from "./stand-ins.mjs";

const DECLARATIONS = /^(?:(?:async +)?function\b[ *]*|(?:class|const|let|var) +)([\w$]+)/gm;
const MAX_NAMES = 200;
const HANDOVER = Symbol.for("belljar.names");

/** By name, the functions at the top level of the file, if it is CommonJS. */
const declared = new Map();

function isVariable(name) {
  try {
    return /^[\w$]+$/.test(name) && Boolean(compileFunction(`"use strict"; let ${name};`));
  } catch {
    return false;
  }
}

/** Has the file hand over its functions once it has run. They are added at its end, so its lines keep their numbers. */
export function watchDeclarations({ path, functions, is_flagged: isFlagged }) {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function (text, file, ...rest) {
    if (file !== path) return compile.call(this, text, file, ...rest);
    const others = isFlagged ? Array.from(text.matchAll(DECLARATIONS), ([, name]) => name) : [];
    const names = [...new Set([...functions.map((name) => name.split(".")[0]), ...others])].slice(0, MAX_NAMES);
    globalThis[HANDOVER] = (name, value) => {
      if (typeof value === "function" && text.includes(sourceOf(value))) declared.set(name, value);
    };
    const handOver = (name) => `try { globalThis[Symbol.for("belljar.names")]("${name}", ${name}); } catch {}`;
    return compile.call(this, `${text}\n;${names.filter(isVariable).map(handOver).join("")}`, file, ...rest);
  };
}

/** The calls of an aim's functions, and then of a flagged file's others. `offered` are those of what `module` exports. */
export function callsAimedAt({ functions, is_flagged: isFlagged }, module, offered) {
  const find = (name) => {
    const owner = [module, module.default].find((own) => typeof own?.[name] === "function");
    const known = offered.find((call) => call.name === name || call.callable.name === name);
    // `module.exports = () => {}` has no other name.
    const callable = owner?.[name] ?? known?.callable ?? declared.get(name) ?? (name === "exports" && module.default);
    return typeof callable === "function" ? [callOf(callable, owner ?? known?.owner, name)] : [];
  };
  const aimed = [...new Set(functions.map((name) => name.split(".")[0]))].flatMap(find).map((call) => {
    const methods = functions.filter((name) => name.startsWith(`${call.path}.`)).map((name) => name.split(".")[1]);
    return { ...call, methods };
  });
  const others = isFlagged ? [...offered, ...Array.from(declared, ([name, own]) => callOf(own, undefined, name))] : [];
  const all = [...aimed, ...others];
  return all.filter((call, index) => all.findIndex(({ callable }) => callable === call.callable) === index);
}

/** The calls of the methods that are aimed at. `instance` is what came of the call of their class. */
export function callsOfMethods({ callable, path, methods = [] }, instance) {
  return methods.flatMap((name) => {
    try {
      const owners = [instance ?? Object.create(callable.prototype ?? null), callable];
      const owner = owners.find((own) => name !== "constructor" && typeof own[name] === "function");
      return owner ? [callOf(owner[name], owner, `${path}.${name}`)] : [];
    } catch {
      // It is a getter, which has now run.
      return [];
    }
  });
}
