// Asks the server at intervals, and says what each section of the page shows.

import { Sample, level, percentile, rate } from "./samples.js";
import { BYTES, COUNT, TIME, bar, chart, element, table } from "./widgets.js";

const PERIOD_MS = 2000;
const PATIENCE_MS = 10000;
/** Ten minutes' worth. */
const KEPT_SAMPLES = 300;

/** @type {Sample[]} */
let samples = [];
/** It is kept nowhere else, so closing the page logs out. */
let authorization = "";

const byId = (/** @type {string} */ id) => document.getElementById(id);

/** @type {(id: string, text: string) => void} */
function alarm(id, text) {
  Object.assign(byId(id), { textContent: text, hidden: !text });
}

class Refusal extends Error {}

/** @type {(path: string, login?: string) => Promise<Response>} */
async function get(path, login = "") {
  const response = await fetch(path, { headers: login ? { authorization: login } : {}, signal: AbortSignal.timeout(PATIENCE_MS) });
  if (response.ok) return response;
  throw new (response.status === 403 ? Refusal : Error)(await response.text());
}

function showCharts() {
  const [now, times] = [samples[samples.length - 1], samples.map(({ time }) => time)];
  /** @type {(name: string, read: import("./samples.js").Reading) => import("./widgets.js").Line} */
  const line = (name, read) => ({ name, values: samples.map((sample, at) => read(sample, samples[at - 1])) });
  /** @type {(name: string, label: string, read: typeof level) => import("./widgets.js").Line[]} */
  const each = (name, label, read) =>
    now.all(name).map(({ labels }) => line(labels[label].replaceAll("_", " "), read(name, labels)));

  chart("rate", COUNT, times, [line("all", rate("varve_statements_total")), line("failed", rate("varve_statement_errors_total")), line("commits", rate("varve_commits_total"))]);
  chart("latency", TIME, times, [line("median", percentile(0.5)), line("99th percentile", percentile(0.99))]);
  chart("memory", BYTES, times, [
    line("resident", level("process_resident_memory_bytes")),
    ...each("varve_memory_bytes", "use", level),
    { ...line("budget", level("varve_memory_budget_bytes")), isLimit: true },
  ]);
  chart("writes", BYTES, times, each("varve_written_bytes_total", "by", rate));
  chart("stalls", TIME, times, each("varve_stall_seconds_total", "cause", rate));
  chart("locks", COUNT, times, [
    line("waiting now", level("varve_lock_waiters")),
    line("deadlocks/s", rate("varve_deadlocks_total")),
    line("timeouts/s", rate("varve_lock_timeouts_total")),
  ]);
  chart("debt", BYTES, times, each("varve_compaction_debt_bytes", "keyspace", level));

  const keyspaces = now.all("varve_compaction_debt_bytes").map(({ labels }) => labels.keyspace);
  const size = (/** @type {string} */ keyspace) => now.get("varve_level_bytes", { keyspace }) || 0;
  const [keyspace] = keyspaces.reverse().sort((a, b) => size(b) - size(a));
  const kinds = ["read", "write", "space", "cache"];
  byId("amplification").firstElementChild.textContent = `Amplification of ${keyspace}`;
  chart("amplification", COUNT, times, kinds.map((kind) => line(kind, level("varve_amplification", { keyspace, kind }))));
}

/** @param {Sample} now */
function showLevels(now) {
  const levels = now.all("varve_level_bytes").filter(({ value }) => value > 0);
  const largest = Math.max(...levels.map(({ value }) => value));
  table("levels", levels, "Everything is still in memory and the log.", [
    ["Keyspace", "", ({ labels }) => labels.keyspace],
    ["Level", "number", ({ labels }) => labels.level],
    ["Runs", "number", ({ labels }) => COUNT.show(now.get("varve_level_runs", labels))],
    ["Files", "number", ({ labels }) => COUNT.show(now.get("varve_level_files", labels))],
    ["Size", "number", ({ value }) => BYTES.show(value)],
    ["", "", ({ value }) => bar(value / largest)],
  ]);
}

/** @param {Sample} now */
function showHeading(now) {
  const isWell = now.get("varve_healthy") === 1;
  const role = now.get("varve_role", { role: "primary" }) ? "Takes writes" : now.get("varve_role", { role: "replica" }) ? "Replica" : "Takes no writes";
  Object.assign(byId("role"), { textContent: isWell ? role : "Unhealthy", className: isWell ? "good" : "bad" });
  byId("facts").textContent = [
    location.host,
    now.all("varve_build_info")[0].labels.version,
    `up ${TIME.show(now.time)}`,
    `${now.get("varve_connections")} connected, ${now.get("varve_statements_running")} running`,
    `${BYTES.show(now.get("varve_disk_bytes"))} on disk, ${BYTES.show(now.get("varve_disk_free_bytes"))} free`,
  ].join(" · ");
}

/** @param {string | null} text */
function statement(text) {
  return text === null ? element("span", "faint", authorization ? "" : "Log in to see it.") : element("code", "", text);
}

/** @param {any} process */
const who = (process) => (process.user ? `${process.id} (${process.user})` : `${process.id}`);

/** @param {any} activity */
function showActivity({ statements, waits, processes, jobs, trouble }) {
  table("statements", statements, "None has run yet.", [
    ["Time", "number", (row) => TIME.show(row.seconds)],
    ["CPU", "number", (row) => TIME.show(row.cpuSeconds)],
    ["Runs", "number", (row) => COUNT.show(row.count)],
    ["Errors", "number", (row) => COUNT.show(row.errors)],
    ["99th percentile", "number", (row) => TIME.show(row.p99Seconds)],
    ["Rows read", "number", (row) => COUNT.show(row.rowsRead)],
    ["Database", "", (row) => row.database ?? ""],
    ["Statement", "text", (row) => statement(row.statement)],
  ]);
  table("waits", waits, "Nobody.", [
    ["Time", "number", (row) => TIME.show(row.waiter.seconds)],
    ["Connection", "", (row) => who(row.waiter)],
    ["Statement", "text", (row) => statement(row.waiter.statement)],
    ["Blocked by", "", ({ blocker }) => (blocker ? who(blocker) : "")],
    ["Which is", "", ({ blocker }) => (blocker ? `${blocker.stage}, ${TIME.show(blocker.seconds)} since its last statement began` : "")],
  ]);
  const work = [
    ...jobs.map((/** @type {any} */ job) => ({
      ...job,
      name: `job ${job.id}`,
      stage: [job.state, job.stage, job.error].filter(Boolean).join(": "),
      note: job.secondsLeft === null ? "" : `${TIME.show(job.secondsLeft)} left`,
    })),
    ...processes.map((/** @type {any} */ process) => ({
      ...process,
      name: `connection ${who(process)}`,
      done: process.expectedRows && process.doneRows / process.expectedRows,
      note: `${TIME.show(process.seconds)} so far${process.doneRows ? `, ${COUNT.show(process.doneRows)} rows` : ""}`,
    })),
  ];
  table("jobs", work, "No schema change, backup or long statement is under way.", [
    ["Which", "", (row) => row.name],
    ["Progress", "", (row) => (row.done === null ? "" : element("span", "", bar(row.done), ` ${Math.floor(row.done * 100)}%`))],
    ["Time", "", (row) => row.note],
    ["Stage", "text", (row) => row.stage],
    ["Statement", "text", (row) => statement(row.statement)],
  ]);
  alarm("trouble", trouble ?? "");
}

/** @param {any} report */
function showMembers({ summary, members }) {
  byId("set").textContent = summary;
  table("members", members, "", [
    ["Server", "", (row) => row.address],
    ["Role", "", (row) => row.role],
    ["Lag", "number", (row) => TIME.show(row.lagSeconds ?? NaN)],
    ["Health", "", (row) => element("span", row.isWell ? "good" : "bad", row.isWell ? "ok" : "failing")],
    ["Note", "text", (row) => row.note ?? ""],
  ]);
}

async function readMetrics() {
  try {
    const now = new Sample(await (await get("metrics")).text());
    // After a restart the counters begin again.
    samples = [...(samples.some(({ time }) => time >= now.time) ? [] : samples), now].slice(-KEPT_SAMPLES);
    showHeading(now);
    showCharts();
    showLevels(now);
    alarm("silence", "");
    document.body.className = "";
  } catch (error) {
    alarm("silence", `The server does not answer, so these figures are old (${error.message}).`);
    Object.assign(byId("role"), { textContent: "Unreachable", className: "bad" });
    document.body.className = "stale";
  }
}

/** @type {(path: string, show: (report: any) => void) => Promise<void>} */
async function readReport(path, show) {
  const login = authorization;
  try {
    const report = await (await get(path, login)).json();
    if (login === authorization) show(report);
  } catch (error) {
    if (login !== authorization) return;
    if (error instanceof Refusal) setLogin("", "", error.message);
    else console.warn(path, error);
  }
}

const readActivity = () => readReport("page/activity", showActivity);
const readMembers = () => readReport("page/members", showMembers);

/** @type {(user: string, login: string, refusal: string) => void} */
function setLogin(user, login, refusal) {
  authorization = login;
  alarm("refusal", refusal);
  byId("login").hidden = login !== "";
  Object.assign(byId("logout"), { hidden: login === "", textContent: `Log out ${user}` });
  getSelection().removeAllRanges();
  readActivity();
  readMembers();
}

byId("logout").addEventListener("click", () => setLogin("", "", ""));
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const { user, password } = Object.fromEntries(new FormData(form));
  form.reset();
  // The server would refuse it too, but only once the password had crossed the network.
  if (!isSecureContext) return alarm("refusal", "A login from another host needs TLS. Open this page with https, on the same port.");
  const bytes = new TextEncoder().encode(`${user}:${password}`);
  setLogin(String(user), `Basic ${btoa(String.fromCharCode(...bytes))}`, "");
});

document.title = `Varve at ${location.host}`;
// Each has its own pace, so that a member that is slow to answer does not stop the charts.
for (const read of [readMetrics, readActivity, readMembers]) {
  const again = () => read().then(() => setTimeout(again, PERIOD_MS));
  again();
}
