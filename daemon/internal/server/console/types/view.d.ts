// What the console's own modules hand each other.

type Props = Record<string, string | number | boolean | undefined | ((event: Event) => void)>;
interface Tag { tag: string; props: Props; children: View[] }
type View = Tag | string | number | false | null | undefined | View[];
type Tone = "good" | "warn" | "bad" | "busy" | "plain";

/** The last answer to a question that is asked again and again. Stale data may no longer be true. */
interface Reading<T> { data?: T; error?: Fault; stale: boolean; answered: number }

/** A declared file beside what the JVM has in its place. One of the two may be missing. */
interface Pair { layer: Layer; name: string; declared?: ReleaseFile; loaded?: ClassPathEntry; verdict: string; tone: Tone }

interface Field { name: string; label: string; required?: boolean; choices?: [value: string, label: string][] }

/** Something that a button does, once it is confirmed. */
interface Action {
  label: string;
  title: string;
  operation: string;
  tone?: "primary" | "danger";
  /** Why the token cannot do it, or why it cannot be done now. */
  obstacle?: string;
  fields: Field[];
  input(values: Record<string, string>): Input;
  /** Stands in for a dry run, where the operation has none. */
  rehearse?(): Promise<Plan>;
  /** The operation takes nothing but the app, and answers when it has ended. */
  bare?: boolean;
  /** It needs the app's lock, and waits for whoever has that. */
  queues?: boolean;
  /** The request waits for the end, since the token could not look the operation up. */
  awaited?: boolean;
}

/** What an action would do. */
type Plan = Partial<Operation>;
