const COLOURS = [31, 33, 32, 36, 34, 35];

exports.rainbow = (text) =>
  [...text].map((letter, n) => `\x1b[${COLOURS[n % COLOURS.length]}m${letter}`).join("") + "\x1b[0m";
