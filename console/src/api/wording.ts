/** The API explains an error to a program. This says the same to a person. */

import { words } from "../ui/format";

/** The arguments whose fields have other labels. */
const LABELS: Record<string, string> = {
  content: "text",
  query: "question",
  containing: "search",
  sources: "source",
  tags: "tag",
  since: "“From”",
  until: "“Until”",
  dropSubject: "leaving out the subject",
};

function labelOf(argument: string): string {
  const name = argument.replace(/\[\d+\]/g, "").replace(/.*\./, "");
  return LABELS[name] ?? words(name.replace(/[A-Z]/g, "_$&")).toLowerCase();
}

export function plainly(message: string, field?: string): string {
  if (message.startsWith("Variable ")) {
    const number = message.match(/non-integer value: (\S+)/)?.[1];
    return number ? `${number} is not a whole number.` : "A value in the form or in the address is not valid.";
  }
  const sentences = message.replace(/^\w+\[\d+\](\.|: | )/, "").split(/(?<=\.) /);
  // After the first, a sentence that names an operation tells a program what to call next.
  let text = sentences.filter((each, place) => !(place && each.includes("`"))).join(" ");
  if (field && text.startsWith(`${field} `)) {
    const label = labelOf(field);
    text = `${label.startsWith("“") ? "" : "The "}${label}${text.slice(field.length)}`;
  }
  text = text
    .replace(/^(until|content)\b|(?<=than )since\b|\bdropSubject\b|(?<=needs )content\b/g, labelOf)
    .replace(/\bmemory [a-z2-7]{16}\b/gi, "this memory")
    .replace(/(?<=\b(role|or|is|already) )[A-Z]{5,}\b/g, (value) => value.toLowerCase());
  return text.charAt(0).toUpperCase() + text.slice(1);
}
