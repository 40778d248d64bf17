// The buttons that compile, test, build and deploy, and the job that follows.

import { lacks } from "../actions/catalog.js";
import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { t } from "../core/language.js";
import { follow } from "../core/readings.js";
import { link } from "../core/route.js";
import { diagnostics } from "../views/diagnostics.js";
import { logPane } from "../views/logpane.js";
import { headline, particulars } from "../views/operation.js";
import { answer, badge, card, digest, fault, fold, quiet } from "../views/parts.js";
import { linkTo } from "./calls.js";
import { cancel, hasEnded, isCurrent, start, submit } from "./runs.js";

/** @typedef {import("./runs.js").Run} Run */
/** @typedef {import("./runs.js").Shown} Shown */

/**
 * @param {Bench} bench
 * @param {Shown} shown
 */
function buttons({ me, app, workspace }, { run, reading }) {
  const ended = reading?.data ? hasEnded(reading.data) : !!(run?.error ?? reading?.error);
  const busy = run && !ended ? t("Your last job has not ended.") : undefined;
  /** @type {(label: string, action: () => void, obstacle?: string) => View} */
  const button = (label, action, obstacle = busy) =>
    h("button", { title: obstacle, "aria-disabled": !!obstacle && "true", onclick: () => obstacle || action() }, label);
  const cannotDeploy = lacks(me, "push") ?? lacks(me, "operate");
  return h("div.buttons", {},
    cannotDeploy && h("span.quiet", {}, t("Deploying needs the scopes push and operate.")),
    button(t("Compile"), () => start("compile", { workspace })),
    button(t("Test"), () => start("test", { workspace })),
    button(t("Build"), () => start("package", { workspace })),
    button(t("Deploy…"), () => start("deploy", { workspace, app, dry_run: true }), cannotDeploy),
    run?.id && !ended && h("button", { onclick: () => cancel(run) }, t("Cancel")));
}

/**
 * @param {Bench} bench
 * @param {Shown} shown
 */
export function jobCard(bench, { run, reading }) {
  return card(t("Job"), buttons(bench, { run, reading }),
    h("div.stack", { role: "alert" }, run?.error && fault(run.error)),
    run?.error?.code === "no_answer" && !run.id && h("p.line", {},
      t("It is not known whether the job has started. Sending it again is safe: it acts only once."),
      h("button.small", { onclick: () => submit(run) }, t("Send again"))),
    reading ? answer(reading, (job) => report(bench, job, run)) : run && !run.error && quiet(t("Starting…")));
}

/**
 * @param {Bench} bench
 * @param {Job} job
 * @param {Run | undefined} run
 */
function report(bench, job, run) {
  const outdated = run && hasEnded(job) && !isCurrent(bench, run, job);
  const state = stateOfRelease(bench, job);
  const decided = job.outcome === "awaiting_approval" && state?.data && !["waiting", "escalated"].includes(state.data);
  const told = decided ? { ...job, outcome: "ended", message: undefined } : job;
  return [
    h("p.line", { role: "status" }, run?.input.dry_run && h("b", {}, t("Dry run:")), headline(told)),
    sequel(bench, job, state),
    outdated && quiet(t("Files have changed since this job began.")),
    diagnostics(job, ({ file, line, column }) => linkTo(bench, file, line, column)),
    particulars(told),
    tests(job),
    job.action === "package" && job.jars?.map((jar) => h("p.line", {}, h("bdi.name", {}, jar.path), digest(jar.sha256))),
    run?.input.dry_run && job.outcome === "planned" && confirmation(bench, job, run),
    run?.operation === "deploy" && ["stale_base", "unclear_change"].includes(job.error?.code ?? "") && shipByName(run),
    fold(`workbench output ${bench.workspace}`, t("Output"), () => h("div.stack.output", {}, logPane({ job: job.id }))),
  ];
}

/** @param {Job} job */
function tests(job) {
  const { tests } = /** @type {{tests?: {result: string, passed: number, failed: number, skipped: number, failures?: string[]}}} */ (job);
  return tests && [
    h("p.line", {}, t("Tests"), badge(tests.result), tests.passed + tests.failed + tests.skipped > 0 &&
      t("{0} passed, {1} failed, {2} skipped", tests.passed, tests.failed, tests.skipped)),
    tests.failures?.map((text) => h("p.message.mono", {}, text)),
  ];
}

/**
 * The daemon holds the deploy to the sources of the dry run.
 * @param {Bench} bench
 * @param {Job} plan
 * @param {Run} run
 */
function confirmation({ me, app, stamp }, plan, run) {
  if (stamp.data?.against !== run.stamp?.against) return h("p.notice.warn", {}, t("What is in service has changed since this dry run. Make another."));
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.target));
    const note = String(fields.get("note")).trim();
    const options = { meta: note ? { note } : undefined, irreversible: fields.has("irreversible") };
    start("deploy", { ...run.input, ...options, dry_run: false, expect: plan.expect });
    document.querySelector("main")?.focus({ preventScroll: true }); // the button goes
  };
  return h("form.notice.busy.stack", { onsubmit },
    h("p", {}, t("Nothing is deployed yet. Confirming builds and tests the same sources again, and ships them to {0} on {1}.", app, me.host)),
    h("label.field", {}, t("Note for the history"), h("input", { name: "note", autocomplete: "off" })),
    h("label.check", {}, h("input", { type: "checkbox", name: "irreversible" }), t("Irreversible: never go back across this release unasked")),
    h("div.buttons", {}, h("button.primary", {}, t("Deploy to {0}", app))));
}

/** @param {Run} refused by an error that names the modules in doubt */
function shipByName({ input: { workspace, app } }) {
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const ship = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("ship")).split(/[\s,]+/).filter(Boolean);
    start("deploy", { workspace, app, ship, dry_run: true });
  };
  return h("form.stack", { onsubmit },
    h("label.field", {}, t("Modules to ship, whatever is in service"), h("input", { name: "ship", required: true, autocomplete: "off" })),
    h("div.buttons", {}, h("button", {}, t("Make a dry run"))));
}

/**
 * A job's record does not change, so what has become of its release is asked for.
 * @param {Bench} bench
 * @param {Job} job
 * @returns {Reading<string> | undefined}
 */
function stateOfRelease({ me, app }, { release, outcome, approval, error }) {
  if (!release || error || outcome === "planned" || !me.scopes.includes("read")) return undefined;
  return follow(`workbench release ${app} ${release}`, 2000, async () => {
    const { state } = await get("release/show", { app, release });
    if (state !== "prepared" || !approval) return state;
    const { approvals } = await get("approval/list", { app, all: true });
    return approvals?.find(({ id }) => id === approval.id)?.state ?? state;
  });
}

/**
 * @param {Bench} bench
 * @param {Job} job
 * @param {Reading<string> | undefined} state
 */
function sequel({ app }, { release, outcome }, state) {
  const asked = outcome === "awaiting_approval";
  if (!state) return asked && quiet(t("That is how the job ended. What has become of its release needs the scope read."));
  return answer(state, (now) => h("p.line", {},
    h("a", { href: link(app, "releases") }, t("Release {0}", release)), badge(now),
    asked && h("a", { href: link(app, "approvals") }, t("Its request for approval"))));
}
