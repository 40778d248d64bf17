interface PartChange { kind: ChangeKind; what: string; name: string }
interface TextChange { kind: ChangeKind; name: string; patch?: string; withheld?: string }
interface ClassChange { kind: ChangeKind; name: string; adds?: string[]; breaks?: string[] }
interface Change {
  kind: ChangeKind; layer: Layer; from?: ReleaseFile; to?: ReleaseFile;
  parts?: PartChange[]; texts?: TextChange[]; classes?: ClassChange[]; parts_omitted?: number; texts_omitted?: number; classes_omitted?: number;
}

/** Asks for the change of one file, with nothing omitted. */
type WholeChange = (path: string) => Reading<{ changes: Change[] }>;

interface Vote { actor: string; approve: boolean; comment?: string; at: string }
interface Tally { layers?: string[]; needed: number; approvals: number; deciders: string[] }
interface Waiver { actor: string; allowed?: string[]; put_back?: string[]; reason?: string }
interface Approval {
  id: string; state: string; release: string; requested: string; escalates?: string;
  authors: string[] | null; awaits: string[] | null; changes: Change[] | null; votes: Vote[] | null; lapsed?: Vote[]; tallies?: Tally[];
  extent?: { others?: Change[]; irreversible?: boolean; overrides?: Waiver[] }; evidence?: Evidence[];
  shipped?: string; in_service?: boolean; why?: string; moved_to?: string; against?: string; review?: string;
}
interface Evidence {
  release: string; job: string; jars?: ReleaseFile[]; writers?: string[]; notes?: string[]; diff?: string;
  commit?: { id: string; author: string; dirty: boolean };
  tests?: { result: string; passed: number; failed: number; skipped: number; failures?: string[]; allowed_by?: string; reason?: string };
}

interface Answers {
  "release/diff": { changes: Change[] };
  "approval/list": { approvals: Approval[] | null };
  "approval/review": { review: string; against: string; changes: Change[]; findings: Finding[] };
}

interface Input { reviewed?: string }

interface Action {
  /** What can be done instead, once the daemon has refused. */
  remedy?(error: Fault, app: AppStatus): View;
}
