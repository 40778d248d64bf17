import { dismissal, faultOf, signInWith } from "../core/api.js";
import { h } from "../core/dom.js";
import { sentence, t } from "../core/language.js";
import { redraw } from "../core/redraw.js";
import { code, fault, languageSwitch, quiet } from "./parts.js";

/** @type {Fault | undefined} */
let refusal;

/** @param {Event} event */
async function onsubmit(event) {
  event.preventDefault();
  const token = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("token"));
  refusal = await signInWith(token.trim()).then(() => undefined, faultOf); // trim takes a BOM too
  redraw();
}

export function signIn() {
  document.title = `${t("Sign in")} · oodrel`;
  const error = refusal ?? dismissal;
  return h("main.signin", {},
    h("form.card", { onsubmit },
      h("h1.brand", {}, h("img", { src: "console/icon.svg", alt: "" }), "oodrel"),
      !isSecureContext && h("p.notice.warn", {}, t("This connection is not encrypted, so the token can be read on its way. Use TLS or an SSH tunnel.")),
      h("label.field", {}, t("Token"), h("input", { name: "token", type: "password", required: true, autofocus: true, autocomplete: "off" })),
      h("div", { role: "alert" }, error && fault(error)),
      h("button.primary", {}, t("Sign in")),
      quiet(sentence("The token is kept for this tab only. {0} on the host makes one.", code("oodrel token create"))),
      h("p", {}, languageSwitch())));
}
