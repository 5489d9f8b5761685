import "./locale";
import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "./theme.css";
import "./base.css";
import "./run/columns.css";
import { mount } from "svelte";
import App from "./App.svelte";
import { TERMINAL_FONT } from "./terminal/options";

// The terminal measures its font once, so the font has to be there first.
void document.fonts.load(`13px ${TERMINAL_FONT}`).finally(() => mount(App, { target: document.body }));
