interface Diagnostic { severity: string; file: string; line: number; column: number; message: string }
interface Job extends Operation { workspace?: string; diagnostics?: Diagnostic[]; jars?: ReleaseFile[]; deployment?: Operation }

interface LogSpan { start: number; end: number; first: number; last: number }
interface LogLine { at: number; text: string }
interface LogMatch extends LogLine { before?: LogLine[]; after?: LogLine[] }
interface LogPage {
  release: string; job?: string; path: string; text: string; raw?: string; matches?: LogMatch[];
  span?: LogSpan; next?: number; ended?: boolean; absent?: boolean; shared?: boolean;
}

interface Answers {
  "job/list": { jobs: Job[] };
  "job/get": Job;
  "run/logs": LogPage;
}

/** A line in the browser. One that is very long takes several. */
interface LogRow extends LogLine { end: number; finished: boolean; view?: Tag }

/** What the reader wants next; a number is a position to go to. */
type LogWish = "end" | "earlier" | "later" | number;

/** The part of a log that the browser holds, and how it is being read. */
interface LogWindow extends LogSpan {
  rows: LogRow[];
  /** The last answer, which says what log this is. */
  source?: LogPage;
  /** Its job has ended, so it grows no more. */
  ended?: boolean;
  wish?: LogWish;
  /** The reader has left the end, so what is written moves nothing. */
  held: boolean;
  /** The position that was gone to. */
  mark?: number;
  /** Where the next drawing puts a row, in pixels below the pane's top. */
  place?: { at: number; below: number };
  pane?: HTMLElement;
  /** The last scroll position that was seen or set. */
  top: number;
  search?: LogSearch;
}

interface LogSearch {
  /** Tells it from an earlier search for the same text. */
  id: number;
  terms: { search: string; regexp: boolean; backward: boolean };
  matches: LogMatch[];
  wanted: number;
  /** The last answer. */
  page?: LogPage;
}
