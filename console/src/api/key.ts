/** The agent's key. It lasts as long as the tab, and leaves it only in a header or a socket's first message. */

const NAME = "crewmind.key";

export const storedKey = () => sessionStorage.getItem(NAME);
export const credentials = (key = storedKey()) => ({ Authorization: `Bearer ${key}` });
export const storeKey = (key: string) => sessionStorage.setItem(NAME, key);

// Again after the reload, since a frame may have saved something while the page was leaving.
if (!storedKey()) sessionStorage.clear();

/** Reloads, so that nothing that the key was shown stays in memory. */
export function signOut() {
  sessionStorage.clear();
  location.reload();
}
