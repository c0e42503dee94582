/** The path under which a proxy serves the console and the API, such as `/memory`. It is empty at the root. */

const script = new URL(import.meta.url).pathname;
const served = script.slice(0, Math.max(script.lastIndexOf("/assets/"), 0));

// The server also answers without its base path, to a browser that does not come through the proxy.
export const BASE = `${location.pathname}/`.startsWith(`${served}/`) ? served : "";
