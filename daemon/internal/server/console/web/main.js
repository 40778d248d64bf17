import { signedIn } from "./core/api.js";
import { patch } from "./core/dom.js";
import { language } from "./core/language.js";
import { askWhatIsDue } from "./core/readings.js";
import { onRedraw, redraw } from "./core/redraw.js";
import { shell } from "./views/shell.js";
import { signIn } from "./views/signin.js";

const root = /** @type {HTMLElement} */ (document.getElementById("console"));

onRedraw(() => {
  document.documentElement.lang = language();
  patch(root, signedIn() ? shell() : signIn());
  askWhatIsDue();
});
addEventListener("hashchange", redraw);
document.addEventListener("visibilitychange", redraw);
setInterval(redraw, 500);
redraw();
