// Times the audit beside jq, which only parses the same files.
//
//   cargo build --release && node tests/outside/audit/speed.mjs [FOLDER…]
//
// Without a folder of plain .jsonl logs, it writes 200 MB of them: as 200 logs, and as one.
import { spawnSync } from "node:child_process";
import { log } from "node:console";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { argv, env, hrtime } from "node:process";
import { URL, fileURLToPath } from "node:url";

import { writeLong } from "./sessions.mjs";

const GATE = fileURLToPath(new URL("../../../target/release/dsh-gate", import.meta.url));
const TURNS = 2000;
const RUNS = 3;
const scratch = mkdtempSync(join(tmpdir(), "audit-speed-"));

function generate(logs) {
  const folder = join(scratch, `in-${logs}`);
  mkdirSync(folder);
  for (let n = 0; n < logs; n++) writeLong(join(folder, `${n}.jsonl`), n % 2 ? "claude" : "dsh", TURNS / logs);
  return folder;
}

function median(program, args) {
  const options = { cwd: scratch, env: { HOME: scratch, PATH: env.PATH }, encoding: "utf8" };
  const runs = Array.from({ length: RUNS }, () => {
    const start = hrtime.bigint();
    const { status, error, stdout, stderr } = spawnSync(program, args, options);
    if (status !== 0) throw error ?? new Error(stderr);
    return { seconds: Number(hrtime.bigint() - start) / 1e9, stdout };
  });
  return runs.sort((a, b) => a.seconds - b.seconds)[RUNS >> 1];
}

try {
  const given = argv.slice(2).map((folder) => resolve(folder));
  for (const folder of given.length ? given : [200, 1].map(generate)) {
    const files = readdirSync(folder).map((name) => join(folder, name));
    const megabytes = files.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6;
    const audit = median(GATE, ["audit", folder, "--html", "audit.html"]);
    const peer = median("jq", ["empty", ...files]);
    const judged = audit.stdout.match(/^Judged ([^,]+)/)[1];
    const times = `audit --html ${audit.seconds.toFixed(2)} s, jq ${peer.seconds.toFixed(2)} s`;
    log(`${basename(folder)}: ${megabytes.toFixed(0)} MB, ${judged}: ${times}`);
  }
} finally {
  rmSync(scratch, { recursive: true });
}
