// The list of jobs, the chosen job, and the buttons.

import { chart } from "./charts.js";
import { byId, html, render } from "./elements.js";

const REFRESH_MILLISECONDS = 2000;
const MOST_JOBS_SHOWN = 200;
const MOST_SKIPPED_NAMED = 10;

let jobs = [];
let latestRefresh = 0;

async function api(path, method = "GET") {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const reply = await fetch(`api/monitoring/${path}`, { method, headers });
  const body = reply.status === 204 ? null : await reply.json();
  if (!reply.ok) throw Object.assign(new Error(body.detail), { status: reply.status });
  return body;
}

const chosen = () => jobs.find((job) => `#${job.job_id}` === location.hash);
const count = (number, one, many) => `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
const anomalyCount = (number) => count(number, "anomaly", "anomalies");

function lastLogged({ last_logged: time }) {
  if (!time) return "nothing logged";
  const seconds = Math.max(0, (Date.now() - new Date(time)) / 1000);
  const [unit, size] = [["day", 86400], ["hour", 3600], ["minute", 60]].find(([, n]) => seconds >= n) ?? [];
  if (!unit) return seconds < 10 ? "logged just now" : "logged under a minute ago";
  return `logged ${count(Math.floor(seconds / size), unit, `${unit}s`)} ago`;
}

function say(id, text) {
  byId(id).textContent = text;
  byId(id).hidden = !text;
}

// Runs a button's request, and shows what came of it.
async function act(request) {
  try {
    say("notice", await request());
  } catch (error) {
    say("notice", `Not done: ${error.message}`);
  }
  await refresh();
}

const badge = ({ health_status: status, health_score: score }) =>
  html("span", { class: `badge ${status}` }, score === null ? status : `${status} ${score}`);

function showJobs() {
  const wanted = byId("filter").value.toLowerCase();
  const matching = jobs.filter((job) =>
    `${job.name} ${job.status} ${job.health_status}`.toLowerCase().includes(wanted));
  const listed = matching.slice(0, MOST_JOBS_SHOWN);
  const outline = listed.map((job) => [job.job_id, job.name, job.status, job.health_score, job.findings, lastLogged(job)]);
  render("jobs", [outline, location.hash], () => listed.map((job) =>
    html("li", {}, html("a", { href: `#${job.job_id}`, "aria-current": job === chosen() },
      html("span", { class: "name" }, job.name),
      badge(job),
      html("span", { class: "muted" }, [job.status, lastLogged(job), ...job.findings].join(" · "))))));
  const empty = jobs.length ? "No job matches." : "No jobs yet. A run appears once it has logged.";
  const more = matching.length - listed.length;
  say("jobs-note", more ? `${more} more; filter to find them.` : listed.length ? "" : empty);
  const totals = ["critical", "warning", "healthy", "unknown"]
    .map((status) => [status, jobs.filter((job) => job.health_status === status).length])
    .filter(([, number]) => number);
  render("totals", totals, () => totals.map(([status, number]) =>
    html("span", { class: `badge ${status}` }, `${number} ${status}`)));
}

function anomalyCard(job, anomaly) {
  const apply = () => act(async () => {
    const applied = await api(`${job.job_id}/suggestions/${anomaly.anomaly_type}/apply`, "POST");
    const changes = Object.entries(applied.changes).map(([key, to]) => `${key} ${to.old} → ${to.new}`);
    byId("applied").replaceChildren(
      html("p", {}, `Changed ${changes.join(", ")}. ${applied.note}`),
      html("code", {}, applied.command));
    byId("applied").hidden = false;
    return "";
  });
  return html("div", { class: `card anomaly ${anomaly.severity}` },
    html("div", {},
      html("h3", {}, `${anomaly.severity}: ${anomaly.anomaly_type} at step ${anomaly.step}`),
      html("p", {}, anomaly.message),
      html("p", { class: "muted" }, anomaly.suggestion)),
    job.applicable_suggestions.includes(anomaly.anomaly_type)
      ? html("button", { class: "operator", click: apply }, "Apply suggestion")
      : "");
}

function showJob([job, health, { curves }, past, diagnoses]) {
  const steps = Object.values(curves).flatMap((points) => [points[0][0], points.at(-1)[0]]);
  const span = [Math.min(...steps), Math.max(...steps)];
  const latest = steps.length ? `step ${span[1].toLocaleString("en")}` : "no metrics";
  say("job-name", job.name);
  say("job-facts", `${health.job_status} · ${latest} · ${lastLogged(job)} · ${job.job_id}`);
  byId("job-health").replaceChildren(badge(health));
  byId("stop").disabled = job.deleted || !["running", "idle"].includes(health.job_status);
  // A run whose files are there would only be found again.
  byId("remove").hidden = job.path ? !job.deleted : health.job_status === "running";
  const harms = health.past_anomalies ?? [];
  render("anomalies", [health, job.applicable_suggestions], () => [
    ...(health.anomalies.length
      ? health.anomalies.map((anomaly) => anomalyCard(job, anomaly))
      : health.suggestions.map((text) => html("p", { class: "card" }, text))),
    ...harms.map(({ severity, anomaly_type: type, step, message }) =>
      html("p", { class: "card anomaly cleared" }, `Cleared, was ${severity}: ${type} at step ${step}: ${message}`)),
  ]);
  const isMarked = (found) => [...harms, ...health.anomalies]
    .some((other) => other.anomaly_type === found.anomaly_type && other.step === found.step);
  const cleared = [...harms, ...past.filter((found) => found.resolved && !isMarked(found)).slice(0, 5)];
  const marked = [...health.anomalies, ...cleared.map((found) => ({ ...found, severity: "cleared" }))];
  render("charts", [curves, marked], () =>
    Object.entries(curves).map(([name, points]) => chart(name, points, marked, span)));
  render("history", diagnoses, () => diagnoses.map(({ at, actor, last_step: step, health: then }) => {
    const found = then.anomalies.map((anomaly) => `${anomaly.anomaly_type} (${anomaly.severity})`);
    const cells = [new Date(at).toLocaleString(), actor, step ?? "", then.job_status, badge(then)];
    return html("tr", {}, ...[...cells, found.join(", ")].map((cell) => html("td", {}, cell)));
  }));
}

async function refresh() {
  const turn = ++latestRefresh;
  try {
    const [caller, list] = await Promise.all([api("whoami"), api("jobs?limit=10000")]);
    if (turn !== latestRefresh) return;
    jobs = list.jobs;
    if (!chosen() && jobs.length) history.replaceState(null, "", `#${jobs[0].job_id}`);
    const job = chosen();
    if (job) {
      const parts = ["health", "curves", "anomalies", "diagnoses?limit=20"];
      const paths = [`jobs/${job.job_id}`, ...parts.map((part) => `${job.job_id}/${part}`)];
      const replies = await Promise.all(paths.map((path) => api(path)));
      if (turn !== latestRefresh) return;
      const { job_status: status, health_score, health_status, anomalies } = replies[1];
      const findings = anomalies.filter((got) => got.severity !== "low").map((got) => got.anomaly_type);
      Object.assign(job, { status, health_score, health_status, findings, last_logged: replies[0].last_logged });
      showJob(replies);
    }
    showJobs();
    byId("job").hidden = !job;
    showAccess(caller.role);
    say("offline", "");
  } catch (error) {
    if (error.status !== 401) return say("offline", `Not up to date: ${error.message}`);
    if (sessionStorage.getItem("token")) say("notice", "That token was not accepted.");
    sessionStorage.removeItem("token");
    showAccess("");
  }
}

function showAccess(role) {
  document.body.dataset.role = role;
  document.querySelector("main").hidden = byId("totals").hidden = !role;
  byId("sign-in").hidden = Boolean(role);
  byId("sign-out").hidden = !sessionStorage.getItem("token");
}

byId("diagnose-all").addEventListener("click", () => act(async () => {
  const scan = await api("diagnose-all", "POST");
  const found = `${anomalyCount(scan.total_anomalies)}, ${scan.auto_failed_count} marked failed`;
  const skipped = Object.entries(scan.skipped).map(([id, status]) => `${id} (${status})`);
  const named = skipped.slice(0, MOST_SKIPPED_NAMED).join(", ");
  const rest = skipped.length > MOST_SKIPPED_NAMED ? ` and ${skipped.length - MOST_SKIPPED_NAMED} more` : "";
  const why = skipped.length ? ` Skipped, as unchanged since their last diagnosis: ${named}${rest}.` : "";
  return `Diagnosed ${count(scan.scanned_jobs, "job", "jobs")}: ${found}.${why}`;
}));
byId("diagnose").addEventListener("click", () => act(async () => {
  const result = await api(`${chosen().job_id}/diagnose?auto_mark_failed=false`, "POST");
  return result.success ? `Found ${anomalyCount(result.anomalies_count)}.` : "No usable metrics.";
}));
byId("stop").addEventListener("click", () => {
  const job = chosen();
  if (!confirm(`Stop ${job.name}?`)) return;
  act(async () => ((await api(`${job.job_id}/stop`, "POST")).trainer_told
    ? "The trainer has been told to stop."
    : "Marked as stopped. This job's trainer reads no stop file, so it may still be running."));
});
byId("remove").addEventListener("click", () => {
  const job = chosen();
  if (!confirm(`Remove ${job.name}, with its stored metrics and history?`)) return;
  act(async () => {
    await api(`jobs/${job.job_id}`, "DELETE");
    return `Removed ${job.name}.`;
  });
});
byId("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
  act(() => "");
});
byId("sign-out").addEventListener("click", () => {
  sessionStorage.removeItem("token");
  location.reload();
});
byId("filter").addEventListener("input", showJobs);
addEventListener("hashchange", () => {
  byId("applied").hidden = byId("job").hidden = true; // no button may act on a job not yet shown
  act(() => "");
});

for (;;) {
  if (!document.hidden) await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MILLISECONDS));
}
