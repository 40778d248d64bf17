interface Diagnostic { severity: string; file: string; line: number; column: number; message: string }
interface Job extends Operation { workspace?: string; diagnostics?: Diagnostic[]; jars?: ReleaseFile[]; deployment?: Operation }

interface Answers {
  "job/list": { jobs: Job[] };
  "job/get": Job;
  "run/logs": { text: string; cursor: string };
}
