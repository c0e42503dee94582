/** An enum's value or a signal's name as prose: MEMORY_WRITTEN becomes "Memory written". */
export function words(name: string): string {
  const text = name.replaceAll("_", " ").toLowerCase();
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export const percent = (share: number) => `${Math.round(share * 100)}%`;

export const counted = (count: number, one: string, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export const memories = (count: number) => counted(count, "memory", "memories");

export function shortened(text: string, length: number): string {
  const line = [
    ...text
      .slice(0, 4 * length)
      .replace(/\s+/g, " ")
      .trim(),
  ];
  return line.length <= length ? line.join("") : `${line.slice(0, length - 1).join("")}…`;
}

export const names = (agents: { name: string }[]) => agents.map((agent) => agent.name).join(", ");

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

export const day = (at: string | Date) => new Date(at).toLocaleDateString("en", { dateStyle: "medium" });

export function ago(at: Date): string {
  const minutes = (at.getTime() - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return "just now";
  if (Math.abs(minutes) < 60) return relative.format(Math.trunc(minutes), "minute");
  if (Math.abs(minutes) < 24 * 60) return relative.format(Math.trunc(minutes / 60), "hour");
  return day(at);
}

/** The colour of an event, by what it did. */
export function actionTone(action: string): string {
  if (/RETRACTED|REJECTED|ERAS|REVOKED|RETRACTION_MADE/.test(action)) return "RETRACTED";
  if (/QUARANTINED|PENDING|PRIVATE/.test(action)) return "QUARANTINED";
  if (/ACCEPTED|RELEASED|UNDONE|LIFTED/.test(action)) return "GOOD";
  return /WRITTEN|REVISED/.test(action) ? "ACCENT" : "PLAIN";
}
