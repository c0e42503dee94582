// The same rule as in crewmind/cli/spreadsheet.py. A spreadsheet that expects semicolons or tabs ignores the quotes,
// so a cell may begin after one, or on any line.
const CELL_START = /((?:^|[;\t\r\n])[\s"]*)([=+\-@＝＋－＠]?)/g;

export type Cell = string | number | null | undefined;

function defused(text: string): string {
  const safe = text.replace(CELL_START, (whole, start, sign) => (sign ? `${start}'${sign}` : whole));
  return /^[\t\r\n]/.test(safe) ? `'${safe}` : safe;
}

const quoted = (cell: Cell) => `"${defused(String(cell ?? "")).replaceAll('"', '""')}"`;

/** The parts of a file in which no cell can run as a formula. Excel takes no UTF-8 without the mark at its start. */
export const csv = (rows: Cell[][]) => ["\ufeff", ...rows.map((row) => `${row.map(quoted).join(",")}\r\n`)];
