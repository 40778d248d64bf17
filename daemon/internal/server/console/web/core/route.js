// The address names the app, the page and what it shows, as #/finance/logs?release=v2, so that it can be sent to a colleague.

export function route() {
  const [path, query] = location.hash.split("?");
  const [, app = "", page = ""] = path.split("/");
  return { app, page, params: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * @param {string} app its name needs no escaping
 * @param {string} page
 * @param {Query} params
 */
export function link(app, page, params = {}) {
  return `#/${app}/${page}${queryString(params)}`;
}

/** @param {Query} query what is undefined or empty is left out */
export function queryString(query) {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined || value === "" ? [] : [[name, String(value)]]));
  return given.length ? `?${new URLSearchParams(given)}` : "";
}
