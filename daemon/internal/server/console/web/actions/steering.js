// Pausing, resuming and aborting a rollout.

import { failure, get } from "../core/api.js";
import { t } from "../core/language.js";
import { lacks } from "./catalog.js";

/**
 * @param {Whoami} me
 * @param {Rollout} shown
 * @param {"pause" | "resume" | "abort"} verb
 * @returns {Action}
 */
export function steer(me, shown, verb) {
  const label = { pause: t("Pause"), resume: t("Resume"), abort: t("Abort") }[verb];
  return {
    label, title: `${label} ${shown.id}`, operation: `fleet/${verb}`, tone: verb === "abort" ? "danger" : undefined,
    obstacle: lacks(me, "fleet"), bare: true, fields: [],
    input: () => ({ app: shown.app }),
    async rehearse() {
      const now = await get("fleet/rollout", { app: shown.app });
      if (now.id !== shown.id || now.finished) throw failure("no_rollout", t("{0} has ended", shown.id), t("the page shows how"));
      return { message: effect(now, verb), release: now.id };
    },
  };
}

/**
 * @param {Rollout} rollout
 * @param {"pause" | "resume" | "abort"} verb
 */
function effect({ phase, halted, paused }, verb) {
  if (verb === "pause") return t("would let the hosts that are changing finish, and begin no further wave");
  if (verb === "resume") return halted ? t("would try again where it has failed") : t("would go on with the next wave");
  if (phase !== "taking_back") return t("would end the rollout, and take back the hosts that it has changed");
  return halted || paused ? t("would give up, and leave each host as it is now") : t("would change nothing: the hosts are being taken back");
}
