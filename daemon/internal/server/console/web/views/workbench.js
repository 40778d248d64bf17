/**
 * @param {Whoami} _
 * @param {string} _app
 * @returns {View}
 */
export function workbench(_, _app) {
  return null;
}
