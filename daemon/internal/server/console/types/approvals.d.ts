interface ClassChange { kind: ChangeKind; name: string; adds?: string[]; breaks?: string[] }
interface Change { kind: ChangeKind; layer: Layer; from?: ReleaseFile; to?: ReleaseFile; classes?: ClassChange[]; classes_omitted?: number }

interface Vote { actor: string; approve: boolean; comment?: string; at: string }
interface Approval {
  id: string; state: string; release: string; requested: string; escalates?: string;
  authors: string[] | null; awaits: string[] | null; changes: Change[] | null; votes: Vote[] | null; evidence?: Evidence[];
}
interface Evidence {
  release: string; job: string; jars?: ReleaseFile[]; writers?: string[]; notes?: string[]; diff?: string;
  commit?: { id: string; author: string; dirty: boolean };
  tests?: { result: string; passed: number; failed: number; skipped: number; allowed_by?: string; reason?: string };
}

interface Answers {
  "release/diff": { changes: Change[] };
  "approval/list": { approvals: Approval[] | null };
}
