// The public documents. Fields may be added, never renamed or removed.

export const SEVERITIES = ['critical', 'warning', 'info'] as const;
export type Severity = (typeof SEVERITIES)[number];

// `Prose` is a plain string in the public API, and text with links on pages.
export type Evidence<Prose = string> = {
  label: string;
  value: Prose;
  /** Other objects that it is read from. It is shown only to those who see them all. */
  from?: ClusterSubject[];
};
/** A change to make in Git. `patch` is a JSON merge patch, `operations` a JSON patch; neither is a removal. */
export type Edit = {
  object: { apiVersion: string; kind: string; namespace: string; name: string };
  patch?: object;
  operations?: object[];
};

/** `patch` is for the finding's own object. `edits` is for a fix that touches several. */
export type Fix<Prose = string> = {
  text: Prose;
  command?: string;
  patch?: object;
  edits?: Edit[];
  manifests?: object[];
};
export type Subject = { kind: string; namespace: string | null; name: string };
export type ClusterSubject = Subject & { cluster: string };

/** A namespaced object on one cluster. */
export type ObjectKey = { cluster: string; kind: string; namespace: string; name: string };

export type Finding<Prose = string> = {
  id: string;
  code: string;
  cause: string | null;
  severity: Severity;
  object: ClusterSubject;
  /** The same for every finding with this code and cause. */
  title: string;
  summary: Prose;
  since: string | null;
  evidence: Evidence<Prose>[];
  fix: Fix<Prose>;
  /** The id of the finding that explains this one. */
  causedBy: string | null;
  /** On `update-not-deployed`: the object at which the tag is stuck. */
  holder?: Subject;
  /** The line in Git that it is about. `file` is relative to the repository's root. */
  location?: { file: string; line: number };
  /** From the owner label of its object, of that one's workload, or of its namespace. */
  owner?: string | null;
  /** An annotation on its object accepts it. It is listed, but raises no exit code, incident or alert. */
  accepted?: { reason: string | null };
  /** Only from a server, while someone has muted it. */
  muted?: { until: string; reason: string; by: string };
};

/** A finding without its wording, which is all that sorting and grouping need. */
export type FindingHead = Omit<Finding, 'summary' | 'evidence' | 'fix'>;

export type BlindSpot = {
  cluster: string;
  source: string;
  message: string;
  /** Set when the blind spot affects only these namespaces. */
  namespaces?: string[];
  /** Set when a required check could not run, so the report is not a pass. `check` and `lint` then exit 2. */
  checkFailed?: true;
};

export type Report = {
  at: string;
  atSource: 'clock' | 'flag' | 'newest-observation';
  /** Only from a server, which can give a page of the findings. */
  total?: number;
  findings: Finding[];
  blindSpots: BlindSpot[];
};

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(floor);
}
