// The address names the app and the page, as #/finance/logs, so that it can be sent to a colleague.

export function route() {
  const [, app = "", page = ""] = location.hash.split("/");
  return { app, page };
}

/**
 * @param {string} app its name needs no escaping
 * @param {string} page
 */
export function link(app, page) {
  return `#/${app}/${page}`;
}
