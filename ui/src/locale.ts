// In the C locale WebKit gives "C" as the language. That is no language tag, and uPlot throws on it as it
// loads, which leaves the window blank.
try {
  Intl.getCanonicalLocales(navigator.language);
} catch {
  Object.defineProperty(navigator, "language", { value: "en" });
}
