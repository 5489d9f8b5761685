import type { Glossary } from "../model";
import * as shell from "../shell";

let entries = $state.raw<Glossary>({ syscalls: {}, errors: {}, paths: {} });

export const glossary = () => entries;

export async function loadGlossary() {
  entries = await shell.glossary();
}
