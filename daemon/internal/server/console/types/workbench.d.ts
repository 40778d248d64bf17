interface Workspace { path: string; app?: string; fork_of?: string; exceptions?: { path: string; actor: string; reason: string; until: string }[] }
interface SourceEntry { path: string; size: number; special?: boolean }
interface SourceText { path: string; sha256: string; text: string; lossy?: boolean }
interface SourceChange { path: string; outcome: "created" | "changed" | "deleted"; patch?: string; not_shown?: string; cut?: boolean }
interface SourceStamp { stamp: string; names: string; against?: string }

interface Job { expect?: string; stamp?: string }

interface Answers {
  "workspace/list": { workspaces: Workspace[] };
  "workspace/stamp": SourceStamp;
  "workspace/changes": { files: SourceChange[] };
  "fs/list": { files: SourceEntry[]; cut: boolean };
  "fs/open": SourceText;
  "fs/search": { matches: { path: string; line: number; text: string; cut?: boolean }[]; cut: boolean; searched: number; skipped: number };
}

/** The answer of each POST of the workbench. */
interface WorkbenchAnswers {
  "fs/write": { sha256: string };
  "fs/delete": object;
  "fs/restore": object;
  "workspace/bind": Workspace;
  "compile": Job;
  "test": Job;
  "package": Job;
  "deploy": Job;
  "job/cancel": Job;
}

/** What each part of the workbench is drawn from. */
interface Bench {
  me: Whoami;
  app: string;
  workspace: string;
  /** It is polled. All else is asked for only when this has changed, since the host records every read of a source. */
  stamp: Reading<SourceStamp>;
}

/** A job's diagnostics. They are current if the sources are still those that it saw. */
interface Marks { id: string; diagnostics: Diagnostic[]; current: boolean }

/** A folder of the source tree. Its name has slashes where it stands for several that each hold just the next. */
interface Folder { name: string; path: string; folders: Folder[]; files: SourceEntry[] }

/** The editor's text has LF for line ends, unless the file mixes them, and no byte order mark. */
interface Editor {
  element: HTMLElement;
  configure(settings: { label: string; readOnly: boolean; phrases: Record<string, string> }): void;
  /** It leaves the cursor where it is. */
  replace(text: string, how: { undoable: boolean }): void;
  mark(diagnostics: Diagnostic[]): void;
  /** Takes the focus, and shows the place, or else the cursor. */
  reveal(place?: { line: number; column: number }): void;
}

/** What editor/editor.js exports. */
interface EditorLibrary {
  create(file: { path: string; text: string; onchange(text: string): void; onsave(): void }): Editor;
  /** Where both have changed the same lines, it keeps both, between marks that bear their names. */
  merge(mine: string, base: string, theirs: string, names: [mine: string, theirs: string]): string;
}
