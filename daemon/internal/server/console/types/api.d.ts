// The parts of the API's answers that the console reads, for its JSDoc comments. daemon/api is their source.

type Scope = "read" | "push" | "operate" | "build" | "approve" | "fleet";
type Layer = "platform" | "domain" | "biz";
type ChangeKind = "added" | "removed" | "replaced";

interface Whoami { in_fleet?: boolean; actor: string; host: string; scopes: Scope[]; apps: string[]; layers?: string[]; jars?: string[]; limited: boolean }
interface Finding { code: string; severity: string; path: string; message: string; hint: string }
interface Fault { code: string; message: string; hint: string; findings: Finding[] | null }

interface Identity { group?: string; artifact?: string; version?: string }
interface ReleaseFile extends Identity { path: string; sha256: string; size: number }

interface Release {
  id: string; state: string; base?: string; created: string; actor: string; went_live: boolean;
  pinned?: boolean; irreversible?: boolean; allowed?: string[]; reason?: string;
  took_back?: { jar: string }; source?: { workspace: string; job: string };
}

interface Figures { requests: number; errors: number; p50_seconds: number; p95_seconds: number }
interface Canary { percent: number; verdict: string; why?: string; old: Figures; new: Figures }
interface Operation {
  id: string; app: string; action: string; actor: string; outcome: string; started: string; finished?: string;
  message?: string; release?: string; from?: string; meta?: Record<string, string>; allowed?: string[]; reason?: string;
  changes?: Change[]; changes_omitted?: number; canary?: Canary; approval?: Approval;
  routes?: { came: string[]; went: string[]; omitted?: number };
  steps?: { name: string; seconds: number }[]; findings?: Finding[]; error?: Fault;
}

interface AppStatus {
  name: string; active: string; previous: string; pid: number; healthy: boolean; strategy: string; stopped: boolean; restarts: number;
  serving?: string; problem?: string; beside?: { release: string; pid: number; role: string };
  freeze?: { reason: string; actor: string; since: string; until?: string }; approvals?: Approval[];
  in_progress?: Operation; last_change?: Operation; last_failure?: Operation; findings: Finding[];
  self_check?: { ok: boolean; checked_at: string; findings?: Finding[]; findings_omitted?: number };
}

interface ClassPathEntry extends Identity { path: string; nested?: string; dir?: boolean; sha256: string; open: boolean; state: string; layer: Layer }
interface Gave { path: string; layer: Layer; beans: string[]; routes?: string[]; jobs: string[]; listeners: string[] }
interface CheckReport {
  ok: boolean; pid: number; release: string; checked_at: string; class_path: ClassPathEntry[]; findings: Finding[];
  spring?: { version?: string; jars?: Gave[]; unlisted?: string };
}

interface Sample extends Figures { at: string }
interface Series { release: string; samples?: Sample[] }

interface Rollout {
  id: string; app: string; actor: string; select?: string; phase: string; message: string; started: string; finished?: string; undoes?: string;
  paused?: boolean; halted?: boolean; batch?: string[]; failed?: string[]; failure?: Fault; canary?: Canary;
}
interface FleetHost {
  name: string; labels?: Record<string, string>; silent: boolean; stopped?: boolean; healthy: boolean; strategy: string;
  active: string; release?: string; wanted?: string; why?: string; drift: { jar: string; why: string }[]; rollout?: string; step?: string; wave?: number;
}

/** The answer of each GET. */
interface Answers {
  "whoami": Whoami;
  "status": { apps: AppStatus[] };
  "selfcheck": CheckReport;
  "release/list": { releases: Release[] };
  "release/show": Release & { files: ReleaseFile[] };
  "release/history": { operations: Operation[] | null };
  "operation/get": Operation;
  "traffic": { canary: boolean; old: Series; new: Series };
  "fleet/rollout": Rollout;
  "fleet/status": { hosts: FleetHost[]; rollout?: Rollout };
}

type Query = Record<string, string | number | boolean | undefined>;

/** The fields of the POSTs that the console sends. */
interface Input {
  app: string; release?: string; jar?: string; request?: string; comment?: string; reason?: string; until?: string;
  canary?: number; meta?: Record<string, string>; dry_run?: boolean; detach?: boolean; wait?: string;
}
