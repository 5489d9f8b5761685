const { rainbow } = require("colour-utils");

console.log(rainbow("Hello from a perfectly ordinary project"));
