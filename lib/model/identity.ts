export type Ref = { namespace: string; name: string };

export type Condition = {
  status: string;
  reason: string;
  message: string;
  changedAt: number | null;
  observedGeneration: number | null;
};

/**
 * The findings that the `tagtrail.dev/accept` annotation marks as accepted, each written as `code` or
 * `code/cause`.
 */
export type Acceptance = { findings: string[]; reason: string | null };

export type ObjectIdentity = Ref & { uid: string; createdAt: number | null; accepts?: Acceptance };

export type ImageRef = { name: string; tag: string; digest: string | null };
