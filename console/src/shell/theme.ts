import { useSyncExternalStore } from "react";

const NAME = "crewmind.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

function current(): "light" | "dark" {
  const chosen = localStorage.getItem(NAME);
  if (chosen === "light" || chosen === "dark") return chosen;
  return system.matches ? "dark" : "light";
}

document.documentElement.dataset.theme = current(); // Before the first paint.

function subscribe(changed: () => void) {
  const apply = () => {
    document.documentElement.dataset.theme = current();
    changed();
  };
  system.addEventListener("change", apply);
  window.addEventListener("storage", apply);
  return () => {
    system.removeEventListener("change", apply);
    window.removeEventListener("storage", apply);
  };
}

/** The system's theme, until the user chooses one. */
export const useTheme = () => useSyncExternalStore(subscribe, current);

export function toggleTheme() {
  localStorage.setItem(NAME, current() === "dark" ? "light" : "dark");
  window.dispatchEvent(new Event("storage")); // The browser tells only the other documents.
}
